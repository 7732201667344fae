# Each case lists every alert that is firing, so it also proves that no other is.
rule_files: [../*.yml]
evaluation_interval: 1m

tests:
  - name: CrawlsightDown fires and recovers under any job name, however long it is down
    interval: 1m
    input_series:
      - series: up{job="web", instance="a"}
        values: 1x9 0x199 1x20
      - series: crawlsight_build_info{job="web", instance="a"}
        values: 1x9 stale _x199 1x20
      - series: crawlsight_watch_interval_seconds{job="web", instance="a", site="shop"}
        values: 60x9 stale _x199 60x20
    promql_expr_test:
      - { eval_time: 14m, expr: &firing 'sum without (job, alertstate) (ALERTS{alertstate="firing"})', exp_samples: [] }
      - eval_time: 16m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightDown", severity="critical", instance="a"}' }
      - eval_time: 205m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightDown", severity="critical", instance="a"}' }
      - { eval_time: 217m, expr: *firing, exp_samples: [] }

  - name: CrawlsightDown stays quiet for a restart, and for other programs in the job
    interval: 1m
    input_series:
      - series: up{job="web", instance="a"}
        values: 1x9 0x2 1x20
      - series: crawlsight_build_info{job="web", instance="a"}
        values: 1x9 stale _x2 1x20
      - series: up{job="web", instance="database"}
        values: 0x30
    promql_expr_test:
      - { eval_time: 12m, expr: *firing, exp_samples: [] }
      - { eval_time: 16m, expr: *firing, exp_samples: [] }

  - name: A target that has never answered is known by its job's name
    interval: 1m
    input_series:
      - series: up{job="crawlsight", instance="a"}
        values: 0x10
    promql_expr_test:
      - eval_time: 6m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightDown", severity="critical", instance="a"}' }

  - name: CrawlsightSiteUnmonitored fires and recovers
    interval: 1m
    input_series:
      - series: crawlsight_watch_interval_seconds{job="web", instance="a", site="shop"}
        values: 60x9 stale _x29 60x20
    promql_expr_test:
      - { eval_time: 24m, expr: *firing, exp_samples: [] }
      - eval_time: 26m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightSiteUnmonitored", severity="warning", site="shop"}' }
      - { eval_time: 47m, expr: *firing, exp_samples: [] }

  - name: CrawlsightSiteUnmonitored stays quiet when a replica is replaced
    interval: 1m
    input_series:
      - series: crawlsight_watch_interval_seconds{job="web", instance="a", site="shop"}
        values: 60x9 stale
      - series: crawlsight_watch_interval_seconds{job="web", instance="b", site="shop"}
        values: _x12 60x30
    promql_expr_test:
      - { eval_time: 40m, expr: *firing, exp_samples: [] }

  - name: CrawlsightWatchStalled fires and recovers
    interval: 1m
    input_series:
      - series: crawlsight_watch_age_seconds{job="web", instance="a", site="shop"}
        values: 0+60x29 5x20
      - series: crawlsight_watch_interval_seconds{job="web", instance="a", site="shop"}
        values: 60x50
    promql_expr_test:
      - { eval_time: 13m, expr: *firing, exp_samples: [] }
      - eval_time: 15m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightWatchStalled", severity="warning", instance="a", site="shop"}' }
      - { eval_time: 37m, expr: *firing, exp_samples: [] }

  - name: CrawlsightWatchStalled stays quiet when rounds are an hour apart
    interval: 1m
    input_series:
      - series: crawlsight_watch_age_seconds{job="web", instance="a", site="shop"}
        values: 0+60x60
      - series: crawlsight_watch_interval_seconds{job="web", instance="a", site="shop"}
        values: 3600x60
    promql_expr_test:
      - { eval_time: 60m, expr: *firing, exp_samples: [] }

  - name: CrawlsightGradeStale fires and recovers
    interval: 1m
    input_series:
      - series: crawlsight_grade_age_seconds{job="web", instance="a", site="shop"}
        values: 0+60x149 0+60x20
      - series: crawlsight_grade_interval_seconds{job="web", instance="a", site="shop"}
        values: 3600x170
    promql_expr_test:
      - { eval_time: 134m, expr: *firing, exp_samples: [] }
      - eval_time: 137m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightGradeStale", severity="warning", instance="a", site="shop"}' }
      - { eval_time: 157m, expr: *firing, exp_samples: [] }

  - name: CrawlsightGradeStale stays quiet for one missed grade
    interval: 1m
    input_series:
      - series: crawlsight_grade_age_seconds{job="web", instance="a", site="shop"}
        values: 0+60x124 0+60x10
      - series: crawlsight_grade_interval_seconds{job="web", instance="a", site="shop"}
        values: 3600x135
    promql_expr_test:
      - { eval_time: 124m, expr: *firing, exp_samples: [] }
      - { eval_time: 130m, expr: *firing, exp_samples: [] }

  - name: CrawlsightAuditsDropped fires and recovers
    interval: 1m
    input_series:
      - series: crawlsight_audit_dropped_total{job="web", instance="a", reason="queue_full"}
        values: 0x9 5+5x29 150x30
    promql_expr_test:
      - { eval_time: 24m, expr: *firing, exp_samples: [] }
      - eval_time: 26m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAuditsDropped", severity="warning", instance="a", reason="queue_full"}' }
      - { eval_time: 57m, expr: *firing, exp_samples: [] }

  - name: CrawlsightAuditsDropped stays quiet for one burst and a reload
    interval: 1m
    input_series:
      - series: crawlsight_audit_dropped_total{job="web", instance="a", reason="queue_full"}
        values: 0x9 900x9 0x20
    promql_expr_test:
      - { eval_time: 19m, expr: *firing, exp_samples: [] }
      - { eval_time: 26m, expr: *firing, exp_samples: [] }

  - name: CrawlsightWatchOverBudget fires and recovers
    interval: 1m
    input_series:
      - series: crawlsight_watch_budget_ratio{job="web", instance="a", site="shop"}
        values: 0.9x9 1.5x19 0.9x20
    promql_expr_test:
      - { eval_time: 19m, expr: *firing, exp_samples: [] }
      - eval_time: 21m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightWatchOverBudget", severity="warning", instance="a", site="shop"}' }
      - { eval_time: 37m, expr: *firing, exp_samples: [] }

  - name: CrawlsightWatchOverBudget stays quiet for settings that are soon corrected
    interval: 1m
    input_series:
      - series: crawlsight_watch_budget_ratio{job="web", instance="a", site="shop"}
        values: 0.9x9 1.5x8 1x20
    promql_expr_test:
      - { eval_time: 21m, expr: *firing, exp_samples: [] }

  - name: CrawlsightWatchBlind fires and recovers
    interval: 1m
    input_series:
      - series: crawlsight_watch_blind{job="web", instance="a", site="shop"}
        values: 0x9 1x19 0x20
    promql_expr_test:
      - { eval_time: 19m, expr: *firing, exp_samples: [] }
      - eval_time: 21m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightWatchBlind", severity="warning", instance="a", site="shop"}' }
      - { eval_time: 37m, expr: *firing, exp_samples: [] }

  - name: CrawlsightWatchBlind stays quiet for a fault that passes
    interval: 1m
    input_series:
      - series: crawlsight_watch_blind{job="web", instance="a", site="shop"}
        values: 0x9 1x8 0x20
    promql_expr_test:
      - { eval_time: 21m, expr: *firing, exp_samples: [] }

  - name: CrawlsightFeedsStale fires and recovers
    interval: 1m
    input_series:
      - series: crawlsight_identity_feed_stale{job="web", instance="a", feed="GPTBot"}
        values: 0x9 1x39 0x20
      - series: crawlsight_identity_feed_stale{job="web", instance="a", feed="CCBot"}
        values: 0x9 1x39 0x20
    promql_expr_test:
      - { eval_time: 39m, expr: *firing, exp_samples: [] }
      - eval_time: 41m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightFeedsStale", severity="warning", instance="a"}' }
      - { eval_time: 57m, expr: *firing, exp_samples: [] }

  - name: CrawlsightFeedsStale stays quiet for a fault that passes
    interval: 1m
    input_series:
      - series: crawlsight_identity_feed_stale{job="web", instance="a", feed="GPTBot"}
        values: 0x9 1x28 0x20
    promql_expr_test:
      - { eval_time: 41m, expr: *firing, exp_samples: [] }

  - name: CrawlsightCannotVerify fires and recovers
    interval: 1m
    input_series:
      - series: crawlsight_identity_warning{job="web", instance="a", kind="one_address"}
        values: 0x9 1x69 0x20
    promql_expr_test:
      - { eval_time: 69m, expr: *firing, exp_samples: [] }
      - eval_time: 71m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightCannotVerify", severity="warning", instance="a", kind="one_address"}' }
      - { eval_time: 87m, expr: *firing, exp_samples: [] }

  - name: CrawlsightCannotVerify stays quiet for a fault that passes
    interval: 1m
    input_series:
      - series: crawlsight_identity_warning{job="web", instance="a", kind="one_address"}
        values: 0x9 1x58 0x20
    promql_expr_test:
      - { eval_time: 71m, expr: *firing, exp_samples: [] }

  - name: CrawlsightEdgeUnproved fires and recovers
    interval: 1m
    input_series:
      - series: crawlsight_edge_verified{job="web", instance="a", site="shop"}
        values: 1x9 0x39 1x20
    promql_expr_test:
      - { eval_time: 39m, expr: *firing, exp_samples: [] }
      - eval_time: 41m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightEdgeUnproved", severity="warning", instance="a", site="shop"}' }
      - { eval_time: 57m, expr: *firing, exp_samples: [] }

  - name: CrawlsightEdgeUnproved stays quiet for a fault that passes
    interval: 1m
    input_series:
      - series: crawlsight_edge_verified{job="web", instance="a", site="shop"}
        values: 1x9 0x28 1x20
    promql_expr_test:
      - { eval_time: 41m, expr: *firing, exp_samples: [] }

  - name: CrawlsightReloadFailed fires and recovers
    interval: 1m
    input_series:
      - series: crawlsight_config_last_reload_successful{job="web", instance="a"}
        values: 1x9 0x14 1x20
    promql_expr_test:
      - { eval_time: 14m, expr: *firing, exp_samples: [] }
      - eval_time: 16m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightReloadFailed", severity="warning", instance="a"}' }
      - { eval_time: 32m, expr: *firing, exp_samples: [] }

  - name: CrawlsightReloadFailed stays quiet for a fault that passes
    interval: 1m
    input_series:
      - series: crawlsight_config_last_reload_successful{job="web", instance="a"}
        values: 1x9 0x3 1x20
    promql_expr_test:
      - { eval_time: 16m, expr: *firing, exp_samples: [] }

  - name: CrawlsightStoreFailing fires and recovers
    interval: 1m
    input_series:
      - series: crawlsight_store_healthy{job="web", instance="a"}
        values: 1x9 0x19 1x20
    promql_expr_test:
      - { eval_time: 19m, expr: *firing, exp_samples: [] }
      - eval_time: 21m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightStoreFailing", severity="warning", instance="a"}' }
      - { eval_time: 37m, expr: *firing, exp_samples: [] }

  - name: CrawlsightStoreFailing stays quiet for a fault that passes
    interval: 1m
    input_series:
      - series: crawlsight_store_healthy{job="web", instance="a"}
        values: 1x9 0x8 1x20
    promql_expr_test:
      - { eval_time: 21m, expr: *firing, exp_samples: [] }

  - name: CrawlsightLogsStalled fires and recovers
    interval: 1m
    input_series:
      - series: crawlsight_log_lines_total{job="web", instance="a", site="shop", result="other"}
        values: 0+5x9 45x389 50+5x20
      - series: crawlsight_log_lines_total{job="web", instance="a", site="shop", result="bad"}
        values: 0x420
    promql_expr_test:
      - { eval_time: 380m, expr: *firing, exp_samples: [] }
      - eval_time: 390m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightLogsStalled", severity="warning", instance="a", site="shop"}' }
      - { eval_time: 407m, expr: *firing, exp_samples: [] }

  - name: CrawlsightLogsStalled stays quiet after a start, and for a lull of five hours
    interval: 1m
    input_series:
      - series: crawlsight_log_lines_total{job="web", instance="a", site="shop", result="other"}
        values: 0x299 5+5x90
    promql_expr_test:
      - { eval_time: 299m, expr: *firing, exp_samples: [] }
      - { eval_time: 380m, expr: *firing, exp_samples: [] }

  - name: CrawlsightLogSourceSilent fires and recovers for senders, and gives a file longer
    interval: 1m
    input_series:
      - series: crawlsight_log_source_silence_seconds{job="web", instance="a", site="shop", source="pushed"}
        values: 0+60x139 5x20
      - series: crawlsight_log_source_silence_seconds{job="web", instance="a", site="shop", source="/var/log/a.log"}
        values: 0+60x160
    promql_expr_test:
      - { eval_time: 124m, expr: *firing, exp_samples: [] }
      - eval_time: 128m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightLogSourceSilent", severity="warning", site="shop", source="pushed"}' }
      - { eval_time: 148m, expr: *firing, exp_samples: [] }

  - name: CrawlsightLogSourceSilent stays quiet while another replica gets the batches
    interval: 1m
    input_series:
      - series: crawlsight_log_source_silence_seconds{job="web", instance="a", site="shop", source="pushed"}
        values: 0+60x160
      - series: crawlsight_log_source_silence_seconds{job="web", instance="b", site="shop", source="pushed"}
        values: 30x160
    promql_expr_test:
      - { eval_time: 150m, expr: *firing, exp_samples: [] }

  - name: CrawlsightLogsUnreadable fires and recovers
    interval: 1m
    input_series:
      - series: crawlsight_log_lines_total{job="web", instance="a", site="shop", result="other"}
        values: 0+50x90
      - series: crawlsight_log_lines_total{job="web", instance="a", site="shop", result="bad"}
        values: 0x9 50+50x49 2500x30
    promql_expr_test:
      - { eval_time: 39m, expr: *firing, exp_samples: [] }
      - eval_time: 45m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightLogsUnreadable", severity="warning", instance="a", site="shop"}' }
      - { eval_time: 82m, expr: *firing, exp_samples: [] }

  - name: CrawlsightLogsUnreadable stays quiet for a stray line
    interval: 1m
    input_series:
      - series: crawlsight_log_lines_total{job="web", instance="a", site="shop", result="other"}
        values: 0+50x60
      - series: crawlsight_log_lines_total{job="web", instance="a", site="shop", result="bad"}
        values: 0+1x60
    promql_expr_test:
      - { eval_time: 60m, expr: *firing, exp_samples: [] }

  - name: CrawlsightWebhookFailing fires and recovers
    interval: 1m
    input_series:
      - series: crawlsight_webhook_deliveries_total{job="web", instance="a", result="failed"}
        values: 0x9 1x80
      - series: crawlsight_webhook_deliveries_total{job="web", instance="a", result="dropped"}
        values: 0x9 2x80
    promql_expr_test:
      - { eval_time: 9m, expr: *firing, exp_samples: [] }
      - eval_time: 12m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightWebhookFailing", severity="warning", instance="a"}' }
      - { eval_time: 77m, expr: *firing, exp_samples: [] }

  - name: CrawlsightWebhookFailing stays quiet while messages are delivered
    interval: 1m
    input_series:
      - series: crawlsight_webhook_deliveries_total{job="web", instance="a", result="delivered"}
        values: 0+1x20
      - series: crawlsight_webhook_deliveries_total{job="web", instance="a", result="failed"}
        values: 0x20
    promql_expr_test:
      - { eval_time: 20m, expr: *firing, exp_samples: [] }
