# Alerts on open findings. They read a gauge and no rate, since a crawler may come twice an hour.
groups:
  - name: crawlsight-findings
    rules:
      # last_over_time bridges a restart or a missed scrape, yet follows a closed finding at once.
      # max_over_time would stretch a fluke until it outlasted an alert's `for`.
      - record: agent:crawlsight_findings_open:max
        expr: |
          max by (job, site, check, agent, confidence) (
            last_over_time(crawlsight_findings_open[5m])
          ) > 0

      # Faults that take no key page, and under a tenth of the listed pages when rounded.
      - record: site:crawlsight_findings_pages_ratio:small
        expr: max by (job, site, check) (last_over_time(crawlsight_findings_pages_ratio[5m])) < 0.095

      - alert: CrawlsightAgentBlocked
        expr: agent:crawlsight_findings_open:max{check="agent-access", confidence="confirmed"}
        for: 2m
        keep_firing_for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.agent }} is blocked on {{ $labels.site }}"
          description: >-
            The verified {{ $labels.agent }} is refused on {{ $value }} path(s) that the policy
            allows it. The evidence is at /api/v1/findings.
          runbook: docs/alerts.md#crawlsightagentblocked
          # The annotation is empty unless Prometheus has the external label.
          link: &incidents >-
            {{ with $externalLabels.crawlsight_url }}{{ reReplaceAll "/+$" "" . -}}
            /incidents?site={{ urlquery $labels.site }}&check={{ urlquery $labels.check }}{{ end }}

      - alert: CrawlsightAgentBlocked
        expr: |
          agent:crawlsight_findings_open:max{check="agent-access", confidence="suspected"}
          unless on (job, site)
          agent:crawlsight_findings_open:max{check="agent-access", confidence="confirmed"}
        for: 5m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.agent }} may be blocked on {{ $labels.site }}"
          description: >-
            Requests under the name {{ $labels.agent }} are refused on {{ $value }} path(s) where
            a browser is served. No verified request has confirmed it. The evidence is at
            /api/v1/findings.
          runbook: docs/alerts.md#crawlsightagentblocked
          link: *incidents

      # One line of robots.txt can open a finding for every agent, so this is one alert a site.
      - alert: CrawlsightRobotsRegressed
        expr: |
          count without (agent) (agent:crawlsight_findings_open:max{check="robots-policy", confidence="confirmed"})
          unless on (job, site, check) site:crawlsight_findings_pages_ratio:small
        for: 2m
        keep_firing_for: 5m
        labels:
          severity: critical
        annotations:
          summary: "robots.txt on {{ $labels.site }} departs from the policy"
          description: >-
            robots.txt and the policy disagree on a key path or on many listed pages, for
            {{ $value }} agent(s). The evidence is at /api/v1/findings.
          runbook: docs/alerts.md#crawlsightrobotsregressed
          link: *incidents

      - alert: CrawlsightRobotsBroken
        expr: |
          count without (agent) (agent:crawlsight_findings_open:max{check="robots-health", confidence="confirmed"})
        for: 5m
        keep_firing_for: 5m
        labels:
          severity: critical
        annotations:
          summary: "robots.txt on {{ $labels.site }} cannot be read"
          description: >-
            robots.txt fails, or has stopped being a robots file. Crawlers take a 5xx there as a
            ban on the whole site. The evidence is at /api/v1/findings.
          runbook: docs/alerts.md#crawlsightrobotsbroken
          link: *incidents

      - alert: CrawlsightNoindex
        expr: |
          count without (agent) (agent:crawlsight_findings_open:max{check="indexable", confidence="confirmed"})
          unless on (job, site, check) site:crawlsight_findings_pages_ratio:small
        for: 2m
        keep_firing_for: 5m
        labels:
          severity: critical
        annotations:
          summary: "Pages on {{ $labels.site }} forbid indexing"
          description: >-
            A key page or many listed pages carry noindex, none or noai, in a header or a meta tag.
            The evidence is at /api/v1/findings.
          runbook: docs/alerts.md#crawlsightnoindex
          link: *incidents

      - alert: CrawlsightPagesFailing
        expr: |
          count without (agent) (agent:crawlsight_findings_open:max{check="page-status", confidence="confirmed"})
          unless on (job, site, check) site:crawlsight_findings_pages_ratio:small
        for: 2m
        keep_firing_for: 5m
        labels:
          severity: critical
        annotations:
          summary: "Listed pages on {{ $labels.site }} are gone or failing"
          description: >-
            A key page or many listed pages give everyone a 404, an error or a refusal.
            The evidence is at /api/v1/findings.
          runbook: docs/alerts.md#crawlsightpagesfailing
          link: *incidents

      - alert: CrawlsightCanonicalMoved
        expr: |
          count without (agent) (agent:crawlsight_findings_open:max{check="canonical-link", confidence="confirmed"})
          unless on (job, site, check) site:crawlsight_findings_pages_ratio:small
        for: 2m
        keep_firing_for: 5m
        labels:
          severity: critical
        annotations:
          summary: "Pages on {{ $labels.site }} name another host as canonical"
          description: >-
            On a key page or on many listed pages, the canonical URL has left the site.
            The evidence is at /api/v1/findings.
          runbook: docs/alerts.md#crawlsightcanonicalmoved
          link: *incidents

      - alert: CrawlsightSomePagesRegressed
        expr: |
          count without (agent) (agent:crawlsight_findings_open:max{check=~"robots-policy|indexable|content-without-js|page-status|canonical-link", confidence="confirmed"})
          and on (job, site, check) site:crawlsight_findings_pages_ratio:small
        for: 5m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Some pages on {{ $labels.site }} fail {{ $labels.check }}"
          description: >-
            The fault takes no key page, and under a tenth of the listed pages. The evidence is at
            /api/v1/findings.
          runbook: docs/alerts.md#crawlsightsomepagesregressed
          link: *incidents

      # A split test can pass for cloaking once. Ten minutes is ten rounds of rechecks by default.
      - alert: CrawlsightCloaking
        expr: agent:crawlsight_findings_open:max{check="content-parity", confidence="confirmed"}
        for: 10m
        keep_firing_for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.agent }} gets different content on {{ $labels.site }}"
          description: >-
            The verified {{ $labels.agent }} gets a copy that differs from a browser's on
            {{ $value }} path(s). The evidence is at /api/v1/findings.
          runbook: docs/alerts.md#crawlsightcloaking
          link: *incidents

      - alert: CrawlsightCloaking
        expr: |
          agent:crawlsight_findings_open:max{check="content-parity", confidence="suspected"}
          unless on (job, site)
          agent:crawlsight_findings_open:max{check="content-parity", confidence="confirmed"}
        for: 15m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.agent }} may get different content on {{ $labels.site }}"
          description: >-
            Requests under the name {{ $labels.agent }} get a copy that differs from a browser's
            on {{ $value }} path(s). The evidence is at /api/v1/findings.
          runbook: docs/alerts.md#crawlsightcloaking
          link: *incidents

      - alert: CrawlsightEmptyShell
        expr: |
          agent:crawlsight_findings_open:max{check="content-without-js", confidence="confirmed"}
          unless on (job, site, check) site:crawlsight_findings_pages_ratio:small
        for: 5m
        keep_firing_for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.site }} serves an empty shell (agent: {{ $labels.agent }})"
          description: >-
            {{ $value }} page(s) or section(s) have no content until a script runs, and most agents run none.
            The evidence is at /api/v1/findings.
          runbook: docs/alerts.md#crawlsightemptyshell
          link: *incidents

      - alert: CrawlsightEmptyShell
        expr: |
          agent:crawlsight_findings_open:max{check="content-without-js", confidence="suspected"}
          unless on (job, site)
          agent:crawlsight_findings_open:max{check="content-without-js", confidence="confirmed"}
        for: 10m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.site }} may serve an empty shell to {{ $labels.agent }}"
          description: >-
            Requests under the name {{ $labels.agent }} get {{ $value }} page(s) with no content
            until a script runs. The evidence is at /api/v1/findings.
          runbook: docs/alerts.md#crawlsightemptyshell
          link: *incidents

      # The wait lets a CDN's copy of robots.txt expire after a deploy.
      - alert: CrawlsightEdgeDiffers
        expr: |
          count without (agent) (agent:crawlsight_findings_open:max{check="edge-parity", confidence="confirmed"})
        for: 10m
        keep_firing_for: 5m
        labels:
          severity: critical
        annotations:
          summary: "The public robots.txt of {{ $labels.site }} differs from the origin's"
          description: >-
            The two files give different verdicts for {{ $value }} agent(s). The evidence is at
            /api/v1/findings.
          runbook: docs/alerts.md#crawlsightedgediffers
          link: *incidents

      - alert: CrawlsightEdgeDiffers
        expr: |
          count without (agent) (agent:crawlsight_findings_open:max{check="edge-parity", confidence="suspected"})
          unless on (job, site)
          agent:crawlsight_findings_open:max{check=~"edge-parity|agent-access", confidence="confirmed"}
        for: 10m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The edge of {{ $labels.site }} may block agents"
          description: >-
            The public URL refuses the names of {{ $value }} agent(s) that the origin serves. It
            may only be refusing impostors. The evidence is at /api/v1/findings.
          runbook: docs/alerts.md#crawlsightedgediffers
          link: *incidents

      - alert: CrawlsightRobotsIgnored
        expr: agent:crawlsight_findings_open:max{check="robots-obeyed", confidence="confirmed"}
        for: 15m
        keep_firing_for: 5m
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.agent }} ignores robots.txt on {{ $labels.site }}"
          description: >-
            The verified {{ $labels.agent }} claims to obey robots.txt, and fetched {{ $value }}
            path(s) that it forbids. The evidence is at /api/v1/findings.
          runbook: docs/alerts.md#crawlsightrobotsignored
          link: *incidents
