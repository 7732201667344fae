# Tickets for a crawler's load. Both compare hours, and stay quiet until they have days of them.
# The lines that start with #> are each alert's runbook.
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
        #> A regular crawler asks for far more than it ever has. All of these have held for 90 minutes, not counting impostors:
        #>
        #> - It made at least 3,600 requests in the last hour, and a fifth of all the site's.
        #> - That is ten times its busiest hour of the last 14 days, leaving out the last day.
        #> - Prometheus has a week of that history, and the crawler made at least 500 requests on the median day.
        #> - Requests from clients that are not agents have not tripled as well. They would if crawlsight had only begun to see more, as from a CDN's log.
        #>
        #> So a new install is quiet for eight days, and the first crawl of a newcomer or a rare visitor raises nothing, however large it is.
        #> Neither does a major agent that fetches for a user. A crawler that comes less often than every other day is never judged.
        #>
        #> 1. On the Traffic dashboard, see whether the time to the first byte or the share of 5xx has risen. If neither has, the site is coping.
        #> 2. Ask what it reads: `curl -s 'http://127.0.0.1:9464/api/v1/traffic?site=shop&agent=GPTBot&by=section'`. A new sitemap, or new
        #>    `lastmod` dates on every page, invites a crawl of the whole site.
        #> 3. Cache those pages, or answer a part of its requests with 429 and `Retry-After`. Refusing most of them opens a
        #>    [finding](incidents.md), unless the policy denies the crawler.
        #>
        #> The alert ends within two hours of the surge. It also ends after a day, when the new load has become the crawler's history.
        #>
        #> There is one such alert for each site and agent.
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
        #> A crawler keeps finding new URLs that you do not list, as it does in an endless calendar, in filters that are part of the path, or
        #> through a relative link that adds a folder each time. A path is rare when no sitemap or llms.txt lists it, the day has already had a
        #> thousand such paths, and it comes too seldom to be kept in the record. All of these hold, not counting impostors:
        #>
        #> - In the last day, the crawler made at least 10,000 requests for rare paths, and they were nine in ten of its requests.
        #> - At least half of its requests were served, so it is not retrying dead URLs.
        #> - Both were true in 60 of the last 72 hours.
        #> - Each grade in that time passed the `sitemap` check. With no sitemap, or with grades off, the alert never fires.
        #>
        #> 1. Find the section: `curl -s 'http://127.0.0.1:9464/api/v1/traffic?site=shop&agent=GPTBot&by=section'`. With `by=path` you get
        #>    examples, from each day's first thousand.
        #> 2. If those are pages that you want read, add them to the sitemap.
        #> 3. Otherwise fix the link, answer 404 past the last real page, or disallow the pattern in robots.txt.
        #>
        #> The alert ends when the last day's share is under nine in ten, and two hours more have passed. Paths are counted without their
        #> query, so a trap that varies only the query is not seen here. It may raise `CrawlsightAgentSurge`. Images and other such files do not count,
        #> and nor does any path while the sitemaps are unread or larger than crawlsight reads.
        #>
        #> There is one such alert for each site and agent.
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
