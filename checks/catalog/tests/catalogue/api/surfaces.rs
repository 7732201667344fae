//! Whether a site is taken to have an API.

use crawlsight_catalog::Mark;
use crawlsight_survey::crawl::capability::Capability;
use serde_json::json;

use super::graphql::{endpoint, introspection};
use super::{JSON, api, body, documented, lamp, serving};
use crate::site::{Response, Site, page};
use crate::sites::{OPENAPI, blog, empty_shell};

fn has(site: &Site, id: &str) -> Option<bool> {
    let surface = site.report().surfaces.into_iter().find(|surface| surface.id == id).unwrap();
    assert_eq!(surface.evidence.is_empty(), surface.present != Some(true), "{surface:?}");
    surface.present
}

fn posts(site: &Site) -> usize {
    site.asked.lock().unwrap().iter().filter(|request| request.method == "POST").count()
}

fn anywhere(status: u16, body: &'static str) -> Site {
    let headers = [("content-type", JSON)];
    Site::new()
        .on(move |request| (request.path != "/").then(|| Response::new(status, &headers, body)))
}

#[test]
fn a_description_is_found_wherever_the_site_names_it() {
    let at = |site: Site| site.file("/spec/lamps", JSON, OPENAPI);
    let catalog = json!({"linkset": [{"anchor": "/", "service-desc": [{"href": "/spec/lamps"}]}]});
    let viewer = "<script>SwaggerUIBundle({ url: '/spec/lamps' })</script>";
    let mut told = at(Site::new());
    told.hints.openapi = Some("/spec/lamps".into());
    let listed = "# Lamps\n\n## API\n\n- [Spec](https://cdn.example/openapi.yaml)\n";
    for (nth, site) in [
        told,
        at(serving(Site::new(), "/.well-known/api-catalog", 200, &catalog)),
        at(documented(Site::new(), "/docs", viewer)),
        at(documented(Site::new(), "/reference", "<redoc spec-url=\"/spec/lamps\"></redoc>")),
        at(Site::new().html("/", page("<link rel=service-desc href=/spec/lamps>", ""))),
        documented(Site::new(), "/docs/api", "").file("/v3/api-docs", JSON, OPENAPI),
        Site::new().file("/llms.txt", "text/plain", listed).file(
            "https://cdn.example/openapi.yaml",
            JSON,
            OPENAPI,
        ),
    ]
    .iter()
    .enumerate()
    {
        assert_eq!(
            (has(site, "rest"), site.check("openapi").result),
            (Some(true), Mark::Pass),
            "{nth}"
        );
    }
}

#[test]
fn an_api_without_a_description_is_known_by_its_docs_or_its_answers() {
    let relative = documented(Site::new(), "/docs/api", "<p><code>GET /api/v2/lamps</code></p>");
    assert_eq!(has(&relative, "rest"), None, "these may be the docs of software that others host");
    for site in [
        serving(relative, "/api/v2/lamps", 401, &json!({"error": "no key"})),
        serving(Site::new(), "/api", 200, &json!({"lamps": "/api/lamps"})),
        documented(
            Site::new(),
            "/developers",
            "<pre>curl -X POST https://api.shop.example/lamps</pre>",
        ),
    ] {
        assert_eq!((has(&site, "api"), site.check("openapi").result), (Some(true), Mark::Fail));
    }
}

