//! `crawlsight diff`

use std::path::PathBuf;

use crawlsight_catalog::Comparison;

use super::print;
use super::selection::rubric_named;
use crate::grading::report::changes::{self, ChangesFormat};
use crate::grading::report::saved;
use crate::util::failure::{Exit, Failure};

#[derive(clap::Args)]
pub struct Args {
    /// The earlier report
    earlier: PathBuf,
    /// The later report
    later: PathBuf,
    /// How to print the result
    #[arg(long, value_enum, default_value_t = ChangesFormat::Text)]
    format: ChangesFormat,
    /// The rubric whose checks can be regressions [default: the later report's]
    #[arg(long, value_name = "NAME")]
    rubric: Option<String>,
    /// List every finding
    #[arg(long, short)]
    verbose: bool,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let (earlier, later) = (saved::read(&args.earlier)?, saved::read(&args.later)?);
    let rubric = match &args.rubric {
        Some(name) => &rubric_named(name)?.id,
        None => later.rubrics.first().map_or("", |first| &first.id),
    };
    if later.rubric(rubric).is_none() {
        return Err(Failure::usage(format!(
            "{} is from before the rubric {rubric}. Choose another --rubric",
            args.later.display()
        )));
    }
    let comparison = Comparison::of(&earlier, &later, rubric);
    print(&changes::render(&comparison, args.format, args.verbose)?)?;
    Ok(comparison.conclusion().into())
}
