//! What a traffic page is narrowed to, and the links that keep it so.

use serde::Deserialize;

use super::POLICY_TRIAL;
use super::window::{Length, Window};
use crate::admin::context::AdminContext;
use crate::admin::pages::frame::{Frame, Tab};
use crate::admin::pages::links::{Link, with_query};
use crate::admin::pages::{caveats, site_or_first};
use crate::admin::problem::{ApiResult, Problem};
use crate::admin::traffic::{Range, agents};
use crate::audit::SiteAudit;
use crate::model::traffic::{Column, Level, Query};
use crate::util::clock;

/// With no request for so many seconds, the record is taken not to have begun.
const LONGEST_SILENCE: u64 = 7 * 24 * 3600;

/// An empty field is no filter.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Asked {
    pub site: String,
    pub period: String,
    pub agent: String,
    pub path: String,
    pub section: String,
}

/// Each is a page of its own, so that none waits for another's questions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct View {
    pub title: &'static str,
    pub path: &'static str,
    pub takes_agent: bool,
}

pub struct Scope<'a> {
    pub site: &'a SiteAudit,
    pub view: View,
    pub window: Window,
    /// Each of these is empty for all.
    pub agent: String,
    pub path: String,
    pub section: String,
}

impl View {
    pub const SUMMARY: Self = Self::new("Agents", "/traffic", true);
    pub const PAGES: Self = Self::new("Pages", "/traffic/pages", true);
    pub const DEAD_ENDS: Self = Self::new("Dead ends", "/traffic/dead-ends", true);
    pub const COVERAGE: Self = Self::new("Coverage", "/traffic/coverage", true);
    pub const REFERRALS: Self = Self::new("Referrals", "/traffic/referrals", false);
    pub const PATIENCE: Self = Self::new("Patience", "/traffic/patience", false);
    pub const POLICY: Self = Self::new("Try a robots.txt", POLICY_TRIAL, false);
    const ALL: [Self; 7] = [
        Self::SUMMARY,
        Self::PAGES,
        Self::DEAD_ENDS,
        Self::COVERAGE,
        Self::REFERRALS,
        Self::PATIENCE,
        Self::POLICY,
    ];

    const fn new(title: &'static str, path: &'static str, takes_agent: bool) -> Self {
        Self { title, path, takes_agent }
    }
}

impl<'a> Scope<'a> {
    pub fn whole(site: &'a SiteAudit, view: View, length: Length) -> Self {
        let (window, [agent, path, section]) =
            (Window::ending_at(clock::now(), length), Default::default());
        Self { site, view, window, agent, path, section }
    }

    pub fn of(context: &'a AdminContext, view: View, asked: Asked) -> ApiResult<Self> {
        let site = site_or_first(context, &asked.site)?;
        let mut scope = Self::whole(site, view, Length::parse(&asked.period)?);
        if view.takes_agent {
            let tokens = agents(site, given(&asked.agent).as_deref())?;
            scope.agent = tokens.unwrap_or_default().join(",");
        }
        if view == View::SUMMARY {
            if !asked.path.is_empty() && !asked.section.is_empty() {
                return Err(Problem::bad_request("ask about a path or about a section, not both"));
            }
            (scope.path, scope.section) = (asked.path, asked.section);
        }
        Ok(scope)
    }

    pub fn frame(&self, context: &AdminContext) -> Frame {
        Frame::new(context, self.site, Tab::Traffic, format!("Traffic: {}", self.view.title))
    }

    /// Of what it is narrowed to, with impostors left out.
    pub fn query(&self, range: Range, by: Column) -> Query {
        let (level, name) = match (given(&self.path), given(&self.section)) {
            (Some(path), _) => (Level::Path, Some(path)),
            (_, Some(section)) => (Level::Section, Some(section)),
            _ if by == Column::Name => (Level::Section, None),
            _ => (Level::Site, None),
        };
        let mut query = range.query(level, &[by]);
        query.only.extend(name.map(|name| (Column::Name, vec![name])));
        match &*self.agent {
            "" => query,
            tokens => query.with(Column::Agent, tokens.split(',')),
        }
    }

    /// The period to compare with, unless the record began within it or later.
    pub fn previous(&self) -> Option<Range> {
        let previous = self.window.previous()?;
        let until = Some(previous.since + self.window.length.bar);
        let start = Range { since: previous.since.saturating_sub(LONGEST_SILENCE), until };
        (!self.site.store().traffic(&start.query(Level::Site, &[])).is_empty()).then_some(previous)
    }

    /// To this view or another, with some keys changed.
    pub fn link(&self, view: View, changes: &[(&str, &str)]) -> String {
        let is_same = view == self.view;
        let own = [
            ("site", self.site.name()),
            ("period", self.window.length.key),
            ("agent", if view.takes_agent { &self.agent } else { "" }),
            ("path", if is_same { &self.path } else { "" }),
            ("section", if is_same { &self.section } else { "" }),
        ];
        let pairs =
            own.map(|pair| changes.iter().find(|it| it.0 == pair.0).copied().unwrap_or(pair));
        with_query(view.path, &pairs)
    }

    pub fn page_link(&self, path: &str) -> String {
        self.link(View::SUMMARY, &[("path", path), ("section", "")])
    }

    pub fn whole_site_link(&self) -> String {
        self.page_link("")
    }

    /// The same question to the API.
    pub fn api(&self, route: &str, more: &[(&str, &str)]) -> String {
        let since = self.window.since_in_words();
        let own = [
            ("site", self.site.name()),
            ("since", &since),
            ("agent", &self.agent),
            ("path", &self.path),
            ("section", &self.section),
        ];
        with_query(&format!("/api/v1/{route}"), &[&own[..], more].concat())
    }

    pub fn json(&self, route: &str) -> String {
        self.api(route, &[])
    }

    pub fn csv(&self, by: &str) -> String {
        self.api("traffic", &[("by", by), ("limit", "100000"), ("format", "csv")])
    }

    pub fn views(&self) -> Vec<Link> {
        let link = |view: View| {
            let target = self.link(view, &[("path", ""), ("section", "")]);
            Link::new(view.title, target, view == self.view)
        };
        View::ALL.map(link).into()
    }

    pub fn agent_options(&self) -> Vec<Link> {
        let agents = self.site.state.all_settings.registry.agents().iter();
        let mut tokens: Vec<_> = agents.filter(|it| !it.robots_only).map(|it| &*it.token).collect();
        tokens.sort_by_key(|token| token.to_lowercase());
        Link::options("All agents", tokens, &self.agent)
    }

    pub fn caveats(&self) -> Vec<String> {
        caveats::of_record(self.site)
    }
}

pub fn given(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}
