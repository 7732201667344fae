//! The links that may lead to a site's API, and the hosts on which it may be.

use std::collections::HashSet;

use crawlsight_facts::formats::openapi::{OpenApi, is_description_url};
use url::Url;

use super::{docs, graphql};
use crate::Survey;
use crate::crawl::survey::{FromSurvey, Kin};
use crate::crawl::well_known::{self, Places};

const MAX_OF_A_KIND: usize = 200;

/// The links of the sampled pages and of llms.txt that may lead to an API. They are read once.
pub(super) struct Candidates {
    pub places: Places<OpenApi>,
    /// Descriptions that the site calls its own: by `rel=service-desc`, or in llms.txt.
    pub declared: Vec<Url>,
    /// GraphQL endpoints and SDL files.
    pub graphql: Vec<Url>,
    /// Developer docs, each with the link's text.
    pub docs: Vec<(Url, String)>,
}

impl FromSurvey for Candidates {
    fn read(survey: &Survey) -> Self {
        let places = well_known::openapi(&survey.scope, &survey.pages);
        let mut found =
            Self { places, declared: Vec::new(), graphql: Vec::new(), docs: Vec::new() };
        let replies = || survey.pages.iter().filter_map(|visit| visit.answer.served().ok());
        let listed = || survey.llms_txt.file.iter().flat_map(|file| &file.links);
        let typed = replies().flat_map(|reply| reply.web_links());
        let typed = typed.filter(|link| link.is("service-desc")).map(|link| link.url);
        let named = listed().map(|link| &link.url).filter(|url| is_description_url(url));
        found.declared = typed.chain(named.cloned()).take(MAX_OF_A_KIND).collect();
        let anchors = replies().filter_map(|reply| reply.page().ok()).flat_map(|page| &page.links);
        let links =
            anchors.map(|it| (&it.url, &it.text)).chain(listed().map(|it| (&it.url, &it.text)));
        let mut seen = HashSet::new();
        for (url, text) in links.filter(|(url, _)| seen.insert(url.as_str())) {
            if graphql::is_address(url) && survey.is_kin(url, Kin::Siblings) {
                found.graphql.extend((found.graphql.len() < MAX_OF_A_KIND).then(|| url.clone()));
            } else if found.docs.len() < 50 * MAX_OF_A_KIND
                && docs::is_docs_url(url)
                && survey.is_kin(url, Kin::Siblings)
            {
                found.docs.push((survey.scope.locate(url), text.clone()));
            }
        }
        found
    }
}
