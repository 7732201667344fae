# A block at a CDN never reaches the origin: the crawler just stops coming.
#
# Three rules read their own last value. That is their memory, and it keeps the alert firing
# however long the silence lasts, where a comparison with yesterday would come to accept it.
# The lines that start with #> are each alert's runbook.
groups:
  - name: crawlsight-silence
    interval: 1m
    rules:
      # Outlives the replica that saw the visit, but not the site.
      - record: agent:crawlsight_agent_last_seen_timestamp_seconds:max
        expr: |
          max by (job, site, agent) (
            crawlsight_agent_last_seen_timestamp_seconds
            or last_over_time(agent:crawlsight_agent_last_seen_timestamp_seconds:max[1d])
          )
          and on (job, site) last_over_time(crawlsight_watch_interval_seconds[1d])

      # 1 if it came in the last 90 minutes: hourly, with room for jitter.
      - record: agent:crawlsight_agent_present:bool
        expr: time() - agent:crawlsight_agent_last_seen_timestamp_seconds:max <= bool 90 * 60

      # The hours of the last 24 in which it was present. The figure freezes while it is away.
      - record: agent:crawlsight_agent_present:hours
        expr: |
          (
            sum_over_time(agent:crawlsight_agent_present:bool[1d:30m]) / 2
            and agent:crawlsight_agent_present:bool == 1
          ) or (
            last_over_time(agent:crawlsight_agent_present:hours[1d])
            and agent:crawlsight_agent_present:bool == 0
          )

      # Absent while the monitor is down or the site has no visitors.
      - record: site:crawlsight_requests:flowing
        expr: |
          sum by (job, site) (rate(crawlsight_requests_total[30m])) > 0
          and on (job, site) last_over_time(crawlsight_requests_total[5m])

      # It was present for 21 hours of 24, and has been away for six, through which (33 of 36
      # looks) others came.
      - record: agent:crawlsight_agent_silent:seconds
        expr: |
          time() - agent:crawlsight_agent_last_seen_timestamp_seconds:max > 6 * 3600
          and agent:crawlsight_agent_present:hours >= 21
          and (
            agent:crawlsight_agent_present:hours
            and on (job, site) count_over_time(site:crawlsight_requests:flowing[6h:10m]) >= 33
            or last_over_time(agent:crawlsight_agent_silent:seconds[1d])
          )

      # Only crawlers that the policy allows. Agents that fetch for a user keep no schedule.
      - alert: CrawlsightAgentSilent
        #> A regular crawler has stopped coming. A block at a CDN looks like this from the origin. All of these hold:
        #>
        #> - The policy allows it, and its purpose is `training` or `search`.
        #> - Before it stopped, it had been present for 21 of 24 hours. One request counts as 90 minutes of presence.
        #> - It has been away for six hours, in which crawlsight was up and the site had traffic in nearly every half hour.
        #>
        #> Look for it in the CDN's or firewall's events, then at the public robots.txt and at DNS. A load balancer's health
        #> checks count as traffic.
        #>
        #> The alert lasts until the crawler returns or the policy stops allowing it. A crawler may also have finished with the
        #> site: then silence the alert in Alertmanager. The rules need about a day of history, and forget it if Prometheus or
        #> crawlsight is down for over a day.
        #>
        #> There is one such alert for each site and agent.
        expr: |
          agent:crawlsight_agent_silent:seconds
          and on (job, site, agent)
          last_over_time(crawlsight_agent_policy{purpose!="user"}[15m]) == 1
        for: 5m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.agent }} has stopped coming to {{ $labels.site }}"
          description: >-
            It came about hourly for a day, and has now been away for
            {{ $value | humanizeDuration }} while other traffic flowed. Look for a block at the
            CDN or firewall.
          runbook: docs/alerts.md#crawlsightagentsilent
