//! One HTTP reply, whether it was proxied or fetched.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use bytestring::ByteString;
use http::HeaderMap;
use http::header::{AsHeaderName, CONTENT_TYPE, LINK, LOCATION};
use url::Url;

use crate::http::body;
use crate::http::deferred::Body;
use crate::http::derived::{Derived, TypeCache};
use crate::http::sniff::{self, Shape};
use crate::http::web_link::{self, WebLink};
use crate::{BodyKind, Capture, Gap, text};

/// The most that a body other than a page may inflate to.
pub const MAX_INFLATED_BYTES: usize = 16 * 1024 * 1024;
/// A lower `max_body` bounds only what is read from the wire.
const LEAST_INFLATED_PAGE: usize = 4 * 1024 * 1024;
/// Enough of a body to tell what kind of thing it is, and whether it is a block page.
pub const START_BYTES: usize = 64 * 1024;

/// A reply with its content coding undone. What is derived from it is derived once, on first use.
#[derive(Debug)]
pub struct Reply {
    /// The URL as the site's visitors know it, which need not be where the request was sent.
    pub url: Url,
    pub status: u16,
    pub headers: HeaderMap,
    body: Body,
    digest: OnceLock<u64>,
    derived: Arc<Parsed>,
}

/// Replies with the same body may share it.
#[derive(Debug, Default)]
struct Parsed {
    text: OnceLock<ByteString>,
    facts: TypeCache,
}

impl Reply {
    /// `wire` is the body as it was sent, still under its `Content-Encoding`.
    pub fn new(url: Url, status: u16, headers: HeaderMap, wire: Capture) -> Self {
        Self::within(MAX_INFLATED_BYTES, url, status, headers, wire)
    }

    /// As [`Reply::new`]. A page may inflate to `max_body`, since its facts take several times that.
    pub fn within(
        max_body: usize,
        url: Url,
        status: u16,
        headers: HeaderMap,
        wire: Capture,
    ) -> Self {
        let label = headers.get(CONTENT_TYPE).and_then(|it| it.to_str().ok()).unwrap_or_default();
        let is_page = BodyKind::of(&label.to_ascii_lowercase()).is_page();
        let cap = max_body.max(if is_page { LEAST_INFLATED_PAGE } else { MAX_INFLATED_BYTES });
        let mut body = body::decode(&headers, wire, cap);
        if matches!(status, 204 | 206 | 304) {
            body.gap = Some(Gap::NoBody);
        }
        let reply = Self::of_body(url, status, headers, Body::Decoded(body));
        // Nothing reads part of a page, though part of a sitemap or a robots.txt is of use.
        match reply.gap() {
            Some(Gap::Oversized(_) | Gap::InflatesPastCap(_)) if reply.is_html() => {
                reply.start(None)
            }
            _ => reply,
        }
    }

    /// For a whole body that has been decoded before, and then had this `digest` and `length`. Its
    /// pieces are joined and decoded only if something reads it.
    pub fn seen_before(
        url: Url,
        headers: HeaderMap,
        wire: Vec<Bytes>,
        (digest, length): (u64, usize),
    ) -> Self {
        let body = Body::deferred(wire, body::codings(&headers).collect(), length);
        Self::of_body(url, 200, headers, body).with_digest(digest)
    }

    /// For a caller that has already hashed the body as [`Reply::digest`] does.
    pub fn with_digest(self, digest: u64) -> Self {
        Self { digest: digest.into(), ..self }
    }

    /// The same reply in less memory, for a cache. Read only its [`Reply::unparsed`] copies.
    pub fn compressed(&self) -> Self {
        self.with_body(self.body.compressed()).with_digest(self.digest())
    }

    /// The same reply without its text and facts, which outweigh its bytes.
    pub fn unparsed(&self) -> Self {
        Self { digest: self.digest.clone(), ..self.with_body(self.body.clone()) }
    }

    /// The same reply with [`START_BYTES`] of its body at most. With no `gap`, they stand for all.
    pub fn start(&self, gap: Option<Gap>) -> Self {
        let Capture { bytes, gap: own_gap } = self.captured();
        let Some(start) = bytes.get(..START_BYTES) else { return self.unparsed() };
        // So that no character is cut in two.
        let end = start.iter().rposition(u8::is_ascii).map_or(START_BYTES, |last| last + 1);
        let bytes = Bytes::copy_from_slice(&start[..end]);
        let start = Capture { bytes, gap: own_gap.clone().or(gap) };
        self.with_body(Body::Decoded(start)).with_digest(self.digest())
    }

    /// This reply's head over the body and the facts of `other`, which are not copied.
    pub fn with_body_of(&self, other: &Self) -> Self {
        let (digest, derived) = (other.digest.clone(), other.derived.clone());
        Self { digest, derived, ..self.with_body(other.body.clone()) }
    }

