//! A good MCP server at `/mcp`, of which a case changes one answer.

use serde_json::{Value, json};

use crate::site::{Request, Response, Site};

pub const JSON: &str = "application/json";
pub const CARD: &str = "/.well-known/mcp/server-card.json";
const SESSION: (&str, &str) = ("mcp-session-id", "s1");

pub fn tool(name: &str, description: &str) -> Value {
    json!({"name": name, "description": description, "annotations": {"readOnlyHint": true},
        "inputSchema": {"type": "object", "properties": {"query": {"type": "string", "description": "What to find."}}}})
}

pub fn find_lamps() -> Value {
    tool("find_lamps", "Gives the price and stock of each lamp that matches.")
}

pub fn card(url: &str) -> Value {
    json!({"$schema": "https://static.modelcontextprotocol.io/schemas/v1/server-card.schema.json",
        "name": "example.shop/lamps", "version": "1.0", "description": "Finds lamps.",
        "remotes": [{"type": "streamable-http", "url": url}]})
}

pub fn handshake() -> Value {
    json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
        "serverInfo": {"name": "lamps", "version": "1.0"}, "instructions": "Search first."})
}

pub fn rpc(status: u16, message: &Value, key: &str, value: Value) -> Response {
    let body = json!({"jsonrpc": "2.0", "id": message["id"], key: value});
    Response::new(status, &[("content-type", JSON), SESSION], body.to_string())
}

pub fn result(message: &Value, result: Value) -> Response {
    rpc(200, message, "result", result)
}

pub fn error(message: &Value, code: i32) -> Response {
    rpc(200, message, "error", json!({"code": code, "message": "No."}))
}

pub fn message(request: &Request) -> Value {
    serde_json::from_str(&request.body).unwrap_or_default()
}

pub fn has_header(request: &Request, (name, value): (&str, &str)) -> bool {
    request.headers.contains(&(name.into(), value.into()))
}

pub fn server() -> Site {
    server_at(Site::new(), "/mcp").reply("/mcp", 405, &[], "")
}

/// Takes only POST. It insists on its session and on the revision that it chose.
pub fn server_at(site: Site, path: &'static str) -> Site {
    site.on(move |request| {
        let message = message(request);
        let is_in_session = has_header(request, SESSION)
            && has_header(request, ("mcp-protocol-version", "2025-06-18"));
        Some(match message["method"].as_str().filter(|_| request.path == path)? {
            "initialize" => result(&message, handshake()),
            _ if !is_in_session => rpc(400, &Value::Null, "error", json!({"code": -32000})),
            "notifications/initialized" => Response::new(202, &[], ""),
            "tools/list" => result(&message, json!({"tools": [find_lamps()]})),
            _ => error(&message, -32601),
        })
    })
}

impl Site {
    pub fn on_method(
        self,
        method: &'static str,
        answer: impl Fn(&Value) -> Response + Send + Sync + 'static,
    ) -> Self {
        self.on(move |request| {
            Some(message(request))
                .filter(|message| message["method"] == method)
                .map(|message| answer(&message))
        })
    }

    pub fn giving(self, method: &'static str, given: Value) -> Self {
        self.on_method(method, move |message| result(message, given.clone()))
    }

    pub fn with_tools(self, tools: &[Value]) -> Self {
        self.giving("tools/list", json!({"tools": tools}))
    }

    /// Each is listed and read as the same object.
    pub fn with_resources(self, resources: &[Value]) -> Self {
        let (mut handshake, held) = (handshake(), resources.to_vec());
        handshake["capabilities"]["resources"] = json!({});
        self.giving("initialize", handshake)
            .giving("resources/list", json!({"resources": resources}))
            .on_method("resources/read", move |message| {
                match held.iter().find(|resource| resource["uri"] == message["params"]["uri"]) {
                    Some(resource) => result(message, json!({"contents": [resource]})),
                    None => error(message, -32002),
                }
            })
    }

    pub fn with_card(self, card: Value) -> Self {
        self.file(CARD, JSON, card.to_string())
    }

    /// The paths that a grade sends a POST to, each once.
    pub fn posted_to(&self) -> Vec<String> {
        self.report();
        let asked = self.asked.lock().unwrap();
        let paths = asked
            .iter()
            .filter(|request| request.method == "POST")
            .map(|request| request.path.clone());
        paths.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }
}
