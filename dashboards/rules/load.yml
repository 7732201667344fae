# Tickets for a crawler's load. Both compare hours, and stay quiet until they have days of them.
groups:
  - name: crawlsight-load
    interval: 2m
    rules:
      # increase() comes before sum(), so that a replica's restart is no jump.
      - record: agent:crawlsight_agent_requests:increase1h
        expr: sum by (job, site, agent) (increase(crawlsight_agent_requests_total{identity!="failed"}[1h]))
      - record: agent:crawlsight_agent_requests:increase1d
        expr: sum_over_time(agent:crawlsight_agent_requests:increase1h[1d:1h])
      - record: site:crawlsight_requests:increase1h
        expr: sum by (job, site) (increase(crawlsight_requests_total[1h]))
      - record: site:crawlsight_requests_of_others:increase1h
        expr: |
          site:crawlsight_requests:increase1h
          - sum by (job, site) (increase(crawlsight_agent_requests_total[1h]))

      # Only a regular has a usual load: a week of history, with 500 requests on its median day.
      # So a first crawl is no surge. The last day is left out, or a surge would be its own measure.
      - record: agent:crawlsight_agent_requests:busiest_hour
        expr: |
          max_over_time(agent:crawlsight_agent_requests:increase1h[13d:10m] offset 1d)
          and count_over_time(agent:crawlsight_agent_requests:increase1h[13d:1h] offset 1d) >= 7 * 24
          and quantile_over_time(0.5, agent:crawlsight_agent_requests:increase1d[13d:1h] offset 1d) >= 500

      # If everyone else grew too, crawlsight may only see more than it did, as from a CDN's log.
      # The wait outlasts the hour for which a log's backlog, read at once, stays in the window.
      - alert: CrawlsightAgentSurge
        expr: |
          agent:crawlsight_agent_requests:increase1h >= 3600
          and agent:crawlsight_agent_requests:increase1h >= 10 * agent:crawlsight_agent_requests:busiest_hour
          and agent:crawlsight_agent_requests:increase1h
            >= on (job, site) group_left () site:crawlsight_requests:increase1h / 5
          unless on (job, site) site:crawlsight_requests_of_others:increase1h
            > 3 * max_over_time(site:crawlsight_requests_of_others:increase1h[13d:1h] offset 1d) + 1000
          unless on (job, site, agent) last_over_time(crawlsight_agent_policy{purpose="user"}[1d])
        for: 90m
        keep_firing_for: 30m
        labels:
          severity: warning
        annotations:
          summary: "The load from {{ $labels.agent }} on {{ $labels.site }} has surged"
          description: >-
            It made {{ $value | printf "%.0f" }} requests in the last hour. That is ten times its
            busiest earlier hour or more, and at least a fifth of the site's requests.
          runbook: docs/alerts.md#crawlsightagentsurge

      - record: agent:crawlsight_agent_rare_path_requests:increase1h
        expr: sum by (job, site, agent) (increase(crawlsight_agent_rare_path_requests_total[1h]))
      - record: agent:crawlsight_agent_served_requests:increase1h
        expr: |
          sum by (job, site, agent) (
            increase(crawlsight_agent_requests_total{identity!="failed", outcome="served"}[1h])
          )

      # A day spent on unlisted paths that answer. Retrying a former site's dead URLs is no trap.
      - record: agent:crawlsight_agent_rare_path_requests:astray
        expr: |
          sum_over_time(agent:crawlsight_agent_rare_path_requests:increase1h[1d:1h])
            >= 0.9 * agent:crawlsight_agent_requests:increase1d >= 10000
          and sum_over_time(agent:crawlsight_agent_served_requests:increase1h[1d:1h])
            >= 0.5 * agent:crawlsight_agent_requests:increase1d

      # With no sound sitemap every page is unlisted, and an honest crawl looks like a trap.
      - alert: CrawlsightAgentTrapped
        expr: |
          agent:crawlsight_agent_rare_path_requests:astray
          and count_over_time(agent:crawlsight_agent_rare_path_requests:astray[3d:1h]) >= 60
          and on (job, site) min_over_time(check:crawlsight_check_score:min{check="sitemap"}[3d:1h]) == 1
          unless on (job, site, agent) last_over_time(crawlsight_agent_policy{purpose="user"}[1d])
        for: 30m
        keep_firing_for: 2h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.agent }} may be caught in a trap on {{ $labels.site }}"
          description: >-
            For over two days, nine in ten of its requests have been for rare paths that the
            sitemap does not list: {{ $value | printf "%.0f" }} in the last day.
          runbook: docs/alerts.md#crawlsightagenttrapped
