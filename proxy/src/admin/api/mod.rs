//! The JSON API and the health routes. Their one list gives both the router and the OpenAPI
//! document.

mod csv;
mod deploys;
mod grades;
mod incidents;
mod json;
mod openapi;
#[cfg(test)]
mod reference;
mod route;
mod sites;
mod traffic;

use std::sync::Arc;

use axum::{Json, Router};
use schemars::JsonSchema;
use serde::Deserialize;

use super::context::AdminContext;
use super::problem::{ApiResult, Problem};
use super::traffic::coverage::Coverage;
use super::traffic::dead_ends::DeadEnd;
use super::traffic::patience::Patience;
use super::traffic::referrals::Referrals;
use super::traffic::table::TrafficRow;
use super::{Admin, badge, metrics, ready};
use crate::audit::SiteAudit;
use crate::grading::history::History;
use crate::model::history::Entry;
use crate::store::HistoryTable;
use json::Object;
use route::{DELETE, GET, POST, PUT, Route};

pub const POLICY_TRIAL: &str = "/api/v1/policy/try";
const USUAL_LIMIT: usize = 24;
const MAX_ROWS: usize = 1000;
const ONE_SITE: &str = "Which site, if there are several.";

#[rustfmt::skip]
fn routes() -> Vec<Route> {
    vec![
        Route::new(GET, "/healthz", async || "ok\n", "health", "200 while the process runs")
            .open().text("text/plain"),
        Route::new(GET, "/readyz", ready, "ready", "200 once the first watch round has ended and the sitemap is read, or after 5 seconds. 503 before that")
            .open().text("text/plain"),
        Route::new(GET, "/metrics", metrics, "metrics", "Prometheus metrics")
            .open().text("text/plain"),
        Route::new(GET, "/api/v1/openapi.json", document, "getDocument", "The OpenAPI description of this API"),

        Route::new(GET, "/api/v1/sites", sites::list, "listSites", "The sites"),
        Route::new(PUT, "/api/v1/sites/{site}/schedule", sites::set_schedule, "setSchedule", "Pause or resume scheduled grades"),
        Route::new(GET, "/api/v1/sites/{site}/badge.svg", badge::badge, "getBadge", "The score as a badge")
            .text("image/svg+xml"),
        Route::new(GET, "/api/v1/findings", sites::findings, "listFindings", "The open findings, confirmed first")
            .key::<Option<String>>("site", ONE_SITE),
        Route::new(GET, "/api/v1/agents", sites::agents, "listAgents", "What is intended for each agent, and what it gets")
            .key::<Option<String>>("site", ONE_SITE),
        Route::new(GET, "/api/v1/agents/{token}", sites::agent, "getAgent", "An agent, with what is intended for it and what it gets on each site"),
        Route::new(GET, "/api/v1/prompt", sites::prompt, "getPrompt", "A fix prompt, for checks of a grade or else for open findings")
            .key::<Option<String>>("site", ONE_SITE)
            .key::<Option<u64>>("grade", "The id of the grade whose checks it is for.")
            .key::<Option<Vec<String>>>("check", "Only these checks.")
            .key::<Option<Vec<String>>>("finding", "Only the findings with these ids.")
            .key::<Option<Vec<u64>>>("incident", "Only the open findings of these incidents.")
            .key::<Option<u64>>("deploy", "The id of the deploy whose regressions it is for.")
            .key::<Option<String>>("rubric", "The rubric that the grade is read by."),
        Route::new(GET, "/api/v1/log-sources", sites::log_sources, "listLogSources", "Each followed or pushed log, its last line and what it lacks")
            .key::<Option<String>>("site", ONE_SITE),
        Route::new(GET, "/api/v1/peers", sites::peers, "rankPeers", "The sites and their peers, by category"),
        Route::new(GET, "/api/v1/settings", sites::settings, "getSettings", "The settings in force, with secrets hidden"),
        Route::new(GET, "/api/v1/stats", sites::stats, "getStats", "Totals of grades, regrades, disputes and deploys, including those no longer in the history"),

        Route::new(GET, "/api/v1/incidents", incidents::list, "listIncidents", "Incidents, newest first"),
        Route::new(GET, "/api/v1/incidents/{id}", incidents::one, "getIncident", "An incident, its findings, and which agents got its bad replies"),
        Route::new(GET, "/api/v1/traffic", traffic::table, "getTraffic", "Agents' requests, bytes and waiting times, grouped as `by` says")
            .json::<traffic::Rows<TrafficRow>>(),
        Route::new(GET, "/api/v1/coverage", traffic::coverage, "getCoverage", "Which listed pages agents have fetched")
            .json::<Coverage>(),
        Route::new(GET, "/api/v1/referrals", traffic::referrals, "getReferrals", "The visits that assistants have referred")
            .json::<traffic::Rows<Referrals>>(),
        Route::new(GET, "/api/v1/dead-ends", traffic::dead_ends, "getDeadEnds", "URLs that give agents a 404, with the likeliest listed URL")
            .json::<traffic::Rows<DeadEnd>>(),
        Route::new(GET, "/api/v1/patience", traffic::patience, "getPatience", "How long each agent waits, and the pages that are slower")
            .json::<traffic::Rows<Patience>>(),
        Route::new(POST, POLICY_TRIAL, traffic::try_policy, "tryPolicy", "What a proposed robots.txt would close. It changes nothing, and needs only the viewer role"),

        Route::new(GET, "/api/v1/grades", grades::list, "listGrades", "Grades, newest first"),
        Route::new(POST, "/api/v1/grades", grades::start, "startGrade", "Grade a site now")
            .statuses(&[(200, "The grade that was already under way."), (202, "A new grade.")]),
        Route::new(GET, "/api/v1/grades/{id}", grades::one, "getGrade", "A grade and its report. Saved to a file, it can be a baseline"),
        Route::new(DELETE, "/api/v1/grades/{id}", grades::delete, "deleteGrade", "Delete a grade that has ended")
            .statuses(&[(204, "It is gone.")]),
        Route::new(GET, "/api/v1/compare", grades::compare, "compareGrades", "Compare two grades, as `crawlsight diff` does")
            .key::<[u64; 2]>("grade", "Their ids, in either order.")
            .key::<Option<String>>("rubric", "By default the later grade's first."),
        Route::new(GET, "/api/v1/disputes", grades::disputes, "listDisputes", "Disputes, newest first"),
        Route::new(POST, "/api/v1/disputes", grades::dispute, "disputeCheck", "Dispute a check, and grade again")
            .statuses(&[(202, "The regrade is ordered.")]),

        Route::new(GET, "/api/v1/deploys", deploys::list, "listDeploys", "Deploys, newest first"),
        Route::new(POST, "/api/v1/deploys", deploys::mark, "markDeploy", "Mark a deploy, and check it")
            .statuses(&[(200, "It has its verdict."), (202, "The verdict is pending.")]),
        Route::new(GET, "/api/v1/deploys/{id}", deploys::one, "getDeploy", "A deploy and its comparison"),
    ]
}

