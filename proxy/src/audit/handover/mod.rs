//! A replica that does not lead a site counts its requests, and hands a bounded sample of them to
//! the leader. So one set of rules sees every replica's evidence, and only one replica fetches.

mod bodies;
mod evidence;
mod witnessed;

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;
use std::time::SystemTime;

use crawlsight_facts::Reply;
use crawlsight_facts::http::caching::is_fresh_for_anyone;
use crawlsight_facts::outcome::Outcome;
use http::Method;
use parking_lot::Mutex;

pub use evidence::{Evidence, PageCopy};

use super::site_state::SiteState;
use crate::model::finding::{Finding, PathId};
use crate::model::observation::{AgentRequest, Heard};
use crate::sinks::{JudgedCopy, Sink};
use crate::store::{SiteChannel, Ticket, Topic};
use crate::util::mask::mask_target;
use bodies::BodyAllowance;
use witnessed::Witnessed;

/// Of one agent, in one message. After these only its first request of each path and outcome goes.
const SAMPLE: usize = 256;
/// Of each kind of thing in a message.
const MAX_ITEMS: usize = 4096;
const MAX_BODY_BYTES: usize = 4 << 20;
const MAX_URL_BYTES: usize = 4096;

pub struct Handover {
    state: Arc<SiteState>,
    channel: SiteChannel,
    /// Shared with the same site under earlier settings.
    outbox: Arc<Mutex<Outbox>>,
}

#[derive(Default)]
struct Outbox {
    message: Message,
    allowance: BodyAllowance,
    /// Where agents have been refused lately. How browsers fare there is of interest.
    refused: HashSet<PathId>,
    /// Of the message before.
    ticket: Option<Ticket>,
}

#[derive(Default)]
struct Message {
    evidence: Evidence,
    /// By agent and identity.
    counts: HashMap<u64, usize>,
    distinct: HashSet<u64>,
    body_bytes: usize,
}

impl Handover {
    pub fn new(state: Arc<SiteState>, channel: SiteChannel, before: Option<&Self>) -> Self {
        Self { state, channel, outbox: before.map(|it| it.outbox.clone()).unwrap_or_default() }
    }

    /// Does nothing on the leader. Gives false if there was no room for the request.
    pub fn request(&self, request: &AgentRequest) -> bool {
        let (head, path, lease) = (&request.head, request.path(), &self.channel.lease);
        if lease.term().is_some() {
            return true;
        }
        let is_findable = self.is_findable(path);
        if (head.is_personal() && !is_findable) || path.len() > MAX_URL_BYTES {
            return false;
        }
        let Outbox { message, allowance, refused, .. } = &mut *self.outbox.lock();
        let (agent, outcome) = ((request.token(), request.identity), request.answer.outcome());
        if outcome.is_refusal() {
            if refused.len() >= MAX_ITEMS {
                refused.clear();
            }
            refused.insert(PathId::of(path));
        }
        let count = message.counts.entry(hash_of(agent)).or_default();
        *count += 1;
        let is_sampled = *count <= SAMPLE;
        // The rest of the room is for the samples, which hold any rare agent's requests.
        let room = if is_sampled { 2 * MAX_ITEMS } else { MAX_ITEMS };
        if message.evidence.requests.len() >= room
            || !(message.distinct.insert(hash_of((agent, path, outcome))) || is_sampled)
        {
            return false;
        }
        let heard = match (lease.judges(), is_sampled) {
            (true, _) => Heard::Afterwards,
            (false, true) => Heard::InSample,
            (false, false) => Heard::BeyondSample,
        };
        let body = public_page(request, is_findable).filter(|reply| {
            heard != Heard::Afterwards
                && message.body_bytes < MAX_BODY_BYTES
                && allowance.take(hash_of((agent, path)), reply.digest(), request.is_verified())
        });
        let length = body.map(Reply::length);
        message.body_bytes += length.unwrap_or(0);
        message.evidence.bodies.extend(body.map(|reply| reply.captured().bytes.clone()));
        let is_public = |target: &str| self.is_findable(target);
        message.evidence.requests.push(Witnessed::of(request, heard, length, &is_public));
        true
    }

    /// A browser's line in a log. Other people's paths stay here.
    pub fn browser(&self, path: &str, outcome: Outcome, at: SystemTime) {
        let Outbox { message, refused, .. } = &mut *self.outbox.lock();
        let (browsers, is_refused) =
            (&mut message.evidence.browsers, refused.contains(&PathId::of(path)));
        if browsers.len() < if is_refused { MAX_ITEMS } else { SAMPLE }
            && (is_refused || self.is_findable(path))
        {
            browsers.push((
                mask_target(path, &|it: &str| self.is_findable(it)).into_owned(),
                outcome,
                at,
            ));
        }
    }

    pub fn findings(&self, proved: impl Iterator<Item = Finding>) {
        self.outbox.lock().message.evidence.findings.extend(proved.map(|it| it.for_keeping()));
    }

    /// One message waits for the database at a time, so an outage takes no more memory than two.
    pub fn send_if_idle(&self) {
        let ticket = self.outbox.lock().ticket;
        if !ticket.is_some_and(|ticket| self.channel.is_pending(ticket)) {
            self.send();
        }
    }

    pub fn send(&self) {
        let (audit, lease) = (&self.state.all_settings.audit, &self.channel.lease);
        let mut evidence = {
            let outbox = &mut *self.outbox.lock();
            outbox
                .allowance
                .fill(audit.fetches_per_second / lease.others().max(1) as f64, audit.watch_every);
            std::mem::take(&mut outbox.message).evidence
        };
        if !lease.judges() {
            let leads = self.state.leads.take();
            evidence.suspects = leads.suspects;
            let good = leads.good.into_iter().take(MAX_ITEMS);
            evidence.good = good
                .map(|(id, lacks)| (id, lacks.iter().map(|it| it.check().into()).collect()))
                .collect();
        }
        if let Some(bytes) = Some(evidence).filter(|it| !it.is_empty()).and_then(|it| it.encode()) {
            self.outbox.lock().ticket = self.channel.send(Topic::Evidence, bytes);
        }
    }

    fn is_findable(&self, path: &str) -> bool {
        self.state.is_public(path) || self.state.public.is_led_to(path)
    }
}

impl Sink for Handover {
    fn copy(&self, JudgedCopy { at, agent, path, faults }: &JudgedCopy) {
        if self.channel.lease.term().is_some() || !self.state.is_offered(path) {
            return;
        }
        let Message { evidence, distinct, .. } = &mut self.outbox.lock().message;
        if evidence.copies.len() < MAX_ITEMS
            && distinct.insert(hash_of((&agent.token, path, faults)))
        {
            let faults = faults.iter().map(|check| (*check).to_owned()).collect();
            evidence.copies.push(PageCopy {
                at: *at,
                agent: agent.token.clone(),
                path: (*path).to_owned(),
                faults,
            });
        }
    }
}

/// The reply, if it is a whole page that anyone would have got.
fn public_page(request: &AgentRequest, is_findable: bool) -> Option<&Reply> {
    let (head, reply) = (&request.head, request.answer.served().ok()?);
    let is_anonymous = head.method == Method::GET && !head.has_cookie && !head.has_authorization;
    let is_public = is_findable || (head.url.query().is_none() && is_fresh_for_anyone(reply));
    (is_anonymous && is_public && reply.kind().is_page() && reply.gap().is_none()).then_some(reply)
}

fn hash_of(value: impl Hash) -> u64 {
    xxhash_rust::xxh3::Xxh3DefaultBuilder::new().hash_one(value)
}
