//! A grade as text.

use crawlsight_catalog::{CheckReport, Evidence, Mark, Report, RubricReport, checks};
use crawlsight_facts::text::excerpt;

const MAX_DIFFERENCES: usize = 3;
const MAX_LINE: usize = 4096;

pub fn text(report: &Report) -> String {
    let mut lines = vec![report.url.clone()];
    lines.extend(report.rubrics.iter().map(score));
    if let Some(why) = &report.unmeasured {
        lines.push(format!("Nothing was measured: {}.", excerpt(why, MAX_LINE)));
        return lines.join("\n");
    }
    let order = [Mark::Fail, Mark::Partial, Mark::Pass, Mark::NotApplicable, Mark::Unmeasured];
    for result in order {
        let group: Vec<_> = report.checks.iter().filter(|check| check.result == result).collect();
        for (nth, check) in group.into_iter().enumerate() {
            if nth == 0 || needs_fixing(check) {
                lines.push(String::new());
            }
            lines.extend(explained(check));
        }
    }
    lines.join("\n")
}

fn score(rubric: &RubricReport) -> String {
    let coverage = format!("{:.0}% measured", rubric.coverage * 100.0);
    let (Some(score), Some(letter)) = (rubric.score, &rubric.letter) else {
        return format!("{}: no score, {coverage}", rubric.id);
    };
    let line = format!("{}: {score} of {} ({letter}), {coverage}", rubric.id, rubric.max);
    if rubric.capped_by.is_empty() {
        line
    } else {
        format!("{line}, capped by {}", rubric.capped_by.join(", "))
    }
}

fn needs_fixing(check: &CheckReport) -> bool {
    matches!(check.result, Mark::Fail | Mark::Partial)
}

fn explained(check: &CheckReport) -> Vec<String> {
    let doubt = if check.suspected { " (suspected)" } else { "" };
    let mut lines = vec![format!(
        "{:<15} {}{doubt}: {}",
        check.result.label(),
        check.id,
        excerpt(&check.reason, MAX_LINE)
    )];
    if needs_fixing(check) {
        let fix = checks::by_id(&check.id).map(|declared| format!("fix: {}", declared.fix));
        let details = check.evidence.first().into_iter().flat_map(details).chain(fix);
        lines.extend(details.map(|detail| format!("{:<15} {}", "", excerpt(&detail, MAX_LINE))));
    }
    lines
}

fn details(evidence: &Evidence) -> Vec<String> {
    // The reason has the first difference.
    let differences = evidence
        .differences
        .iter()
        .skip(1)
        .take(MAX_DIFFERENCES)
        .map(|difference| format!("also: {difference}"));
    let seen = evidence.text.iter().map(|text| format!("seen: {text}"));
    differences.chain(seen).chain([format!("try: {}", evidence.curl)]).collect()
}
