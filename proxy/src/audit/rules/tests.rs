//! Each test tells the rules a short story, on a clock of its own.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crawlsight_catalog::{Departure, EVERYONE, Judgement, Skip};
use crawlsight_config::{Overrides, Settings};
use crawlsight_facts::formats::robots::RobotsFile;
use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::parity::trial::{Access, Cause, Content};
use crawlsight_facts::{Answer, Capture, Gap, Persona, Reply, Trial};
use crawlsight_gather::Route;
use http::Method;

mod shares;

use super::*;
use crate::model::finding::FindingChange;
use crate::model::identity::{Credentials, Identity};
use crate::model::observation::{AgentRequest, LogLine, RequestHead, Skipped, Via};
use crate::util::clock::Time;

const AGENT: &str = "OAI-SearchBot";
const EDGE_LOG: Via =
    Via::Log(LogLine { is_from_edge: true, refused_by_edge: true, is_repeat: false, kind: None });
const NOTHING: [&str; 0] = [];

struct Story {
    rules: Rules,
    site: SiteState,
    now: SystemTime,
}

impl Story {
    fn new() -> Self {
        Self {
            rules: Rules::default(),
            site: site(""),
            now: UNIX_EPOCH + Duration::from_hours(500_000),
        }
    }

    /// Gives the effects that are no count, in words. An event takes a second.
    fn tell(&mut self, event: Event) -> Vec<String> {
        self.now += Duration::from_secs(1);
        let words = |effect| match effect {
            Effect::Publish(change) => match *change {
                FindingChange::Opened(it, _) => {
                    Some(format!("{} {} {}", it.confidence.label(), it.key.check, it.path))
                }
                FindingChange::Closed(it, _) => {
                    Some(format!("closed {} {}", it.key.check, it.path))
                }
                FindingChange::Forgotten(_)
                | FindingChange::Restored(_)
                | FindingChange::Updated(_) => None,
            },
            Effect::Compare(job) => Some(format!("compare {:?}", job.trigger)),
            Effect::WakeProber => Some("wake".into()),
            _ => None,
        };
        self.rules.apply(event, &self.site, self.now).into_iter().filter_map(words).collect()
    }

    fn answer(&self, path: &str, status: u16, body: &'static str) -> Answer {
        let (url, body) = (self.site.route().url(path), Capture { bytes: body.into(), gap: None });
        Answer::new(Ok(Reply::new(url, status, Default::default(), body)))
    }

    fn request(&self, via: Via, path: &str, status: u16) -> AgentRequest {
        let head = RequestHead {
            claim: self.site.all_settings.registry.by_user_agent(AGENT.as_bytes()).unwrap(),
            credentials: Credentials { address: None, at: self.now, signed: None },
            method: Method::GET,
            url: self.site.route().url(path),
            persona: Persona::default(),
            accept_encoding: Some("gzip".into()),
            is_relayed: false,
            has_cookie: false,
            has_authorization: false,
        };
        let answer = self.answer(path, status, "<p>Lamps</p>");
        AgentRequest {
            head,
            via,
            identity: Identity::Verified,
            answer,
            cost: Default::default(),
            heard: Default::default(),
        }
    }

    /// Only the home page is public.
    fn agent_gets(&mut self, via: Via, path: &str, status: u16) -> Vec<String> {
        let replay = self.site.is_public(path).then_some(()).ok_or(Skipped::NotPublic);
        self.tell(Event::Requested { request: &self.request(via, path, status), replay })
    }

    /// A browser is served, and the agent's name gets `status`.
    fn compared(&mut self, trigger: Trigger, path: &str, status: u16) -> Vec<String> {
        let agent = self.answer(path, status, "");
        let (access, content) = match agent.refusal() {
            Some(it) => (Access::Refused(it.clone(), Cause::UserAgent), Err(Gap::NoBody)),
            None => (Access::Admitted, Ok(Content::Same)),
        };
        let (url, browser) = (self.site.route().url(path), Some(self.answer(path, 200, "")));
        let (token, persona) = (AGENT.into(), Persona::default());
        let trial = Trial { url, token, persona, agent, browser, access, content };
        self.tell(Event::Compared { trial: &trial, trigger: &trigger })
    }

