use crawlsight_facts::text::excerpt;
use crawlsight_facts::text::words::{denies, has_word, key, words};
use crawlsight_survey::Survey;
use crawlsight_survey::topics::api::{Api, example_call};
use url::Url;

use super::is_open;
use super::prose::{all_read, mentioning, texts};
use crate::checks::api::require_own;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "api-onboarding",
    revision: 2,
    title: "The docs lead from sign-up to a first call, with no person in the way",
    why: "An agent's work stops at any step that needs a person at your end.",
    fails: r#"The docs say "Contact sales to get an API key.""#,
    passes: r#"The quickstart links to `/signup`, says "Create an API key in the dashboard", and shows a whole `curl` request."#,
    fix: "Write a quickstart that links to a self-serve sign-up, says how to create a key, and shows one whole request. Reading the docs is a heuristic, for English.",
    spec: "https://diataxis.fr/tutorials/",
    draft: true,
    run: Run::Site(judge),
};

#[rustfmt::skip]
const KEYS: [&str; 10] = [
    "api key", "api-key", "api token", "access token", "secret key", "client secret", "credential", " a key",
    "your key", " a token",
];
#[rustfmt::skip]
const GETTING: [&str; 14] = [
    "create", "generate", "get", "copy", "obtain", "find", "grab", "issue", "issues", "issued", "receive",
    "returns", "dashboard", "console",
];
const GATES: [&str; 8] =
    ["contact", "sales", "waitlist", "approval", "approved", "apply", "manager", "invitation"];
const SIGN_UPS: [&str; 7] = [
    "signup",
    "register",
    "createaccount",
    "createanaccount",
    "createafreeaccount",
    "getanapikey",
    "getapikey",
];

/// Where a step is told, and in which words.
type Step<'a> = Option<(&'a Url, String)>;

fn judge(survey: &Survey, context: &Context) -> Judged {
    let sign = require_own(survey, context)?;
    let call = texts(survey)
        .into_iter()
        .find_map(|(url, text)| Some((url, example_call(text, url)?.into())));
    let (key, gate) = keys(survey);
    let mut steps = vec![("a first call", call)];
    if !is_open(survey) {
        steps.splice(
            ..0,
            [("a self-serve sign-up", sign_up(survey)), ("how to get a key", key.clone())],
        );
    }
    let names = |is_shown| {
        let names =
            steps.iter().filter(|(_, step)| step.is_some() == is_shown).map(|(name, _)| *name);
        names.collect::<Vec<_>>().join(", ")
    };
    let (shown, missing) = (names(true), names(false));
    let gate = gate.filter(|_| key.is_none() && !is_open(survey));
    if gate.is_none() && !missing.is_empty() {
        all_read(survey)?;
    }
    let judgement = match &gate {
        Some((_, words)) => {
            Judgement::fail(format!("a key takes a person: \"{}\"", excerpt(words, 120)))
        }
        None if missing.is_empty() => Judgement::pass(format!("the docs show {shown}")),
        None if shown.is_empty() => {
            Judgement::fail(format!("the docs that were read show none of: {missing}"))
        }
        None => {
            Judgement::partial(format!("the docs that were read show {shown}, but not {missing}"))
        }
    };
    let told = gate.into_iter().chain(steps.into_iter().filter_map(|(_, step)| step));
    let cite = |it: Judgement, (url, words): (&Url, String)| {
        it.with(Evidence::at(url, context).saying(&words))
    };
    Ok(told.fold(judgement, cite).or_evidence(|| sign))
}

/// The first sentence that says how to get a key oneself, and the first that says whom to ask.
fn keys(survey: &Survey) -> (Step<'_>, Step<'_>) {
    let sentences = mentioning(survey, &KEYS);
    let is_gate = |text: &str| {
        let asks = has_word(text, &GATES) || text.to_lowercase().contains("email us");
        let is_about_access =
            has_word(text, &GETTING) || has_word(text, &["request", "for", "need"]);
        let is_trouble =
            has_word(text, &["if", "lost", "compromised", "leaked", "higher", "enterprise"]);
        asks && is_about_access && !is_trouble && !denies(text, |word| GATES.contains(&word))
    };
    let is_way = |text: &str| {
        has_word(text, &GETTING)
            && !denies(text, |word| GETTING.contains(&word))
            && !is_gate(text)
            && !text.trim_start_matches('`').starts_with("GET ")
    };
    let find = |test: &dyn Fn(&str) -> bool| {
        sentences
            .iter()
            .find(|(_, text)| words(text).len() > 3 && test(text))
            .map(|(url, text)| (*url, text.to_string()))
    };
    (find(&is_way).or_else(|| self_registration(survey)), find(&is_gate))
}

fn self_registration(survey: &Survey) -> Step<'_> {
    let sign_in = &survey.derived::<Api>().sign_in;
    let block = sign_in
        .agent_auth
        .as_ref()
        .filter(|it| it.registration().is_some_and(|it| it.liveness.trouble().is_none()));
    let server = sign_in.server.as_ref().ok().filter(|server| server.takes_registrations);
    let holder = block.map(|it| &it.resource).or(server.map(|it| &it.resource))?;
    Some((&holder.url, "a client can register itself".into()))
}

fn sign_up(survey: &Survey) -> Step<'_> {
    let is_other = |text: &str| {
        has_word(text, &["newsletter", "webinar", "waitlist", "event", "events", "updates", "demo"])
    };
    let is_one = |text: &str| SIGN_UPS.contains(&key(text).as_str());
    let pages = survey
        .derived::<Api>()
        .docs
        .guides
        .iter()
        .filter_map(|it| Some((&it.reply.url, it.reply.page().ok()?)));
    let linked = pages.into_iter().find_map(|(url, page)| {
        let link = page.links.iter().take(2000).find(|link| {
            let last = link.url.path().trim_end_matches('/').rsplit('/').next().unwrap_or_default();
            (is_one(last) || is_one(&link.text))
                && !is_other(&link.text)
                && !is_other(link.url.path())
        })?;
        Some((url, link.url.to_string()))
    });
    let told = || {
        let sentences = mentioning(
            survey,
            &["sign up", "signup", "sign-up", "create an account", "create a free account"],
        );
        let is_way = |text: &str| {
            let says_where =
                text.contains("://") || has_word(text, &["free", "dashboard", "console"]);
            says_where
                && !is_other(text)
                && !has_word(text, &GATES)
                && !has_word(text, &["closed"])
                && !denies(text, |word| word.starts_with("sign") || word == "create")
        };
        sentences
            .into_iter()
            .find(|(_, text)| is_way(text))
            .map(|(url, text)| (url, text.to_owned()))
    };
    self_registration(survey).or(linked).or_else(told)
}
