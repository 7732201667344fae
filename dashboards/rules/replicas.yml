# Alerts on what replicas must agree on.
groups:
  - name: crawlsight-replicas
    rules:
      # The series is absent where grades are off on purpose, and from a replica that is down.
      - alert: CrawlsightNoGrader
        expr: max by (job, site) (crawlsight_grader) == 0
        for: 30m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: "No replica grades {{ $labels.site }}"
          description: >-
            Each running replica leaves the grades to another. The one that `grader` names is down,
            or none has that name.
          runbook: docs/alerts.md#crawlsightnograder

      # The series is absent with SQLite, where each replica watches by itself.
      - alert: CrawlsightNoLeader
        expr: max by (job, site) (crawlsight_leader) == 0
        for: 5m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: "No replica leads {{ $labels.site }}"
          description: >-
            No replica can get the lease from the database, so no grade runs and no webhook is sent.
          runbook: docs/alerts.md#crawlsightnoleader

      # By site, since one job may hold proxies of different sites.
      - alert: CrawlsightSettingsDrift
        expr: |
          count by (job, site) (
            group by (job, site, hash) (
              crawlsight_watch_interval_seconds
              * on (job, instance) group_left (hash)
              topk by (job, instance) (1, crawlsight_config_info)
            )
          ) > 1
        for: 30m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The replicas of {{ $labels.site }} have different settings"
          description: >-
            {{ $value }} versions have been in force for half an hour, so replicas may route and
            judge differently.
          runbook: docs/alerts.md#crawlsightsettingsdrift
