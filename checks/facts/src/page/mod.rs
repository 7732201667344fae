//! What a page says, read once from HTML, Markdown or plain text.

pub mod accessibility;
mod builder;
pub mod commerce;
pub mod directives;
pub(crate) mod elements;
pub mod entities;
pub mod footprint;
mod from_markdown;
mod furniture;
mod html;
mod json_ld;
pub mod language;
pub mod markdown;
mod of_reply;
pub mod orders;
pub mod ordinary;
mod outline;
mod parts;
pub(crate) mod prices;
pub mod prompt_injection;
mod script_data;
mod shell;
mod sniff;
mod streamed;
pub mod tree;
pub mod words;
pub mod yaml;

use std::collections::BTreeMap;

use url::Url;

pub(crate) use self::outline::MAX_PARTS;
pub use self::outline::{CodeBlock, Heading};
pub use self::parts::Part;
use crate::http::scope::without_fragment;
use crate::http::web_link::WebLink;

/// Stands in a block's text where a tag was, so that `<b>a</b><b>b</b>` is two words whether or
/// not a minifier took out the space between them.
pub const SEAM: char = '\u{1f}';

const MAX_TEXT_BYTES: usize = 2 * 1024 * 1024;
const MAX_BLOCKS: usize = 200_000;
const MAX_LINKS: usize = 50_000;
const MAX_LINK_BYTES: usize = 8 * 1024 * 1024;
const MAX_URL_BYTES: usize = 4096;
const MAX_LINK_TEXT_CHARS: usize = 200;
const MAX_METAS: usize = 10_000;
const MAX_NOTE_BYTES: usize = 1024 * 1024;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Html,
    Markdown,
    Text,
}

/// An `http` or `https` link, without its fragment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub url: Url,
    pub text: String,
    pub nofollow: bool,
    pub zone: Zone,
}

/// Words that are in the source and in no block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Note {
    pub place: Place,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// Or a script that holds text.
    Comment,
    /// In Markdown also a title, an image's label or front matter.
    Attribute,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Page {
    pub format: Format,
    pub title: Option<String>,
    pub description: Option<String>,
    pub lang: Option<String>,
    /// An element inside it declares a language of its own.
    pub(crate) has_inner_lang: bool,
    /// From `<link rel=canonical>`, else from the `Link` header.
    pub canonical: Option<Url>,
    /// The first value of each `og:` property.
    pub open_graph: BTreeMap<String, String>,
    /// One entry a script: its value, or why it is not JSON.
    pub json_ld: Vec<Result<serde_json::Value, String>>,
    pub links: Vec<Link>,
    /// This and the next four are read from HTML only.
    pub headings: Vec<Heading>,
    pub code_blocks: Vec<CodeBlock>,
    /// The `<link>` elements, less those that load styles, icons and the like.
    pub web_links: Vec<WebLink>,
    pub external_scripts: usize,
    /// An element named as frameworks name their root holds neither text nor media.
    pub has_empty_root: bool,
    /// Meta tags as lower-case name and content. `http-equiv` and `property` count as names.
    pub(crate) metas: Vec<(String, String)>,
    /// Microdata properties whose value is in an attribute.
    pub(crate) microdata: Vec<(String, String)>,
    /// `mailto:` and `tel:` targets.
    pub contacts: Vec<String>,
    /// Where its forms are sent.
    pub(crate) form_targets: Vec<Link>,
    pub blocks: Vec<Block>,
    pub(crate) notes: Vec<Note>,
    pub(crate) script_data: script_data::ScriptData,
    pub(crate) signs: shell::Signs,
    /// The page held more than the caps allow, so the facts are of its start only.
    pub(crate) capped: bool,
    text_bytes: usize,
    link_bytes: usize,
    note_bytes: usize,
}

/// A paragraph, heading, cell or the like.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    /// With single spaces, and a [`SEAM`] at each inline tag.
    pub text: String,
    pub zone: Zone,
}

/// Where in the page some text stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Zone {
    pub layer: Layer,
    /// Navigation, footers, side bars, comments and cookie notices.
    pub chrome: bool,
    /// Placeholders, dialogs, consent notices, adverts and buttons.
    pub furniture: bool,
    /// The outermost element whose name may or may not mean furniture, counted from 1.
    pub doubtful: u32,
    /// The chrome is only the header of the main text.
    pub lead: bool,
    /// A block of code, or a figure with its caption.
    pub exhibit: bool,
    pub hidden: bool,
    pub heading: bool,
    pub linked: bool,
    pub main: bool,
    /// One of the choices of a field.
    pub option: bool,
    /// An alert or a flash message.
    pub notice: bool,
    /// The outermost `<article>`, counted from 1.
    pub article: u32,
    pub part: Part,
    /// Its line holds a `<time>`.
    pub dated: bool,
    /// Some or all of its line is a link.
    pub has_link: bool,
    /// In an element that is meant for text: a paragraph, a quotation, an entry or a cell.
    pub paragraph: bool,
    pub form: bool,
    /// The innermost `<div>`, `<section>` or the like, counted from 1.
    pub container: u32,
    /// The innermost list or table, counted from 1.
    pub list: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layer {
    #[default]
    Body,
    Noscript,
    Alt,
    /// Shown to nobody, though a converter may copy it: templates, labels, frame fallbacks.
    Inert,
}

