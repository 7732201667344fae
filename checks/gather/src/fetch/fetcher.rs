//! The only code that asks a site for anything.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use crawlsight_facts::formats::robots::Robots;
use crawlsight_facts::http::side_effects::{acts, has_effect};
use crawlsight_facts::outcome::exchange::Request;
use crawlsight_facts::outcome::{Outcome, file};
use crawlsight_facts::text::excerpt;
use crawlsight_facts::{Answer, Gap, Persona};
use crawlsight_survey::crawl::resource::{Resource, Variant};
use http::HeaderName;
use http::header::{ACCEPT_ENCODING, CACHE_CONTROL, HOST, USER_AGENT};
use tokio::sync::Semaphore;
use url::{Position, Url};

use crate::fetch::byte_budget::{ByteBudget, Use};
use crate::fetch::link_guard::LinkGuard;
use crate::fetch::mark::{MARK_HEADER, MarkKey};
use crate::fetch::memo::Memo;
use crate::fetch::network::{Call, HeldStream, Network, headers_of, set};
use crate::fetch::pace::out_of_time;
use crate::fetch::personas::{self, BORROWED_NAME_MARK};
use crate::fetch::recording::Recorder;
use crate::fetch::{address_guard, peer_policy};
use crate::{Options, Pace, Route, SetupError, retry_after};

const FORWARDED_FOR: HeaderName = HeaderName::from_static("x-forwarded-for");
const FORWARDED_PROTO: HeaderName = HeaderName::from_static("x-forwarded-proto");
/// The query key that keeps a probe out of the cache entries that people are served from.
const CACHE_KEY: &str = "csight";
/// RFC 9309 asks for five.
const MAX_REDIRECTS: usize = 5;
const PAUSE_AFTER_429: Duration = Duration::from_millis(1500);
const PAUSE_AFTER_202: Duration = Duration::from_secs(1);
/// A site that asks for a longer pause is not asked again.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// Answers in place of the network.
pub type Canned = Arc<dyn Fn(&Url, &Persona) -> Answer + Send + Sync>;

/// Answers the requests that are more than a plain GET, each at the URL that it has come to.
pub type CannedExchanges = Arc<dyn Fn(&Url, &Request) -> Answer + Send + Sync>;

/// Cheap to clone: clones share their connections.
#[derive(Clone)]
pub struct Fetcher {
    route: Arc<Route>,
    transport: Transport,
    pace: Arc<dyn Pace>,
    max_body: usize,
    offline: bool,
    bypasses_caches: bool,
    memo: Option<Arc<Memo>>,
    recorder: Option<Arc<Recorder>>,
    /// What to send in place of a plain GET.
    request: Option<Arc<Request>>,
    stream: Option<Arc<HeldStream>>,
    guest_rules: Option<Arc<Robots>>,
    mark_key: Arc<MarkKey>,
    limits: Option<Arc<GradeLimits>>,
    wanted_as: Use,
}

/// What all fetches of one grade keep to.
pub(crate) struct GradeLimits {
    pub bytes: ByteBudget,
    pub links: LinkGuard,
    in_flight: Semaphore,
    max_body: usize,
}

#[derive(Clone)]
enum Transport {
    Network(Arc<Network>),
    Canned(Canned, Option<CannedExchanges>),
}

/// How far redirects may lead.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    Site,
    /// To other hosts too, if they are public.
    Anywhere,
    /// The URL may be anywhere, and no redirect is followed.
    Nowhere,
}

impl Fetcher {
    /// A rustls crypto provider must be installed before the first fetch.
    pub fn new(route: Route, options: &Options, pace: Arc<dyn Pace>) -> Result<Self, SetupError> {
        Ok(Self::over(Transport::Network(Arc::new(Network::new(options)?)), route, options, pace))
    }

    pub fn canned(answers: Canned, route: Route, options: &Options, pace: Arc<dyn Pace>) -> Self {
        Self::over(Transport::Canned(answers, None), route, options, pace)
    }

    /// Gives a canned fetcher its answers to requests that are more than a plain GET.
    pub fn exchanging(mut self, answers: CannedExchanges) -> Self {
        if let Transport::Canned(_, exchanges) = &mut self.transport {
            *exchanges = Some(answers);
        }
        self
    }

