//! One logged request, whatever the format.

use std::borrow::Cow;
use std::net::{IpAddr, SocketAddr};
use std::time::{Duration, SystemTime};

use percent_encoding::{AsciiSet, CONTROLS, percent_encode};

use super::words::unescaped;
use super::{Flaw, Format};
use crate::outcome::Outcome;
use crate::outcome::answer::Refuser;
use crate::text::excerpt;

const NOT_IN_TARGETS: &AsciiSet = &CONTROLS.add(b' ');
const MAX_RULE_CHARS: usize = 100;
/// No request takes this long, and times below it can be added up.
const LONGEST: Duration = Duration::from_hours(24 * 365);

/// How a request ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Answered(Outcome),
    /// The server closed the connection on purpose, with no reply.
    Dropped,
    /// The client left before the reply, which is no refusal.
    Abandoned,
}

impl Ending {
    pub(super) fn of_status(status: u16) -> Self {
        match status {
            444 => Self::Dropped,
            0 | 499 => Self::Abandoned,
            _ => Self::Answered(Outcome::of_status(status)),
        }
    }

    pub fn outcome(self) -> Outcome {
        match self {
            Self::Answered(outcome) => outcome,
            Self::Dropped => Outcome::Blocked,
            Self::Abandoned => Outcome::Abandoned,
        }
    }
}

/// Its text is the client's, and not safe to show.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry<'a> {
    pub format: Format,
    pub time: SystemTime,
    /// Whom the server took for its client. `None` when it logged a name, or nothing.
    pub client: Option<IpAddr>,
    pub forwarded_for: Option<Cow<'a, str>>,
    pub host: Option<Cow<'a, str>>,
    /// Empty when the request line was junk, or the log leaves the method out.
    pub method: Cow<'a, str>,
    /// The path and query, percent-encoded. `None` when the request named no path.
    pub target: Option<Cow<'a, str>>,
    pub user_agent: Cow<'a, str>,
    pub referer: Option<Cow<'a, str>>,
    /// The request's headers, where the format has them.
    pub headers: Vec<(Cow<'a, str>, Cow<'a, str>)>,
    /// What the client got.
    pub status: u16,
    pub ending: Ending,
    /// Of the reply. Some formats count its headers too.
    pub bytes: Option<u64>,
    /// The reply's Content-Type, where the format has it.
    pub content_type: Option<Cow<'a, str>>,
    /// How long the reply took to begin, where the format says.
    pub first_byte: Option<Duration>,
    /// How long the request took, where the format says.
    pub took: Option<Duration>,
    /// A CDN refused the request, and its log says that the origin did not.
    pub refused_by_edge: bool,
    /// The log says that its writer made the refusal, and did not pass one on.
    pub refuser: Option<Box<Refuser>>,
}

impl<'a> Entry<'a> {
    pub(super) fn new(format: Format, time: SystemTime, status: u16) -> Self {
        Self {
            format,
            time,
            client: None,
            forwarded_for: None,
            host: None,
            method: Cow::default(),
            target: None,
            user_agent: Cow::default(),
            referer: None,
            headers: Vec::new(),
            status,
            ending: Ending::of_status(status),
            bytes: None,
            content_type: None,
            first_byte: None,
            took: None,
            refused_by_edge: false,
            refuser: None,
        }
    }

