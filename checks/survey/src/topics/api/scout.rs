//! Looks things up in what a grade fetched, and follows only what belongs to the site.

use std::cell::RefCell;
use std::collections::HashSet;

use crawlsight_facts::exchange::{Exchange, Method, Request};
use crawlsight_facts::openapi::{OpenApi, is_description_url};
use crawlsight_facts::scope::under;
use crawlsight_facts::{Answer, Gap, Reply};
use url::Url;

use super::{Wanted, docs, graphql};
use crate::Survey;
use crate::crawl::resource::{Resource, Resources, Variant};
use crate::crawl::well_known::{self, Places};

const MAX_OF_A_KIND: usize = 200;
/// A site under one of these names has its API beside it, not below it.
const SERVICE_LABELS: [&str; 8] =
    ["www.", "docs.", "doc.", "developer.", "developers.", "dev.", "api.", "app."];
pub(super) const NO_SUCH_PATH: &str = "crawlsight-no-such-endpoint";

/// The links of the sampled pages and of llms.txt that may lead to an API. They are read once.
pub(super) struct Trail {
    pub places: Places<OpenApi>,
    /// Descriptions that the site calls its own: by `rel=service-desc`, or in llms.txt.
    pub declared: Vec<Url>,
    /// GraphQL endpoints and SDL files.
    pub graphql: Vec<Url>,
    /// Developer docs, each with the link's text.
    pub docs: Vec<(Url, String)>,
}

pub(super) struct Scout<'a> {
    pub survey: &'a Survey,
    pub trail: &'a Trail,
    pub resources: &'a Resources,
    wanted: RefCell<Wanted>,
}

impl Trail {
    pub fn of(survey: &Survey) -> Self {
        let places = well_known::openapi(&survey.scope, &survey.pages);
        let mut trail =
            Self { places, declared: Vec::new(), graphql: Vec::new(), docs: Vec::new() };
        let replies = || survey.pages.iter().filter_map(|visit| visit.answer.served().ok());
        let listed = || survey.llms_txt.file.iter().flat_map(|file| &file.links);
        let typed = replies().flat_map(|reply| reply.web_links());
        let typed = typed.filter(|link| link.is("service-desc")).map(|link| link.url);
        let named = listed().map(|link| &link.url).filter(|url| is_description_url(url));
        trail.declared = typed.chain(named.cloned()).take(MAX_OF_A_KIND).collect();
        let anchors = replies().filter_map(|reply| reply.page().ok()).flat_map(|page| &page.links);
        let links =
            anchors.map(|it| (&it.url, &it.text)).chain(listed().map(|it| (&it.url, &it.text)));
        let mut seen = HashSet::new();
        for (url, text) in links.filter(|(url, _)| seen.insert(url.as_str())) {
            if graphql::is_address(url) && is_kin(survey, url) {
                trail.graphql.extend((trail.graphql.len() < MAX_OF_A_KIND).then(|| url.clone()));
            } else if trail.docs.len() < 50 * MAX_OF_A_KIND
                && docs::is_docs_url(url)
                && is_kin(survey, url)
            {
                trail.docs.push((survey.scope.locate(url), text.clone()));
            }
        }
        trail
    }
}

impl<'a> Scout<'a> {
    pub fn new(survey: &'a Survey, trail: &'a Trail, resources: &'a Resources) -> Self {
        Self { survey, trail, resources, wanted: RefCell::default() }
    }

    pub fn into_wanted(self) -> Wanted {
        self.wanted.into_inner()
    }

    pub fn get(&self, url: &Url, variant: Variant) -> Result<&'a Resource, Gap> {
        let url = Request::new(Method::Get, &self.survey.scope.locate(url)).url;
        self.resources.get(&url, variant).inspect_err(|_| self.want((url, variant)))
    }

    pub fn want(&self, get: (Url, Variant)) {
        let gets = &mut self.wanted.borrow_mut().gets;
        if !gets.contains(&get) {
            gets.push(get);
        }
    }

    /// Whether something that the answers so far lead to is still to be fetched.
    pub fn is_waiting(&self) -> bool {
        !self.wanted.borrow().gets.is_empty()
    }

    /// A request that has not been sent has that gap for its answer.
    pub fn send(&self, mut request: Request) -> Exchange {
        request.url = self.survey.scope.locate(&request.url);
        self.resources.exchange(&request).cloned().unwrap_or_else(|gap| {
            let requests = &mut self.wanted.borrow_mut().requests;
            if !requests.contains(&request) {
                requests.push(request.clone());
            }
            Exchange { request, answer: Answer::new(Err(gap)) }
        })
    }

    /// A GET as an API's client sends it.
    pub fn call(&self, url: &Url) -> Exchange {
        self.send(Request::new(Method::Get, url).header("accept", "application/json"))
    }

    /// Whether the host of `asked` gives the like of `reply` at a path that it cannot have.
    pub fn is_as_anywhere(&self, asked: &Url, reply: &Reply) -> bool {
        self.call(&control(asked)).answer.reply.is_ok_and(|any| is_alike(&any, reply))
    }

    /// The same, within the folder of `asked`: a guard often refuses all that is below `/api`.
    pub fn is_as_its_siblings(&self, asked: &Url, reply: &Reply) -> bool {
        self.call(&sibling(asked)).answer.reply.is_ok_and(|any| is_alike(&any, reply))
    }

    /// Whether either of those has had to answer without its control.
    pub fn awaits_control(&self, asked: &Url) -> bool {
        let controls = [control(asked), sibling(asked)];
        self.wanted.borrow().requests.iter().any(|request| controls.contains(&request.url))
    }

    pub fn is_kin(&self, url: &Url) -> bool {
        is_kin(self.survey, url)
    }
}

fn control(asked: &Url) -> Url {
    under(asked, &format!("/{NO_SUCH_PATH}"))
}

fn sibling(asked: &Url) -> Url {
    let folder = asked.path().trim_end_matches('/').rsplit_once('/').unwrap_or_default().0;
    under(asked, &format!("{folder}/{NO_SUCH_PATH}"))
}

/// Whether a URL is on the site, or on another host of its domain.
fn is_kin(survey: &Survey, url: &Url) -> bool {
    let scope = &survey.scope;
    let names = scope.root.domain().into_iter().chain(scope.aliases.iter().map(String::as_str));
    let mut domains = names.map(|name| {
        let parent = SERVICE_LABELS.iter().find_map(|label| name.strip_prefix(label));
        parent.filter(|parent| parent.contains('.')).unwrap_or(name)
    });
    let is_under = |domain: &str| {
        let rest = url.domain().and_then(|host| host.strip_suffix(domain));
        rest.is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    };
    domains.any(is_under) || scope.own(url).is_some()
}

/// A catch-all may echo the path or a nonce, so equal bytes are not asked for.
pub(super) fn is_alike(one: &Reply, other: &Reply) -> bool {
    let title = |reply: &Reply| reply.page().ok().map(|page| page.title.clone());
    let has_same_body = || match (json_of(one), json_of(other)) {
        (Some(one), Some(other)) => crate::topics::protocols::has_same_keys(&one, &other),
        _ => one.status >= 400 || title(one).flatten().is_some() && title(one) == title(other),
    };
    one.status == other.status
        && one.media_type() == other.media_type()
        && (one.digest() == other.digest() || has_same_body())
}

/// For errors and other short bodies. A long one would take many times its size to hold.
pub(super) fn json_of(reply: &Reply) -> Option<serde_json::Value> {
    reply.body().ok().filter(|body| body.len() <= 256 * 1024)?;
    serde_json::from_str(reply.captured_text()).ok()
}
