//! What the developer docs tell of getting started. A near miss has the words, and not the thing.

use crawlsight_catalog::Mark::{Fail, NotApplicable, Partial, Pass, Unmeasured};
use serde_json::json;

use super::{api, api_with, documented};
use crate::site::{Case, Site, page};

const SIGN_UP: &str = "<p><a href=/signup>Create an account</a>.</p>";
const KEY: &str = "<p>Then create an API key under Settings.</p>";
const CALL: &str = "<pre><code><span>curl</span> -H \"Authorization: Bearer $KEY\" \\\n<span>https://api.shop.example</span><span>/v1/lamps</span></code></pre>";

fn writable() -> Site {
    api(json!({"/a": {"post": {}}}))
}

fn saying(html: &str) -> Site {
    documented(writable(), "/docs/quickstart", html)
}

pub fn cases() -> Vec<Case> {
    let all = format!("{SIGN_UP}{KEY}{CALL}");
    // The quickstart is two links away, and in no sample.
    let portal =
        documented(writable(), "/developers", "<a href=/developers/start>Getting started</a>");
    let in_markdown = "# Lamps\n\nSign up for free.\n\nCopy your API key from the dashboard.\n\n```sh\ncurl https://shop.example/a\n```\n";
    let near_miss = "<p><a href=/newsletter/signup>Sign up</a> for news.</p><p>You cannot create an API key yet.</p>\
        <p>We like curl and https://shop.example/a too.</p>";
    let shell = page("", "<div id=root></div><script src=/app.js></script>");
    let servers = json!({"servers": [{"url": "/"}, {"url": "https://try.shop.example", "description": "Sandbox"}]});
    vec![
        Case("api-onboarding", Pass, saying(&all)),
        Case("api-onboarding", Pass, portal.html("/developers/start", page("", &all))),
        Case("api-onboarding", Pass, writable().file("/llms.txt", "text/plain", in_markdown)),
        Case("api-onboarding", Pass, documented(api(json!({"/a": {"get": {}}})), "/docs", CALL)),
        Case("api-onboarding", Partial, saying(&format!("{SIGN_UP}{KEY}"))),
        Case(
            "api-onboarding",
            Fail,
            saying(&format!("{SIGN_UP}<p>Contact sales to get an API key.</p>{CALL}")),
        ),
        Case("api-onboarding", Fail, saying(near_miss)),
        Case("api-onboarding", Unmeasured, saying("").html("/docs/quickstart", shell)),
        Case(
            "api-onboarding",
            NotApplicable,
            documented(Site::new(), "/docs", &format!("{SIGN_UP}{KEY}")),
        ),
        Case("api-sandbox", Pass, api_with(json!({"/a": {"post": {}}}), servers)),
        Case(
            "api-sandbox",
            Pass,
            saying("<p>Keys that start with <code>lk_test_</code> move no money.</p>"),
        ),
        Case(
            "api-sandbox",
            Pass,
            saying("<p>The sandbox is at https://sandbox.shop.example/v1.</p>"),
        ),
        Case("api-sandbox", Partial, saying("<p>We have a sandbox environment.</p>")),
        Case(
            "api-sandbox",
            Fail,
            saying(
                "<p>There is no sandbox or test key.</p><p>A test mode for the API is not available.</p>",
            ),
        ),
        Case(
            "api-sandbox",
            Fail,
            saying(
                "<p>The widget keeps your key in an iframe sandbox.</p><p>Try the API on CodeSandbox.</p>",
            ),
        ),
        Case("api-sandbox", Unmeasured, saying("").reply("/docs/quickstart", 403, &[], "")),
    ]
}
