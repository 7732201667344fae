//! What a proxy must check and change in the heads that it passes on.

use http::header::{
    ACCEPT, CONNECTION, CONTENT_LENGTH, CONTENT_TYPE, COOKIE, HOST, TE, TRAILER, TRANSFER_ENCODING,
    UPGRADE,
};
use http::uri::{Authority, Uri};
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, Version};
use pingora::http::authority::raw_target_authority;
use pingora::http::{RequestHeader, ResponseHeader};
use pingora::{ErrorType, OrErr, Result};

use super::faults::Refusal;

const CHUNKED: HeaderValue = HeaderValue::from_static("chunked");

/// Refuses what an origin could read in another way than we do, and makes a whole URL a path and a Host.
pub fn admit(request: &mut RequestHeader) -> Result<(), Refusal> {
    if request.method == Method::CONNECT {
        return Err(Refusal::Connect);
    }
    if request.version == Version::HTTP_11 && !request.headers.contains_key(HOST) {
        return Err(Refusal::BadRequest);
    }
    let target = request.raw_path();
    let is_for_the_server = target == b"*" && request.method == Method::OPTIONS;
    if !target.starts_with(b"/") && !is_for_the_server {
        let host = raw_target_authority(target).authority().ok_or(Refusal::BadRequest)?.to_vec();
        request.insert_header(HOST, host).map_err(|_| Refusal::BadRequest)?;
        request.set_uri(request.uri.clone());
    }
    let is_in_a_host =
        |byte: &u8| byte.is_ascii_graphic() && !matches!(byte, b'/' | b'\\' | b'?' | b'#');
    if request.headers.get(HOST).is_some_and(|host| !host.as_bytes().iter().all(is_in_a_host)) {
        return Err(Refusal::BadRequest);
    }
    if let Some(length) = repeated_length(&request.headers) {
        request.insert_header(CONTENT_LENGTH, length).map_err(|_| Refusal::BadRequest)?;
    }
    let mut codings = request.headers.get_all(TRANSFER_ENCODING).iter();
    match (codings.next(), codings.next()) {
        (None, _) => Ok(()),
        (Some(only), None) if is_word(only, "chunked") => Ok(()),
        _ => Err(Refusal::UnknownCoding),
    }
}

pub fn host_of(request: &RequestHeader) -> &str {
    let in_target = request.uri.authority().map(Authority::as_str);
    in_target.or_else(|| request.headers.get(HOST)?.to_str().ok()).unwrap_or_default()
}

/// 0 if the request does not say.
pub fn length_of(request: &RequestHeader) -> u64 {
    let length = request.headers.get(CONTENT_LENGTH);
    length.and_then(|length| length.to_str().ok()?.parse().ok()).unwrap_or(0)
}

pub fn is_websocket(request: &RequestHeader) -> bool {
    request.version == Version::HTTP_11
        && request.headers.get(UPGRADE).is_some_and(|to| is_word(to, "websocket"))
}

/// Whether the body is a series of messages, between which a long silence is usual.
pub fn is_stream(headers: &HeaderMap) -> bool {
    const PREFIXES: [&str; 8] = [
        "text/event-stream",
        "application/grpc",
        "application/connect+",
        "application/x-ndjson",
        "application/jsonl",
        "application/json-seq",
        "application/stream+json",
        "multipart/x-mixed-replace",
    ];
    let Some(kind) = headers.get(CONTENT_TYPE).map(HeaderValue::as_bytes) else { return false };
    PREFIXES.iter().any(|prefix| {
        kind.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
    })
}

/// Whether a reply ends with its head, whatever its fields say.
pub fn is_bodiless(reply: &ResponseHeader, request: &RequestHeader) -> bool {
    request.method == Method::HEAD || matches!(reply.status.as_u16(), 204 | 304)
}

