//! Telling a sign-in page by its URL.

use std::sync::LazyLock;

use regex::Regex;
use url::Url;

/// Matched against `host/path?query` in lower case.
static SIGN_IN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?x)
          ^ (login|signin|sso) \. [^/]+ \. [^/]+ /
        | ^ (accounts\.google\.com | [^/]+ \. (cloudflareaccess|okta|auth0|onelogin)\.com) /
        | ^ [^?]* / (wp-|user[-_]?|sso[-_]?)? (log[-_]?[io]n|sign[-_]?[io]n) (\.[a-z]{2,6})? ([/;?]|$)
        | ^ [^?]* / (sessions?/new|oauth2?/(v[0-9.]+/)?(authorize|auth|start)|openid-connect/auth|sso-api)
          /? (\?|$)
        | ^ [^?]* / (auth|authenticate|authorize|sso|saml2?) /?
          (\? (.*&)? (next|return|redirect|continue|client_id|callback|samlrequest|url|rd))
        | ^ [^/]* / (auth|sso) /? (\?|$)",
    )
    .expect("the pattern is valid")
});

/// Under these a page called `login` is about signing in.
const EDITORIAL_FOLDERS: &[&str] = &[
    "articles", "blog", "docs", "glossary", "guides", "help", "news", "posts", "tag", "tags",
    "wiki",
];

pub fn is_login_url(url: &Url) -> bool {
    let address = host_and_path(url);
    let path = address.split('?').next().unwrap_or_default();
    let editorial =
        url.query().is_none() && path.split('/').any(|part| EDITORIAL_FOLDERS.contains(&part));
    !editorial && SIGN_IN.is_match(&address)
}

/// `host/path?query`, in lower case.
pub(super) fn host_and_path(url: &Url) -> String {
    let path = &url[url::Position::BeforePath..url::Position::AfterQuery];
    format!("{}{path}", url.host_str().unwrap_or_default()).to_ascii_lowercase()
}
