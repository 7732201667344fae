//! The results that the family's checks share.

use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::crawl::resource::Resource;
use crawlsight_survey::topics::protocols::{self, Document, Found, Review};
use url::Url;

use crate::check::judgement::shown;
use crate::{Context, Evidence, Judged, Judgement, Skip, Verdict};

/// More would bury the first, and the evidence lists further ones.
const MAX_NAMED: usize = 3;

/// Whether a document is there, reads as JSON and has the right media type.
pub fn served(name: &str, found: Found, context: &Context) -> Judged {
    let document = found.map_err(|problem| skip(name, problem))?;
    let subject = subject(name, &document.resource.asked, &document.review);
    let judgement = match (document.is_readable, &document.mislabelled) {
        (false, _) => by_review(&subject, &document.review),
        (true, Some(how)) => Judgement::partial(format!("{subject} is published, but {how}")),
        (true, None) => Judgement::pass(format!("{subject} is published as JSON")),
    };
    Ok(judgement.with(Evidence::of(document.resource, context)))
}

/// Whether a document has its fields, however it is served.
pub fn complete(name: &str, mut found: Found, survey: &Survey, context: &Context) -> Judged {
    if let Ok(document) = &mut found {
        document.mislabelled = None;
    }
    sound(name, found, survey, context)
}

/// Whether a document has its fields and the right media type.
///
/// The measure `working` is 0 if it is broken, 0.5 if an endpoint that it names is, and else 1.
pub fn sound(name: &str, found: Found, survey: &Survey, context: &Context) -> Judged {
    let document = found.map_err(|problem| skip(name, problem))?;
    let Document { resource, review, mislabelled, .. } = &document;
    let mut review = review.clone();
    review.flaws.extend(mislabelled.clone());
    let judgement = by_review(&subject(name, &resource.asked, &review), &review);
    let pings = protocols::pings(&Lookup::of(survey), &document);
    let misleads = pings.iter().any(|ping| ping.liveness.trouble().is_some());
    let working = match (judgement.verdict, misleads) {
        (Verdict::Fail, _) => 0.0,
        (_, true) => 0.5,
        (_, false) => 1.0,
    };
    Ok(judgement
        .measuring("working", working)
        .with(citing(Evidence::of(resource, context), &review)))
}

/// Like [`sound`], for a document whose absence is a fault if something sends clients to it.
pub fn promised(
    name: &str,
    found: Found,
    demand: Option<(&Resource, &str)>,
    survey: &Survey,
    context: &Context,
) -> Judged {
    match (found, demand) {
        (Err(Problem::Absent(why)), Some((by, how))) => {
            let judgement = Judgement::fail(format!("{how}, but there is no {name}: {why}"));
            Ok(judgement.measuring("working", 0.0).with(Evidence::of(by, context)))
        }
        (found, _) => sound(name, found, survey, context),
    }
}

pub fn by_review(subject: &str, review: &Review) -> Judgement {
    match (review.faults.as_slice(), review.flaws.as_slice()) {
        ([], []) => Judgement::pass(format!("{subject} is valid")),
        ([], flaws) => Judgement::partial(format!("{subject} can be used, but {}", listed(flaws))),
        (faults, _) => Judgement::fail(format!("{subject} is broken: {}", listed(faults))),
    }
}

pub fn citing(evidence: Evidence, review: &Review) -> Evidence {
    match review.faults.len() > MAX_NAMED {
        true => evidence.saying(&review.faults.join("; ")),
        false => evidence,
    }
}

pub fn subject(name: &str, url: &Url, review: &Review) -> String {
    let path = shown(path_of(url));
    match review.shape.as_str() {
        "" => format!("the {name} at {path}"),
        shape => format!("the {name} at {path} ({shape})"),
    }
}

pub fn listed(clauses: &[String]) -> String {
    let named = clauses.iter().take(MAX_NAMED).cloned().collect::<Vec<_>>().join("; ");
    if clauses.len() > MAX_NAMED { format!("{named}; and more") } else { named }
}

pub fn skip(name: &str, problem: Problem) -> Skip {
    match problem {
        Problem::Unknown(gap) => gap.into(),
        absent => Skip::NotApplicable(format!("there is no {name}: {absent}")),
    }
}