    fn over(transport: Transport, route: Route, options: &Options, pace: Arc<dyn Pace>) -> Self {
        let (route, max_body, offline) = (Arc::new(route), options.max_body, options.offline);
        Self {
            route,
            transport,
            pace,
            max_body,
            offline,
            bypasses_caches: false,
            memo: None,
            recorder: None,
            request: None,
            stream: None,
            guest_rules: None,
            mark_key: Arc::new(MarkKey::random()),
            limits: None,
            wanted_as: Use::Page,
        }
    }

    pub fn route(&self) -> &Route {
        &self.route
    }

    pub fn paced(&self, pace: Arc<dyn Pace>) -> Self {
        Self { pace, ..self.clone() }
    }

    pub fn routed(&self, route: Route) -> Self {
        Self { route: Arc::new(route), ..self.clone() }
    }

    pub fn capped(&self, max_body: usize) -> Self {
        Self { max_body, ..self.clone() }
    }

    /// Gives each fetch a query key of its own.
    pub fn bypassing_caches(&self) -> Self {
        Self { bypasses_caches: true, ..self.clone() }
    }

    /// Signs each fetch's mark with a key that the proxy and the log readers know.
    pub fn marking(&self, key: MarkKey) -> Self {
        Self { mark_key: Arc::new(key), ..self.clone() }
    }

    pub fn mark_key(&self) -> &MarkKey {
        &self.mark_key
    }

    /// For one grade, with so many fetches at once over this fetcher and its clones.
    pub(crate) fn for_a_grade(&self, in_flight: usize) -> (Self, Arc<GradeLimits>) {
        let limits = Arc::new(GradeLimits {
            bytes: ByteBudget::new(self.max_body),
            links: LinkGuard::default(),
            in_flight: Semaphore::new(in_flight),
            max_body: self.max_body,
        });
        (Self { limits: Some(limits.clone()), ..self.clone() }, limits)
    }

    pub(crate) fn wanting(&self, wanted_as: Use) -> Self {
        Self { wanted_as, ..self.clone() }
    }

    /// None outside a grade.
    pub(crate) fn link_guard(&self) -> Option<&LinkGuard> {
        self.limits.as_ref().map(|limits| &limits.links)
    }

    /// Whether a URL has had the one fetch that a grade allows it.
    pub(crate) fn has_spent(&self, url: &Url) -> bool {
        self.link_guard().is_some_and(|guard| guard.is_spent(url))
    }

    pub fn recording(&self, recorder: Arc<Recorder>) -> Self {
        Self { recorder: Some(recorder), ..self.clone() }
    }

    pub(crate) fn recorder(&self) -> Option<&Recorder> {
        self.recorder.as_deref()
    }

    /// What a canned fetcher has for a URL, with no regard to its route. None for a real one.
    pub(crate) fn canned_answer(&self, url: &Url) -> Option<Answer> {
        match &self.transport {
            Transport::Canned(answers, _) => Some(answers(url, &Persona::default())),
            Transport::Network(_) => None,
        }
    }

    /// Asks for each URL once per persona, with one more try after a 202, a 429 or an error.
    pub(crate) fn remembering(&self) -> Self {
        Self { memo: Some(Arc::default()), ..self.clone() }
    }

    /// Keeps open the event stream that a request opens, and looks there for the reply to a message
    /// that was only accepted. MCP's first transport works so.
    pub(crate) fn holding_stream(&self) -> Self {
        Self { stream: Some(Arc::default()), ..self.clone() }
    }

    /// Lets the remembered answers that match be asked for again, if that is safe.
    pub(crate) fn forget(&self, matches: impl Fn(&Url, &Answer) -> bool) {
        if let Some(memo) = &self.memo {
            memo.retain(|url, answer| !matches(url, answer) || self.has_spent(url));
        }
    }

    /// Keeps only the start of what is remembered of a URL whose facts have been taken.
    pub(crate) fn let_go(&self, url: &Url) {
        if let Some(memo) = &self.memo {
            memo.let_go(url);
        }
    }

