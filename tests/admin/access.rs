//! Tokens, foreign requests and limits.

use http::Method;
use serde_json::json;

use crate::harness::{Origin, Proxy, Setup, client, run};

pub const VIEWER: &str = "viewer-0123456789abcdef";
pub const ADMIN: &str = "admin-0123456789abcdef";
const GUARDED: [&str; 7] = [
    "/",
    "/api/v1/findings",
    "/api/v1/grades",
    "/api/v1/openapi.json",
    "/api/v1/sites/shop/badge.svg",
    "/assets/style.css",
    "/nothing",
];

async fn status(proxy: &Proxy, method: Method, path: &str, headers: &[(&str, &str)]) -> u16 {
    let request = client().request(method, format!("{}{path}", proxy.admin));
    let request =
        headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    request.send().await.unwrap().status().as_u16()
}

pub fn with_tokens() -> Setup {
    Setup {
        rest: "[access]\nadmin_token_file = \"admin.token\"".into(),
        files: vec![("admin.token".into(), format!("{ADMIN}\n"))],
        launch: format!("export CRAWLSIGHT_VIEWER_TOKEN={VIEWER}"),
        ..Setup::without_watch()
    }
}

#[tokio::test]
async fn off_loopback_only_health_and_metrics_need_no_token() {
    let origin = Origin::healthy().await;
    let launch = "sed -i 's/^admin = .*/admin = \"0.0.0.0:0\"/' settings.toml".into();
    let mut proxy = Proxy::start(&origin.url(), Setup { launch, ..Setup::without_watch() }).await;
    proxy.admin = proxy.admin.replace("0.0.0.0", "127.0.0.1");
    for path in ["/healthz", "/readyz", "/metrics"] {
        assert_eq!(status(&proxy, Method::GET, path, &[]).await, 200, "{path}");
    }
    for path in GUARDED {
        for headers in [&[][..], &[("authorization", "Bearer ")], &[("host", "localhost")]] {
            assert_eq!(status(&proxy, Method::GET, path, headers).await, 401, "{path}");
        }
    }
    assert!(proxy.admin_text("/api/v1/findings").await.contains("CRAWLSIGHT_VIEWER_TOKEN"));
}

#[tokio::test]
async fn a_viewer_reads_and_only_an_admin_acts() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::start(&origin.url(), with_tokens()).await;
    let [viewer, admin] = [VIEWER, ADMIN].map(|token| format!("Bearer {token}"));
    for (token, reading, acting) in
        [("Bearer wrong", 401, 401), (&viewer, 200, 403), (&admin, 200, 202)]
    {
        let headers = [("authorization", token)];
        assert_eq!(status(&proxy, Method::GET, "/api/v1/findings", &headers).await, reading);
        assert_eq!(status(&proxy, Method::POST, "/api/v1/grades", &headers).await, acting);
    }
    assert_eq!(status(&proxy, Method::GET, "/", &[]).await, 401);
    assert_eq!(
        status(&proxy, Method::POST, "/sites/shop/grade", &[("authorization", &viewer)]).await,
        401
    );

    for (token, has_buttons) in [(VIEWER, false), (ADMIN, true)] {
        let read = async |path: &str| {
            let request =
                client().get(format!("{}{path}", proxy.admin)).basic_auth("anyone", Some(token));
            request.send().await.unwrap().text().await.unwrap()
        };
        assert_eq!(read("/").await.contains("Grade now"), has_buttons);
        let settings =
            read("/sites/shop/settings").await + &read("/api/v1/settings").await + &proxy.log();
        assert!(settings.contains("(hidden)") && !settings.contains("0123456789abcdef"));
    }

    let (file, deploy) = (proxy.file("admin.token"), ["deploy", "v1", "--admin", &proxy.admin]);
    let refused = run(&deploy).await;
    assert!(refused.status == 2 && refused.stderr.contains("needs a token"), "{}", refused.stderr);
    assert_eq!(
        run(&[&deploy[..], &["--token-file", file.to_str().unwrap()]].concat()).await.status,
        0
    );
}

#[tokio::test]
async fn on_loopback_another_sites_page_is_refused() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::start(&origin.url(), Setup::without_watch()).await;
    for foreign in [
        ("host", "rebound.example"),
        ("host", "127.0.0.1.rebound.example:9464"),
        ("host", "localhost@rebound.example"),
        ("origin", "https://other.example"),
        ("origin", "null"),
        // The proxied site is on this machine too.
        ("origin", &proxy.url),
    ] {
        assert_eq!(
            status(&proxy, Method::GET, "/api/v1/findings", &[foreign]).await,
            403,
            "{foreign:?}"
        );
        assert_eq!(status(&proxy, Method::POST, "/sites/shop/grade", &[foreign]).await, 403);
    }
    assert_eq!(
        status(&proxy, Method::POST, "/api/v1/grades", &[("sec-fetch-site", "cross-site")]).await,
        403
    );
    assert!(proxy.history().await.is_empty());
    for own in [("host", "localhost:1"), ("host", "[::1]:9464"), ("origin", &proxy.admin)] {
        assert_eq!(status(&proxy, Method::GET, "/", &[own]).await, 200, "{own:?}");
    }
    assert_eq!(status(&proxy, Method::GET, "/", &[("x-forwarded-for", "192.0.2.1")]).await, 401);
}

#[tokio::test]
async fn a_listed_host_is_served_with_a_token() {
    let (origin, setup) = (Origin::healthy().await, with_tokens());
    let rest = format!("{}\nhosts = [\"sight.example\"]", setup.rest);
    let proxy = Proxy::start(&origin.url(), Setup { rest, ..setup }).await;
    let (host, token) = (("host", "sight.example"), format!("Bearer {ADMIN}"));
    let headers = [host, ("origin", "https://sight.example"), ("authorization", &token)];
    assert_eq!(status(&proxy, Method::GET, "/", &[host]).await, 401);
    assert_eq!(status(&proxy, Method::POST, "/sites/shop/grade", &headers).await, 303);
}

#[tokio::test]
async fn grades_are_rationed_and_take_no_url() {
    let (origin, other) = (Origin::healthy().await, Origin::healthy().await);
    let setup = Setup { rest: "[access]\ngrades_per_hour = 2".into(), ..Setup::without_watch() };
    let proxy = Proxy::start(&origin.url(), setup).await;
    for (path, body, refusal) in [
        ("grades", json!({"url": other.url()}), 400),
        ("grades", json!({"site": other.url()}), 404),
        ("deploys", json!({"version": "v1", "url": other.url()}), 400),
        ("deploys", json!({"version": "v1\nv2"}), 400),
        ("deploys", json!({"version": "v".repeat(20_000)}), 413),
        ("deploys?wait=1d", json!({"version": "v1"}), 400),
    ] {
        let (status, body) = proxy.ask(Method::POST, path, body).await;
        assert!(status == refusal && body["error"].is_string(), "{path}: {status} {body}");
    }
    proxy.post("grades", json!({})).await;
    proxy.post("grades", json!({})).await;
    let refused = client().post(format!("{}/api/v1/grades", proxy.admin)).send().await.unwrap();
    assert!(refused.status() == 429 && refused.headers().contains_key("retry-after"));
    proxy.post("deploys", json!({"version": "v1"})).await;
    assert!(other.seen().is_empty());
}
