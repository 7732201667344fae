//! One HTTP reply, whether it was proxied or fetched.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use http::HeaderMap;
use http::header::{AsHeaderName, CONTENT_TYPE, LOCATION};
use url::Url;

use crate::accessibility::Accessibility;
use crate::api::description::Description;
use crate::api::graphql::Schema;
use crate::commerce::Storefront;
use crate::file::Problem;
use crate::web_link::{self, WebLink};
use crate::{Capture, Gap, Page, body, text};

/// The most that a body may inflate to.
pub const MAX_INFLATED_BYTES: usize = 16 * 1024 * 1024;

/// A reply with its content coding undone. What is derived from it is derived once, on first use.
#[derive(Debug)]
pub struct Reply {
    /// The URL as the site's visitors know it, which need not be where the request was sent.
    pub url: Url,
    pub status: u16,
    pub headers: HeaderMap,
    body: Capture,
    storefront: OnceLock<Result<Box<Storefront>, Gap>>,
    accessibility: OnceLock<Result<Box<Accessibility>, Gap>>,
    text: OnceLock<String>,
    digest: OnceLock<u64>,
    page: OnceLock<Result<Page, Gap>>,
    description: OnceLock<Result<Arc<Description>, Problem>>,
    schema: OnceLock<Result<Arc<Schema>, Gap>>,
}

impl Reply {
    /// `wire` is the body as it was sent, still under its `Content-Encoding`.
    pub fn new(url: Url, status: u16, headers: HeaderMap, wire: Capture) -> Self {
        let mut body = body::decode(&headers, wire, MAX_INFLATED_BYTES);
        if matches!(status, 204 | 206 | 304) {
            body.gap = Some(Gap::NoBody);
        }
        Self::of_decoded(url, status, headers, body)
    }

    /// The same reply without its text and facts, which outweigh its bytes.
    pub fn unparsed(&self) -> Self {
        let (url, headers) = (self.url.clone(), self.headers.clone());
        Self {
            digest: self.digest.clone(),
            ..Self::of_decoded(url, self.status, headers, self.body.clone())
        }
    }

    fn of_decoded(url: Url, status: u16, headers: HeaderMap, body: Capture) -> Self {
        Self {
            url,
            status,
            headers,
            body,
            storefront: OnceLock::new(),
            accessibility: OnceLock::new(),
            text: OnceLock::new(),
            digest: OnceLock::new(),
            page: OnceLock::new(),
            description: OnceLock::new(),
            schema: OnceLock::new(),
        }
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

    /// Where a redirect leads.
    pub fn redirect_target(&self) -> Option<Url> {
        if !matches!(self.status, 301 | 302 | 303 | 307 | 308) {
            return None;
        }
        self.url.join(self.header(LOCATION)?).ok()
    }

    /// The whole body, or why there is none to judge.
    pub fn body(&self) -> Result<&Bytes, Gap> {
        self.body.gap.clone().map_or(Ok(&self.body.bytes), Err)
    }

    /// As much of the body as was captured, whole or not.
    pub fn captured(&self) -> &Capture {
        &self.body
    }

    /// As much of the body as was captured, as text.
    pub fn captured_text(&self) -> &str {
        self.text.get_or_init(|| text::decode(&self.body.bytes, self.charset()).into_owned())
    }

    /// A hash of as much of the body as was captured, with its content coding undone.
    pub fn digest(&self) -> u64 {
        *self.digest.get_or_init(|| xxhash_rust::xxh3::xxh3_64(&self.body.bytes))
    }

    /// An HTML page's structured data, prices, forms and tools.
    pub fn storefront(&self) -> Result<&Storefront, Gap> {
        let read = self.storefront.get_or_init(|| Storefront::read(self).map(Box::new));
        read.as_deref().map_err(Gap::clone)
    }

    /// An HTML page's landmarks, controls and their names.
    pub fn accessibility(&self) -> Result<&Accessibility, Gap> {
        let read = self.accessibility.get_or_init(|| Accessibility::read(self).map(Box::new));
        read.as_deref().map_err(Gap::clone)
    }

    /// The body as an HTML, Markdown or plain-text page.
    pub fn page(&self) -> Result<&Page, Gap> {
        self.page.get_or_init(|| Page::read(self)).as_ref().map_err(Gap::clone)
    }

    /// The body as an OpenAPI description.
    pub(crate) fn description(&self) -> Result<Arc<Description>, Problem> {
        self.description.get_or_init(|| crate::openapi::read(self).map(Arc::new)).clone()
    }

    /// The body as a GraphQL schema.
    pub(crate) fn schema(&self) -> Result<Arc<Schema>, Gap> {
        self.schema.get_or_init(|| Schema::read(self).map(Arc::new)).clone()
    }

    /// The links in the `Link` headers.
    pub fn header_links(&self) -> Vec<WebLink> {
        web_link::of_headers(&self.headers, &self.url)
    }

    /// The target of `Link: <...>; rel=canonical`.
    pub fn canonical_header(&self) -> Option<Url> {
        self.header_links().into_iter().find(|link| link.is("canonical")).map(|link| link.url)
    }

    /// The page's `<link>` elements, then the links in the `Link` headers.
    pub fn web_links(&self) -> Vec<WebLink> {
        let elements = self.page().into_iter().flat_map(|page| page.web_links.iter().cloned());
        elements.chain(self.header_links()).collect()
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
