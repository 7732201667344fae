//! People whom an assistant has sent.

use std::time::SystemTime;

use http::Method;
use http::header::{AsHeaderName, REFERER, USER_AGENT};
use pingora::http::RequestHeader;

use super::SiteOutputs;
use crate::model::referral::{Assistant, is_a_persons, is_a_visit};
use crate::sources::dedup::RequestKey;

/// Call before the origin is asked, so that no log can tell of the visit first.
pub fn sender_of(request: &RequestHeader, site: &SiteOutputs) -> Option<&'static Assistant> {
    let assistant = Assistant::that_sent(header(request, REFERER), request.uri.query());
    let assistant = assistant.filter(|_| {
        request.method == Method::GET && header(request, USER_AGENT).is_some_and(is_a_persons)
    })?;
    if let Some(dedup) = &site.dedup {
        dedup.proxy_began(RequestKey::new(assistant.name, target_of(request), SystemTime::now()));
    }
    Some(assistant)
}

pub fn count(
    assistant: &'static Assistant,
    request: &RequestHeader,
    status: u16,
    site: &SiteOutputs,
) {
    if is_a_visit(status, target_of(request), header(request, "sec-fetch-dest")) {
        site.referrals.referral(assistant, target_of(request), SystemTime::now());
    }
}

fn header(request: &RequestHeader, name: impl AsHeaderName) -> Option<&str> {
    request.headers.get(name)?.to_str().ok()
}

fn target_of(request: &RequestHeader) -> &str {
    request.uri.path_and_query().map_or("/", |target| target.as_str())
}
