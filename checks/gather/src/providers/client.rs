//! The only code that sends anything to a source: cached, paced, capped and tried again.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use crawlsight_config::Service;
use crawlsight_facts::outcome::exchange::{Method, Request};
use crawlsight_facts::text::excerpt;
use crawlsight_facts::{Answer, Gap, Persona};
use crawlsight_survey::providers::{
    Fault, ProviderReply, ProviderRequest, ProviderResult, Sourced, below,
};
use http::HeaderName;
use parking_lot::Mutex;
use tokio::time::Instant;
use url::Url;
use xxhash_rust::xxh3::xxh3_128;

use super::key::Key;
use super::{Contact, Entry, Inquiry, now};
use crate::fetch::address_guard;
use crate::fetch::network::{Call, Network, headers_of, set};
use crate::{Options, retry_after};

const MAX_BODY: usize = 4 << 20;
const MAX_REDIRECTS: usize = 3;
/// Before the second try and the third.
const BACK_OFF: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];
/// A source that asks for a longer pause is left alone until then, by later grades too.
const LONGEST_WAIT: Duration = Duration::from_secs(30);
const LONGEST_PAUSE: Duration = Duration::from_hours(24);

/// What all grades share of one source.
pub(super) struct ProviderState {
    name: &'static str,
    service: Service,
    network: Option<Network>,
    /// When the next request may start.
    pub next: Mutex<Instant>,
}

/// One grade's use of one source.
pub(super) struct ProviderClient<'a> {
    inquiry: &'a Inquiry<'a>,
    state: &'a ProviderState,
    /// The header's name, and what stands before the key in it.
    key_in: (&'static str, &'static str),
    /// The statuses beside 2xx that are answers.
    answers: &'static [u16],
    calls: AtomicUsize,
}

enum Failure {
    Permanent(String),
    /// With the pause that the source asked for.
    Transient(String, Option<Duration>),
}

impl ProviderState {
    pub fn new(name: &'static str, service: Service) -> Self {
        let timeout = service.timeout;
        let options = Options { timeout, max_body: MAX_BODY, offline: false, authorities: None };
        Self {
            name,
            service,
            network: Network::new(&options).ok(),
            next: Mutex::new(Instant::now()),
        }
    }
}

impl<'a> ProviderClient<'a> {
    pub fn new(inquiry: &'a Inquiry<'a>, state: &'a ProviderState) -> Self {
        let key_in = ("authorization", "Bearer ");
        Self { inquiry, state, key_in, answers: &[], calls: AtomicUsize::new(0) }
    }

    /// Sends the key alone in this header, whose name is in lower case, and not as a bearer token.
    pub fn with_key_in(self, header: &'static str) -> Self {
        Self { key_in: (header, ""), ..self }
    }

    /// Takes these statuses for answers too, as a 404 may be.
    pub fn taking(self, answers: &'static [u16]) -> Self {
        Self { answers, ..self }
    }

