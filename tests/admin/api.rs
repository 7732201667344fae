//! The API against its document, and the pages against hostile text.

use std::collections::BTreeSet;

use http::Method;
use serde_json::{Value, json};

use super::{Eventful, HOSTILE};
use crate::harness::client;

#[tokio::test]
async fn every_operation_answers_as_the_document_says() {
    let Eventful { proxy, first, deploy, _origin } = Eventful::start().await;
    let document = proxy.json("openapi.json").await;
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.add_resource("https://api.example/", document.clone()).unwrap();
    let (first, later) = (&first["id"], &deploy["grade"]);
    let incident = &proxy.api("incidents").await[0]["id"];
    let mut tried = BTreeSet::new();
    for (method, route, path, body) in [
        ("get", "sites", "sites".to_owned(), Value::Null),
        ("put", "sites/{site}/schedule", "sites/shop/schedule".into(), json!({"paused": true})),
        ("get", "findings", "findings?site=shop".into(), Value::Null),
        ("get", "incidents", "incidents".into(), Value::Null),
        ("get", "incidents/{id}", format!("incidents/{incident}"), Value::Null),
        ("get", "traffic", "traffic?by=path&since=1d&compare=true".into(), Value::Null),
        ("get", "coverage", "coverage".into(), Value::Null),
        ("get", "dead-ends", "dead-ends".into(), Value::Null),
        ("get", "referrals", "referrals".into(), Value::Null),
        ("get", "patience", "patience".into(), Value::Null),
        (
            "post",
            "policy/try",
            "policy/try".into(),
            json!({"robots": "User-agent: *\nDisallow: /"}),
        ),
        ("get", "agents", "agents".into(), Value::Null),
        ("get", "agents/{token}", "agents/gptbot".into(), Value::Null),
        ("get", "grades", "grades?limit=2".into(), Value::Null),
        ("get", "grades/{id}", format!("grades/{first}"), Value::Null),
        ("get", "compare", format!("compare?grade={later}&grade={first}"), Value::Null),
        ("get", "disputes", "disputes".into(), Value::Null),
        ("get", "deploys", "deploys".into(), Value::Null),
        ("get", "deploys/{id}", format!("deploys/{}", deploy["id"]), Value::Null),
        ("get", "prompt", "prompt".into(), Value::Null),
        ("get", "log-sources", "log-sources".into(), Value::Null),
        ("get", "peers", "peers".into(), Value::Null),
        ("get", "settings", "settings".into(), Value::Null),
        ("get", "stats", "stats".into(), Value::Null),
        ("post", "grades", "grades".into(), json!({"site": "shop"})),
        (
            "post",
            "disputes",
            "disputes".into(),
            json!({"grade": first, "check": "https", "reason": "No"}),
        ),
        ("post", "deploys", "deploys".into(), json!({"version": "v3"})),
    ] {
        let (status, answer) = proxy
            .ask(Method::from_bytes(method.to_uppercase().as_bytes()).unwrap(), &path, body)
            .await;
        let escaped = route.replace('/', "~1").replace('{', "%7B").replace('}', "%7D");
        let place = format!(
            "https://api.example/#/paths/~1api~1v1~1{escaped}/{method}/responses/{status}/content/application~1json/schema"
        );
        let schema = compiler
            .compile(&place, &mut schemas)
            .unwrap_or_else(|_| panic!("{path}: {status} {answer}"));
        schemas.validate(&answer, schema).unwrap_or_else(|error| panic!("{path}: {error:#}"));
        tried.insert(format!("{method} /api/v1/{route}"));
    }
    let paths = document["paths"].as_object().unwrap().iter();
    let all = paths.flat_map(|(path, item)| {
        item.as_object().unwrap().keys().map(move |method| format!("{method} {path}"))
    });
    let untried: Vec<_> = all.filter(|it| it.contains("/api/") && !tried.contains(it)).collect();
    // These answer with no JSON of a schema, and have tests of their own.
    assert_eq!(
        untried,
        [
            "delete /api/v1/grades/{id}",
            "get /api/v1/openapi.json",
            "get /api/v1/sites/{site}/badge.svg"
        ]
    );
}

/// Follows every link from the overview, once for each kind of page.
#[tokio::test]
async fn every_page_is_whole_and_foreign_text_stays_text() {
    let Eventful { proxy, first, _origin, .. } = Eventful::start().await;
    let query = url::form_urlencoded::byte_serialize(format!("\">{HOSTILE}").as_bytes())
        .collect::<String>();
    let mut due = vec![
        "/".to_owned(),
        format!("/?check={query}"),
        format!("/incidents?check={query}"),
        format!("/traffic?path={query}"),
        format!("/grades/{}?q={query}&result=all", first["id"]),
    ];
    let (mut kinds, mut showing) = (BTreeSet::new(), BTreeSet::new());
    while let Some(path) = due.pop() {
        let reply = client().get(format!("{}{path}", proxy.admin)).send().await.unwrap();
        assert_eq!(reply.status(), 200, "{path}");
        let policy = reply.headers()["content-security-policy"].to_str().unwrap();
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"));
        let page = reply.text().await.unwrap();
        assert!(
            !page.contains("<script>") && !page.contains("<img src=x") && !page.contains(" style="),
            "{path}"
        );
        if page.contains("alert(2)") {
            showing.insert(
                path.split(['/', '?'])
                    .filter(|step| step.bytes().all(|it| it.is_ascii_lowercase()))
                    .collect::<String>(),
            );
        }
        for link in page
            .split("href=\"/")
            .skip(1)
            .map(|rest| rest.split('"').next().unwrap().replace("&amp;", "&").replace("&#38;", "&"))
        {
            let is_another_agent = link.contains("/agents/") && !link.ends_with("GPTBot");
            // The traffic pages link to each other with many values of the same keys.
            let kind = match link.starts_with("traffic") {
                true => link.split('&').filter_map(|pair| pair.split('=').next()).collect(),
                false => link.clone(),
            };
            if !is_another_agent
                && link != "metrics"
                && !link.starts_with("api/")
                && kinds.insert(kind)
            {
                due.push(format!("/{link}"));
            }
        }
    }
    for page in [
        "sitesshopfindings",
        "sitesshophistory",
        "sitesshoppeers",
        "sitesshopsettings",
        "deploys",
        "incidents",
        "traffic",
        "grades",
        "prompt",
    ] {
        assert!(showing.contains(page), "{page} does not show the text: {showing:?}");
    }
    let missing = client().get(format!("{}/sites/{query}", proxy.admin)).send().await.unwrap();
    assert!(missing.status() == 404 && !missing.text().await.unwrap().contains("<script>"));
}
