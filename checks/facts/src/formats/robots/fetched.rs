//! What a request for `/robots.txt` turned out to hold.

use std::sync::Arc;

use encoding_rs::Encoding;

use super::{Robots, lines};
use crate::http::sniff::{self, Shape};
use crate::outcome::{self, Outcome, Reading, file};
use crate::{Gap, Reply, text};

/// Crawlers need read no more than this (RFC 9309 section 2.5), so a capture this long will do.
const ENOUGH_BYTES: usize = 500 * 1024;

#[derive(Clone, Debug)]
pub enum RobotsFile {
    Rules(Arc<Robots>),
    /// 404, 410 or another plain 4xx. Everything is allowed.
    Absent {
        status: u16,
    },
    /// 5xx or 429. Crawlers take everything as disallowed.
    ServerError {
        status: u16,
    },
    /// Something else stands in the file's place. `what` is a noun phrase, such as "an HTML page".
    NotRobots {
        status: u16,
        what: String,
    },
    Unknown(Gap),
}

impl RobotsFile {
    /// `reply` is the last of a redirect chain.
    pub fn read(reply: &Reply) -> Self {
        let status = reply.status;
        let capture = reply.captured();
        let file = reply.is_success().then(|| match capture.gap {
            Some(_) if sniff::shape(reply.captured_text()) != Shape::HtmlDocument => {
                Self::judge(status, lines::whole_lines(&capture.bytes))
            }
            _ => Self::judge(status, &capture.bytes),
        });
        let has_groups = matches!(&file, Some(Self::Rules(robots)) if !robots.groups.is_empty());
        if !has_groups && let Some(what) = obstacle(reply, &outcome::read(reply)) {
            return Self::NotRobots { status, what };
        }
        match (file, &capture.gap) {
            _ if status == 202 && !has_groups => Self::Unknown(file::pending()),
            (Some(Self::Rules(_)), Some(gap))
                if status != 204 && capture.bytes.len() < ENOUGH_BYTES =>
            {
                Self::Unknown(gap.clone())
            }
            (Some(file), _) => file,
            (None, _) if status == 429 || status >= 500 => Self::ServerError { status },
            (None, _) if status >= 400 => Self::Absent { status },
            (None, _) => Self::Unknown(file::unanswered(reply)),
        }
    }

    /// Reads a local file as if it had been served with status 200.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self::judge(200, bytes)
    }

    fn judge(status: u16, bytes: &[u8]) -> Self {
        let robots = Robots::parse(bytes);
        let has_rules = !robots.groups.is_empty() || !robots.sitemaps.is_empty();
        let what = match sniff::shape(robots.source()) {
            Shape::HtmlDocument => "an HTML page",
            // Crawlers read past a stray warning or tag above the rules.
            _ if has_rules => return Self::Rules(Arc::new(robots)),
            _ if sniff::is_binary(bytes) => "binary data",
            _ if text::utf16(bytes).is_some() && Encoding::for_bom(bytes).is_none() => {
                "UTF-16 text with no byte order mark"
            }
            Shape::HtmlFragment => "an HTML page",
            _ if sniff::holds_html(robots.source()) => "an HTML page",
            Shape::Xml => "an XML document",
            Shape::Json => "a JSON document",
            Shape::Text if is_prose(robots.source()) => "text that holds no rules",
            Shape::Text => return Self::Rules(Arc::new(robots)),
        };
        Self::NotRobots { status, what: what.into() }
    }
}

/// Something is written, and it is a message, not comments or `key: value` lines.
fn is_prose(source: &str) -> bool {
    !source.trim().is_empty()
        && !source.split(['\n', '\r']).any(|line| line.trim_start().starts_with('#'))
        && (file::says_not_found(source) || lines::split(source).all(|line| line.key.contains(' ')))
}

fn obstacle(reply: &Reply, reading: &Reading) -> Option<String> {
    if reading.login {
        return Some("a redirect to a sign-in page".into());
    }
    // Storage buckets answer a plain 403 for a file that is merely missing.
    let plain_status = reply.status >= 400 && reading.vendor.is_none();
    match reading.outcome {
        Outcome::Served | Outcome::Blocked if outcome::is_login_url(&reply.url) => {
            Some("a sign-in page".into())
        }
        Outcome::Challenged => Some(reading.describe()),
        Outcome::Blocked | Outcome::PaymentRequired if !plain_status => Some(reading.describe()),
        Outcome::RateLimited if reply.is_success() => Some(reading.describe()),
        _ => None,
    }
}
