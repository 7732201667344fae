//! The files through which agents find a site's pages.

pub mod llms_txt;
pub mod sitemap;

use crawlsight_facts::file::Problem;
use url::Url;

use crate::{Context, Evidence, Judged, Judgement};

/// The result for a file that could not be used.
fn lacking(name: &str, url: &Url, problem: &Problem, context: &Context) -> Judged {
    let reason = match problem {
        Problem::Absent(why) => format!("there is no {name}: {why}"),
        Problem::Malformed(why) => format!("the {name} cannot be used: {why}"),
        Problem::Unknown(gap) => return Err(gap.clone().into()),
    };
    Ok(Judgement::fail(reason).with(Evidence::at(url, context)))
}
