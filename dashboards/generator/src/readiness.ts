import { board, ofSite, openFindings, row } from "./board.js";
import { graph, stat, table, timeline } from "./panels.js";
import { NONE_OR_ORANGE, NONE_OR_RED, type Steps, type Words } from "./style.js";

/** The readiness rubric's F, D, C and B. */
const LETTERS: Steps = [[0, "red"], [0.4, "orange"], [0.6, "yellow"], [0.75, "green"]];
const RESULTS: Words = { 0: ["Fail", "red"], 0.5: ["Partial", "yellow"], 1: ["Pass", "green"] };

const READINESS = 'rubric="readiness"';
const checks = `min by (site, check) (${ofSite("crawlsight_check_score")})`;
const lost = `max by (site, check) (${ofSite("crawlsight_grade_points_lost")})`;
const age = ofSite("crawlsight_grade_age_seconds");

export const readiness = board("readiness", "Readiness", "Grades and every check over time.", "7d")
  .withPanel(stat({
    title: "Readiness",
    description: "The latest grade, from the worst replica. A fault that shuts agents out caps it at 39%.",
    width: 8,
    expr: `min by (site) (${ofSite("crawlsight_grade_score_ratio", READINESS)})`,
    legend: "{{site}}",
    unit: "percentunit",
    steps: LETTERS,
  }))
  .withPanel(stat({
    title: "Coverage",
    description: "The share of the applicable weight that the grade measured, at its lowest among the sites.",
    width: 4,
    expr: `min(${ofSite("crawlsight_grade_coverage_ratio", READINESS)})`,
    unit: "percentunit",
    steps: [[0, "red"], [0.5, "orange"], [0.9, "green"]],
  }))
  .withPanel(stat({
    title: "Failing checks",
    description: "Checks that failed in the latest grade and cost points. Partial results and bonuses are not counted.",
    width: 4,
    expr: `count(${checks} == 0 and ${lost}) or 0 * count(${checks})`,
    steps: NONE_OR_ORANGE,
  }))
  .withPanel(stat({
    title: "Confirmed findings",
    description: "Faults that are open now. A grade shows them only from its next run.",
    width: 4,
    expr: `sum(${openFindings('confidence="confirmed"')})`,
    steps: NONE_OR_RED,
  }))
  .withPanel(stat({
    title: "Grade age",
    description: "Time since the oldest of the latest grades finished. Grades run hourly by default.",
    width: 4,
    expr: `max(${age})`,
    unit: "s",
  }))
  .withPanel(graph({
    title: "Grades",
    description: "Each rubric's score as a share of its maximum.",
    width: 14,
    height: 10,
    series: [{
      expr: `min by (site, rubric) (${ofSite("crawlsight_grade_score_ratio")})`,
      legend: "{{site}} {{rubric}}",
    }],
    unit: "percentunit",
    max: 1,
  }))
  .withPanel(table({
    title: "Checks to fix",
    description: "Checks that cost points in the latest grade. The reason and the fix are on crawlsight's web page.",
    width: 10,
    height: 10,
    empty: "None reported",
    labels: { site: "Site", check: "Check" },
    columns: [{
      name: "Result",
      expr: `1 - (${checks} and ${lost})`,
      unit: "none",
      words: { 1: ["Fail", "red"], 0.5: ["Partial", "yellow"] },
    }, { name: "Points", expr: lost, unit: "none" }],
    sortBy: "Points",
  }))
  .withRow(row("Every check"))
  .withPanel(timeline({
    title: "Checks over time",
    description: "Each check in each grade. A gap is a check that did not apply or could not be measured.",
    width: 24,
    height: 20,
    expr: checks,
    legend: "{{site}} {{check}}",
    words: RESULTS,
  }));
