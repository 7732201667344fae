# Alerts on crawlsight itself. While one fires, the quiet of the others proves less.
# The lines that start with #> are each alert's runbook.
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
        #> Prometheus cannot scrape a replica. If it is in the data path, first see whether visitors are served, and route round
        #> it if not. Then read its log: a mistake in the settings stops it at start. If it is running, check that Prometheus can
        #> reach its `admin` address, which is on loopback by default.
        #>
        #> A target that has never answered raises this only if its job's name contains `crawlsight`.
        #>
        #> There is one such alert for each replica.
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
        #> No target exports a site that one did within the last six hours, and none is down. The site was removed or renamed in
        #> the settings, or its targets left service discovery. If that was meant, the alert ends after the six hours.
        #>
        #> There is one such alert for each site.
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
        #> No watch round has ended for three intervals and five minutes. On the Proxy health dashboard, a backoff means that the
        #> origin is answering 429 or 5xx. If fetches are running at the limit of the budget, there are too many sites and key paths for
        #> `audit.fetches_per_second`.
        #>
        #> There is one such alert for each replica and site.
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
        #> More sites or key paths share one origin than its [fetch budget](concepts.md) can watch in a round. Raise
        #> `fetches_per_second` to what `crawlsight config check` says, or lengthen `watch_every`.
        #>
        #> There is one such alert for each replica and site.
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
        #> No key page loads, even when crawlsight asks as a browser, so nothing can be compared. The log gives the cause. Check that the
        #> origin is up, that `origin`, `hosts` and `key_paths` are right, and that no firewall refuses crawlsight itself.
        #>
        #> There is one such alert for each replica and site.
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
        #> No grade has finished for two intervals and ten minutes, so the scores on show are old. The log's `no grade` line gives
        #> the cause, which is usually one of those under [CrawlsightWatchBlind](#crawlsightwatchblind).
        #>
        #> There is one such alert for each replica and site.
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
        #> Audit work has been lost for a quarter of an hour. Responses are not affected, but faults may be missed.
        #>
        #> | `reason` | What to do |
        #> |---|---|
        #> | `queue_full` | Give it more CPU, or raise `audit.queue` if traffic comes in bursts |
        #> | `memory` | The room for bodies is full. Lower `audit.max_body`, or raise `audit.fetches_per_second` so that they wait less |
        #> | `findings_full` | Fix or waive the open findings |
        #> | `panic` | It is a bug in crawlsight. Report it with the log |
        #>
        #> There is one such alert for each replica and reason.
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
        #> Some operators' address lists or keys have no fresh copy, so a block of their agents may stay a warning.
        #> `crawlsight_identity_feed_stale == 1` names them, and the log says why the fetch fails. Allow outbound HTTPS, or name
        #> files in [`[identity.ranges]`](settings.md#identity).
        #>
        #> There is one such alert for each replica.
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
        #> All agents seem to come from one address, or none has ever verified, so no block can be confirmed. Behind a CDN or load
        #> balancer, set `trusted_proxies`.
        #>
        #> | `kind` | Raised when | What to do |
        #> |---|---|---|
        #> | `one_address` | The last 20 or more agent requests named three operators and all came from one address in no operator's ranges, and no address has been verified in 6 hours | If that address is your proxy, add it to `trusted_proxies` |
        #> | `none_verified` | 100 requests from agents with known addresses have come since the start, and none was verified | Check `trusted_proxies` and `crawlsight_identity_feed_stale`. With no network, name files in `[identity.ranges]` |
        #>
        #> A scanner that borrows many agents' names can raise either on a site that no real crawler has visited yet.
        #>
        #> There is one such alert for each replica and kind.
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
        #> Edge probes are on, but the site's token is not at the public URL, so none is sent. Serve it at
        #> `/.well-known/crawlsight.txt`, and check that the CDN lets that path through.
        #>
        #> There is one such alert for each replica and site.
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
        #> No line has come from any of the site's logs for six hours. Check that the files are still written at their
        #> `path`, that crawlsight may read them after rotation, and that the CDN's delivery still runs.
        #>
        #> There is one such alert for each replica and site.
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
        #> No replica has had a line from the site's senders (`pushed`) for two hours, or from one followed file for 25, since some are delivered daily. A block at the edge would go unconfirmed.
        #> [`/api/v1/log-sources`](admin.md#routes) says why the last batch was refused, or why the file cannot be read. If it
        #> gives no fault, look at the sender: Cloudflare may disable a job that keeps failing.
        #>
        #> There is one such alert for each site and source.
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
        #> Over a tenth of the lines in the site's logs cannot be parsed. Their format has probably changed.
        #> `crawlsight logs FILE` shows the first bad lines. [The reference](reference/README.md) lists the known formats.
        #>
        #> There is one such alert for each replica and site.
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
        #> The settings were refused at the last reload, and the older ones are in force. The log names the mistake. Correct it,
        #> and send SIGHUP if `reload_on_change` is off. Do not restart first, since a mistake in the file stops the start.
        #>
        #> There is one such alert for each replica.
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
        #> Writes to `data_dir` fail, or the [shared database](deploying.md) does not answer. The log names the cause.
        #> Proxying and auditing go on, and changes wait in memory, where a restart would lose them. The alert resolves
        #> once they are written.
        #>
        #> There is one such alert for each replica.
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
        #> A message was given up on or dropped in the last hour, so its receiver has missed a finding. Check the webhook's `url`,
        #> and read `/api/v1/findings` for what is open.
        #>
        #> There is one such alert for each replica.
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
