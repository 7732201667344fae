//! What a site is called and what it offers, from its structured data.

use crawlsight_facts::page::entities::Entity;
use crawlsight_facts::text::excerpt;

use crate::Survey;
use crate::providers::{Brand, Domain};
use crate::topics::commerce::{Business, CommercePage};

const MAX_NAME_CHARS: usize = 80;
const MAX_NAMES: usize = 24;
const MAX_CATEGORIES: usize = 6;
/// Types that say nothing of what an organization does.
const VAGUE: [&str; 8] = [
    "Organization",
    "Corporation",
    "LocalBusiness",
    "OnlineBusiness",
    "OnlineStore",
    "Store",
    "Project",
    "ProfessionalService",
];

/// What the owner says, which wins over the site's markup.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stated<'a> {
    pub name: Option<&'a str>,
    pub aliases: &'a [String],
    pub category: Option<&'a str>,
    pub location: Option<&'a str>,
}

pub fn brand(survey: &Survey, domain: Domain, stated: Stated) -> Brand {
    let pages = Business::of(survey).map(|site| site.pages).unwrap_or_default();
    let home = pages.first().copied();
    let own = organization(&pages, &domain);
    let website = entities(&pages).find(|it| it.is("WebSite") && is_about(*it, &domain));
    let site_name = home.and_then(|home| home.page.open_graph.get("og:site_name"));
    let title = home.and_then(|home| name_in(home.page.title.as_deref()?, &domain));
    let names = [own, website].map(|it| it?.text("name"));
    let mut names = names.into_iter().chain([site_name.map(String::as_str), title]).flatten();
    let name = stated.name.map(str::to_owned).or_else(|| names.find_map(without_tagline));
    let name = name.unwrap_or_else(|| domain.name.clone());

    let others = own.into_iter().chain(website);
    let others = others.flat_map(|it| it.texts("alternateName").chain(it.texts("legalName")));
    let aliases = stated.aliases.iter().map(String::as_str).chain(others);
    let categories = match stated.category {
        Some(category) => vec![category.to_owned()],
        None => distinct(categories(own, &pages), MAX_CATEGORIES),
    };
    let description = [own, website].into_iter().find_map(|it| it?.text("description"));
    let description = description.or_else(|| home?.page.description.as_deref());
    Brand {
        aliases: distinct(aliases.filter(|it| **it != name).map(str::to_owned), MAX_NAMES),
        categories,
        description: description.map(|text| excerpt(text, 200)),
        location: stated.location.map(str::to_owned).or_else(|| location(own?)),
        ..Brand::named(&name, domain)
    }
}

fn entities<'a>(pages: &[CommercePage<'a>]) -> impl Iterator<Item = Entity<'a>> {
    pages.iter().flat_map(|seen| seen.front.entities.iter())
}

/// False only if it gives an address on another domain.
fn is_about(entity: Entity, domain: &Domain) -> bool {
    let url = entity.text("url").and_then(|url| url::Url::parse(url).ok());
    url.is_none_or(|url| domain.holds(&url) || url.host_str().and_then(Domain::of).is_none())
}

/// The first that is the site's own, and not one that a page is only about or sells for.
pub(super) fn organization<'a>(pages: &[CommercePage<'a>], domain: &Domain) -> Option<Entity<'a>> {
    let is_own = |seen: &CommercePage, it: &Entity| match (it.text("url"), it.role()) {
        (_, Some("publisher" | "copyrightHolder")) => true,
        (_, Some("seller" | "parentOrganization" | "subOrganization" | "department")) => false,
        // A directory describes other businesses, each at a page of its own.
        (Some(url), _) if !seen.is_home => seen.url.join(url).is_ok_and(|url| url.path() == "/"),
        _ => seen.is_home,
    };
    pages.iter().find_map(|seen| {
        seen.organizations().find(|it| it.has("name") && is_own(seen, it) && is_about(*it, domain))
    })
}

fn parts(title: &str) -> impl Iterator<Item = &str> {
    let parts = title.split(['|', '–', '—', '·', '•']).flat_map(|part| part.split(" - "));
    parts.flat_map(|part| part.split(": ")).map(str::trim).filter(|part| !part.is_empty())
}

fn without_tagline(name: &str) -> Option<String> {
    let name = parts(name).next()?;
    (name.chars().count() <= MAX_NAME_CHARS && name.contains(char::is_alphanumeric))
        .then(|| excerpt(name, MAX_NAME_CHARS))
}

/// The part of a title that spells the domain.
fn name_in<'a>(title: &'a str, domain: &Domain) -> Option<&'a str> {
    let letters = |text: &str| text.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "");
    parts(title).find(|part| [domain.label(), &domain.name].map(letters).contains(&letters(part)))
}

fn categories<'a>(
    own: Option<Entity<'a>>,
    pages: &[CommercePage<'a>],
) -> impl Iterator<Item = String> {
    let is_telling = |name: &&str| !VAGUE.contains(name) && name.chars().all(char::is_alphabetic);
    let cuisine = own.and_then(|it| it.text("servesCuisine")).map(|it| format!("{it} restaurant"));
    let kinds = own.into_iter().flat_map(Entity::types).filter(is_telling).map(in_words);
    let offered = entities(pages).filter_map(|it| match it.text("applicationCategory") {
        Some(kind) => Some(in_words(kind.rsplit('/').next()?).replace("application", "software")),
        None if it.is_product() || it.is("Service") => {
            let category = it.text("serviceType").or_else(|| it.name_of("category"))?;
            let last = category.rsplit(['>', '/']).next()?.trim();
            (last.contains(char::is_alphabetic) && !category.contains("://")).then(|| last.into())
        }
        None => None,
    });
    let topics = own.into_iter().flat_map(|it| it.texts("knowsAbout"));
    let topics = topics.filter(|topic| !topic.contains("://")).map(str::to_owned);
    cuisine.into_iter().chain(kinds).chain(offered).chain(topics)
}

/// "auto dealer" of `AutoDealer`, and "HVAC business" of `HVACBusiness`.
fn in_words(name: &str) -> String {
    let letters: Vec<char> = name.chars().collect();
    let mut words = String::new();
    for (at, letter) in letters.iter().enumerate() {
        let starts =
            letter.is_uppercase() && letters.get(at + 1).is_some_and(|it| it.is_lowercase());
        if starts && at > 0 && !words.ends_with(' ') {
            words.push(' ');
        }
        words.push(if starts { letter.to_ascii_lowercase() } else { *letter });
    }
    words
}

/// A head office says nothing of where the customers are, so only premises give their address.
fn location(own: Entity) -> Option<String> {
    let premises =
        own.children("address").filter(|_| own.is_local_business()).find_map(|address| {
            let town = address.text("addressLocality")?;
            let wider =
                address.name_of("addressRegion").or_else(|| address.name_of("addressCountry"));
            Some(wider.map_or_else(|| town.to_owned(), |wider| format!("{town}, {wider}")))
        });
    let place = premises.or_else(|| own.name_of("areaServed").map(str::to_owned))?;
    Some(excerpt(&place, MAX_NAME_CHARS))
}

fn distinct(texts: impl Iterator<Item = String>, most: usize) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    let texts = texts.map(|text| excerpt(&text, MAX_NAME_CHARS)).filter(|text| !text.is_empty());
    texts.filter(|text| seen.insert(text.to_lowercase())).take(most).collect()
}
