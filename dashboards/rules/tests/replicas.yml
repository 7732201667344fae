# Each case lists every alert that is firing, so it also proves that no other is.
rule_files: [../*.yml]
evaluation_interval: 5m

tests:
  - name: CrawlsightNoGrader fires and recovers
    interval: 5m
    input_series:
      - series: crawlsight_grader{job="web", instance="a", site="shop"}
        values: 1x3 stale _x10 1x10
      - series: crawlsight_grader{job="web", instance="b", site="shop"}
        values: 0x30
    promql_expr_test:
      - { eval_time: 45m, expr: &firing 'sum without (job, alertstate) (ALERTS{alertstate="firing"})', exp_samples: [] }
      - eval_time: 1h
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightNoGrader", severity="warning", site="shop"}' }
      - { eval_time: 1h30m, expr: *firing, exp_samples: [] }

  - name: CrawlsightNoGrader stays quiet while the grader restarts
    interval: 5m
    input_series:
      - series: crawlsight_grader{job="web", instance="a", site="shop"}
        values: 1x3 stale _x2 1x20
      - series: crawlsight_grader{job="web", instance="b", site="shop"}
        values: 0x30
    promql_expr_test:
      - { eval_time: 35m, expr: *firing, exp_samples: [] }
      - { eval_time: 1h, expr: *firing, exp_samples: [] }

  - name: CrawlsightSettingsDrift fires and recovers
    interval: 5m
    input_series:
      - series: crawlsight_watch_interval_seconds{job="web", instance="a", site="shop"}
        values: 60x30
      - series: crawlsight_watch_interval_seconds{job="web", instance="b", site="shop"}
        values: 60x30
      - series: crawlsight_config_info{job="web", instance="a", hash="old"}
        values: 1x3 stale
      - series: crawlsight_config_info{job="web", instance="a", hash="new"}
        values: _x4 1x26
      - series: crawlsight_config_info{job="web", instance="b", hash="old"}
        values: 1x14 stale
      - series: crawlsight_config_info{job="web", instance="b", hash="new"}
        values: _x15 1x15
    promql_expr_test:
      - { eval_time: 45m, expr: *firing, exp_samples: [] }
      - eval_time: 1h
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightSettingsDrift", severity="warning", site="shop"}' }
      - { eval_time: 1h30m, expr: *firing, exp_samples: [] }

  - name: CrawlsightSettingsDrift stays quiet through a rollout
    interval: 5m
    input_series:
      - series: crawlsight_watch_interval_seconds{job="web", instance="a", site="shop"}
        values: 60x30
      - series: crawlsight_watch_interval_seconds{job="web", instance="b", site="shop"}
        values: 60x30
      - series: crawlsight_config_info{job="web", instance="a", hash="old"}
        values: 1x3 stale
      - series: crawlsight_config_info{job="web", instance="a", hash="new"}
        values: _x4 1x26
      - series: crawlsight_config_info{job="web", instance="b", hash="old"}
        values: 1x6 stale
      - series: crawlsight_config_info{job="web", instance="b", hash="new"}
        values: _x7 1x23
    promql_expr_test:
      - { eval_time: 35m, expr: *firing, exp_samples: [] }
      - { eval_time: 1h, expr: *firing, exp_samples: [] }

  - name: CrawlsightSettingsDrift stays quiet for proxies of different sites
    interval: 5m
    input_series:
      - series: crawlsight_watch_interval_seconds{job="web", instance="a", site="shop"}
        values: 60x30
      - series: crawlsight_watch_interval_seconds{job="web", instance="b", site="docs"}
        values: 60x30
      - series: crawlsight_config_info{job="web", instance="a", hash="one"}
        values: 1x30
      - series: crawlsight_config_info{job="web", instance="b", hash="other"}
        values: 1x30
    promql_expr_test:
      - { eval_time: 1h, expr: *firing, exp_samples: [] }

  - name: CrawlsightNoLeader fires and recovers, and a change of leader is quiet
    interval: 5m
    input_series:
      - series: crawlsight_leader{job="web", instance="a", site="shop"}
        values: 1 0 0 0 0 0 0 0 1x10
      - series: crawlsight_leader{job="web", instance="b", site="shop"}
        values: 0 0 1 1 0x14
    promql_expr_test:
      - { eval_time: 10m, expr: *firing, exp_samples: [] }
      - eval_time: 30m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightNoLeader", severity="warning", site="shop"}' }
      - { eval_time: 1h, expr: *firing, exp_samples: [] }

  - name: CrawlsightNoLeader stays quiet when the lead passes from one replica to another
    interval: 5m
    input_series:
      - series: crawlsight_leader{job="web", instance="a", site="shop"}
        values: 1 1 0x10
      - series: crawlsight_leader{job="web", instance="b", site="shop"}
        values: 0 0 1x10
    promql_expr_test:
      - { eval_time: 15m, expr: *firing, exp_samples: [] }
      - { eval_time: 45m, expr: *firing, exp_samples: [] }

  - name: Only the leader alerts on the watch, and a replica that gets no pushed batch is quiet
    interval: 5m
    input_series:
      - series: crawlsight_leader{job="web", instance="a", site="shop"}
        values: 1x90
      - series: crawlsight_leader{job="web", instance="b", site="shop"}
        values: 0x90
      - series: crawlsight_watch_blind{job="web", instance="a", site="shop"}
        values: 1x90
      - series: crawlsight_watch_blind{job="web", instance="b", site="shop"}
        values: 1x90
      - series: crawlsight_log_lines_total{job="web", instance="b", site="shop", result="other"}
        values: 0x90
      - series: crawlsight_log_source_silence_seconds{job="web", instance="a", site="shop", source="pushed"}
        values: 1x90
      - series: crawlsight_log_source_silence_seconds{job="web", instance="b", site="shop", source="pushed"}
        values: 0+300x90
    promql_expr_test:
      - eval_time: 7h
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightWatchBlind", severity="warning", instance="a", site="shop"}' }
