//! Undoing content codings, with a cap on the output.

use std::io::Read;

use bytes::Bytes;
use flate2::bufread::{DeflateDecoder, GzDecoder, ZlibDecoder};
use http::HeaderMap;
use http::header::CONTENT_ENCODING;

use crate::Gap;

/// Real servers stack two at most, and each layer may inflate up to the cap.
const MAX_CODINGS: usize = 3;
/// 8 MiB, the most that browsers accept (RFC 9659).
const ZSTD_MAX_WINDOW_LOG: u32 = 23;
/// Opens an extension that may ask for 1 GiB of memory, and that browsers refuse.
const BROTLI_LARGE_WINDOW: u8 = 0x11;
const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];
const ZSTD_MAGIC: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];

/// Body bytes, and the reason if they are only the start of the body.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Capture {
    pub bytes: Bytes,
    pub gap: Option<Gap>,
}

impl Capture {
    pub fn whole(bytes: impl Into<Bytes>) -> Self {
        Self { bytes: bytes.into(), gap: None }
    }

    pub fn partial(bytes: impl Into<Bytes>, gap: Gap) -> Self {
        Self { bytes: bytes.into(), gap: Some(gap) }
    }
}

/// Undoes the `Content-Encoding` of `wire`. What was decoded before a fault is kept.
pub fn decode(headers: &HeaderMap, wire: Capture, cap: usize) -> Capture {
    undo(&Vec::from_iter(codings(headers)), wire, cap)
}

pub(super) fn undo(codings: &[String], wire: Capture, cap: usize) -> Capture {
    if codings.len() > MAX_CODINGS {
        return Capture::partial(Bytes::new(), Gap::Unreadable("too many content codings".into()));
    }
    codings.iter().rev().fold(wire, |layer, coding| inflate(coding, layer, cap))
}

/// A coding of a reply that the request's `Accept-Encoding` rules out (RFC 9110, 12.5.3).
pub fn unaccepted_coding(headers: &HeaderMap, accept_encoding: &str) -> Option<String> {
    let accepted = accept_encoding.to_ascii_lowercase();
    let is_welcome = |wanted: &str| {
        accepted.split(',').find_map(|member| {
            let (name, weight) = member.split_once(';').unwrap_or((member, ""));
            let weight = weight.trim().strip_prefix("q=").and_then(|it| it.parse::<f32>().ok());
            (name.trim().trim_start_matches("x-") == wanted).then_some(weight != Some(0.0))
        })
    };
    codings(headers).find(|coding| {
        is_welcome(coding.trim_start_matches("x-")).or_else(|| is_welcome("*")) != Some(true)
    })
}

pub(super) fn codings(headers: &HeaderMap) -> impl Iterator<Item = String> {
    headers
        .get_all(CONTENT_ENCODING)
        .into_iter()
        .flat_map(|value| value.as_bytes().split(|&byte| byte == b','))
        .map(|coding| String::from_utf8_lossy(coding.trim_ascii()).to_ascii_lowercase())
        .filter(|coding| is_compression(coding))
        .take(MAX_CODINGS + 1)
}

/// Unpacks a file that is itself gzipped, such as `sitemap.xml.gz`. Other files pass unchanged.
pub fn gunzip_file(file: Capture, cap: usize) -> Capture {
    if file.bytes.starts_with(GZIP_MAGIC) { inflate("gzip", file, cap) } else { file }
}

pub fn looks_compressed(bytes: &[u8]) -> bool {
    bytes.starts_with(GZIP_MAGIC) || bytes.starts_with(ZSTD_MAGIC)
}

/// Browsers pass over values that name no coding, such as `identity`, `none` or `utf-8`.
fn is_compression(coding: &str) -> bool {
    matches!(coding, "gzip" | "x-gzip" | "deflate" | "br" | "zstd" | "compress" | "dcb" | "dcz")
}

fn inflate(coding: &str, layer: Capture, cap: usize) -> Capture {
    if layer.bytes.is_empty() {
        return layer;
    }
    let mut output = Vec::new();
    let read = decoder(coding, &layer.bytes)
        .and_then(|decoder| decoder.take(cap as u64 + 1).read_to_end(&mut output));
    let gap = match read {
        Ok(length) if length > cap => Some(Gap::InflatesPastCap(cap)),
        Ok(_) => None,
        Err(error) if error.kind() == std::io::ErrorKind::Unsupported => {
            Some(Gap::Unreadable(format!("the content coding {coding} is not supported")))
        }
        Err(_) if output.is_empty() => Some(Gap::Mislabelled(format!("it is not valid {coding}"))),
        Err(_) => Some(Gap::Cut),
    };
    output.truncate(cap);
    Capture { bytes: output.into(), gap: layer.gap.or(gap) }
}

fn decoder<'a>(coding: &str, input: &'a [u8]) -> std::io::Result<Box<dyn Read + 'a>> {
    Ok(match coding {
        "gzip" | "x-gzip" => Box::new(GzipMembers(GzDecoder::new(input))),
        "deflate" if has_zlib_header(input) => Box::new(ZlibDecoder::new(input)),
        "deflate" => Box::new(DeflateDecoder::new(input)),
        "br" if input.first() == Some(&BROTLI_LARGE_WINDOW) => {
            return Err(std::io::ErrorKind::InvalidData.into());
        }
        "br" => Box::new(brotli::Decompressor::new(input, 16 * 1024)),
        "zstd" => {
            let mut decoder = zstd::Decoder::with_buffer(input)?;
            decoder.window_log_max(ZSTD_MAX_WINDOW_LOG)?;
            Box::new(decoder)
        }
        _ => return Err(std::io::ErrorKind::Unsupported.into()),
    })
}

/// Joins gzip members, and like a browser ignores whatever else follows the last.
struct GzipMembers<'a>(GzDecoder<&'a [u8]>);

impl Read for GzipMembers<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        loop {
            let length = self.0.read(buffer)?;
            let rest = *self.0.get_ref();
            if length > 0 || buffer.is_empty() || !rest.starts_with(GZIP_MAGIC) {
                return Ok(length);
            }
            self.0 = GzDecoder::new(rest);
        }
    }
}

/// Servers send `deflate` both with and without the zlib wrapper.
fn has_zlib_header(input: &[u8]) -> bool {
    matches!(input, [method, flags, ..]
        if method & 0x0f == 8 && u16::from_be_bytes([*method, *flags]).is_multiple_of(31))
}
