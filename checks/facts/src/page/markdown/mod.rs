//! Markdown files: a page's mirror, sitemap.md, AGENTS.md and llms-full.txt.

pub mod front_matter;
mod source;

use pulldown_cmark::{Event, LinkType, Parser, Tag, TagEnd};
use url::Url;

pub use self::front_matter::FrontMatter;
pub use self::source::Source;
use crate::Reply;
use crate::outcome::file::Problem;
use crate::page::{Heading, MAX_PARTS};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Document {
    /// The block at the top if there is one, or why it does not parse.
    pub front_matter: Option<Result<FrontMatter, String>>,
    pub headings: Vec<Heading>,
    /// How many links it has to other documents.
    pub links: usize,
    /// False when only the file's start was read.
    pub is_whole: bool,
}

impl Document {
    /// Reads as much of the body as was captured.
    pub fn read(reply: &Reply) -> Result<Self, Problem> {
        let source = Source::of(reply)?;
        let (front_matter, body) = match front_matter::split(&source.text) {
            Some((matter, body)) => (Some(matter), body),
            None => (None, source.text.as_str()),
        };
        let mut document = Self { front_matter, is_whole: source.is_whole, ..Self::default() };
        document.read_body(body);
        let is_markdown =
            document.front_matter.is_some() || !document.headings.is_empty() || document.links > 0;
        let title = document.headings.first().filter(|heading| heading.level == 1);
        source.confirm(is_markdown, title.map(|heading| heading.text.as_str()))?;
        Ok(document)
    }

    fn read_body(&mut self, markdown: &str) {
        let mut heading: Option<String> = None;
        for event in Parser::new(markdown) {
            match (event, &mut heading) {
                (Event::Start(Tag::Heading { .. }), _) => heading = Some(String::new()),
                (Event::Text(piece) | Event::Code(piece), Some(text)) => text.push_str(&piece),
                (Event::SoftBreak, Some(text)) => text.push(' '),
                (Event::End(TagEnd::Heading(level)), _) => {
                    let text = heading.take().filter(|_| self.headings.len() < MAX_PARTS);
                    self.headings.extend(text.and_then(|text| Heading::new(level as u8, &text)));
                }
                (Event::Start(Tag::Link { link_type, dest_url, .. }), _) => {
                    let stays = dest_url.is_empty() || dest_url.starts_with('#');
                    self.links += usize::from(link_type != LinkType::Email && !stays);
                }
                _ => {}
            }
        }
    }
}

/// Whether a URL ends in `.md` or `.mdx`.
pub fn is_markdown_url(url: &Url) -> bool {
    let extension = url.path().rsplit_once('.').unwrap_or_default().1;
    ["md", "mdx"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}
