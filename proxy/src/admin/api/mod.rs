//! The JSON API, which `openapi.json` describes.

mod deploys;
mod grades;
mod sites;

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::routing::{MethodRouter, get, put};
use http::header::CONTENT_TYPE;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Admin;
use super::context::AdminContext;
use super::problem::{ApiResult, Problem};
use crate::audit::SiteAudit;
use crate::grading::history::History;
use crate::model::history::Entry;
use crate::store::HistoryTable;

const OPENAPI: &str = include_str!("openapi.json");
const USUAL_LIMIT: usize = 24;

/// Under `/api/v1`.
fn table() -> Vec<(&'static str, MethodRouter<Arc<Admin>>)> {
    vec![
        ("/openapi.json", get(([(CONTENT_TYPE, "application/json")], OPENAPI))),
        ("/sites", get(sites::list)),
        ("/sites/{site}/schedule", put(sites::set_schedule)),
        ("/sites/{site}/badge.svg", get(super::badge::badge)),
        ("/findings", get(sites::findings)),
        ("/agents", get(sites::agents)),
        ("/agents/{token}", get(sites::agent)),
        ("/grades", get(grades::list).post(grades::start)),
        ("/grades/{id}", get(grades::one).delete(grades::delete)),
        ("/compare", get(grades::compare)),
        ("/disputes", get(grades::disputes).post(grades::dispute)),
        ("/deploys", get(deploys::list).post(deploys::mark)),
        ("/deploys/{id}", get(deploys::one)),
        ("/prompt", get(sites::prompt)),
        ("/peers", get(sites::peers)),
        ("/settings", get(sites::settings)),
        ("/stats", get(sites::stats)),
    ]
}

pub fn routes() -> Router<Arc<Admin>> {
    let add = |router: Router<_>, (path, route)| router.route(&format!("/api/v1{path}"), route);
    table().into_iter().fold(Router::new(), add)
}

#[derive(Deserialize)]
struct Paging {
    site: Option<String>,
    before: Option<u64>,
    /// For each site.
    limit: Option<usize>,
}

impl Paging {
    /// Newest first.
    fn rows<'a, T: Entry>(
        &self,
        context: &'a AdminContext,
        table: fn(&History) -> &HistoryTable<T>,
        most: usize,
    ) -> ApiResult<Vec<(&'a SiteAudit, T)>> {
        let (before, limit) = (self.before.unwrap_or(u64::MAX), self.limit.unwrap_or(USUAL_LIMIT));
        if !(1..=most).contains(&limit) {
            return Err(Problem::bad_request(format!("`limit` must be 1 to {most}")));
        }
        let of_site = |site: &'a SiteAudit| {
            let rows = table(&site.grades.history).page(before, None, limit);
            rows.into_iter().map(move |row| (site, row))
        };
        let sites = context.sites(self.site.as_deref())?;
        let mut rows: Vec<_> = sites.into_iter().flat_map(of_site).collect();
        rows.sort_by_key(|(_, row)| std::cmp::Reverse(row.id()));
        Ok(rows)
    }
}

/// Whatever its Content-Type says, since curl's default is wrong. No body is an empty object.
fn json_body<T: DeserializeOwned>(body: &Bytes) -> ApiResult<T> {
    let json = if body.trim_ascii().is_empty() { b"{}" } else { &body[..] };
    serde_json::from_slice(json).map_err(|error| {
        Problem::bad_request(format!("the body is not the JSON that is expected: {error}"))
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    #[test]
    fn the_document_has_every_route_and_no_other() {
        let document: serde_json::Value = serde_json::from_str(super::OPENAPI).unwrap();
        let documented = document["paths"].as_object().unwrap().keys();
        let documented = documented.filter_map(|path| path.strip_prefix("/api/v1"));
        let routes: BTreeSet<_> = super::table().into_iter().map(|(path, _)| path).collect();
        assert_eq!(documented.collect::<BTreeSet<_>>(), routes);
    }
}
