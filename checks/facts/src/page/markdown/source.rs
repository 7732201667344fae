//! Whether a reply holds a Markdown file, or something else in its place.

use crate::http::sniff::{self, Shape};
use crate::outcome::file::{self, Problem};
use crate::{Reply, text};

const MAX_PARSED_BYTES: usize = 4 * 1024 * 1024;

pub struct Source {
    /// With LF line ends: the parser finds no end to a code fence among bare CRs.
    pub text: String,
    /// False when `text` is only the start of the file.
    pub is_whole: bool,
    shape: Shape,
}

impl Source {
    /// Takes as much of the body as was captured.
    pub fn of(reply: &Reply) -> Result<Self, Problem> {
        file::served(reply)?;
        let capture = reply.captured();
        // Markdown is UTF-8 whatever a server's default charset, or a quoted meta tag, may say.
        let text = match std::str::from_utf8(&capture.bytes) {
            Ok(utf8) if text::utf16(&capture.bytes).is_none() => {
                utf8.trim_start_matches('\u{feff}')
            }
            _ => reply.captured_text(),
        };
        let shape = sniff::shape(text);
        match shape {
            Shape::HtmlDocument => return Err(Problem::catch_all("an HTML page")),
            Shape::Json => return Err(Problem::catch_all("a JSON document")),
            _ => {}
        }
        let fault = match () {
            () if sniff::is_binary(&capture.bytes) => "the file is binary data, not text",
            () if text.trim().is_empty() => "the file is empty",
            () => {
                let kept = &text[..text.floor_char_boundary(MAX_PARSED_BYTES)];
                let is_whole = capture.gap.is_none() && kept.len() == text.len();
                let text = text::lines(kept).collect::<Vec<_>>().join("\n");
                return Ok(Self { text, is_whole, shape });
            }
        };
        reply.body()?;
        Err(Problem::Malformed(fault.into()))
    }

    /// Passes a file, given whether it turned out to hold any Markdown, and its title.
    pub fn confirm(&self, is_markdown: bool, title: Option<&str>) -> Result<(), Problem> {
        let what = match self.shape {
            Shape::HtmlFragment if !is_markdown => "an HTML page",
            _ if !is_markdown && sniff::holds_html(&self.text) => "an HTML page",
            Shape::Xml if !is_markdown => "an XML document",
            _ if file::says_not_found(title.unwrap_or(&self.text)) => "a \"not found\" message",
            _ => return Ok(()),
        };
        Err(Problem::catch_all(what))
    }
}
