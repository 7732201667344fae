# A fault of a key page, or of a tenth of the listed pages, pages someone. A smaller one is a ticket.
rule_files: [../*.yml]
evaluation_interval: 1m

tests:
  - name: robots-policy is a ticket while it is small, and then pages as CrawlsightRobotsRegressed
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="robots-policy", agent="all", confidence="confirmed"}
        values: 0x4 1x39 0x20
      - series: crawlsight_findings_pages_ratio{job="web", instance="a", site="shop", check="robots-policy"}
        values: 0x4 0.09x19 0.0999x19 0x20
    promql_expr_test:
      - { eval_time: 9m, expr: &firing 'sum without (job, alertstate) (ALERTS{alertstate="firing"})', exp_samples: [] }
      - eval_time: 20m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightSomePagesRegressed", severity="warning", site="shop", check="robots-policy", confidence="confirmed"}' }
      - eval_time: 40m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightRobotsRegressed", severity="critical", site="shop", check="robots-policy", confidence="confirmed"}' }
      - { eval_time: 53m, expr: *firing, exp_samples: [] }

  - name: indexable is a ticket while it is small, and then pages as CrawlsightNoindex
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="indexable", agent="all", confidence="confirmed"}
        values: 0x4 1x39 0x20
      - series: crawlsight_findings_pages_ratio{job="web", instance="a", site="shop", check="indexable"}
        values: 0x4 0.09x19 0.0999x19 0x20
    promql_expr_test:
      - { eval_time: 9m, expr: *firing, exp_samples: [] }
      - eval_time: 20m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightSomePagesRegressed", severity="warning", site="shop", check="indexable", confidence="confirmed"}' }
      - eval_time: 40m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightNoindex", severity="critical", site="shop", check="indexable", confidence="confirmed"}' }
      - { eval_time: 53m, expr: *firing, exp_samples: [] }

  - name: content-without-js is a ticket while it is small, and then pages as CrawlsightEmptyShell
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="content-without-js", agent="all", confidence="confirmed"}
        values: 0x4 1x39 0x20
      - series: crawlsight_findings_pages_ratio{job="web", instance="a", site="shop", check="content-without-js"}
        values: 0x4 0.09x19 0.0999x19 0x20
    promql_expr_test:
      - { eval_time: 9m, expr: *firing, exp_samples: [] }
      - eval_time: 20m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightSomePagesRegressed", severity="warning", site="shop", check="content-without-js", confidence="confirmed"}' }
      - eval_time: 40m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightEmptyShell", severity="critical", site="shop", check="content-without-js", confidence="confirmed", agent="all"}' }
      - { eval_time: 53m, expr: *firing, exp_samples: [] }

  - name: page-status is a ticket while it is small, and then pages as CrawlsightPagesFailing
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="page-status", agent="all", confidence="confirmed"}
        values: 0x4 1x39 0x20
      - series: crawlsight_findings_pages_ratio{job="web", instance="a", site="shop", check="page-status"}
        values: 0x4 0.09x19 0.0999x19 0x20
    promql_expr_test:
      - { eval_time: 9m, expr: *firing, exp_samples: [] }
      - eval_time: 20m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightSomePagesRegressed", severity="warning", site="shop", check="page-status", confidence="confirmed"}' }
      - eval_time: 40m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightPagesFailing", severity="critical", site="shop", check="page-status", confidence="confirmed"}' }
      - { eval_time: 53m, expr: *firing, exp_samples: [] }

  - name: canonical-link is a ticket while it is small, and then pages as CrawlsightCanonicalMoved
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="canonical-link", agent="all", confidence="confirmed"}
        values: 0x4 1x39 0x20
      - series: crawlsight_findings_pages_ratio{job="web", instance="a", site="shop", check="canonical-link"}
        values: 0x4 0.09x19 0.0999x19 0x20
    promql_expr_test:
      - { eval_time: 9m, expr: *firing, exp_samples: [] }
      - eval_time: 20m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightSomePagesRegressed", severity="warning", site="shop", check="canonical-link", confidence="confirmed"}' }
      - eval_time: 40m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightCanonicalMoved", severity="critical", site="shop", check="canonical-link", confidence="confirmed"}' }
      - { eval_time: 53m, expr: *firing, exp_samples: [] }

  - name: CrawlsightPagesFailing fires and recovers
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="page-status", agent="all", confidence="confirmed"}
        values: 0x9 1x29 0x20
      - series: crawlsight_findings_pages_ratio{job="web", instance="a", site="shop", check="page-status"}
        values: 0x9 1x29 0x20
    promql_expr_test:
      - { eval_time: 11m, expr: *firing, exp_samples: [] }
      - eval_time: 16m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightPagesFailing", severity="critical", site="shop", check="page-status", confidence="confirmed"}' }
      - { eval_time: 47m, expr: *firing, exp_samples: [] }

  - name: CrawlsightPagesFailing stays quiet for a finding that closes in time
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="page-status", agent="all", confidence="confirmed"}
        values: 0x9 1x1 0x20
      - series: crawlsight_findings_pages_ratio{job="web", instance="a", site="shop", check="page-status"}
        values: 0x9 1x1 0x20
    promql_expr_test:
      - { eval_time: 12m, expr: *firing, exp_samples: [] }
      - { eval_time: 16m, expr: *firing, exp_samples: [] }

  - name: CrawlsightCanonicalMoved fires and recovers
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="canonical-link", agent="all", confidence="confirmed"}
        values: 0x9 1x29 0x20
      - series: crawlsight_findings_pages_ratio{job="web", instance="a", site="shop", check="canonical-link"}
        values: 0x9 1x29 0x20
    promql_expr_test:
      - { eval_time: 11m, expr: *firing, exp_samples: [] }
      - eval_time: 16m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightCanonicalMoved", severity="critical", site="shop", check="canonical-link", confidence="confirmed"}' }
      - { eval_time: 47m, expr: *firing, exp_samples: [] }

  - name: CrawlsightCanonicalMoved stays quiet for a finding that closes in time
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="canonical-link", agent="all", confidence="confirmed"}
        values: 0x9 1x1 0x20
      - series: crawlsight_findings_pages_ratio{job="web", instance="a", site="shop", check="canonical-link"}
        values: 0x9 1x1 0x20
    promql_expr_test:
      - { eval_time: 12m, expr: *firing, exp_samples: [] }
      - { eval_time: 16m, expr: *firing, exp_samples: [] }

  - name: CrawlsightSomePagesRegressed fires and recovers
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="indexable", agent="all", confidence="confirmed"}
        values: 0x9 1x29 0x20
      - series: crawlsight_findings_pages_ratio{job="web", instance="a", site="shop", check="indexable"}
        values: 0x9 0.01x29 0x20
    promql_expr_test:
      - { eval_time: 11m, expr: *firing, exp_samples: [] }
      - eval_time: 16m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightSomePagesRegressed", severity="warning", site="shop", check="indexable", confidence="confirmed"}' }
      - { eval_time: 47m, expr: *firing, exp_samples: [] }

  - name: CrawlsightSomePagesRegressed stays quiet for a finding that closes in time
    interval: 1m
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="indexable", agent="all", confidence="confirmed"}
        values: 0x9 1x1 0x20
      - series: crawlsight_findings_pages_ratio{job="web", instance="a", site="shop", check="indexable"}
        values: 0x9 0.01x1 0x20
    promql_expr_test:
      - { eval_time: 12m, expr: *firing, exp_samples: [] }
      - { eval_time: 16m, expr: *firing, exp_samples: [] }
