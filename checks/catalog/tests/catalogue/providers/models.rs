//! Knowledge Recall and Live Discovery.

use crawlsight_catalog::Mark::{Fail, Partial, Pass, Unmeasured};
use serde_json::{Value, json};

use super::{Client, authority, json_reply};
use crate::agentexchange::group;
use crate::site::{Case, Request, Response, Site, page};

const KNOWN: &str = "Acme Lamps makes brass desk lamps in Leeds.";
const UNKNOWN: &str = "I'm not familiar with Acme Lamps (shop.example).";

pub const RECALL: Client = Client {
    source: "recall",
    base: "/v1",
    settings: "model = 'small'",
    check: "knowledge-recall",
    site: shop,
    key_in: Client::BEARER,
    knowing: |request| answer(request, json!({"content": KNOWN})),
    empty: (|request| answer(request, json!({"content": UNKNOWN})), Fail),
};

pub const DISCOVERY: Client = Client {
    source: "discovery",
    check: "live-discovery",
    knowing: |request| citing(request, "https://www.shop.example/lamps?utm_source=openai"),
    empty: (|request| citing(request, "https://reviews.example/shop.example"), Fail),
    ..RECALL
};

fn described(json_ld: &Value) -> Site {
    let script = format!(r#"<script type="application/ld+json">{json_ld}</script>"#);
    Site::new().html("/", page(&script, "<h1>Lamps</h1>"))
}

fn shop() -> Site {
    described(&json!({"@graph": [
        {"@type": "Product", "name": "Arc", "category": "Lighting > Desk lamps", "brand": {"@type": "Organization", "name": "Apex"}},
        {"@type": "Product", "name": "Orb", "category": "ACME-lamps specials"},
        {
            "@type": "HomeGoodsStore", "name": "Acme Lamps", "description": "Acme Lamps has made lamps since 1949.",
            "address": {"addressLocality": "Leeds", "addressCountry": "GB"},
        },
    ]}))
}

fn sent(request: &Request) -> Value {
    serde_json::from_str(&request.body).unwrap()
}

fn prompt(request: &Request) -> String {
    sent(request)["messages"][0]["content"].as_str().unwrap().to_owned()
}

fn prompts(site: &Site) -> Vec<String> {
    site.report();
    site.sent().iter().map(prompt).collect()
}

fn answer(request: &Request, message: Value) -> Response {
    if request.path != "/v1/chat/completions" || sent(request)["model"] != "small" {
        return json_reply(404, &json!({"error": {"message": "The model does not exist"}}));
    }
    json_reply(200, &json!({"choices": [{"message": message, "finish_reason": "stop"}]}))
}

fn citing(request: &Request, url: &str) -> Response {
    let note = json!({"type": "url_citation", "url_citation": {"url": url, "title": "Lamps"}});
    answer(request, json!({"content": "Several shops sell these.", "annotations": [note]}))
}

fn saying(client: &Client, message: Value) -> Site {
    client.served_by(move |request| answer(request, message.clone()))
}

pub fn cases() -> Vec<Case> {
    let hedged = RECALL.served_by(|request| {
        let text = if prompt(request).contains("Acme") {
            "Acme Lamps seems to be a shop."
        } else {
            "Try Apex."
        };
        answer(request, json!({"content": text}))
    });
    let beside = |key: &'static str, list: Value| {
        let body = json!({"choices": [{"message": {"content": "See [1]."}}], key: list});
        DISCOVERY.served_by(move |_| json_reply(200, &body))
    };
    let mut cases = vec![
        Case(RECALL.check, Partial, hedged),
        Case(
            RECALL.check,
            Pass,
            saying(&RECALL, json!({"content": [{"type": "text", "text": KNOWN}]})),
        ),
        Case(
            RECALL.check,
            Fail,
            saying(&RECALL, json!({"content": null, "refusal": "I cannot help."})),
        ),
        Case(RECALL.check, Unmeasured, saying(&RECALL, json!({"content": ""}))),
        Case(
            RECALL.check,
            Unmeasured,
            saying(&RECALL, json!({"content": format!("<think>{KNOWN}")})),
        ),
        Case(
            DISCOVERY.check,
            Pass,
            saying(&DISCOVERY, json!({"content": "1. Apex\n2. **Acme Lamps**"})),
        ),
        Case(
            DISCOVERY.check,
            Fail,
            DISCOVERY.served_by(|it| citing(it, "https://myshop.example/")),
        ),
        Case(DISCOVERY.check, Pass, beside("citations", json!(["https://shop.example/"]))),
        Case(
            DISCOVERY.check,
            Pass,
            beside("search_results", json!([{"url": "https://docs.shop.example/"}])),
        ),
    ];
    for client in [RECALL, DISCOVERY] {
        cases.push(Case(client.check, Pass, client.served_by(client.knowing)));
        cases.push(Case(client.check, Fail, client.served_by(client.empty.0)));
    }
    cases
}

