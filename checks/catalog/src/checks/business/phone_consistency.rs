use std::collections::HashMap;

use crawlsight_config::SiteType;
use crawlsight_facts::page::commerce::{Phone, Source, urls};
use crawlsight_survey::Survey;
use crawlsight_survey::topics::commerce::CommercePage;

use crate::check::judgement::shown;
use crate::checks::commerce_util::CommerceSite;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "phone-consistency",
    revision: 2,
    title: "Pages and markup give the same phone number",
    why: "An agent that finds two numbers may hand out the wrong one.",
    fails: r#"The markup gives +1 202 555 0100, and the pages show only "Phone: +1 202 555 0199"."#,
    passes: "The markup and the pages' `tel:` links give the same number.",
    fix: "Give the telephone in the markup, show that same number on the pages, and correct any that is out of date.",
    spec: "https://schema.org/telephone",
    draft: false,
    run: Run::Site(judge),
};

const MAX_DECLARED: usize = 100;

fn judge(survey: &Survey, context: &Context) -> Judged {
    let site = CommerceSite::of(survey, context)?;
    if let Some(contradiction) = contradiction(&site) {
        return Ok(contradiction);
    }
    let mut declared: Vec<(CommercePage, Phone)> = Vec::new();
    for (seen, organization) in site.organizations() {
        for phone in super::telephones(organization).filter_map(Phone::parse) {
            if declared.len() < MAX_DECLARED
                && !declared.iter().any(|(_, known)| known.is_same(&phone))
            {
                declared.push((seen, phone));
            }
        }
    }
    let is_declared = |phone: &Phone| declared.iter().any(|(_, known)| known.is_same(phone));
    let agrees = |seen: &CommercePage| seen.front.phones.iter().any(|it| is_declared(&it.phone));
    // A page that shows a declared number may show those of other desks beside it.
    let other = |least: Source| {
        let pages = site.pages.iter().filter(|seen| !agrees(seen));
        pages.copied().find_map(|seen| {
            Some((seen, &seen.front.phones.iter().find(|it| it.source >= least)?.phone))
        })
    };
    let Some((marked, phone)) = declared.first() else {
        return match other(Source::Labelled).filter(|_| site.sells()) {
            Some((seen, phone)) => {
                let reason = format!(
                    "{} shows {}, and no markup gives a telephone",
                    shown(seen.path()),
                    phone.written
                );
                Ok(Judgement::partial(site.typed(&reason)).with(site.evidence(seen)))
            }
            None => {
                site.lacks_if(site.kind == SiteType::Dealer, "no page or markup gives a telephone")
            }
        };
    };
    let differs = |seen: CommercePage, other: &Phone| {
        format!(
            "the markup gives {}, and {} gives {}",
            phone.written,
            shown(seen.path()),
            other.written
        )
    };
    let agreeing = site.pages.iter().copied().find(agrees);
    let (judgement, seen) = match (agreeing, other(Source::Link), other(Source::Labelled)) {
        (Some(_), Some((seen, other)), _) => (Judgement::partial(differs(seen, other)), seen),
        (Some(seen), None, _) => (
            Judgement::pass(format!(
                "pages and markup agree on the phone, as on {}",
                shown(seen.path())
            )),
            seen,
        ),
        (None, _, other) => {
            site.read_all(urls::names_contact)?;
            match other {
                Some((seen, other)) => (Judgement::fail(differs(seen, other)), seen),
                None => (
                    Judgement::partial(format!(
                        "the markup gives {}, which no page shows",
                        phone.written
                    )),
                    *marked,
                ),
            }
        }
    };
    Ok(judgement.with(site.evidence(seen)))
}

/// Two pages whose markup gives one business, at one address, different numbers.
fn contradiction(site: &CommerceSite) -> Option<Judgement> {
    let mut first = HashMap::new();
    site.organizations().into_iter().find_map(|(seen, it)| {
        let street =
            it.text("address").or_else(|| it.children("address").next()?.text("streetAddress"));
        let phones: Vec<_> = it.texts("telephone").filter_map(Phone::parse).collect();
        let phone = phones.first()?;
        let (earlier, known) =
            first.entry((it.text("name")?, street?, it.role())).or_insert((seen, phones.clone()));
        let agrees = known.iter().any(|known| phones.iter().any(|phone| phone.is_same(known)));
        if agrees || earlier.url == seen.url {
            return None;
        }
        let (one, other) = (shown(earlier.path()), shown(seen.path()));
        let reason = format!(
            "the markup gives {} on {one}, and {} on {other}",
            known.first()?.written,
            phone.written
        );
        Some(Judgement::fail(reason).with(site.evidence(*earlier)).with(site.evidence(seen)))
    })
}