    /// Whether both have the same bytes, to be read in the same way. Relative links in a page that
    /// a site serves under many paths are then those of one of them.
    pub fn reads_like(&self, other: &Self) -> bool {
        let same = |name| self.headers.get_all(&name) == other.headers.get_all(&name);
        self.digest() == other.digest()
            && self.captured() == other.captured()
            && (self.status, self.url.origin()) == (other.status, other.url.origin())
            && same(CONTENT_TYPE)
            && same(LINK)
    }

    /// By its label and by its first bytes.
    pub fn is_html(&self) -> bool {
        let first = &self.captured().bytes[..self.captured().bytes.len().min(4096)];
        let first = String::from_utf8_lossy(first);
        self.kind() == BodyKind::Html
            && (sniff::shape(&first) == Shape::HtmlDocument || sniff::holds_html(&first))
    }

    fn with_body(&self, body: Body) -> Self {
        Self::of_body(self.url.clone(), self.status, self.headers.clone(), body)
    }

    fn of_body(url: Url, status: u16, headers: HeaderMap, body: Body) -> Self {
        Self { url, status, headers, body, digest: OnceLock::new(), derived: Arc::default() }
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// The first value of a header, if it is text.
    pub fn header(&self, name: impl AsHeaderName) -> Option<&str> {
        std::str::from_utf8(self.headers.get(name)?.as_bytes()).ok().map(str::trim)
    }

    /// The media type in lower case, without parameters. Empty when the reply names none.
    pub fn media_type(&self) -> String {
        let value = self.header(CONTENT_TYPE).unwrap_or_default();
        value.split([';', ',']).next().unwrap_or_default().trim().to_ascii_lowercase()
    }

    /// By its label alone, which takes no parsing.
    pub fn kind(&self) -> BodyKind {
        BodyKind::of(&self.media_type())
    }

    /// Where a redirect leads.
    pub fn redirect_target(&self) -> Option<Url> {
        if !matches!(self.status, 301 | 302 | 303 | 307 | 308) {
            return None;
        }
        self.url.join(self.header(LOCATION)?).ok()
    }

    /// The whole body, or why there is none to judge.
    pub fn body(&self) -> Result<&Bytes, Gap> {
        let Capture { bytes, gap } = self.captured();
        gap.clone().map_or(Ok(bytes), Err)
    }

    /// Why there is no whole body. This and the next two decode nothing.
    pub fn gap(&self) -> Option<&Gap> {
        self.body.gap()
    }

    /// Of as much of the body as was captured, with its content coding undone.
    pub fn length(&self) -> usize {
        self.body.length()
    }

    /// What the body takes in memory just now.
    pub fn bytes_held(&self) -> usize {
        self.body.bytes_held()
    }

    /// As much of the body as was captured, whole or not.
    pub fn captured(&self) -> &Capture {
        self.body.get()
    }

    /// As much of the body as was captured, as text.
    pub fn captured_text(&self) -> &str {
        let bytes = &self.captured().bytes;
        self.derived.text.get_or_init(|| match text::decode(bytes, self.charset()) {
            Cow::Borrowed(text) => {
                bytes.slice_ref(text.as_bytes()).try_into().unwrap_or_else(|_| text.into())
            }
            Cow::Owned(text) => text.into(),
        })
    }

    /// A hash of as much of the body as was captured, with its content coding undone.
    pub fn digest(&self) -> u64 {
        *self.digest.get_or_init(|| xxhash_rust::xxh3::xxh3_64(&self.captured().bytes))
    }

    /// The body read as a `T`, on first use.
    pub fn derived<T: Derived>(&self) -> Result<&T, T::Error> {
        self.derived_by(|| T::read(self))
    }

    /// As [`Reply::derived`], for a caller that has a cheaper way to the same value.
    pub(crate) fn derived_by<T: Derived>(
        &self,
        read: impl FnOnce() -> Result<T, T::Error>,
    ) -> Result<&T, T::Error> {
        self.derived.facts.get_or_init(read).as_ref().map_err(Clone::clone)
    }

    /// As [`Reply::derived`], if that has been read already.
    pub(crate) fn cached<T: Derived>(&self) -> Option<&T> {
        self.derived.facts.get::<Result<T, T::Error>>()?.as_ref().ok()
    }

    /// As [`Reply::captured_text`], if that has been decoded already.
    pub(crate) fn cached_text(&self) -> Option<&str> {
        self.derived.text.get().map(|text| &**text)
    }

    /// The links in the `Link` headers.
    pub fn header_links(&self) -> Vec<WebLink> {
        web_link::of_headers(&self.headers, &self.url)
    }

    /// The target of `Link: <...>; rel=canonical`.
    pub fn canonical_header(&self) -> Option<Url> {
        self.header_links().into_iter().find(|link| link.is("canonical")).map(|link| link.url)
    }

    /// The charset that `Content-Type` names, as written.
    pub fn charset(&self) -> Option<&str> {
        self.header(CONTENT_TYPE)?.split(';').skip(1).find_map(|parameter| {
            let (name, value) = parameter.split_once('=')?;
            name.trim()
                .eq_ignore_ascii_case("charset")
                .then(|| value.trim_matches([' ', '"', '\'']))
        })
    }
}
