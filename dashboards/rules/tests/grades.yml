# Each case lists every alert that is firing, so it also proves that no other is.
rule_files: [../*.yml]
evaluation_interval: 5m

tests:
  - name: CrawlsightCheckRegressed fires and recovers
    interval: 5m
    input_series:
      - series: crawlsight_check_score{job="web", instance="a", site="shop", check="sitemap"}
        values: 1x23 0.5x35 1x12
    promql_expr_test:
      - { eval_time: 3h, expr: &firing 'sum without (job, alertstate) (ALERTS{alertstate="firing"})', exp_samples: [] }
      - eval_time: 3h30m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightCheckRegressed", severity="warning", site="shop", check="sitemap"}' }
      - { eval_time: 5h20m, expr: *firing, exp_samples: [] }

  - name: CrawlsightCheckRegressed stays quiet for one bad grade
    interval: 5m
    input_series:
      - series: crawlsight_check_score{job="web", instance="a", site="shop", check="sitemap"}
        values: 1x23 0x11 1x12
    promql_expr_test:
      - { eval_time: 2h55m, expr: *firing, exp_samples: [] }
      - { eval_time: 3h20m, expr: *firing, exp_samples: [] }

  - name: CrawlsightCheckRegressed stays quiet after one lucky grade
    interval: 5m
    input_series:
      - series: crawlsight_check_score{job="web", instance="a", site="shop", check="sitemap"}
        values: 0x23 1x11 0x36
    promql_expr_test:
      - { eval_time: 5h, expr: *firing, exp_samples: [] }

  - name: CrawlsightCheckRegressed stays quiet when a check appears or vanishes
    interval: 5m
    input_series:
      - series: crawlsight_check_score{job="web", instance="a", site="shop", check="sitemap"}
        values: _x24 0x36
      - series: crawlsight_check_score{job="web", instance="a", site="shop", check="llms-txt"}
        values: 1x23 stale
    promql_expr_test:
      - { eval_time: 3h30m, expr: *firing, exp_samples: [] }
      - { eval_time: 5h, expr: *firing, exp_samples: [] }

  - name: CrawlsightCheckRegressed stays quiet while a finding speaks for the check
    interval: 5m
    input_series:
      - series: crawlsight_check_score{job="web", instance="a", site="shop", check="indexable"}
        values: 1x23 0x36
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="indexable", agent="all", confidence="confirmed"}
        values: 0x23 1x36
    promql_expr_test:
      - eval_time: 5h
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightNoindex", severity="critical", site="shop", check="indexable", confidence="confirmed"}' }

  - name: CrawlsightGradeDropped stays quiet between the fix of a finding and the next grade
    interval: 5m
    input_series:
      - series: crawlsight_check_score{job="web", instance="a", site="shop", check="indexable"}
        values: 1x23 0x35 1x12
      - series: crawlsight_grade_score_ratio{job="web", instance="a", site="shop", rubric="readiness"}
        values: 1x23 0.39x35 1x12
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="indexable", agent="all", confidence="confirmed"}
        values: 0x23 1x24 0x23
    promql_expr_test:
      - eval_time: 4h
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightNoindex", severity="critical", site="shop", check="indexable", confidence="confirmed"}' }
      - { eval_time: 4h55m, expr: *firing, exp_samples: [] }
      - { eval_time: 5h30m, expr: *firing, exp_samples: [] }

  - name: A regression on one replica fires, and lasts through its replacement
    interval: 5m
    input_series:
      - series: crawlsight_check_score{job="web", instance="a", site="shop", check="sitemap"}
        values: 1x72
      - series: crawlsight_check_score{job="web", instance="b", site="shop", check="sitemap"}
        values: 1x23 0x23 stale
      - series: crawlsight_check_score{job="web", instance="c", site="shop", check="sitemap"}
        values: _x50 0x22
    promql_expr_test:
      - eval_time: 3h30m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightCheckRegressed", severity="warning", site="shop", check="sitemap"}' }
      - eval_time: 4h5m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightCheckRegressed", severity="warning", site="shop", check="sitemap"}' }
      - eval_time: 4h20m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightCheckRegressed", severity="warning", site="shop", check="sitemap"}' }

  - name: A regression that stays is the new level after three days
    interval: 5m
    input_series:
      - series: crawlsight_check_score{job="web", instance="a", site="shop", check="sitemap"}
        values: 1x23 0x900
    promql_expr_test:
      - eval_time: 2d22h
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightCheckRegressed", severity="warning", site="shop", check="sitemap"}' }
      - { eval_time: 3d4h, expr: *firing, exp_samples: [] }

  - name: CrawlsightGradeDropped fires and recovers, with replicas that are not added up
    interval: 5m
    input_series:
      - series: crawlsight_check_score{job="web", instance="a", site="shop", check="sitemap"}
        values: 1x23 0x35 1x12
      - series: crawlsight_grade_score_ratio{job="web", instance="a", site="shop", rubric="readiness"}
        values: 0.9x23 0.8x35 0.9x12
      - series: crawlsight_grade_score_ratio{job="web", instance="b", site="shop", rubric="readiness"}
        values: 0.9x23 0.8x35 0.9x12
    promql_expr_test:
      - { eval_time: 3h, expr: *firing, exp_samples: [] }
      - eval_time: 3h30m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightCheckRegressed", severity="warning", site="shop", check="sitemap"}' }
          - { value: 1, labels: '{alertname="CrawlsightGradeDropped", severity="warning", site="shop"}' }
      - { eval_time: 5h20m, expr: *firing, exp_samples: [] }

  - name: CrawlsightGradeDropped stays quiet for nine points, and for other rubrics
    interval: 5m
    input_series:
      - series: crawlsight_check_score{job="web", instance="a", site="shop", check="sitemap"}
        values: 1x23 0x36
      - series: crawlsight_grade_score_ratio{job="web", instance="a", site="shop", rubric="readiness"}
        values: 0.9x23 0.81x36
      - series: crawlsight_grade_score_ratio{job="web", instance="a", site="shop", rubric="other"}
        values: 0.9x23 0.2x36
    promql_expr_test:
      - eval_time: 5h
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightCheckRegressed", severity="warning", site="shop", check="sitemap"}' }

  - name: CrawlsightGradeDropped stays quiet when a failing check is first measured
    interval: 5m
    input_series:
      - series: crawlsight_check_score{job="web", instance="a", site="shop", check="sitemap"}
        values: _x24 0x36
      - series: crawlsight_grade_score_ratio{job="web", instance="a", site="shop", rubric="readiness"}
        values: 1x23 0.8x36
    promql_expr_test:
      - { eval_time: 5h, expr: *firing, exp_samples: [] }

  - name: A new method raises nothing, and a regression under it fires
    interval: 5m
    input_series:
      - series: crawlsight_grade_method{job="web", instance="a", site="shop"}
        values: _x20 1x3 2x72
      - series: crawlsight_check_score{job="web", instance="a", site="shop", check="lead-forms"}
        values: 1x23 0x72
      - series: crawlsight_check_score{job="web", instance="a", site="shop", check="sitemap"}
        values: 1x59 0x36
      - series: crawlsight_grade_score_ratio{job="web", instance="a", site="shop", rubric="readiness"}
        values: 0.9x23 0.6x35 0.55x36
    promql_expr_test:
      - { eval_time: 3h30m, expr: *firing, exp_samples: [] }
      - { eval_time: 4h55m, expr: *firing, exp_samples: [] }
      - eval_time: 6h30m
        expr: *firing
        exp_samples:
          - { value: 1, labels: '{alertname="CrawlsightCheckRegressed", severity="warning", site="shop", check="sitemap"}' }
