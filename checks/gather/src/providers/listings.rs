//! The directories and package registries in which a site may be listed.

use crawlsight_facts::Gap;
use crawlsight_facts::outcome::exchange::{Method, Request};
use crawlsight_facts::text::first_distinct;
use crawlsight_survey::crawl::capability::Capability;
use crawlsight_survey::providers::directories::{self, App, Server, Skill};
use crawlsight_survey::providers::packages::{self, Registry, RegistryPackages};
use crawlsight_survey::providers::{
    Listings, Owner, ProviderReply, ProviderRequest, ProviderResult, Sourced,
};
use futures::future::join_all;

use super::{Inquiry, ProviderClient, github, search, subject};

const MAX_SERVER_PAGES: usize = 3;
const MAX_PACKAGE_PAGES: usize = 2;
const PACKAGES_A_PAGE: usize = 100;
const MAX_LOOK_UPS: usize = 12;
const MAX_KEPT: usize = 20;
const MAX_SKILLS_READ: usize = 3;

pub(super) async fn listings(site: &Inquiry<'_>) -> Listings {
    let ([brand_search, developer_search, category_search], listings) =
        futures::join!(search::searches(site), directories(site));
    Listings { brand_search, developer_search, category_search, ..listings }
}

/// GitHub goes first, since the others know the site by its repositories too.
async fn directories(site: &Inquiry<'_>) -> Listings {
    let (mut listings, mut owner) = (Listings::default(), subject::owner(site));
    listings.code = github::code(site, &owner).await;
    listings.app = app(site, &owner);
    match (&mut owner, &listings.code) {
        (Ok(owner), Ok(code)) => owner.code.clone_from(&code.value.own),
        (Ok(owner), Err(gap)) if site.providers.states.contains_key("github") => {
            let is_in_doubt = owner.linked_code().iter().any(|place| !owner.has_code(place));
            owner.doubt = is_in_doubt.then(|| gap.clone()).or(owner.doubt.take());
        }
        _ => {}
    }
    let owner = &owner;
    let on = Registry::ALL.into_iter().filter(|it| site.providers.states.contains_key(it.source()));
    let shelves = on.map(|registry| async move { (registry, shelf(site, owner, registry).await) });
    (listings.servers, listings.skills, listings.packages) =
        futures::join!(servers(site, owner), skills(site, owner), join_all(shelves));
    listings
}

async fn servers(site: &Inquiry<'_>, owner: &Result<Owner, Gap>) -> ProviderResult<Vec<Server>> {
    let (client, _) = site.open("mcp_registry")?;
    let owner = owner.as_ref().map_err(Gap::clone)?;
    site.needs(Capability::McpServer)?;
    let (mut best, mut is_cut) = (None::<Sourced<Vec<Server>>>, false);
    for words in directories::server_searches(owner) {
        let mut cursor: Option<String> = None;
        for _ in 0..MAX_SERVER_PAGES {
            let mut query = vec![("search", &*words), ("version", "latest"), ("limit", "100")];
            query.extend(cursor.as_deref().map(|cursor| ("cursor", cursor)));
            let request = client.get(&["v0.1", "servers"], &query);
            let page = client.ask(request, |said| directories::servers(said, owner)).await?;
            cursor.clone_from(&page.value.cursor);
            let page = page.map(|page| page.own);
            if page.value.iter().any(|server| !server.is_deprecated) {
                return Ok(page);
            }
            if best.is_none() || !page.value.is_empty() {
                best = Some(page);
            }
            if cursor.is_none() {
                break;
            }
        }
        is_cut |= cursor.is_some();
    }
    owner.may_deny()?;
    best.filter(|_| !is_cut)
        .ok_or_else(|| client.gap("has more servers of that name than are read"))
}

async fn shelf(
    site: &Inquiry<'_>,
    owner: &Result<Owner, Gap>,
    registry: Registry,
) -> ProviderResult<RegistryPackages> {
    let client = site.open(registry.source())?.0.taking(&[404]);
    let owner = owner.as_ref().map_err(Gap::clone)?;
    site.needs(Capability::Developers)?;
    let [mut likely, others] = registry.candidates(owner);
    let (mut shelf, mut first) = (RegistryPackages::default(), None);
    if registry == Registry::Npm {
        let Sourced { value, asked } = search_npm(&client, owner).await?;
        likely.truncate(MAX_LOOK_UPS / 2);
        let new: Vec<_> = value.into_iter().filter(|name| !likely.contains(name)).collect();
        likely.extend(new);
        first = Some(asked);
    }
    for (nth, name) in likely.iter().chain(&others).enumerate().take(MAX_LOOK_UPS) {
        // The others are mostly other people's.
        if nth >= likely.len() && shelf.own.iter().any(|(package, _)| package.is_sdk) {
            break;
        }
        let request = Request::new(Method::Get, &registry.url(&client.service().url, name));
        let request = request.header("accept", "application/json");
        let Sourced { value, asked } = client.ask(request, |said| registry.package(said)).await?;
        first.get_or_insert_with(|| asked.clone());
        match value {
            Some(package) if package.is_of(owner) => shelf.own.push((package, asked)),
            other => shelf.passed_over.extend(other.map(|package| package.name)),
        }
    }
    if shelf.own.is_empty() {
        owner.may_deny()?;
    }
    let unnamed = || client.gap("was given no name to look up; set `site.brand.packages`");
    Ok(Sourced { value: shelf, asked: first.ok_or_else(unnamed)? })
}

