//! What kind of thing a body is. Whoever asks whether it is a page matches on this.

use crate::Reply;
use crate::http::sniff::{self, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BodyKind {
    Html,
    Markdown,
    PlainText,
    /// JSON or XML.
    Data,
    /// There is no `Content-Type`.
    Unlabelled,
    /// The type says only that the server does not know.
    Unknown,
    Other,
}

impl BodyKind {
    /// By a media type in lower case. It goes by words, so `text/vnd.turbo-stream.html` is HTML.
    pub fn of(media_type: &str) -> Self {
        let has = |word| media_type.contains(word);
        match media_type {
            "" => Self::Unlabelled,
            "*/*" | "unknown/unknown" | "application/unknown" => Self::Unknown,
            _ if has("html") => Self::Html,
            _ if has("markdown") => Self::Markdown,
            _ if has("text/plain") => Self::PlainText,
            _ if has("json") || has("xml") => Self::Data,
            _ => Self::Other,
        }
    }

    /// By how a body that should be text begins, whatever its label.
    pub fn sniffed(reply: &Reply) -> Self {
        let text = reply.captured_text();
        let may_be_html = || reply.media_type() == "text/html" && !sniff::opens_as_json(text);
        match sniff::shape(text) {
            Shape::HtmlDocument | Shape::HtmlFragment => Self::Html,
            _ if may_be_html() && sniff::holds_html(text) => Self::Html,
            Shape::Json | Shape::Xml => Self::Data,
            Shape::Text => Self::PlainText,
        }
    }

    /// Whether it is one of the kinds that are read as a page.
    pub fn is_page(self) -> bool {
        matches!(self, Self::Html | Self::Markdown | Self::PlainText)
    }
}

#[cfg(test)]
mod tests {
    use super::BodyKind;

    #[test]
    fn a_type_is_known_by_its_words() {
        for (media_type, kind, is_page) in [
            ("application/xhtml+xml", BodyKind::Html, true),
            ("text/x-markdown", BodyKind::Markdown, true),
            ("text/plain", BodyKind::PlainText, true),
            ("application/ld+json", BodyKind::Data, false),
            ("image/svg+xml", BodyKind::Data, false),
            ("", BodyKind::Unlabelled, false),
            ("*/*", BodyKind::Unknown, false),
            ("text/css", BodyKind::Other, false),
        ] {
            assert_eq!((BodyKind::of(media_type), kind.is_page()), (kind, is_page), "{media_type}");
        }
    }
}
