use std::collections::BTreeSet;

use crawlsight_facts::page::entities::{Entity, Syntax};
use crawlsight_facts::text::excerpt;
use crawlsight_survey::Survey;

use crate::checks::commerce_util::CommerceSite;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "schema-types",
    revision: 1,
    title: "Structured data says what the site is and offers",
    why: "Typed data tells an agent what a page offers, with no guessing from the layout.",
    fails: "No page has a schema.org type in JSON-LD, Microdata or RDFa.",
    passes: "The home page describes an `Organization`, and each post an `Article`.",
    fix: "Describe the organization and what each page holds (Product, Service, Article, FAQPage, Event) with schema.org types, preferably in JSON-LD.",
    spec: "https://schema.org/docs/full.html",
    draft: false,
    run: Run::Site(judge),
};

/// Beside organizations and products, the types that answer a question about a business.
const VALUABLE: &str = "Article NewsArticle BlogPosting TechArticle FAQPage QAPage HowTo Event Service \
    SoftwareApplication WebApplication MobileApplication Offer AggregateOffer Review AggregateRating \
    Recipe Course JobPosting Dataset Book Person";
const SYNTAXES: [(&str, Syntax); 4] = [
    ("json_ld", Syntax::JsonLd),
    ("microdata", Syntax::Microdata),
    ("rdfa", Syntax::Rdfa),
    ("open_graph", Syntax::OpenGraph),
];

/// Measures `types` and `valuable_types` (distinct ones), and 1 for each syntax in use.
fn judge(survey: &Survey, context: &Context) -> Judged {
    let site = CommerceSite::of(survey, context)?;
    let (mut types, mut valuable, mut syntaxes) =
        (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    let mut example = None;
    for &seen in &site.pages {
        for entity in seen.front.entities.iter().filter(|it| own_types(*it).next().is_some()) {
            syntaxes.insert(entity.syntax());
            if entity.syntax() != Syntax::OpenGraph {
                example.get_or_insert(seen);
                types.extend(own_types(entity));
                valuable.extend(own_types(entity).next().filter(|_| is_valuable(entity)));
            }
        }
    }
    let named = |names: &BTreeSet<&str>| {
        let written: Vec<_> =
            syntaxes.iter().filter(|it| **it != Syntax::OpenGraph).map(|it| it.name()).collect();
        let names: Vec<_> = names.iter().copied().take(12).collect();
        format!("{} in {}", excerpt(&names.join(", "), 160), written.join(" and "))
    };
    let judgement = match example {
        None => site.lacks("no page has a schema.org type in JSON-LD, Microdata or RDFa")?,
        Some(seen) if valuable.is_empty() => {
            Judgement::partial(format!("pages describe only {}", named(&types)))
                .with(site.evidence(seen))
        }
        Some(seen) => Judgement::pass(format!("pages describe {}", named(&valuable)))
            .with(site.evidence(seen)),
    };
    let counted = judgement
        .measuring("types", types.len() as f64)
        .measuring("valuable_types", valuable.len() as f64);
    Ok(SYNTAXES.iter().fold(counted, |it, (name, syntax)| {
        it.measuring(name, u8::from(syntaxes.contains(syntax)))
    }))
}

/// Those of schema.org.
fn own_types<'a>(entity: Entity<'a>) -> impl Iterator<Item = &'a str> {
    entity.types().filter(|name| !name.contains(':'))
}

fn is_valuable(entity: Entity) -> bool {
    entity.is_organization()
        || entity.is_product()
        || VALUABLE.split(' ').any(|name| entity.is(name))
}