/// The names of the site's packages, with a likely command-line tool and SDK in front.
async fn search_npm(client: &ProviderClient<'_>, owner: &Owner) -> ProviderResult<Vec<String>> {
    let (mut own, mut first) = (Vec::new(), None);
    for handle in owner.handles().iter().filter(|handle| handle.len() > 1) {
        for page in 0..MAX_PACKAGE_PAGES {
            let [size, from] = [1, page].map(|it| (it * PACKAGES_A_PAGE).to_string());
            let query = [("text", handle.as_str()), ("size", &size), ("from", &from)];
            let request = client.get(&["-", "v1", "search"], &query);
            let Sourced { value, asked } = client.ask(request, packages::matches).await?;
            first.get_or_insert(asked);
            own.extend(value.packages.into_iter().filter(|it| it.is_of(owner)));
            if value.total <= ((page + 1) * PACKAGES_A_PAGE) as u64 {
                break;
            }
        }
    }
    let front = [own.iter().find(|it| it.name.ends_with("cli")), own.iter().find(|it| it.is_sdk)];
    let names = front.into_iter().flatten().chain(&own).map(|it| it.name.clone());
    let asked =
        first.unwrap_or(ProviderRequest { request: client.get(&[], &[]), key_header: None });
    Ok(Sourced { value: first_distinct(MAX_KEPT, names), asked })
}

async fn skills(site: &Inquiry<'_>, owner: &Result<Owner, Gap>) -> ProviderResult<Vec<Skill>> {
    let client = site.open("skills_sh")?.0.taking(&[404]);
    let owner = owner.as_ref().map_err(Gap::clone)?;
    let (mut ids, mut shown) = (Vec::new(), None);
    for (words, account) in directories::skill_searches(owner) {
        let mut query = vec![("q", &*words), ("limit", "100")];
        query.extend(account.map(|account| ("owner", account)));
        let read = |said: &ProviderReply| directories::skills(said, owner);
        let found = client.ask(client.get(&["api", "search"], &query), read).await?;
        if shown.is_none() || (ids.is_empty() && !found.value.is_empty()) {
            shown = Some(found.asked);
        }
        ids = first_distinct(MAX_KEPT, ids.into_iter().chain(found.value));
    }
    let mut skills = Vec::new();
    for (nth, id) in ids.iter().cloned().enumerate() {
        let flaws = if nth < MAX_SKILLS_READ { Some(download(&client, &id).await) } else { None };
        let flaws = flaws.map(|told| {
            let Sourced { value, asked } = told?;
            Ok(Sourced { value: value.ok_or_else(|| client.gap("has no copy to read"))?, asked })
        });
        skills.push(Skill { id, flaws });
    }
    // The search goes by words, and may miss a skill whose page the site knows.
    let linked = if ids.is_empty() { directories::linked_skills(owner) } else { Vec::new() };
    for id in linked.into_iter().take(MAX_SKILLS_READ) {
        if let Sourced { value: Some(value), asked } = download(&client, &id).await? {
            shown = Some(asked.clone());
            skills.push(Skill { id, flaws: Some(Ok(Sourced { value, asked })) });
        }
    }
    if skills.is_empty() {
        owner.may_deny()?;
    }
    let asked = shown.ok_or_else(|| client.gap("cannot be searched for so short a name"))?;
    Ok(Sourced { value: skills, asked })
}

async fn download(client: &ProviderClient<'_>, id: &str) -> ProviderResult<Option<Vec<String>>> {
    let segments: Vec<_> = ["api", "download"].into_iter().chain(id.split('/')).collect();
    client.ask(client.get(&segments, &[]), directories::skill_flaws).await
}

/// The directory has no API, so nothing is sent.
fn app(site: &Inquiry<'_>, owner: &Result<Owner, Gap>) -> ProviderResult<Option<App>> {
    let (client, _) = site.open("chatgpt_apps")?;
    let (owner, directory) = (owner.as_ref().map_err(Gap::clone)?, &client.service().url);
    let app = directories::app(owner, directory);
    if app.is_none() {
        if directories::links_unnamed_app(owner, directory) {
            let why = "the site links to a listing whose address does not say whose it is";
            return Err(Gap::Withheld(format!(
                "{why}; if it is yours, add it to `site.brand.listings`"
            )));
        }
        owner.may_deny()?;
    }
    let request = Request::new(Method::Get, app.as_ref().map_or(directory, |app| &app.url));
    Ok(Sourced { value: app, asked: ProviderRequest { request, key_header: None } })
}
