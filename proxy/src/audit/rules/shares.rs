//! A verified agent that loses most of its requests is in trouble, even if some get through.

use std::time::{Duration, SystemTime};

use ahash::HashMap;
use crawlsight_catalog::{Evidence, Judgement};
use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::text::excerpt;
use crawlsight_facts::{Answer, Refusal};

use super::refusals::looks_private;
use super::step::{Step, is_waived, keys};
use super::window::{Loss, Share, Window};
use super::{ACCESS, Effect, traffic};
use crate::audit::site_state::SiteState;
use crate::model::finding::{
    CloseCondition, Confidence, Finding, Key, PathId, folder_of, is_incidental,
};
use crate::model::observation::{AgentRequest, Via};

const SHORTEST_BURST: Duration = Duration::from_secs(3);
const LONGEST_BURST: Duration = Duration::from_secs(90);
/// An agent that leaves sooner was not kept waiting.
const LEAST_WAIT: Duration = Duration::from_secs(1);
/// Of one agent, in one slot of a window.
const TIMINGS_IN_A_FOLDER: u32 = 2;
const TIMINGS_ON_THE_SITE: u32 = 4;
/// Of one agent.
const MAX_WINDOWS: usize = 32;
const MAX_LOST_PATHS: usize = 1024;
/// Stands for the whole site where a folder is asked for.
const SITE: &str = "";

/// By token, so bounded by the registry. An agent that has lost nothing has no entry.
#[derive(Default)]
pub struct Shares(HashMap<String, Losses>);

#[derive(Default)]
struct Losses {
    /// For the site and for each folder with a loss, by the id that its finding would have.
    windows: HashMap<PathId, Window>,
    /// With whether the agent has been served there since.
    lost_paths: HashMap<PathId, bool>,
    /// The status and the wait of the last browser that was fetched as, where the agent loses.
    browser: Option<(u16, Option<Duration>)>,
}

/// Where a browser's result comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Witness {
    Fetch,
    Log,
}

impl Shares {
    /// Notes how a browser fared, for each agent that has losses.
    pub fn browser(&mut self, path: &str, is_served: bool, witness: Witness, at: SystemTime) {
        let scopes = [PathId::of_share(SITE), PathId::of_share(folder_of(path))];
        for Losses { windows, .. } in self.0.values_mut() {
            let is_near = windows.contains_key(&scopes[1]);
            for id in &scopes {
                let Some(slot) = windows.get_mut(id).and_then(|it| it.slot_before(at)) else {
                    continue;
                };
                slot.counts.browsers.note(is_served);
                if is_near && (witness == Witness::Log || !slot.has_edge_errors) {
                    slot.counts.browsers_near.note(is_served);
                }
            }
        }
    }

    /// A browser has been timed on a page that the agent did not wait for.
    pub fn browser_timed(&mut self, token: &str, path: &str, answer: &Answer, at: SystemTime) {
        self.browser(path, answer.is_admitted(), Witness::Fetch, at);
        if let (Some(losses), Ok(reply)) = (self.0.get_mut(token), answer.admitted()) {
            losses.browser = Some((reply.status, answer.first_byte));
        }
    }

    /// A replay got through, where others are refused every time.
    pub fn wavered(&mut self, token: &str, path: &str, at: SystemTime) {
        for scope in [SITE, folder_of(path)] {
            if let Some(slot) =
                self.window(token, PathId::of_share(scope)).and_then(|it| it.slot_before(at))
            {
                slot.counts.is_intermittent = true;
            }
        }
    }

    /// Whether a browser is to be timed on a page that the agent has just left.
    pub fn take_timing(&mut self, token: &str, path: &str, at: SystemTime) -> bool {
        let mut take = |scope, most| {
            self.window(token, PathId::of_share(scope)).is_some_and(|it| it.take_timing(at, most))
        };
        take(folder_of(path), TIMINGS_IN_A_FOLDER) && take(SITE, TIMINGS_ON_THE_SITE)
    }

