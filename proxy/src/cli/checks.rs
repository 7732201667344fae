//! `crawlsight checks`

use crawlsight_catalog::{Check, Rubric, checks};
use serde::Serialize;

use super::selection::rubric_named;
use super::{Format, say};
use crate::grading::report::{self, Screen};
use crate::util::failure::{Exit, Failure};

#[derive(clap::Args)]
pub struct Args {
    /// How to print the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// List only the checks that this rubric uses
    #[arg(long, value_name = "NAME")]
    rubric: Option<String>,
}

#[derive(Serialize)]
struct Catalogue {
    checks: Vec<Listed>,
}

#[derive(Serialize)]
struct Listed {
    id: &'static str,
    revision: u16,
    family: &'static str,
    title: &'static str,
    fix: &'static str,
    spec: &'static str,
    draft: bool,
    rubrics: Vec<&'static str>,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let mut checks = listed();
    if let Some(name) = &args.rubric {
        let rubric = rubric_named(name)?;
        checks.retain(|check| check.rubrics.contains(&rubric.id.as_str()));
    }
    match args.format {
        Format::Text => say(text(&checks)),
        Format::Json => say(report::json(&Catalogue { checks })?),
    }
    Ok(Exit::Good)
}

fn listed() -> Vec<Listed> {
    let uses: Vec<_> = Rubric::all().iter().map(|rubric| (&*rubric.id, rubric.checks())).collect();
    let mut listed = Vec::new();
    for &(family, checks) in checks::FAMILIES {
        for &&Check { id, revision, title, fix, spec, draft, .. } in checks {
            let users = uses.iter().filter(|(_, checks)| checks.contains(&id));
            let rubrics = users.map(|(rubric, _)| *rubric).collect();
            listed.push(Listed { id, revision, family, title, fix, spec, draft, rubrics });
        }
    }
    listed
}

fn text(checks: &[Listed]) -> String {
    let mut screen = Screen::for_stdout();
    let widest = checks.iter().map(|check| check.id.len()).max().unwrap_or(0);
    for family in checks.chunk_by(|one, next| one.family == next.family) {
        screen.heading(&family[0].family.to_uppercase());
        for check in family {
            let draft = if check.draft { " [draft]" } else { "" };
            screen.hang(&format!("{:widest$}  ", check.id), &format!("{}{draft}", check.title));
        }
    }
    screen.finish()
}
