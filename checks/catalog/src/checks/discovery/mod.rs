//! The files through which agents find a site's pages.

pub mod llms_txt;
pub mod sitemap;
mod sitemap_lastmod;

use crawlsight_facts::outcome::file::Problem;

use crate::{Evidence, Judged, Judgement};

pub const CHECKS: &[&crate::Check] = &[&sitemap::CHECK, &sitemap_lastmod::CHECK, &llms_txt::CHECK];

/// The result for a file that could not be used.
fn lacking(name: &str, evidence: Evidence, problem: &Problem) -> Judged {
    let reason = match problem {
        Problem::Absent(why) => format!("there is no {name}: {why}"),
        Problem::Malformed(why) => format!("the {name} cannot be used: {why}"),
        Problem::Unknown(gap) => return Err(gap.clone().into()),
    };
    Ok(Judgement::fail(reason).with(evidence))
}
