//! The incidents of one site or of all, open and closed.

use std::cmp::Reverse;

use askama::Template;
use axum::extract::Query;
use crawlsight_config::FINDING_CHECKS;
use serde::Deserialize;

use super::figures::Figure;
use super::frame::{Frame, Tab};
use super::links::{Link, with_query};
use super::words::Worded;
use super::{site_or_first, written};
use crate::admin::context::AdminContext;
use crate::admin::problem::{ApiResult, Problem};
use crate::audit::SiteAudit;
use crate::model::incident::Incident;

const CLOSED_A_PAGE: usize = 50;
/// Of one site for one page. The store cannot pick them by check.
const MAX_READ: usize = 500;
const MAX_OPEN: usize = 200;

/// An empty field is no filter.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Filter {
    site: String,
    check: String,
    state: String,
    before: Option<u64>,
}

#[derive(Template)]
#[template(path = "admin/incidents.html")]
struct Page<'a> {
    frame: Frame,
    sites: Vec<Link>,
    checks: Vec<Link>,
    states: Vec<Link>,
    /// None where the filter leaves them out.
    open: Option<Vec<Listed<'a>>>,
    closed: Option<Vec<Listed<'a>>>,
    count_open: usize,
    /// Those that `check` leaves out.
    other_open: usize,
    unfiltered: String,
    newest: Option<String>,
    older: Option<String>,
}

/// A row of a list.
pub struct Listed<'a> {
    /// Named where the list is of several.
    pub site: Option<&'a str>,
    pub incident: Incident,
}

pub async fn page(context: AdminContext, Query(mut filter): Query<Filter>) -> ApiResult {
    filter.check.make_ascii_lowercase();
    let Filter { site, check, state, before } = &filter;
    if !["", "open", "closed"].contains(&&**state) {
        return Err(Problem::bad_request("`state` must be open or closed"));
    }
    let sites = context.sites(Some(&**site).filter(|it| !it.is_empty()))?;
    let mut open: Vec<_> =
        sites.iter().flat_map(|it| listed(&sites, it, it.incidents.open())).collect();
    let other_open = open.extract_if(.., |it| !filter.admits(&it.incident)).count();
    let count_open = open.len();
    open.sort_by_key(|it| Reverse((it.incident.confidence, it.incident.id)));
    open.truncate(MAX_OPEN);
    let (closed, older) = (state != "open").then(|| filter.closed(&sites)).unzip();
    let link = |before: &str| {
        let pairs = [("site", &**site), ("check", check), ("state", state), ("before", before)];
        with_query("/incidents", &pairs)
    };
    let names = context.audit().sites.iter().map(|site| site.name());
    written(&Page {
        frame: Frame::new(&context, site_or_first(&context, site)?, Tab::Incidents, "Incidents")
            .live(),
        sites: Link::options("All sites", names, site),
        checks: Link::options("All checks", FINDING_CHECKS, check),
        states: Link::options("Open and closed", ["open", "closed"], state),
        open: (state != "closed" && before.is_none()).then_some(open),
        closed,
        count_open,
        other_open,
        unfiltered: with_query("/incidents", &[("site", site)]),
        newest: before.map(|_| link("")),
        older: older.flatten().map(|id| link(&id.to_string())),
    })
}

fn listed<'a>(all: &[&SiteAudit], site: &'a SiteAudit, own: Vec<Incident>) -> Vec<Listed<'a>> {
    let site = (all.len() > 1).then(|| site.name());
    own.into_iter().map(|incident| Listed { site, incident }).collect()
}

impl Filter {
    fn admits(&self, incident: &Incident) -> bool {
        self.check.is_empty() || incident.check == self.check
    }

    /// Also gives the id that the next page is before, if there may be more.
    fn closed<'a>(&self, sites: &[&'a SiteAudit]) -> (Vec<Listed<'a>>, Option<u64>) {
        let most = if self.check.is_empty() { CLOSED_A_PAGE + 1 } else { MAX_READ };
        let (mut all, mut read_down_to) = (Vec::new(), None);
        for site in sites {
            let own =
                site.incidents.table().page(self.before.unwrap_or(u64::MAX), Some("closed"), most);
            read_down_to = read_down_to.max(own.get(most - 1).map(|last| last.id));
            all.extend(listed(sites, site, own));
        }
        all.retain(|it| self.admits(&it.incident) && Some(it.incident.id) >= read_down_to);
        all.sort_by_key(|it| Reverse(it.incident.id));
        let is_cut = all.len() > CLOSED_A_PAGE;
        all.truncate(CLOSED_A_PAGE);
        let older = all.last().filter(|_| is_cut).map(|last| last.incident.id);
        (all, older.or(read_down_to))
    }
}
