//! What the API answers without credentials.

use crawlsight_catalog::Mark::{Fail, NotApplicable, Partial, Pass, Unmeasured};
use serde_json::json;

use super::{JSON, api, api_with, documented, parameter, serving};
use crate::site::{Case, Response, Site, page};

fn two() -> Site {
    api(json!({"/v1/lamps": {"get": {}}, "/v1/shades": {"get": {}}}))
}

fn answering(lamps: u16, shades: u16) -> Site {
    let body = |status| if status == 200 { json!({"data": []}) } else { json!({"error": "no"}) };
    serving(serving(two(), "/v1/lamps", lamps, &body(lamps)), "/v1/shades", shades, &body(shades))
}

fn missing(site: Site, status: u16, media_type: &'static str, body: &'static str) -> Site {
    site.on(move |request| {
        let headers = [("content-type", media_type)];
        request.path.contains("no-such").then(|| Response::new(status, &headers, body))
    })
}

fn limited(status: u16, name: &str, value: &str) -> Site {
    two().reply("/v1/lamps", status, &[("content-type", JSON), (name, value)], "{}")
}

pub fn cases() -> Vec<Case> {
    let shell = page("", "<div id=root></div>");
    let app = two()
        .on(move |request| (!request.path.contains('.')).then(|| Response::html(shell.clone())));
    let hosted = api_with(
        json!({"/lamps": {"get": {}}}),
        json!({"servers": [
            {"url": "https://sandbox.shop.example"},
            {"url": "https://{host}.shop.example/v2/", "variables": {"host": {"default": "api"}}}]}),
    );
    let leftover = api_with(
        json!({"/lamps": {"get": {}}}),
        json!({"servers": [{"url": "http://localhost:8000/v2"}]}),
    );
    let mut staging = hosted.clone();
    staging.root = "http://127.0.0.1:3000/".parse().unwrap();
    let shown =
        documented(Site::new(), "/docs/api", "<pre>curl https://api.shop.example/v1/lamps</pre>");
    let challenged = two().on(|request| {
        let headers = [("cf-mitigated", "challenge"), ("content-type", "text/html")];
        request
            .path
            .starts_with("/v1")
            .then(|| Response::new(403, &headers, "<html>Just a moment..."))
    });
    let declaring = api(
        json!({"/v1/lamps": {"get": {"responses": {"200": {"headers": {"RateLimit-Remaining": {}}}}}}}),
    );
    let (ok, refusal) = (json!([]), json!({"error": "no key"}));
    let message = r#"{"code": "not_found"}"#;
    vec![
        Case("api-reachable", Pass, answering(200, 200)),
        Case("api-reachable", Pass, answering(200, 401)),
        Case("api-reachable", Pass, serving(hosted, "https://api.shop.example/v2/lamps", 200, &ok)),
        Case("api-reachable", Pass, serving(leftover, "/v2/lamps", 200, &ok)),
        Case("api-reachable", Pass, serving(staging, "/v2/lamps", 200, &ok)),
        Case("api-reachable", Pass, serving(shown, "https://api.shop.example/v1/lamps", 200, &ok)),
        Case("api-reachable", Partial, answering(200, 500)),
        Case("api-reachable", Partial, answering(401, 403)),
        Case("api-reachable", Fail, two()),
        Case("api-reachable", Fail, app),
        Case("api-reachable", Unmeasured, challenged.clone()),
        Case("api-reachable", Unmeasured, api(json!({"/lamps/{id}": {"get": {}}}))),
        Case(
            "api-reachable",
            Unmeasured,
            api_with(
                json!({"/a": {"get": {}}}),
                json!({"servers": [{"url": "https://shop.example:8443"}]}),
            ),
        ),
        Case("api-reachable", NotApplicable, Site::new()),
        Case(
            "api-json-errors",
            Pass,
            missing(answering(200, 401), 404, "application/problem+json", message),
        ),
        Case(
            "api-json-errors",
            Partial,
            missing(answering(200, 401), 404, "text/html", "<html>Lost"),
        ),
        Case("api-json-errors", Partial, missing(answering(200, 200), 404, "text/plain", message)),
        Case("api-json-errors", Fail, missing(answering(200, 200), 404, JSON, "<html>Lost")),
        Case("api-json-errors", Fail, missing(answering(200, 200), 404, JSON, "{}")),
        Case("api-json-errors", Fail, missing(answering(200, 200), 200, "text/html", "<html>Home")),
        Case("api-json-errors", Unmeasured, challenged),
        Case("api-rate-limit-headers", Pass, limited(200, "ratelimit", "\"day\";r=50;t=30")),
        Case("api-rate-limit-headers", Pass, limited(401, "x-rate-limit-remaining", "0")),
        Case(
            "api-rate-limit-headers",
            Pass,
            serving(declaring.clone(), "/v1/lamps", 401, &refusal),
        ),
        Case("api-rate-limit-headers", Partial, limited(200, "x-ratelimit-limit", "60")),
        Case("api-rate-limit-headers", Partial, serving(declaring, "/v1/lamps", 200, &ok)),
        Case(
            "api-rate-limit-headers",
            Fail,
            limited(200, "access-control-expose-headers", "X-RateLimit-Remaining"),
        ),
        Case("api-rate-limit-headers", Fail, limited(200, "x-ratelimit-remaining", "undefined")),
        Case("api-rate-limit-headers", Unmeasured, answering(401, 401)),
    ]
}

