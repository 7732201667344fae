//! Guesses the production host of which a site at a private address is a copy.

use crawlsight_facts::Page;
use crawlsight_facts::formats::robots::RobotsFile;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::http::side_effects::acts;
use crawlsight_facts::outcome::is_login_url;
use crawlsight_facts::page::Link;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::survey::Visit;
use crawlsight_survey::topics::linked_docs::MISSING_PATH;
use url::Url;

use super::listing;
use crate::Fetcher;
use crate::fetch::byte_budget::Use;
use crate::fetch::personas::browser;

const MAX_NAMED: usize = 4;
const MAX_TRIED: usize = 3;

/// The hosts of the `Sitemap` lines.
pub(super) fn named_in(robots: &RobotsFile) -> impl Iterator<Item = String> {
    let lines = match robots {
        RobotsFile::Rules(rules) => rules.sitemaps(),
        _ => &[],
    };
    lines.iter().take(MAX_NAMED).filter_map(|line| Some(Url::parse(line).ok()?.host_str()?.into()))
}

/// The sitemap's commonest host and the key pages' canonical ones, or else that of llms.txt.
pub(super) async fn hosts(fetcher: &Fetcher, survey: &Survey, keys: &[Visit]) -> Vec<String> {
    let canonical = |page| Some(listing::canonical(page)?.host_str()?.to_owned());
    let mut hosts: Vec<_> = survey.sitemap_host().into_iter().collect();
    hosts.extend(keys.iter().filter_map(canonical));
    if let Some(host) = survey.llms_txt_host()
        && hosts.iter().all(|known| Some(&**known) == survey.scope.root.host_str())
        && has_pages_of(fetcher, survey, &host).await
    {
        hosts.push(host);
    }
    hosts
}

/// A copy may hold only one folder of its production host, such as a manual's. Empty for a whole copy.
pub(super) fn copied_folder<'a>(url: &Url, page: &'a Page) -> &'a str {
    fn folder_of(url: &Url) -> &str {
        url.path().rsplit_once('/').map_or("", |(folder, _)| folder)
    }
    let canonical = page.canonical.as_ref().map_or("", folder_of);
    let folder = canonical.strip_suffix(folder_of(url)).unwrap_or_default();
    // A whole copy's home page may name `/en/`, but then the copy has that folder too.
    let has_it = |link: &Link| link.url.host() == url.host() && is_in(&link.url, folder);
    if page.links.iter().any(has_it) { "" } else { folder }
}

pub(super) fn is_in(url: &Url, folder: &str) -> bool {
    url.path().strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

/// llms.txt may as well list another site, such as a code host. This one would lack its paths.
async fn has_pages_of(fetcher: &Fetcher, survey: &Survey, host: &str) -> bool {
    let fetcher = fetcher.wanting(Use::Sample);
    let digest = async |url: Url| {
        let (_, answer) = fetcher.follow(&url, &browser(0, None)).await;
        answer.served().ok().map(|reply| reply.digest())
    };
    let links = survey.llms_txt.file.iter().flat_map(|file| &file.links).map(|link| &link.url);
    let links = links.filter(|url| url.host_str() == Some(host) && url.path() != "/");
    let urls = links.map(|url| survey.url(path_of(url)));
    let urls = urls.filter(|url| !acts(url) && !is_login_url(url) && !survey.is_disallowed(url));
    for url in urls.take(MAX_TRIED).collect::<Vec<_>>() {
        let found = digest(url).await;
        if found.is_some() && found != digest(survey.scope.beside_home(MISSING_PATH)).await {
            return true;
        }
    }
    false
}
