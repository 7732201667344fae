import { board, ofSite, openFindings, perBar, row } from "./board.js";
import { type Column, graph, stat, table } from "./panels.js";
import { GREY, NONE_OR_ORANGE, NONE_OR_RED } from "./style.js";

const CONFIRMED = 'confidence="confirmed"';
const SUSPECTED = 'confidence="suspected"';
const VERIFIED = 'identity="verified"';
const IMPOSTOR = 'identity="failed"';
const NO_IMPOSTOR = 'identity!="failed"';
const REFUSED = 'outcome=~"blocked|challenged"';

const requests = (...matchers: string[]) => ofSite("crawlsight_agent_requests_total", ...matchers);
const inRange = (...matchers: string[]) => `increase(${requests(...matchers)}[$__range])`;

function count(name: string, ...matchers: string[]): Column {
  return { name, expr: `round(sum by (site, agent) (${inRange(...matchers)}))` };
}

function time(name: string, metric: string): Column {
  return { name, expr: `1000 * max by (site, agent) (${ofSite(metric)})`, unit: "dateTimeFromNow" };
}

const openNow = ofSite("crawlsight_incidents_open");
const mostInBar = `max_over_time(${openNow}[$__interval])`;
/** As with findings, the largest count among the replicas stands for them all. */
const incidents = (open: string) => `max by (site, check, confidence) (${open})`;

