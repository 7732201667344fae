# With no address the link is empty, which blocks.yml shows.
rule_files: [../findings.yml]
evaluation_interval: 1m

tests:
  - name: An alert about one agent links to the incidents of its site and check
    interval: 1m
    external_labels: { crawlsight_url: "https://crawlsight.example" }
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="shop", check="agent-access", agent="GPTBot", confidence="confirmed"}
        values: 1x5
    alert_rule_test:
      - eval_time: 5m
        alertname: CrawlsightAgentBlocked
        exp_alerts:
          - exp_labels:
              { severity: critical, job: web, site: shop, check: agent-access, agent: GPTBot, confidence: confirmed }
            exp_annotations:
              summary: GPTBot is blocked on shop
              description: >-
                The verified GPTBot is refused on 1 path(s) that the policy allows it.
                The evidence is at /api/v1/findings.
              runbook: docs/alerts.md#crawlsightagentblocked
              link: https://crawlsight.example/incidents?site=shop&check=agent-access

  - name: The address may have a path and end in a slash, and the site's name is escaped
    interval: 1m
    external_labels: { crawlsight_url: "https://ops.example/crawlsight/" }
    input_series:
      - series: crawlsight_findings_open{job="web", instance="a", site="a&b", check="indexable", agent="all", confidence="confirmed"}
        values: 1x5
    alert_rule_test:
      - eval_time: 5m
        alertname: CrawlsightNoindex
        exp_alerts:
          - exp_labels: { severity: critical, job: web, site: a&b, check: indexable, confidence: confirmed }
            exp_annotations:
              summary: Pages on a&b forbid indexing
              description: >-
                A key page or many listed pages carry noindex, none or noai, in a header or a meta tag.
                The evidence is at /api/v1/findings.
              runbook: docs/alerts.md#crawlsightnoindex
              link: https://ops.example/crawlsight/incidents?site=a%26b&check=indexable
