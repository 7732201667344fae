//! What the questions are put to: a running site, or one log.

use std::sync::Arc;

use crawlsight_config::Registry;
use crawlsight_gather::crawl::inventory::Inventory;
use http::StatusCode;

use crate::admin::problem::{ApiResult, Problem};
use crate::audit::SiteAudit;
use crate::audit::site_state::public::Extent;
use crate::model::traffic::{LastServed, Query, Row};

pub trait Record {
    fn registry(&self) -> &Registry;
    fn key_paths(&self) -> &[String];
    /// For an answer that would be untrue with the listed pages unknown.
    fn require_inventory(&self) -> ApiResult<()>;
    fn inventory(&self) -> Arc<Inventory>;
    fn traffic(&self, query: &Query) -> Vec<Row>;
    /// By path, for these agents or for any.
    fn last_served(&self, agents: Option<&[String]>) -> Vec<(String, LastServed)>;
}

impl Record for SiteAudit {
    fn registry(&self) -> &Registry {
        &self.state.all_settings.registry
    }

    fn key_paths(&self) -> &[String] {
        &self.state.settings().key_paths
    }

    fn require_inventory(&self) -> ApiResult<()> {
        if self.state.public.listed().extent != Extent::Unread {
            return Ok(());
        }
        let cause = "the site's sitemaps have not been read yet, so its listed pages are unknown. \
            Try again in a minute, and check that the origin serves robots.txt and the sitemaps";
        Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, cause))
    }

    fn inventory(&self) -> Arc<Inventory> {
        self.state.public.listed().watched.clone()
    }

    fn traffic(&self, query: &Query) -> Vec<Row> {
        self.store().traffic(query)
    }

    fn last_served(&self, agents: Option<&[String]>) -> Vec<(String, LastServed)> {
        self.store().last_served(agents, None)
    }
}
