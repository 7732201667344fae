//! What a line's fields mean, for the formats that name them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use super::entry::{is_given, millis, seconds, status};
use super::json::Value;
use super::{Entry, Flaw, Format, time};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    Time,
    Client,
    ForwardedFor,
    Host,
    Method,
    /// A path, a URL or a whole request line.
    Target,
    Query,
    Status,
    UserAgent,
    Referer,
    Bytes,
    ContentType,
    Seconds,
    Millis,
    FirstByte,
    Rule,
}

/// Each field's name in the settings, and its usual names, best first: those of nginx, OpenTelemetry,
/// Elastic, Envoy and the log shippers. They are in lower case, with only their letters and digits.
#[rustfmt::skip]
pub(super) const FIELDS: [(Field, &str, &str); 16] = [
    (Field::Time, "time", "timeiso8601 timelocal starttime msec timestamp time ts datetime date loggedat"),
    (Field::Client, "address", "remoteaddr clientip clientaddress remoteip remoteaddress sourceip httpclientip downstreamremoteaddress client remote ip"),
    (Field::ForwardedFor, "forwarded_for", "httpxforwardedfor xforwardedfor forwardedfor xff httprequestheaderxforwardedfor"),
    (Field::Host, "host", "httphost authority serveraddress urldomain requesthost vhost domain host"),
    (Field::Method, "method", "requestmethod httprequestmethod httpmethod method verb"),
    (Field::Target, "path", "requesturi request requestline urloriginal httptarget urlfull httpurl requesturl url urlpath requestpath uri path"),
    (Field::Query, "query", "urlquery querystring requestquery args query"),
    (Field::Status, "status", "httpresponsestatuscode httpstatuscode responsestatus responsecode statuscode httpstatus status code"),
    (Field::UserAgent, "user_agent", "httpuseragent useragentoriginal useragent requestuseragent httprequestheaderuseragent requestheadersuseragent headersuseragent ua agent"),
    (Field::Referer, "referrer", "httpreferer httpreferrer referer referrer requestreferer httprequestreferrer httprequestheaderreferer requestheadersreferer"),
    (Field::Bytes, "bytes", "bodybytessent httpresponsebodysize httpresponsebodybytes responsebodysize bytessent responsesize responsebytes bytes size"),
    (Field::ContentType, "content_type", "senthttpcontenttype responsecontenttype httpresponseheadercontenttype httpresponsemimetype"),
    (Field::Seconds, "seconds", "requesttime durationseconds"),
    (Field::Millis, "milliseconds", "durationms requesttimems responsetimems latencyms elapsedms"),
    (Field::FirstByte, "first_byte_seconds", "timetofirstbyte upstreamheadertime"),
    (Field::Rule, "rule", "wafruleid ruleid"),
];
/// Of objects within objects.
const MAX_DEPTH: usize = 4;

/// Each usual name's field and rank. Rank 0 is for a name that the format or the owner gives.
static USUAL: LazyLock<HashMap<&str, (Field, usize)>> = LazyLock::new(|| {
    let ranked = |&(field, _, names): &(Field, &str, &'static str)| {
        names.split(' ').zip(1..).map(move |(name, rank)| (name, (field, rank)))
    };
    FIELDS.iter().flat_map(ranked).collect()
});

#[derive(Default)]
pub(super) struct Fields<'a> {
    values: [Option<(usize, Cow<'a, str>)>; FIELDS.len()],
    headers: Vec<(Cow<'a, str>, Cow<'a, str>)>,
}

pub(super) fn meaning_of(name: &str) -> Option<(Field, usize)> {
    USUAL.get(&*simplified(name).collect::<String>()).copied()
}

/// The request header that a field such as `http_accept` holds.
pub(super) fn header_in(name: &str) -> Option<String> {
    let header = name.strip_prefix("http_").or(name.strip_prefix("http.request.header."))?;
    Some(header.replace('_', "-"))
}

fn simplified(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase())
}

impl<'a> Fields<'a> {
    /// The fields that have one of the usual names.
    pub fn usual(record: &Value<'a>) -> Self {
        let mut fields = Self::default();
        fields.read_usual(record, &mut String::with_capacity(64), MAX_DEPTH);
        fields
    }

