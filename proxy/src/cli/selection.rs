//! Checks and rubrics, as the command line names them.

use crawlsight_catalog::{Rubric, checks};
use crawlsight_config::nearest;
use crawlsight_facts::text::excerpt;

use crate::util::failure::Failure;

#[derive(clap::Args)]
pub struct Selection {
    /// Count only these checks
    #[arg(long, value_name = "ID,...", value_delimiter = ',')]
    only: Vec<String>,
    /// Leave these checks out
    #[arg(long, value_name = "ID,...", value_delimiter = ',')]
    skip: Vec<String>,
}

impl Selection {
    pub fn left_out(&self) -> Result<Vec<&'static str>, Failure> {
        let ids = |names: &[String]| -> Result<Vec<_>, Failure> {
            names.iter().map(|name| check_named(name.trim())).collect()
        };
        let (only, skip) = (ids(&self.only)?, ids(&self.skip)?);
        let is_left_out = |id: &&str| skip.contains(id) || !(only.is_empty() || only.contains(id));
        if check_ids().all(|id| is_left_out(&id)) {
            return Err(Failure::usage(
                "--only and --skip leave no check to count. Drop one of them",
            ));
        }
        Ok(check_ids().filter(is_left_out).collect())
    }
}

pub fn check_ids() -> impl Iterator<Item = &'static str> {
    checks::all().map(|check| check.id)
}

pub fn check_named(name: &str) -> Result<&'static str, Failure> {
    let found = check_ids().find(|id| id.eq_ignore_ascii_case(name));
    found.ok_or_else(|| unknown("check", name, check_ids()))
}

pub fn unknown<'a>(kind: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Failure {
    let guess = nearest(name, known).map(|near| format!(" Did you mean {near}?"));
    Failure::usage(format!(
        "there is no {kind} {:?}.{} `crawlsight checks` lists the checks",
        excerpt(name, 60),
        guess.unwrap_or_default()
    ))
}

pub fn rubric_named(name: &str) -> Result<&'static Rubric, Failure> {
    let found = Rubric::all().iter().find(|rubric| rubric.id.eq_ignore_ascii_case(name));
    found.ok_or_else(|| {
        let ids: Vec<&str> = Rubric::all().iter().map(|rubric| rubric.id.as_str()).collect();
        let name = excerpt(name, 60);
        Failure::usage(format!("there is no rubric {name:?}. Choose from: {}", ids.join(", ")))
    })
}
