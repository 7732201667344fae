use std::borrow::Cow;
use std::sync::Arc;

use rmcp::model::{
    Implementation, JsonObject, ListResourcesResult, ListToolsResult, PaginatedRequestParams,
    ProtocolVersion, ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult, Resource,
    ResourceContents, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler, schemars};

use super::{Graded, SERVER_CHECKS, TOOL_CHECKS, serve};

const HOURS: &str = "shop://öffnungszeiten";

#[derive(Clone)]
struct Lamps {
    is_good: bool,
    revision: ProtocolVersion,
}

#[derive(schemars::JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct Search {
    /// Words to look for.
    query: String,
    /// Another search that must match too.
    and: Option<Box<Search>>,
}

impl ServerHandler for Lamps {
    fn get_info(&self) -> ServerConfig {
        let plain = ServerConfig::new(
            ServerCapabilities::builder().enable_tools().enable_resources().build(),
        );
        match self.is_good {
            true => plain
                .with_server_info(Implementation::new("lamps", "1.0.0"))
                .with_instructions("Search first."),
            false => plain,
        }
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        vec![self.revision.clone()].into()
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let good = |name, description| {
            Tool::new(name, description, JsonObject::new())
                .with_input_schema::<Search>()
                .with_annotations(ToolAnnotations::new().read_only(true))
        };
        let (tool, next) = match (self.is_good, page.and_then(|page| page.cursor)) {
            (true, None) => (good("find_lamps", "Gives price and stock."), Some("2")),
            (true, Some(_)) => (good("search_docs", "Gives wiring advice."), None),
            (false, _) => (Tool::new("do stuff", "Does stuff.", JsonObject::new()), Some("again")),
        };
        let mut list = ListToolsResult::with_all_items(vec![tool]);
        list.next_cursor = next.map(Into::into);
        Ok(list)
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        let hours = Resource::new(HOURS, "hours")
            .with_description("When we open.")
            .with_mime_type("text/plain");
        Ok(ListResourcesResult::with_all_items(vec![hours]))
    }

    async fn read_resource(
        &self,
        asked: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        match self.is_good {
            true => {
                Ok(ReadResourceResult::new(vec![ResourceContents::text("9 to 5", asked.uri)])
                    .into())
            }
            false => Err(ErrorData::resource_not_found("It is gone.", None)),
        }
    }
}

async fn graded(lamps: Lamps, in_json: bool) -> Graded {
    let config = StreamableHttpServerConfig::default()
        .with_json_response(in_json)
        .with_legacy_session_mode(!in_json);
    let service = StreamableHttpService::new(
        move || Ok(lamps.clone()),
        Arc::<LocalSessionManager>::default(),
        config,
    );
    Graded::with(&[&serve(axum::Router::new().nest_service("/mcp", service)).await]).await
}

#[tokio::test]
async fn a_good_server_passes_in_each_revision_and_form_of_reply() {
    let ways = [
        (ProtocolVersion::V_2026_07_28, true),
        (ProtocolVersion::V_2026_07_28, false),
        (ProtocolVersion::V_2025_11_25, true),
        (ProtocolVersion::V_2025_03_26, false),
    ];
    for (revision, in_json) in ways {
        let report = graded(Lamps { is_good: true, revision: revision.clone() }, in_json).await;
        report.assert("pass", &SERVER_CHECKS);
        report.assert("pass", &TOOL_CHECKS);
        report.assert("pass", &["mcp-transport", "mcp-resource-quality", "mcp-coverage"]);
        report.assert("not_applicable", &["mcp-sign-in", "mcp-app"]);
        report.assert_says("mcp-server", &revision.to_string());
        report.assert_says("mcp-tools", "2 tools in 2 pages");
    }
}

#[tokio::test]
async fn a_poor_server_fails_where_it_is_poor() {
    let report =
        graded(Lamps { is_good: false, revision: ProtocolVersion::V_2026_07_28 }, false).await;
    report.assert("pass", &["mcp-server", "mcp-errors", "mcp-resources"]);
    report.assert("fail", &TOOL_CHECKS);
    report.assert("fail", &["mcp-identity", "mcp-resource-quality", "mcp-discovery"]);
    report.assert("fail", &["mcp-tools"]);
    report.assert_says("mcp-tools", "no valid `inputSchema.type`");
    report.assert_says("mcp-tools", "never ends");
}
