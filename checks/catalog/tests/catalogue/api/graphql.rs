//! GraphQL schemas, as SDL and by introspection.

use crawlsight_catalog::Mark::{Fail, NotApplicable, Partial, Pass, Unmeasured};
use serde_json::{Value, json};

use super::JSON;
use crate::site::{Case, Response, Site, page};

const LAMP: &str = "type Lamp { id: ID!, name: String } input LampInput { name: String }";

pub fn sdl(text: &str) -> Site {
    let site = Site::new().file("/schema.graphql", "text/plain", text);
    site.html("/", page("", "<a href=/schema.graphql>Schema</a>"))
}

fn querying(fields: &str, more: &str) -> Site {
    sdl(&format!("type Query {{ {fields} }} {LAMP} {more}"))
}

fn mutating(fields: &str, more: &str) -> Site {
    querying("lamp(id: ID!): Lamp", &format!("type Mutation {{ {fields} }} {more}"))
}

/// It answers a GET as Apollo Server does, and every POST with `answer`.
pub fn endpoint(path: &'static str, status: u16, answer: Value) -> Site {
    Site::new().on(move |request| {
        let json = |status, body: &Value| {
            Response::new(status, &[("content-type", JSON)], body.to_string())
        };
        (request.path.split('?').next() == Some(path)).then(|| match request.method {
            "POST" => json(status, &answer),
            _ => json(400, &json!({"errors": [{"message": "This operation has been blocked"}]})),
        })
    })
}

pub fn introspection() -> Value {
    let lamps = json!({"kind": "NON_NULL", "ofType": {"kind": "LIST", "ofType": {"kind": "OBJECT", "name": "Lamp"}}});
    json!({"data": {"__schema": {"queryType": {"name": "Root"}, "mutationType": null, "types": [
        {"kind": "OBJECT", "name": "Root", "fields": [
            {"name": "lamps", "description": "All that are for sale.", "type": lamps, "args": [{"name": "offset"}]}]},
        {"kind": "OBJECT", "name": "Lamp", "description": "It gives light.", "fields": [
            {"name": "watts", "isDeprecated": true, "deprecationReason": "Use lumens."}]},
        {"kind": "OBJECT", "name": "__Type", "fields": [{"name": "kind"}]}]}}})
}

fn hiding_an_old_argument() -> Site {
    let answer = |args: Value| {
        json!({"data": {"__schema": {"types": [
            {"kind": "OBJECT", "name": "Query", "fields": [{"name": "lamp", "args": args}]},
            {"kind": "OBJECT", "name": "__InputValue", "fields": [{"name": "isDeprecated"}]}]}}})
    };
    let all =
        answer(json!([{"name": "sku", "isDeprecated": true, "deprecationReason": "Use `id`."}]));
    endpoint("/graphql", 200, answer(json!([]))).on(move |request| {
        let asks_for_all = request.body.contains("args(includeDeprecated: true)");
        asks_for_all.then(|| Response::new(200, &[("content-type", JSON)], all.to_string()))
    })
}

