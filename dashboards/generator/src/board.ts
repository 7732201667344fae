// What the dashboards share: variables, links, annotations and selectors.

import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";

import { DATASOURCE } from "./panels.js";

const TAG = "crawlsight";
const JOB = 'job=~"$job"';

/** A series of the whole process, in the chosen jobs. */
export function ofJob(metric: string, ...matchers: string[]): string {
  return `${metric}{${[JOB, ...matchers].join(", ")}}`;
}

/** A series of the chosen sites. */
export function ofSite(metric: string, ...matchers: string[]): string {
  return ofJob(metric, 'site=~"$site"', ...matchers);
}

/** Replicas find the same faults, so the largest count stands for them all. */
export function openFindings(...matchers: string[]): string {
  const open = ofSite("crawlsight_findings_open", ...matchers);
  return `max by (site, check, agent, confidence) (${open})`;
}

export function rate(counter: string): string {
  return `rate(${counter}[$__rate_interval])`;
}

/** A counter's events in each bar of a graph, with no series for what never happens. */
export function perBar(label: string, counter: string): { expr: string; legend: string } {
  return {
    expr: `sum by (${label}) (increase(${counter}[$__interval])) > 0`,
    legend: `{{${label}}}`,
  };
}

function variable(name: string, label: string, series: string): dashboard.QueryVariableBuilder {
  const query = `label_values(${series}, ${name})`;
  return new dashboard.QueryVariableBuilder(name)
    .label(label)
    .datasource(DATASOURCE)
    .query(query)
    .definition(query)
    .refresh(dashboard.VariableRefresh.OnTimeRangeChanged)
    .sort(dashboard.VariableSort.AlphabeticalAsc)
    .multi(true)
    .includeAll(true)
    .current({ text: "All", value: "$__all" });
}

/** The gauge's value is the deploy's time, so the mark does not wait for the next scrape. */
function deploys(): dashboard.AnnotationQueryBuilder {
  return new dashboard.AnnotationQueryBuilder()
    .name("Deploys")
    .datasource(DATASOURCE)
    .enable(true)
    .iconColor("blue")
    .expr(`max by (site) (${ofSite("crawlsight_deploy_timestamp_seconds")}) * 1000`)
    .useValueForTime(true)
    .step("30s")
    .titleFormat("Deploy of {{site}}");
}

export function board(
  name: string,
  title: string,
  description: string,
  range: string,
): dashboard.DashboardBuilder {
  return new dashboard.DashboardBuilder(`crawlsight / ${title}`)
    .uid(`crawlsight-${name}`)
    .description(description)
    .tags([TAG])
    .time({ from: `now-${range}`, to: "now" })
    .refresh("1m")
    .tooltip(dashboard.DashboardCursorSync.Crosshair)
    .link(
      new dashboard.DashboardLinkBuilder(TAG)
        .type(dashboard.DashboardLinkType.Dashboards)
        .tags([TAG])
        .includeVars(true),
    )
    .annotation(deploys())
    .withVariable(
      new dashboard.DatasourceVariableBuilder("datasource").label("Data source").type("prometheus"),
    )
    .withVariable(variable("job", "Job", "crawlsight_build_info"))
    .withVariable(variable("site", "Site", ofJob("crawlsight_watch_interval_seconds")));
}

export function row(title: string): dashboard.RowBuilder {
  return new dashboard.RowBuilder(title);
}