#[test]
fn recall_conforms() {
    RECALL.conforms();
}

#[test]
fn discovery_conforms() {
    DISCOVERY.conforms();
}

#[test]
fn prompts_come_from_structured_data_and_discovery_never_names_the_brand() {
    let recall = prompts(&RECALL.served_by(RECALL.knowing));
    assert_eq!(
        (recall.len(), &*recall[0]),
        (4, "What do you know about Acme Lamps (shop.example)?")
    );
    let discovery = prompts(&DISCOVERY.served_by(DISCOVERY.knowing));
    assert_eq!(discovery.len(), 3);
    for (prompt, category) in
        discovery.iter().zip(["home goods store", "home goods store", "Desk lamps"])
    {
        assert!(prompt.contains(category) && prompt.contains("in Leeds, GB"), "{prompt}");
        assert!(!prompt.to_lowercase().contains("acme") && !prompt.contains("shop.example"));
    }
}

#[test]
fn the_brand_is_the_sites_own() {
    let titled = |title: &str| {
        Site::new().html("/", page("", "Lamps").replace("Lamp<", &format!("{title}<")))
    };
    let settings = "[[site]]\norigin = 'https://shop.example'\nbrand.name = 'Zed'";
    for (site, who) in [
        (
            described(&json!({"@type": "WebSite", "name": "Acme | Fine lamps"})),
            "Acme (shop.example)",
        ),
        (
            described(
                &json!({"@type": "Organization", "name": "Apex", "url": "https://apex.example/"}),
            ),
            "shop.example",
        ),
        (titled("Fine lamps – SHOP"), "SHOP (shop.example)"),
        (titled("Home"), "shop.example"),
        (shop().set(settings), "Zed (shop.example)"),
    ] {
        assert_eq!(
            prompts(&RECALL.added_to(site, RECALL.knowing))[0],
            format!("What do you know about {who}?")
        );
    }
}

#[test]
fn without_a_category_discovery_asks_nothing_and_says_what_to_set() {
    let bare = DISCOVERY.added_to(Site::new(), DISCOVERY.knowing);
    assert!(bare.check(DISCOVERY.check).reason.contains("`site.brand.category`"));
    assert_eq!(bare.sent(), []);
    let told = bare.set("[[site]]\norigin = 'https://shop.example'\nbrand.category = 'lamps'");
    assert_eq!(told.check(DISCOVERY.check).result, Pass);
}

#[test]
fn calls_are_capped_and_each_answer_is_kept_with_its_citations() {
    let site = DISCOVERY.served_by(DISCOVERY.knowing).set("max_calls = 2");
    let check = site.check(DISCOVERY.check);
    assert_eq!((site.sent().len(), check.evidence.len()), (2, 2));
    assert_eq!(check.reason, "small named or cited Acme Lamps in 2 of 2 answers");
    let text = check.evidence[1].text.as_deref().unwrap();
    assert!(
        text.contains("Answered: Several shops sell these. Cited: https://www.shop.example/lamps")
    );
}

#[test]
fn a_model_that_refuses_the_classic_parameters_is_asked_without_them() {
    fn refusing(_: &Request) -> Response {
        json_reply(400, &json!({"error": {"message": "Unsupported parameter: 'max_tokens'"}}))
    }
    fn thinking(_: &Request) -> Response {
        json_reply(
            200,
            &json!({"choices": [{"message": {"content": ""}, "finish_reason": "length"}]}),
        )
    }
    for classic in [refusing, thinking] {
        let site = RECALL.served_by(move |request| match sent(request).get("temperature") {
            Some(_) => classic(request),
            None => (RECALL.knowing)(request),
        });
        assert_eq!([site.check(RECALL.check).result, site.check(RECALL.check).result], [Pass; 2]);
        assert_eq!(site.sent().len(), 1 + 4);
    }
}

