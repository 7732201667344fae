import { board, ofSite, perBar, rate, row } from "./board.js";
import { graph, stat, table } from "./panels.js";

const REPLIES = "crawlsight_proxy_first_byte_seconds_count";
const replies = ofSite(REPLIES);
const waits = ofSite("crawlsight_proxy_first_byte_seconds_bucket");
const bytes = ofSite("crawlsight_proxy_response_bytes_total");
const agentWaits = ofSite("crawlsight_agent_first_byte_seconds_bucket");
const agentBytes = ofSite("crawlsight_agent_response_bytes_total");
const agentRequests = ofSite("crawlsight_agent_requests_total", 'identity!="failed"');
const rareRequests = ofSite("crawlsight_agent_rare_path_requests_total");
const referrals = ofSite("crawlsight_referrals_total");

const CLASSES = { "1xx": "purple", "2xx": "green", "3xx": "blue", "4xx": "orange", "5xx": "red" };
const ESTIMATE = "It is estimated from buckets, and 10 s stands for anything longer.";

const inRange = (counter: string) => `increase(${counter}[$__range])`;
const total = (counter: string) => `round(sum(${inRange(counter)}))`;
const byAgent = (counter: string) => `round(sum by (site, agent) (${inRange(counter)}))`;

function percentile(rank: number, counts: string, ...labels: string[]): string {
  return `histogram_quantile(${String(rank / 100)}, sum by (${["le", ...labels].join(", ")}) (${counts}))`;
}

/** Only the policy's gauge names an agent's purpose, and not every agent has one. */
function bytesByPurpose(): string {
  const sent = `increase(${agentBytes}[$__interval])`;
  const purposes = `group by (job, instance, site, agent, purpose) (${ofSite("crawlsight_agent_policy")})`;
  const same = "on (job, instance, site, agent)";
  const known = `${sent} * ${same} group_left (purpose) ${purposes}`;
  const rest = `label_replace(${sent}, "purpose", "other agents", "", "")`;
  return `sum by (purpose) (${known} or ${same} ${rest}) > 0`;
}

export const traffic = board("traffic", "Traffic", "What is served, how fast, and whom assistants send.", "24h")
  .withPanel(stat({
    title: "Replies",
    description: "The proxy's replies in the time range, to people and agents.",
    width: 4,
    expr: total(replies),
  }))
  .withPanel(stat({
    title: "Server errors",
    description: "The share of those replies that were 5xx, whether the origin or the proxy made them.",
    width: 4,
    expr: `sum(${inRange(ofSite(REPLIES, 'class="5xx"'))}) / sum(${inRange(replies)})`,
    unit: "percentunit",
    steps: [[0, "green"], [0.001, "orange"], [0.01, "red"]],
  }))
  .withPanel(stat({
    title: "First byte, p95",
    description: `95% of the proxy's replies in the time range began within this time. ${ESTIMATE}`,
    width: 4,
    expr: percentile(95, inRange(waits)),
    unit: "s",
    words: { 10: ["10 s or more", "red"] },
  }))
  .withPanel(stat({
    title: "Bytes sent",
    description: "The bodies that the proxy sent in the time range, to people and agents.",
    width: 4,
    expr: total(bytes),
    unit: "bytes",
  }))
  .withPanel(stat({
    title: "Bytes to agents",
    description: "The bodies sent to agents in the time range, impostors aside.",
    width: 4,
    expr: total(agentBytes),
    unit: "bytes",
  }))
  .withPanel(stat({
    title: "Referred visits",
    description: "People's visits that an assistant referred in the time range. Many name no referrer, so it is a lower bound.",
    width: 4,
    expr: total(referrals),
  }))
  .withRow(row("Everyone, through the proxy"))
  .withPanel(graph({
    title: "Replies by status class",
    description: "To people and agents. Requests that only a log tells of are not here.",
    width: 8,
    series: [perBar("class", replies)],
    bars: true,
    colors: CLASSES,
  }))
  .withPanel(graph({
    title: "First byte",
    description: `How long a reply took to begin. ${ESTIMATE}`,
    width: 8,
    series: [50, 95, 99].map((rank) => ({ expr: percentile(rank, rate(waits)), legend: `p${String(rank)}` })),
    unit: "s",
  }))
  .withPanel(graph({
    title: "Bytes by status class",
    description: "The bodies that the proxy sent, without headers.",
    width: 8,
    series: [perBar("class", bytes)],
    unit: "bytes",
    bars: true,
    colors: CLASSES,
  }))
  .withRow(row("Agents, impostors aside"))
  .withPanel(graph({
    title: "First byte by purpose, p95",
    description: `A person is waiting for an agent whose purpose is user. ${ESTIMATE}`,
    width: 8,
    series: [{
      expr: percentile(95, `increase(${agentWaits}[$__interval])`, "purpose"),
      legend: "{{purpose}}",
    }],
    unit: "s",
    sparse: true,
  }))
  .withPanel(graph({
    title: "Bytes by purpose",
    description: "Agents that are neither major nor named in the policy are under other agents.",
    width: 8,
    series: [{ expr: bytesByPurpose(), legend: "{{purpose}}" }],
    unit: "bytes",
    bars: true,
  }))
  .withPanel(graph({
    title: "Bytes by agent",
    description: "The bodies sent to each agent.",
    width: 8,
    series: [perBar("agent", agentBytes)],
    unit: "bytes",
    bars: true,
  }))
  .withPanel(table({
    title: "Load by agent",
    description: "Totals of the time range, for the agents that came in it.",
    width: 12,
    labels: { site: "Site", agent: "Agent" },
    columns: [
      { name: "Requests", expr: `${byAgent(agentRequests)} > 0` },
      { name: "Bytes", expr: `${byAgent(agentBytes)} > 0`, unit: "bytes" },
      { name: "Rare paths", expr: `${byAgent(rareRequests)} and ${byAgent(agentRequests)} > 0` },
    ],
    sortBy: "Requests",
  }))
  .withPanel(graph({
    title: "Requests for rare paths",
    description: "Unlisted paths that seldom come twice, past a day's first thousand. A rise that never ends may be a trap.",
    width: 12,
    empty: "None reported",
    series: [perBar("agent", rareRequests)],
    bars: true,
  }))
  .withRow(row("Referrals"))
  .withPanel(table({
    title: "Assistants",
    description: "The visits that each assistant referred in the time range. They are a lower bound.",
    width: 8,
    empty: "None reported",
    labels: { site: "Site", assistant: "Assistant" },
    columns: [{ name: "Visits", expr: `round(sum by (site, assistant) (${inRange(referrals)})) > 0` }],
    sortBy: "Visits",
  }))
  .withPanel(graph({
    title: "Referred visits by assistant",
    description: "A fall may only mean that an assistant has stopped naming itself.",
    width: 16,
    empty: "None reported",
    series: [perBar("assistant", referrals)],
    bars: true,
  }));
