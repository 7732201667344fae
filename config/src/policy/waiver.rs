//! `[[site.waiver]]`

use std::time::SystemTime;

use super::{PathPattern, read_pattern};
use crate::agents::EVERYONE;
use crate::reader::{Loaded, Node, excerpt, nearest, table, values};

/// The checks that can open a finding.
pub const FINDING_CHECKS: [&str; 10] = [
    "agent-access",
    "content-parity",
    "robots-policy",
    "robots-health",
    "robots-obeyed",
    "indexable",
    "content-without-js",
    "edge-parity",
    "page-status",
    "canonical-link",
];

table! {
    /// A known departure that is not to be reported until it expires.
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Waiver in "[[site.waiver]]" {
        /// The id of any [check](checks.md). See [waivers](reference/policy.md#waivers).
        #[key(example = "content-parity")]
        pub check: String => check_id,
        /// A token, or `"all"` for the findings that are true for everyone.
        #[key(unset = "any", example = "GPTBot")]
        pub agent: Option<String> => agent_or_everyone,
        /// A [pattern](reference/policy.md#path-patterns).
        #[key(unset = "any", example = "/pricing")]
        pub path: Option<PathPattern> => read_pattern,
        /// Why the finding is accepted.
        #[key(example = "regional prices, under review")]
        pub reason: String => |it| it.text().map(str::to_owned),
        // Held as the first instant that the waiver no longer covers.
        /// A date, which lasts through that day in UTC, or a date and time.
        #[key(example = (2030-06-30))]
        pub expires: SystemTime => values::expiry,
    }
}

impl Waiver {
    pub fn covers(&self, check: &str, agent: &str, path: &str, now: SystemTime) -> bool {
        now < self.expires && self.names(check, agent, Some(path))
    }

    /// Whether it is about this departure, expired or not. `None` is a whole site.
    pub fn names(&self, check: &str, agent: &str, path: Option<&str>) -> bool {
        self.check == check
            && self.agent.as_ref().is_none_or(|waived| waived.eq_ignore_ascii_case(agent))
            && self.path.as_ref().is_none_or(|waived| path.is_some_and(|path| waived.matches(path)))
    }
}

fn check_id(node: &Node) -> Loaded<String> {
    let text = node.text()?;
    let known = || node.context().checks.iter().copied().chain(FINDING_CHECKS);
    known().find(|id| id.eq_ignore_ascii_case(text)).map(str::to_owned).ok_or_else(|| {
        let suggestion = match nearest(text, known()) {
            Some(near) => format!("did you mean \"{near}\"?"),
            None => "`crawlsight checks` lists them".to_owned(),
        };
        node.error(format!("there is no check \"{}\"", excerpt(text)), suggestion)
    })
}

fn agent_or_everyone(node: &Node) -> Loaded<String> {
    if node.text()?.eq_ignore_ascii_case(EVERYONE) { Ok(EVERYONE.to_owned()) } else { node.agent() }
}
