//! The command line.

mod checks;
mod client;
mod completions;
mod config;
mod demo;
mod deploy;
mod diff;
mod explain;
mod grade;
mod grade_site;
mod log_report;
mod logs;
mod nginx_map;
mod policy;
mod policy_try;
mod prompt;
mod robots;
mod selection;
mod serve;
mod sources;
mod store;
mod surfaces;
mod target;

use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use crawlsight_config::{Overrides, Settings};

pub use serve::Signals;

use crate::grading::worker;
use crate::util::failure::{Exit, Failure};

#[derive(Parser)]
#[command(
    version,
    about,
    after_help = "Exit status: 0 good, 1 failed, 2 wrong usage or settings, 3 could not measure."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Catch a bad deploy on a built-in site, offline and with no set-up
    Demo(demo::Args),
    /// Proxy one or more sites, and audit what agents are served
    Serve(serve::Args),
    /// Check a settings file, write one to start from, or list its agents for nginx
    Config(config::Args),
    /// Grade a site's agent readiness once
    Grade(Box<grade::Args>),
    /// Sort the findings of two saved grades by what became of them
    Diff(diff::Args),
    /// Tell a running crawlsight of a deploy, and wait for its verdict
    Deploy(deploy::Args),
    /// Write a prompt that asks a coding agent to fix what was found
    Prompt(prompt::Args),
    /// List the checks of a grade
    Checks(checks::Args),
    /// Describe a check or a rubric's item: how to pass it, and where it counts
    Explain(explain::Args),
    /// Say whether a robots.txt allows an agent a path, and by which line
    Robots(robots::Args),
    /// Report on the agents in an access log
    Logs(logs::Args),
    /// Show the policy in force, or pin today's robots.txt as the new one
    Policy(policy::Args),
    /// Back up the store, or copy it into PostgreSQL
    Store(store::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run() -> ExitCode {
    let is_worker = std::env::args_os().nth(1).is_some_and(|first| first == worker::COMMAND);
    let ended = if is_worker { worker::run() } else { run_command(Cli::parse().command) };
    let exit = ended.unwrap_or_else(|failure| {
        writeln!(std::io::stderr(), "error: {}", failure.message).ok();
        failure.exit
    });
    ExitCode::from(exit as u8)
}

fn run_command(command: Command) -> Result<Exit, Failure> {
    match command {
        Command::Demo(args) => demo::run(&args),
        Command::Serve(args) => serve::run(&args),
        Command::Config(args) => config::run(args),
        Command::Grade(args) => grade::run(&args),
        Command::Diff(args) => diff::run(&args),
        Command::Deploy(args) => deploy::run(&args),
        Command::Prompt(args) => prompt::run(&args),
        Command::Checks(args) => checks::run(&args),
        Command::Explain(args) => explain::run(&args),
        Command::Robots(args) => robots::run(&args),
        Command::Logs(args) => logs::run(&args),
        Command::Policy(args) => policy::run(&args),
        Command::Store(args) => store::run(&args),
        Command::Completions(args) => completions::run(&args),
    }
}

/// Prints a line. A reader that has gone, as `head` does, is no fault.
pub fn say(text: impl std::fmt::Display) {
    writeln!(std::io::stdout(), "{text}").ok();
}

/// A reader that has gone, as `head` does, is no fault. A full disk is.
fn print(report: &str) -> Result<(), Failure> {
    match writeln!(std::io::stdout(), "{report}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::usage(format!("cannot write the report: {error}. Send it elsewhere")))
        }
        _ => Ok(()),
    }
}

/// The settings, in which a waiver may name any check of the catalogue.
fn load_settings(file: Option<&Path>, flags: Overrides) -> Result<Settings, Failure> {
    Ok(Settings::load(file, &Overrides { checks: selection::check_ids().collect(), ..flags })?)
}