#[test]
fn a_wrong_model_or_an_empty_account_is_named_and_not_tried_again() {
    let broke = json!({"error": {"message": "You exceeded your current quota"}});
    for (site, cause) in [
        (
            shop().asking(("recall", "/v1/", "model = 'large'"), RECALL.knowing),
            "The model does not exist",
        ),
        (RECALL.served_by(move |_| json_reply(429, &broke)), "over its quota"),
    ] {
        assert!(site.check(RECALL.check).reason.contains(cause), "{cause}");
        assert_eq!(site.sent().len(), 1);
    }
}

#[test]
fn with_every_source_on_all_of_agentlayers_is_measured() {
    let site = authority::ALL.iter().fold(shop(), |site, it| it.added_to(site, it.knowing));
    let report = DISCOVERY
        .added_to(RECALL.added_to(site, RECALL.knowing), DISCOVERY.empty.0)
        .rubric("agentlayers");
    assert_eq!(report.items.iter().find(|item| item.result == Unmeasured), None);
    // (1 + 0 + 0.702) / 3
    assert_eq!((report.coverage, group(&report, "Agentic SEO")), (1.0, Some(57)));
    assert!(report.items.iter().any(|item| item.name == "Agentic SEO" && item.assumed.is_some()));
}

fn responding(
    source: &str,
    serve: impl Fn(&Value) -> (u16, Value) + Send + Sync + 'static,
) -> Site {
    shop().asking((source, "/v1/responses", "model = 'small'"), move |request| {
        assert_eq!(request.path, "/v1/responses");
        let (status, body) = serve(&sent(request));
        json_reply(status, &body)
    })
}

fn output_text(text: &str, annotations: Value) -> Value {
    json!({"type": "message", "content": [{"type": "output_text", "text": text, "annotations": annotations}]})
}

#[test]
fn the_responses_api_is_made_to_search_and_its_citations_count() {
    let cited = json!([{"type": "url_citation", "url": "https://shop.example/lamps"}]);
    let found = json!({"type": "search_results", "results": [{"url": "https://shop.example/"}]});
    let thought =
        json!({"type": "reasoning", "content": [{"type": "reasoning_text", "text": KNOWN}]});
    for (status, output, result) in [
        ("completed", json!([{"type": "web_search_call"}, output_text("Try here.", cited)]), Pass),
        ("completed", json!([found, output_text("Try [1].", json!([]))]), Pass),
        ("completed", json!([thought, output_text("Try Apex.", json!([]))]), Fail),
        ("incomplete", json!([thought]), Unmeasured),
        ("failed", json!([output_text("Try", json!([]))]), Unmeasured),
    ] {
        let body = json!({"status": status, "error": null, "output": output});
        let site = responding("discovery", move |_| (200, body.clone()));
        assert_eq!(site.check(DISCOVERY.check).result, result, "{output}");
        let first = sent(&site.sent()[0]);
        assert_eq!(first["tools"], json!([{"type": "web_search"}]));
        assert!(first["tool_choice"] == "required" && first["input"].is_string());
    }
}

#[test]
fn recall_gets_no_search_and_a_refused_tool_choice_is_dropped() {
    let serve = |asked: &Value| match asked.get("tool_choice") {
        Some(_) => (400, json!({"error": {"message": "Unknown field: tool_choice"}})),
        None => (200, json!({"output": [output_text(KNOWN, json!([]))]})),
    };
    let (recall, discovery) = (responding("recall", serve), responding("discovery", serve));
    assert_eq!(
        [recall.check(RECALL.check).result, discovery.check(DISCOVERY.check).result],
        [Pass; 2]
    );
    assert!(recall.sent().iter().all(|request| sent(request).get("tools").is_none()));
    assert!(discovery.sent().iter().all(|request| sent(request).get("tools").is_some()));
}