#[test]
fn writing_about_apis_is_not_having_one() {
    let theirs = "https://pets.example/openapi.json";
    let article = format!(
        "<p>Our API guide: <a href={theirs}>a sample</a>, <a href=/tag/graphql>GraphQL</a>.</p>\
         <pre>GET /api/users</pre><pre>curl https://api.pets.example/v1/pets</pre>"
    );
    let library = "<p>The API has one class.</p><pre>curl -fsSL https://shop.example/v1/install.sh | sh</pre>";
    for (nth, site) in [
        Site::new(),
        blog(),
        empty_shell(),
        documented(Site::new(), "/blog/api", &article).file(theirs, JSON, OPENAPI),
        documented(Site::new(), "/docs/api", library),
        documented(Site::new(), "/graphql", "<p>Why we left GraphQL and GraphiQL.</p>"),
        anywhere(200, r#"{"page": "any"}"#),
        anywhere(400, r#"{"errors": [{"message": "bad query"}]}"#)
            .on(|request| request.path.contains("openapi").then(|| Response::new(404, &[], ""))),
    ]
    .iter()
    .enumerate()
    {
        assert_eq!((has(site, "api"), posts(site)), (Some(false), 0), "{nth}");
    }
}

#[test]
fn a_guard_on_all_below_api_is_no_graphql_endpoint() {
    let guarding = |prefix: &'static str| {
        Site::new().on(move |request| {
            let refusal = Response::new(401, &[("content-type", JSON)], r#"{"error": "who?"}"#);
            request.path.starts_with(prefix).then_some(refusal)
        })
    };
    let site = guarding("/api");
    assert_eq!((has(&site, "graphql"), posts(&site)), (Some(false), 0));
    assert_eq!(has(&guarding("/api/graphql"), "graphql"), Some(true));
}

#[test]
fn a_blog_on_apis_and_pricing_has_neither() {
    let with_pages_in = |folder: &str| {
        let links = format!("<a href={folder}/api>API</a> <a href={folder}/pricing>Pricing</a>");
        Site::new()
            .html("/", page("", &format!("<h1>Notes</h1>{links}")))
            .html(
                &format!("{folder}/api"),
                page("", "<h1>API</h1><p>An SDK, a webhook, a CLI.</p>"),
            )
            .html(&format!("{folder}/pricing"), page("", "<h1>Pricing</h1><p>Tea is $4.</p>"))
    };
    for folder in ["/tags", "/en/posts", "/2024/05"] {
        let site = with_pages_in(folder);
        assert_eq!([has(&site, "developers"), has(&site, "sells")], [Some(false); 2], "{folder}");
        for id in ["openapi", "api-schema-link", "pricing-md"] {
            assert_eq!(site.check(id).result, Mark::NotApplicable, "{folder} {id}");
        }
    }
    for folder in ["/en", "/docs/category"] {
        let site = with_pages_in(folder);
        assert_eq!([has(&site, "developers"), has(&site, "sells")], [Some(true); 2], "{folder}");
    }
}

#[test]
fn a_graphql_route_in_the_description_is_not_judged_as_rest() {
    let site = api(json!({
        "/lamps": {"get": {"responses": {"200": body(lamp())}}},
        "/graphql": {"post": {"responses": {"200": body(json!({}))}}},
    }));
    assert_eq!(site.check("rest-response-schemas").result, Mark::Pass);
    assert_eq!(site.check("api-idempotency").result, Mark::NotApplicable);
}

#[test]
fn a_site_that_refuses_to_say_is_unmeasured() {
    let walled = documented(Site::new(), "/developers", "").reply("/developers", 403, &[], "");
    assert_eq!(has(&walled, "rest"), None);
    let site = anywhere(403, "{}");
    assert_eq!((has(&site, "rest"), has(&site, "graphql"), posts(&site)), (None, None, 0));
    assert_eq!(site.check("api-reachable").result, Mark::Unmeasured);
}

#[test]
fn an_endpoint_that_takes_only_post_is_asked_if_the_site_names_it() {
    let hidden = |site: Site| {
        site.on(|request| {
            (request.method == "GET" && request.path.contains("graphql"))
                .then(|| Response::new(404, &[], ""))
        })
    };
    let unnamed = hidden(endpoint("/graphql", 200, introspection()));
    assert_eq!((has(&unnamed, "graphql"), posts(&unnamed)), (Some(false), 0));
    let elsewhere = hidden(endpoint("https://api.shop.example/v1/graphql", 200, introspection()));
    let named =
        documented(elsewhere, "/docs", "<p>POST to https://api.shop.example/v1/graphql.</p>");
    assert_eq!((has(&named, "graphql"), has(&named, "rest")), (Some(true), Some(false)));
}

#[test]
fn the_owner_has_the_last_word() {
    let mut denied =
        endpoint("/graphql", 200, introspection()).file("/openapi.json", JSON, OPENAPI);
    denied.hints.stated.push((Capability::Api, false));
    assert_eq!(
        (has(&denied, "rest"), has(&denied, "graphql"), posts(&denied)),
        (Some(false), Some(false), 0)
    );
    for id in ["openapi", "api-reachable", "graphql-batch"] {
        assert_eq!(denied.check(id).result, Mark::NotApplicable, "{id}");
    }
    let mut claimed = Site::new();
    claimed.hints.stated.push((Capability::Rest, true));
    assert_eq!(has(&claimed, "api"), Some(true));
    assert_eq!(claimed.check("openapi").result, Mark::Fail);
    assert_eq!(claimed.check("api-idempotency").result, Mark::Unmeasured);
}

#[test]
fn readiness_rewards_a_good_api_and_takes_nothing_for_a_poor_one() {
    let score = |site: Site| site.rubric("readiness").score.unwrap();
    let get = json!({"operationId": "getLamp", "summary": "Gives the lamp", "responses": {"200": body(lamp())}});
    let good = api(json!({"/v1/lamp": {"get": get}})).file("/v1/lamp", JSON, "{}");
    let (good, poor, plain) =
        (score(good), score(api(json!({"/a": {"get": {}, "post": {}}}))), score(Site::new()));
    assert!(good > plain && good >= poor && poor >= plain, "{good} {poor} {plain}");
}
