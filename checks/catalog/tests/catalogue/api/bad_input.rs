//! Descriptions and schemas that would hang, flood or crash a careless reader.

use crawlsight_catalog::Mark::{Fail, Pass, Unmeasured};
use crawlsight_catalog::{Mark, Report};
use crawlsight_facts::Gap;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::{JSON, api, api_with, body, graphql, lamp, object, serving};
use crate::site::{Response, Site};

fn to(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

fn exchanging(schema: &Value, schemas: Value) -> Site {
    let operation = json!({"operationId": "save", "summary": "Saves a lamp",
        "requestBody": body(schema.clone()), "responses": {"200": body(schema.clone())}});
    api_with(json!({"/a": {"post": operation}}), json!({"components": {"schemas": schemas}}))
}

#[track_caller]
fn assert_says(report: &Report, id: &str, result: Mark, words: &str) {
    let check = report.check(id).unwrap();
    assert!(check.result == result && check.reason.contains(words), "{check:#?}");
    assert_eq!(report.check("page-status").unwrap().result, Pass, "the grade goes on");
}

#[test]
fn a_cycle_of_references_is_named() {
    let report = exchanging(&to("A"), json!({"A": to("B"), "B": to("A")})).report();
    for id in ["api-schema-complexity", "api-function-calling", "rest-response-schemas"] {
        assert_says(&report, id, Fail, "#/components/schemas/A, which is a cycle");
    }
    let looped = api(json!({"/a": {"$ref": "#/paths/~1a"}})).report();
    assert_says(&looped, "rest-batch", Unmeasured, "which is a cycle");
}

#[test]
fn a_tree_is_hard_to_fill_in_and_fine_to_return() {
    let tree =
        json!({"A": {"allOf": [to("A"), object(json!({"left": to("A"), "right": to("A")}))]}});
    let report = exchanging(&to("A"), tree).report();
    assert_says(&report, "api-schema-complexity", Fail, "holds itself");
    assert_says(&report, "rest-response-schemas", Pass, "1 of 1");
}

#[test]
fn a_remote_reference_is_not_fetched_and_not_held_against_the_api() {
    let site = exchanging(&json!({"$ref": "https://other.example/lamp.json#/Lamp"}), json!({}));
    let report = site.report();
    for id in ["api-schema-complexity", "api-function-calling", "rest-response-schemas"] {
        assert_says(&report, id, Unmeasured, "https://other.example/lamp.json#/Lamp");
    }
    assert!(!site.asked.lock().unwrap().iter().any(|it| it.path.contains("other.example")));
    let get = |schema| json!({"get": {"responses": {"200": body(schema)}}});
    let mixed = api(json!({"/a": get(lamp()), "/b": get(json!({"$ref": "b.yaml"}))})).report();
    assert_says(&mixed, "rest-response-schemas", Pass, "Left out: 1 part");
}

#[test]
fn references_that_fan_out_are_cut_short() {
    let level = |nth: usize| {
        object((0..30).map(|it| (format!("f{it}"), to(&format!("L{}", nth + 1)))).collect())
    };
    let mut schemas: Value = (0..40).map(|nth| (format!("L{nth}"), level(nth))).collect();
    schemas["L40"] = lamp();
    assert_says(
        &exchanging(&to("L0"), schemas.clone()).report(),
        "api-schema-complexity",
        Fail,
        "deep",
    );
    let mut paths: Value =
        (0..6000).map(|it| (format!("/p{it}"), json!({"$ref": "#/paths/~1a"}))).collect();
    paths["/a"] = json!({"post": {"requestBody": body(to("L0"))}});
    let report = api_with(paths, json!({"components": {"schemas": schemas}})).report();
    assert_says(&report, "api-idempotency", Fail, "Only the first");
    assert_says(&report, "rest-batch", Unmeasured, "larger or more intricate");
}

#[test]
fn a_description_past_the_cap_shows_an_api_that_cannot_be_judged() {
    let start = Response::new(200, &[("content-type", JSON)], r#"{"openapi": "3.0.3", "paths": {"#);
    let cut = Response { gap: Some(Gap::Oversized(4 << 20)), ..start };
    let report =
        Site::new().on(move |it| (it.path == "/openapi.json").then(|| cut.clone())).report();
    assert_eq!(report.surfaces[0].present, Some(true));
    for id in ["openapi", "rest-pagination", "oauth-support", "api-sandbox"] {
        assert_says(&report, id, Unmeasured, "Raise `max_body`");
    }
    let crowded = format!(r#"{{"openapi": "3.0.3", "x": [{}1]}}"#, r#"{"a":1},"#.repeat(200_000));
    let report = Site::new().file("/openapi.json", JSON, crowded).report();
    assert_says(&report, "openapi", Unmeasured, "more parts than are read");
}

#[test]
fn yaml_aliases_that_explode_fail_the_description_alone() {
    let level = |nth: usize| {
        format!("a{nth}: &a{nth} [{}]\n", vec![format!("*a{}", nth - 1); 9].join(", "))
    };
    let laughs = format!("a0: &a0 [x]\n{}", (1..12).map(level).collect::<String>());
    let long = format!("a: &a {}\nb: [{}]", "x".repeat(100_000), ["*a"; 20_000].join(","));
    for bomb in [laughs, long] {
        let report = Site::new()
            .file("/openapi.yaml", "text/yaml", format!("openapi: 3.0.0\n{bomb}"))
            .report();
        assert_says(&report, "openapi", Fail, "aliases");
        for id in ["rest-error-model", "api-sandbox", "api-onboarding"] {
            assert_says(&report, id, Unmeasured, "aliases");
        }
    }
    let paths: String = (0..300).map(|nth| format!("  /p{nth}: *item\n")).collect();
    let honest = format!("openapi: 3.0.0\nx-item: &item {{put: {{}}}}\npaths:\n{paths}");
    let report = Site::new().file("/openapi.yaml", "text/yaml", honest).report();
    assert_says(&report, "openapi", Pass, "300 operations");
}

#[test]
fn a_schema_that_nests_without_end_is_unmeasured() {
    let mut site = graphql::sdl(&format!("type Query {{ a: {}", "[".repeat(100_000)));
    site.hints.graphql = Some("/schema.graphql".into());
    assert_says(&site.report(), "graphql-batch", Unmeasured, "deeply nested");
}

/// Values of any type under the keys that a reader looks for.
fn jumble() -> impl Strategy<Value = Value> {
    const KEYS: &str = "$ref schema content application/json properties items allOf oneOf type enum name in \
        parameters responses 200 202 400 headers requestBody security servers url flows scopes required";
    const TEXTS: &str = "#/paths/~1a #/paths/~1a/post # é#é body path array object {é / 2026-é";
    let one_of =
        |all: &'static str| prop::sample::select(all.split_whitespace().collect::<Vec<_>>());
    let leaf = prop_oneof![
        one_of(TEXTS).prop_map(Value::from),
        Just(json!(true)),
        Just(json!(2)),
        Just(json!(null))
    ];
    leaf.prop_recursive(6, 120, 8, move |inner| {
        prop_oneof![
            1 => prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            4 => prop::collection::vec((one_of(KEYS), inner), 2..8).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_description_crashes_a_check(a in jumble(), b in jumble(), c in jumble()) {
        let root = json!({"openapi": "3.0.0", "servers": [&c], "components": {"securitySchemes": {"s": &b}},
            "paths": {"/a": {"get": a, "post": b}, "/{é": {"put": {"parameters": [&c], "responses": {"200": c}}}}});
        let report = serving(Site::new(), "/openapi.json", 200, &root).report();
        prop_assert!(report.checks.iter().all(|check| !check.reason.contains("crashed")));
        prop_assert_eq!(report.check("openapi").unwrap().result, Pass);
    }
}