/// The routes that the guard must wrap, and the open ones.
pub fn routers() -> [Router<Arc<Admin>>; 2] {
    let (open, guarded) = routes().into_iter().partition(|route| route.operation.is_open);
    let router = |routes: Vec<Route>| {
        let add = |all: Router<_>, route: Route| all.route(route.operation.path, route.handler);
        routes.into_iter().fold(Router::new(), add)
    };
    [guarded, open].map(router)
}

async fn document() -> Json<Object> {
    Json(Object(openapi::document(routes().into_iter().map(|route| route.operation))))
}

#[derive(Deserialize, JsonSchema)]
struct Paging {
    #[schemars(description = ONE_SITE)]
    site: Option<String>,
    /// Gives only the rows that are older than the one with this id.
    before: Option<u64>,
    /// The most rows for each site. With reports, 100 at most.
    #[schemars(range(min = 1, max = MAX_ROWS), extend("default" = USUAL_LIMIT))]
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

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    async fn document() -> Value {
        super::document().await.0.0
    }

    #[test]
    fn no_two_operations_share_an_id() {
        let mut seen = std::collections::BTreeSet::new();
        for route in super::routes() {
            assert!(seen.insert(route.operation.id), "{}", route.operation.id);
        }
    }

    /// Clients are generated from them, so a type that is renamed must keep its schema's name.
    #[tokio::test]
    async fn schemas_keep_their_names() {
        let document = document().await;
        let names = document["components"]["schemas"].as_object().unwrap().keys();
        assert_eq!(
            names.cloned().collect::<Vec<_>>().join(" "),
            "Agent Change Compared Comparison Counts Coverage DeadEnd Deploy Dispute Error Evidence \
             Exposure Finding Grade Incident IncidentDetail Marker Patience PolicyTrial Ranked \
             Ranking Reading Referrals Result Site Standing Stats TrafficRow"
        );
    }

    #[tokio::test]
    async fn a_reply_requires_its_nulls_and_has_none_for_what_it_leaves_out() {
        let schemas = &document().await["components"]["schemas"];
        let change = &schemas["Change"];
        let always = ["check", "agent", "path", "before", "after", "regression", "reason"];
        assert_eq!(change["required"], json!(always));
        assert_eq!(change["properties"]["agent"]["type"], json!(["string", "null"]));
        assert_eq!(change["properties"]["note"]["type"], "string");
        let confidence = &schemas["Finding"]["properties"]["confidence"];
        assert_eq!(confidence["enum"], json!(["suspected", "confirmed"]));
    }

    #[tokio::test]
    async fn parameters_are_in_the_order_of_their_declaration() {
        let document = document().await;
        let of = |path: &str| -> Value {
            let all = document["paths"][path]["get"]["parameters"].as_array().unwrap();
            all.iter().map(|it| json!([it["name"], it["required"]])).collect()
        };
        let optional = ["site", "before", "limit", "brief"].map(|name| (name, false));
        assert_eq!(of("/api/v1/grades"), json!(optional));
        assert_eq!(of("/api/v1/deploys/{id}"), json!([["id", true], ["wait", false]]));
        assert_eq!(of("/api/v1/compare"), json!([["grade", true], ["rubric", false]]));
    }
}
