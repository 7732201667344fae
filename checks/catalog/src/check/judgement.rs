//! What a check says.

use crawlsight_facts::formats::robots::Rule;
use crawlsight_facts::outcome::exchange::{Exchange, Method};
use crawlsight_facts::parity::Difference;
use crawlsight_facts::parity::trial::Cause;
use crawlsight_facts::text::excerpt;
use crawlsight_facts::{Answer, Gap, Persona, Trial};
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::resource::{Resource, Variant};
use crawlsight_survey::crawl::survey::Visit;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::Context;

/// Stands in for an agent's token where a fault is the same for every visitor.
pub const EVERYONE: &str = "all";

/// The measure of how much of what a site lists is lost to agents, from 0 to 1.
pub(crate) const LOST_SHARE: &str = "lost_share";

/// The measure of a thing that is missing, and that this site can do without.
pub(crate) const NEEDLESS: &str = "needless";

pub type Judged = Result<Judgement, Skip>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Judgement {
    pub verdict: Verdict,
    pub reason: String,
    pub evidence: Vec<Evidence>,
    /// The fault may be real for crawlsight's fetches alone.
    pub suspected: bool,
    /// The fault keeps an agent from the site's content, which caps a grade.
    pub shuts_out: bool,
    /// The fault keeps this one page out of indexes, which costs by share and caps nothing.
    #[serde(skip)]
    pub loses_page: bool,
    /// Figures for rubrics that have thresholds of their own.
    #[serde(skip)]
    pub measures: Vec<(&'static str, f64)>,
    /// What would shut agents out if nearly every page had it, though one page may.
    #[serde(skip)]
    pub severe_if_site_wide: Option<&'static str>,
    /// What it sums up, if that is of several agents or paths. A waiver may cover some of them.
    #[serde(skip)]
    pub departures: Vec<Departure>,
}

/// From worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Verdict {
    Fail,
    Partial,
    Pass,
}

#[derive(Clone, Debug)]
pub enum Skip {
    NotApplicable(String),
    Unmeasured(Gap),
}

impl Skip {
    /// Why a page that was read may have the fault, if that is the gap.
    pub(crate) fn undecided(&self) -> Option<&str> {
        match self {
            Self::Unmeasured(Gap::Undecided(why)) => Some(why),
            _ => None,
        }
    }
}

/// A judgement about one agent, or [`EVERYONE`], on one path.
#[derive(Clone, Debug)]
pub struct Departure {
    pub agent: String,
    pub path: String,
    pub judgement: Judgement,
}

/// A request and its reply, as in a report: what a person needs to see a result for themselves.
/// Text from the site is an excerpt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct Evidence {
    pub url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub browser_status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vendor: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub cause: Option<Cause>,
    /// The deciding line of robots.txt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// The header, tag or words that decided the result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(skip)]
    pub differences: Vec<Difference>,
    pub curl: String,
}

impl Judgement {
    pub fn pass(reason: impl Into<String>) -> Self {
        Self::new(Verdict::Pass, reason.into())
    }

    pub fn partial(reason: impl Into<String>) -> Self {
        Self::new(Verdict::Partial, reason.into())
    }

    pub fn fail(reason: impl Into<String>) -> Self {
        Self::new(Verdict::Fail, reason.into())
    }

    fn new(verdict: Verdict, reason: String) -> Self {
        Self {
            verdict,
            reason,
            evidence: Vec::new(),
            suspected: false,
            shuts_out: false,
            loses_page: false,
            measures: Vec::new(),
            severe_if_site_wide: None,
            departures: Vec::new(),
        }
    }

    pub fn with(mut self, evidence: Evidence) -> Self {
        self.evidence.push(evidence);
        self
    }

    pub fn measuring(mut self, name: &'static str, value: impl Into<f64>) -> Self {
        self.measures.push((name, value.into()));
        self
    }

    pub(crate) fn or_evidence(self, evidence: impl FnOnce() -> Evidence) -> Self {
        if self.evidence.is_empty() { self.with(evidence()) } else { self }
    }

