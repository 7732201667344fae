//! `crawlsight prompt`

use std::path::PathBuf;

use super::client::{self, Client};
use super::print;
use super::selection::check_named;
use crate::grading::report::{escape, prompt, saved};
use crate::util::failure::{Exit, Failure};
use crate::util::runtime::block_on;

#[derive(clap::Args)]
pub struct Args {
    /// A saved grade. Without one, the open findings of a running crawlsight
    #[arg(value_name = "REPORT.json", conflicts_with = "client")]
    report: Option<PathBuf>,
    /// The checks to fix [default: all that cost points, or all that have a finding]
    #[arg(long, value_name = "ID,...", value_delimiter = ',')]
    only: Vec<String>,
    #[command(flatten)]
    client: client::Args,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let only =
        args.only.iter().map(|name| check_named(name.trim())).collect::<Result<Vec<_>, _>>()?;
    let text = match &args.report {
        Some(file) => prompt::of_report(&saved::read(file)?, &only),
        None => block_on(of_findings(args, &only))?,
    };
    match text {
        Some(text) => print(&text)?,
        None => eprintln!("There is nothing to fix."),
    }
    Ok(Exit::Good)
}

async fn of_findings(args: &Args, only: &[&str]) -> Result<Option<String>, Failure> {
    let mut query = url::form_urlencoded::Serializer::new(String::new());
    query
        .append_pair("check", &only.join(","))
        .extend_pairs(args.client.site.iter().map(|site| ("site", site)));
    let answer =
        Client::new(&args.client)?.ask(&format!("prompt?{}", query.finish()), None).await?;
    Ok(answer["prompt"].as_str().map(escape::json))
}
