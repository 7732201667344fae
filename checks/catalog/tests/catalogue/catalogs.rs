//! ARD and AI catalogs, and NLWeb.

use crawlsight_catalog::Mark::{Fail, NotApplicable, Partial, Pass, Unmeasured};
use serde_json::{Value, json};

use crate::site::{Case, Request, Response, Site, page};
use crate::sites;

const JSON: &str = "application/json";
const ARD: &str = "/.well-known/ard.json";
const AI_CATALOG: &str = "/.well-known/ai-catalog.json";
const RESULTS: &str = r#"{"query_id": "1", "results": [{"url": "/a", "name": "Lamp"}]}"#;

pub fn cases() -> Vec<Case> {
    [presence(), entries(), trust(), feeds(), nlweb()].into_iter().flatten().collect()
}

fn entry() -> Value {
    json!({"identifier": "urn:air:shop.example:api:lamps", "displayName": "Lamps",
        "type": "application/openapi+json", "url": "/lamps.json"})
}

fn publishing(path: &str, catalog: &Value) -> Site {
    Site::new().file(path, JSON, catalog.to_string()).file("/lamps.json", JSON, sites::OPENAPI)
}

fn presence() -> Vec<Case> {
    let (bare, whole) =
        (json!({"entries": [entry()]}), json!({"specVersion": "1.0", "entries": [entry()]}));
    let linking = |site: Site| site.html("/", page("<link rel=ai-catalog href=/c.json>", "Lamp"));
    vec![
        Case("ard-catalog", Pass, publishing(ARD, &bare)),
        Case("ard-catalog", Pass, publishing(AI_CATALOG, &whole)),
        Case("ard-catalog", Partial, publishing(ARD, &json!({"entries": []}))),
        Case("ard-catalog", Fail, publishing(ARD, &json!({"entries": {}}))),
        Case("ard-catalog", Fail, Site::new().file(ARD, JSON, "{\"entries\": [")),
        Case("ard-catalog", NotApplicable, sites::empty_shell()),
        Case("ard-catalog", Unmeasured, Site::new().reply(ARD, 403, &[], "")),
        Case("ai-catalog", Pass, publishing(AI_CATALOG, &whole)),
        Case("ai-catalog", Pass, linking(publishing("/c.json", &whole))),
        Case(
            "ai-catalog",
            Pass,
            publishing("/c.json", &whole).robots("User-agent: *\nAgentmap: /c.json\n"),
        ),
        Case("ai-catalog", Partial, publishing(AI_CATALOG, &bare)),
        Case("ai-catalog", Fail, linking(Site::new())),
        Case("ai-catalog", NotApplicable, publishing(ARD, &bare)),
    ]
}

fn entries() -> Vec<Case> {
    let with = |changes: Value| {
        let mut entry = entry();
        changes.as_object().unwrap().iter().for_each(|(key, value)| entry[key] = value.clone());
        entry
    };
    let case = |mark, entries: Value| {
        Case("catalog-entries", mark, publishing(ARD, &json!({"entries": entries})))
    };
    vec![
        case(Pass, json!([entry(), with(json!({"url": null, "data": {}}))])),
        case(Pass, json!([with(json!({"type": null, "mediaType": JSON}))])),
        case(Partial, json!([entry(), with(json!({"displayName": ""}))])),
        case(Fail, json!([with(json!({"url": "/gone.json"}))])),
        case(Fail, json!([with(json!({"url": "/"}))])),
        case(Fail, json!([with(json!({"data": {}}))])),
        case(Fail, json!([with(json!({"type": "mcp"})), with(json!({"identifier": "lamps"})), 7])),
        case(Unmeasured, json!([with(json!({"url": "/orders/delete"}))])),
        case(NotApplicable, json!([])),
    ]
}

