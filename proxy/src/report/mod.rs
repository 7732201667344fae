//! A grade, written out for people and for their tools.

mod entry;
mod html;
mod inert;
mod junit;
mod markdown;
mod progress;
mod score;
mod terminal;
mod text;
mod view;

use crawlsight_catalog::Report;

pub use progress::Progress;
pub use terminal::Screen;
use view::View;

use crate::failure::Failure;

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
        Format::Junit => junit::render(&view(), options.fail_under).map_err(unwritable),
    }
}

pub fn json(value: &impl serde::Serialize) -> Result<String, Failure> {
    serde_json::to_string_pretty(value).map(|json| inert::json(&json)).map_err(unwritable)
}

fn unwritable(error: impl std::fmt::Display) -> Failure {
    Failure::unmeasured(format!("cannot write the report, which is a bug in crawlsight: {error}"))
}
