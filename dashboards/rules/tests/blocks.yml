# Each case lists every alert that is firing, so it also proves that no other is.
rule_files: [../*.yml]
evaluation_interval: 1m

tests:
  - name: A crawler that comes twice an hour keeps the alert firing between its visits
    interval: 1m
    input_series:
      - series: crawlsight_agent_requests_total{job="web", instance="a", site="shop", agent="GPTBot", identity="verified", outcome="blocked"}
        values: 0x29 1x29 2x29 3x29 4x29 5x29
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="agent-access", agent="GPTBot", confidence="confirmed"}
        values: 0x29 1x149
    promql_expr_test:
      - { eval_time: 29m, expr: &firing 'sum without (job, alertstate) (ALERTS{alertstate="firing"})', exp_samples: [] }
      - eval_time: 33m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentBlocked", severity="critical", site="shop", check="agent-access", confidence="confirmed", agent="GPTBot"}' }
      - eval_time: 59m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentBlocked", severity="critical", site="shop", check="agent-access", confidence="confirmed", agent="GPTBot"}' }
      - eval_time: 105m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentBlocked", severity="critical", site="shop", check="agent-access", confidence="confirmed", agent="GPTBot"}' }
      - eval_time: 179m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentBlocked", severity="critical", site="shop", check="agent-access", confidence="confirmed", agent="GPTBot"}' }

  - name: A minor agent's first request needs no earlier sample
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="agent-access", agent="YouBot", confidence="confirmed"}
        values: _x10 1x10
    promql_expr_test:
      - eval_time: 13m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentBlocked", severity="critical", site="shop", check="agent-access", confidence="confirmed", agent="YouBot"}' }

  - name: Refused impostors raise nothing
    interval: 1m
    input_series:
      - series: crawlsight_agent_requests_total{job="web", instance="a", site="shop", agent="GPTBot", identity="failed", outcome="blocked"}
        values: 0+1000x30
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="agent-access", agent="GPTBot", confidence="confirmed"}
        values: 0x30
    promql_expr_test:
      - { eval_time: 30m, expr: *firing, exp_samples: [] }

  - name: A restart neither resolves the alert nor begins its wait again
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="agent-access", agent="GPTBot", confidence="confirmed"}
        values: 1x9 stale _x3 1x20
      - series: up{job="web", instance="a"}
        values: 1x9 0x3 1x20
      - series: crawlsight_build_info{job="web", instance="a"}
        values: 1x9 stale _x3 1x20
    promql_expr_test:
      - eval_time: 10m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentBlocked", severity="critical", site="shop", check="agent-access", confidence="confirmed", agent="GPTBot"}' }
      - eval_time: 13m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentBlocked", severity="critical", site="shop", check="agent-access", confidence="confirmed", agent="GPTBot"}' }
      - eval_time: 14m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentBlocked", severity="critical", site="shop", check="agent-access", confidence="confirmed", agent="GPTBot"}' }
      - eval_time: 15m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentBlocked", severity="critical", site="shop", check="agent-access", confidence="confirmed", agent="GPTBot"}' }
      - eval_time: 20m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentBlocked", severity="critical", site="shop", check="agent-access", confidence="confirmed", agent="GPTBot"}' }

  - name: Missed scrapes do not keep the alert from firing
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="agent-access", agent="GPTBot", confidence="confirmed"}
        values: 0 1 stale 1 stale 1 stale 1
    promql_expr_test:
      - eval_time: 4m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentBlocked", severity="critical", site="shop", check="agent-access", confidence="confirmed", agent="GPTBot"}' }
      - eval_time: 6m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentBlocked", severity="critical", site="shop", check="agent-access", confidence="confirmed", agent="GPTBot"}' }

  - name: A replacement with an empty store has time to find the block again
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="agent-access", agent="GPTBot", confidence="confirmed"}
        values: 1x9 stale
      - series: crawlsight_findings_open{job="web", instance="b", site="shop", check="agent-access", agent="GPTBot", confidence="confirmed"}
        values: _x11 0x5 1x10
    promql_expr_test:
      - eval_time: 12m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentBlocked", severity="critical", site="shop", check="agent-access", confidence="confirmed", agent="GPTBot"}' }
      - eval_time: 16m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentBlocked", severity="critical", site="shop", check="agent-access", confidence="confirmed", agent="GPTBot"}' }
      - eval_time: 17m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentBlocked", severity="critical", site="shop", check="agent-access", confidence="confirmed", agent="GPTBot"}' }
      - eval_time: 25m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentBlocked", severity="critical", site="shop", check="agent-access", confidence="confirmed", agent="GPTBot"}' }

  - name: One bad replica of two fires, and its fix resolves
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="agent-access", agent="GPTBot", confidence="confirmed"}
        values: 0x40
      - series: crawlsight_findings_open{job="web", instance="b", site="shop", check="agent-access", agent="GPTBot", confidence="confirmed"}
        values: 0x9 1x9 0x20
    promql_expr_test:
      - { eval_time: 9m, expr: *firing, exp_samples: [] }
      - eval_time: 13m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentBlocked", severity="critical", site="shop", check="agent-access", confidence="confirmed", agent="GPTBot"}' }
      - { eval_time: 27m, expr: *firing, exp_samples: [] }

  - name: Two bad replicas are one alert, and their paths are not added up
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="agent-access", agent="GPTBot", confidence="confirmed"}
        values: 3x10
      - series: crawlsight_findings_open{job="web", instance="b", site="shop", check="agent-access", agent="GPTBot", confidence="confirmed"}
        values: 2x10
    promql_expr_test:
      - eval_time: 5m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentBlocked", severity="critical", site="shop", check="agent-access", confidence="confirmed", agent="GPTBot"}' }
    alert_rule_test:
      - eval_time: 5m
        alertname: CrawlsightAgentBlocked
        exp_alerts:
          - exp_labels:
              { severity: critical, job: web, site: shop, check: agent-access, agent: GPTBot, confidence: confirmed }
            exp_annotations:
              summary: GPTBot is blocked on shop
              description: >-
                The verified GPTBot is refused on 3 path(s) that the policy allows it.
                The evidence is at /api/v1/findings.
              runbook: docs/alerts.md#crawlsightagentblocked
              link: ""

  - name: A finding that closes and opens again is one incident
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="agent-access", agent="GPTBot", confidence="confirmed"}
        values: 1x9 0x2 1x10
    promql_expr_test:
      - eval_time: 12m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentBlocked", severity="critical", site="shop", check="agent-access", confidence="confirmed", agent="GPTBot"}' }
      - eval_time: 13m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentBlocked", severity="critical", site="shop", check="agent-access", confidence="confirmed", agent="GPTBot"}' }
      - eval_time: 14m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentBlocked", severity="critical", site="shop", check="agent-access", confidence="confirmed", agent="GPTBot"}' }

  - name: Suspicions do not double a page for the same site, and other sites still warn
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="agent-access", agent="GPTBot", confidence="confirmed"}
        values: 1x30
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="agent-access", agent="ClaudeBot", confidence="suspected"}
        values: 1x30
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="edge-parity", agent="GPTBot", confidence="suspected"}
        values: 1x30
      - series: crawlsight_findings_open{job="web", instance="a", site="blog", check="agent-access", agent="GPTBot", confidence="suspected"}
        values: 1x30
    promql_expr_test:
      - eval_time: 30m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightAgentBlocked", severity="critical", site="shop", check="agent-access", confidence="confirmed", agent="GPTBot"}' }
          - { value: 1, labels: '{alertname="CrawlsightAgentBlocked", severity="warning", site="blog", check="agent-access", confidence="suspected", agent="GPTBot"}' }

  - name: Nor do they double a page for cloaking or a shell
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="content-parity", agent="GPTBot", confidence="confirmed"}
        values: 1x30
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="content-parity", agent="CCBot", confidence="suspected"}
        values: 1x30
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="content-without-js", agent="GPTBot", confidence="confirmed"}
        values: 1x30
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="content-without-js", agent="CCBot", confidence="suspected"}
        values: 1x30
    promql_expr_test:
      - eval_time: 30m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightCloaking", severity="critical", site="shop", check="content-parity", confidence="confirmed", agent="GPTBot"}' }
          - { value: 1, labels: '{alertname="CrawlsightEmptyShell", severity="critical", site="shop", check="content-without-js", confidence="confirmed", agent="GPTBot"}' }

  - name: Flukes for different agents do not add up to cloaking
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="content-parity", agent="GPTBot", confidence="confirmed"}
        values: 1x6 0x20
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="content-parity", agent="ClaudeBot", confidence="confirmed"}
        values: 0x5 1x6 0x20
    promql_expr_test:
      - { eval_time: 11m, expr: *firing, exp_samples: [] }
      - { eval_time: 13m, expr: *firing, exp_samples: [] }