    fn window(&mut self, token: &str, id: PathId) -> Option<&mut Window> {
        self.0.get_mut(token)?.windows.get_mut(&id)
    }
}

impl Losses {
    fn make_room(&mut self) {
        let folders = self.windows.iter().filter(|(id, _)| **id != PathId::of_share(SITE));
        if self.windows.len() > MAX_WINDOWS
            && let Some((&oldest, _)) = folders.min_by_key(|(_, window)| window.last_request())
        {
            self.windows.remove(&oldest);
        }
        if self.lost_paths.len() >= MAX_LOST_PATHS {
            self.lost_paths.clear();
        }
    }
}

/// How long losses may go on and still be a burst: a watch round and a half.
pub fn burst(site: &SiteState) -> Duration {
    (site.all_settings.audit.watch_every.min(LONGEST_BURST) * 3 / 2)
        .clamp(SHORTEST_BURST, LONGEST_BURST)
}

/// Counts a verified agent's request, and opens or closes what the count then shows.
pub fn requested(step: &mut Step, request: &AgentRequest) {
    let (token, path) = (request.token(), request.path());
    let loss = loss_of(step, request);
    if is_incidental(path) || (loss.is_none() && request.answer.outcome() != Outcome::Served) {
        return;
    }
    let (folder, burst, now) = (folder_of(path), burst(step.site), step.now);
    let is_open = [SITE, folder].map(|scope| step.rules.open.has(&key_of(token, scope)));
    if loss.is_none() && is_open == [false; 2] && !step.rules.shares.0.contains_key(token) {
        return;
    }
    let is_known = loss.is_some() && step.site.is_public(path);
    let is_listed = step.site.is_offered(path);
    let losses = step.rules.shares.0.entry(token.to_owned()).or_default();
    losses.make_room();
    let is_relapse = match loss {
        Some(_) => losses.lost_paths.insert(PathId::of(path), false) == Some(true),
        None => {
            losses.lost_paths.entry(PathId::of(path)).and_modify(|is_served| *is_served = true);
            false
        }
    };
    // Being served where it never lost says nothing of where it did.
    let is_telling = loss.is_some()
        || losses.windows.len() < 2
        || losses.windows.contains_key(&PathId::of_share(folder));
    let is_from_edge = matches!(request.via, Via::Log(line) if line.is_from_edge);
    for (scope, is_needed) in
        [(SITE, loss.is_some() || is_open[0]), (folder, is_known || is_open[1])]
    {
        if is_needed {
            losses
                .windows
                .entry(PathId::of_share(scope))
                .or_insert_with(|| Window::new(burst, now));
        }
        let Some(window) = losses.windows.get_mut(&PathId::of_share(scope)) else { continue };
        let slot = window.note(loss, ended_at(request));
        if is_listed {
            slot.counts.listed.note(loss.is_none());
        }
        slot.counts.is_intermittent |= is_relapse;
        slot.has_edge_errors |= is_from_edge && loss == Some(Loss::Error);
        if is_telling {
            window.note_for_recovery(loss.is_some(), now);
        }
    }
    match loss {
        Some(_) => report(step, request),
        None => [SITE, folder].into_iter().for_each(|it| close_if_over(step, &key_of(token, it))),
    }
}

/// The last of a recovery's requests may come before it has held for long enough.
pub fn tick(step: &mut Step) {
    let open = keys(step.rules.open.of_check(ACCESS).filter(|open| is_share(open)));
    open.iter().for_each(|key| close_if_over(step, key));
}

/// The open finding on a share that takes in `path`.
pub fn covering<'a>(step: &'a Step, token: &str, path: &str) -> Option<&'a Finding> {
    [SITE, folder_of(path)].into_iter().find_map(|it| step.rules.open.get(&key_of(token, it)))
}

