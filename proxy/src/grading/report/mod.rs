//! A grade, written out for people and for their tools.

pub mod changes;
pub mod entry;
pub mod escape;
mod html;
mod junit;
mod markdown;
mod progress;
pub mod prompt;
pub mod saved;
pub mod score;
mod terminal;
mod text;
pub mod view;

use crawlsight_catalog::{Comparison, Report};
use serde::Serialize;

use changes::{Changes, ChangesFormat, Concluded};
pub use progress::Progress;
pub use terminal::Screen;
use view::View;

use crate::util::failure::Failure;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
    Html,
    Junit,
}

pub struct Options {
    pub format: Format,
    /// Unfold what text and Markdown fold away.
    pub verbose: bool,
    pub fail_under: Option<f64>,
}

/// The report's first rubric ranks the fixes.
pub fn render(report: &Report, options: &Options) -> Result<String, Failure> {
    let view = || View::of(report);
    match options.format {
        Format::Text => Ok(text::render(&view(), options.verbose, Screen::for_stdout())),
        Format::Json => json(report),
        Format::Markdown => Ok(markdown::render(&view(), options.verbose)),
        Format::Html => html::render(&view()).map_err(unwritable),
        Format::Junit => junit::render(&view(), options.fail_under, None).map_err(unwritable),
    }
}

/// Text and Markdown give the comparison alone, unless verbose.
pub fn render_against(
    report: &Report,
    comparison: &Comparison,
    options: &Options,
) -> Result<String, Failure> {
    let first = |format| {
        let changes = changes::render(comparison, format, options.verbose)?;
        let whole = options.verbose.then(|| render(report, options)).transpose()?;
        Ok([changes].into_iter().chain(whole).collect::<Vec<_>>().join("\n\n"))
    };
    let (mut view, changes) = (View::of(report), Changes::of(comparison));
    match options.format {
        Format::Text => first(ChangesFormat::Text),
        Format::Markdown => first(ChangesFormat::Markdown),
        Format::Json => json(&Gated { report, comparison: Concluded::of(comparison.clone()) }),
        Format::Html => {
            view.notes.splice(0..0, changes.in_lines());
            html::render(&view).map_err(unwritable)
        }
        Format::Junit => {
            junit::render(&view, options.fail_under, Some(&changes)).map_err(unwritable)
        }
    }
}

#[derive(Serialize)]
struct Gated<'a> {
    #[serde(flatten)]
    report: &'a Report,
    comparison: Concluded,
}

pub fn json(value: &impl serde::Serialize) -> Result<String, Failure> {
    serde_json::to_string_pretty(value).map(|json| escape::json(&json)).map_err(unwritable)
}

fn unwritable(error: impl std::fmt::Display) -> Failure {
    Failure::unmeasured(format!("cannot write the report, which is a bug in crawlsight: {error}"))
}
