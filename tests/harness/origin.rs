//! A healthy site that a test can change while it runs.

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::Response;
use http::{HeaderMap, Method};
use parking_lot::Mutex;
use tokio::task::JoinHandle;

/// None leaves the request to the healthy site.
type Release = Arc<dyn Fn(&Seen) -> Option<Response> + Send + Sync>;

const AI_NAMES: [&str; 8] =
    ["GPTBot", "ChatGPT", "OAI-", "Claude", "CCBot", "Perplexity", "Mistral", "Amazonbot"];

/// It serves `/`, `/pricing` and `/p/0` to `/p/29`, all in its sitemap, robots.txt and llms.txt.
pub struct Origin {
    pub address: SocketAddr,
    site: Arc<Site>,
    server: JoinHandle<()>,
}

struct Site {
    release: Mutex<Release>,
    seen: Mutex<Vec<Seen>>,
    /// The URL that stands in for the healthy site, once it is known.
    behind: Option<(reqwest::Client, Arc<OnceLock<String>>)>,
}

/// A request as the origin got it.
#[derive(Clone, Debug)]
pub struct Seen {
    pub method: Method,
    /// With the query.
    pub path: String,
    pub headers: HeaderMap,
    pub body_bytes: usize,
    /// The body, if it is JSON.
    pub message: serde_json::Value,
}

impl Origin {
    pub async fn healthy() -> Self {
        Self::with(|_| None).await
    }

    pub async fn with(release: impl Fn(&Seen) -> Option<Response> + Send + Sync + 'static) -> Self {
        Self::listen(Site {
            release: Mutex::new(Arc::new(release)),
            seen: Mutex::default(),
            behind: None,
        })
        .await
    }

    /// A CDN: what its release leaves alone goes on to `url`.
    pub async fn in_front_of(url: Arc<OnceLock<String>>) -> Self {
        let behind = Some((super::client(), url));
        Self::listen(Site {
            release: Mutex::new(Arc::new(|_| None)),
            seen: Mutex::default(),
            behind,
        })
        .await
    }

    async fn listen(site: Site) -> Self {
        let site = Arc::new(site);
        let socket = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, router) =
            (socket.local_addr().unwrap(), Router::new().fallback(answer).with_state(site.clone()));
        Self {
            address,
            site,
            server: tokio::spawn(async { axum::serve(socket, router).await.unwrap() }),
        }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn deploy(&self, release: impl Fn(&Seen) -> Option<Response> + Send + Sync + 'static) {
        *self.site.release.lock() = Arc::new(release);
    }

    pub fn roll_back(&self) {
        self.deploy(|_| None);
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.site.seen.lock().clone()
    }

    pub fn count(&self, matches: impl Fn(&Seen) -> bool) -> usize {
        self.site.seen.lock().iter().filter(|seen| matches(seen)).count()
    }
}

impl Drop for Origin {
    fn drop(&mut self) {
        self.server.abort();
    }
}

impl Seen {
    /// Empty when there is none.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn is_from(&self, name: &str) -> bool {
        self.header("user-agent").contains(name)
    }

    pub fn is_ai(&self) -> bool {
        AI_NAMES.iter().any(|name| self.is_from(name))
    }

    /// Whether crawlsight made it.
    pub fn is_own(&self) -> bool {
        self.headers.contains_key("x-crawlsight")
    }

    pub fn is_page(&self) -> bool {
        let path = self.path.split('?').next().unwrap();
        ["/", "/pricing"].contains(&path) || path.starts_with("/p/")
    }

    pub fn address(&self) -> &str {
        self.header("x-forwarded-for").split(',').next().unwrap().trim()
    }
}

async fn answer(State(site): State<Arc<Site>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default();
    let seen = Seen {
        method: head.method,
        path: head.uri.path_and_query().unwrap().to_string(),
        headers: head.headers,
        body_bytes: body.len(),
        message: serde_json::from_slice(&body).unwrap_or_default(),
    };
    site.seen.lock().push(seen.clone());
    let release = site.release.lock().clone();
    match (release(&seen), &site.behind) {
        (Some(response), _) => response,
        (None, Some((client, url))) => {
            pass_on(client, url.get(), seen).await.unwrap_or_else(|| reply(502, &[], "No origin"))
        }
        (None, None) => healthy(&seen),
    }
}

async fn pass_on(client: &reqwest::Client, url: Option<&String>, seen: Seen) -> Option<Response> {
    let request =
        client.request(seen.method, format!("{}{}", url?, seen.path)).headers(seen.headers);
    Some(http::Response::from(request.send().await.ok()?).map(Body::new))
}

fn healthy(seen: &Seen) -> Response {
    match seen.path.as_str() {
        "/robots.txt" => reply(200, &[], "User-agent: *\nDisallow: /private\n"),
        "/llms.txt" => {
            reply(200, &[], "# Lamp shop\n\n> Lamps.\n\n## Pages\n\n- [Pricing](/pricing)\n")
        }
        "/sitemap.xml" => sitemap(
            ["/".into(), "/pricing".into()]
                .into_iter()
                .chain((0..30).map(|nth| format!("/p/{nth}"))),
        ),
        _ if seen.is_page() => html(page("", &article("$49.00"))),
        _ => reply(404, &[], "Not found"),
    }
}

/// Plain text, unless `headers` say otherwise.
pub fn reply(status: u16, headers: &[(&str, &str)], body: impl Into<Body>) -> Response {
    let mut response = Response::builder().status(status);
    for (name, value) in headers {
        response = response.header(*name, *value);
    }
    let mut response = response.body(body.into()).unwrap();
    response.headers_mut().entry("content-type").or_insert("text/plain".parse().unwrap());
    response
}

pub fn html(body: impl Into<Body>) -> Response {
    reply(200, &[("content-type", "text/html; charset=utf-8")], body)
}

pub fn sitemap(paths: impl Iterator<Item = String>) -> Response {
    let urls: String =
        paths.map(|path| format!("<url><loc>https://shop.example{path}</loc></url>")).collect();
    let xml =
        format!(r#"<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{urls}</urlset>"#);
    reply(200, &[("content-type", "application/xml")], xml)
}

pub fn page(head: &str, body: &str) -> String {
    format!(
        r#"<!doctype html><html lang="en"><head><title>Desk lamp</title>{head}
<meta property="og:title" content="Desk lamp"><meta property="og:description" content="A lamp for a desk.">
<script type="application/ld+json">{{"@context": "https://schema.org", "@type": "Product", "name": "Desk lamp"}}</script>
</head><body><nav><a href="/">Home</a> <a href="/pricing">Pricing</a></nav>{body}</body></html>"#
    )
}

pub fn article(price: &str) -> String {
    format!(
        "<main><h1>Desk lamp</h1><p>The arm turns in three places and stays where you leave it.</p>
<p>The shade is spun from one sheet of brass, and takes any common bulb.</p>
<p>It costs <b>{price}</b> with delivery, and we mend it free for five years.</p></main>"
    )
}
