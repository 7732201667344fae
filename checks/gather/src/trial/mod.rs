//! Asks for one URL as an agent and as a browser, in turn, until it is plain whether the site
//! treats the two differently.

mod access;
mod content;

use std::net::IpAddr;

use crawlsight_facts::parity::{Difference, Noise};
use crawlsight_facts::trial::{Access, Cause};
use crawlsight_facts::{Answer, Gap, Persona, Treatment, Trial};
use url::Url;

use crate::Fetcher;
use crate::browsers::{borrowed, browser, neutral_address};

/// How many neighbours a trial can use.
pub const NEIGHBOURS: usize = 16;

#[derive(Clone, Debug)]
pub struct Request {
    pub url: Url,
    pub token: String,
    pub persona: Persona,
    /// What the agent itself was just given. Without it the trial starts with a probe.
    pub observed: Option<Answer>,
    /// A recent browser copy. It can clear the agent's copy, and never counts against it.
    pub baseline: Option<Answer>,
    pub noise: Noise,
    /// See [`crate::browsers::neighbours`].
    pub neighbours: Vec<IpAddr>,
    pub known: Known,
    /// Whether to compare the content of an agent that is admitted.
    pub compares: bool,
}

/// Faults that an earlier trial proved, which one sighting is enough to uphold.
#[derive(Clone, Debug, Default)]
pub struct Known {
    pub refusal: Option<Cause>,
    pub differences: Option<(Vec<Difference>, Cause)>,
    pub shell: bool,
}

pub struct Concluded {
    pub trial: Trial,
    /// The URL's noise, with what this trial learnt.
    pub noise: Noise,
    /// The first browser copy, if this trial fetched it.
    pub baseline: Option<Answer>,
}

impl Request {
    pub fn new(url: Url, token: &str, persona: Persona) -> Self {
        Self {
            url,
            token: token.to_owned(),
            persona,
            observed: None,
            baseline: None,
            noise: Noise::default(),
            neighbours: Vec::new(),
            known: Known::default(),
            compares: true,
        }
    }
}

pub async fn run(fetcher: &Fetcher, request: Request) -> Concluded {
    let mut copies = Copies { fetcher, request: &request, control: None, agents: 0, browsers: 0 };
    let mut noise = request.noise.clone();
    let agent = match &request.observed {
        Some(observed) => observed.clone(),
        None => {
            // A cache in front of the site must see the browser's request first.
            if request.baseline.is_none() {
                copies.control().await;
            }
            copies.agent().await
        }
    };
    let (access, content) = match &agent.treatment {
        Treatment::Unknown(gap) => (Access::Unknown(gap.clone()), Err(gap.clone())),
        Treatment::Refused(refusal) => {
            let unseen = Gap::Withheld(format!("{} got {refusal}", request.token));
            (access::reproduce(&mut copies, refusal).await, Err(unseen))
        }
        Treatment::Admitted(_) if !request.compares => {
            (Access::Admitted, Err(Gap::NotFetched("only access was in question".into())))
        }
        Treatment::Admitted(_) => {
            (Access::Admitted, content::compare(&mut copies, &agent, &mut noise).await)
        }
    };
    let baseline = copies.control;
    let Request { url, token, persona, baseline: earlier, .. } = request;
    let browser = baseline.clone().or(earlier);
    Concluded {
        trial: Trial { url, token, persona, agent, browser, access, content },
        noise,
        baseline,
    }
}

/// Fetches the copies of one trial, each a little unlike the last.
struct Copies<'a> {
    fetcher: &'a Fetcher,
    request: &'a Request,
    control: Option<Answer>,
    agents: usize,
    browsers: usize,
}

impl Copies<'_> {
    /// The first browser copy of this trial, which other trials can use as a baseline.
    async fn control(&mut self) -> Answer {
        if let Some(control) = &self.control {
            return control.clone();
        }
        let control = self.fetch(&self.browser_persona(0)).await;
        self.control.insert(control).clone()
    }

    async fn agent(&mut self) -> Answer {
        self.agents += 1;
        let mut persona = borrowed(&self.request.persona, self.agents);
        persona.address.get_or_insert(neutral_address(self.agents - 1));
        self.fetch(&persona).await
    }

    /// A browser from nowhere in particular.
    async fn distant_browser(&mut self) -> Answer {
        self.browsers += 1;
        self.fetch(&self.browser_persona(self.browsers)).await
    }

    /// A browser from next door to the agent, where its address is known.
    async fn neighbouring_browser(&mut self) -> Answer {
        let neighbour = self.request.neighbours.get(self.browsers).copied();
        self.browsers += 1;
        let mut persona = self.browser_persona(self.browsers);
        persona.address = neighbour.or(persona.address);
        self.fetch(&persona).await
    }

    /// Gives a browser one of the agent's traits at a time, until it is treated as the agent is.
    async fn cause(&self, treated_as_agent: impl Fn(&Answer) -> bool) -> Cause {
        let agent = borrowed(&self.request.persona, 0);
        let plain = self.browser_persona(0);
        let variants = [
            (Cause::UserAgent, Persona { user_agent: agent.user_agent, ..plain.clone() }),
            (Cause::Accept, Persona { accept: agent.accept, ..plain.clone() }),
            (Cause::Address, Persona { address: agent.address.or(plain.address), ..plain.clone() }),
        ];
        for (cause, persona) in variants {
            if persona != plain && treated_as_agent(&self.fetch(&persona).await) {
                return cause;
            }
        }
        Cause::Unknown
    }

    fn browser_persona(&self, nth: usize) -> Persona {
        let persona = browser(nth, self.request.persona.language.as_deref());
        Persona { address: Some(neutral_address(nth)), ..persona }
    }

    async fn fetch(&self, persona: &Persona) -> Answer {
        self.fetcher.get(&self.request.url, persona).await
    }
}
