//! Which domain and brand the sources are asked about.

use crawlsight_config::Site;
use crawlsight_facts::Gap;
use crawlsight_survey::Survey;
use crawlsight_survey::providers::{Brand, Domain, Owner};
use crawlsight_survey::topics::brand::{Stated, brand};
use crawlsight_survey::topics::owner::{self, Claims};
use url::Url;

use super::Inquiry;

pub(super) fn of<'a>(survey: &Survey, site: &'a Site) -> (Result<Brand, Gap>, Claims<'a>) {
    let (root, said) = (&survey.scope.root, &site.brand);
    let public = site.public_url.as_ref().and_then(Url::host_str);
    let hosts = site.hosts.iter().map(|host| host.trim_start_matches("*."));
    let named = said.domain.as_deref().into_iter().chain(public).chain(hosts);
    let named: Vec<Domain> = named.filter_map(Domain::of).collect();
    let graded = root.host_str().and_then(Domain::of);
    let is_own = |graded: &Domain| {
        root.host() == site.origin.host() || named.iter().any(|it| it.name == graded.name)
    };
    // The settings of one site are also used to grade others, which must not borrow its standing.
    if let Some(other) = graded.clone().filter(|graded| !is_own(graded)) {
        return (Ok(brand(survey, other, Stated::default())), Claims::default());
    }
    // A copy at a private address names its production host in its sitemap and canonical URLs.
    let own = || survey.scope.aliases.iter().find_map(|host| Domain::of(host));
    let domain = named.into_iter().next().or(graded).or_else(own).ok_or_else(|| {
        Gap::Withheld("the site has no public domain to ask about; set `site.brand.domain`".into())
    });
    let stated = Stated {
        name: said.name.as_deref(),
        aliases: &said.aliases,
        category: said.category.as_deref(),
        location: said.location.as_deref(),
    };
    let claims = Claims { listings: &said.listings, packages: &said.packages };
    (domain.map(|domain| brand(survey, domain, stated)), claims)
}

pub(super) fn owner(site: &Inquiry) -> Result<Owner, Gap> {
    Ok(owner::owner(site.survey, site.brand.as_ref().map_err(Gap::clone)?, site.claims))
}
