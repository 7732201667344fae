// The four kinds of panel that the dashboards are made of.

import * as common from "@grafana/grafana-foundation-sdk/common";
import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";
import { DataqueryBuilder, PromQueryFormat } from "@grafana/grafana-foundation-sdk/prometheus";
import { PanelBuilder as Stat } from "@grafana/grafana-foundation-sdk/stat";
import { PanelBuilder as Timeline } from "@grafana/grafana-foundation-sdk/statetimeline";
import { PanelBuilder as Table } from "@grafana/grafana-foundation-sdk/table";
import { PanelBuilder as Graph } from "@grafana/grafana-foundation-sdk/timeseries";

import { COUNT, GREY, NEUTRAL, type Steps, type Words, fixed, mappings, thresholds } from "./style.js";

export const DATASOURCE = { type: "prometheus", uid: "${datasource}" };

interface Frame {
  title: string;
  description: string;
  /** Of 24. */
  width: number;
  height?: number;
  /** Shown when the queries return nothing. */
  empty?: string;
}

interface Look {
  /** A count, if none is given. */
  unit?: string;
  steps?: Steps;
  words?: Words;
}

interface Series {
  expr: string;
  legend?: string;
}

export interface Column extends Look {
  name: string;
  expr: string;
}

function framed<Panel extends Stat | Graph | Timeline | Table>(
  panel: Panel,
  frame: Frame,
  height: number,
): Panel {
  panel
    .title(frame.title)
    .description(frame.description)
    .datasource(DATASOURCE)
    .span(frame.width)
    .height(frame.height ?? height)
    .noValue(frame.empty ?? "No data");
  return panel;
}

/**
 * Grafana applies decimals after it has scaled a value, so that 0 makes "1 K" of 1,499. Only a count,
 * which is never scaled, has them fixed. Anything else gets three significant digits.
 */
function measured<Panel extends Stat | Graph>(panel: Panel, unit = COUNT): Panel {
  panel.unit(unit);
  if (unit === COUNT) {
    panel.decimals(0);
  }
  return panel;
}

function refId(index: number): string {
  return String.fromCharCode("A".charCodeAt(0) + index);
}

function query({ expr, legend }: Series, index = 0): DataqueryBuilder {
  return new DataqueryBuilder()
    .datasource(DATASOURCE)
    .refId(refId(index))
    .expr(expr)
    .legendFormat(legend ?? "__auto");
}

/** An instant query, so that a target that has gone does not show its last value as current. */
export function stat(panel: Frame & Look & Series): Stat {
  return framed(measured(new Stat(), panel.unit), panel, 4)
    .withTarget(query(panel).instant())
    .colorScheme(new dashboard.FieldColorBuilder().mode(dashboard.FieldColorModeId.Thresholds))
    .thresholds(thresholds(panel.steps ?? NEUTRAL))
    .mappings(mappings(panel.words ?? {}, panel.empty ?? "No data"))
    .colorMode(common.BigValueColorMode.Value)
    .graphMode(common.BigValueGraphMode.None)
    .textMode(panel.legend ? common.BigValueTextMode.ValueAndName : common.BigValueTextMode.Value)
    .reduceOptions(new common.ReduceDataOptionsBuilder().calcs(["last"]));
}

interface Plot {
  series: Series[];
  /** A count, if none is given. */
  unit?: string;
  max?: number;
  /** By legend. */
  colors?: Record<string, string>;
  /** Stacked bars of sums, for events too rare to make a rate. */
  bars?: boolean;
  /** Points, for values so far apart that a line would often have no second end. */
  sparse?: boolean;
}

export function graph(panel: Frame & Plot): Graph {
  const built = framed(measured(new Graph(), panel.unit), panel, 8)
    .targets(panel.series.map((series, index) => query(series, index).range()))
    .min(0)
    .fillOpacity(10)
    .showPoints(common.VisibilityMode.Never)
    .colorScheme(new dashboard.FieldColorBuilder().mode(dashboard.FieldColorModeId.PaletteClassic))
    .tooltip(
      new common.VizTooltipOptionsBuilder()
        .mode(common.TooltipDisplayMode.Multi)
        .sort(common.SortOrder.Descending),
    )
    .legend(
      new common.VizLegendOptionsBuilder()
        .showLegend(true)
        .displayMode(common.LegendDisplayMode.List)
        .placement(common.LegendPlacement.Bottom),
    );
  if (panel.max !== undefined) {
    built.max(panel.max);
  }
  if (panel.bars) {
    built
      .drawStyle(common.GraphDrawStyle.Bars)
      .barAlignment(common.BarAlignment.Before)
      .stacking(new common.StackingConfigBuilder().mode(common.StackingMode.Normal))
      .fillOpacity(80);
  }
  if (panel.sparse) {
    built.showPoints(common.VisibilityMode.Always);
  }
  if (panel.bars || panel.sparse) {
    built.interval("5m").maxDataPoints(100);
  }
  for (const [name, color] of Object.entries(panel.colors ?? {})) {
    built.overrideByName(name, [{ id: "color", value: fixed(color).build() }]);
  }
  return built;
}

export function timeline(panel: Frame & Series & { words: Words }): Timeline {
  return framed(new Timeline(), panel, 8)
    .withTarget(query(panel).range())
    .colorScheme(fixed(GREY))
    .mappings(mappings(panel.words, "No data"))
    .mergeValues(true)
    .showValue(common.VisibilityMode.Auto)
    .fillOpacity(80)
    .rowHeight(0.8)
    .legend(new common.VizLegendOptionsBuilder().showLegend(false));
}

interface Rows {
  /** The labels that make a row, with their headings. */
  labels: Record<string, string>;
  columns: Column[];
  /** A heading. The largest comes first. */
  sortBy: string;
}

export function table(panel: Frame & Rows): Table {
  // Grafana names a value after its query only when there are several.
  const field = (index: number) => (panel.columns.length > 1 ? `Value #${refId(index)}` : "Value");
  const headings = [
    ...Object.entries(panel.labels),
    ...panel.columns.map(({ name }, index) => [field(index), name] as const),
  ];
  const built = framed(new Table(), panel, 8)
    .targets(
      panel.columns.map((column, index) =>
        query(column, index).instant().format(PromQueryFormat.Table),
      ),
    )
    .thresholds(thresholds([]))
    .filterable(true)
    .minWidth(90)
    .sortBy([new common.TableSortByFieldStateBuilder().displayName(panel.sortBy).desc(true)])
    .withTransformation({ id: "merge", options: {} })
    .withTransformation({
      id: "organize",
      options: {
        excludeByName: { Time: true },
        indexByName: Object.fromEntries(headings.map(([name], index) => [name, index])),
        renameByName: Object.fromEntries(headings),
      },
    });
  for (const label of Object.values(panel.labels)) {
    built.overrideByName(label, [{ id: "noValue", value: "–" }]);
  }
  for (const column of panel.columns) {
    const unit = column.unit ?? COUNT;
    built.overrideByName(column.name, [
      { id: "unit", value: unit },
      ...(unit === COUNT ? [{ id: "decimals", value: 0 }] : []),
      { id: "noValue", value: "–" },
      { id: "thresholds", value: thresholds(column.steps ?? NEUTRAL).build() },
      { id: "mappings", value: mappings(column.words ?? {}, "–") },
      { id: "custom.cellOptions", value: { type: common.TableCellDisplayMode.ColorText } },
    ]);
  }
  return built;
}
