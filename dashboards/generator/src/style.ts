// Units, colours, thresholds and value mappings.

import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";

/** The unit of whole things. It shows every digit, as in 1,499. */
export const COUNT = "locale";

export const GREY = "#8e8e8e";

/** From each value upwards, a colour. */
export type Steps = [from: number, color: string][];
/** For each value, its word and colour. */
export type Words = Record<string, [text: string, color: string]>;

export const NEUTRAL: Steps = [[0, "text"]];
export const NONE_OR_RED: Steps = [[0, "green"], [1, "red"]];
export const NONE_OR_ORANGE: Steps = [[0, "green"], [1, "orange"]];

/** Grafana paints a missing value in the base step's colour, so that step is always grey. */
export function thresholds(steps: Steps): dashboard.ThresholdsConfigBuilder {
  return new dashboard.ThresholdsConfigBuilder()
    .mode(dashboard.ThresholdsMode.Absolute)
    .steps([{ value: null, color: GREY }, ...steps.map(([value, color]) => ({ value, color }))]);
}

export function mappings(words: Words, missing: string): dashboard.ValueMapping[] {
  const named = Object.entries(words).map(
    ([value, [text, color]], index) => [value, { text, color, index }] as const,
  );
  const nothing: dashboard.ValueMapping = {
    type: dashboard.MappingType.SpecialValue,
    options: {
      match: dashboard.SpecialValueMatch.NullAndNan,
      result: { text: missing, color: GREY, index: named.length },
    },
  };
  return named.length === 0
    ? [nothing]
    : [{ type: dashboard.MappingType.ValueToText, options: Object.fromEntries(named) }, nothing];
}

export function fixed(color: string): dashboard.FieldColorBuilder {
  return new dashboard.FieldColorBuilder().mode(dashboard.FieldColorModeId.Fixed).fixedColor(color);
}
