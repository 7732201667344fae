//! What an ARD or AI catalog must hold: its entries, and the trust manifest that ties it to a site.

use crawlsight_facts::http::scope::under;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::text::excerpt;
use percent_encoding::percent_decode_str;
use url::Url;

use super::discovery::{may_name, resolve};
use super::document::{JSON, Kind, find, first, read};
use super::endpoint::{Role, ping};
use super::fields::Field;
use super::{Document, Found, Ping, Review};
use crate::crawl::lookup::Lookup;

const ARD_PATH: &str = "/.well-known/ard.json";
const AI_CATALOG_PATH: &str = "/.well-known/ai-catalog.json";
const MAX_ENTRIES: usize = 1000;
const MAX_PINGS: usize = 5;
const MEDIA_TYPES: &[&str] =
    &[JSON, "application/ai-catalog+json", "application/ard+json", "application/ld+json"];
const MARKS: &[&str] = &["entries", "specVersion"];
const ARD: Kind = Kind { media_types: MEDIA_TYPES, marks: MARKS, shares_name: false, review: ard };
const AI_CATALOG: Kind = Kind { review: review_ai_catalog, ..ARD };

#[derive(Debug)]
pub struct CatalogEntry<'a> {
    pub review: Review,
    /// What its `url` gave. Only the first few are tried.
    pub ping: Option<Ping<'a>>,
}

/// An `identity` in a trust manifest.
#[derive(Debug)]
pub struct Identity {
    /// Safe to show. Empty where the manifest has none.
    pub text: String,
    /// Whether it names the site's host. None where it names no host at all, as `did:key` does not.
    pub is_own: Option<bool>,
}

pub fn ard_catalog<'a>(lookup: &Lookup<'a>) -> Found<'a> {
    find(lookup, &ARD, &[ARD_PATH, AI_CATALOG_PATH])
}

/// `named` are where the site says that it is, so that nothing there is a fault.
pub(crate) fn ai_catalog<'a>(lookup: &Lookup<'a>, named: &[Url]) -> Found<'a> {
    let kind = |url: &Url| if url.path().ends_with("/ard.json") { &ARD } else { &AI_CATALOG };
    let usual = lookup.scope.url(AI_CATALOG_PATH);
    let found =
        first([&usual].into_iter().chain(named).map(|url| read(lookup, kind(url), url)).collect());
    let promised =
        named.first().and_then(|url| lookup.get(url, crate::crawl::resource::Variant::Json).ok());
    match (found, promised) {
        (Err(Problem::Absent(_)), Some(resource)) => {
            let mut review = Review::default();
            review.fault("the site points to it, and it is not there");
            Ok(Document { is_readable: false, ..Document::reviewed(resource, review) })
        }
        (found, _) => found,
    }
}

pub fn entries_of<'a>(lookup: &Lookup<'a>, catalog: &Document) -> Vec<CatalogEntry<'a>> {
    let mut pings = 0..MAX_PINGS;
    let entries = Field::root(&catalog.json).at("entries").items().take(MAX_ENTRIES);
    let reviewed = entries.map(|entry| {
        let url = entry.at("url").text().and_then(|it| resolve(&catalog.resource.url, it));
        let role = role_of(media_type(&entry).text().unwrap_or_default());
        // A query could be a question for NLWeb, or arguments for a call.
        let url = url.map(|url| if role == Role::Call { under(&url, url.path()) } else { url });
        let ping = url.filter(|_| pings.next().is_some()).map(|url| ping(lookup, url, role));
        CatalogEntry { review: review_entry(&entry), ping }
    });
    reviewed.collect()
}

/// Those of the catalog itself, of its host and of its entries.
pub fn identities_in(lookup: &Lookup, catalog: &Document) -> Vec<Identity> {
    let root = Field::root(&catalog.json);
    let holders = [root.clone(), root.at("host")]
        .into_iter()
        .chain(root.at("entries").items().take(MAX_ENTRIES));
    let manifests = holders.map(|it| it.at("trustManifest")).filter(Field::exists);
    let identities = manifests.map(|manifest| {
        let text = manifest.at("identity").text().unwrap_or_default();
        let is_own = host_of(text).map(|named| is_publisher(lookup, &catalog.resource.url, &named));
        Identity { text: excerpt(text, 120), is_own }
    });
    identities.collect()
}