export const agents = board("agents", "Agents", "What each AI agent is meant to get, and gets.", "24h")
  .withPanel(stat({
    title: "Open incidents",
    description: "Open findings, confirmed or suspected, grouped by cause. One firewall rule is one incident.",
    width: 3,
    expr: `sum(${incidents(openNow)})`,
    steps: NONE_OR_ORANGE,
  }))
  .withPanel(stat({
    title: "Agents blocked",
    description: "Verified agents that are refused where the policy allows them.",
    width: 3,
    expr: `sum(max by (agent) (${openFindings('check="agent-access"', CONFIRMED)}) > bool 0)`,
    steps: NONE_OR_RED,
  }))
  .withPanel(stat({
    title: "Confirmed findings",
    description: "Open faults that a verified agent met, or that hold for everyone.",
    width: 4,
    expr: `sum(${openFindings(CONFIRMED)})`,
    steps: NONE_OR_RED,
  }))
  .withPanel(stat({
    title: "Suspected findings",
    description: "Open faults that no verified agent has confirmed.",
    width: 4,
    expr: `sum(${openFindings(SUSPECTED)})`,
    steps: NONE_OR_ORANGE,
  }))
  .withPanel(stat({
    title: "Agent requests",
    description: "Requests from agents in the time range, impostors aside.",
    width: 3,
    expr: `round(sum(${inRange(NO_IMPOSTOR)}))`,
  }))
  .withPanel(stat({
    title: "Verified",
    description: "The share of requests under an agent's name that proved it. At zero, check trusted_proxies.",
    width: 3,
    expr: `sum(${inRange(VERIFIED)}) / sum(${inRange()})`,
    unit: "percentunit",
    steps: [[0, "orange"], [0.01, "text"]],
  }))
  .withPanel(stat({
    title: "Impostor requests",
    description: "Requests in the time range that failed their agent's identity check. They raise no alert.",
    width: 4,
    expr: `round(sum(${inRange(IMPOSTOR)}))`,
  }))
  .withPanel(table({
    title: "Agents",
    description:
      "Intent is the policy on the first key path, and robots.txt its verdict on all of them. " +
      "Counts cover the time range. Only the Impostors column includes impostors.",
    width: 24,
    height: 14,
    labels: { site: "Site", agent: "Agent", purpose: "Purpose" },
    columns: [
      {
        name: "Intent",
        expr: `min by (site, agent, purpose) (${ofSite("crawlsight_agent_policy")})`,
        words: { 1: ["Allow", "text"], 0: ["Deny", "purple"], "-1": ["Ignore", GREY] },
      },
      {
        name: "robots.txt",
        expr: `min by (site, agent) (${ofSite("crawlsight_agent_robots_allowed")})`,
        words: { 1: ["Allowed", "text"], 0: ["Disallowed", "purple"] },
      },
      {
        name: "Findings",
        expr: `sum by (site, agent) (${openFindings('agent!="all"')})`,
        steps: NONE_OR_RED,
      },
      time("Last seen", "crawlsight_agent_last_seen_timestamp_seconds"),
      time("Last success", "crawlsight_agent_last_success_timestamp_seconds"),
      time("Last block", "crawlsight_agent_last_block_timestamp_seconds"),
      count("Verified", VERIFIED),
      count("Unverifiable", 'identity="unverifiable"'),
      count("Impostors", IMPOSTOR),
      count("Served", NO_IMPOSTOR, 'outcome="served"'),
      { ...count("Refused", NO_IMPOSTOR, REFUSED), steps: [[0, "text"], [1, "orange"]] },
      count("Other", NO_IMPOSTOR, 'outcome!~"served|blocked|challenged"'),
    ],
    sortBy: "Findings",
  }))
  .withRow(row("Incidents and findings"))
  .withPanel(table({
    title: "Incidents",
    description: "Those that are open. The web page has their cause and pages, and the closed ones, at /incidents.",
    width: 12,
    empty: "None reported",
    labels: { site: "Site", check: "Check", confidence: "Confidence" },
    columns: [{ name: "Open", expr: `${incidents(openNow)} > 0` }],
    sortBy: "Open",
  }))
  .withPanel(graph({
    title: "Incidents over time",
    description: "The most that were open in each bar's span. One that was confirmed in it shows under both confidences.",
    width: 12,
    empty: "None reported",
    series: [{
      expr: `sum by (check, confidence) (${incidents(mostInBar)}) > 0`,
      legend: "{{check}} ({{confidence}})",
    }],
    bars: true,
  }))
  .withPanel(table({
    title: "Open findings",
    description: "The paths, the evidence and a curl line for each are at /api/v1/findings.",
    width: 12,
    empty: "None reported",
    labels: { site: "Site", check: "Check", agent: "Agent", confidence: "Confidence" },
    columns: [{ name: "Paths", expr: `${openFindings()} > 0` }],
    sortBy: "Paths",
  }))
  .withPanel(graph({
    title: "Findings over time",
    description: "Open findings by check. Set the start of a rise against your deploys.",
    width: 12,
    empty: "None reported",
    series: [{
      expr: `sum by (check, confidence) (${openFindings()}) > 0`,
      legend: "{{check}} ({{confidence}})",
    }],
  }))
  .withRow(row("Requests"))
  .withPanel(graph({
    title: "Requests by outcome",
    description: "What agents were answered, impostors aside.",
    width: 12,
    series: [perBar("outcome", requests(NO_IMPOSTOR))],
    bars: true,
    colors: {
      served: "green",
      redirected: "blue",
      not_found: "light-blue",
      blocked: "red",
      challenged: "orange",
      rate_limited: "yellow",
      payment_required: "purple",
      error: "dark-red",
      abandoned: "dark-orange",
    },
  }))
  .withPanel(graph({
    title: "Requests by agent",
    description: "Impostors aside. An agent that vanishes here may be blocked at the CDN.",
    width: 12,
    series: [perBar("agent", requests(NO_IMPOSTOR))],
    bars: true,
  }))
  .withPanel(graph({
    title: "Refusals by agent",
    description: "Blocks and challenges, impostors aside. They include those that the policy intends.",
    width: 12,
    empty: "None reported",
    series: [perBar("agent", requests(NO_IMPOSTOR, REFUSED))],
    bars: true,
  }))
  .withPanel(graph({
    title: "Requests by identity",
    description: "Unverifiable means that the agent has no method of proof, or that its feed is stale.",
    width: 12,
    series: [perBar("identity", requests())],
    bars: true,
    colors: { verified: "green", unverifiable: "blue", failed: "orange" },
  }));
