//! Looks things up in what a grade fetched, and notes each request that it misses.
//!
//! A gatherer sends those until none is left, so it and the checks cannot disagree on where to look.

use std::cell::RefCell;

use crawlsight_facts::http::scope::Scope;
use crawlsight_facts::outcome::exchange::{Exchange, Method, Request};
use crawlsight_facts::{Answer, Gap, Reply};
use url::Url;

use super::resource::{Resource, Resources, Variant};
use crate::Survey;

pub struct Lookup<'a> {
    pub(crate) survey: &'a Survey,
    pub(crate) scope: &'a Scope,
    pub(crate) resources: &'a Resources,
    wanted: RefCell<Wanted>,
}

/// What to fetch next.
#[derive(Default)]
pub struct Wanted {
    pub gets: Vec<(Url, Variant)>,
    /// Those that are no plain GET.
    pub requests: Vec<Request>,
}

impl Wanted {
    pub fn is_empty(&self) -> bool {
        self.gets.is_empty() && self.requests.is_empty()
    }
}

impl<'a> Lookup<'a> {
    /// For a survey whose resources are still being gathered.
    pub fn new(survey: &'a Survey, resources: &'a Resources) -> Self {
        Self { survey, scope: &survey.scope, resources, wanted: RefCell::default() }
    }

    /// For a finished survey.
    pub fn of(survey: &'a Survey) -> Self {
        Self::new(survey, &survey.resources)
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
        self.resources.get(&url, variant).inspect_err(|_| self.want((url, variant)))
    }

    /// A request that has not been sent has that gap for its answer.
    pub(crate) fn send(&self, mut request: Request) -> Exchange {
        request.url = self.scope.locate(&request.url);
        let sent = self.exchange(&request).cloned();
        sent.unwrap_or_else(|gap| Exchange { request, answer: Answer::new(Err(gap)) })
    }

    pub(crate) fn options(&self, url: &Url) -> Result<&'a Reply, Gap> {
        let exchange = self.exchange(&Request::new(Method::Options, &self.scope.locate(url)))?;
        exchange.answer.reply.as_deref().map_err(Gap::clone)
    }

    fn exchange(&self, request: &Request) -> Result<&'a Exchange, Gap> {
        let note = |_: &Gap| push_new(&mut self.wanted.borrow_mut().requests, request.clone());
        self.resources.exchange(request).inspect_err(note)
    }

    pub(crate) fn want(&self, get: (Url, Variant)) {
        push_new(&mut self.wanted.borrow_mut().gets, get);
    }

    /// Whether something that the answers so far lead to is still to be fetched.
    pub(crate) fn is_waiting(&self) -> bool {
        !self.wanted.borrow().gets.is_empty()
    }

    /// Whether a request to `url` was looked for and has not been sent.
    pub(crate) fn is_unsent(&self, url: &Url) -> bool {
        self.wanted.borrow().requests.iter().any(|request| request.url == *url)
    }

    pub(crate) fn into_wanted(self) -> Wanted {
        self.wanted.into_inner()
    }
}

fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}
