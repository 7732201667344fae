import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { test } from "node:test";

import type { Panel } from "@grafana/grafana-foundation-sdk/dashboard";

import { DASHBOARDS, FOLDER, render } from "./dashboards.js";
import { DATASOURCE } from "./panels.js";
import { GREY } from "./style.js";

await test("the committed JSON is what the generator writes", () => {
  assert.deepEqual(readdirSync(FOLDER).sort(), [...DASHBOARDS.keys()].sort());
  for (const [name, dashboard] of DASHBOARDS) {
    const isCurrent = readFileSync(new URL(name, FOLDER), "utf8") === render(dashboard);
    assert.ok(isCurrent, `${name} is stale: run \`npm run generate\` in dashboards/generator`);
  }
});

for (const [name, dashboard] of DASHBOARDS) {
  const all = dashboard.panels ?? [];
  const panels = all.filter((panel): panel is Panel => panel.type !== "row");

  await test(`${name}: panels fill the grid and do not overlap`, () => {
    const cells = all.flatMap(({ title, gridPos }) => {
      assert.ok(gridPos && gridPos.x + gridPos.w <= 24, title);
      const { x, y, w, h } = gridPos;
      return Array.from({ length: w * h }, (_, nth) => (y + Math.floor(nth / w)) * 24 + x + (nth % w));
    });
    assert.deepEqual(cells.sort((one, other) => one - other), [...cells.keys()]);
  });

  await test(`${name}: every panel is described and follows the variables`, () => {
    for (const panel of panels) {
      assert.ok(panel.description, panel.title);
      assert.deepEqual(panel.datasource, DATASOURCE);
      for (const { expr } of panel.targets as unknown as { expr: string }[]) {
        assert.doesNotMatch(expr, /\b(crawlsight_\w+|up)\b(?!\{job=~"\$job")/, panel.title);
      }
    }
  });

  await test(`${name}: no data is grey`, () => {
    for (const { type, title, fieldConfig } of panels.filter(({ type }) => type !== "timeseries")) {
      const { color, thresholds } = fieldConfig?.defaults ?? {};
      const base = type === "state-timeline" ? color?.fixedColor : thresholds?.steps[0]?.color;
      assert.equal(base, GREY, title);
    }
  });
}
