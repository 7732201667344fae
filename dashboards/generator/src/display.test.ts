// Reads the committed JSON, which is what Grafana gets.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { test } from "node:test";

import type { Dashboard, Panel } from "@grafana/grafana-foundation-sdk/dashboard";

import { FOLDER } from "./dashboards.js";
import { type Config, misleading, shown } from "./display.js";

/** By name, the settings of each kind of number that the panel shows. A table's are its columns'. */
function fields({ type, title = "", fieldConfig }: Panel): [string, Config][] {
  const { defaults = {}, overrides = [] } = fieldConfig ?? {};
  const overridden = overrides.map(({ matcher, properties }): [string, Config] => [
    `${title} / ${String(matcher.options)}`,
    { ...defaults, ...Object.fromEntries(properties.map(({ id, value }) => [id, value])) } as Config,
  ]);
  return type === "table"
    ? overridden.filter(([, { unit }]) => unit !== undefined)
    : [[title, defaults as Config], ...overridden];
}

await test("a display that misleads is found", () => {
  const has = (config: Config, line: string) => {
    assert.ok(misleading(config).includes(line), misleading(config).join("\n"));
  };
  has({ unit: "short", decimals: 0 }, '1499 shows as "1 K"');
  has({ unit: "locale" }, '1.499 shows as "1.499"');
  has({ unit: "bytes", decimals: 0 }, '1499 shows as "1 KiB"');
  has({ unit: "s", decimals: 0 }, '100 shows as "2 mins"');
  has({ unit: "percentunit", decimals: 0 }, '0.001 shows as "0%"');
  has({ unit: "byts" }, "the unit byts has no samples: add it to QUANTITIES in display.ts");
});

for (const name of readdirSync(FOLDER)) {
  const dashboard = JSON.parse(readFileSync(new URL(name, FOLDER), "utf8")) as Dashboard;
  const panels = (dashboard.panels ?? []).filter((panel): panel is Panel => panel.type !== "row");

  await test(`${name}: counts show every digit, and other numbers are within 1%`, () => {
    for (const panel of panels) {
      assert.ok(fields(panel).length > 0, panel.title);
      for (const [field, config] of fields(panel)) {
        assert.deepEqual(misleading(config).map((line) => `${field}: ${line}`), []);
      }
    }
  });

  await test(`${name}: a missing value, or 0 / 0, never shows as a number`, () => {
    for (const [field, config] of panels.filter(({ type }) => type !== "timeseries").flatMap(fields)) {
      for (const value of [null, NaN]) {
        assert.match(shown(config, value), /^(No data|None reported|–)$/, field);
      }
    }
  });
}
