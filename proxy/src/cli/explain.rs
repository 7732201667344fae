//! `crawlsight explain`

use crawlsight_catalog::{Check, ItemReport, Rubric, RubricReport, Run, checks};

use super::say;
use super::selection::{check_ids, unknown};
use crate::grading::report::Screen;
use crate::util::failure::{Exit, Failure};

#[derive(clap::Args)]
pub struct Args {
    /// A check, such as agent-access, or a rubric's item, such as S1
    id: String,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let name = args.id.trim();
    // With no results to weigh, a rubric's report is its outline.
    let rubrics: Vec<_> = Rubric::all().iter().map(|rubric| rubric.score(&[], &[])).collect();
    let mut screen = Screen::for_stdout();
    let mut ids: Vec<&str> = check_ids().filter(|id| id.eq_ignore_ascii_case(name)).collect();
    let mut is_known = !ids.is_empty();
    for (rubric, item) in items(&rubrics).filter(|(_, item)| item.name.eq_ignore_ascii_case(name)) {
        is_known = true;
        if item.checks != [item.name.as_str()] {
            describe_item(&mut screen, rubric, item);
        }
        for id in &item.checks {
            if !ids.contains(&id.as_str()) {
                ids.push(id);
            }
        }
    }
    if !is_known {
        let mut names: Vec<&str> = check_ids().collect();
        names.extend(items(&rubrics).map(|(_, item)| item.name.as_str()));
        return Err(unknown("check or item", name, names.into_iter()));
    }
    for check in ids.into_iter().filter_map(checks::by_id) {
        describe_check(&mut screen, check, &rubrics);
    }
    say(screen.finish());
    Ok(Exit::Good)
}

fn items(rubrics: &[RubricReport]) -> impl Iterator<Item = (&RubricReport, &ItemReport)> {
    rubrics.iter().flat_map(|rubric| rubric.items.iter().map(move |item| (rubric, item)))
}

fn describe_item(screen: &mut Screen, rubric: &RubricReport, item: &ItemReport) {
    screen.heading(&format!("{}, an item of {}", item.name, rubric.id));
    let facts = [
        ("rubric", Some(rubric.note.clone())),
        ("group", item.group.clone()),
        ("tier", item.tier.clone()),
        ("counts", (!item.scored).then(|| "It is shown, and not scored.".to_owned())),
        ("counts", item.bonus.then(|| "It is a bonus, and never lowers the score.".to_owned())),
        ("checks", (!item.checks.is_empty()).then(|| item.checks.join(", "))),
        (if item.checks.is_empty() { "no check" } else { "limit" }, item.reason.clone()),
        ("assumed", item.assumed.clone()),
    ];
    for (label, text) in facts {
        text.into_iter().for_each(|text| screen.hang(&screen.label(label), &text));
    }
}

fn describe_check(screen: &mut Screen, check: &Check, rubrics: &[RubricReport]) {
    screen.heading(&format!("{}: {}", check.id, check.title));
    let reach = match check.run {
        Run::Trial(_) => "Each sampled page, fetched under agents' names and as a browser",
        Run::Page(_) | Run::Pointer(..) | Run::PageWith(_) => "Each sampled page",
        Run::Site(_) => "The site as a whole",
        Run::Live(_) => "What a running `crawlsight serve` sees",
    };
    screen.hang(&screen.label("judges"), reach);
    for (label, text) in
        [("why", check.why), ("fails", check.fails), ("passes", check.passes), ("fix", check.fix)]
    {
        screen.hang(&screen.label(label), text);
    }
    let draft = if check.draft { " (a draft, which may change)" } else { "" };
    screen.hang(&screen.label("spec"), &format!("{}{draft}", check.spec));
    for (rubric, outline) in Rubric::all().iter().zip(rubrics) {
        let uses = outline.items.iter().filter(|item| item.checks.iter().any(|id| id == check.id));
        let uses: Vec<_> = uses.map(|item| place(item, check)).collect();
        if !uses.is_empty() {
            screen.hang(&screen.label("used by"), &format!("{}: {}", rubric.id, uses.join("; ")));
        } else if rubric.checks().contains(&check.id) {
            screen.hang(&screen.label("used by"), &rubric.id);
        }
    }
}

/// Where in a rubric a check counts.
fn place(item: &ItemReport, check: &Check) -> String {
    let name = item.group.as_ref().filter(|_| item.name == check.id).unwrap_or(&item.name);
    format!("{name}{}", if item.scored { "" } else { " (not scored)" })
}
