//! A check's result, in words. All that came from the site has passed through [`escape::line`].

use crawlsight_catalog::{CheckReport, Evidence, Gain, Mark, RubricReport};

use super::escape;
use super::score::{Tone, in_words};

const MAX_DIFFERENCES: usize = 3;

pub struct Entry<'a> {
    check: &'a CheckReport,
    pub id: &'a str,
    pub title: &'a str,
    pub result: Mark,
    pub reason: String,
    /// The result, then what qualifies it.
    pub labels: Vec<String>,
    /// What it costs in the chosen rubric, whether or not a cap hides that.
    pub points: Option<f64>,
    /// What fixing it alone would add. None while a cap would hold all of that back.
    alone: Option<f64>,
    pub caps: bool,
    pub is_scored: bool,
    /// A short report leaves it out.
    pub is_folded: bool,
}

#[derive(PartialEq)]
pub struct Fact {
    pub label: &'static str,
    pub text: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Prose,
    /// To be copied as it is.
    Literal,
    /// From the catalogue. A site's URL is never a link.
    Link,
}

impl<'a> Entry<'a> {
    pub fn of(check: &'a CheckReport, chosen: Option<&RubricReport>) -> Self {
        let caps = chosen.is_some_and(|rubric| rubric.capped_by.contains(&check.id));
        let gain =
            chosen.and_then(|rubric| rubric.gains.iter().find(|gain| gain.check == check.id));
        let items = chosen.iter().flat_map(|rubric| &rubric.items);
        let items: Vec<_> = items.filter(|item| item.checks.contains(&check.id)).collect();
        let is_held = |gain: &&Gain| gain.points == 0.0 && gain.once_uncapped.is_some();
        let result = if is_waived(check) { "waived".to_owned() } else { in_words(check.result) };
        let qualifiers = [
            (caps, "caps the score"),
            (check.suspected, "suspected"),
            (check.waiver.is_some() && !is_waived(check), "partly waived"),
            (check.draft, "draft"),
        ];
        let qualifiers =
            qualifiers.iter().filter(|(holds, _)| *holds).map(|(_, it)| it.to_string());
        Self {
            check,
            id: &check.id,
            title: &check.title,
            result: check.result,
            reason: escape::line(&check.reason),
            labels: [result].into_iter().chain(qualifiers).collect(),
            points: gain.map(Gain::at_stake),
            alone: gain.filter(|gain| !is_held(gain)).map(|gain| gain.points),
            caps,
            is_scored: items.iter().any(|item| item.scored),
            is_folded: !check.shuts_out && items.iter().all(|item| item.folded),
        }
    }

    pub fn tone(&self) -> Tone {
        Tone::of(self.result)
    }

    pub fn is_fault(&self) -> bool {
        matches!(self.result, Mark::Fail | Mark::Partial)
    }

    pub fn is_waived(&self) -> bool {
        is_waived(self.check)
    }

    /// "+4.5"
    pub fn gain(&self) -> Option<String> {
        self.alone.map(|points| if points < 0.1 { "<0.1".to_owned() } else { format!("+{points}") })
    }

    /// The facts of each request and its reply.
    pub fn exchanges(&self) -> Vec<Vec<Fact>> {
        let evidence = self.check.evidence.iter();
        let mut exchanges: Vec<_> = evidence.map(|it| exchange(it, &self.reason)).collect();
        // One line of robots.txt is the evidence for many agents.
        exchanges.dedup();
        exchanges
    }

    pub fn all_facts(&self) -> Vec<Fact> {
        self.facts(usize::MAX)
    }

    /// What was found, in at most `exchanges` requests and replies, and what to do.
    pub fn facts(&self, exchanges: usize) -> Vec<Fact> {
        let CheckReport { waiver, fix, spec, draft, .. } = self.check;
        let mut facts = vec![Fact::new("found", &self.reason, Kind::Prose)];
        facts.extend(self.exchanges().into_iter().take(exchanges).flatten());
        facts.extend(waiver.iter().map(|waiver| {
            Fact::new(
                "waiver",
                &format!("{} (until {})", waiver.reason, waiver.expires),
                Kind::Prose,
            )
        }));
        if self.is_fault() || self.is_waived() || self.points.is_some() {
            facts.push(Fact::new("fix", fix, Kind::Prose));
        }
        facts.push(Fact::new(if *draft { "draft" } else { "spec" }, spec, Kind::Link));
        facts
    }
}

impl Fact {
    fn new(label: &'static str, text: &str, kind: Kind) -> Self {
        Self { label, text: escape::line(text), kind }
    }
}

fn is_waived(check: &CheckReport) -> bool {
    check.waiver.is_some() && check.result == Mark::NotApplicable
}

fn exchange(evidence: &Evidence, reason: &str) -> Vec<Fact> {
    let request = if evidence.curl.is_empty() { &evidence.url } else { &evidence.curl };
    let mut facts = vec![Fact::new("request", request, Kind::Literal)];
    facts.extend(reply(evidence).map(|reply| Fact::new("reply", &reply, Kind::Prose)));
    let rule = evidence.rule.as_ref().zip(evidence.line);
    let differences = evidence.differences.iter().take(MAX_DIFFERENCES).map(ToString::to_string);
    let seen = rule.map(|(rule, line)| format!("line {line}: {rule}")).into_iter();
    let seen = seen.chain(evidence.text.clone()).chain(differences);
    facts.extend(
        seen.map(|text| Fact::new("seen", &text, Kind::Prose))
            .filter(|fact| !reason.contains(fact.text.trim_end_matches('.'))),
    );
    facts
}

/// "403 (blocked, Cloudflare) for GPTBot; 200 for a browser"
fn reply(evidence: &Evidence) -> Option<String> {
    let Evidence { agent, agent_status, browser_status, outcome, vendor, content_type, .. } =
        evidence;
    let details: Vec<_> = [outcome, vendor, content_type].into_iter().flatten().cloned().collect();
    let details =
        if details.is_empty() { String::new() } else { format!(" ({})", details.join(", ")) };
    match agent.as_ref().filter(|_| agent_status.is_some() || outcome.is_some()) {
        Some(agent) => {
            let status = agent_status.map_or("none".to_owned(), |status| status.to_string());
            let control = browser_status.map(|status| format!("; {status} for a browser"));
            Some(format!("{status}{details} for {agent}{}", control.unwrap_or_default()))
        }
        None => browser_status.or(*agent_status).map(|status| format!("{status}{details}")),
    }
}