    pub fn service(&self) -> &'a Service {
        &self.state.service
    }

    /// A GET for JSON under the base URL.
    pub fn get(&self, segments: &[&str], query: &[(&str, &str)]) -> Request {
        let url = below(&self.service().url, segments, query);
        Request::new(Method::Get, &url).header("accept", "application/json")
    }

    /// `why` follows the source's name, as in "answered 500".
    pub fn gap(&self, why: &str) -> Gap {
        Gap::Withheld(format!("{} (`[sources.{}]`) {why}", self.service().title, self.state.name))
    }

    /// Only a reply that `read` takes is cached.
    pub async fn ask<T>(
        &self,
        request: Request,
        read: impl Fn(&ProviderReply) -> Result<T, Fault>,
    ) -> ProviderResult<T> {
        let Inquiry { providers, contact, deadline, .. } = self.inquiry;
        if providers.offline {
            return Err(self.gap("was not asked, since crawlsight is offline"));
        }
        let key = self.cache_key(&request);
        let lasts = providers.cache_for.as_secs();
        let kept = providers
            .cache
            .get(&key)
            .filter(|it| now() < it.expires.min(it.stored.saturating_add(lasts)));
        let value = match kept.and_then(|it| read(&ProviderReply::new(it.status, it.body)).ok()) {
            Some(value) => value,
            None if *contact == Contact::CacheOnly => {
                return Err(
                    self.gap("is not asked by the deploy gate, and has no reply in the cache")
                );
            }
            None => {
                let asking = tokio::time::timeout_at(*deadline, self.insist(&request, &read));
                let told = asking.await.unwrap_or_else(|_| Err(out_of_time()));
                let (ProviderReply { status, body, .. }, value) =
                    told.map_err(|why| self.gap(&why))?;
                providers
                    .cache
                    .put(&key, Entry { status, body, stored: now(), expires: now() + lasts });
                value
            }
        };
        let has_key = self.service().key.is_some() && self.may_have_key(&request.url);
        let key_header = has_key.then(|| format!("{}: {}", self.key_in.0, self.key_in.1));
        Ok(Sourced { value, asked: ProviderRequest { request, key_header } })
    }

    async fn insist<T>(
        &self,
        request: &Request,
        read: &impl Fn(&ProviderReply) -> Result<T, Fault>,
    ) -> Result<(ProviderReply, T), String> {
        let key = self.service().key.as_ref().map(|place| Key::read(place, self.state.name));
        let key = key.transpose().map_err(|why| format!("was not asked: {why}"))?;
        let (cache, pause_key) = (&self.inquiry.providers.cache, self.pause_key(&request.url));
        if let Some(pause) = cache.get(&pause_key).filter(|pause| now() < pause.expires) {
            return Err(pause.body);
        }
        let mut back_off = BACK_OFF.into_iter();
        loop {
            let (why, asked) = match self.attempt(request, key.as_ref(), read).await {
                Ok(told) => return Ok(told),
                Err(Failure::Permanent(why)) => return Err(why),
                Err(Failure::Transient(why, asked)) => (why, asked),
            };
            if let Some(pause) = asked.filter(|pause| *pause > LONGEST_WAIT) {
                let body = format!("{why}, and is left alone for as long as it asked");
                let expires = now() + pause.min(LONGEST_PAUSE).as_secs();
                cache.put(
                    &pause_key,
                    Entry { status: 429, body: body.clone(), stored: now(), expires },
                );
                return Err(body);
            }
            let usual = back_off.next();
            let until = Instant::now() + asked.or(usual).unwrap_or_default();
            {
                let mut next = self.state.next.lock();
                *next = until.max(*next);
            }
            if usual.is_none() || self.calls.load(Ordering::Relaxed) >= self.service().max_calls {
                return Err(why);
            }
        }
    }

    async fn attempt<T>(
        &self,
        request: &Request,
        key: Option<&Key>,
        read: &impl Fn(&ProviderReply) -> Result<T, Fault>,
    ) -> Result<(ProviderReply, T), Failure> {
        let scrubbed = |text: &str| key.map_or_else(|| text.to_owned(), |key| key.scrub(text));
        let answer = self.follow(request, key).await?;
        let reply = answer.reply.as_ref().map_err(|gap| match gap {
            // After a redirect, these may quote an address that the source chose.
            Gap::Unreachable(why) => {
                Failure::Transient(format!("could not be reached: {}", scrubbed(why)), None)
            }
            // It may still be at work on the request, and charge for it.
            Gap::Dropped(why) if why == Gap::TIMED_OUT => {
                Failure::Permanent("gave no reply within its `timeout`".into())
            }
            Gap::Dropped(why) => {
                Failure::Transient(format!("gave no reply: {}", scrubbed(why)), None)
            }
            other => Failure::Permanent(scrubbed(&format!("led elsewhere, and {other}"))),
        })?;
        let said = ProviderReply::new(reply.status, scrubbed(reply.captured_text()));
        let fault = match reply.body() {
            _ if !reply.is_success() && !self.answers.contains(&reply.status) => {
                Fault::Error(reply.status, said.complaint().unwrap_or_default())
            }
            Err(Gap::Cut) => return Err(Failure::Transient("cut its reply short".into(), None)),
            Err(gap) => Fault::Malformed(scrubbed(&gap.to_string())),
            Ok(_) => match read(&said) {
                Ok(value) => return Ok((said, value)),
                Err(fault) => fault,
            },
        };
        Err(failure(fault, key.is_some(), retry_after(&answer)))
    }

    async fn follow(&self, request: &Request, key: Option<&Key>) -> Result<Answer, Failure> {
        let mut url = request.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let answer = self.send(request, &url, key).await.map_err(Failure::Permanent)?;
            let reply = answer.reply.as_ref().ok();
            let next = reply.and_then(|reply| Some((reply.status, reply.redirect_target()?)));
            match next {
                Some((status, next)) if request.may_follow(status, &next) => url = next,
                _ => return Ok(answer),
            }
        }
        Err(Failure::Permanent("redirects without end; check its `url`".into()))
    }

    async fn send(
        &self,
        request: &Request,
        url: &Url,
        key: Option<&Key>,
    ) -> Result<Answer, String> {
        // The user chose the base URL. Any other came from a reply, and must be public.
        let is_outside = url.host() != self.service().url.host();
        let is_private = address_guard::literal_address(url).is_some_and(address_guard::is_private);
        if !matches!(url.scheme(), "http" | "https") || (is_outside && is_private) {
            return Err("led to an address that is not public".into());
        }
        let network = self.state.network.as_ref().ok_or("has no HTTP client")?;
        if self.calls.fetch_add(1, Ordering::Relaxed) >= self.service().max_calls {
            return Err("needs more requests than its `max_calls` allows".into());
        }
        self.turn().await?;
        let user_agent = self.inquiry.providers.user_agent.clone();
        let mut headers = headers_of(&Persona { user_agent, ..Persona::default() });
        for (name, value) in &request.headers {
            if let Ok(name) = name.parse() {
                set(&mut headers, name, Some(value));
            }
        }
        let (name, prefix) = self.key_in;
        if let Some(value) = key.filter(|_| self.may_have_key(url)).and_then(|it| it.header(prefix))
        {
            headers.insert(HeaderName::from_static(name), value);
        }
        let (target, request) = (url.clone(), Some(request));
        Ok(network
            .send(Call {
                url,
                target,
                headers,
                is_outside,
                max_body: MAX_BODY,
                request,
                stream: None,
                servers: None,
            })
            .await)
    }

    /// Requests are evenly spaced, which keeps a limit over any window.
    async fn turn(&self) -> Result<(), String> {
        loop {
            let turn = {
                let (mut next, now) = (self.state.next.lock(), Instant::now());
                if *next <= now {
                    *next = now + Duration::from_secs_f64(60.0 / self.service().per_minute);
                    return Ok(());
                }
                *next
            };
            if turn >= self.inquiry.deadline {
                return Err(out_of_time());
            }
            tokio::time::sleep_until(turn).await;
        }
    }

    fn may_have_key(&self, url: &Url) -> bool {
        url.origin() == self.service().url.origin()
    }

    fn cache_key(&self, request: &Request) -> String {
        let whole = serde_json::to_vec(request).unwrap_or_default();
        format!("{} {:032x}", self.state.name, xxh3_128(&whole))
    }

    fn pause_key(&self, url: &Url) -> String {
        format!("{} paused {}", self.state.name, url.origin().ascii_serialization())
    }
}

