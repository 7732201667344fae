# Alerts on what replicas must agree on.
# The lines that start with #> are each alert's runbook.
groups:
  - name: crawlsight-replicas
    rules:
      # The series is absent where grades are off on purpose, and from a replica that is down.
      - alert: CrawlsightNoGrader
        #> `grader` names a replica that is down or does not exist, so the site's grades have stopped. Each replica logs its own name at
        #> the start. Bring that one back, or name another in `grader`.
        #>
        #> There is one such alert for each site.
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
        #> No replica has held the site's [lease](deploying.md) for five minutes, so no grade runs and no webhook is sent. The replicas
        #> cannot use their database, and their logs say why. They still judge their own traffic, and the other alerts still fire.
        #>
        #> There is one such alert for each site.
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
        #> Replicas of one site have run different settings for half an hour. `crawlsight_config_info` gives the
        #> hash of each replica's settings, and `crawlsight config check FILE` that of a file. Look for a rollout that stopped halfway, or a
        #> refused reload.
        #>
        #> There is one such alert for each site.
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
