use crawlsight_facts::formats::openapi::OpenApi;
use crawlsight_facts::outcome::file::Problem;

use crate::support::{cut, ok};

#[test]
fn descriptions_are_read_in_json_and_yaml() {
    for (body, format, operations) in [
        (
            r#"{"openapi":"3.1.0","paths":{"/a":{"get":{},"post":{},"summary":""}}}"#,
            "OpenAPI 3.1.0",
            2,
        ),
        (r#"{"swagger":"2.0","paths":{"/a":{"$ref":"a.json"}}}"#, "Swagger 2.0", 1),
        (
            "---\nopenapi: 3.0.3\npaths:\n  /a:\n    get:\n      responses:\n        200: {}",
            "OpenAPI 3.0.3",
            1,
        ),
        ("openapi: '3.1.0'\nwebhooks:\n  sold:\n    post: {}", "OpenAPI 3.1.0", 1),
    ] {
        let api = OpenApi::read(&ok(body)).unwrap();
        assert_eq!((&*api.format, api.operations), (format, operations));
    }
}

#[test]
fn other_things_are_absent_malformed_or_unknown() {
    for body in ["<html>openapi: 3", r#"{"error":"no"}"#, r#"{"links":{"openapi":"/x"}}"#, ""] {
        assert!(matches!(OpenApi::read(&ok(body)), Err(Problem::Absent(_))), "{body}");
    }
    let mut laughs = "openapi: 3.0.0\na0: &a0 [x, x]\n".to_owned();
    for nth in 1..40 {
        laughs += &format!("a{nth}: &a{nth} [*a{0}, *a{0}]\n", nth - 1);
    }
    let deep = format!("openapi: 3.0.0\na: {}", "[".repeat(100_000));
    for body in [r#"{"openapi":"3.1.0","#, "openapi: [3", &laughs, &deep] {
        assert!(matches!(OpenApi::read(&ok(body)), Err(Problem::Malformed(_))));
    }
    assert!(matches!(OpenApi::read(&cut(r#"{"openapi":"3"#)), Err(Problem::Unknown(_))));
}