    pub fn shutting_out(self, shuts_out: bool) -> Self {
        Self { shuts_out, ..self }
    }

    pub fn suspected_if(self, suspected: bool) -> Self {
        Self { suspected, ..self }
    }
}

impl From<Gap> for Skip {
    fn from(gap: Gap) -> Self {
        Self::Unmeasured(gap)
    }
}

impl Evidence {
    /// About what anyone gets at `url`.
    pub fn at(url: &Url, context: &Context) -> Self {
        Self { url: url.to_string(), curl: (context.curl)(url, None), ..Self::default() }
    }

    /// The request for a resource, and its reply.
    pub fn of(resource: &Resource, context: &Context) -> Self {
        let accept = resource.variant.accept().map(str::to_owned);
        let persona = Persona { accept, ..Persona::default() };
        let curl = (context.curl)(
            &resource.url,
            Some(&persona).filter(|persona| persona.accept.is_some()),
        );
        Self { curl, ..Self::at(&resource.url, context).answered(&resource.answer) }
    }

    /// A request that is more than a plain GET, and its reply.
    pub fn of_exchange(exchange: &Exchange, context: &Context) -> Self {
        let Exchange { request, answer } = exchange;
        let quoted = |text: &str| format!("'{}'", excerpt(text, 2048).replace('\'', r"'\''"));
        let mut evidence = Self::at(&request.url, context).answered(answer);
        match request.method {
            Method::Get | Method::Post => {}
            Method::Head => evidence.curl += " -I",
            other => evidence.curl += &format!(" -X {}", other.as_str()),
        }
        for (name, value) in &request.headers {
            // A session is over by the time anyone reads this, and differs at each grade.
            let value = if name.ends_with("session-id") { "SESSION" } else { value };
            evidence.curl += &format!(" -H {}", quoted(&format!("{name}: {value}")));
        }
        if let Some(body) = &request.body {
            evidence.curl += &format!(" --data-raw {}", quoted(body));
        }
        evidence
    }

    pub fn of_visit(page: &Visit, context: &Context) -> Self {
        Self::at(&page.url, context).answered(&page.answer)
    }

    /// Of a file that the survey read for itself: robots.txt, llms.txt or a sitemap.
    pub fn of_file(url: &Url, survey: &Survey, context: &Context) -> Self {
        let resource = survey.resources.get(url, Variant::Browser);
        resource.map_or_else(|_| Self::at(url, context), |resource| Self::of(resource, context))
    }

    pub(crate) fn answered(self, answer: &Answer) -> Self {
        let content_type =
            answer.reply.as_ref().ok().and_then(|reply| reply.header("content-type"));
        Self {
            browser_status: answer.status(),
            content_type: content_type.map(|text| excerpt(text, 100)),
            ..self
        }
    }

    pub fn of_trial(trial: &Trial, context: &Context) -> Self {
        let refusal = trial.agent.refusal();
        Self {
            url: trial.url.to_string(),
            agent: Some(trial.token.clone()),
            agent_status: trial.agent.status(),
            browser_status: trial.browser.as_ref().and_then(Answer::status),
            outcome: Some(trial.agent.outcome().label().to_owned()),
            vendor: refusal.and_then(|refusal| refusal.vendor).map(str::to_owned),
            text: refusal.and_then(|refusal| refusal.sign.clone()),
            curl: (context.curl)(&trial.url, Some(&trial.persona)),
            ..Self::default()
        }
    }

    pub fn by_rule(self, rule: Option<&Rule>) -> Self {
        Self { rule: rule.map(|rule| rule.text.clone()), line: rule.map(|rule| rule.line), ..self }
    }

    pub fn saying(self, text: &str) -> Self {
        Self { text: Some(excerpt(text, 300)), ..self }
    }
}

/// A path, short enough for a sentence.
pub(crate) fn shown(path: &str) -> String {
    excerpt(path, 120)
}
