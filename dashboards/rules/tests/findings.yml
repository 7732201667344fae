# Each case lists every alert that is firing, so it also proves that no other is.
rule_files: [../*.yml]
evaluation_interval: 1m

tests:
  - name: CrawlsightAgentBlocked fires and recovers (confirmed)
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="agent-access", agent="GPTBot", confidence="confirmed"}
        values: 0x9 1x29 0x20
    promql_expr_test:
      - { eval_time: 11m, expr: &firing 'sum without (job, alertstate) (ALERTS{alertstate="firing"})', exp_samples: [] }
      - eval_time: 13m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentBlocked", severity="critical", site="shop", check="agent-access", confidence="confirmed", agent="GPTBot"}' }
      - { eval_time: 47m, expr: *firing, exp_samples: [] }

  - name: CrawlsightAgentBlocked stays quiet for a finding that closes in time (confirmed)
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="agent-access", agent="GPTBot", confidence="confirmed"}
        values: 0x9 1x1 0x20
    promql_expr_test:
      - { eval_time: 12m, expr: *firing, exp_samples: [] }
      - { eval_time: 14m, expr: *firing, exp_samples: [] }

  - name: CrawlsightAgentBlocked fires and recovers (suspected)
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="agent-access", agent="GPTBot", confidence="suspected"}
        values: 0x9 1x29 0x20
    promql_expr_test:
      - { eval_time: 14m, expr: *firing, exp_samples: [] }
      - eval_time: 16m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentBlocked", severity="warning", site="shop", check="agent-access", confidence="suspected", agent="GPTBot"}' }
      - { eval_time: 47m, expr: *firing, exp_samples: [] }

  - name: CrawlsightAgentBlocked stays quiet for a finding that closes in time (suspected)
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="agent-access", agent="GPTBot", confidence="suspected"}
        values: 0x9 1x4 0x20
    promql_expr_test:
      - { eval_time: 15m, expr: *firing, exp_samples: [] }
      - { eval_time: 17m, expr: *firing, exp_samples: [] }

  - name: CrawlsightRobotsRegressed fires and recovers (confirmed)
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="robots-policy", agent="GPTBot", confidence="confirmed"}
        values: 0x9 1x29 0x20
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="robots-policy", agent="ClaudeBot", confidence="confirmed"}
        values: 0x9 1x29 0x20
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="robots-policy", agent="CCBot", confidence="confirmed"}
        values: 0x9 1x29 0x20
    promql_expr_test:
      - { eval_time: 11m, expr: *firing, exp_samples: [] }
      - eval_time: 13m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightRobotsRegressed", severity="critical", site="shop", check="robots-policy", confidence="confirmed"}' }
      - { eval_time: 47m, expr: *firing, exp_samples: [] }

  - name: CrawlsightRobotsRegressed stays quiet for a finding that closes in time (confirmed)
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="robots-policy", agent="GPTBot", confidence="confirmed"}
        values: 0x9 1x1 0x20
    promql_expr_test:
      - { eval_time: 12m, expr: *firing, exp_samples: [] }
      - { eval_time: 14m, expr: *firing, exp_samples: [] }

  - name: CrawlsightRobotsBroken fires and recovers (confirmed)
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="robots-health", agent="all", confidence="confirmed"}
        values: 0x9 1x29 0x20
    promql_expr_test:
      - { eval_time: 14m, expr: *firing, exp_samples: [] }
      - eval_time: 16m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightRobotsBroken", severity="critical", site="shop", check="robots-health", confidence="confirmed"}' }
      - { eval_time: 47m, expr: *firing, exp_samples: [] }

  - name: CrawlsightRobotsBroken stays quiet for a finding that closes in time (confirmed)
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="robots-health", agent="all", confidence="confirmed"}
        values: 0x9 1x4 0x20
    promql_expr_test:
      - { eval_time: 15m, expr: *firing, exp_samples: [] }
      - { eval_time: 17m, expr: *firing, exp_samples: [] }

  - name: CrawlsightNoindex fires and recovers (confirmed)
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="indexable", agent="all", confidence="confirmed"}
        values: 0x9 1x29 0x20
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="indexable", agent="GPTBot", confidence="confirmed"}
        values: 0x9 1x29 0x20
    promql_expr_test:
      - { eval_time: 11m, expr: *firing, exp_samples: [] }
      - eval_time: 13m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightNoindex", severity="critical", site="shop", check="indexable", confidence="confirmed"}' }
      - { eval_time: 47m, expr: *firing, exp_samples: [] }

  - name: CrawlsightNoindex stays quiet for a finding that closes in time (confirmed)
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="indexable", agent="all", confidence="confirmed"}
        values: 0x9 1x1 0x20
    promql_expr_test:
      - { eval_time: 12m, expr: *firing, exp_samples: [] }
      - { eval_time: 14m, expr: *firing, exp_samples: [] }

  - name: CrawlsightCloaking fires and recovers (confirmed)
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="content-parity", agent="GPTBot", confidence="confirmed"}
        values: 0x9 1x29 0x20
    promql_expr_test:
      - { eval_time: 19m, expr: *firing, exp_samples: [] }
      - eval_time: 21m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightCloaking", severity="critical", site="shop", check="content-parity", confidence="confirmed", agent="GPTBot"}' }
      - { eval_time: 47m, expr: *firing, exp_samples: [] }

  - name: CrawlsightCloaking stays quiet for a finding that closes in time (confirmed)
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="content-parity", agent="GPTBot", confidence="confirmed"}
        values: 0x9 1x9 0x20
    promql_expr_test:
      - { eval_time: 20m, expr: *firing, exp_samples: [] }
      - { eval_time: 22m, expr: *firing, exp_samples: [] }

  - name: CrawlsightCloaking fires and recovers (suspected)
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="content-parity", agent="GPTBot", confidence="suspected"}
        values: 0x9 1x29 0x20
    promql_expr_test:
      - { eval_time: 24m, expr: *firing, exp_samples: [] }
      - eval_time: 26m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightCloaking", severity="warning", site="shop", check="content-parity", confidence="suspected", agent="GPTBot"}' }
      - { eval_time: 47m, expr: *firing, exp_samples: [] }

  - name: CrawlsightCloaking stays quiet for a finding that closes in time (suspected)
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="content-parity", agent="GPTBot", confidence="suspected"}
        values: 0x9 1x14 0x20
    promql_expr_test:
      - { eval_time: 25m, expr: *firing, exp_samples: [] }
      - { eval_time: 27m, expr: *firing, exp_samples: [] }

  - name: CrawlsightEmptyShell fires and recovers (confirmed)
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="content-without-js", agent="all", confidence="confirmed"}
        values: 0x9 1x29 0x20
    promql_expr_test:
      - { eval_time: 14m, expr: *firing, exp_samples: [] }
      - eval_time: 16m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightEmptyShell", severity="critical", site="shop", check="content-without-js", confidence="confirmed", agent="all"}' }
      - { eval_time: 47m, expr: *firing, exp_samples: [] }

  - name: CrawlsightEmptyShell stays quiet for a finding that closes in time (confirmed)
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="content-without-js", agent="all", confidence="confirmed"}
        values: 0x9 1x4 0x20
    promql_expr_test:
      - { eval_time: 15m, expr: *firing, exp_samples: [] }
      - { eval_time: 17m, expr: *firing, exp_samples: [] }

  - name: CrawlsightEmptyShell fires and recovers (suspected)
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="content-without-js", agent="CCBot", confidence="suspected"}
        values: 0x9 1x29 0x20
    promql_expr_test:
      - { eval_time: 19m, expr: *firing, exp_samples: [] }
      - eval_time: 21m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightEmptyShell", severity="warning", site="shop", check="content-without-js", confidence="suspected", agent="CCBot"}' }
      - { eval_time: 47m, expr: *firing, exp_samples: [] }

  - name: CrawlsightEmptyShell stays quiet for a finding that closes in time (suspected)
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="content-without-js", agent="CCBot", confidence="suspected"}
        values: 0x9 1x9 0x20
    promql_expr_test:
      - { eval_time: 20m, expr: *firing, exp_samples: [] }
      - { eval_time: 22m, expr: *firing, exp_samples: [] }

  - name: CrawlsightEdgeDiffers fires and recovers (confirmed)
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="edge-parity", agent="GPTBot", confidence="confirmed"}
        values: 0x9 1x29 0x20
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="edge-parity", agent="ClaudeBot", confidence="confirmed"}
        values: 0x9 1x29 0x20
    promql_expr_test:
      - { eval_time: 19m, expr: *firing, exp_samples: [] }
      - eval_time: 21m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightEdgeDiffers", severity="critical", site="shop", check="edge-parity", confidence="confirmed"}' }
      - { eval_time: 47m, expr: *firing, exp_samples: [] }

  - name: CrawlsightEdgeDiffers stays quiet for a finding that closes in time (confirmed)
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="edge-parity", agent="GPTBot", confidence="confirmed"}
        values: 0x9 1x9 0x20
    promql_expr_test:
      - { eval_time: 20m, expr: *firing, exp_samples: [] }
      - { eval_time: 22m, expr: *firing, exp_samples: [] }

  - name: CrawlsightEdgeDiffers fires and recovers (suspected)
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="edge-parity", agent="GPTBot", confidence="suspected"}
        values: 0x9 1x29 0x20
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="edge-parity", agent="ClaudeBot", confidence="suspected"}
        values: 0x9 1x29 0x20
    promql_expr_test:
      - { eval_time: 19m, expr: *firing, exp_samples: [] }
      - eval_time: 21m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightEdgeDiffers", severity="warning", site="shop", check="edge-parity", confidence="suspected"}' }
      - { eval_time: 47m, expr: *firing, exp_samples: [] }

  - name: CrawlsightEdgeDiffers stays quiet for a finding that closes in time (suspected)
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="edge-parity", agent="GPTBot", confidence="suspected"}
        values: 0x9 1x9 0x20
    promql_expr_test:
      - { eval_time: 20m, expr: *firing, exp_samples: [] }
      - { eval_time: 22m, expr: *firing, exp_samples: [] }

  - name: CrawlsightRobotsIgnored fires and recovers (confirmed)
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="robots-obeyed", agent="GPTBot", confidence="confirmed"}
        values: 0x9 1x29 0x20
    promql_expr_test:
      - { eval_time: 24m, expr: *firing, exp_samples: [] }
      - eval_time: 26m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightRobotsIgnored", severity="info", site="shop", check="robots-obeyed", confidence="confirmed", agent="GPTBot"}' }
      - { eval_time: 47m, expr: *firing, exp_samples: [] }

  - name: CrawlsightRobotsIgnored stays quiet for a finding that closes in time (confirmed)
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="robots-obeyed", agent="GPTBot", confidence="confirmed"}
        values: 0x9 1x14 0x20
    promql_expr_test:
      - { eval_time: 25m, expr: *firing, exp_samples: [] }
      - { eval_time: 27m, expr: *firing, exp_samples: [] }