/// A parent domain may vouch for its subdomain's catalog, and the other way round.
fn is_publisher(lookup: &Lookup, served: &Url, named: &Url) -> bool {
    let [served_host, named_host] =
        [served, named].map(|it| it.host_str().unwrap_or_default().trim_start_matches("www."));
    let is_under = |one: &str, other: &str| {
        other.contains('.') && one.strip_suffix(other).is_some_and(|it| it.ends_with('.'))
    };
    // A private copy that has told its public name may use no other.
    let is_unknown_copy = lookup.scope.aliases.is_empty() && may_name(lookup, served, named);
    lookup.scope.own(named).is_some()
        || is_unknown_copy
        || served_host == named_host
        || is_under(served_host, named_host)
        || is_under(named_host, served_host)
        || lookup
            .scope
            .aliases
            .iter()
            .any(|alias| is_under(named_host, alias) || is_under(alias, named_host))
}

/// Whether a file, or a page, is at an address.
pub(crate) fn ping_target<'a>(lookup: &Lookup<'a>, url: Url, is_page: bool) -> Ping<'a> {
    ping(lookup, url, if is_page { Role::Page } else { Role::File })
}

impl Document<'_> {
    /// The descriptions in an index of skills.
    pub(crate) fn descriptions(&self) -> impl Iterator<Item = String> {
        let skills = self.json["skills"].as_array().into_iter().flatten().take(MAX_ENTRIES);
        skills.filter_map(|skill| Some(excerpt(skill["description"].as_str()?, 1024)))
    }
}

fn ard(catalog: &Field) -> Review {
    let mut review =
        Review::of(if catalog.at("specVersion").exists() { "ARD 0.9" } else { "ARD 0.91" });
    if review.list(&catalog.at("entries")).next().is_none() {
        review.flaw("it lists no entries");
    }
    review
}

fn review_ai_catalog(catalog: &Field) -> Review {
    let mut review = Review { shape: String::new(), ..ard(catalog) };
    if catalog.at("specVersion").text().is_none() {
        review.flaw("it has no `specVersion`");
    }
    review
}

/// Early drafts call it `mediaType`.
fn media_type<'a>(entry: &Field<'a>) -> Field<'a> {
    Some(entry.at("mediaType"))
        .filter(|old| old.exists() && !entry.at("type").exists())
        .unwrap_or(entry.at("type"))
}

fn review_entry(entry: &Field) -> Review {
    let mut review = Review::default();
    if !review.object(entry) {
        return review;
    }
    let is_media_type = |text: &str| {
        let essence = text.split(';').next().unwrap_or_default().trim();
        let is_token = |it: &str| {
            !it.is_empty() && it.chars().all(|c| c.is_ascii_alphanumeric() || "+-._".contains(c))
        };
        essence.split_once('/').is_some_and(|(kind, subtype)| is_token(kind) && is_token(subtype))
    };
    let is_uri = |text: &str| Url::parse(text).is_ok() && !text.contains(' ');
    review.text_that(&entry.at("identifier"), "a URN or another URI", is_uri);
    review.texts(entry, &["displayName"]);
    review.text_that(&media_type(entry), "a media type", is_media_type);
    match (entry.at("url"), entry.at("data").exists()) {
        (url, true) => drop(review.demand(&url, !url.exists(), "allowed beside `data`")),
        (url, false) => review.text_that(&url, "a URL", |it| !it.trim().contains(' ')),
    }
    review
}

/// A document must be no page, and anything else may be an endpoint that takes only POST.
fn role_of(media_type: &str) -> Role {
    let is_document = ["card", "catalog", "openapi", "markdown", "yaml", "linkset", "skill"];
    match () {
        () if media_type.contains("html") => Role::Page,
        () if is_document.iter().any(|it| media_type.contains(it))
            || media_type == "text/plain" =>
        {
            Role::File
        }
        () => Role::Call,
    }
}

/// Of a `did:web`, a SPIFFE id or an HTTPS URI.
fn host_of(identity: &str) -> Option<Url> {
    let did = identity
        .strip_prefix("did:web:")
        .map(|it| it.split([':', '#', '/']).next().unwrap_or_default());
    let authority = did
        .or_else(|| identity.strip_prefix("spiffe://"))
        .or_else(|| identity.strip_prefix("https://"))?;
    Url::parse(&format!("https://{}", percent_decode_str(authority).decode_utf8().ok()?)).ok()
}
