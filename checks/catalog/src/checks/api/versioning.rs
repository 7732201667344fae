use crawlsight_facts::formats::openapi::description::Operation;
use crawlsight_facts::page::language;
use crawlsight_facts::text::excerpt;
use crawlsight_facts::text::words::is_version;
use crawlsight_survey::Survey;

use super::reachable::{path, probes};
use super::{DescriptionReview, policy};
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "rest-versioning",
    revision: 2,
    title: "The API has versions, and says how it retires them",
    why: "An integration that an agent wrote breaks silently when the API changes under it.",
    fails: "Paths such as `/orders` name no version, and nothing says how operations are retired.",
    passes: r#"Paths start with `/v1`, and the description says "Deprecated operations stay for 12 months.""#,
    fix: "Put a version in the path or in a header. Say in the description how long a deprecated operation stays, and declare the `Deprecation` and `Sunset` headers. Reading the policy is a heuristic.",
    spec: "https://www.rfc-editor.org/rfc/rfc9745",
    draft: false,
    run: Run::Site(judge),
};

const HEADERS: [&str; 2] = ["sunset", "deprecation"];

fn judge(survey: &Survey, context: &Context) -> Judged {
    let review = DescriptionReview::of(survey, context)?;
    let retirement = retirement(&review, survey);
    if retirement.is_none() {
        language::require_english(&review.description.prose, "a policy on retiring operations")?;
    }
    let judgement = match (versions(&review), retirement) {
        (Some(how), Some(policy)) => {
            Judgement::pass(format!("the version is in {how}, and {policy}"))
        }
        (Some(how), None) => Judgement::partial(format!(
            "the version is in {how}, but nothing says how operations are retired"
        )),
        (None, Some(policy)) => {
            Judgement::partial(format!("{policy}, but a call names no version"))
        }
        (None, None) => {
            Judgement::fail("a call names no version, and nothing says how operations are retired")
        }
    };
    review.conclude(judgement)
}

/// `info.version` is no answer: it numbers the document, and a client cannot ask for it.
fn versions(review: &DescriptionReview) -> Option<&'static str> {
    let total = review.operations().count();
    let most = |test: fn(&Operation) -> bool| {
        review.operations().filter(|it| test(it)).count() * 2 >= total
    };
    let mut servers = review.description.servers.iter().map(|server| &server.url);
    let is_versioned = |url: &url::Url| {
        url.path().split('/').any(is_version)
            || url.domain().and_then(|it| it.split('.').next()).is_some_and(is_version)
    };
    if servers.any(is_versioned) || most(|it| it.path.split('/').take(4).any(is_version)) {
        Some("the path")
    } else if most(|operation| {
        operation.parameters.iter().any(|it| match it.place.as_str() {
            "header" => it.key.ends_with("version"),
            _ => matches!(it.key.as_str(), "apiversion" | "version" | "v"),
        })
    }) {
        Some("a parameter")
    } else {
        most(|operation| {
            let bodies = operation.successes().filter_map(|response| response.body.as_ref());
            let mut types = bodies.flat_map(|body| &body.media_types);
            types.any(|it| it.contains("version=") || it.split(['.', '+', '-']).any(is_version))
        })
        .then_some("the media type")
    }
}

fn retirement(review: &DescriptionReview, survey: &Survey) -> Option<String> {
    let operations = || review.description.operations.iter();
    let declaring = operations().find(|operation| {
        let mut headers = operation.responses.iter().flat_map(|response| &response.headers);
        headers.any(|name| HEADERS.contains(&name.as_str()))
    });
    let sending = probes(survey).find(|probe| {
        probe
            .reply()
            .is_some_and(|reply| HEADERS.iter().any(|name| reply.headers.contains_key(*name)))
    });
    let guided = operations().filter(|it| it.is_deprecated).find(|it| {
        it.has_sunset || policy::guides_away(&it.description) || policy::guides_away(&it.summary)
    });
    let stated = policy::stated(&review.description.prose);
    stated
        .map(|sentence| format!("the description states a policy (\"{}\")", excerpt(sentence, 120)))
        .or(declaring.map(|it| format!("{} declares a Sunset or Deprecation header", it.name())))
        .or(sending.map(|probe| format!("{} sends a Sunset or Deprecation header", path(probe))))
        .or(guided.map(|it| {
            format!("the deprecated {} says what follows it, or when it goes", it.name())
        }))
}
