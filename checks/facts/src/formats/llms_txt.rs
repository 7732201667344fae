//! llms.txt: a title, a summary and sections of links, in Markdown.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};
use url::Url;

use crate::Reply;
use crate::outcome::file::Problem;
use crate::page::markdown::Source;
use crate::text::excerpt;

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
    /// The lines with a broken link, and the list items that give a URL and no `[name](url)`.
    pub stray_links: Vec<String>,
    /// The line that opens a code fence which nothing closes.
    pub open_fence: Option<String>,
    pub bytes: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub text: String,
    /// Resolved against the file's own URL.
    pub url: Url,
    /// The index of its section.
    pub section: Option<usize>,
}

impl LlmsTxt {
    pub fn read(reply: &Reply) -> Result<Self, Problem> {
        let source = Source::of(reply)?;
        let file = Self { bytes: reply.body()?.len(), ..Self::default() };
        let mut reader = Reader { file, ..Reader::default() };
        let events = Parser::new_ext(&source.text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS);
        for (event, range) in events.into_offset_iter() {
            reader.note_faults(&event, &source, range);
            reader.read(event, &reply.url);
        }
        let file = reader.file;
        source.confirm(file.is_markdown(), file.title.as_deref())?;
        Ok(file)
    }

    /// Whether it has a title, a section or a link.
    pub fn is_markdown(&self) -> bool {
        self.title.is_some() || !self.sections.is_empty() || !self.links.is_empty()
    }
}

#[derive(Default)]
struct Reader {
    file: LlmsTxt,
    /// The text so far, and where in it the open heading, quotes and link began.
    text: String,
    heading: usize,
    quotes: Vec<usize>,
    link: Option<(Url, usize)>,
    summary_follows_title: bool,
    item: Option<Item>,
    in_code: bool,
    /// The last text ended in `]`, which the parser hands over by itself.
    after_bracket: bool,
    /// Where in the source the last line that was listed as stray ends.
    listed_up_to: usize,
}

#[derive(Default)]
struct Item {
    has_named_link: bool,
    /// Where in the source.
    bare_url: Option<usize>,
}

impl Reader {
    fn read(&mut self, event: Event, base: &Url) {
        let Self { file, text, .. } = self;
        match event {
            Event::Text(piece) | Event::Code(piece) => text.push_str(&piece),
            Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::Paragraph) => text.push(' '),
            Event::Start(Tag::Heading { .. }) => self.heading = text.len(),
            Event::End(TagEnd::Heading(HeadingLevel::H1)) if file.title.is_none() => {
                file.title = line(&text[self.heading..], MAX_LABEL_CHARS);
            }
            Event::End(TagEnd::Heading(HeadingLevel::H2)) if file.sections.len() < MAX_ITEMS => {
                file.sections.extend(line(&text[self.heading..], MAX_LABEL_CHARS));
            }
            Event::Start(Tag::BlockQuote(_)) => self.quotes.push(text.len()),
            Event::End(TagEnd::BlockQuote(_)) => {
                let start = self.quotes.pop().unwrap_or_default();
                let better =
                    file.summary.is_none() || (file.title.is_some() && !self.summary_follows_title);
                if self.quotes.is_empty() && file.sections.is_empty() && better {
                    file.summary = line(&text[start..], MAX_SUMMARY_CHARS);
                    self.summary_follows_title = file.title.is_some();
                }
            }
            Event::Start(Tag::Link { link_type, dest_url, .. }) => {
                let wanted = link_type != LinkType::Email
                    && !dest_url.is_empty()
                    && file.links.len() < MAX_ITEMS;
                self.link =
                    wanted.then(|| base.join(&dest_url).ok()).flatten().zip(Some(text.len()));
            }
            Event::End(TagEnd::Link) => {
                if let Some((url, start)) = self.link.take()
                    && matches!(url.scheme(), "http" | "https")
                {
                    let text = excerpt(&text[start..], MAX_LABEL_CHARS);
                    file.links.push(Link {
                        text,
                        url,
                        section: file.sections.len().checked_sub(1),
                    });
                }
            }
            _ => {}
        }
    }

    fn note_faults(&mut self, event: &Event, source: &Source, range: Range<usize>) {
        let after_bracket = std::mem::take(&mut self.after_bracket);
        match event {
            Event::Start(Tag::CodeBlock(kind)) => {
                self.in_code = true;
                if matches!(kind, CodeBlockKind::Fenced(_)) && source.is_whole {
                    let open = source.text.get(range).and_then(unclosed_fence);
                    self.file.open_fence = self.file.open_fence.take().or(open);
                }
            }
            Event::End(TagEnd::CodeBlock) => self.in_code = false,
            Event::Start(Tag::Item) => self.item = Some(Item::default()),
            // An item's own text ends where a list inside it starts.
            Event::End(TagEnd::Item) | Event::Start(Tag::List(_)) => {
                if let Some(Item { has_named_link: false, bare_url: Some(at) }) = self.item.take() {
                    self.add_stray(&source.text, at);
                }
            }
            Event::Start(Tag::Link { dest_url, .. }) if dest_url.is_empty() => {
                self.add_stray(&source.text, range.start);
            }
            Event::Start(Tag::Link { link_type, .. }) if *link_type != LinkType::Autolink => {
                self.item.iter_mut().for_each(|item| item.has_named_link = true);
            }
            Event::Text(piece) if !self.in_code => {
                self.after_bracket = piece.ends_with(']');
                let target = match after_bracket {
                    true => piece.trim_start().strip_prefix('('),
                    false => piece.split_once("](").map(|(_, target)| target),
                };
                let is_url =
                    |target: &str| ["http", "/", "./"].iter().any(|s| target.starts_with(s));
                if target.is_some_and(is_url) && self.link.is_none() {
                    self.add_stray(&source.text, range.start);
                } else if let Some(item) = &mut self.item
                    && (piece.contains("https://") || piece.contains("http://"))
                {
                    item.bare_url.get_or_insert(range.start);
                }
            }
            _ => {}
        }
    }

    fn add_stray(&mut self, source: &str, at: usize) {
        let Some((before, after)) = source.split_at_checked(at) else { return };
        if at < self.listed_up_to || self.file.stray_links.len() == MAX_ITEMS {
            return;
        }
        let start = before.rfind('\n').map_or(0, |end| end + 1);
        self.listed_up_to = at + after.find('\n').unwrap_or(after.len());
        self.file.stray_links.push(excerpt(&source[start..self.listed_up_to], MAX_LABEL_CHARS));
    }
}

/// An unclosed fence is legal, and runs to the end of the file or of its container.
pub fn unclosed_fence(block: &str) -> Option<String> {
    let mut lines = block.trim().lines();
    let opening = lines.next()?;
    let mark = opening.chars().next()?;
    let length = opening.len() - opening.trim_start_matches(mark).len();
    let closing = lines.next_back().unwrap_or_default().trim_start_matches([' ', '\t', '>']);
    let closes = closing.len() >= length && closing.chars().all(|character| character == mark);
    (!closes).then(|| excerpt(opening, MAX_LABEL_CHARS))
}

fn line(text: &str, max_chars: usize) -> Option<String> {
    Some(excerpt(text, max_chars)).filter(|line| !line.is_empty())
}