/// Whether a refusal is one more of a share that is open.
pub fn accounts_for(step: &Step, token: &str, path: &str, refusal: &Refusal) -> bool {
    covering(step, token, path)
        .is_some_and(|open| refusal.may_be_passing() || outcome_of(open) == Some(refusal.outcome))
}

pub fn ended_at(request: &AgentRequest) -> SystemTime {
    let waited = request.answer.first_byte.filter(|_| matches!(request.via, Via::Proxy));
    request.at() + waited.unwrap_or_default()
}

fn loss_of(step: &Step, request: &AgentRequest) -> Option<Loss> {
    let (token, path, answer) = (request.token(), request.path(), &request.answer);
    let loss = match answer.outcome() {
        Outcome::Abandoned if answer.first_byte.is_none_or(|it| it >= LEAST_WAIT) => {
            Loss::Abandoned
        }
        Outcome::RateLimited => Loss::RateLimit,
        // A 4xx that is no refusal, such as 416, is about the request.
        Outcome::Error if !matches!(answer.refusal()?.status, Some(400..500)) => Loss::Error,
        Outcome::Blocked | Outcome::Challenged => Loss::Refusal,
        Outcome::Redirected if !answer.is_admitted() => Loss::Refusal,
        _ => return None,
    };
    let is_public = step.site.is_public(path);
    // A rate limit is no word on the URL, so it needs no sign that the page is there. But searches
    // and filters are limited on purpose.
    let may_be_page = is_public
        || answer.refusal().is_some_and(|it| {
            loss == Loss::RateLimit && !path.contains('?') && !looks_private(path, it)
        });
    let is_late = matches!(request.via, Via::Log(_))
        && step.rules.refusals.is_overtaken(token, path, false, request.at());
    let is_excused = traffic::is_closed_to_all(step, path, is_public)
        || is_waived(step.site, &Key::new(ACCESS, token, path), path, step.now);
    (may_be_page && !is_late && !is_excused).then_some(loss)
}

fn report(step: &mut Step, request: &AgentRequest) {
    let (token, path) = (request.token(), request.path());
    let (folder, now) = (folder_of(path), step.now);
    let [on_site, in_folder] = [SITE, folder].map(|scope| {
        step.rules.shares.window(token, PathId::of_share(scope)).and_then(|it| it.share())
    });
    let is_site_open = step.rules.open.has(&key_of(token, SITE));
    let (scope, share) = match (on_site, in_folder) {
        (Some(share), _) if is_site_open || !is_lost_in_one_folder(step, token) => (SITE, share),
        (_, Some(share)) if !is_site_open => (folder, share),
        _ => {
            if let Some(open) = covering(step, token, path).map(|open| open.key.clone()) {
                step.renew(&open, Confidence::Confirmed);
            }
            return;
        }
    };
    let (key, counts) = (key_of(token, scope), share.counts);
    let is_inside = |open: &Finding| scope == SITE || folder_of(open.target()) == scope;
    let is_new = !step.rules.open.has(&key);
    // A steady refusal is told better by the findings on its pages, which a recheck can close.
    let is_steady = !counts.is_intermittent
        && !counts.is_mostly(Loss::RateLimit)
        && !counts.is_mostly(Loss::Abandoned);
    let is_told = |open: &Finding| open.confidence == Confidence::Confirmed && is_inside(open);
    if is_new && is_steady && step.rules.open.of_agent(ACCESS, token).any(is_told) {
        return;
    }
    let browser = step.rules.shares.0.get(token).and_then(|losses| losses.browser);
    let trial = traffic::unreplayed(request);
    let evidence = step.site.judge(|context| Evidence::of_trial(&trial, context));
    let evidence = Evidence { browser_status: browser.map(|(status, _)| status), ..evidence };
    let reason = describe(request, scope, &share, browser.and_then(|(_, waited)| waited));
    let blame = request.answer.refusal().map(|refusal| refusal.blame()).unwrap_or_default();
    let judgement = Judgement::fail(reason + &blame).with(evidence).shutting_out(true);
    let closer = CloseCondition::Recovery;
    step.report(Finding::new(key.clone(), path, judgement, Confidence::Confirmed, closer));
    if !is_new || !step.rules.open.has(&key) {
        return;
    }
    step.rules.shares.window(token, key.path_id).into_iter().for_each(|it| it.await_recovery(now));
    let is_part = |open: &&Finding| {
        let is_alike = matches!(outcome_of(open), Some(Outcome::RateLimited | Outcome::Error))
            || outcome_of(open) == Some(request.answer.outcome());
        open.key != key && is_inside(open) && (is_share(open) || is_alike)
    };
    for part in keys(step.rules.open.of_agent(ACCESS, token).filter(is_part)) {
        step.close(&part, "it is now part of a finding about the agent's share of failed requests");
    }
    // If browsers are shut out too, the watch will say so and withdraw this.
    step.effects.push(Effect::WakeProber);
}