    fn recheck(&self) -> Trigger {
        Trigger::Recheck(Box::new(self.rules.open.all().next().unwrap().clone()))
    }

    fn robots(&mut self, status: u16, body: &'static str) -> Answer {
        let answer = self.answer("/robots.txt", status, body);
        let file = RobotsFile::read(answer.reply.as_ref().unwrap());
        self.site.change_snapshot(|snapshot| snapshot.robots.file = file);
        answer
    }
}

fn site(more: &str) -> SiteState {
    let text = format!("[[site]]\nname = 'shop'\norigin = 'http://127.0.0.1:3000'\n{more}");
    let settings = Settings::parse(&text, Path::new("test.toml"), &Overrides::default()).unwrap();
    let route = Route::direct(&settings.sites[0].origin, true);
    SiteState::new(Arc::new(settings), 0, route, Default::default(), Default::default())
}

#[test]
fn a_refusal_is_compared_then_opens_and_the_agents_own_success_closes_it() {
    for via in [Via::Proxy, EDGE_LOG] {
        let mut story = Story::new();
        assert_eq!(story.agent_gets(via, "/", 403), ["compare Verified"]);
        assert_eq!(story.compared(Trigger::Verified, "/", 403), ["confirmed agent-access /"]);
        assert_eq!(story.agent_gets(via, "/", 403), NOTHING);
        assert_eq!(story.agent_gets(via, "/", 200)[0], "closed agent-access /");
    }
}

#[test]
fn a_probe_only_suspects_and_cannot_weaken_what_is_confirmed() {
    let mut story = Story::new();
    assert_eq!(story.compared(Trigger::Watch, "/", 403), ["suspected agent-access /"]);
    assert_eq!(story.compared(Trigger::Verified, "/", 403), ["confirmed agent-access /"]);
    assert_eq!(story.compared(Trigger::Unverified, "/", 403), NOTHING);
    assert_eq!(story.compared(story.recheck(), "/", 403), NOTHING);
    assert_eq!(story.compared(story.recheck(), "/", 200), ["closed agent-access /"]);
}

#[test]
fn probes_that_fail_where_the_agent_passes_are_distrusted_for_six_hours() {
    let mut story = Story::new();
    story.compared(Trigger::Watch, "/", 403);
    let effects = story.agent_gets(Via::Proxy, "/", 200);
    assert_eq!(effects[..2], ["compare ProbeControl(\"agent-access\")", "closed agent-access /"]);
    story.compared(Trigger::ProbeControl(ACCESS), "/", 403);
    assert_eq!(story.compared(Trigger::Watch, "/", 403), NOTHING);
    story.now += Duration::from_hours(6);
    assert_eq!(story.compared(Trigger::Watch, "/", 403), ["suspected agent-access /"]);
}

#[test]
fn counted_refusals_open_with_no_replay_and_are_withdrawn_if_browsers_are_refused_too() {
    let by_log: fn(&mut Story) -> _ =
        |story| story.tell(Event::BrowserLogged { path: "/a", outcome: Outcome::Blocked });
    for browsers_fail in [by_log, |story| story.tell(Event::Unreachable { since: 0 })] {
        let mut story = Story::new();
        for status in [200, 403, 403] {
            assert_eq!(story.agent_gets(Via::Proxy, "/a", status), NOTHING);
        }
        assert_eq!(story.agent_gets(Via::Proxy, "/a", 403), ["confirmed agent-access /a", "wake"]);
        assert_eq!(browsers_fail(&mut story), ["closed agent-access /a"]);
    }
}

#[test]
fn a_late_line_in_a_log_does_not_undo_a_later_request() {
    let mut story = Story::new();
    let late = story.request(EDGE_LOG, "/", 200);
    story.now += Duration::from_secs(60);
    story.agent_gets(Via::Proxy, "/", 403);
    story.compared(Trigger::Verified, "/", 403);
    assert_eq!(story.tell(Event::Requested { request: &late, replay: Ok(()) }), NOTHING);
}

