use crawlsight_survey::Survey;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::protocols;

use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "catalog-trust",
    revision: 1,
    title: "A trust manifest ties the catalog to the site",
    why: "An agent needs to know whose catalog it is before it connects to what the catalog lists.",
    fails: "The catalog has no `trustManifest`.",
    passes: "On shop.example, the `trustManifest` has the `identity` `did:web:shop.example`.",
    fix: "Give the catalog's `host`, or its entries, a `trustManifest` whose `identity` names your domain, such as did:web:shop.example. Signatures are not verified.",
    spec: "https://github.com/ards-project/ard-spec",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let catalog = super::read(survey)?;
    let identities = protocols::identities_in(&Lookup::of(survey), &catalog);
    // A catalog may list other publishers' entries beside its own.
    let best = identities
        .iter()
        .min_by_key(|it| (it.is_own != Some(true), it.text.is_empty(), it.is_own.is_some()));
    let judgement = match best.map(|identity| (identity.text.as_str(), identity.is_own)) {
        None => Judgement::fail("the catalog has no `trustManifest`"),
        Some(("", _)) => Judgement::fail("the catalog's `trustManifest` has no `identity`"),
        Some((text, Some(true))) => {
            Judgement::pass(format!("the catalog's identity, {text}, is the site's"))
        }
        Some((text, Some(false))) => {
            Judgement::fail(format!("the catalog's identity, {text}, is another host's"))
        }
        Some((text, None)) => {
            Judgement::partial(format!("the catalog's identity, {text}, names no host"))
        }
    };
    Ok(judgement.with(Evidence::of(catalog.resource, context)))
}
