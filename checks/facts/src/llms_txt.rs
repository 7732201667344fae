//! llms.txt: a title, a summary and sections of links, in Markdown.

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use url::Url;

use crate::file::{self, Problem};
use crate::sniff::{self, Shape};
use crate::text::excerpt;
use crate::{Reply, text};

const MAX_PARSED_BYTES: usize = 4 * 1024 * 1024;
/// For links, and for sections.
const MAX_ITEMS: usize = 20_000;
const MAX_LABEL_CHARS: usize = 200;
const MAX_SUMMARY_CHARS: usize = 1000;

/// Its texts are single lines, safe to show.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LlmsTxt {
    /// The first H1.
    pub title: Option<String>,
    /// The blockquote ahead of the sections. One that follows the title is preferred.
    pub summary: Option<String>,
    /// The H2 headings.
    pub sections: Vec<String>,
    /// Markdown links to `http` and `https` URLs.
    pub links: Vec<Link>,
    pub bytes: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub text: String,
    /// Resolved against the file's own URL.
    pub url: Url,
}

impl LlmsTxt {
    pub fn read(reply: &Reply) -> Result<Self, Problem> {
        file::served(reply)?;
        let bytes = &reply.captured().bytes;
        // Markdown is UTF-8 whatever a server's default charset, or a quoted meta tag, may say.
        let text = match std::str::from_utf8(bytes) {
            Ok(utf8) if text::utf16(bytes).is_none() => utf8.trim_start_matches('\u{feff}'),
            _ => reply.captured_text(),
        };
        let shape = sniff::shape(text);
        match shape {
            Shape::HtmlDocument => return Err(Problem::catch_all("an HTML page")),
            Shape::Json => return Err(Problem::catch_all("a JSON document")),
            _ => {}
        }
        reply.body()?;
        if sniff::is_binary(bytes) {
            return Err(Problem::Malformed("the file is binary data, not text".into()));
        }
        if text.trim().is_empty() {
            return Err(Problem::Malformed("the file is empty".into()));
        }
        // The parser finds no end to a code fence among bare CRs.
        let parsed = text::lines(&text[..text.floor_char_boundary(MAX_PARSED_BYTES)])
            .collect::<Vec<_>>()
            .join("\n");
        let file = Self { bytes: bytes.len(), ..Self::parse(&parsed, &reply.url) };
        let is_markdown =
            file.title.is_some() || !file.sections.is_empty() || !file.links.is_empty();
        match shape {
            _ if !is_markdown && (shape == Shape::HtmlFragment || sniff::holds_html(text)) => {
                Err(Problem::catch_all("an HTML page"))
            }
            Shape::Xml if !is_markdown => Err(Problem::catch_all("an XML document")),
            _ if file::says_not_found(file.title.as_deref().unwrap_or(text)) => {
                Err(Problem::catch_all("a \"not found\" message"))
            }
            _ => Ok(file),
        }
    }

    fn parse(markdown: &str, base: &Url) -> Self {
        let mut file = Self::default();
        // The text so far, and where in it the open heading, quote and link began.
        let mut text = String::new();
        let (mut heading, mut quotes, mut link) = (0, Vec::new(), None);
        let mut summary_follows_title = false;
        for event in Parser::new_ext(markdown, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS) {
            match event {
                Event::Text(piece) | Event::Code(piece) => text.push_str(&piece),
                Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::Paragraph) => {
                    text.push(' ')
                }
                Event::Start(Tag::Heading { .. }) => heading = text.len(),
                Event::End(TagEnd::Heading(level)) => file.add_heading(level, &text[heading..]),
                Event::Start(Tag::BlockQuote(_)) => quotes.push(text.len()),
                Event::End(TagEnd::BlockQuote(_)) => {
                    let start = quotes.pop().unwrap_or_default();
                    let better =
                        file.summary.is_none() || (file.title.is_some() && !summary_follows_title);
                    if quotes.is_empty() && file.sections.is_empty() && better {
                        file.summary = line(&text[start..], MAX_SUMMARY_CHARS);
                        summary_follows_title = file.title.is_some();
                    }
                }
                Event::Start(Tag::Link { link_type, dest_url, .. }) => {
                    let wanted = link_type != pulldown_cmark::LinkType::Email
                        && !dest_url.is_empty()
                        && file.links.len() < MAX_ITEMS;
                    link =
                        wanted.then(|| base.join(&dest_url).ok()).flatten().zip(Some(text.len()));
                }
                Event::End(TagEnd::Link) => {
                    if let Some((url, start)) = link.take()
                        && matches!(url.scheme(), "http" | "https")
                    {
                        file.links
                            .push(Link { text: excerpt(&text[start..], MAX_LABEL_CHARS), url });
                    }
                }
                _ => {}
            }
        }
        file
    }

    fn add_heading(&mut self, level: HeadingLevel, text: &str) {
        match level {
            HeadingLevel::H1 if self.title.is_none() => self.title = line(text, MAX_LABEL_CHARS),
            HeadingLevel::H2 if self.sections.len() < MAX_ITEMS => {
                self.sections.extend(line(text, MAX_LABEL_CHARS));
            }
            _ => {}
        }
    }
}

fn line(text: &str, max_chars: usize) -> Option<String> {
    Some(excerpt(text, max_chars)).filter(|line| !line.is_empty())
}
