//! What can still be compared when two grades judged a check in different ways.
//!
//! A check also changes with the readers under it, which its revision does not show. So between
//! methods a change counts only where the site itself must have changed.

use std::collections::HashSet;

use crawlsight_facts::formats::robots::Robots;
use crawlsight_facts::parity::{Difference, Field};
use crawlsight_survey::crawl::survey::OWN_TOKEN;
use url::Url;

use super::check_state::Side;
use crate::checks::delivery::status::STAND_IN;
use crate::{Change, CheckReport, Mark, Report, ResourceKind};

/// These go by a status, in any revision.
const BY_STATUS: [&str; 2] = ["agent-access", "page-status"];
/// These go by whether a header or a tag is there, so only their own revision changes them.
const BY_PRESENCE: [&str; 6] =
    ["robots-health", "https", "json-ld", "open-graph", "meta-description", "page-lang"];
/// The same, but for where a site under a path is taken to keep its files.
const BY_FILE: [&str; 2] = ["sitemap", "llms-txt"];
/// The second revision of these asks the same of fewer pages.
const NARROWED: [&str; 2] = ["json-ld", "open-graph"];

/// One check, as two methods or two of its revisions judged it.
pub(super) struct MethodChange<'a> {
    sides: &'a [Side<'a>; 2],
    before: &'a CheckReport,
    after: &'a CheckReport,
}

impl<'a> MethodChange<'a> {
    /// None if both grades judged the check alike.
    pub fn of(
        sides: &'a [Side<'a>; 2],
        before: &'a CheckReport,
        after: &'a CheckReport,
    ) -> Option<Self> {
        (sides[0].report.method != sides[1].report.method || before.revision != after.revision)
            .then_some(Self { sides, before, after })
    }

    pub fn note(&self) -> String {
        match (self.before.revision, self.after.revision) {
            (old, new) if old == new => "the grades were made by different methods".into(),
            (old, new) => format!("the check's revision differs: {old}, then {new}"),
        }
    }

    /// Whether the check means the same in both grades.
    pub fn spares_check(&self) -> bool {
        let id = self.after.id.as_str();
        let is_at_root =
            |side: &Side| Url::parse(&side.report.url).is_ok_and(|url| url.path() == "/");
        let is_plain =
            BY_PRESENCE.contains(&id) || BY_FILE.contains(&id) && self.sides.iter().all(is_at_root);
        BY_STATUS.contains(&id)
            || is_plain && self.is_same_revision()
            || NARROWED.contains(&id) && self.is_first_revised()
    }

    /// Whether the site may be unchanged, though only the later grade could not measure the check.
    /// The first method took a 202 for an answer, and what has failed cannot get worse.
    pub fn explains_gap(&self) -> bool {
        self.before.result == Mark::Fail
            || self.before.evidence.iter().any(|it| it.browser_status == Some(202))
    }

    /// Whether the earlier method would have seen this change too.
    pub fn spares(&self, change: &Change) -> bool {
        match self.after.id.as_str() {
            "page-status" if change.reason.contains(STAND_IN) => self.is_same_revision(),
            _ if self.spares_check() => true,
            "page-lang" => self.is_first_revised() && !change.reason.contains(" declares "),
            "sitemap" | "llms-txt" => self.is_file_gone(),
            "robots-health" => self.after.shuts_out,
            "meta-description" | "canonical-link" if change.reason.contains(" has no ") => true,
            "robots-policy" | "robots-pages" => self.has_robots_txt_changed(change),
            "content-without-js" => change.reason.contains("empty shell"),
            "content-parity" => {
                let mut differences = change.evidence.iter().flat_map(|it| &it.differences);
                change.after == Some(Mark::Fail)
                    && differences.any(|difference| self.was_always_compared(difference))
            }
            "indexable" => self.is_same_revision() || self.was_indexable(change),
            "canonical-link" => self.is_same_revision() || self.has_canonical_changed(change),
            _ => false,
        }
    }

    fn is_same_revision(&self) -> bool {
        self.before.revision == self.after.revision
    }

    fn is_first_revised(&self) -> bool {
        (self.before.revision, self.after.revision) == (1, 2)
    }

    /// Whether the URL at which the earlier grade read the file now answers 404.
    fn is_file_gone(&self) -> bool {
        let read = self.before.evidence.first().and_then(|it| self.sides[0].file_at(&it.url));
        let mut gone = self.after.evidence.iter().filter(|it| it.browser_status == Some(404));
        read.is_some_and(|file| {
            gone.any(|it| Url::parse(&it.url).is_ok_and(|url| url.path() == file.path))
        })
    }

    /// The agents that crawlsight knows, and the groups that they follow, are part of a method.
    fn has_robots_txt_changed(&self, change: &Change) -> bool {
        let (token, path) = (change.agent.as_deref(), change.path.as_deref());
        let allows =
            |rules: &Robots| rules.verdict(token.unwrap_or(OWN_TOKEN), path.unwrap_or("/")).allowed;
        match (&self.sides[0].robots, &self.sides[1].robots) {
            (Some(old), Some(new)) if path.is_none() => old.source() != new.source(),
            (Some(old), Some(new)) => allows(old) != allows(new),
            // A report keeps no file that closes the whole site, or that cannot be read.
            (Some(_), None) => true,
            (None, _) => self.after.shuts_out && self.before.result == Mark::Pass,
        }
    }

    fn was_always_compared(&self, difference: &Difference) -> bool {
        let is_html = !serves_markdown(self.sides[0].report);
        let Difference { field, agent, browser } = difference;
        // What only the agent gets, or gets reworded, may stand where no earlier method looked.
        match (field, agent, browser) {
            (Field::Status | Field::Redirect | Field::Robots, ..) => true,
            (Field::Price, Some(agent), Some(browser)) => !digits(agent).eq(digits(browser)),
            (Field::Canonical | Field::Title, ..) | (Field::Text, None, _) => is_html,
            (Field::Text, Some(agent), Some(browser)) => is_html && are_unrelated(agent, browser),
            _ => false,
        }
    }

    /// Revision 1 let any page but a key page carry `noindex`, and said so where one did.
    fn was_indexable(&self, change: &Change) -> bool {
        let mut pages = self.sides[0].report.resources.iter();
        self.before.result == Mark::Pass && self.before.reason.ends_with("pass)")
            || pages.any(|it| {
                it.kind == ResourceKind::KeyPage && Some(&it.path) == change.path.as_ref()
            })
    }

    /// Revision 1 took a link to any host, and named that of one page.
    fn has_canonical_changed(&self, change: &Change) -> bool {
        let named = |reason: &str| Some(reason.split_once(" as canonical")?.0.to_owned());
        let (Some(now), Some(path)) = (named(&change.reason), &change.path) else { return false };
        named(&self.before.reason)
            .is_some_and(|was| was.starts_with(&format!("{path} names ")) && was != now)
    }
}

/// Methods differ most in how they hold Markdown to HTML.
fn serves_markdown(report: &Report) -> bool {
    let ways = ["markdown-negotiation", "markdown-for-agents"].map(|id| report.check(id));
    ways.into_iter().flatten().any(|way| matches!(way.result, Mark::Pass | Mark::Partial))
}

fn digits(price: &str) -> impl Iterator<Item = char> {
    price.chars().filter(|character| character.is_numeric())
}

/// By their runs of four characters, which works without spaces too.
fn are_unrelated(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|text| text.chars().collect::<Vec<_>>());
    let [one, other] = [&one, &other].map(|text| text.windows(4).collect::<HashSet<_>>());
    one.intersection(&other).count() * 4 < one.len().min(other.len())
}
