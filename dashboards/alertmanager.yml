templates: [alertmanager.tmpl]

route:
  receiver: ticket
  # One deploy can block many agents. They arrive as one notification.
  group_by: [alertname, severity, job, site]
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 24h
  routes:
    - matchers: [severity="critical"]
      receiver: page
      repeat_interval: 4h

inhibit_rules:
  # A warning that was already firing when its fault was confirmed.
  - source_matchers: [confidence="confirmed"]
    target_matchers: [confidence="suspected"]
    equal: [job, site, check]
  # What follows from a fault that has already paged.
  - source_matchers: [severity="critical", confidence="confirmed"]
    target_matchers: ['alertname=~"CrawlsightGradeDropped|CrawlsightAgentSilent"']
    equal: [job, site]
  - source_matchers: [alertname="CrawlsightGradeDropped"]
    target_matchers: [alertname="CrawlsightCheckRegressed"]
    equal: [job, site]

# These send nothing until you give each a destination.
receivers:
  - name: page
    # webhook_configs: [{ url: "https://hooks.example/page" }]
  - name: ticket
    # webhook_configs: [{ url: "https://hooks.example/ticket" }]
    # slack_configs:
    #   - api_url: https://slack.example/hook
    #     text: '{{ template "crawlsight.text" . }}'
