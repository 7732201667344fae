//! Asks for one URL as an agent and as a browser, in turn, until it is plain whether the site
//! treats the two differently.

mod access;
mod content;
pub mod probes;

use std::net::IpAddr;
use std::sync::Arc;

use crawlsight_facts::page::ordinary::Layout;
use crawlsight_facts::parity::trial::{Access, Cause};
use crawlsight_facts::parity::{Difference, Noise, Side};
use crawlsight_facts::{Answer, Gap, Persona, Treatment, Trial};
use url::Url;

use crate::Fetcher;
use crate::fetch::link_guard::fetched_once;
use crate::fetch::personas::{borrowed, browser, neighbours, neutral_address, siblings};

/// How many neighbours a trial can use.
pub(crate) const NEIGHBOURS: usize = 80;
/// The turns after the first copy of each side. They do not alternate, or one bad server of two
/// behind a balancer would always fall to the same side.
#[rustfmt::skip]
const TURNS: [Side; 14] = {
    use Side::{Agent as A, Browser as B};
    [B, A, A, B, A, B, B, A, B, A, A, B, B, A]
};
/// Where the neutral addresses of the agent's copies start, apart from the browsers'.
const AGENTS_ADDRESSES: usize = 100;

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
    /// See [`crate::fetch::personas::neighbours`].
    pub neighbours: Vec<IpAddr>,
    /// See [`crate::fetch::personas::siblings`].
    pub siblings: Vec<IpAddr>,
    pub known: Known,
    /// Whether to compare the content of an agent that is admitted.
    pub compares: bool,
    /// Replays under the crawler's address spend its allowance at the origin. With this set there
    /// are none, and a rule about its address goes unseen.
    pub spares_address: bool,
    /// For a URL that the owner has not listed. A browser must then get an ordinary page, or the
    /// trial ends: a link may show bots a preview, and act for browsers alone.
    pub unlisted: Option<Arc<Layout>>,
}

/// Faults that an earlier trial proved, which one sighting is enough to uphold.
#[derive(Clone, Debug, Default)]
pub struct Known {
    pub refusal: Option<Cause>,
    pub differences: Option<(Vec<Difference>, Cause)>,
    pub shell: bool,
    /// The site is known to refuse some other agent or path.
    pub refuses_others: bool,
}

pub struct Concluded {
    pub trial: Trial,
    /// The URL's noise, with what this trial learnt.
    pub noise: Noise,
    /// The first browser copy, if this trial fetched it.
    pub baseline: Option<Answer>,
    /// How many fetches carried the crawler's address.
    pub under_address: u32,
    /// The URL is unlisted, and a browser got no ordinary page there.
    pub may_act: bool,
}

impl Request {
    /// Finds the addresses around the agent's, given which are the crawler's.
    pub fn survey_vicinity(&mut self, is_crawlers: impl Fn(IpAddr) -> bool) {
        if let Some(address) = self.persona.address {
            self.neighbours = neighbours(address, NEIGHBOURS, &is_crawlers);
            self.siblings = siblings(address, &is_crawlers);
        }
    }

    pub fn new(url: Url, token: &str, persona: Persona) -> Self {
        Self {
            url,
            token: token.to_owned(),
            persona,
            observed: None,
            baseline: None,
            noise: Noise::default(),
            neighbours: Vec::new(),
            siblings: Vec::new(),
            known: Known::default(),
            compares: true,
            spares_address: false,
            unlisted: None,
        }
    }
}

pub async fn run(fetcher: &Fetcher, request: Request) -> Concluded {
    let address = request.persona.address.filter(|_| !request.spares_address);
    let mut copies = Copies {
        fetcher,
        request: &request,
        control: None,
        agents: 0,
        browsers: 0,
        address,
        under_address: 0,
        may_act: false,
    };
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
            (access::reproduce(&mut copies, &agent, refusal).await, Err(unseen))
        }
        Treatment::Admitted(_) if !request.compares => {
            (Access::Admitted, Err(Gap::NotFetched("only access was being checked".into())))
        }
        Treatment::Admitted(_) => {
            (Access::Admitted, content::compare(&mut copies, &agent, &mut noise).await)
        }
    };
    let Copies { control: baseline, under_address, may_act, .. } = copies;
    let Request { url, token, persona, baseline: earlier, .. } = request;
    let browser = baseline.clone().or(earlier);
    Concluded {
        trial: Trial { url, token, persona, agent, browser, access, content },
        noise,
        baseline,
        under_address,
        may_act,
    }
}

/// Fetches the copies of one trial, each a little unlike the last.
struct Copies<'a> {
    fetcher: &'a Fetcher,
    request: &'a Request,
    control: Option<Answer>,
    agents: usize,
    browsers: usize,
    /// The crawler's, for as long as the fault may depend on it.
    address: Option<IpAddr>,
    under_address: u32,
    may_act: bool,
}

impl Copies<'_> {
    /// The first browser copy of this trial, which other trials can use as a baseline.
    async fn control(&mut self) -> Answer {
        if let Some(control) = &self.control {
            return control.clone();
        }
        let control = self.fetch(&self.browser_persona(0)).await;
        let is_no_page = |layout: &Arc<Layout>| !layout.is_ordinary_page(&control);
        self.may_act =
            control.is_admitted() && self.request.unlisted.as_ref().is_some_and(is_no_page);
        self.control.insert(control).clone()
    }

    async fn agent(&mut self) -> Answer {
        self.agent_from(self.address).await
    }

    /// Asks as the agent from another address. If that `shows_the_fault`, no later copy needs the
    /// crawler's. Gives whether none does.
    async fn try_from_elsewhere(&mut self, shows_the_fault: impl Fn(&Answer) -> bool) -> bool {
        if self.address.is_some() && shows_the_fault(&self.agent_from(None).await) {
            self.address = None;
        }
        self.address.is_none()
    }

    async fn agent_from(&mut self, address: Option<IpAddr>) -> Answer {
        self.agents += 1;
        self.under_address += u32::from(address.is_some());
        // The first shares the control's address, so that no split test by address parts the two.
        let neutral =
            neutral_address(if self.agents == 1 { 0 } else { AGENTS_ADDRESSES + self.agents });
        let persona = Persona {
            address: address.or(Some(neutral)),
            ..borrowed(&self.request.persona, self.agents)
        };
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
    async fn cause(&mut self, treated_as_agent: impl Fn(&Answer) -> bool) -> Cause {
        let agent = borrowed(&self.request.persona, 0);
        // From an address whose allowance no copy has spent.
        let plain = Persona {
            address: Some(neutral_address(2 * AGENTS_ADDRESSES)),
            ..self.browser_persona(0)
        };
        let variants = match self.address {
            Some(address) => vec![(Cause::Address, Persona { address: Some(address), ..plain })],
            None => vec![
                (Cause::UserAgent, Persona { user_agent: agent.user_agent, ..plain.clone() }),
                (Cause::Accept, Persona { accept: agent.accept, ..plain }),
            ],
        };
        self.under_address += u32::from(self.address.is_some());
        for (cause, persona) in variants {
            if treated_as_agent(&self.fetch(&persona).await) {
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
        match self.may_act {
            true => Answer::new(Err(fetched_once())),
            false => self.fetcher.get(&self.request.url, persona).await,
        }
    }
}