impl Page {
    /// Where a meta refresh leads, as written.
    pub fn refresh_target(&self) -> Option<&str> {
        let (_, target) =
            self.meta("refresh").filter(|_| self.signs.refreshes)?.split_once([';', ','])?;
        let target = target
            .split_once('=')
            .filter(|(key, _)| key.trim().eq_ignore_ascii_case("url"))
            .map_or(target, |(_, url)| url);
        Some(target.trim().trim_matches(['"', '\'']))
    }

    /// The content of the first meta tag with this `name`, `property` or `http-equiv`, in any case.
    pub fn meta(&self, name: &str) -> Option<&str> {
        let found = self.metas.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|(_, content)| content.as_str())
    }

    /// The words that a client without scripts can read. Two characters of a script that is
    /// written without spaces count as one word.
    pub fn words(&self) -> usize {
        self.readable().map(words::count).sum()
    }

    /// The length of the same text, with one space between blocks.
    pub fn characters(&self) -> usize {
        let length = |text: &str| text.chars().filter(|character| *character != SEAM).count() + 1;
        self.readable().map(length).sum::<usize>().saturating_sub(1)
    }

    /// About how much memory the facts take.
    pub(crate) fn bytes(&self) -> usize {
        /// What an allocator adds to a short string.
        const SLACK: usize = 24;
        self.text_bytes
            + self.link_bytes
            + self.note_bytes
            + self.script_data.bytes()
            + self.blocks.len() * (size_of::<Block>() + SLACK)
            + self.links.len() * (size_of::<Link>() + 2 * SLACK)
    }

    /// Whether the page runs any script, inline or not.
    pub fn has_script(&self) -> bool {
        self.signs.has_script
    }

    /// Whether the page needs a script to show its content.
    pub fn has_media(&self) -> bool {
        self.signs.media > 0
    }

    pub fn is_empty_shell(&self) -> bool {
        shell::is_empty_shell(self)
    }

    /// Whether the page's metadata says that some of it is for subscribers only.
    pub fn declares_paywall(&self) -> bool {
        let restricted = |tier: &str| ["locked", "metered"].contains(&&*tier.to_lowercase());
        self.json_ld.iter().flatten().any(json_ld::declares_paywall)
            || self.microdata.iter().any(|(name, value)| json_ld::is_not_free(name, value))
            || self.meta("article:content_tier").is_some_and(restricted)
    }

    fn readable(&self) -> impl Iterator<Item = &str> {
        let is_read = |block: &&Block| matches!(block.zone.layer, Layer::Body | Layer::Noscript);
        self.blocks.iter().filter(is_read).map(|block| block.text.as_str())
    }

    fn push_block(&mut self, text: &str, zone: Zone) {
        let text = text.trim_matches([' ', SEAM]);
        if text.is_empty() {
            return;
        }
        self.text_bytes += text.len();
        if self.text_bytes > MAX_TEXT_BYTES || self.blocks.len() >= MAX_BLOCKS {
            self.capped = true;
        } else {
            self.blocks.push(Block { text: text.to_owned(), zone });
        }
    }

    fn push_note(&mut self, place: Place, text: &str) {
        let room = MAX_NOTE_BYTES.saturating_sub(self.note_bytes);
        let text = &text[..text.floor_char_boundary(room)];
        if text.contains(char::is_alphabetic) {
            self.note_bytes += text.len() + size_of::<Note>();
            self.notes.push(Note { place, text: words::squeeze(text) });
        }
    }

    fn push_link(&mut self, base: &Url, href: &str, text: &str) {
        self.push_resolved(resolve(base, href), words::squeeze(text), false, Zone::default());
    }

    /// `text` is squeezed.
    fn push_resolved(&mut self, url: Option<Url>, mut text: String, nofollow: bool, zone: Zone) {
        if self.links.len() + self.contacts.len() >= MAX_LINKS || self.link_bytes > MAX_LINK_BYTES {
            self.capped = true;
            return;
        }
        let Some(url) = url else { return };
        match url.scheme() {
            "http" | "https" => {
                if text.len() > MAX_LINK_TEXT_CHARS {
                    text = text.chars().take(MAX_LINK_TEXT_CHARS).collect();
                }
                self.link_bytes += url.as_str().len() + text.len();
                self.links.push(Link { url, text, nofollow, zone });
            }
            "mailto" | "tel" => self.contacts.push(format!("{}:{}", url.scheme(), url.path())),
            _ => {}
        }
    }
}

fn resolve(base: &Url, href: &str) -> Option<Url> {
    if href.len() > MAX_URL_BYTES {
        return None;
    }
    let url = without_fragment(base.join(href).ok()?);
    (url.as_str().len() <= MAX_URL_BYTES).then_some(url)
}

pub(crate) use shell::{is_placeholder, is_script_notice, is_unrendered_beside};
