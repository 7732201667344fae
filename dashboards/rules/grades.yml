# Alerts on the scheduled grades. 75 minutes spans two grades at the default of one an hour, so
# one odd grade neither raises an alert nor sets the level that later grades are held to.
# The lines that start with #> are each alert's runbook.
groups:
  - name: crawlsight-grades
    interval: 1m
    rules:
      # An upgrade can change the method, and scores compare only within one. So what was held
      # carries it as a label. A release that exports none has method 1.
      - record: site:crawlsight_grade_method:info
        expr: |
          count_values by (job, site) ("method",
            max by (job, site) (last_over_time(crawlsight_grade_method[15m]))
            or group by (job, site) (last_over_time(crawlsight_check_score[15m]))
          )

      # The worst replica. After a start or a reload there is no score until a grade has ended.
      - record: check:crawlsight_check_score:min
        expr: min by (job, site, check) (last_over_time(crawlsight_check_score[15m]))
      - record: check:crawlsight_check_score:held
        expr: |
          min_over_time(check:crawlsight_check_score:min[75m])
          * on (job, site) group_left (method) site:crawlsight_grade_method:info
      # A check with an open finding has an alert of its own, which knows of a fix sooner.
      - record: check:crawlsight_check_score:regressed
        expr: |
          check:crawlsight_check_score:min < on (job, site, check) (
            max_over_time(check:crawlsight_check_score:held[3d])
            and on (job, site, method) site:crawlsight_grade_method:info
          )
          unless on (job, site, check) last_over_time(crawlsight_findings_open[5m]) > 0

      - record: site:crawlsight_grade_score_ratio:min
        expr: |
          min by (job, site) (last_over_time(crawlsight_grade_score_ratio{rubric="readiness"}[15m]))
      - record: site:crawlsight_grade_score_ratio:held
        expr: |
          min_over_time(site:crawlsight_grade_score_ratio:min[75m])
          * on (job, site) group_left (method) site:crawlsight_grade_method:info

      - alert: CrawlsightCheckRegressed
        #> In two hourly grades in a row, a check has scored less than a score that it kept for 75 minutes within the last three days. A
        #> check that starts or stops being measured is no regression, and one with an open finding is left to that alert.
        #> Only grades made by the same version of the scoring method are compared, here and in `CrawlsightGradeDropped`, so an upgrade raises neither alert.
        #>
        #> `/api/v1/grades` has the reason and the evidence. If you meant the change, the alert ends after three days.
        #>
        #> There is one such alert for each site and check.
        expr: check:crawlsight_check_score:regressed
        for: 75m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The check {{ $labels.check }} has regressed on {{ $labels.site }}"
          description: >-
            It scores {{ $value }}, which is less than it held within the last three days. The
            reason is at /api/v1/grades.
          runbook: docs/alerts.md#crawlsightcheckregressed

      # A grade also moves when a check starts or stops being measured, which is no regression.
      - alert: CrawlsightGradeDropped
        #> Readiness is ten points or more under the best that it held within the last three days, and a check with no open
        #> finding has regressed. The Readiness dashboard shows which checks changed, and when. It too ends
        #> after three days.
        #>
        #> There is one such alert for each site.
        expr: |
          round(100 * (
            (
              max_over_time(site:crawlsight_grade_score_ratio:held[3d])
              and on (job, site, method) site:crawlsight_grade_method:info
            )
            - on (job, site) site:crawlsight_grade_score_ratio:min
          )) >= 10
          and on (job, site) check:crawlsight_check_score:regressed
        for: 75m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The readiness of {{ $labels.site }} has dropped by {{ $value }} points"
          description: >-
            It is compared with the best that it held within the last three days. The failing
            checks are at /api/v1/grades.
          runbook: docs/alerts.md#crawlsightgradedropped
