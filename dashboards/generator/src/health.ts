import { board, ofJob, ofSite, perBar, rate, row } from "./board.js";
import { graph, stat, table } from "./panels.js";
import { NONE_OR_RED, type Steps, type Words } from "./style.js";

const requests = rate(ofSite("crawlsight_requests_total"));
const errors = rate(ofSite("crawlsight_proxy_errors_total"));
const build = ofJob("crawlsight_build_info");
// A job may hold other programs, so a target counts only if it has been a crawlsight.
const up = `${ofJob("up")} and on (job, instance) last_over_time(${build}[$__range])`;

const okUnless = (fault: string): Words => ({ 1: ["OK", "green"], 0: [fault, "red"] });

export const health = board("health", "Proxy health", "Whether crawlsight serves, and can see.", "6h")
  .withPanel(stat({
    title: "Replicas down",
    description: "Targets that answered earlier in the time range and cannot be scraped now.",
    width: 4,
    expr: `sum(1 - (${up}))`,
    steps: NONE_OR_RED,
  }))
  .withPanel(stat({
    title: "Origin errors",
    description: "The share of requests that the origin did not answer in full. Its own 5xx replies are not counted.",
    width: 4,
    expr: `sum(${errors}) / sum(${requests})`,
    unit: "percentunit",
    steps: [[0, "green"], [0.001, "orange"], [0.01, "red"]],
  }))
  .withPanel(stat({
    title: "Watch",
    description: "Blind when the last round was served no key page, even as a browser.",
    width: 4,
    expr: `1 - max(${ofSite("crawlsight_watch_blind")})`,
    words: okUnless("Blind"),
  }))
  .withPanel(stat({
    title: "Identity",
    description: "Whether traffic suggests that agents cannot be verified. No block can be confirmed then.",
    width: 4,
    expr: `1 - max(${ofJob("crawlsight_identity_warning")})`,
    words: okUnless("Cannot verify"),
  }))
  .withPanel(stat({
    title: "Store",
    description: "Whether the store works, and holds every change that it once refused.",
    width: 4,
    expr: `min(${ofJob("crawlsight_store_healthy")})`,
    words: okUnless("Failing"),
  }))
  .withPanel(stat({
    title: "Settings",
    description: "Whether the last reload was accepted. If not, older settings are in force.",
    width: 4,
    expr: `min(${ofJob("crawlsight_config_last_reload_successful")})`,
    words: okUnless("Refused"),
  }))
  .withRow(row("Data path"))
  .withPanel(graph({
    title: "Requests",
    description: "All traffic, from people and agents.",
    width: 8,
    series: [{ expr: `sum by (site) (${requests})`, legend: "{{site}}" }],
    unit: "reqps",
  }))
  .withPanel(graph({
    title: "Origin errors by kind",
    description: "Requests that the origin did not answer in full.",
    width: 8,
    series: [{ expr: `sum by (kind) (${errors})`, legend: "{{kind}}" }],
    unit: "reqps",
  }))
  .withPanel(graph({
    title: "Requests in flight",
    description: "A rise with flat traffic means a slower origin.",
    width: 8,
    series: [{ expr: ofJob("crawlsight_proxy_in_flight"), legend: "{{instance}}" }],
  }))
  .withRow(row("Audit"))
  .withPanel(graph({
    title: "Audits dropped",
    description: "Audit work lost to a limit or a fault. Visitors are not affected.",
    width: 8,
    series: [{
      expr: `sum by (reason) (${rate(ofJob("crawlsight_audit_dropped_total"))})`,
      legend: "{{reason}}",
    }],
    unit: "ops",
  }))
  .withPanel(graph({
    title: "Queues",
    description: "Requests waiting to be read (intake) or compared, on the fullest replica.",
    width: 8,
    series: [{
      expr: `max by (queue) (${ofJob("crawlsight_audit_queue_length")})`,
      legend: "{{queue}}",
    }],
  }))
  .withPanel(graph({
    title: "Bodies held",
    description: "Memory that holds replies for the audit.",
    width: 8,
    series: [{ expr: ofJob("crawlsight_audit_held_bytes"), legend: "{{instance}}" }],
    unit: "bytes",
  }))
  .withPanel(graph({
    title: "Fetches against the budget",
    description: "The load that the audit adds to the origin. The budget is for all sites. Grades have their own.",
    width: 8,
    series: [
      { expr: `sum by (class) (${rate(ofSite("crawlsight_fetches_total"))})`, legend: "{{class}}" },
      { expr: `sum(${ofJob("crawlsight_fetch_budget_per_second")})`, legend: "budget" },
    ],
    unit: "reqps",
    colors: { budget: "text" },
  }))
  .withPanel(graph({
    title: "Live checks",
    description: "Results of the checks run on real traffic and by the watch.",
    width: 8,
    series: [perBar("result", ofSite("crawlsight_live_checks_total"))],
    bars: true,
    colors: { pass: "green", partial: "yellow", fail: "red", unmeasured: "purple", not_applicable: "blue" },
  }))
  .withPanel(graph({
    title: "Requests not compared",
    description: "Agent requests that were counted and not compared with a browser's, by reason.",
    width: 8,
    empty: "None reported",
    series: [perBar("reason", ofSite("crawlsight_audit_skipped_total"))],
    bars: true,
  }))
  .withRow(row("Freshness"))
  .withPanel(table({
    title: "Sites",
    description: "Watch and Grade are the time since the last one, as a share of its interval.",
    width: 12,
    labels: { site: "Site", instance: "Replica" },
    columns: [
      ...[
        ["Watch", "crawlsight_watch_age_seconds", "crawlsight_watch_interval_seconds"] as const,
        ["Grade", "crawlsight_grade_age_seconds", "crawlsight_grade_interval_seconds"] as const,
      ].map(([name, age, interval]) => ({
        name,
        expr: `max by (site, instance) (${ofSite(age)} / ${ofSite(interval)})`,
        unit: "percentunit",
        steps: [[0, "green"], [2, "orange"], [3, "red"]] satisfies Steps,
      })),
      {
        name: "Backoff",
        expr: `max by (site, instance) (${ofSite("crawlsight_fetch_backoff_seconds")})`,
        unit: "s",
        steps: [[0, "green"], [0.001, "orange"]],
      },
    ],
    sortBy: "Watch",
  }))
  .withPanel(table({
    title: "Identity feeds",
    description: "Operators' address lists and keys, on the worst replica. Feeds read from files are not listed.",
    width: 12,
    labels: { feed: "Feed" },
    columns: [
      {
        name: "State",
        expr: `max by (feed) (${ofJob("crawlsight_identity_feed_stale")})`,
        words: { 0: ["Fresh", "green"], 1: ["Stale", "red"] },
      },
      { name: "Age", expr: `max by (feed) (${ofJob("crawlsight_identity_feed_age_seconds")})`, unit: "s" },
    ],
    sortBy: "Age",
  }))
  .withPanel(table({
    title: "Replicas",
    description: "Each target that has answered in the time range, and the version that it runs now.",
    width: 8,
    labels: { instance: "Replica", version: "Version" },
    columns: [{
      name: "State",
      expr:
        `max by (instance, version) (1 - ${build}) ` +
        `or on (instance) max by (instance) (1 - (${up}))`,
      words: { 0: ["Up", "green"], 1: ["Down", "red"] },
    }],
    sortBy: "State",
  }))
  .withPanel(graph({
    title: "Access log lines",
    description: "Lines read from followed logs. A duplicate is a request that had been counted already.",
    width: 8,
    empty: "None reported",
    series: [perBar("result", ofSite("crawlsight_log_lines_total"))],
    bars: true,
    colors: { agent: "green", other: "blue", duplicate: "purple", bad: "red" },
  }))
  .withPanel(graph({
    title: "Webhook messages",
    description: "Messages about findings that were delivered, given up on, or dropped unsent.",
    width: 8,
    empty: "None reported",
    series: [perBar("result", ofJob("crawlsight_webhook_deliveries_total"))],
    bars: true,
    colors: { delivered: "green", failed: "red", dropped: "orange" },
  }));
