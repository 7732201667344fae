//! Whether auth.md is there, and has the sections of its format.

use crawlsight_facts::Gap;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::text::words::{sentences, words};
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::capability::Capability;
use crawlsight_survey::crawl::resource::Resource;
use crawlsight_survey::topics::api::Api;
use crawlsight_survey::topics::api::sign_in::AuthMd;
use crawlsight_survey::topics::linked_docs::require_english;

use super::{OPEN, is_open};
use crate::check::judgement::shown;
use crate::checks::api::require_own;
use crate::checks::api::share::Share;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip, Verdict};

pub(super) const SPEC: &str = "https://github.com/workos/auth.md";

pub const PRESENT: Check = Check {
    id: "auth-md",
    revision: 2,
    title: "auth.md tells agents how to sign in",
    why: "It tells an agent, in one known place, how to get a credential.",
    fails: "The API needs a key, and `/auth.md` answers 404.",
    passes: "`/auth.md` explains how to register, get a token and send it.",
    fix: "Serve Markdown at /auth.md that says how an agent registers, gets a credential and uses it. Telling what it is about is a heuristic.",
    spec: SPEC,
    draft: true,
    run: Run::Site(present),
};

pub const STRUCTURE: Check = Check {
    id: "auth-md-structure",
    revision: 2,
    title: "auth.md has the sections of its format",
    why: "An agent looks for each step under the heading that the format gives it.",
    fails: "An English auth.md is one paragraph under one heading.",
    passes: "It has text under Discover, Pick a method, Register, Claim, Use the credential, Errors and Revocation.",
    fix: "Write these sections: Discover, Pick a method, Register, Claim, Use the credential, Errors, Revocation. Matching their headings is a heuristic.",
    spec: SPEC,
    draft: true,
    run: Run::Site(structure),
};

/// Each section, and the stems by which its heading is known.
const SECTIONS: [(&str, &[&str]); 7] = [
    ("Discover", &["discover"]),
    ("Pick a method", &["pick", "choos", "method", "select"]),
    ("Register", &["regist"]),
    ("Claim", &["claim"]),
    ("Use the credential", &["use", "using", "call"]),
    ("Errors", &["error"]),
    ("Revocation", &["revo"]),
];
const FEWEST_WORDS: usize = 4;
const CREDENTIALS: [&str; 7] =
    ["token", "credential", "key", "oauth", "bearer", "authorization", "regist"];

fn present(survey: &Survey, context: &Context) -> Judged {
    let sign_in = &survey.derived::<Api>().sign_in;
    let is_promised = sign_in.agent_auth.is_some();
    let is_absent = !matches!(sign_in.auth_md, Ok((_, Ok(_) | Err(Problem::Malformed(_)))));
    if is_absent && !is_promised && sign_in.refusals.is_empty() {
        require_own(survey, context)?;
        if is_open(survey) {
            return Err(Skip::NotApplicable(OPEN.into()));
        }
    }
    let (resource, file) = sign_in.auth_md.as_ref().map_err(Gap::clone)?;
    let path = shown(resource.asked.path());
    if file.as_ref().is_ok_and(|file| !tells_how(file)) {
        require_english(resource, "the words for credentials")?;
    }
    let judgement = match file {
        Ok(file) if tells_how(file) => Judgement::pass(format!("{path} tells how to sign in")),
        Ok(_) if Capability::Api.on(survey).is_present() || is_promised => Judgement::partial(
            format!("{path} is there, but says next to nothing about credentials"),
        ),
        Ok(_) => return Err(Skip::NotApplicable(format!("{path} is about something else"))),
        Err(Problem::Malformed(why)) => Judgement::fail(format!("{path} cannot be used: {why}")),
        Err(why) => Judgement::fail(format!("there is no {path}: {why}")),
    };
    Ok(judgement.with(Evidence::of(resource, context)))
}

/// The Markdown copy of a sign-in form has the same address.
fn tells_how(file: &AuthMd) -> bool {
    let words: Vec<_> = sentences(&file.text).take(2000).flat_map(words).collect();
    let named = CREDENTIALS.iter().filter(|stem| words.iter().any(|word| word.starts_with(*stem)));
    named.count() >= 2 && words.len() >= 12
}

/// For the checks that read the file.
pub(super) fn guide(survey: &Survey) -> Result<(&Resource, &AuthMd), Skip> {
    let sign_in = &survey.derived::<Api>().sign_in;
    let is_meant = |file: &AuthMd| {
        tells_how(file) || Capability::Api.on(survey).is_present() || sign_in.agent_auth.is_some()
    };
    match sign_in.auth_md.as_ref().map_err(Gap::clone)? {
        (resource, Ok(file)) if is_meant(file) => Ok((resource, file)),
        _ => Err(Skip::NotApplicable("there is no auth.md to read".into())),
    }
}

fn structure(survey: &Survey, context: &Context) -> Judged {
    let (resource, file) = guide(survey)?;
    let has_no_claim =
        survey.derived::<Api>().sign_in.agent_auth.as_ref().is_some_and(|it| !it.offers_claim());
    let mut unused: Vec<_> =
        file.sections.iter().map(|(title, count)| (words(title), *count)).collect();
    let mut share = Share::default();
    for (name, stems) in
        SECTIONS.into_iter().filter(|(name, _)| !(has_no_claim && *name == "Claim"))
    {
        let is_word = |word: &String| {
            stems.iter().any(|it| word.starts_with(it) && !word.starts_with("user"))
        };
        let matching =
            unused.iter().enumerate().filter(|(_, (title, _))| title.iter().any(is_word));
        // One heading stands for one section, and the shortest is the likeliest to be meant.
        let best = matching.min_by_key(|(_, (title, count))| (*count < FEWEST_WORDS, title.len()));
        share.add(match best.map(|(at, _)| at).map(|at| unused.remove(at)) {
            Some((_, count)) if count >= FEWEST_WORDS => None,
            Some(_) => Some(format!("\"{name}\" is empty")),
            None => Some(format!("\"{name}\" is missing")),
        });
    }
    let judgement =
        share.judge("sections of the format", [0.5, 1.0], Evidence::of(resource, context));
    if judgement.verdict < Verdict::Pass {
        require_english(resource, "the names of these sections")?;
    }
    Ok(judgement)
}