/// Whether an origin that frames a reply so may go on to send a body that the reply cannot have.
pub fn announces_stray_body(reply: &ResponseHeader) -> bool {
    let is_chunked = || reply.headers.contains_key(TRANSFER_ENCODING);
    match reply.status.as_u16() {
        204 => is_chunked() || reply.headers.get(CONTENT_LENGTH).is_some_and(|it| it != "0"),
        304 => is_chunked(),
        _ => false,
    }
}

pub fn accepts_event_stream(headers: &HeaderMap) -> bool {
    const TYPE: &[u8] = b"text/event-stream";
    let Some(value) = headers.get(ACCEPT).map(HeaderValue::as_bytes) else { return false };
    memchr::memchr_iter(b'-', value).any(|dash| {
        let around = dash.checked_sub(10).and_then(|start| value.get(start..start + TYPE.len()));
        around.is_some_and(|around| around.eq_ignore_ascii_case(TYPE))
    })
}

/// The client's request, less all that is about the client's connection.
pub fn to_upstream(from: &RequestHeader, other_host: Option<&str>) -> Result<Box<RequestHeader>> {
    let is_http2 = from.version == Version::HTTP_2;
    let mut request = Box::new(if is_http2 { as_if_http1(from)? } else { from.clone() });
    let is_for_a_proxy = |name: &HeaderName| {
        matches!(
            name.as_str(),
            "connection"
                | "te"
                | "trailer"
                | "transfer-encoding"
                | "proxy-authenticate"
                | "proxy-authorization"
                | "http2-settings"
        )
    };
    for name in of_one_hop(&from.headers, is_for_a_proxy) {
        request.remove_header(&name);
    }
    if let Some(host) = other_host {
        request.insert_header(HOST, host)?;
    }
    Ok(request)
}

/// With a Host, which comes first, and one line of cookies.
fn as_if_http1(from: &RequestHeader) -> Result<RequestHeader> {
    let fields = Some(from.headers.len() + 3);
    let mut request = RequestHeader::build_no_case(from.method.clone(), from.raw_path(), fields)?;
    request.insert_header(HOST, host_of(from))?;
    for (name, value) in from.headers.iter().filter(|(name, _)| **name != HOST) {
        request.append_header(name, value)?;
    }
    let crumbs = from.headers.get_all(COOKIE);
    if crumbs.iter().nth(1).is_some() {
        let crumbs: Vec<_> = crumbs.iter().map(HeaderValue::as_bytes).collect();
        request.insert_header(COOKIE, crumbs.join(&b"; "[..]))?;
    }
    Ok(request)
}

/// Completes an [`to_upstream`] request for an HTTP/1.1 origin.
pub fn for_http1(request: &mut RequestHeader, from: &RequestHeader, has_body: bool) -> Result<()> {
    request.set_version(Version::HTTP_11);
    if is_websocket(from) {
        request.insert_header(CONNECTION, "Upgrade")?;
        request.insert_header(UPGRADE, "websocket")?;
    }
    let expects_body = matches!(from.method, Method::POST | Method::PUT | Method::PATCH);
    let needs_length = expects_body && from.version == Version::HTTP_2;
    match has_body {
        true if !request.headers.contains_key(CONTENT_LENGTH) => {
            request.insert_header(TRANSFER_ENCODING, CHUNKED)
        }
        false if needs_length => request.insert_header(CONTENT_LENGTH, 0),
        _ => Ok(()),
    }
}

/// Completes an [`to_upstream`] request for an HTTP/2 origin.
pub fn for_http2(request: &mut RequestHeader, from: &RequestHeader, is_tls: bool) -> Result<()> {
    let host = request.remove_header(&HOST);
    let uri = Uri::builder()
        .scheme(if is_tls { "https" } else { "http" })
        .authority(host.as_ref().map_or(&[][..], HeaderValue::as_bytes))
        .path_and_query(request.raw_path());
    request.set_uri(uri.build().or_err(ErrorType::InvalidHTTPHeader, "the Host is no authority")?);
    if from.version == Version::HTTP_2 && from.headers.contains_key(TE) {
        request.insert_header(TE, "trailers")?;
    }
    Ok(())
}

