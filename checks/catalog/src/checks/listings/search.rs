use crawlsight_facts::text::excerpt;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::capability::Capability;
use crawlsight_survey::providers::mention;
use crawlsight_survey::providers::search::{Hit, Search};

use crate::check::applicability::require;
use crate::checks::provider_util::{self, by_share, told};
use crate::checks::wording::counted;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

const SPEC: &str = "https://docs.searxng.org/dev/search_api.html";
/// An agent opens only the first few results.
const FRONT: usize = 3;

pub const BRAND: Check = Check {
    id: "brand-search",
    revision: 1,
    title: "A search for the site's name has it among the first three results",
    why: "An agent that is asked about you searches for your name, and opens only the first few results.",
    fails: r#"A search for "Acme Lamps" does not bring up the site."#,
    passes: "The site is the first result.",
    fix: "Put the name in the home page's title and Organization markup, let search crawlers in, and link to the site from your profiles elsewhere.",
    spec: SPEC,
    draft: true,
    run: Run::Site(brand),
};

pub const DEVELOPERS: Check = Check {
    id: "developer-search",
    revision: 1,
    title: "Searches for the API, SDK and docs bring up the site's own pages for them (a heuristic reads addresses and titles)",
    why: "A coding agent searches for your API's docs, and uses whatever it finds.",
    fails: "No search for Acme's API, SDK or docs brings up a developer page of the site.",
    passes: "Most of those searches bring up the site's `/docs/api`.",
    fix: "Serve the docs on your own domain, let search crawlers in, and put the product's name and the words API, SDK or documentation in their titles.",
    spec: SPEC,
    draft: true,
    run: Run::Site(developers),
};

pub const SHARE_OF_VOICE: Check = Check {
    id: "share-of-voice",
    revision: 1,
    title: "Searches for the site's category bring it up (a heuristic reads the snippets)",
    why: "An agent that is asked for a recommendation chooses among what a search brings up.",
    fails: "No search for the site's category has a result that is the site or names it.",
    passes: "Half of those searches have one.",
    fix: "Give each thing that you offer a page in buyers' words, and get listed in the comparisons that these searches find.",
    spec: SPEC,
    draft: true,
    run: Run::Site(share_of_voice),
};

fn brand(survey: &Survey, _: &Context) -> Judged {
    let (said, brand) = told(survey, |outside| &outside.listings.brand_search)?;
    let (name, domain) = (&brand.name, &brand.domain.name);
    let is_own = |hit: &Hit| brand.domain.holds(&hit.url);
    let judgement = match said.value.iter().find_map(|search| rank(search, is_own)) {
        Some(rank) => {
            let judge = if rank <= FRONT { Judgement::pass } else { Judgement::partial };
            judge(format!("a search for \"{name}\" has {domain} as result {rank}"))
                .measuring("rank", rank as f64)
        }
        None => Judgement::fail(format!("a search for \"{name}\" does not bring up {domain}")),
    };
    Ok(said.value.iter().map(|it| evidence(it, is_own)).fold(judgement, Judgement::with))
}

fn developers(survey: &Survey, context: &Context) -> Judged {
    require(Capability::Developers, survey, context)?;
    let (said, brand) = told(survey, |outside| &outside.listings.developer_search)?;
    let is_own = |hit: &Hit| brand.domain.holds(&hit.url) && hit.is_for_developers(brand);
    Ok(by_searches(&said.value, &format!("a developer page of {}", brand.domain.name), is_own))
}

fn share_of_voice(survey: &Survey, _: &Context) -> Judged {
    let (said, brand) = told(survey, |outside| &outside.listings.category_search)?;
    let is_named = |hit: &Hit| {
        brand.domain.holds(&hit.url)
            || [&hit.title, &hit.snippet].iter().any(|text| mention::names(brand, text))
    };
    Ok(by_searches(&said.value, &brand.name, is_named))
}

fn by_searches(searches: &[Search], what: &str, counts: impl Fn(&Hit) -> bool) -> Judgement {
    let shown: Vec<_> = searches.iter().map(|search| evidence(search, &counts)).collect();
    let found = searches.iter().filter(|search| rank(search, &counts).is_some()).count();
    let reason = format!("{what} is in {found} of {}", counted(searches.len(), "result list"));
    let judgement = by_share(found as f64 / searches.len().max(1) as f64, reason);
    shown.into_iter().fold(judgement, Judgement::with)
}

/// From 1.
fn rank(search: &Search, counts: impl Fn(&Hit) -> bool) -> Option<usize> {
    Some(search.hits.iter().position(counts)? + 1)
}

fn evidence(search: &Search, counts: impl Fn(&Hit) -> bool) -> Evidence {
    let outcome = rank(search, counts).map_or("missed".into(), |rank| format!("result {rank}"));
    let urls: Vec<_> = search.hits.iter().map(|hit| excerpt(hit.url.as_str(), 200)).collect();
    let (query, found) = (excerpt(&search.query, 400), counted(urls.len(), "result"));
    let text = Some(format!("\"{query}\" has {found}: {}", urls.join(" ")));
    Evidence { outcome: Some(outcome), text, ..provider_util::evidence(&search.asked) }
}