    /// With these fields of `record` in place of any that were found. Of two for a field, the first counts.
    pub fn with(mut self, record: &Value<'a>, names: &[(Field, impl AsRef<str>)]) -> Self {
        for (field, name) in names {
            if let Some(value) = record.at(name.as_ref()).and_then(Value::joined) {
                self.offer((*field, 0), value);
            }
        }
        self
    }

    pub fn offer(&mut self, (field, rank): (Field, usize), value: Cow<'a, str>) {
        let place = &mut self.values[field as usize];
        if is_given(&value) && place.as_ref().is_none_or(|(best, _)| rank < *best) {
            *place = Some((rank, value));
        }
    }

    pub fn offer_header(&mut self, name: String, value: Cow<'a, str>) {
        if is_given(&value) {
            self.headers.push((name.into(), value));
        }
    }

    pub fn has(&self, field: Field) -> bool {
        self.values[field as usize].is_some()
    }

    pub fn change(&mut self, field: Field, change: impl FnOnce(Cow<'a, str>) -> Cow<'a, str>) {
        let place = &mut self.values[field as usize];
        *place = place.take().map(|(rank, value)| (rank, change(value)));
    }

    pub fn into_entry(mut self, format: Format) -> Result<Entry<'a>, Flaw> {
        let mut take = |field: Field| self.values[field as usize].take().map(|(_, value)| value);
        let time = time::parse(&take(Field::Time).ok_or(Flaw::Missing("time"))?)?;
        let code = take(Field::Status).ok_or(Flaw::Missing("status"))?;
        let mut entry = Entry::new(format, time, status(&code)?);
        entry.forwarded_for = take(Field::ForwardedFor);
        if let Some(client) = take(Field::Client).or_else(|| {
            // Envoy logs no other address, and adds its peer's to this list.
            entry.forwarded_for.take_if(|_| format == Format::Envoy)
        }) {
            entry.read_clients(&client);
        }
        entry.host = take(Field::Host).filter(|host| host != "_");
        entry.method = take(Field::Method).unwrap_or_default();
        entry.user_agent = take(Field::UserAgent).unwrap_or_default();
        entry.referer = take(Field::Referer);
        entry.bytes = take(Field::Bytes).and_then(|text| text.parse().ok());
        entry.content_type = take(Field::ContentType);
        entry.first_byte = take(Field::FirstByte).and_then(|text| seconds(&text));
        let took = take(Field::Seconds).and_then(|text| seconds(&text));
        entry.took = took.or_else(|| millis(&take(Field::Millis)?));
        match (take(Field::Target), take(Field::Query)) {
            (Some(line), _) if !line.starts_with('/') && line.contains(' ') => {
                let mut read = Entry::new(format, time, entry.status);
                read.read_request(&line);
                entry.method = read.method.into_owned().into();
                entry.target = read.target.map(|target| target.into_owned().into());
            }
            (Some(path), Some(query)) if !path.contains('?') => {
                entry.aim_at(format!("{path}?{}", query.trim_start_matches('?')).into());
            }
            (Some(target), _) => entry.aim_at(target),
            (None, _) => {}
        }
        if let Some(rule) = take(Field::Rule) {
            entry.blame(("rule", Some(&rule)), None, "in the firewall that wrote the log");
        }
        entry.headers = self.headers;
        Ok(entry)
    }

    /// `path` holds the names of the objects around `record`.
    fn read_usual(&mut self, record: &Value<'a>, path: &mut String, depth: usize) {
        let length = path.len();
        for (name, value) in record.fields() {
            path.extend(simplified(name));
            match (value, USUAL.get(path.as_str())) {
                (Value::Object(_), _) if depth > 1 => self.read_usual(value, path, depth - 1),
                (_, Some(meaning)) => {
                    value.joined().into_iter().for_each(|it| self.offer(*meaning, it))
                }
                (_, None) => {
                    if let Some((header, value)) =
                        header_in(name).and_then(|it| Some((it, value.joined()?)))
                    {
                        self.offer_header(header, value);
                    }
                }
            }
            path.truncate(length);
        }
    }
}
