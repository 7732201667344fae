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

cd generator
npm ci --ignore-scripts --no-audit --no-fund
npm run lint
npm run lint:page
# Compiles with tsc first. One of the tests fails when the committed JSON is stale.
npm test
