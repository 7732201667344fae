//! How much of its sample a site kept from a grade, and what that says of the rest.

use crawlsight_facts::Trial;
use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::parity::trial::Access;
use crawlsight_survey::crawl::survey::Visit;

use crate::Vantage;

const MANY_PAGES: usize = 5;
/// Agents ask after all pages have been visited, so a site that serves so many has banned nobody.
const SEVERAL_COMPARED: usize = 3;

/// Counts of pages.
#[derive(Default)]
pub(super) struct Withheld {
    seen: usize,
    /// Of those seen, the ones on which agents were compared with a browser.
    compared: usize,
    withheld: usize,
    /// Of those withheld, the ones that a browser got and agents were told to wait for.
    limited: usize,
    /// Of those withheld, the ones that gave a browser a plain refusal or an error.
    closed: usize,
}

impl Withheld {
    pub fn add(&mut self, page: &Visit) {
        if !is_withheld(page) {
            self.seen += 1;
            self.compared += usize::from(!page.trials.is_empty());
            return;
        }
        let is_limited = |trial: &Trial| matches!(trial.access, Access::RateLimited(_));
        let is_plain = page.answer.refusal().is_some_and(|refusal| refusal.vendor.is_none());
        self.withheld += 1;
        self.limited += usize::from(page.trials.iter().any(is_limited));
        self.closed += usize::from(is_plain && !page.answer.asks_to_wait());
    }

    /// Why what little was seen must not speak for the site, and what to do about it.
    pub fn doubt(&self, vantage: Vantage) -> Option<(String, &'static str)> {
        let Self { seen, compared, withheld, limited, closed } = *self;
        let advice = match (compared >= SEVERAL_COMPARED && closed * 2 > withheld, vantage) {
            _ if withheld <= seen || withheld < MANY_PAGES => return None,
            // `page-status` weighs them.
            (true, Vantage::Origin) => return None,
            (true, Vantage::Public) => {
                "The other pages still loaded, so these may be closed to everyone. To be sure, grade the origin server directly."
            }
            (false, _) => {
                "If the site limits or bans fast visitors, lower `fetches_per_second` under [grade], or allow this machine in its firewall."
            }
        };
        let what = match limited * 2 > withheld {
            true => "gave agents a rate limit",
            false => "did not load when crawlsight asked as a browser",
        };
        Some((format!("{withheld} of {} pages {what}", seen + withheld), advice))
    }
}

/// Whether the site kept a page that it has from the grader's browser, at first or part-way.
fn is_withheld(page: &Visit) -> bool {
    let is_missing = page.answer.outcome() == Outcome::NotFound;
    let is_cut_off = |trial: &Trial| {
        matches!(
            trial.access,
            Access::RefusedToAll(_) | Access::RateLimited(_) | Access::Unknown(_)
        )
    };
    let was_cut_off = !page.trials.is_empty() && page.trials.iter().all(is_cut_off);
    !is_missing && (was_cut_off || !page.answer.is_admitted())
}
