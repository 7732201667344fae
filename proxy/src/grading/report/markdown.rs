//! A grade as Markdown, for a pull request's comment or a job's summary.

use super::entry::{Entry, Kind};
use super::escape::{code, markdown};
use super::score::Score;
use super::view::{FIXES_IN_FULL, Group, View};

pub fn render(view: &View, verbose: bool) -> String {
    let mut blocks = vec![format!("# Agent readiness of {}", code(&view.url))];
    if let Some(chosen) = view.scores.first() {
        let Score { rubric, standing, qualifiers, .. } = chosen;
        blocks.push(format!(
            "**{}: {standing}**, {qualifiers}. {}",
            rubric.id,
            markdown(&rubric.note)
        ));
    }
    blocks.extend(view.notes.iter().map(|note| format!("> **Note:** {}", markdown(note))));
    if !view.is_outage {
        if verbose {
            blocks.push(scores(&view.scores));
            blocks.extend(view.caveat().map(str::to_owned));
        } else {
            blocks.extend(view.scores.first().map(parts).filter(|parts| !parts.is_empty()));
        }
        blocks.extend(results(view, verbose));
        blocks.push(view.tally());
    }
    blocks.join("\n\n")
}

/// The cells hold the rubrics' own words, never the site's.
fn scores(scores: &[Score]) -> String {
    let rows = scores.iter().map(|score| {
        let parts = parts(score).replace('|', "\\|");
        format!("\n| {} | {} | {} | {parts} |", score.rubric.id, score.standing, score.qualifiers)
    });
    format!("| Rubric | Score | Coverage | Parts |\n|---|---|---|---|{}", rows.collect::<String>())
}

fn parts(score: &Score) -> String {
    let parts = score.scored_parts().map(|part| format!("{} {}", part.name, part.standing));
    markdown(&parts.collect::<Vec<_>>().join("; "))
}

fn results(view: &View, verbose: bool) -> Vec<String> {
    let mut blocks = Vec::new();
    let evidence = if verbose { usize::MAX } else { 1 };
    let in_full = |entry: &Entry| in_full(entry, evidence);
    let folded_entry = if verbose { &in_full as &dyn Fn(&Entry) -> String } else { &in_brief };
    let (first, rest) = view.fixes.split_at(view.fixes.len().min(FIXES_IN_FULL));
    if !first.is_empty() {
        blocks.push(format!("## {}", View::FIXES));
        blocks.extend(first.iter().map(in_full));
    }
    blocks.extend(folded("More fixes", rest.iter().map(in_full)));
    if !view.warnings.is_empty() {
        blocks.push(format!("## {}", view.warnings_title()));
        blocks.push(view.warnings.iter().map(folded_entry).collect::<Vec<_>>().join("\n"));
    }
    blocks.extend(folded(View::OPTIONAL, view.optional.iter().map(folded_entry)));
    blocks.extend(folded(&view.extras_title(), view.extras.iter().map(folded_entry)));
    if !view.waived.is_empty() {
        blocks.push("## Waived".to_owned());
        blocks.extend(view.waived.iter().map(in_full));
    }
    let (scored, unscored): (Vec<_>, Vec<_>) =
        view.unmeasured.iter().partition(|group| !group.scored_names().is_empty());
    if !scored.is_empty() {
        blocks.push("## Unmeasured".to_owned());
        blocks.push(scored.into_iter().map(group).collect::<Vec<_>>().join("\n"));
    }
    blocks
        .extend(folded("Unmeasured, and optional or not scored", unscored.into_iter().map(group)));
    let surfaces = view.surfaces.iter();
    let surfaces =
        surfaces.map(|(id, has, why)| format!("- {}: {has} ({})", code(id), markdown(why)));
    blocks.extend(folded("What the site offers", surfaces));
    blocks.extend(folded("Passed", view.passed.iter().map(folded_entry)));
    blocks.extend(folded("Not applicable", view.not_applicable.iter().map(group)));
    blocks.extend(view.scores.first().and_then(|chosen| folded("Assumed", assumptions(chosen))));
    blocks
}

/// The numbers and rules that the rubric's method does not give.
fn assumptions(score: &Score) -> impl Iterator<Item = String> {
    let rubric = score.rubric;
    let of_items =
        rubric.items.iter().filter_map(|item| Some((&item.name, item.assumed.as_ref()?)));
    let all = rubric.assumed.iter().map(|why| (&rubric.id, why)).chain(of_items);
    all.map(|(name, why)| format!("- {}: {}", code(name), marked(why)))
}

pub(super) fn folded(title: &str, blocks: impl Iterator<Item = String>) -> Option<String> {
    let body = blocks.collect::<Vec<_>>().join("\n");
    (!body.is_empty())
        .then(|| format!("<details>\n<summary>{title}</summary>\n\n{body}\n\n</details>"))
}

fn in_full(entry: &Entry, evidence: usize) -> String {
    let gain = entry.gain().map(|gain| gain + " ").unwrap_or_default();
    let labels = entry.labels.join(", ");
    let mut block =
        format!("### {gain}{} ({labels})\n\nGoal: {}\n", code(entry.id), markdown(entry.title));
    for fact in entry.facts(evidence) {
        let text = match fact.kind {
            Kind::Link => format!("<{}>", fact.text),
            Kind::Literal => code(&fact.text),
            // The catalogue's own words mark their code with backticks.
            Kind::Prose if fact.label == "fix" => marked(&fact.text),
            Kind::Prose => markdown(&fact.text),
        };
        block += &format!("\n- **{}:** {text}", fact.label);
    }
    block
}

pub(super) fn marked(text: &str) -> String {
    let parts = text.split('`').enumerate();
    parts.map(|(nth, part)| if nth % 2 == 0 { markdown(part) } else { code(part) }).collect()
}

fn in_brief(entry: &Entry) -> String {
    format!("- {} ({}): {}", code(entry.id), entry.labels.join(", "), markdown(&entry.reason))
}

fn group(group: &Group) -> String {
    let ids: Vec<_> = group.names().into_iter().map(code).collect();
    format!("- {}: {}", ids.join(", "), markdown(&group.reason))
}
