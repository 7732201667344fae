//! Replies with a good status that leave an agent without the page: a redirect loop, and a content
//! coding that it did not accept.

use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, SystemTime};

use crawlsight_catalog::{Evidence, Judgement, Mark};
use crawlsight_facts::http::body::unaccepted_coding;
use crawlsight_facts::http::kind::BodyKind;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::text::excerpt;
use crawlsight_facts::{Answer, Persona, Reply, Trial};
use crawlsight_gather::compare::Request;
use http::Method;
use url::Url;

use super::shares::outcome_of;
use super::step::{Step, keys};
use super::{ACCESS, Effect, Job, PARITY, Trigger, traffic};
use crate::model::finding::{CloseCondition, Confidence, Finding, Key, folder_of};
use crate::model::observation::{AgentRequest, Skipped};

/// Of one agent.
const MAX_HOPS: usize = 64;
const MAX_LOOP: usize = 5;
const MAX_URL_BYTES: usize = 2048;
/// Two redirects further apart than this may be from different releases.
const HOP_LIFE: Duration = Duration::from_secs(60);
/// An agent that keeps cookies is back with its cookie by then.
const TIME_TO_RETURN: Duration = Duration::from_secs(2);
/// The same, where it may be back through another replica, which has yet to say so.
const TIME_TO_HEAR: Duration = Duration::from_secs(10);
/// One that comes round so often without a cookie keeps none.
const ROUNDS: u32 = 3;

/// By token and confidence, so bounded by the registry.
#[derive(Default)]
pub struct Redirects(HashMap<(String, Confidence), VecDeque<Hop>>);

/// A redirect that an agent got, with nothing else from that URL since.
struct Hop {
    from: u64,
    to: u64,
    at: SystemTime,
    times: u32,
    /// How to ask again, if that is allowed.
    request: Option<Request>,
    /// A browser got out of the loop. It is reported once the agent has had time to do the same.
    finding: Option<Finding>,
}

impl Redirects {
    /// Whether the agent's redirects from the trial's URL are known to go round.
    pub fn go_round(&self, confidence: Confidence, trial: &Trial) -> bool {
        let hops = self.0.get(&(trial.token.clone(), confidence));
        hops.is_some_and(|hops| ends_in_a_loop(hops, id_of(&trial.url, &trial.persona)))
    }
}

/// Gives whether the reply, which the proxy saw admitted, was of no use to the agent.
pub fn requested(step: &mut Step, request: &AgentRequest, is_replayable: bool) -> bool {
    if request.head.method != Method::GET {
        return false;
    }
    let is_unusable = is_in_a_loop(step, request, is_replayable) || is_unreadable(step, request);
    if is_unusable {
        let is_open = step.rules.open.has(&Key::new(ACCESS, request.token(), request.path()));
        step.count(ACCESS, if is_open { Mark::Fail } else { Mark::Unmeasured });
        step.count(PARITY, Mark::Unmeasured);
    } else if request.answer.status() == Some(200) {
        close_if_served(step, request);
    }
    is_unusable
}

/// A browser that keeps cookies has followed the redirects that the agent goes round.
pub fn browser_followed(step: &mut Step, trial: &Trial, confidence: Confidence) {
    if trial.browser.as_ref().is_none_or(|browser| browser.served().is_err()) {
        return;
    }
    let (token, path) = (&trial.token, path_of(&trial.url));
    let reason = format!(
        "{token} is sent round a redirect loop at {}, where a browser that keeps cookies gets the page",
        excerpt(path, 120)
    );
    let evidence = step.site.judge(|context| Evidence::of_trial(trial, context));
    let judgement = Judgement::fail(reason).with(evidence).shutting_out(true);
    let key = Key::new(ACCESS, token, path);
    let hops = step.rules.redirects.0.get_mut(&(token.clone(), confidence));
    if let Some(hop) =
        hops.into_iter().flatten().find(|hop| hop.from == id_of(&trial.url, &trial.persona))
    {
        hop.finding = Some(Finding::new(key, path, judgement, confidence, CloseCondition::Page));
    }
    report_loops(step);
}