fn failure(fault: Fault, has_key: bool, pause: Option<Duration>) -> Failure {
    let (status, complaint) = match fault {
        Fault::Error(status, complaint) => (status, complaint),
        Fault::Malformed(why) => {
            return Failure::Permanent(format!("did not reply as documented: {why}"));
        }
    };
    // What a service says of a bad key often quotes part of it.
    let is_of_key =
        has_key && ["key", "token"].iter().any(|it| complaint.to_lowercase().contains(it));
    let saying = match complaint.is_empty() || is_of_key {
        true => String::new(),
        false => format!(": {}", excerpt(&complaint, 200)),
    };
    match status {
        402 | 429 if status == 402 || complaint.contains("quota") && pause.is_none() => {
            Failure::Permanent(format!("is over its quota ({status})"))
        }
        429 => Failure::Transient("is over its rate limit or quota (429)".into(), pause),
        403 if pause.is_some() => Failure::Transient("is over its rate limit (403)".into(), pause),
        // GitHub says so once the hour's requests are spent.
        403 if complaint.contains("rate limit") => {
            Failure::Permanent("is over its quota (403)".into())
        }
        401 | 403 if has_key => Failure::Permanent(format!("refused the key ({status})")),
        400 | 422 if is_of_key => {
            Failure::Permanent(format!("answered {status}, about the key or a token"))
        }
        401 => Failure::Permanent("wants a key (401); set its `key_env` or `key_file`".into()),
        408 | 500..=599 => Failure::Transient(format!("answered {status}{saying}"), pause),
        _ => Failure::Permanent(format!("answered {status}{saying}")),
    }
}

fn out_of_time() -> String {
    "did not answer within `sources.time_budget`".into()
}