fn is_lost_in_one_folder(step: &Step, token: &str) -> bool {
    step.rules.shares.0.get(token).is_some_and(|losses| {
        let site = losses.windows.get(&PathId::of_share(SITE)).map_or(0, Window::lost);
        let mut folders = losses.windows.iter().filter(|(id, _)| **id != PathId::of_share(SITE));
        folders.any(|(_, folder)| 10 * folder.lost() >= 9 * site)
    })
}

fn close_if_over(step: &mut Step, key: &Key) {
    let now = step.now;
    if step.rules.open.has(key)
        && step.rules.shares.window(&key.agent, key.path_id).is_some_and(|it| it.has_recovered(now))
    {
        step.close(key, "the verified agent's requests get through again");
        // What it lost before must not open the finding again.
        if let Some(Losses { windows, .. }) = step.rules.shares.0.get_mut(&key.agent) {
            let is_site = key.path_id == PathId::of_share(SITE);
            windows.retain(|id, _| !is_site && ![key.path_id, PathId::of_share(SITE)].contains(id));
        }
    }
}

fn describe(
    request: &AgentRequest,
    scope: &str,
    Share { counts, lasted }: &Share,
    browser_waited: Option<Duration>,
) -> String {
    let (lost, all) = (counts.lost(), counts.lost() + counts.served);
    let place = match scope {
        SITE => String::new(),
        "/" => " for top-level pages".to_owned(),
        folder => format!(" under {}", excerpt(folder, 120)),
    };
    let kinds = ["met a rate limit", "got an error", "were refused", "were abandoned"];
    let kinds = counts.lost.iter().zip(kinds).filter(|(count, _)| **count > 0);
    let kinds: Vec<_> = kinds.map(|(count, kind)| format!("{count} {kind}")).collect();
    let last = match (request.answer.refusal(), request.answer.first_byte) {
        (Some(refusal), _) => format!("got {refusal}"),
        (None, Some(waited)) => format!("had no answer after {:.1} s", waited.as_secs_f64()),
        (None, None) => "left before it had an answer".to_owned(),
    };
    let browser = browser_waited.filter(|_| counts.lost[Loss::Abandoned as usize] > 0);
    let browser =
        browser.map(|it| format!(", and a browser is served in {:.2} s", it.as_secs_f64()));
    format!(
        "{} lost {lost} of {all} requests ({}%){place} in {} s: {}. The last {last}{}",
        request.token(),
        100 * u64::from(lost) / u64::from(all),
        lasted.as_secs(),
        kinds.join(", "),
        browser.unwrap_or_default(),
    )
}

fn is_share(finding: &Finding) -> bool {
    matches!(finding.closer, CloseCondition::Recovery)
}

pub fn outcome_of(finding: &Finding) -> Option<Outcome> {
    Outcome::from_label(finding.evidence.first()?.outcome.as_deref()?)
}

fn key_of(token: &str, scope: &str) -> Key {
    Key { check: ACCESS.to_owned(), agent: token.to_owned(), path_id: PathId::of_share(scope) }
}
