//! Finds which of the accounts and repositories that a site links to are its own, and reads a few.

use crawlsight_facts::Gap;
use crawlsight_facts::outcome::exchange::Request;
use crawlsight_facts::text::first_distinct;
use crawlsight_survey::providers::github::{self, Code, Place, Repository, Summary};
use crawlsight_survey::providers::{Owner, ProviderRequest, ProviderResult, Sourced};

use super::{Inquiry, ProviderClient};

/// With these a grade sends at most 27 requests, and GitHub allows 60 an hour without a key.
const MAX_ACCOUNTS: usize = 3;
const MAX_LINKED_REPOSITORIES: usize = 4;
const MAX_PAGES: usize = 2;
const MAX_READ: usize = 6;
const MAX_MANIFESTS: usize = 8;
const PER_PAGE: usize = 100;
/// The whole tree of a larger repository may not fit in a reply, so only its top is read.
const MAX_KILOBYTES: u64 = 50_000;

pub(super) async fn code(site: &Inquiry<'_>, owner: &Result<Owner, Gap>) -> ProviderResult<Code> {
    let client = site.open("github")?.0.taking(&[404, 409]);
    let mut owner = owner.clone()?;
    let linked = owner.linked_code();
    if linked.is_empty() {
        owner.may_deny()?;
    }
    confirm_accounts(&client, &mut owner, &linked).await?;
    let mut found = Vec::new();
    for account in owner.code.iter().filter(|it| it.repository.is_none()).take(MAX_ACCOUNTS) {
        found.extend(list(&client, account).await?);
    }
    let unlisted = linked.iter().filter(|place| found.iter().all(|it| it.place != **place));
    let mut unlisted: Vec<_> = unlisted.filter(|place| place.repository.is_some()).collect();
    unlisted.sort_by_key(|place| !owner.has_code(place));
    for place in unlisted.into_iter().take(MAX_LINKED_REPOSITORIES) {
        let told = client.ask(at(&client, place, &[], &[]), github::repository).await?;
        let Some(summary) = told.value.filter(|it| it.is_kept_up) else { continue };
        let points_back = summary.homepage.as_ref().is_some_and(|it| owner.brand.domain.holds(it));
        if points_back || owner.has_code(place) {
            // It may have moved, and so have two names.
            owner.code.extend([place.clone(), summary.place.clone()]);
            found.push(summary);
        }
    }
    found.retain(|it| it.is_kept_up);
    found.sort_by_key(|it| it.rank(&linked));
    found.dedup_by(|one, other| one.place == other.place);
    let (mut code, mut manifests_left) = (Code::default(), MAX_MANIFESTS);
    for summary in found.into_iter().take(MAX_READ) {
        code.read.push(read(&client, summary, &mut manifests_left).await?);
    }
    code.own = owner.code;
    Ok(Sourced {
        value: code,
        asked: ProviderRequest { request: client.get(&[], &[]), key_header: None },
    })
}

/// An account of another name is the site's if its profile gives the site as its website.
async fn confirm_accounts(
    client: &ProviderClient<'_>,
    owner: &mut Owner,
    linked: &[Place],
) -> Result<(), Gap> {
    // A site links to its own account, and to other people's repositories.
    let (accounts, others): (Vec<_>, Vec<_>) =
        linked.iter().partition(|it| it.repository.is_none());
    let accounts = accounts.into_iter().chain(others).map(Place::whole_account);
    let doubtful = first_distinct(MAX_ACCOUNTS, accounts.filter(|it| !owner.has_code(it)));
    for account in doubtful {
        let told =
            client.ask(client.get(&["users", &account.account], &[]), github::website).await?;
        if told.value.is_some_and(|website| owner.brand.domain.holds(&website)) {
            owner.code.push(account);
        }
    }
    Ok(())
}

async fn list(client: &ProviderClient<'_>, account: &Place) -> Result<Vec<Summary>, Gap> {
    let mut all = Vec::new();
    for page in 1..=MAX_PAGES {
        let (size, number) = (PER_PAGE.to_string(), page.to_string());
        let query = [("sort", "pushed"), ("per_page", &size), ("page", &number)];
        let request = client.get(&["users", &account.account, "repos"], &query);
        all.extend(client.ask(request, github::repositories).await?.value);
        if all.len() < page * PER_PAGE {
            break;
        }
    }
    Ok(all)
}

async fn read(
    client: &ProviderClient<'_>,
    summary: Summary,
    manifests_left: &mut usize,
) -> Result<Repository, Gap> {
    let whole: &[_] = if summary.kilobytes <= MAX_KILOBYTES { &[("recursive", "1")] } else { &[] };
    let request = at(client, &summary.place, &["git", "trees", "HEAD"], whole);
    let Sourced { value: files, asked } = client.ask(request, github::files).await?;
    let mut plugins = Vec::new();
    for path in files.manifests.iter().take(MAX_MANIFESTS.div_ceil(3).min(*manifests_left)) {
        *manifests_left -= 1;
        let segments: Vec<_> = ["contents"].into_iter().chain(path.split('/')).collect();
        let request = at(client, &summary.place, &segments, &[]);
        plugins.extend(client.ask(request, |said| github::manifest(said, path)).await?.value);
    }
    Ok(Repository { place: summary.place, asked, configs: files.configs, plugins })
}

fn at(
    client: &ProviderClient<'_>,
    place: &Place,
    rest: &[&str],
    query: &[(&str, &str)],
) -> Request {
    let start = ["repos", &place.account, place.repository.as_deref().unwrap_or_default()];
    client.get(&[&start, rest].concat(), query)
}
