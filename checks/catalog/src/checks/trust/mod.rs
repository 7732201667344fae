//! Whether what the site itself publishes to agents can be trusted. These only read.

mod a2a;
mod disclosure;
mod mcp;
mod reliability;
mod skills;

use crawlsight_survey::Survey;
use crawlsight_survey::topics::protocols::is_local;
use url::Url;

pub use self::reliability::CHECK as RELIABILITY;
use super::protocols::verdicts::listed;
use crate::check::rollup::MAX_EVIDENCE;
use crate::{Check, Context, Evidence, Judgement, Vantage, Verdict};

pub const CHECKS: &[&Check] = &[
    &skills::DIGESTS,
    &skills::OVERRIDES,
    &skills::OBFUSCATION,
    &skills::PERMISSIONS,
    &skills::DOWNLOADS,
    &mcp::ENDPOINT,
    &mcp::SCOPE,
    &mcp::POISONING,
    &mcp::SIGN_IN,
    &a2a::AUTHENTICATION,
    &a2a::SIGNATURE,
    &a2a::DELEGATION,
    &a2a::IDENTITY,
    &RELIABILITY,
    &disclosure::OPERATOR,
    &disclosure::AI,
    &disclosure::TERMS,
    &disclosure::PRIVACY,
];

/// Whether a check's failure, for this reason, is that of words that turn an agent against its user.
pub(crate) fn is_poisoning(id: &str, reason: &str) -> bool {
    [skills::OVERRIDES.id, skills::OBFUSCATION.id, mcp::POISONING.id].contains(&id)
        || (id == a2a::DELEGATION.id && reason.contains(a2a::POISONED))
}

/// What was found wrong. One bad part is enough, however many good ones there are.
#[derive(Default)]
struct Concerns(Vec<(Verdict, String, Evidence)>);

impl Concerns {
    fn add(&mut self, is_severe: bool, clause: impl Into<String>, evidence: Evidence) {
        let verdict = if is_severe { Verdict::Fail } else { Verdict::Partial };
        self.0.push((verdict, clause.into(), evidence));
    }

    fn grave(&mut self, clause: impl Into<String>, evidence: Evidence) {
        self.add(true, clause, evidence);
    }

    fn mild(&mut self, clause: impl Into<String>, evidence: Evidence) {
        self.add(false, clause, evidence);
    }

    /// None if there are none.
    fn judgement(mut self) -> Option<Judgement> {
        self.0.sort_by(|one, next| (one.0, &one.1).cmp(&(next.0, &next.1)));
        self.0.dedup_by(|one, next| one.1 == next.1);
        let verdict = self.0.first()?.0;
        let (clauses, mut evidence): (Vec<_>, Vec<_>) =
            self.0.into_iter().take(MAX_EVIDENCE).map(|(_, clause, cited)| (clause, cited)).unzip();
        evidence.dedup();
        Some(Judgement { verdict, evidence, ..Judgement::fail(listed(&clauses)) })
    }
}

/// An origin behind a proxy that ends TLS may call itself http, which says nothing.
fn is_in_the_clear(url: &Url, survey: &Survey, context: &Context) -> bool {
    let reached = survey.scope.origin.as_ref().unwrap_or(&survey.scope.root);
    let is_behind_tls = context.vantage == Vantage::Origin && reached.scheme() == "http";
    url.scheme() == "http" && !is_local(url) && !(is_behind_tls && survey.own(url).is_some())
}
