//! Finds which format a line is in.

use super::columns::Columns;
use super::fields::{Field, Fields};
use super::json::Value;
use super::wrapper::{self, Wrapped};
use super::{
    Entry, Flaw, Format, Layout, akamai, alb, bunny, caddy, cloudflare, cloudfront, combined,
    envoy, google, haproxy, netlify, traefik, vercel,
};

/// A shipper's, around a runtime's, around one more.
const MAX_WRAPPERS: usize = 3;
const DIRECTIVES: [&str; 4] = ["#Version:", "#Software:", "#Date:", "#Remark:"];

/// What earlier lines and the owner have said about the next ones.
#[derive(Debug, Default)]
pub(super) struct Parser {
    pub layout: Layout,
    columns: Columns,
    requests: vercel::Requests,
}

/// It lives for one line, and a box would cost each an allocation.
#[expect(clippy::large_enum_variant)]
enum Content<'a> {
    Request(Option<Entry<'a>>),
    Wrapped(Wrapped<'a>),
}

type Read<'a> = Result<Option<Entry<'a>>, Flaw>;

impl Parser {
    /// An entry may borrow from a line that had to be unescaped, so it is handed to `take`.
    pub fn read(&mut self, line: &str, take: impl FnOnce(Read)) {
        self.read_within(line, MAX_WRAPPERS, false, take);
    }

    fn read_within(
        &mut self,
        line: &str,
        wrappers: usize,
        may_be_message: bool,
        take: impl FnOnce(Read),
    ) {
        match self.parse(line) {
            Ok(Content::Request(entry)) => take(Ok(entry)),
            Ok(Content::Wrapped(_)) if wrappers == 0 => take(Err(Flaw::Unrecognised)),
            Ok(Content::Wrapped(inner)) => match inner.line.trim_ascii() {
                "" => take(Ok(None)),
                line => self.read_within(line, wrappers - 1, inner.may_be_message, take),
            },
            Err(Flaw::Unrecognised) if may_be_message => take(Ok(None)),
            Err(flaw) => take(Err(flaw)),
        }
    }

    fn parse<'a>(&mut self, line: &'a str) -> Result<Content<'a>, Flaw> {
        if let Some(inner) = wrapper::in_cri(line).or_else(|| wrapper::in_syslog(line)) {
            return Ok(Content::Wrapped(inner));
        }
        if let Some(Ok(entry)) = self.layout.0.template.as_ref().map(|it| it.parse(line)) {
            return Ok(Content::Request(Some(entry)));
        }
        if line.starts_with('{') {
            return self.parse_json(line);
        }
        if let Some(names) = line.strip_prefix("#Fields:") {
            self.columns = Columns::named(names);
            return Ok(Content::Request(None));
        }
        if DIRECTIVES.iter().any(|name| line.starts_with(name)) {
            return Ok(Content::Request(None));
        }
        self.parse_text(line).map(|entry| Content::Request(Some(entry)))
    }

    fn parse_text<'a>(&self, line: &'a str) -> Result<Entry<'a>, Flaw> {
        if envoy::fits(line) {
            return envoy::parse(line);
        }
        if alb::fits(line) {
            return alb::parse(line);
        }
        let parsers = [combined::parse, haproxy::parse, bunny::parse];
        let mut read = parsers.iter().map(|parse| parse(line));
        read.find(|read| !matches!(read, Err(Flaw::Unrecognised)))
            .unwrap_or_else(|| self.columns.or(&self.layout.0.columns).parse(line))
    }

    fn parse_json<'a>(&mut self, line: &'a str) -> Result<Content<'a>, Flaw> {
        let record: Value = serde_json::from_str(line)
            .map_err(|error| if error.is_eof() { Flaw::Cut } else { Flaw::NotJson })?;
        let has_any = |names: &[&str]| names.iter().any(|name| record.at(name).is_some());
        let owners = &self.layout.0.fields;
        let usual = || {
            let fields = Fields::usual(&record).with(&record, owners);
            let is_request = fields.has(Field::Status) && fields.has(Field::Target);
            if is_request { fields.into_entry(Format::Json) } else { Err(Flaw::Unrecognised) }
        };
        if owners.iter().any(|(_, name)| record.at(name).is_some())
            && let Ok(entry) = usual()
        {
            return Ok(Content::Request(Some(entry)));
        }
        let read = if has_any(&[
            "EdgeResponseStatus",
            "EdgeStartTimestamp",
            "ClientRequestURI",
            "RayID",
        ]) {
            cloudflare::read(&record)
        } else if has_any(&["sc-status", "cs-uri-stem"]) {
            cloudfront::read(|name| record.text(name)).map(Some)
        } else if has_any(&["request.uri"]) && has_any(&["status", "logger"]) {
            caddy::read(&record)
        } else if has_any(&["DownstreamStatus"]) {
            traefik::read(&record).map(Some)
        } else if has_any(&["httpRequest.requestUrl"]) {
            google::read(&record).map(Some)
        } else if has_any(&["reqTimeSec"]) {
            akamai::read(&record).map(Some)
        } else if has_any(&["response_flags"]) {
            envoy::read(&record).map(Some)
        } else if vercel::fits(&record) {
            vercel::read(&record, &mut self.requests)
        } else if netlify::fits(&record) {
            netlify::read(&record)
        } else {
            match (usual(), wrapper::in_json(&record)) {
                (Ok(entry), _) => Ok(Some(entry)),
                (Err(_), Some(inner)) => return Ok(Content::Wrapped(inner)),
                (Err(Flaw::Unrecognised), None) if is_no_request(&record) => Ok(None),
                (Err(flaw), None) => Err(flaw),
            }
        };
        read.map(Content::Request)
    }
}

/// A server's other message, or the record with which Logpush tries a destination.
fn is_no_request(record: &Value) -> bool {
    ["level", "msg"].iter().all(|name| record.get(name).is_some())
        || record.text("content").is_some_and(|content| content.starts_with("test"))
}
