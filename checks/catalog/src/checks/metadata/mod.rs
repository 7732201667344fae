//! What pages say about themselves to machines.

pub mod json_ld;
pub mod open_graph;

use crawlsight_facts::Gap;
use crawlsight_facts::page::{Format, Page};
use crawlsight_facts::survey::Visit;

use crate::Skip;

pub const CHECKS: &[&crate::Check] = &[&json_ld::CHECK, &open_graph::CHECK];

fn html(visit: &Visit) -> Result<&Page, Skip> {
    match visit.answer.served()?.page() {
        Ok(page) if page.format == Format::Html => Ok(page),
        Ok(_) | Err(Gap::NotAPage(_)) => Err(Skip::NotApplicable("no page is HTML".into())),
        Err(gap) => Err(gap.into()),
    }
}
