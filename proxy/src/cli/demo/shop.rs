//! The demo's site: a small shop with a good release and a bad one.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::Router;
use axum::extract::State;
use axum::response::{Html, IntoResponse, Response};
use http::header::USER_AGENT;
use http::{HeaderMap, StatusCode, Uri};

pub const PAGES: [&str; 3] = ["/", "/pricing", "/guide"];
pub const RECIPES: [&str; 4] =
    ["/recipes/tea", "/recipes/coffee", "/recipes/cocoa", "/recipes/broth"];

/// What the bad release changes, for the demo to say.
pub const BAD_RELEASE: [&str; 5] = [
    "a firewall rule refuses GPTBot",
    "ClaudeBot gets a stale prerendered price",
    "robots.txt disallows /pricing for PerplexityBot",
    "/pricing keeps the noindex header from staging",
    "every page under /recipes/ is gone, and still in the sitemap",
];

const LLMS_TXT: &str = "# Kettle Works\n\n> Kettles, and how to look after them.\n\n## Pages\n\n- [Pricing](/pricing)\n- [Descaling guide](/guide)\n";

pub fn router(is_bad: Arc<AtomicBool>) -> Router {
    Router::new().fallback(answer).with_state(is_bad)
}

async fn answer(State(is_bad): State<Arc<AtomicBool>>, uri: Uri, headers: HeaderMap) -> Response {
    let is_bad = is_bad.load(Ordering::Relaxed);
    let user_agent =
        headers.get(USER_AGENT).and_then(|value| value.to_str().ok()).unwrap_or_default();
    match uri.path() {
        "/robots.txt" if is_bad => {
            "User-agent: *\nAllow: /\n\nUser-agent: PerplexityBot\nDisallow: /pricing\n"
                .into_response()
        }
        "/robots.txt" => "User-agent: *\nAllow: /\n".into_response(),
        "/llms.txt" => LLMS_TXT.into_response(),
        "/sitemap.xml" => {
            let urls: String = PAGES
                .iter()
                .chain(&RECIPES)
                .map(|path| format!("<url><loc>https://kettles.example{path}</loc></url>"))
                .collect();
            format!(
                r#"<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{urls}</urlset>"#
            )
            .into_response()
        }
        "/" if is_bad && user_agent.contains("GPTBot") => {
            (StatusCode::FORBIDDEN, "Forbidden").into_response()
        }
        "/" => page(
            "Kettle Works",
            "We make one kettle, in steel, and sell every part of it as a spare.",
        )
        .into_response(),
        "/guide" => page(
            "Descaling guide",
            "Boil a cup of water with a cup of vinegar, wait an hour, and rinse twice.",
        )
        .into_response(),
        path if RECIPES.contains(&path) && !is_bad => {
            page("A recipe", "Boil fresh water, let it stand for a minute, and pour slowly.")
                .into_response()
        }
        "/pricing" => {
            let price =
                if is_bad && user_agent.contains("ClaudeBot") { "$39.00" } else { "$49.00" };
            let page =
                page("Pricing", &format!("The kettle costs {price}, with ten years of repairs."));
            if is_bad {
                ([("x-robots-tag", "noindex")], page).into_response()
            } else {
                page.into_response()
            }
        }
        _ => StatusCode::NOT_FOUND.into_response(),
    }
}

/// The request id differs every time, as on real sites, and must raise no alarm.
fn page(title: &str, text: &str) -> Html<String> {
    let request_id: u64 = rand::random();
    Html(format!(
        r#"<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title}</title>
<meta property="og:title" content="{title}"><meta property="og:description" content="Kettles that last.">
<script type="application/ld+json">{{"@context": "https://schema.org", "@type": "WebPage", "name": "{title}"}}</script>
</head><body><nav><a href="/">Home</a> <a href="/pricing">Pricing</a> <a href="/guide">Guide</a></nav>
<main><h1>{title}</h1><p>{text}</p></main><footer>Request {request_id:016x}</footer></body></html>"#
    ))
}
