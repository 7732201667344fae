use crawlsight_facts::text::words::{denies, has_word};
use crawlsight_survey::Survey;
use crawlsight_survey::topics::api::Api;

use super::is_open;
use super::prose::{all_read, mentioning};
use crate::check::judgement::shown;
use crate::checks::api::require_own;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "api-sandbox",
    revision: 2,
    title: "There is a sandbox or test mode to try the API in",
    why: "An agent learns by trying, and needs a place where its mistakes cost nothing.",
    fails: "The API takes orders, and neither its description nor its docs mention a sandbox or a test mode.",
    passes: "The description lists `https://sandbox.api.shop.example` under `servers`.",
    fix: "Offer test keys or a sandbox host, say in the docs how to use them, and list that host under `servers`. Reading the docs is a heuristic, for English.",
    spec: "https://spec.openapis.org/oas/latest.html#server-object",
    draft: true,
    run: Run::Site(judge),
};

#[rustfmt::skip]
const MARKS: [&str; 9] = [
    "sandbox", "test mode", "test-mode", "test environment", "testing environment", "test key", "test api key",
    "test credential", "_test_",
];
const NAMES: [&str; 3] = ["sandbox", "test", "testing"];
/// A browser's or a container's sandbox is something else.
const OTHERS: [&str; 7] =
    ["iframe", "iframes", "browser", "container", "csp", "process", "sandboxed"];

fn judge(survey: &Survey, context: &Context) -> Judged {
    let sign = require_own(survey, context)?;
    let rest = &survey.derived::<Api>().rest;
    let servers = rest.description().map_or(&[][..], |description| &description.servers);
    let listed = servers.iter().find(|server| {
        let name = format!(
            "{} {} {}",
            server.url.domain().unwrap_or_default(),
            server.url.path(),
            server.label
        );
        // A developer's own machine is no sandbox for others, and `.test` is a reserved domain.
        let is_private = matches!(server.url.host_str(), Some("localhost" | "127.0.0.1"))
            && survey.own(&server.url).is_none();
        has_word(&name, &["sandbox"])
            || servers.len() > 1 && has_word(&name.replace(".test ", " "), &NAMES) && !is_private
    });
    if let (Some(server), Ok(found)) = (listed, &rest.described) {
        let reason = format!("the description lists {} for tests", shown(server.url.as_str()));
        return Ok(Judgement::pass(reason).with(Evidence::of(&found.resource, context)));
    }
    let mut told = mentioning(survey, &MARKS);
    let is_denied = |text: &str| {
        denies(text, |word| NAMES.contains(&word)) || has_word(text, &["soon", "planned"])
    };
    let has_denial = told.iter().any(|(_, text)| has_word(text, &NAMES) && is_denied(text));
    told.retain(|(_, text)| has_word(text, &NAMES) && !has_word(text, &OTHERS) && !is_denied(text));
    told.retain(|(_, text)| !text.to_ascii_lowercase().contains("codesandbox"));
    let says_how = |text: &str| {
        let has_host = text.split_whitespace().any(|it| it.contains("://") && has_word(it, &NAMES));
        has_host
            || text.contains("_test_")
            || has_word(text, &["key", "keys", "credentials", "token", "header", "toggle"])
    };
    let is_of_api = |text: &str| {
        has_word(text, &["api", "requests", "calls", "mode", "environment", "data", "account"])
    };
    let usable = told.iter().find(|(_, text)| says_how(text));
    let named = told.iter().find(|(_, text)| is_of_api(text) && !has_denial);
    let (judgement, (url, text)) = match (usable, named) {
        (Some(it), _) => (
            Judgement::pass(format!(
                "{} says how to use a sandbox or test mode",
                shown(it.0.path())
            )),
            it,
        ),
        _ if is_open(survey) => return Err(Skip::NotApplicable(super::OPEN.into())),
        (None, Some(it)) => (
            Judgement::partial(format!(
                "{} names a sandbox or test mode, but no host or key for it",
                shown(it.0.path())
            )),
            it,
        ),
        (None, None) => {
            all_read(survey)?;
            return Ok(Judgement::fail(
                "neither the description nor the docs that were read offer a sandbox or test mode",
            )
            .with(sign));
        }
    };
    Ok(judgement.with(Evidence::at(url, context).saying(text)))
}
