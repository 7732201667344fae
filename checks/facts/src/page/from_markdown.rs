//! Markdown and plain text as pages.

use std::mem::take;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use url::Url;

use super::{Format, MAX_METAS, MAX_TEXT_BYTES, Page, Place, Zone, json_ld, resolve, words};
use crate::page::markdown::front_matter;
use crate::text::LazyRegex;

/// A converter that wraps lines may break a link's target at a hyphen.
static WRAPPED_TARGET: LazyRegex = LazyRegex::new(r"\]\([^ \n()]*(?:-\n[> ]*[^ \n()]+)+");
/// PHP Markdown Extra's definition of an abbreviation.
static ABBREVIATION: LazyRegex = LazyRegex::new(r"(?m)^ *\*\[[^\]\n]*\]:");
/// The components that an MDX file starts by naming.
static IMPORTS: LazyRegex = LazyRegex::new(concat!(
    r"(?-u)\A(?:\s*import (?:type )?",
    r"(?:[{\s]*(?:type )?[\w*]+(?: as \w+)?\s*,)*[{\s]*(?:(?:type )?[\w*]+(?: as \w+)?)?[}\s]*",
    r#" from ['"](?u:[^'" \n])+['"];?)+"#,
));
/// An HTML or MDX comment, or a link definition that serves as one.
static COMMENT: LazyRegex = LazyRegex::new(
    r"(?s:<!--(.*?)(?:-->|\z)|\{/\*(.*?)(?:\*/\}|\z))|(?m:^\[[^\]\n]*\]: *(?:#|<>) +(.*))",
);

pub fn read(url: &Url, text: &str, format: Format) -> Page {
    let kept = &text[..text.floor_char_boundary(MAX_TEXT_BYTES)];
    let mut page = Page { format, capped: kept.len() < text.len(), ..Page::default() };
    let (front_matter, body) =
        front_matter::locate(kept).map_or(("", kept), |(_, block, body)| (block, body));
    read_front_matter(&mut page, url, front_matter);
    let mut reader =
        Reader { page, url, line: String::new(), zone: None, link: None, images: 0, in_row: false };
    if format == Format::Markdown {
        let body = &body[IMPORTS.find(body).map_or(0, |imports| imports.end())..];
        let body = WRAPPED_TARGET
            .replace_all(body, |target: &regex::Captures| target[0].replace(['\n', '>', ' '], ""));
        reader.read_markdown(&ABBREVIATION.replace_all(&body, "\n"));
    } else {
        reader.read_text(body);
    }
    reader.end_block();
    for comment in COMMENT.captures_iter(body) {
        let text = comment.iter().skip(1).flatten().next().map_or("", |it| it.as_str());
        reader.page.push_note(Place::Comment, text);
    }
    reader.page
}

fn read_front_matter(page: &mut Page, url: &Url, matter: &str) {
    let entries = matter.lines().filter_map(|line| line.split_once([':', '=']));
    for (key, value) in entries.take(MAX_METAS) {
        let value = words::squeeze(value.trim().trim_matches(['"', '\'']));
        if !value.is_empty() {
            page.push_note(Place::Attribute, &value);
            page.metas.push((key.trim_end().to_ascii_lowercase(), value));
        }
    }
    page.title = page.meta("title").map(str::to_owned);
    page.description = page.meta("description").map(str::to_owned);
    page.lang = page.meta("lang").or(page.meta("language")).map(str::to_owned);
    let canonical = page.meta("canonical").or(page.meta("canonical_url"));
    page.canonical = canonical.and_then(|href| resolve(url, href));
}

struct Reader<'a> {
    page: Page,
    url: &'a Url,
    line: String,
    zone: Option<Zone>,
    /// The open link's target and text.
    link: Option<(String, String)>,
    images: usize,
    /// The line holds a bar, as a row of a table does.
    in_row: bool,
}

impl Reader<'_> {
    fn read_text(&mut self, text: &str) {
        for line in text.lines() {
            if line.trim().is_empty() {
                self.end_block();
            }
            self.add_text(line);
            self.add_text(" ");
        }
    }

    fn read_markdown(&mut self, markdown: &str) {
        // Without tables, whose parser drops the cells that the heading row has no column for.
        let options =
            Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS | Options::ENABLE_FOOTNOTES;
        let mut json: Option<String> = None;
        for event in Parser::new_ext(markdown, options) {
            match event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language)))
                    if language.contains("json") =>
                {
                    self.end_block();
                    json = Some(String::new());
                }
                Event::Text(text) | Event::Code(text) | Event::Html(text) => match &mut json {
                    Some(json) => json.push_str(&text),
                    None => self.add_text(&text),
                },
                Event::End(TagEnd::CodeBlock) => self.end_code(json.take()),
                Event::SoftBreak if !self.in_row => self.add_text(" "),
                Event::SoftBreak | Event::HardBreak => self.end_block(),
                Event::Start(tag) => self.start(tag),
                Event::End(tag) => self.end(tag),
                _ => words::append_seam(&mut self.line),
            }
        }
    }

    fn start(&mut self, tag: Tag) {
        match tag {
            Tag::Link { dest_url, title, .. } => {
                self.page.push_note(Place::Attribute, &title);
                self.link = Some((dest_url.into_string(), String::new()));
            }
            Tag::Image { title, .. } => {
                self.page.push_note(Place::Attribute, &title);
                self.images += 1;
            }
            Tag::Emphasis | Tag::Strong | Tag::Strikethrough => {}
            _ => self.end_block(),
        }
        words::append_seam(&mut self.line);
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Link => {
                if let Some((href, text)) = self.link.take() {
                    self.page.push_link(self.url, &href, &text);
                }
            }
            TagEnd::Image => self.images = self.images.saturating_sub(1),
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough => {}
            TagEnd::Heading(_) => {
                if let Some(zone) = &mut self.zone {
                    zone.heading = true;
                    self.page.title.get_or_insert_with(|| words::squeeze(&self.line));
                }
                self.end_block();
            }
            _ => self.end_block(),
        }
        words::append_seam(&mut self.line);
    }

    /// Converters append the page's JSON-LD as a fenced block.
    fn end_code(&mut self, json: Option<String>) {
        match json {
            Some(json) if json.contains("\"@context\"") => {
                self.page.json_ld.push(json_ld::parse(&json));
            }
            Some(json) => self.add_text(&json),
            None => {}
        }
        self.end_block();
    }

    fn add_text(&mut self, text: &str) {
        if self.images > 0 {
            return self.page.push_note(Place::Attribute, text);
        }
        if let Some((_, label)) = &mut self.link {
            label.push_str(text);
        }
        self.in_row |= text.contains('|');
        if words::append(&mut self.line, text) {
            let zone = self.zone.get_or_insert(Zone { linked: true, ..Zone::default() });
            zone.linked &= self.link.is_some() || !text.chars().any(char::is_alphanumeric);
        }
    }

    fn end_block(&mut self) {
        let line = take(&mut self.line);
        self.in_row = false;
        if let Some(zone) = self.zone.take() {
            self.page.push_block(&line, zone);
        }
    }
}
