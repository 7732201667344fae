# Each case lists every alert that is firing, so it also proves that no other is.
rule_files: [../*.yml]
evaluation_interval: 5m

tests:
  - name: CrawlsightAgentSilent fires and recovers, and not because the silence has lasted
    interval: 5m
    input_series:
      - series: crawlsight_agent_last_seen_timestamp_seconds{job="web", instance="a", site="shop", agent="GPTBot"}
        values: >-
          0x11 3600x11 7200x11 10800x11 14400x11 18000x11 21600x11 25200x11 28800x11 32400x11
          36000x11 39600x11 43200x11 46800x11 50400x11 54000x11 57600x11 61200x11 64800x11
          68400x11 72000x11 75600x11 79200x11 82800x11 86400x1151 432000x24
      - series: crawlsight_requests_total{job="web", instance="a", site="shop"}
        values: 0+50x1464
      - series: crawlsight_watch_interval_seconds{job="web", instance="a", site="shop"}
        values: 60x1464
      - series: crawlsight_agent_policy{job="web", instance="a", site="shop", agent="GPTBot", purpose="training"}
        values: 1x1464
    promql_expr_test:
      - { eval_time: 24h, expr: &firing 'sum without (job, alertstate) (ALERTS{alertstate="firing"})', exp_samples: [] }
      - { eval_time: 29h50m, expr: *firing, exp_samples: [] }
      - eval_time: 30h20m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentSilent", severity="warning", site="shop", agent="GPTBot"}' }
      - eval_time: 2d12h
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentSilent", severity="warning", site="shop", agent="GPTBot"}' }
      - eval_time: 4d23h
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentSilent", severity="warning", site="shop", agent="GPTBot"}' }
      - { eval_time: 5d20m, expr: *firing, exp_samples: [] }

  - name: CrawlsightAgentSilent stays quiet for a pause of five hours
    interval: 5m
    input_series:
      - series: crawlsight_agent_last_seen_timestamp_seconds{job="web", instance="a", site="shop", agent="GPTBot"}
        values: >-
          0x11 3600x11 7200x11 10800x11 14400x11 18000x11 21600x11 25200x11 28800x11 32400x11
          36000x11 39600x11 43200x11 46800x11 50400x11 54000x11 57600x11 61200x11 64800x11
          68400x11 72000x11 75600x11 79200x11 82800x11 86400x59 104400+300x48
      - series: crawlsight_requests_total{job="web", instance="a", site="shop"}
        values: 0+50x396
      - series: crawlsight_watch_interval_seconds{job="web", instance="a", site="shop"}
        values: 60x396
      - series: crawlsight_agent_policy{job="web", instance="a", site="shop", agent="GPTBot", purpose="training"}
        values: 1x396
    promql_expr_test:
      - { eval_time: 28h55m, expr: *firing, exp_samples: [] }
      - { eval_time: 31h, expr: *firing, exp_samples: [] }

  - name: CrawlsightAgentSilent stays quiet for a crawler that comes every four hours
    interval: 5m
    input_series:
      - series: crawlsight_agent_last_seen_timestamp_seconds{job="web", instance="a", site="shop", agent="GPTBot"}
        values: 0x47 14400x47 28800x47 43200x47 57600x47 72000x47 86400x203
      - series: crawlsight_requests_total{job="web", instance="a", site="shop"}
        values: 0+50x480
      - series: crawlsight_watch_interval_seconds{job="web", instance="a", site="shop"}
        values: 60x480
      - series: crawlsight_agent_policy{job="web", instance="a", site="shop", agent="GPTBot", purpose="training"}
        values: 1x480
    promql_expr_test:
      - { eval_time: 31h, expr: *firing, exp_samples: [] }
      - { eval_time: 40h, expr: *firing, exp_samples: [] }

  - name: CrawlsightAgentSilent stays quiet after one long crawl
    interval: 5m
    input_series:
      - series: crawlsight_agent_last_seen_timestamp_seconds{job="web", instance="a", site="shop", agent="GPTBot"}
        values: 0+300x144 43200x336
      - series: crawlsight_requests_total{job="web", instance="a", site="shop"}
        values: 0+50x480
      - series: crawlsight_watch_interval_seconds{job="web", instance="a", site="shop"}
        values: 60x480
      - series: crawlsight_agent_policy{job="web", instance="a", site="shop", agent="GPTBot", purpose="training"}
        values: 1x480
    promql_expr_test:
      - { eval_time: 19h, expr: *firing, exp_samples: [] }
      - { eval_time: 40h, expr: *firing, exp_samples: [] }

  - name: CrawlsightAgentSilent stays quiet for a crawler that rests every night
    interval: 5m
    input_series:
      - series: crawlsight_agent_last_seen_timestamp_seconds{job="web", instance="a", site="shop", agent="GPTBot"}
        values: 0+300x204 61200x82 86400+300x204 147600x83
      - series: crawlsight_requests_total{job="web", instance="a", site="shop"}
        values: 0+50x576
      - series: crawlsight_watch_interval_seconds{job="web", instance="a", site="shop"}
        values: 60x576
      - series: crawlsight_agent_policy{job="web", instance="a", site="shop", agent="GPTBot", purpose="training"}
        values: 1x576
    promql_expr_test:
      - { eval_time: 23h55m, expr: *firing, exp_samples: [] }
      - { eval_time: 47h55m, expr: *firing, exp_samples: [] }

  - name: CrawlsightAgentSilent stays quiet when all traffic stops
    interval: 5m
    input_series:
      - series: crawlsight_agent_last_seen_timestamp_seconds{job="web", instance="a", site="shop", agent="GPTBot"}
        values: 0+300x288 86400x288
      - series: crawlsight_requests_total{job="web", instance="a", site="shop"}
        values: 0+50x288 14400x288
      - series: crawlsight_watch_interval_seconds{job="web", instance="a", site="shop"}
        values: 60x576
      - series: crawlsight_agent_policy{job="web", instance="a", site="shop", agent="GPTBot", purpose="training"}
        values: 1x576
    promql_expr_test:
      - { eval_time: 31h, expr: *firing, exp_samples: [] }
      - { eval_time: 40h, expr: *firing, exp_samples: [] }

  - name: CrawlsightAgentSilent stays quiet for a crawler that the policy denies
    interval: 5m
    input_series:
      - series: crawlsight_agent_last_seen_timestamp_seconds{job="web", instance="a", site="shop", agent="GPTBot"}
        values: 0+300x288 86400x288
      - series: crawlsight_requests_total{job="web", instance="a", site="shop"}
        values: 0+50x576
      - series: crawlsight_watch_interval_seconds{job="web", instance="a", site="shop"}
        values: 60x576
      - series: crawlsight_agent_policy{job="web", instance="a", site="shop", agent="GPTBot", purpose="training"}
        values: 0x576
    promql_expr_test:
      - { eval_time: 31h, expr: *firing, exp_samples: [] }

  - name: CrawlsightAgentSilent stays quiet for an agent that fetches for users
    interval: 5m
    input_series:
      - series: crawlsight_agent_last_seen_timestamp_seconds{job="web", instance="a", site="shop", agent="GPTBot"}
        values: 0+300x288 86400x288
      - series: crawlsight_requests_total{job="web", instance="a", site="shop"}
        values: 0+50x576
      - series: crawlsight_watch_interval_seconds{job="web", instance="a", site="shop"}
        values: 60x576
      - series: crawlsight_agent_policy{job="web", instance="a", site="shop", agent="GPTBot", purpose="user"}
        values: 1x576
    promql_expr_test:
      - { eval_time: 31h, expr: *firing, exp_samples: [] }

  - name: CrawlsightAgentSilent stays quiet while another replica sees the crawler
    interval: 5m
    input_series:
      - series: crawlsight_agent_last_seen_timestamp_seconds{job="web", instance="a", site="shop", agent="GPTBot"}
        values: 0+300x288 86400x288
      - series: crawlsight_agent_last_seen_timestamp_seconds{job="web", instance="b", site="shop", agent="GPTBot"}
        values: 0+300x576
      - series: crawlsight_requests_total{job="web", instance="a", site="shop"}
        values: 0+50x576
      - series: crawlsight_watch_interval_seconds{job="web", instance="a", site="shop"}
        values: 60x576
      - series: crawlsight_agent_policy{job="web", instance="a", site="shop", agent="GPTBot", purpose="training"}
        values: 1x576
    promql_expr_test:
      - { eval_time: 31h, expr: *firing, exp_samples: [] }

  - name: Hours in which the monitor was down do not count as silence
    interval: 5m
    input_series:
      - series: crawlsight_agent_last_seen_timestamp_seconds{job="web", instance="a", site="shop", agent="GPTBot"}
        values: 0+300x288 stale _x95 86400x120
      - series: crawlsight_requests_total{job="web", instance="a", site="shop"}
        values: 0+50x288 stale _x95 0+50x120
      - series: crawlsight_watch_interval_seconds{job="web", instance="a", site="shop"}
        values: 60x288 stale _x95 60x120
      - series: crawlsight_agent_policy{job="web", instance="a", site="shop", agent="GPTBot", purpose="training"}
        values: 1x288 stale _x95 1x120
    promql_expr_test:
      - { eval_time: 32h30m, expr: *firing, exp_samples: [] }
      - { eval_time: 37h, expr: *firing, exp_samples: [] }
      - eval_time: 38h30m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentSilent", severity="warning", site="shop", agent="GPTBot"}' }

  - name: The alert lasts through a lull, and a replacement that never saw the crawler
    interval: 5m
    input_series:
      - series: crawlsight_agent_last_seen_timestamp_seconds{job="web", instance="a", site="shop", agent="GPTBot"}
        values: 0+300x288 86400x95 stale
      - series: crawlsight_requests_total{job="web", instance="a", site="shop"}
        values: 0+50x383 stale
      - series: crawlsight_watch_interval_seconds{job="web", instance="a", site="shop"}
        values: 60x383 stale
      - series: crawlsight_agent_policy{job="web", instance="a", site="shop", agent="GPTBot", purpose="training"}
        values: 1x383 stale
      - series: crawlsight_requests_total{job="web", instance="b", site="shop"}
        values: _x385 0x120
      - series: crawlsight_watch_interval_seconds{job="web", instance="b", site="shop"}
        values: _x385 60x120
      - series: crawlsight_agent_policy{job="web", instance="b", site="shop", agent="GPTBot", purpose="training"}
        values: _x385 1x120
    promql_expr_test:
      - eval_time: 31h
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentSilent", severity="warning", site="shop", agent="GPTBot"}' }
      - eval_time: 32h5m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentSilent", severity="warning", site="shop", agent="GPTBot"}' }
      - eval_time: 41h
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentSilent", severity="warning", site="shop", agent="GPTBot"}' }
