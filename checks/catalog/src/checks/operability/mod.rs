//! Pages as an agent that drives a browser meets them.

mod controls;
mod helpful_404;
mod hidden_instructions;
mod structure;

use crawlsight_facts::Gap;
use crawlsight_facts::page::accessibility::Accessibility;
use crawlsight_survey::crawl::survey::Visit;

use crate::check::judgement::shown;
use crate::checks::metadata::html;
use crate::{Check, Skip};

/// The page checks are `PageWith`, which keeps their pass over the HTML off live traffic.
pub const CHECKS: &[&Check] = &[
    &structure::CHECK,
    &controls::NATIVE,
    &controls::NAMES,
    &controls::LABELS,
    &hidden_instructions::CHECK,
    &helpful_404::CHECK,
];

/// A browser would run an empty shell's scripts, so its HTML says nothing of what the agent meets.
fn read(visit: &Visit) -> Result<&Accessibility, Skip> {
    if html(visit)?.is_empty_shell() {
        let why = format!("{} is an empty shell, which only scripts fill", shown(&visit.path));
        return Err(Gap::Withheld(why).into());
    }
    Ok(visit.answer.served()?.accessibility()?)
}
