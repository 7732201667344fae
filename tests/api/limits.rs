//! Descriptions that are too much, and what the owner says of a site.

use super::{assert_results, by_id, grade};
use crate::harness::{Origin, reply, run};

const JSON: (&str, &str) = ("content-type", "application/json");

async fn describing(path: &'static str, description: String) -> Origin {
    let description = bytes::Bytes::from(description);
    Origin::with(move |seen| (seen.path == path).then(|| reply(200, &[JSON], description.clone())))
        .await
}

#[tokio::test]
async fn a_description_of_20_mb_is_unmeasured_and_the_grade_goes_on() {
    let long = format!(
        r#"{{"openapi": "3.1.0", "info": {{"description": "{}"}}}}"#,
        "lamp ".repeat(4_000_000)
    );
    let origin = describing("/openapi.json", long).await;
    let report = grade(&origin.url(), &["--pages", "2"]).await;
    assert_results(&report, &[("unmeasured", "openapi rest-pagination"), ("pass", "agent-access")]);
    let reason = by_id(&report["checks"], "rest-pagination")["reason"].as_str().unwrap();
    assert!(reason.contains("larger than") && reason.contains("max_body"), "{reason}");
    assert_eq!(by_id(&report["surfaces"], "rest")["present"], true);
}

#[tokio::test]
async fn a_description_leads_to_no_other_private_address() {
    let inside = Origin::healthy().await;
    let server = format!("http://[::ffff:127.0.0.1]:{}", inside.address.port());
    let description = serde_json::json!({"openapi": "3.1.0", "servers": [{"url": server}], "paths": {
        "/lamps": {"get": {}}, "/shades": {"$ref": format!("{server}/shades.json")}}});
    let origin = describing("/openapi.json", description.to_string()).await;
    let ran = run(&["grade", &origin.url(), "--pages", "1", "--format", "json"]).await;
    assert_results(&serde_json::from_str(&ran.stdout).unwrap(), &[("unmeasured", "api-reachable")]);
    assert_eq!(inside.count(|_| true), 0);
}

#[tokio::test]
async fn flags_and_settings_say_what_the_site_has_and_the_report_shows_it() {
    let origin =
        describing("/spec", r#"{"openapi": "3.1.0", "paths": {"/a": {"post": {}}}}"#.into()).await;
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("site.toml");
    let settings = format!(
        "[[site]]\norigin = '{}'\nsurfaces = {{ openapi_url = '/spec', sells = false }}",
        origin.url()
    );
    std::fs::write(&file, settings).unwrap();
    let flags = ["--pages", "1", "--config", file.to_str().unwrap()];

    let told = grade(&origin.url(), &flags).await;
    assert_results(&told, &[("pass", "openapi"), ("fail", "api-idempotency")]);
    assert_eq!(by_id(&told["surfaces"], "sells")["reason"], "the settings say so");
    let denied = grade(&origin.url(), &[&flags[..], &["--lacks", "api"]].concat()).await;
    assert_results(&denied, &[("not_applicable", "openapi api-idempotency")]);

    for format in ["text", "markdown", "html"] {
        let ran =
            run(&[&["grade", &origin.url(), "--offline", "--format", format], &flags[..]].concat())
                .await;
        assert!(ran.stdout.contains("the settings say so"), "{}", ran.stdout);
    }
    let both = run(&["grade", &origin.url(), "--has", "rest", "--lacks", "rest"]).await;
    assert!(both.status == 2 && both.stderr.contains("both name rest"), "{}", both.stderr);
}