pub fn report_loops(step: &mut Step) {
    let is_shared = step.site.all_settings.store.url.is_some();
    let (now, wait) = (step.now, if is_shared { TIME_TO_HEAR } else { TIME_TO_RETURN });
    let is_stuck = |hop: &&mut Hop| {
        hop.times >= ROUNDS || now.duration_since(hop.at).is_ok_and(|it| it >= wait)
    };
    let hops = step.rules.redirects.0.values_mut().flatten();
    let due: Vec<_> = hops.filter(is_stuck).filter_map(|hop| hop.finding.take()).collect();
    due.into_iter().for_each(|finding| step.report(finding));
}

fn is_in_a_loop(step: &mut Step, request: &AgentRequest, is_replayable: bool) -> bool {
    let (token, url, now) = (request.token(), &request.head.url, step.now);
    let target = request.answer.reply.as_ref().ok().and_then(|reply| reply.redirect_target());
    let Some(target) = target.filter(|_| url.as_str().len() <= MAX_URL_BYTES) else {
        arrived(step, request);
        return false;
    };
    let [from, to] = [url, &target].map(|url| id_of(url, &request.head.persona));
    let confidence = Trigger::of(request).confidence();
    let hops = step.rules.redirects.0.entry((token.to_owned(), confidence)).or_default();
    hops.retain(|hop| {
        hop.finding.is_some() || now.duration_since(hop.at).is_ok_and(|age| age < HOP_LIFE)
    });
    // The second step of a loop may have a new URL each time.
    let was_looping = ends_in_a_loop(hops, from);
    let earlier = hops.iter().position(|hop| hop.from == from).and_then(|at| hops.remove(at));
    let earlier = earlier.filter(|_| !request.head.has_cookie);
    let (times, finding) = earlier.map_or((1, None), |it| (it.times.saturating_add(1), it.finding));
    let replay = is_replayable.then(|| Request {
        observed: Some(status_of(&request.answer)),
        ..Request::new(url.clone(), token, request.head.persona.clone())
    });
    if hops.len() >= MAX_HOPS {
        hops.pop_front();
    }
    hops.push_back(Hop { from, to, at: now, times, request: replay, finding });
    let is_looping = ends_in_a_loop(hops, from);
    if !is_looping && !was_looping {
        return false;
    }

    // The public page where the loop starts may not be the URL that closes it.
    let leads_here = |hop: &&Hop| is_looping && chain(hops, hop.from).any(|it| it.from == from);
    let start = hops.iter().rev().filter(leads_here).find(|hop| hop.request.is_some());
    let start = start.filter(|hop| hop.finding.is_none()).and_then(|hop| hop.request.clone());
    let mut effect = Effect::Skip(Skipped::NothingToCompare);
    if let Some(request) = start {
        let key = Key::new(ACCESS, token, path_of(&request.url));
        let open = step.rules.open.get(&key);
        if open.is_some_and(|open| is_unusable(open) && open.confidence >= confidence) {
            step.renew(&key, confidence);
        } else {
            let trigger = Trigger::BrowserVisit(confidence);
            effect = Effect::Compare(Box::new(Job { request, trigger }));
        }
    }
    step.effects.push(effect);
    report_loops(step);
    true
}

/// The redirects that led to a reply of another kind have an end.
fn arrived(step: &mut Step, request: &AgentRequest) {
    let (token, confidence) = (request.token(), Trigger::of(request).confidence());
    let Some(hops) = step.rules.redirects.0.get_mut(&(token.to_owned(), confidence)) else {
        return;
    };
    let (mut ends, mut moved) = (vec![id_of(&request.head.url, &request.head.persona)], Vec::new());
    while let Some(end) = ends.pop() {
        hops.retain(|hop| {
            if hop.to == end && hop.from != end {
                ends.push(hop.from);
                moved
                    .extend(hop.request.iter().map(|it| Key::new(ACCESS, token, path_of(&it.url))));
            }
            hop.from != end && hop.to != end
        });
    }
    for key in moved {
        let open = step.rules.open.get(&key);
        if open.is_some_and(|open| is_unusable(open) && open.confidence <= confidence) {
            step.close(&key, "its redirects now lead the agent to a page");
        }
    }
}