#[test]
fn a_finding_expires_unless_it_is_seen_again() {
    let mut story = Story::new();
    let most = story.site.all_settings.audit.findings_expire - Duration::from_secs(10);
    story.compared(Trigger::Verified, "/", 403);
    story.now += most;
    story.agent_gets(Via::Proxy, "/", 403);
    story.now += most;
    assert_eq!(story.tell(Event::Tick), NOTHING);
    story.now += most;
    assert_eq!(story.tell(Event::Tick), ["closed agent-access /"]);
}

#[test]
fn a_waiver_closes_a_finding_and_holds_until_it_expires() {
    let mut story = Story::new();
    story.compared(Trigger::Verified, "/", 403);
    story.site =
        site("[[site.waiver]]\ncheck = 'agent-access'\nreason = 'A test'\nexpires = 2027-06-01");
    assert_eq!(story.tell(Event::SettingsLoaded { stored: Vec::new() }), ["closed agent-access /"]);
    assert_eq!(story.compared(Trigger::Verified, "/", 403), NOTHING);
    story.now += Duration::from_hours(365 * 24);
    assert_eq!(story.compared(Trigger::Verified, "/", 403), ["confirmed agent-access /"]);
}

#[test]
fn a_key_page_that_cannot_be_judged_keeps_its_finding() {
    let mut story = Story::new();
    let mut judged =
        |departures| story.tell(Event::KeyPageJudged { check: "indexable", path: "/", departures });
    let noindex = Departure {
        agent: EVERYONE.into(),
        path: "/".into(),
        judgement: Judgement::fail("noindex"),
    };
    assert_eq!(judged(Ok(vec![noindex])), ["confirmed indexable /"]);
    assert_eq!(judged(Err(Skip::Unmeasured(Gap::NoBody))), NOTHING);
    assert_eq!(judged(Ok(Vec::new())), ["closed indexable /"]);
}

#[test]
fn robots_txt_that_fails_with_the_whole_site_is_a_fault_only_once_it_has_lasted() {
    let mut story = Story::new();
    let answer = &story.robots(503, "");
    let mut after = |seconds| {
        story.tell(Event::RobotsAnswered { answer, outage: Some(Duration::from_secs(seconds)) })
    };
    assert_eq!(after(9), NOTHING);
    assert_eq!(after(10), ["confirmed robots-health /robots.txt"]);
}

#[test]
fn disobedience_closes_when_robots_txt_allows_the_path() {
    let mut story = Story::new();
    story.robots(200, "User-agent: *\nDisallow: /cart");
    let request = story.request(Via::Proxy, "/cart", 200);
    assert_eq!(story.tell(Event::Crawled(&request.crawl())), ["confirmed robots-obeyed /cart"]);
    assert_eq!(story.tell(Event::RobotsRead), NOTHING);
    story.robots(200, "User-agent: *\nAllow: /");
    assert_eq!(story.tell(Event::RobotsRead), ["closed robots-obeyed /cart"]);
}

#[test]
fn a_finding_names_the_deploy_before_it_or_the_one_that_regressed_its_check() {
    let mut story = Story::new();
    let [first, second] = [1, 2].map(|id| Marker { id, version: "v".into(), at: Time(0) });
    let deploy = |story: &Story| story.rules.open.all().next().unwrap().deploy.clone().unwrap().id;
    story.tell(Event::Deployed(&first));
    story.compared(Trigger::Verified, "/", 403);
    story.tell(Event::Deployed(&second));
    for (check, id) in [(PARITY, 1), (ACCESS, 2)] {
        story.tell(Event::DeployRegressed { marker: &second, checks: &[check], since: 0 });
        assert_eq!(deploy(&story), id);
    }
}

#[test]
fn one_agent_has_a_hundred_refused_paths_at_most_and_a_secret_in_one_is_masked() {
    let mut story = Story::new();
    let opened = story.compared(Trigger::Verified, "/a?token=s3cret", 403);
    assert_eq!(opened, ["confirmed agent-access /a?token=…"]);
    (0..200).for_each(|nth| drop(story.compared(Trigger::Verified, &format!("/{nth}"), 403)));
    assert_eq!(story.rules.open.all().count(), 100);
}
