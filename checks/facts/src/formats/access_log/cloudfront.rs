//! CloudFront's standard log: tab-separated under a `#Fields` header, or JSON with the same names.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

use super::entry::{address, is_given, seconds, status};
use super::{Entry, Flaw, Format, time};

/// The start of the stock header, for a piece of a log that has lost its own.
const STOCK_FIELDS: &str = "date time x-edge-location sc-bytes c-ip cs-method cs(Host) cs-uri-stem \
    sc-status cs(Referer) cs(User-Agent) cs-uri-query cs(Cookie) x-edge-result-type \
    x-edge-request-id x-host-header cs-protocol cs-bytes time-taken x-forwarded-for";
/// CloudFront has about forty fields.
const MAX_COLUMNS: usize = 128;

/// The names that a header gave, with a space between them.
#[derive(Debug, Default)]
pub(super) struct Columns(Option<String>);

impl Columns {
    pub fn named(names: &str) -> Self {
        let names: Vec<_> = names.split_whitespace().take(MAX_COLUMNS).collect();
        Self(Some(names.join(" ")))
    }

    pub fn parse<'a>(&self, line: &'a str) -> Result<Entry<'a>, Flaw> {
        if !line.contains('\t') {
            return Err(Flaw::Unrecognised);
        }
        let mut names = self.0.as_deref().unwrap_or(STOCK_FIELDS).split(' ');
        let fields: Vec<_> = line.split('\t').zip(names.by_ref()).collect();
        let entry = read(|wanted| {
            let (value, _) = fields.iter().find(|(_, name)| name.eq_ignore_ascii_case(wanted))?;
            Some(Cow::from(*value))
        });
        match self.0 {
            Some(_) if names.next().is_some() => Err(Flaw::Cut),
            Some(_) => entry,
            None => entry.map_err(|_| Flaw::Unrecognised),
        }
    }
}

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
    entry.host = given("x-host-header");
    entry.method = given("cs-method").unwrap_or_default();
    entry.took = given("time-taken").and_then(|text| seconds(&text));
    entry.first_byte = given("time-to-first-byte").and_then(|text| seconds(&text));
    entry.bytes = given("sc-bytes").and_then(|text| text.parse().ok());
    entry.content_type = given("sc-content-type").map(decoded);
    entry.referer = given("cs(Referer)").map(decoded);
    let user_agent = required("cs(User-Agent)")?;
    if is_given(&user_agent) {
        // Older logs encode it twice.
        entry.user_agent = decoded(decoded(user_agent));
    }
    let mut target = required("cs-uri-stem")?;
    if let Some(query) = given("cs-uri-query") {
        target = format!("{target}?{query}").into();
    }
    // CloudFront encodes the percent signs of the request's own escapes.
    entry.aim_at(if target.contains("%25") { target.replace("%25", "%").into() } else { target });
    Ok(entry)
}

fn decoded(text: Cow<str>) -> Cow<str> {
    if text.contains('%') {
        percent_decode_str(&text).decode_utf8_lossy().into_owned().into()
    } else {
        text
    }
}
