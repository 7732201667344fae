# Alerts on crawlsight itself. While one fires, the quiet of the others proves less.
groups:
  - name: crawlsight-monitor
    rules:
      # A target is known by what it has exported, whatever its job is called, and is remembered
      # for as long as it is down. The job's name only adds targets that have never answered.
      - record: instance:crawlsight_up:down
        expr: |
          max by (job, instance) (up) == 0
          and on (job, instance) (
            last_over_time(crawlsight_build_info[1h])
            or last_over_time(instance:crawlsight_up:down[1h])
            or up{job=~".*crawlsight.*"}
          )

      - alert: CrawlsightDown
        expr: instance:crawlsight_up:down
        for: 5m
        keep_firing_for: 5m
        labels:
          severity: critical
        annotations:
          summary: "crawlsight at {{ $labels.instance }} is down"
          description: >-
            Prometheus cannot scrape it. If it is in the data path, its visitors may be getting
            errors.
          runbook: docs/alerts.md#crawlsightdown

      - alert: CrawlsightSiteUnmonitored
        expr: |
          group by (job, site) (last_over_time(crawlsight_watch_interval_seconds[6h]))
          unless on (site) crawlsight_watch_interval_seconds
          unless on (job) instance:crawlsight_up:down
        for: 15m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Nothing monitors {{ $labels.site }} any more"
          description: >-
            No target exports the site, and none is down: the site has left the settings, or its
            targets have left service discovery.
          runbook: docs/alerts.md#crawlsightsiteunmonitored

      # Replicas that share a store show their leader's watch and grades, so only that one alerts.
      - alert: CrawlsightWatchStalled
        expr: |
          crawlsight_watch_age_seconds > 3 * crawlsight_watch_interval_seconds + 300
          unless crawlsight_leader == 0
        for: 5m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The watch of {{ $labels.site }} has stalled"
          description: >-
            No round has ended on {{ $labels.instance }} for {{ $value | humanizeDuration }}, so a
            bad deploy would be found late.
          runbook: docs/alerts.md#crawlsightwatchstalled

      - alert: CrawlsightWatchOverBudget
        expr: crawlsight_watch_budget_ratio > 1
        for: 10m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The fetch budget cannot cover the watch of {{ $labels.site }}"
          description: >-
            The sites on its origin need {{ $value | humanizePercentage }} of the budget, so a bad
            deploy would be found late.
          runbook: docs/alerts.md#crawlsightwatchoverbudget

      - alert: CrawlsightWatchBlind
        expr: crawlsight_watch_blind == 1 unless crawlsight_leader == 0
        for: 10m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The watch gets no key page of {{ $labels.site }}"
          description: >-
            {{ $labels.instance }} is served no key page even as a browser, so it has nothing to
            compare agents with.
          runbook: docs/alerts.md#crawlsightwatchblind

      - alert: CrawlsightGradeStale
        expr: |
          crawlsight_grade_age_seconds > 2 * crawlsight_grade_interval_seconds + 600
          unless crawlsight_leader == 0
        for: 5m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The grade of {{ $labels.site }} is stale"
          description: >-
            No grade has finished on {{ $labels.instance }} for {{ $value | humanizeDuration }}.
          runbook: docs/alerts.md#crawlsightgradestale

      # The wait is longer than the range, so one burst stays quiet.
      - alert: CrawlsightAuditsDropped
        expr: increase(crawlsight_audit_dropped_total[10m]) > 0
        for: 15m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: "crawlsight at {{ $labels.instance }} keeps dropping audits"
          description: >-
            Audit work is being lost (reason: {{ $labels.reason }}), so faults may be missed.
            Visitors are not affected.
          runbook: docs/alerts.md#crawlsightauditsdropped

      - alert: CrawlsightFeedsStale
        expr: count without (feed) (crawlsight_identity_feed_stale == 1)
        for: 30m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: "crawlsight at {{ $labels.instance }} has stale identity feeds"
          description: >-
            {{ $value }} feed(s) have no fresh copy. Their agents cannot be verified by them, so a
            block may stay a warning.
          runbook: docs/alerts.md#crawlsightfeedsstale

      - alert: CrawlsightCannotVerify
        expr: crawlsight_identity_warning == 1
        for: 1h
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: "crawlsight at {{ $labels.instance }} verifies no agent"
          description: >-
            Traffic suggests that agents cannot be verified ({{ $labels.kind }}), so no block can
            be confirmed. Check trusted_proxies.
          runbook: docs/alerts.md#crawlsightcannotverify

      - alert: CrawlsightEdgeUnproved
        expr: crawlsight_edge_verified == 0 unless crawlsight_leader == 0
        for: 30m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Edge probes of {{ $labels.site }} are waiting for the token"
          description: >-
            {{ $labels.instance }} cannot find the site's token at the public URL, and sends no
            probe until it does.
          runbook: docs/alerts.md#crawlsightedgeunproved

      - alert: CrawlsightLogsStalled
        expr: |
          sum without (result) (increase(crawlsight_log_lines_total[6h])) == 0
          and ignoring (result) crawlsight_log_lines_total
          and ignoring (result) crawlsight_log_lines_total offset 6h
          unless ignoring (source) crawlsight_log_source_silence_seconds{source="pushed"}
        for: 15m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The access logs of {{ $labels.site }} have stopped"
          description: >-
            {{ $labels.instance }} has read no line from them for six hours.
          runbook: docs/alerts.md#crawlsightlogsstalled

      # A balancer may give all of a sender's batches to one replica.
      - alert: CrawlsightLogSourceSilent
        expr: |
          min without (instance) (crawlsight_log_source_silence_seconds{source="pushed"}) > 2 * 3600
          or min without (instance) (crawlsight_log_source_silence_seconds) > 25 * 3600
        for: 5m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: "A log of {{ $labels.site }} has gone silent"
          description: >-
            No line has come from the source "{{ $labels.source }}" for {{ $value | humanizeDuration }}.
          runbook: docs/alerts.md#crawlsightlogsourcesilent

      - alert: CrawlsightLogsUnreadable
        expr: |
          sum without (result) (rate(crawlsight_log_lines_total{result="bad"}[15m]))
          / sum without (result) (rate(crawlsight_log_lines_total[15m])) > 0.1
        for: 30m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The access logs of {{ $labels.site }} cannot be read"
          description: >-
            {{ $labels.instance }} cannot parse {{ $value | humanizePercentage }} of their lines.
          runbook: docs/alerts.md#crawlsightlogsunreadable

      - alert: CrawlsightReloadFailed
        expr: crawlsight_config_last_reload_successful == 0
        for: 5m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: "crawlsight at {{ $labels.instance }} refused its new settings"
          description: >-
            The older settings are still in force, and a restart may fail. The log names the
            mistake.
          runbook: docs/alerts.md#crawlsightreloadfailed

      - alert: CrawlsightStoreFailing
        expr: crawlsight_store_healthy == 0
        for: 10m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: "crawlsight at {{ $labels.instance }} cannot use its store"
          description: >-
            Its disk or its database fails. Changes wait in memory, and would not survive a restart.
          runbook: docs/alerts.md#crawlsightstorefailing

      - alert: CrawlsightWebhookFailing
        expr: |
          sum without (result) (
            increase(crawlsight_webhook_deliveries_total{result=~"failed|dropped"}[1h])
          ) > 0
        for: 1m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: "crawlsight at {{ $labels.instance }} has lost webhook messages"
          description: >-
            A message about a finding was given up on or dropped in the last hour.
          runbook: docs/alerts.md#crawlsightwebhookfailing