pub fn cases() -> Vec<Case> {
    let connection = "type Lamps { edges: [Edge], pageInfo: PageInfo! } type Edge { node: Lamp } \
        type PageInfo { hasNextPage: Boolean!, endCursor: String }";
    let job = "type Export { id: ID!, status: State! } enum State { QUEUED RUNNING DONE FAILED }";
    let open = || endpoint("/graphql", 200, introspection());
    let closed =
        || endpoint("/graphql", 400, json!({"errors": [{"message": "Introspection is off"}]}));
    let described = r#"schema { query: Root } type Root { """The cheapest one.""" lamp: Lamp }
        "It gives light." type Lamp { "In lumens." light: Int }"#;
    vec![
        Case(
            "graphql-error-model",
            Pass,
            mutating(
                "add: R",
                "union R = | Lamp | NameTaken type NameTaken implements Error { message: String }",
            ),
        ),
        Case(
            "graphql-error-model",
            Pass,
            mutating(
                "add: P",
                "type P { userErrors: [U!]! } type U { code: String, message: String }",
            ),
        ),
        Case(
            "graphql-error-model",
            Partial,
            mutating(
                "a: R, b: Lamp",
                "union R = Lamp | NotFound type NotFound { message: String }",
            ),
        ),
        Case(
            "graphql-error-model",
            Fail,
            mutating("add: P", "type P { errors: [String] } type UnusedError { code: Int }"),
        ),
        Case(
            "graphql-error-model",
            Fail,
            mutating("add: P", "type P { errorRate: Rate } type Rate { type: String }"),
        ),
        Case("graphql-error-model", NotApplicable, open()),
        Case("graphql-deprecation", Pass, open()),
        Case(
            "graphql-deprecation",
            Pass,
            querying(r#"a(b: ID @deprecated(reason: "Use `id`.")): Int"#, ""),
        ),
        Case("graphql-deprecation", Pass, hiding_an_old_argument()),
        Case(
            "graphql-deprecation",
            Pass,
            querying(
                "a: Int",
                r#"extend type Lamp { old: Int @deprecated(reason: "Gone on 2027-03-01") }"#,
            ),
        ),
        Case(
            "graphql-deprecation",
            Pass,
            sdl(r#""Deprecated fields stay for a year." type Query { a: Int }"#),
        ),
        Case("graphql-deprecation", Partial, querying("a: Int @deprecated", "")),
        Case("graphql-deprecation", Fail, querying(r#""Deprecated: use b." a: Int"#, "")),
        Case(
            "graphql-deprecation",
            Fail,
            querying(
                "deprecatedLamps: Int",
                "directive @deprecated(reason: String) on FIELD_DEFINITION",
            ),
        ),
        Case("graphql-pagination", Pass, open()),
        Case(
            "graphql-pagination",
            Pass,
            querying(
                "lamps(first: Int, after: String): Lamps!, some(ids: [ID!]!): [Lamp]",
                connection,
            ),
        ),
        Case(
            "graphql-pagination",
            Partial,
            querying("a(first: Int, after: String): Lamps, b(page: Int): [Lamp]", connection),
        ),
        Case("graphql-pagination", Fail, querying("lamps: Lamps", connection)),
        Case("graphql-pagination", Fail, querying("lamps(first: Int): [Lamp!]!", "")),
        Case(
            "graphql-pagination",
            NotApplicable,
            querying("link(page: Int): DatabaseConnection", "type DatabaseConnection { id: ID }"),
        ),
        Case(
            "graphql-async-jobs",
            Pass,
            mutating(
                "start: P",
                &format!(
                    "{job} type P {{ export: Export }} extend type Query {{ export(id: ID!): Export }}"
                ),
            ),
        ),
        Case("graphql-async-jobs", Fail, mutating("start: Export", job)),
        Case("graphql-async-jobs", Fail, mutating("importLamps: Boolean", "")),
        Case(
            "graphql-async-jobs",
            NotApplicable,
            mutating(
                "postJob: Job",
                "type Job { id: ID, status: S } enum S { OPEN FILLED } extend type Query { job(id: ID): Job }",
            ),
        ),
        Case("graphql-descriptions", Pass, sdl(described)),
        Case("graphql-descriptions", Pass, open()),
        Case(
            "graphql-descriptions",
            Pass,
            closed().file("/schema.graphql", "text/plain", described),
        ),
        Case(
            "graphql-descriptions",
            Partial,
            sdl(r#"type Query { "The cheapest one." a: Int, b: Int }"#),
        ),
        Case(
            "graphql-descriptions",
            Fail,
            sdl("type Query { \"The lamp.\" lamp: Int\n# A comment is none.\nb: Int }"),
        ),
        Case("graphql-descriptions", Unmeasured, closed()),
        Case("graphql-descriptions", Unmeasured, endpoint("/api/graphql", 401, json!({}))),
        Case("graphql-descriptions", NotApplicable, Site::new()),
        Case("graphql-batch", Pass, mutating("createLamps(inputs: [LampInput!]!): [Lamp!]!", "")),
        Case(
            "graphql-batch",
            Pass,
            mutating("lampBulkDelete(input: I!): Int", "input I { lampIds: [ID!]! }"),
        ),
        Case(
            "graphql-batch",
            Fail,
            mutating(
                "createOrder(lines: [LampInput!]!): Lamp, createBatch(name: String): Lamp",
                "",
            ),
        ),
        Case("api-reachable", Pass, open()),
        Case("api-json-errors", Pass, closed()),
        Case("rest-pagination", NotApplicable, open()),
    ]
}
