//! What stands round every page: the site, the other sites and the tabs.

use http::{HeaderValue, Uri};

use super::links::Link;
use crate::admin::access::Role;
use crate::admin::context::{AdminContext, MultiQuery};
use crate::audit::SiteAudit;

#[derive(Clone, Default)]
pub struct Frame {
    pub(super) title: String,
    /// The site's page, and the start of its other pages' paths.
    pub(super) home: String,
    pub(super) site: String,
    /// Each with its open incidents.
    pub(super) sites: Vec<(Link, usize)>,
    pub(super) tabs: Vec<Link>,
    pub(super) open_here: usize,
    pub(super) open_elsewhere: usize,
    pub(super) is_admin: bool,
    pub(super) updates: Updates,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Updates {
    #[default]
    Never,
    Steadily,
    /// Something on the page is under way.
    Quickly,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tab {
    Overview,
    Incidents,
    Traffic,
    History,
    Peers,
    Settings,
}

impl Tab {
    const ALL: [(Self, &str); 6] = [
        (Self::Overview, "Overview"),
        (Self::Incidents, "Incidents"),
        (Self::Traffic, "Traffic"),
        (Self::History, "History"),
        (Self::Peers, "Peers"),
        (Self::Settings, "Settings"),
    ];

    /// A site's name needs no escaping.
    pub fn of(self, site: &SiteAudit) -> String {
        let name = site.name();
        match self {
            Self::Overview => format!("/sites/{name}"),
            Self::Incidents => format!("/incidents?site={name}"),
            Self::Traffic => format!("/traffic?site={name}"),
            Self::History => format!("/sites/{name}/history"),
            Self::Peers => format!("/sites/{name}/peers"),
            Self::Settings => format!("/sites/{name}/settings"),
        }
    }
}

impl Frame {
    pub(super) fn new(
        context: &AdminContext,
        site: &SiteAudit,
        tab: impl Into<Option<Tab>>,
        title: impl Into<String>,
    ) -> Self {
        let tab = tab.into();
        let sites = context.audit().sites.iter().map(|it| {
            let href = tab.unwrap_or(Tab::Overview).of(it);
            (Link::new(it.name(), href, it.name() == site.name()), it.incidents.count_open())
        });
        let sites: Vec<_> = sites.collect();
        let open =
            |is_here| sites.iter().filter(|it| it.0.is_current == is_here).map(|it| it.1).sum();
        Self {
            title: title.into(),
            home: Tab::Overview.of(site),
            site: site.name().to_owned(),
            tabs: Tab::ALL.map(|(it, name)| Link::new(name, it.of(site), Some(it) == tab)).into(),
            open_here: open(true),
            open_elsewhere: open(false),
            sites,
            is_admin: context.role == Role::Admin,
            updates: Updates::Never,
        }
    }

    /// Of the site that the request names, or else the one that its reader came from.
    pub fn of_refusal(context: &AdminContext, uri: &Uri, referrer: Option<&HeaderValue>) -> Self {
        let came_from = || site_in(context, &referrer?.to_str().ok()?.parse().ok()?);
        let site = site_in(context, uri).or_else(came_from);
        let site = site.or(context.audit().sites.first().map(|first| &**first));
        site.map(|site| Self::new(context, site, None, "")).unwrap_or_default()
    }

    pub(super) fn live(self) -> Self {
        Self { updates: Updates::Steadily, ..self }
    }

    pub(super) fn following(self, is_under_way: bool) -> Self {
        Self { updates: if is_under_way { Updates::Quickly } else { self.updates }, ..self }
    }

    pub(super) fn is_following(&self) -> bool {
        self.updates == Updates::Quickly
    }

    pub(super) fn seconds_between_updates(&self) -> Option<u32> {
        match self.updates {
            Updates::Never => None,
            Updates::Steadily => Some(3),
            Updates::Quickly => Some(1),
        }
    }
}

fn site_in<'a>(context: &'a AdminContext, uri: &Uri) -> Option<&'a SiteAudit> {
    let (query, mut steps) = (MultiQuery::of(uri), uri.path().split('/').skip(1));
    let (kind, name) = match (steps.next()?, steps.next()) {
        (kind @ ("sites" | "grades" | "deploys" | "incidents"), Some(name)) => (kind, name),
        _ if let Some(id) = query.one("grade") => ("grades", id),
        _ => ("sites", query.one("site")?),
    };
    let has_it = |site: &&SiteAudit| match (kind, name.parse()) {
        ("sites", _) => site.name() == name,
        ("grades", Ok(id)) => site.grades.history.grades.get(id).is_some(),
        ("deploys", Ok(id)) => site.grades.history.deploys.get(id).is_some(),
        (_, Ok(id)) => site.incidents.table().get(id).is_some(),
        (_, Err(_)) => false,
    };
    context.audit().sites.iter().map(|site| &**site).find(has_it)
}
