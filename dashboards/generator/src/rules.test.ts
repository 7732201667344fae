// Every alert has its runbook section and its promtool cases.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { test } from "node:test";

import { parse } from "yaml";

interface Rule {
  alert?: string;
  expr: string;
  for?: string;
  labels: { severity: string };
  annotations: Record<string, string>;
}

interface Case {
  name: string;
  promql_expr_test: { exp_samples: { labels: string }[] }[];
}

function read<File>(folder: string): File[] {
  const url = new URL(folder, import.meta.url);
  return readdirSync(url)
    .filter((name) => name.endsWith(".yml"))
    .map((name) => parse(readFileSync(new URL(name, url), "utf8"), { maxAliasCount: -1 }) as File);
}

const alerts = read<{ groups: { rules: Rule[] }[] }>("../../rules/")
  .flatMap((file) => file.groups.flatMap((group) => group.rules))
  .filter((rule): rule is Rule & { alert: string } => rule.alert !== undefined);
const cases = read<{ tests: Case[] }>("../../rules/tests/").flatMap((file) => file.tests);
const docs = readFileSync(new URL("../../../docs/alerts.md", import.meta.url), "utf8");

await test("the runbook has a section for each alert, and no other", () => {
  const sections = [...docs.matchAll(/^### (Crawlsight\w+)$/gm)].map((match) => match[1]);
  assert.ok(alerts.length > 0);
  assert.deepEqual(new Set(sections), new Set(alerts.map(({ alert }) => alert)));
});

for (const { alert, expr, labels: { severity }, annotations, for: wait } of alerts) {
  /** At each of a case's moments, whether this alert is expected. */
  const course = ({ promql_expr_test: moments }: Case) =>
    moments.map(({ exp_samples: firing }) =>
      firing.some(({ labels }) => labels.includes(`alertname="${alert}", severity="${severity}"`)),
    );

  await test(`${alert} (${severity}) is documented and tested`, () => {
    assert.ok(annotations.summary && annotations.description);
    assert.equal(annotations.runbook, `docs/alerts.md#${alert.toLowerCase()}`);
    assert.equal("link" in annotations, expr.includes("crawlsight_findings_open"), "a link to its incidents");
    const listed = docs.split("\n").find((line) => line.startsWith(`| [${alert}]`));
    assert.ok(listed?.includes(`${severity} after ${wait ?? "0s"}`), "its row in docs/alerts.md");

    const named = (words: string) =>
      cases.filter(({ name }) => name.startsWith(`${alert} ${words}`)).map(course);
    assert.ok(
      named("fires and recovers").some((one) => !one[0] && one.includes(true) && !one.at(-1)),
      "a case in which it fires and recovers",
    );
    assert.ok(
      named("stays quiet").some((one) => one.length > 0 && !one.includes(true)),
      "a case in which it stays quiet",
    );
  });
}
