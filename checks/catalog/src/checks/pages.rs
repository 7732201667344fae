//! What the checks of a page share: whether there is a page, and where its pointers lead.

use crawlsight_facts::Reply;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::outcome::Outcome;
use crawlsight_survey::crawl::resource::{Resources, Variant};
use crawlsight_survey::crawl::survey::Visit;
use url::Url;

use crate::check::judgement::shown;
use crate::{Context, Evidence, Judgement, Skip};

/// A page that is gone, broken or on another site has no markup to miss. `page-status` and
/// `redirect-hygiene` judge it. One that is refused may well have some, and is a gap.
pub fn served(visit: &Visit) -> Result<&Reply, Skip> {
    let answer = &visit.answer;
    let is_absent = match answer.outcome() {
        Outcome::NotFound => true,
        Outcome::Error => answer.status() == Some(500),
        Outcome::Redirected => answer.is_admitted(),
        _ => false,
    };
    match answer.served() {
        Ok(reply) => Ok(reply),
        Err(gap) if is_absent => {
            Err(Skip::NotApplicable(format!("there is no page at {}: {gap}", shown(&visit.path))))
        }
        Err(gap) => Err(gap.into()),
    }
}

/// A failure if `target` was fetched and is gone. `points` is the clause that comes before it.
pub fn dead_target(
    points: &str,
    target: &Url,
    variant: Variant,
    resources: &Resources,
    context: &Context,
) -> Option<Judgement> {
    let resource = resources.get(target, variant).ok()?;
    let refusal = resource.answer.refusal().filter(|it| it.outcome == Outcome::NotFound)?;
    let reason = format!("{points} {}, which gives {refusal}", shown(path_of(target)));
    Some(Judgement::fail(reason).with(Evidence::of(resource, context)))
}