fn trust() -> Vec<Case> {
    let case = |mark, identity: Value| {
        let catalog =
            json!({"host": {"trustManifest": {"identity": identity}}, "entries": [entry()]});
        Case("catalog-trust", mark, publishing(ARD, &catalog))
    };
    let on_entry = json!({"entries": [{"trustManifest": {"identity": "did:web:other.example"}},
        {"trustManifest": {"identity": "spiffe://shop.example/agent"}}]});
    let bare = json!({"host": {"identifier": "did:web:shop.example"}, "entries": [entry()]});
    vec![
        case(Pass, json!("did:web:shop.example%3A8443:agents")),
        case(Pass, json!("https://id.shop.example/agent")),
        Case("catalog-trust", Pass, publishing(ARD, &on_entry)),
        case(Partial, json!("did:key:z6Mk")),
        case(Fail, json!("did:web:shop.example.other.example")),
        case(Fail, json!("did:web:other.example:shop.example")),
        case(Fail, Value::Null),
        Case("catalog-trust", Fail, publishing(ARD, &bare)),
    ]
}

fn feeds() -> Vec<Case> {
    let named =
        || Site::new().robots("User-agent: *\nAllow: /\nschemamap: https://shop.example/map.xml\n");
    let xml = "<urlset><url><loc>https://shop.example/feed.jsonl</loc></url></urlset>";
    let mapped = || named().file("/map.xml", "application/xml", xml);
    vec![
        Case(
            "schema-feeds",
            Pass,
            mapped().file("/feed.jsonl", "application/jsonl", r#"{"@type": "Product"}"#),
        ),
        Case("schema-feeds", Fail, mapped()),
        Case("schema-feeds", Fail, named()),
        Case(
            "schema-feeds",
            NotApplicable,
            mapped().robots("User-agent: *\n# Schemamap: /map.xml\n"),
        ),
    ]
}

/// An NLWeb that takes questions by `method`, and answers each with `answer`.
fn answering(method: &'static str, answer: fn(bool) -> Response) -> Site {
    let mut site = Site::new().on(move |it| {
        let asked = format!("{}{}", it.path.strip_prefix("/ask")?, it.body);
        Some(match it.method == method {
            false => Response::new(405, &[], ""),
            true if asked.is_empty() => {
                Response::new(400, &[], r#"{"error": "query is required"}"#)
            }
            true => answer(asked.contains("true")),
        })
    });
    site.hints.ask_nlweb = true;
    site
}

fn sound(streams: bool) -> Response {
    match streams {
        true => Response::new(
            200,
            &[("content-type", "text/event-stream")],
            format!("data: {RESULTS}\n\n"),
        ),
        false => Response::new(200, &[("content-type", JSON)], RESULTS),
    }
}

fn nlweb() -> Vec<Case> {
    let (answer, streaming) = ("nlweb-answer", "nlweb-streaming");
    vec![
        Case(answer, Pass, answering("GET", sound)),
        Case(answer, Pass, answering("POST", sound)),
        Case(answer, Partial, answering("GET", |_| Response::new(200, &[], r#"{"results": []}"#))),
        Case(answer, Fail, answering("GET", |_| Response::new(500, &[], "Oops"))),
        Case(answer, Fail, answering("GET", |_| Response::html(page("", "results")))),
        Case(answer, NotApplicable, Site::new()),
        Case(streaming, Pass, answering("GET", sound)),
        Case(streaming, Pass, answering("POST", sound)),
        Case(streaming, Fail, answering("GET", |_| sound(false))),
    ]
}

#[test]
fn nlweb_gets_two_questions_with_leave_and_none_without() {
    for (has_leave, questions, result) in [(true, 2, Pass), (false, 0, Unmeasured)] {
        let mut site = answering("GET", sound);
        site.hints.ask_nlweb = has_leave;
        assert_eq!(site.check("nlweb-answer").result, result);
        let is_question = |it: &&Request| {
            it.path.starts_with("/ask") && (it.path != "/ask" || it.method != "GET")
        };
        assert_eq!(site.asked.lock().unwrap().iter().filter(is_question).count(), questions);
    }
}

#[test]
fn a_long_catalog_costs_five_requests() {
    let entries: Vec<_> =
        (0..3000).map(|nth| json!({"type": JSON, "url": format!("/e/{nth}")})).collect();
    let site = publishing(ARD, &json!({"entries": entries}));
    assert_eq!(site.check("catalog-entries").result, Fail);
    assert_eq!(
        site.asked.lock().unwrap().iter().filter(|it| it.path.starts_with("/e/")).count(),
        5
    );
}