/// Takes out of a reply all that is about the origin's connection. Pingora writes `Connection` anew
/// in a final reply, and a switch of protocols needs what it has.
pub fn to_downstream(reply: &mut ResponseHeader, passes_trailers: bool) {
    reply.set_version(Version::HTTP_11);
    let is_interim = reply.status.is_informational();
    // These may not even say how long a body would be, and strict clients refuse one that does.
    if is_interim || reply.status == StatusCode::NO_CONTENT {
        reply.remove_header(&CONTENT_LENGTH);
        reply.remove_header(&TRANSFER_ENCODING);
    }
    if reply.status == 101 {
        return;
    }
    let also = |name: &HeaderName| {
        (name == TRAILER && !passes_trailers) || (name == CONNECTION && is_interim)
    };
    for name in of_one_hop(&reply.headers, also) {
        // A 426 is there to name the protocol.
        if name != UPGRADE || reply.status != StatusCode::UPGRADE_REQUIRED {
            reply.remove_header(&name);
        }
    }
    if let Some(length) = repeated_length(&reply.headers) {
        reply.insert_header(CONTENT_LENGTH, length).ok();
    }
}

/// Pingora has refused lengths that differ, and many peers refuse one that is repeated.
fn repeated_length(headers: &HeaderMap) -> Option<Vec<u8>> {
    members(headers, CONTENT_LENGTH).nth(1)?;
    members(headers, CONTENT_LENGTH).find(|length| !length.is_empty()).map(<[u8]>::to_vec)
}

/// Frames a final reply for an HTTP/1 client. False if only a close can end its body.
pub fn frame(reply: &mut ResponseHeader, request: &RequestHeader) -> Result<bool> {
    let knows_chunks = request.version == Version::HTTP_11;
    let is_bodiless = is_bodiless(reply, request);
    if is_bodiless || !knows_chunks {
        reply.remove_header(&TRANSFER_ENCODING);
    }
    if is_bodiless || reply.headers.contains_key(CONTENT_LENGTH) {
        return Ok(true);
    }
    if knows_chunks && !reply.headers.contains_key(TRANSFER_ENCODING) {
        reply.insert_header(TRANSFER_ENCODING, CHUNKED)?;
    }
    let last = members(&reply.headers, TRANSFER_ENCODING).last();
    Ok(last.is_some_and(|coding| coding.eq_ignore_ascii_case(b"chunked")))
}

/// The fields that are for the next hop alone, by their kind or because `Connection` names them.
fn of_one_hop(headers: &HeaderMap, also: impl Fn(&HeaderName) -> bool) -> Vec<HeaderName> {
    let by_kind = headers.keys().filter(|name| {
        also(name) || matches!(name.as_str(), "keep-alive" | "proxy-connection" | "upgrade")
    });
    let named = members(headers, CONNECTION)
        .filter(|word| !word.eq_ignore_ascii_case(b"keep-alive"))
        .filter_map(|word| HeaderName::from_bytes(word).ok())
        // Nobody may have us drop where a message is from, where it is going or where it ends.
        .filter(|name| name != HOST && name != CONTENT_LENGTH)
        .filter(|name| !name.as_str().starts_with("x-forwarded-"));
    by_kind.cloned().chain(named).collect()
}

fn members(headers: &HeaderMap, name: HeaderName) -> impl Iterator<Item = &[u8]> {
    let lines = headers.get_all(name).into_iter();
    lines.flat_map(|line| line.as_bytes().split(|byte| *byte == b',')).map(<[u8]>::trim_ascii)
}

fn is_word(value: &HeaderValue, word: &str) -> bool {
    value.as_bytes().eq_ignore_ascii_case(word.as_bytes())
}
