#!/usr/bin/env bash
# Checks the rules, the configurations and the dashboards. Needs promtool, amtool, node and npm.
set -euo pipefail
cd "$(dirname "$0")"

promtool check rules --lint-fatal rules/*.yml
promtool check config prometheus.yml
promtool test rules rules/tests/*.yml
amtool check-config alertmanager.yml
for route in critical=page warning=ticket info=ticket; do
  amtool config routes test --config.file=alertmanager.yml \
    --verify.receivers="${route#*=}" "severity=${route%=*}"
done

# Renders a notification of two alerts, the first of which has the annotations in $1.
message() {
  amtool template render --template.glob=alertmanager.tmpl \
    --template.text='{{ template "crawlsight.text" . }}' \
    --template.data=<(echo '{"alerts": [{"annotations": '"$1"'}, {"annotations": {"summary": "Two"}}]}')
}
diff <(message '{"summary": "One", "description": "Why.", "link": "https://a.example/incidents"}') \
  <(printf 'One\nWhy.\nhttps://a.example/incidents\n\nTwo\n\n')
diff <(message '{"summary": "One", "link": ""}') <(printf 'One\n\nTwo\n\n')

cd generator
npm ci --ignore-scripts --no-audit --no-fund
npm run lint
npm run lint:page
# Compiles with tsc first. The tests fail when the committed JSON is stale, and when Grafana's own
# formatter would show a panel's numbers misleadingly.
npm test