    /// For somebody else's site: every fetch is a plain GET under crawlsight's own name, of a path
    /// that `robots` allows it.
    pub fn for_peer(&self, robots: Arc<Robots>) -> Self {
        Self { guest_rules: Some(robots), ..self.clone() }
    }

    /// Whether the time budget has run out.
    pub fn is_out_of_time(&self) -> bool {
        self.pace.deadline().is_some_and(|deadline| deadline <= tokio::time::Instant::now())
    }

    /// None without a time budget.
    pub(crate) fn time_left(&self) -> Option<Duration> {
        Some(self.pace.deadline()?.saturating_duration_since(tokio::time::Instant::now()))
    }

    /// Asks the site for one of its URLs.
    pub async fn get(&self, url: &Url, persona: &Persona) -> Answer {
        self.ask(url, persona, false).await
    }

    /// As [`Fetcher::get`], with one more header, or another value of one.
    pub async fn get_with(
        &self,
        url: &Url,
        persona: &Persona,
        (name, value): (&str, &str),
    ) -> Answer {
        let request = Request::new(crawlsight_facts::outcome::exchange::Method::Get, url)
            .header("accept", persona.accept.as_deref().unwrap_or("*/*"))
            .header(name, value);
        Self { request: Some(Arc::new(request)), ..self.clone() }.get(url, persona).await
    }

    /// Follows redirects within the site. Gives the last URL asked for, and its answer.
    pub async fn follow(&self, url: &Url, persona: &Persona) -> (Url, Answer) {
        let Resource { url, answer, .. } = self.follow_redirects(url, persona, Reach::Site).await;
        (url, answer)
    }

    /// Like [`Fetcher::follow`], and on to other hosts that are public.
    pub async fn follow_anywhere(&self, url: &Url, persona: &Persona) -> (Url, Answer) {
        let Resource { url, answer, .. } =
            self.follow_redirects(url, persona, Reach::Anywhere).await;
        (url, answer)
    }

    /// Sends a request to the site or to another public host.
    pub(crate) async fn exchange(&self, request: &Request) -> Answer {
        let sender = Self { request: Some(Arc::new(request.clone())), ..self.clone() };
        let persona = Persona { accept: None, ..personas::browser(0, None) };
        sender.follow_redirects(&request.url, &persona, Reach::Anywhere).await.answer
    }

    pub(crate) async fn follow_redirects(
        &self,
        asked: &Url,
        persona: &Persona,
        reach: Reach,
    ) -> Resource {
        let root = &self.route.root();
        let is_listed_here = self.route.is_own(asked) || !self.route.is_to_origin();
        let mut on_site = reach == Reach::Site || (is_listed_here && self.route.keeps(root, asked));
        let mut url = asked.clone();
        let ended = |url, redirects, answer| Resource {
            asked: asked.clone(),
            url,
            redirects,
            variant: Variant::Browser,
            answer,
        };
        for redirects in 0..=MAX_REDIRECTS {
            let answer = self.ask(&url, persona, !on_site).await;
            let Some(mut next) = answer.admitted().ok().and_then(|reply| reply.redirect_target())
            else {
                return ended(url, redirects, answer);
            };
            let stays = |request: &Arc<Request>| {
                !request.may_follow(answer.status().unwrap_or_default(), &next) || acts(&next)
            };
            if reach == Reach::Nowhere || self.request.as_ref().is_some_and(stays) {
                return ended(url, redirects, answer);
            }
            if has_effect(&next) && !acts(asked) {
                let why = "it redirects to what looks like an action, and a grade changes nothing";
                return ended(url, redirects, Answer::new(Err(Gap::NotFetched(why.into()))));
            }
            next.set_fragment(None);
            // A staging copy may redirect to the production host.
            let is_mapped =
                self.route.is_alias(&next) && self.route.listed(&next).as_ref() != Some(&url);
            if on_site && (is_mapped || self.route.drops_port(&next)) {
                next = self.route.listed(&next).unwrap_or(next);
            }
            on_site = self.route.keeps(if on_site { &url } else { root }, &next);
            if !on_site && reach == Reach::Site {
                return ended(url, redirects, answer);
            }
            self.link_guard().inspect(|guard| guard.note_redirect(&url, &next));
            url = next;
        }
        let endless = format!("the redirects did not end within {MAX_REDIRECTS} steps");
        ended(url, MAX_REDIRECTS, Answer::new(Err(Gap::Withheld(endless))))
    }

