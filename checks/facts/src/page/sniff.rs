//! Which kind of page a body is, if it is one.

use super::Format;
use crate::http::body;
use crate::http::sniff::{Shape, is_binary, shape};
use crate::text::{LazyRegex, excerpt};
use crate::{BodyKind, Gap, Reply};

/// Other types of the same kinds, such as a stream of HTML fragments, are no whole page.
#[rustfmt::skip]
const PAGE_TYPES: [&str; 6] = [
    "text/html", "application/xhtml+xml", "text/markdown", "text/x-markdown",
    "application/markdown", "text/plain",
];
const IMAGE_MAGIC: [&[u8]; 4] = [b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a"];

static TAG: LazyRegex = LazyRegex::new(r"<(?:!|/?[A-Za-z][A-Za-z0-9-]*[\s/>])");
static MARKDOWN_HEADING: LazyRegex = LazyRegex::new(r"(?m)^#{1,6} \S");

/// What the Content-Type says, unless the bytes show that the body is no text.
pub fn declared(reply: &Reply) -> Result<Option<Format>, Gap> {
    let bytes = reply.body()?;
    let media_type = reply.media_type();
    let is_known = PAGE_TYPES.contains(&media_type.as_str());
    let declared = match BodyKind::of(&media_type) {
        BodyKind::Html if is_known => Some(Format::Html),
        BodyKind::Markdown if is_known => Some(Format::Markdown),
        BodyKind::PlainText if is_known => Some(Format::Text),
        BodyKind::Unlabelled | BodyKind::Unknown => None,
        _ => return Err(Gap::NotAPage(excerpt(&media_type, 60))),
    };
    if body::looks_compressed(bytes) {
        return Err(Gap::Mislabelled("it is compressed, and no Content-Encoding says so".into()));
    }
    if IMAGE_MAGIC.iter().any(|magic| bytes.starts_with(magic)) || is_binary(bytes) {
        return Err(match declared {
            Some(_) => Gap::Mislabelled(format!("binary data labelled {media_type}")),
            None => Gap::NotAPage("binary data".into()),
        });
    }
    Ok(declared)
}

pub fn format(reply: &Reply, declared: Option<Format>, text: &str) -> Result<Format, Gap> {
    match declared {
        Some(Format::Markdown | Format::Text) if is_html_document(text) => {
            Err(Gap::Mislabelled(format!("HTML labelled {}", reply.media_type())))
        }
        // Frameworks label any string that a handler returns as HTML.
        Some(Format::Html) | None if !TAG.is_match(text) && MARKDOWN_HEADING.is_match(text) => {
            Ok(Format::Markdown)
        }
        Some(format) => Ok(format),
        None if shape(text) == Shape::Json => Err(Gap::NotAPage("JSON".into())),
        None if TAG.is_match(text) => Ok(Format::Html),
        None => Ok(Format::Text),
    }
}

/// Markdown may open with a script or a style of its own, so the first tag alone does not tell.
fn is_html_document(text: &str) -> bool {
    shape(text) == Shape::HtmlDocument
        && ["<html", "<HTML", "<!doctype", "<!DOCTYPE"].iter().any(|tag| text.contains(tag))
}
