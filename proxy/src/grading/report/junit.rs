//! A grade as JUnit XML: a test for the score, and one for each check.

use askama::Template;
use crawlsight_catalog::Mark;

use super::changes::Changes;
use super::entry::Entry;
use super::score::Tone;
use super::view::View;

#[derive(Template)]
#[template(path = "junit.xml")]
struct Document<'a> {
    url: &'a str,
    cases: Vec<Case>,
}

struct Case {
    class: &'static str,
    name: String,
    /// The element that says how it ended. None for a pass.
    ending: Option<&'static str>,
    kind: &'static str,
    message: String,
    details: String,
}

impl Document<'_> {
    fn count(&self, ending: &str) -> usize {
        self.cases.iter().filter(|case| case.ending == Some(ending)).count()
    }
}

pub fn render(
    view: &View,
    fail_under: Option<f64>,
    changes: Option<&Changes>,
) -> askama::Result<String> {
    let gates = changes.map(baseline).into_iter().chain(score(view, fail_under));
    // Against a baseline, only what has regressed is a failure.
    let is_known =
        |id: &str| changes.is_some_and(|it| it.regressions.iter().all(|check| check.id != id));
    let checks = view.entries().map(|entry| match check(entry) {
        case if entry.is_fault() && is_known(entry.id) => Case { ending: Some("skipped"), ..case },
        case => case,
    });
    let cases = gates.chain(checks).collect();
    Document { url: &view.url, cases }.render()
}

fn baseline(changes: &Changes) -> Case {
    let (ending, kind) = match changes.tone {
        Tone::Good => (None, "pass"),
        Tone::Bad => (Some("failure"), "regressed"),
        Tone::Middling | Tone::Neutral => (Some("error"), "unmeasured"),
    };
    let (message, details) = (changes.headline.clone(), changes.in_lines().join("\n"));
    Case { class: "crawlsight.score", name: "baseline".into(), ending, kind, message, details }
}

/// Ends as the exit status does.
fn score(view: &View, fail_under: Option<f64>) -> Option<Case> {
    let chosen = view.scores.first()?;
    let mut message = format!("{}, {}", chosen.standing, chosen.qualifiers);
    let (ending, kind) = match (chosen.rubric.score, fail_under) {
        (None, _) => (Some("error"), "unmeasured"),
        (Some(score), Some(least)) if f64::from(score) < least => {
            message += &format!("; under {least}");
            (Some("failure"), "fail")
        }
        _ => (None, "pass"),
    };
    let details: Vec<_> = [chosen.summary()].into_iter().chain(view.notes.clone()).collect();
    let (class, name) = ("crawlsight.score", chosen.rubric.id.clone());
    Some(Case { class, name, ending, kind, message, details: details.join("\n") })
}

fn check(entry: &Entry) -> Case {
    let ending = match entry.result {
        Mark::Pass => None,
        Mark::Partial | Mark::Fail => Some("failure"),
        Mark::NotApplicable | Mark::Unmeasured => Some("skipped"),
    };
    let heading = format!("[{}] {}", entry.labels.join(", "), entry.title);
    let gain = entry.gain().into_iter().map(|gain| format!("points: {gain}"));
    let facts = entry.all_facts().into_iter().map(|it| format!("{}: {}", it.label, it.text));
    Case {
        class: "crawlsight.checks",
        name: entry.id.to_owned(),
        ending,
        kind: entry.result.label(),
        message: entry.reason.clone(),
        details: [heading].into_iter().chain(gain).chain(facts).collect::<Vec<_>>().join("\n"),
    }
}
