# Alerts on open findings. They read a gauge and no rate, since a crawler may come twice an hour.
# The lines that start with #> are each alert's runbook.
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
        #> An agent that the policy allows is refused, challenged, sent to a login or given an error where a browser is served.
        #>
        #> 1. Run the finding's `curl` line. The finding's `cause` says whether the User-Agent, the Accept header or the address decides.
        #> 2. Look at what changed in the five minutes before `first_seen`: a firewall or bot rule, a rate limit, a prerender service.
        #> 3. Exempt the agent from that rule.
        #>
        #> A warning can come from a firewall that refuses impostors and admits the real crawler, since crawlsight's own fetches
        #> under the agent's name are impostors too. The warning ends when a recheck is served, or the verified agent is.
        #> A block that crawlsight could not reproduce stays open until the agent returns and is served, or until `audit.findings_expire`.
        #>
        #> There is one such alert for each site and agent.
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
        #> On a key path, robots.txt disallows what the policy allows, or allows what it denies. Or it closes many listed pages. The
        #> finding quotes the line. A rule is a prefix, so `Disallow: /cart` closes `/cartridges/` too.
        #>
        #> `Disallow: /` from a staging file is the usual cause. Restore the file soon, because crawlers may keep their copy for
        #> a day. If the new file is right, declare it in `policy`, or run `crawlsight policy accept`.
        #>
        #> There is one such alert for each site.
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
        #> robots.txt answers 5xx, or has become HTML, a login redirect or a challenge. Crawlers take a 5xx there as a ban on the
        #> whole site. Serve it as plain text with status 200, outside any login, challenge or catch-all route. If the whole
        #> origin is down, this alert is a symptom of that.
        #>
        #> There is one such alert for each site.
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
        #> A key page or a section carries `noindex`, `none` or `noai`. The finding says whether an `X-Robots-Tag` header or a meta tag does
        #> it. Look for a staging setting that was shipped. The page itself looks unchanged.
        #>
        #> There is one such alert for each site.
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
        #> A key page or a section gives everyone a 404, an error or a refusal, and the sitemap still lists it. Restore the pages or redirect
        #> them. If they are gone on purpose, take them out of the sitemap.
        #>
        #> There is one such alert for each site.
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
        #> Pages name another host as canonical, which hands their place in indexes to that host. A staging value for the site's URL is the
        #> usual cause. If the site has moved to that host, add it to `hosts`.
        #>
        #> There is one such alert for each site.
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
        #> A few listed pages are closed by robots.txt, noindexed, empty, failing or canonical to another host. The
        #> `check` label says which, and the finding gives the section.
        #>
        #> There is one such alert for each site and check.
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
        #> An agent's copy of a page differs materially from a browser's, and has gone on differing through the rechecks. The
        #> finding shows both sides. The check is [`content-parity`](checks.md#content-parity).
        #>
        #> 1. If the agent's copy is older, refresh the prerendered, cached or Markdown copy.
        #> 2. If it holds text that nobody meant to publish, treat it as a break-in.
        #> 3. If the cause is the address alone, it may be regional content. Waive it.
        #>
        #> There is one such alert for each site and agent.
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
        #> A page has no content until a script runs, and most agents run none. With `agent="all"`, server-side rendering has
        #> failed or been turned off. With one agent, the site prerenders for a list of bots that lacks it: add it to the list.
        #>
        #> There is one such alert for each site and agent.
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
        #> The public URL and the origin disagree.
        #>
        #> - Critical: the public robots.txt gives other verdicts than the origin's. Turn off the CDN's managed robots.txt, or
        #>   purge its copy. A CDN that caches the file for over ten minutes raises this after an intended change too.
        #> - Warning: the edge refuses an agent's name. It may only be refusing impostors, so look for the real crawler in the
        #>   CDN's security events. [Following the edge's logs](deploying.md) lets crawlsight confirm it.
        #>
        #> There is one such alert for each site.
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
        #> A verified agent that claims to obey robots.txt fetched what it forbids. Nothing on your side is broken. Report it to
        #> the operator, or enforce the rule at the firewall.
        #>
        #> There is one such alert for each site and agent.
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
