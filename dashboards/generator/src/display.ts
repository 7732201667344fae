// Formats sample values as Grafana does, and reads them back as a person would.

import { createRequire } from "node:module";

import type * as Grafana from "@grafana/data";

// The package expects a browser, and Node can load only its CommonJS build.
Object.assign(globalThis, { window: new EventTarget() });
if (!("navigator" in globalThis)) {
  Object.assign(globalThis, { navigator: { languages: ["en-US"] } });
}
const grafana = createRequire(import.meta.url)("@grafana/data") as typeof Grafana;
const theme = grafana.createTheme();

export type Config = Grafana.FieldConfig;

interface Quantity {
  samples: number[];
  /** What each suffix multiplies by. */
  suffixes: Record<string, number>;
  /** Whether the number that is read may stand for the value. */
  isFair: (read: number, value: number) => boolean;
}

const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];

/** Values from 10^least to 10^most, among them those that rounding treats worst. */
function decades(least: number, most: number): number[] {
  const powers = Array.from({ length: most - least }, (_, nth) => 10 ** (least + nth));
  return [0, ...powers.flatMap((power) => [1, 1.049, 1.499, 2.499, 9.94].map((digits) => digits * power))];
}

function measure(samples: number[], suffixes: Record<string, number>): Quantity {
  return { samples, suffixes, isFair: (read, value) => Math.abs(read - value) <= value / 100 };
}

function perSecond(name: string): Quantity {
  return measure(decades(-4, 7), { [name]: 1, [`K ${name}`]: 1e3, [`M ${name}`]: 1e6 });
}

/** increase() gives fractions of a count, which must not show. */
const COUNT: Quantity = {
  samples: decades(0, 9),
  suffixes: { "": 1, K: 1e3, Mil: 1e6 },
  isFair: (read, value) => read === Math.round(value),
};

/** By Grafana's unit. */
const QUANTITIES: Record<string, Quantity> = {
  locale: COUNT,
  short: COUNT,
  none: measure(decades(-2, 3), { "": 1 }),
  percentunit: measure(decades(-5, 1), { "%": 0.01 }),
  bytes: measure(decades(0, 13), { B: 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30, TiB: 2 ** 40 }),
  reqps: perSecond("req/s"),
  ops: perSecond("ops/s"),
  s: measure(decades(-4, 7), {
    µs: 1e-6, ms: 1e-3, s: 1, min: MINUTE, mins: MINUTE, hour: HOUR, hours: HOUR,
    day: DAY, days: DAY, week: 7 * DAY, weeks: 7 * DAY,
  }),
};

export function shown(config: Config, value: number | null): string {
  const field = { type: grafana.FieldType.number, config };
  return grafana.formattedValueToString(grafana.getDisplayProcessor({ field, theme })(value));
}

/** A line for each sample that the field would show as something else. Words for values are left aside. */
export function misleading({ unit = "none", decimals }: Config): string[] {
  const show = (value: number) => shown({ unit, decimals }, value);
  if (unit === "dateTimeFromNow") {
    const text = show(Date.now() - 3 * HOUR * 1000);
    return text === "3 hours ago" ? [] : [`three hours ago shows as "${text}"`];
  }
  const quantity = QUANTITIES[unit];
  if (!quantity) {
    return [`the unit ${unit} has no samples: add it to QUANTITIES in display.ts`];
  }
  return quantity.samples.flatMap((value) => {
    const text = show(value);
    const [, digits = "", suffix = ""] = /^([\d,.]+) ?(.*)$/.exec(text) ?? [];
    const read = parseFloat(digits.replaceAll(",", "")) * (quantity.suffixes[suffix] ?? NaN);
    return quantity.isFair(read, value) ? [] : [`${String(value)} shows as "${text}"`];
  });
}
