//! `crawlsight completions`

use clap::builder::PossibleValuesParser;
use clap::{Command, CommandFactory};
use clap_complete::Shell;
use crawlsight_catalog::Rubric;

use super::selection::check_ids;
use super::{Cli, say};
use crate::util::failure::{Exit, Failure};

#[derive(clap::Args)]
pub struct Args {
    /// The shell to write it for
    shell: Shell,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let mut command = Cli::command().mut_subcommands(with_names);
    // The generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "crawlsight", &mut script);
    say(String::from_utf8_lossy(&script).trim_end());
    Ok(Exit::Good)
}

/// Offers the names of checks and rubrics. The real parser does not list them, which keeps `--help` short.
fn with_names(command: Command) -> Command {
    command.mut_args(|arg| match arg.get_id().as_str() {
        "only" | "skip" | "id" => arg.value_parser(PossibleValuesParser::new(check_ids())),
        "rubric" => arg.value_parser(PossibleValuesParser::new(
            Rubric::all().iter().map(|rubric| rubric.id.as_str()),
        )),
        _ => arg,
    })
}
