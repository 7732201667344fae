//! CloudFront's standard and real-time logs: tab-separated, or JSON with the same names.

use std::borrow::Cow;

use super::entry::{address, is_given, seconds, status};
use super::words::percent_decoded as decoded;
use super::{Ending, Entry, Flaw, Format, time};
use crate::outcome::Outcome;

pub(super) const AWS_WAF: &str =
    "in the AWS WAF console, where the web ACL's sampled requests name the rule";

pub(super) fn read<'a>(field: impl Fn(&str) -> Option<Cow<'a, str>>) -> Result<Entry<'a>, Flaw> {
    let required = |name| field(name).ok_or(Flaw::Missing(name));
    let given = |name| field(name).filter(|value| is_given(value));
    let time = match given("timestamp").or_else(|| given("timestamp(ms)")) {
        Some(count) => time::parse(&count)?,
        None => time::parse(&format!("{}T{}Z", required("date")?, required("time")?))?,
    };
    let mut entry = Entry::new(Format::CloudFront, time, status(&required("sc-status")?)?);
    entry.client = given("c-ip").and_then(|text| address(&text));
    entry.forwarded_for =
        given("x-forwarded-for").map(|list| decoded(list).replace("\\x20", " ").into());
    // `cs(Host)` is the distribution's own name, and says nothing of the site.
    let hosts = ["cs-host", "x-host-header"].map(given).into_iter().flatten();
    entry.host = hosts.min_by_key(|host| host.ends_with(".cloudfront.net"));
    entry.method = given("cs-method").unwrap_or_default();
    entry.took = given("time-taken").and_then(|text| seconds(&text));
    entry.first_byte = given("time-to-first-byte").and_then(|text| seconds(&text));
    entry.bytes = given("sc-bytes").and_then(|text| text.parse().ok());
    entry.content_type = given("sc-content-type").map(decoded);
    entry.referer = given("cs(Referer)").or_else(|| given("cs-referer")).map(decoded);
    let user_agent = field("cs(User-Agent)").or_else(|| field("cs-user-agent"));
    let user_agent = user_agent.ok_or(Flaw::NoUserAgent(Format::CloudFront))?;
    if is_given(&user_agent) {
        // Older logs encode it twice.
        entry.user_agent = decoded(decoded(user_agent));
    }
    let mut target = required("cs-uri-stem")?;
    // A real-time log has the query in both.
    if let Some(query) = given("cs-uri-query").filter(|_| !target.contains('?')) {
        target = format!("{target}?{query}").into();
    }
    // CloudFront encodes the percent signs of the request's own escapes.
    entry.aim_at(if target.contains("%25") { target.replace("%25", "%").into() } else { target });

    // The second is also `Error` when the client left during a good reply.
    let result = given("x-edge-response-result-type").or_else(|| given("x-edge-result-type"));
    if is_waf_challenge(&entry)
        && result.as_deref() == Some("Error")
        && given("origin-fbl").is_none()
    {
        (entry.ending, entry.refused_by_edge) = (Ending::Answered(Outcome::Challenged), true);
        entry.blame(("rule", None), None, AWS_WAF);
    }
    Ok(entry)
}

/// AWS WAF sends its challenge as 202 and its CAPTCHA as 405. Other methods, HEAD too, get 405 for other reasons.
pub(super) fn is_waf_challenge(entry: &Entry) -> bool {
    entry.status == 202 || (entry.status == 405 && matches!(&*entry.method, "GET" | ""))
}