    /// The value of a header, in any letter case. Repeated lines are joined with commas.
    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(logged, _)| logged.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_ref())
    }

    /// Takes an address, or a list whose last is the writer's peer.
    pub(super) fn read_clients(&mut self, list: &str) {
        let (earlier, last) = list.rsplit_once(',').unwrap_or(("", list));
        self.client = address(last.trim());
        if !earlier.is_empty() {
            self.forwarded_for = Some(earlier.to_owned().into());
        }
    }

    /// Takes a request line, such as `GET / HTTP/1.1`.
    pub(super) fn read_request(&mut self, request: &'a str) {
        let Some((method, rest)) = request.split_once(' ') else { return };
        if method.is_empty()
            || !method.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'-')
        {
            return;
        }
        let target = match rest.rsplit_once(' ') {
            Some((target, version)) if version.starts_with("HTTP/") => target.trim_ascii(),
            _ => rest,
        };
        self.method = method.into();
        self.aim_at(unescaped(target).map_or(target.into(), |bytes| encoded(&bytes).into()));
    }

    /// A rule ended the request, with a status of the owner's choice.
    pub(super) fn block(&mut self) {
        self.ending = Ending::Answered(match Outcome::of_status(self.status) {
            telling @ (Outcome::RateLimited | Outcome::PaymentRequired) => telling,
            _ => Outcome::Blocked,
        });
    }

    /// Names what refused the request, if it was refused on purpose. `kind` stands before the id.
    pub(super) fn blame(
        &mut self,
        (kind, id): (&str, Option<&str>),
        description: Option<&str>,
        place: &'static str,
    ) {
        let outcome = self.ending.outcome();
        if !outcome.is_refusal() || outcome == Outcome::Error {
            return;
        }
        let [id, description] = [id, description]
            .map(|text| text.filter(|it| is_given(it)).map(|it| excerpt(it, MAX_RULE_CHARS)));
        let rule = match (id, description) {
            (Some(id), Some(description)) => Some(format!("{kind} {id} (\"{description}\")")),
            (Some(id), None) => Some(format!("{kind} {id}")),
            (None, description) => description.map(|words| format!("\"{words}\"")),
        };
        self.refuser = Some(Box::new(Refuser { rule, place }));
    }

    /// Takes a request target in any form. An absolute one names the host too.
    pub(super) fn aim_at(&mut self, target: Cow<'a, str>) {
        if target.starts_with('/') {
            let is_plain = target.bytes().all(|byte| byte.is_ascii_graphic());
            self.target = Some(if is_plain { target } else { encoded(target.as_bytes()).into() });
        } else if let Some((scheme, rest)) = target.split_once("://")
            && ["http", "https"].iter().any(|known| scheme.eq_ignore_ascii_case(known))
        {
            let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
            self.host = authority.rsplit('@').next().map(|host| host.to_owned().into());
            let path = path.strip_prefix('/').unwrap_or(path);
            self.target = Some(format!("/{}", encoded(path.as_bytes())).into());
        }
    }
}

pub(super) fn encoded(target: &[u8]) -> String {
    percent_encode(target, NOT_IN_TARGETS).to_string()
}

/// An address with or without a port, brackets or a zone.
pub(super) fn address(text: &str) -> Option<IpAddr> {
    let parsed = text.parse().ok().or_else(|| text.parse().ok().map(|it: SocketAddr| it.ip()));
    let bare = || text.trim_matches(['[', ']']).split('%').next()?.parse().ok();
    parsed.or_else(bare).map(|address| address.to_canonical())
}

pub(super) fn status(text: &str) -> Result<u16, Flaw> {
    // HAProxy's way to say that there was no reply.
    let text = if text == "-1" { "0" } else { text };
    text.parse().ok().filter(|&status| status <= 999).ok_or(Flaw::Unreadable("status"))
}

pub(super) fn seconds(text: &str) -> Option<Duration> {
    duration(text, 1.0)
}

pub(super) fn millis(text: &str) -> Option<Duration> {
    duration(text, 1e3)
}

/// A unit in the text counts before `in_a_second`.
fn duration(text: &str, in_a_second: f64) -> Option<Duration> {
    let units = [("ns", 1e9), ("µs", 1e6), ("us", 1e6), ("ms", 1e3), ("s", 1.0), ("", in_a_second)];
    let (number, scale) =
        units.iter().find_map(|(unit, scale)| Some((text.strip_suffix(unit)?, scale)))?;
    Duration::try_from_secs_f64(number.parse::<f64>().ok()? / scale).ok().filter(|it| *it < LONGEST)
}

/// Logs write `-` for a value that is absent.
pub(super) fn is_given(text: &str) -> bool {
    !matches!(text, "" | "-")
}