#[test]
fn only_gets_that_take_nothing_and_do_nothing_are_sent() {
    let mut needed = parameter("q", "query");
    needed["required"] = true.into();
    let site = api(json!({
        "/v1/a": {"get": {"parameters": [needed]}},
        "/v1/b": {"parameters": [{"$ref": "other.json#/q"}], "get": {}},
        "/v1/c": {"get": {"operationId": "purgeCache"}},
        "/v1/d": {"get": {"summary": "Sends the newsletter"}},
        "/v1/e": {"post": {}, "delete": {}},
        "/v1/f": {"get": {"responses": {"200": {"content": {"text/event-stream": {}}}}}},
        "/v1/sendInvoices": {"get": {}},
        "/v1/sign-out": {"get": {}},
        "/v1/{id}": {"get": {}},
        "/v1/lamps/all": {"get": {"parameters": [parameter("limit", "query")]}},
    }));
    site.report();
    let asked = site.asked.lock().unwrap();
    let calls = asked.iter().filter(|request| request.path.starts_with("/v1"));
    assert_eq!(
        calls.map(|request| (request.method, request.path.as_str())).collect::<Vec<_>>(),
        [
            ("GET", "/v1/lamps/all"),
            ("GET", "/v1/crawlsight-no-such-endpoint/crawlsight-no-such-endpoint")
        ]
    );
}

/// Whether a grade asks for the path.
fn is_called(site: &Site, path: &str) -> bool {
    site.report();
    site.asked.lock().unwrap().iter().any(|request| request.path == path)
}

#[test]
fn a_get_is_sent_only_on_a_sign_that_it_reads() {
    let told = |text: &str| json!({"operationId": "getIt", "description": text});
    for (path, get, is_sent) in [
        ("/loeschen", json!({"summary": "Alle Daten löschen"}), false),
        ("/testmail", json!({"operationId": "testmail_testmail_get"}), false),
        ("/process", json!({}), false),
        ("/supprimer-commandes", json!({}), false),
        ("/pedidos", json!({"summary": "Elimina los pedidos antiguos"}), false),
        ("/protokolle/logs", json!({"description": "Löscht alte Einträge."}), false),
        ("/productos", json!({"summary": "Lista de productos"}), true),
        ("/clearcache", json!({"operationId": "getClearcache"}), false),
        ("/truncate-tables", json!({}), false),
        ("/next", told("Returns the next job and removes it from the queue."), false),
        ("/code", told("Get a code, and send it by SMS."), false),
        ("/process-payments", json!({}), false),
        ("/retry-failed-jobs", json!({}), false),
        ("/expire-sessions", json!({}), false),
        ("/recalculate/totals", json!({}), false),
        ("/reminders", json!({"summary": "Email a reminder to every customer"}), false),
        ("/reminders", json!({"operationId": "emailReminders"}), false),
        ("/reminders", json!({"summary": "Nudge every customer"}), false),
        ("/invoices", told("This endpoint is used to delete all draft invoices."), false),
        ("/caches", told("Calling it empties the cache."), false),
        ("/caches", told("Warning: this changes state."), false),
        ("/number", told("Allocates the next invoice number"), false),
        ("/email-templates", json!({"summary": "List the templates"}), true),
        ("/order-items", json!({"summary": "Browse all items"}), true),
        ("/issues", json!({"summary": "Issues"}), true),
        ("/weather", told("The weather, as created by the office."), true),
        ("/forecast", json!({"summary": "Returns the forecast"}), true),
        ("/senders", json!({}), true),
        ("/health", json!({}), true),
    ] {
        assert_eq!(is_called(&api(json!({path: {"get": get}})), path), is_sent, "{path}");
    }
    for (path, is_sent) in [
        ("/api/v1/deleteall", false),
        ("/api/v1/vider", false),
        ("/api/v1/process-payouts", false),
        ("/api/v1/lamps", true),
    ] {
        let site = documented(Site::new(), "/docs/api", &format!("<pre>GET {path}</pre>"));
        assert_eq!(is_called(&site, path), is_sent, "{path}");
    }
}

#[test]
fn a_large_api_is_sent_only_a_few_requests() {
    let site = api((0..500).map(|nth| (format!("/v1/r{nth}/lamps"), json!({"get": {}}))).collect());
    site.report();
    assert_eq!(
        site.asked.lock().unwrap().iter().filter(|it| it.path.starts_with("/v1/")).count(),
        5
    );
}
