//! Lines under a `#Fields` header: CloudFront's with tabs between them, and IIS's with spaces.

use std::borrow::Cow;

use super::fields::{Field, Fields};
use super::words::with_spaces;
use super::{Entry, Flaw, Format, cloudfront};

/// The start of each stock header, for a piece of a log that has lost its own.
const CLOUDFRONT: &str = "date time x-edge-location sc-bytes c-ip cs-method cs(Host) cs-uri-stem \
    sc-status cs(Referer) cs(User-Agent) cs-uri-query cs(Cookie) x-edge-result-type \
    x-edge-request-id x-host-header cs-protocol cs-bytes time-taken x-forwarded-for ssl-protocol \
    ssl-cipher x-edge-response-result-type";
const IIS: &str = "date time s-ip cs-method cs-uri-stem cs-uri-query s-port cs-username c-ip \
    cs(User-Agent) cs(Referer) sc-status sc-substatus sc-win32-status time-taken";
const IIS_FIELDS: [(Field, &str); 11] = [
    (Field::Client, "c-ip"),
    (Field::ForwardedFor, "x-forwarded-for"),
    (Field::Host, "cs-host"),
    (Field::Method, "cs-method"),
    (Field::Target, "cs-uri-stem"),
    (Field::Query, "cs-uri-query"),
    (Field::Status, "sc-status"),
    (Field::UserAgent, "cs(User-Agent)"),
    (Field::Referer, "cs(Referer)"),
    (Field::Bytes, "sc-bytes"),
    (Field::Millis, "time-taken"),
];
/// CloudFront has about seventy fields.
const MAX_COLUMNS: usize = 128;

/// The names that a header gave, with a space between them.
#[derive(Debug, Default)]
pub(super) struct Columns(Option<String>);

impl Columns {
    pub fn named(names: &str) -> Self {
        let names: Vec<_> = names.split_whitespace().take(MAX_COLUMNS).collect();
        Self(Some(names.join(" ")))
    }

    pub fn or<'a>(&'a self, other: &'a Self) -> &'a Self {
        if self.0.is_some() { self } else { other }
    }

    pub fn parse<'a>(&self, line: &'a str) -> Result<Entry<'a>, Flaw> {
        let (separator, stock) = match line.contains('\t') {
            true => ('\t', CLOUDFRONT),
            false if line.starts_with(|first: char| first.is_ascii_digit()) => (' ', IIS),
            false => return Err(Flaw::Unrecognised),
        };
        let mut names = self.0.as_deref().unwrap_or(stock).split(' ');
        let fields: Vec<_> = line.split(separator).zip(names.by_ref()).collect();
        let field = |wanted: &str| {
            let (value, _) = fields.iter().find(|(_, name)| name.eq_ignore_ascii_case(wanted))?;
            Some(Cow::from(*value))
        };
        let entry = if separator == '\t' { cloudfront::read(field) } else { read_iis(field) };
        match self.0 {
            Some(_) if names.next().is_some() => Err(Flaw::Cut),
            Some(_) => entry,
            None => entry.map_err(|_| Flaw::Unrecognised),
        }
    }
}

fn read_iis<'a>(field: impl Fn(&str) -> Option<Cow<'a, str>>) -> Result<Entry<'a>, Flaw> {
    let required = |name| field(name).ok_or(Flaw::Missing(name));
    field("cs(User-Agent)").ok_or(Flaw::NoUserAgent(Format::Iis))?;
    required("cs-uri-stem")?;
    let mut fields = Fields::default();
    fields.offer((Field::Time, 0), format!("{}T{}Z", required("date")?, required("time")?).into());
    for (meaning, name) in IIS_FIELDS {
        field(name).into_iter().for_each(|value| fields.offer((meaning, 0), value));
    }
    for spaced in [Field::UserAgent, Field::ForwardedFor] {
        fields.change(spaced, |value| with_spaces(&value).into());
    }
    fields.into_entry(Format::Iis)
}