fn chain(hops: &VecDeque<Hop>, start: u64) -> impl Iterator<Item = &Hop> {
    let from = |id: u64| hops.iter().find(|hop| hop.from == id);
    std::iter::successors(from(start), move |hop| from(hop.to)).take(MAX_LOOP + 1)
}

fn ends_in_a_loop(hops: &VecDeque<Hop>, start: u64) -> bool {
    let mut passed = Vec::new();
    chain(hops, start).any(|hop| {
        passed.push(hop.from);
        passed.contains(&hop.to)
    })
}

/// With the scheme, so that a redirect to https is no loop. With the client, since one that asks for
/// German and one that asks for English may each be sent to the other's URL.
fn id_of(url: &Url, Persona { user_agent, accept, language, .. }: &Persona) -> u64 {
    let mut hasher = DefaultHasher::new();
    (&url[..url::Position::AfterQuery], user_agent, accept, language).hash(&mut hasher);
    hasher.finish()
}

/// The rest of a redirect is not worth its room, and may hold a session.
fn status_of(answer: &Answer) -> Answer {
    let reply = answer.reply.as_ref().map_err(Clone::clone).map(|reply| {
        Reply::new(reply.url.clone(), reply.status, Default::default(), Default::default())
    });
    Answer::new(reply)
}

/// With no `Accept-Encoding`, a client takes any coding.
fn is_unreadable(step: &mut Step, request: &AgentRequest) -> bool {
    let (head, token, path) = (&request.head, request.token(), request.path());
    let (Ok(reply), Some(accepted)) = (request.answer.served(), &head.accept_encoding) else {
        return false;
    };
    let Some(coding) = unaccepted_coding(&reply.headers, accepted) else { return false };
    let is_to_be_read = matches!(reply.kind(), BodyKind::Html | BodyKind::Markdown)
        || (step.site.is_public(path) && !path.ends_with(".gz"));
    if reply.status != 200 || !is_to_be_read {
        return false;
    }
    let accepted = excerpt(accepted, 100);
    let asker = if head.is_relayed { "the proxy or CDN in front" } else { "it" };
    let reason = format!(
        "{token} is sent {} in the content coding {coding}, though {asker} accepts only \"{accepted}\"",
        excerpt(path, 120)
    );
    let trial = traffic::unreplayed(request);
    let mut evidence = step.site.judge(|context| Evidence::of_trial(&trial, context));
    evidence.curl += &format!(" -H 'Accept-Encoding: {}'", accepted.replace('\'', r"'\''"));
    let evidence = evidence.saying(&format!("Content-Encoding: {coding}"));
    // A CDN asks in its own name, and may undo the coding.
    let judgement =
        Judgement::fail(reason).with(evidence).shutting_out(true).suspected_if(head.is_relayed);
    let (key, confidence) = (Key::new(ACCESS, token, path), Trigger::of(request).confidence());
    step.report(Finding::new(key, path, judgement, confidence, CloseCondition::Page));
    step.effects.push(Effect::Skip(Skipped::NothingToCompare));
    true
}

/// A crawler is slow to come back to each page, so one that is mended speaks for its folder.
fn close_if_served(step: &mut Step, request: &AgentRequest) {
    let (token, path) = (request.token(), request.path());
    let confidence = Trigger::of(request).confidence();
    let can_close = |open: &&Finding| is_unusable(open) && open.confidence <= confidence;
    let Some(mended) = step.rules.open.get(&Key::new(ACCESS, token, path)).filter(can_close) else {
        return;
    };
    let is_alike = |open: &&Finding| {
        outcome_of(open) == outcome_of(mended) && folder_of(open.target()) == folder_of(path)
    };
    for key in keys(step.rules.open.of_agent(ACCESS, token).filter(can_close).filter(is_alike)) {
        step.close(&key, "the agent got a page there that it can use");
    }
}

/// A fetch that once showed the fault now gets a page that the agent could use.
pub fn mended(step: &mut Step, key: &Key) {
    if step.rules.open.get(key).is_some_and(is_unusable) {
        step.close(key, "a recheck found it fixed");
    }
}

pub fn is_unusable(finding: &Finding) -> bool {
    matches!(finding.closer, CloseCondition::Page)
}
