//! Looks things up in what a grade fetched.

use std::cell::RefCell;

use crawlsight_facts::exchange::{Method, Request};
use crawlsight_facts::scope::{Scope, is_same_site};
use crawlsight_facts::{Gap, Reply};
use url::Url;

use super::{AcpService, Found};
use crate::Survey;
use crate::crawl::resource::{Resource, Resources, Variant};
use crate::topics::api::Api;

pub struct Finder<'a> {
    pub(super) scope: &'a Scope,
    pub(crate) resources: &'a Resources,
    missed: RefCell<Vec<(Url, Variant)>>,
    unsent: RefCell<Vec<Request>>,
    pub(super) leads: super::Leads,
}

impl<'a> Finder<'a> {
    pub fn new(scope: &'a Scope, resources: &'a Resources) -> Self {
        Self {
            scope,
            resources,
            leads: Default::default(),
            missed: RefCell::default(),
            unsent: RefCell::default(),
        }
    }

    pub fn of(survey: &'a Survey) -> Self {
        Self::new(&survey.scope, &survey.resources).led_by(survey.derived::<Api>().leads.clone())
    }

    /// What to fetch next. Empty once every protocol can be judged.
    pub fn wanted(self) -> Vec<(Url, Variant)> {
        self.all_wanted().0
    }

    /// As [`Finder::wanted`], and the requests that are no plain GET.
    pub fn all_wanted(self) -> (Vec<(Url, Variant)>, Vec<Request>) {
        for document in self.advertisers().iter().filter_map(|(_, found)| found.as_ref().ok()) {
            self.pings(document);
        }
        let _ = (self.agents_json(), self.agent_permissions(), self.bot_directory());
        let _ = (self.mcp_endpoint(), self.mcp_registry_proof(), self.nlweb());
        self.want_skills();
        self.want_card_keys();
        let _ = (self.x402(&[]), self.mpp(&[]));
        let _ = self.mcp_card().map(|card| self.branding(&card));
        if let Ok(discovery) = self.acp() {
            let services = [AcpService::Checkout, AcpService::DelegatePayment];
            let _ = services.map(|service| self.acp_endpoint(&discovery, service));
        }
        for server in self.resources.mcp_servers() {
            self.mcp_sign_in(server);
        }
        (self.missed.into_inner(), self.unsent.into_inner())
    }

    /// The documents whose endpoints are pinged, each under a name for its protocol.
    pub fn advertisers(&self) -> [(&'static str, Found<'a>); 7] {
        [
            ("mcp", self.mcp_card()),
            ("oauth_server", self.oauth_server()),
            ("oauth_resource", self.oauth_resource()),
            ("api_catalog", self.api_catalog()),
            ("a2a", self.a2a_card()),
            ("agent_skills", self.agent_skills()),
            ("ucp", self.ucp_profile()),
        ]
    }

    /// What was looked for and has not been fetched.
    pub(crate) fn into_missed(self) -> Vec<(Url, Variant)> {
        self.missed.into_inner()
    }

    pub(crate) fn get(&self, url: &Url, variant: Variant) -> Result<&'a Resource, Gap> {
        let mut url = self.scope.locate(url);
        url.set_fragment(None);
        // Credentials that a document spells out are not ours to use.
        let _ = (url.set_username(""), url.set_password(None));
        // A question can cost an NLWeb site a call to a language model.
        if url.path().trim_end_matches('/').ends_with("/ask") {
            url.set_query(None);
        }
        self.resources.get(&url, variant).inspect_err(|_| {
            let mut missed = self.missed.borrow_mut();
            let request = (url, variant);
            if !missed.contains(&request) {
                missed.push(request);
            }
        })
    }

    pub(super) fn options(&self, url: &Url) -> Result<&'a Reply, Gap> {
        let request = Request::new(Method::Options, &self.scope.locate(url));
        let exchange = self.resources.exchange(&request).inspect_err(|_| {
            let mut unsent = self.unsent.borrow_mut();
            if !unsent.contains(&request) {
                unsent.push(request.clone());
            }
        })?;
        exchange.answer.reply.as_deref().map_err(Gap::clone)
    }

    pub(super) fn control_url(&self) -> Url {
        self.scope.url("/.well-known/crawlsight-no-such-file.json")
    }

    /// What the site answers at a path that it cannot have, which shows up a catch-all.
    pub(super) fn control(&self) -> Option<&'a Resource> {
        self.get(&self.control_url(), Variant::Json).ok()
    }

    /// Whether a document served at `served` may call itself `named`. A site that is graded by
    /// address or as localhost stands in for a host that we cannot know.
    pub(super) fn may_name(&self, served: &Url, named: &Url) -> bool {
        let same_host =
            served.host_str().zip(named.host_str()).is_some_and(|(a, b)| is_same_site(a, b));
        same_host
            || self.scope.own(served).is_some()
                && (self.scope.own(named).is_some() || is_local(&self.scope.root))
    }
}

/// Whether a URL names an address or localhost, and so no public host.
pub fn is_local(url: &Url) -> bool {
    url.domain().is_none_or(|name| name == "localhost" || name.ends_with(".localhost"))
}

/// A reference as an HTTP URL. None for a template, which names no one address.
pub(crate) fn resolve(base: &Url, reference: &str) -> Option<Url> {
    let is_plain = !reference.trim().is_empty() && !reference.contains('{');
    base.join(reference).ok().filter(|url| is_plain && matches!(url.scheme(), "http" | "https"))
}