    async fn ask(&self, url: &Url, persona: &Persona, is_outside: bool) -> Answer {
        if let Some(why) = self.bars(url).filter(|_| is_outside) {
            let host = excerpt(url.host_str().unwrap_or(url.scheme()), 100);
            return Answer::new(Err(Gap::NotFetched(format!("{host} {why}"))));
        }
        let own_name = match &self.guest_rules {
            Some(rules) => {
                match peer_policy::admit(rules, url, persona, is_outside, self.request.is_some()) {
                    Ok(persona) => Some(persona),
                    Err(gap) => return Answer::new(Err(gap)),
                }
            }
            None => None,
        };
        let persona = own_name.as_ref().unwrap_or(persona);
        let Some(memo) = &self.memo else { return self.send(url, persona, is_outside).await };
        let key = (url.clone(), persona.clone(), self.request.clone());
        // The one reply to a link stands for any other way of asking, but for Markdown.
        let takes_any = self.request.is_none() && !persona.names_markdown() && self.has_spent(url);
        let answer = memo.cell(key, takes_any);
        let patiently = || async {
            let first = self.send(url, persona, is_outside).await;
            let pause = pause_before_retry(&first, self.request.is_none());
            let Some(pause) = pause.filter(|_| !self.has_spent(url)) else {
                return first;
            };
            if matches!(self.transport, Transport::Network(_)) {
                let until = tokio::time::Instant::now() + pause;
                tokio::time::sleep_until(
                    self.pace.deadline().map_or(until, |deadline| deadline.min(until)),
                )
                .await;
            }
            let second = self.send(url, persona, is_outside).await;
            if matches!(second.reply, Err(Gap::NotFetched(_))) { first } else { second }
        };
        let answer = answer.get_or_init(patiently).await;
        // A page is judged by its status. Of anything else, a 202 does not say whether it exists.
        let is_page = matches!(self.wanted_as, Use::Sample | Use::Page);
        match is_pending(answer) && self.request.is_none() && !is_page {
            true => Answer::new(Err(file::pending())),
            false => answer.clone(),
        }
    }

    /// Why a URL on another host may not be fetched.
    fn bars(&self, url: &Url) -> Option<&'static str> {
        if self.offline {
            Some("is another host, and crawlsight is offline")
        } else if !matches!(url.scheme(), "http" | "https") {
            Some("is not a web address")
        } else {
            address_guard::literal_address(url)
                .is_some_and(address_guard::is_private)
                .then_some("is a private address")
        }
    }

    async fn send(&self, url: &Url, persona: &Persona, is_outside: bool) -> Answer {
        match &self.limits {
            Some(limits) if self.request.is_none() && limits.links.guards(url) => {
                // Only a whole reply can show that it is an ordinary page.
                let whole = self.capped(self.max_body.max(limits.max_body));
                limits.links.once(url, Box::pin(whole.transmit(url, persona, is_outside))).await
            }
            _ => self.transmit(url, persona, is_outside).await,
        }
    }

    async fn transmit(&self, url: &Url, persona: &Persona, is_outside: bool) -> Answer {
        let fetch = async {
            let _turn = match &self.limits {
                Some(limits) => limits.in_flight.acquire().await.ok(),
                None => None,
            };
            self.pace.admit(persona).await?;
            let answer = match &self.transport {
                Transport::Network(network) => {
                    self.over_network(network, url, persona, is_outside).await
                }
                Transport::Canned(answers, exchanges) => match (&self.request, exchanges) {
                    (None, _) => answers(url, persona),
                    (Some(request), Some(answers)) => answers(url, request),
                    (Some(_), None) => return Err(crate::fetch::recording::not_recorded()),
                },
            };
            if let Transport::Network(_) = self.transport {
                self.pace.observe(persona, &answer);
            }
            Ok(answer)
        };
        let fetched = match self.pace.deadline() {
            Some(deadline) => tokio::time::timeout_at(deadline, fetch)
                .await
                .unwrap_or_else(|_| Err(out_of_time())),
            None => fetch.await,
        };
        let answer = fetched.unwrap_or_else(|gap| Answer::new(Err(gap)));
        if let Some(recorder) = &self.recorder {
            recorder.record(url, persona, self.request.as_deref(), &answer);
        }
        match &self.limits {
            Some(limits) => limits.bytes.admit(answer, self.wanted_as),
            None => answer,
        }
    }

    async fn over_network(
        &self,
        network: &Network,
        url: &Url,
        persona: &Persona,
        is_outside: bool,
    ) -> Answer {
        let mut answer = network.send(self.call(url, persona, is_outside)).await;
        let mut tried = None;
        // A copy may object first to the port, and then to the name.
        for _ in 0..2 {
            let target = answer.admitted().ok().and_then(|reply| reply.redirect_target());
            let wanted = target.and_then(|target| self.route.host_wanted(url, &target));
            let Some(root) = wanted.filter(|it| !is_outside && tried.as_ref() != Some(it)) else {
                break;
            };
            if let Err(gap) = self.pace.admit(persona).await {
                return Answer::new(Err(gap));
            }
            let mut call = self.call(url, persona, false);
            set(&mut call.headers, HOST, Some(&root[Position::BeforeHost..Position::AfterPort]));
            set(&mut call.headers, FORWARDED_PROTO, Some(root.scheme()));
            answer = Box::pin(network.send(call)).await;
            tried = Some(root);
        }
        answer
    }

    fn call<'a>(&'a self, url: &'a Url, persona: &Persona, is_outside: bool) -> Call<'a> {
        let mut headers = headers_of(persona);
        for (name, value) in self.request.iter().flat_map(|request| &request.headers) {
            match name.parse::<HeaderName>() {
                Ok(name) if name == ACCEPT_ENCODING && value.is_empty() => {
                    drop(headers.remove(ACCEPT_ENCODING))
                }
                Ok(name) => set(&mut headers, name, Some(value)),
                Err(_) => {}
            }
        }
        let (mut target, host) =
            if is_outside { (url.clone(), None) } else { self.route.destination(url) };
        set(&mut headers, HOST, host.as_deref());
        if self.bypasses_caches {
            target
                .query_pairs_mut()
                .append_pair(CACHE_KEY, &format!("{:016x}", rand::random::<u64>()));
            // For a cache whose key leaves the query out.
            set(&mut headers, CACHE_CONTROL, Some("no-store"));
        }
        let is_for_origin = self.route.is_to_origin() && !is_outside;
        // Another host could use a true mark at the proxy, for a path of its choice.
        let key = if is_outside { &MarkKey::random() } else { &*self.mark_key };
        let mark = key.mark(target.path(), is_for_origin, SystemTime::now());
        set(&mut headers, MARK_HEADER, Some(&mark.to_string()));
        // Most access logs have no other header.
        if persona.user_agent.contains(BORROWED_NAME_MARK) {
            set(&mut headers, USER_AGENT, Some(&format!("{}.{mark}", persona.user_agent)));
        }
        if is_for_origin {
            let address = persona.address.unwrap_or_else(|| personas::neutral_address(0));
            set(&mut headers, FORWARDED_FOR, Some(&address.to_string()));
            set(&mut headers, FORWARDED_PROTO, Some(url.scheme()));
        }
        Call {
            url,
            target,
            headers,
            is_outside,
            max_body: self.max_body,
            request: self.request.as_deref(),
            stream: self.stream.as_deref(),
            servers: self.route.servers().filter(|_| !is_outside),
        }
    }
}

fn is_pending(answer: &Answer) -> bool {
    answer.outcome() == Outcome::Served && answer.status() == Some(202)
}

/// None unless the answer may be a passing fault, or is not yet the last word.
fn pause_before_retry(answer: &Answer, is_plain_get: bool) -> Option<Duration> {
    let usual = match (answer.outcome(), answer.status()) {
        _ if is_plain_get && is_pending(answer) => PAUSE_AFTER_202,
        (Outcome::RateLimited, _) => PAUSE_AFTER_429,
        (Outcome::Error, Some(502..=504)) => Duration::ZERO,
        _ => return None,
    };
    Some(retry_after(answer).unwrap_or(usual)).filter(|pause| *pause <= LONGEST_PAUSE)
}
