//! What an element's name and attributes say about its content.

use std::borrow::Cow;
use std::ops::Deref;

use lol_html::html_content::{Element, SourceLocation};

use super::furniture::{self, Naming};
use super::parts::{self, App, Part};

const HTML_NAMESPACE: &str = "http://www.w3.org/1999/xhtml";
/// Real elements have a few dozen at most.
const MAX_ATTRIBUTES: usize = 256;

pub struct Tag<Text = String> {
    pub name: Text,
    /// False inside SVG and MathML.
    pub is_html: bool,
    attributes: Vec<(Text, Text)>,
    /// The [`bit_of`] each attribute, since most that are asked for are absent.
    present: u64,
}

/// A tag that borrows from the page.
pub(super) type StartTag<'a> = Tag<Cow<'a, str>>;

/// What a tag's ids and classes call it.
#[derive(Clone, Copy, Default)]
pub struct Called {
    chrome: bool,
    header: bool,
    cookie: bool,
    furniture: Naming,
    spinner: bool,
    root: bool,
    notice: bool,
}

/// The start tags that end an element which was left without its end tag.
#[derive(Clone, Copy, PartialEq)]
pub enum EndedBy {
    Nothing,
    Block,
    Any(&'static [&'static str]),
}

/// How much an element that stays empty suggests that a script will fill it.
#[derive(Clone, Copy, PartialEq)]
pub enum Mount {
    No,
    Possible,
    Likely,
}

impl<Text: Deref<Target = str>> Tag<Text> {
    /// Keeps only the attributes that will be read. They are cut from `html`, the element's
    /// document, because lol_html would copy every name and value.
    pub(super) fn read<'a>(element: &Element, html: &'a str, is_read: impl Fn(&str) -> bool) -> Self
    where
        Text: From<Cow<'a, str>>,
    {
        let written = |place: Option<SourceLocation>| {
            place.and_then(|place| html.get(place.bytes())).unwrap_or_default()
        };
        let (mut attributes, mut present) = (Vec::new(), 0);
        for attribute in element.attributes().iter().take(MAX_ATTRIBUTES) {
            let mut name = Cow::from(written(attribute.name_source_location()));
            if name.bytes().any(|byte| byte.is_ascii_uppercase()) {
                name.to_mut().make_ascii_lowercase();
            }
            if is_read(&name) {
                present |= bit_of(&name);
                let value = written(attribute.value_source_location());
                let value = if has_entity(value) {
                    htmlize::unescape_attribute(value)
                } else {
                    value.into()
                };
                attributes.push((name.into(), value.into()));
            }
        }
        let is_html = element.namespace_uri() == HTML_NAMESPACE;
        Self { name: Cow::from(element.tag_name()).into(), is_html, attributes, present }
    }

    #[inline(always)]
    pub fn get(&self, name: &str) -> Option<&str> {
        if self.present & bit_of(name) == 0 {
            return None;
        }
        self.attributes.iter().find(|(known, _)| **known == *name).map(|(_, value)| value.trim())
    }

    /// Whether a space-separated attribute such as `rel` holds `word`.
    #[inline(always)]
    pub fn lists(&self, name: &str, word: &str) -> bool {
        self.get(name).is_some_and(|list| items(list).any(|it| it.eq_ignore_ascii_case(word)))
    }

    #[inline(always)]
    pub fn list(&self, name: &str) -> impl Iterator<Item = &str> {
        items(self.get(name).unwrap_or_default())
    }

    /// Goes by the whole of each id and class, or by its last part (`site-footer`).
    pub fn called(&self) -> Called {
        let mut called = Called::default();
        for label in self.list("id").chain(self.list("class")) {
            called.cookie |= label.starts_with("cookie-");
            called.furniture = called.furniture.max(furniture::naming(label));
            let joint = label.bytes().rposition(|byte| byte == b'-' || byte == b'_');
            let (before, last) = label.split_at(joint.map_or(0, |at| at + 1));
            let mut room = [0; 11];
            let Some(word) = room.get_mut(..last.len()) else { continue };
            word.iter_mut()
                .zip(last.bytes())
                .for_each(|(to, from)| *to = from.to_ascii_lowercase());
            #[rustfmt::skip]
            let kind = match &*word {
                b"nav" | b"navbar" | b"navigation" | b"menu" | b"footer" | b"sidebar"
                | b"breadcrumb" | b"breadcrumbs" | b"comments" | b"comment" | b"commentlist"
                | b"cookies" | b"consent" | b"modal" | b"related" => &mut called.chrome,
                b"header" => &mut called.header,
                b"spinner" | b"loader" | b"preloader" | b"loading" | b"skeleton" | b"splash" if !self.is_made_of_its_title(label) => {
                    &mut called.spinner
                }
                b"alert" | b"flash" | b"messages" | b"toast" => &mut called.notice,
                // Not `legal-notice`, or the colour `text-success`.
                b"notice" | b"success" if matches!(before, "" | "alert-" | "flash-" | "message-") => &mut called.notice,
                b"root" | b"app" | b"application" | b"next" | b"nuxt" | b"gatsby" | b"svelte"
                | b"mount" | b"main" => &mut called.root,
                _ => continue,
            };
            *kind |= !before.split(['-', '_']).any(|it| matches!(it, "has" | "with" | "no" | "is"));
        }
        called
    }

    /// A manual makes a section's id of its title, such as `lazy-loading` or `class-loader`.
    fn is_made_of_its_title(&self, label: &str) -> bool {
        let is_section = &*self.name == "section" || self.lists("class", "section");
        let reads_as_a_title = label
            .split_once('-')
            .is_some_and(|(first, _)| !matches!(first, "page" | "site" | "app" | "pre"));
        self.get("id") == Some(label) && (self.is_heading() || is_section && reads_as_a_title)
    }

    #[rustfmt::skip]
    pub fn is_block(&self) -> bool {
        matches!(&*self.name,
            "address" | "article" | "aside" | "blockquote" | "body" | "br" | "caption" | "center"
            | "dd" | "details" | "dialog" | "div" | "dl" | "dt" | "fieldset" | "figcaption"
            | "figure" | "footer" | "form" | "header" | "hgroup" | "hr" | "legend" | "li" | "main"
            | "menu" | "nav" | "ol" | "option" | "p" | "pre" | "section" | "summary" | "table"
            | "td" | "th" | "tr" | "ul") || self.is_heading()
    }

    pub fn is_heading(&self) -> bool {
        matches!(self.name.as_bytes(), [b'h', b'1'..=b'6'])
    }

    pub fn is_main(&self) -> bool {
        &*self.name == "main" || self.lists("role", "main")
    }

    pub fn is_menu(&self) -> bool {
        &*self.name == "nav" || self.list("role").any(|it| matches!(it, "navigation" | "menubar"))
    }

    /// `in_text` says that it stands in a `<main>` or an `<article>`.
    pub fn is_chrome(&self, called: Called, in_text: bool) -> bool {
        const ROLES: [&str; 5] = ["navigation", "banner", "contentinfo", "complementary", "dialog"];
        match &*self.name {
            "nav" | "header" | "footer" | "aside" | "dialog" | "select" | "button" => true,
            "html" | "body" | "main" | "article" => false,
            _ if called.chrome || called.header || called.cookie && !in_text => true,
            _ => ROLES.iter().any(|role| self.lists("role", role)),
        }
    }

    pub fn is_header(&self, called: Called) -> bool {
        (&*self.name == "header" || called.header) && !called.chrome
    }

    /// Whether its name may mean furniture, or what the page is about: `ad-description`.
    pub fn may_be_furniture(&self, called: Called) -> bool {
        called.furniture == Naming::Doubtful
            && !matches!(&*self.name, "html" | "body" | "main" | "article")
    }

    pub fn is_furniture(&self, called: Called) -> bool {
        let is_role = |role| matches!(role, "dialog" | "alertdialog" | "progressbar" | "status");
        match &*self.name {
            "dialog" | "button" => true,
            "html" | "body" | "main" | "article" => false,
            _ => {
                called.furniture == Naming::Furniture
                    || called.spinner
                    || self.lists("aria-busy", "true")
                    || self.list("role").any(is_role)
            }
        }
    }

    /// Whether it is where frameworks say what a request has just done.
    pub fn is_notice(&self, called: Called) -> bool {
        called.notice || self.list("role").any(|role| matches!(role, "alert" | "status"))
    }

    pub fn is_hidden(&self) -> bool {
        self.get("hidden").is_some()
            || self.get("style").is_some_and(|style| {
                // Both properties end in this letter.
                if !style.bytes().any(|byte| byte | 0x20 == b'y') {
                    return false;
                }
                let style = style.to_ascii_lowercase().replace(' ', "");
                let hides = |rule: &str| {
                    matches!(
                        rule.trim().trim_end_matches("!important"),
                        "display:none" | "visibility:hidden"
                    )
                };
                style.split(';').any(hides)
            })
    }

    /// Content without words.
    pub fn is_media(&self) -> bool {
        match &*self.name {
            "img" | "video" | "audio" | "iframe" | "frame" | "embed" | "object" => true,
            "input" => !self.lists("type", "hidden"),
            _ => false,
        }
    }

    pub fn is_spinner(&self, called: Called) -> bool {
        called.spinner || self.lists("role", "progressbar")
    }

    pub fn mount(&self, called: Called) -> Mount {
        let is_container = matches!(&*self.name, "div" | "section" | "main");
        if self.is_html && (self.name.contains('-') || &*self.name == "main") {
            Mount::Likely
        } else if !is_container {
            Mount::No
        } else {
            match self.get("id") {
                Some("content" | "page" | "container") => Mount::Likely,
                Some("fb-root" | "modal-root") => Mount::Possible,
                _ if called.root => Mount::Likely,
                _ => Mount::Possible,
            }
        }
    }

    /// How surely it is named as an application's root, and not as the place of a player or a map.
    pub fn app(&self) -> App {
        let is_custom = self.name.contains('-');
        if !is_custom && !matches!(&*self.name, "div" | "section") {
            return App::No;
        }
        let names = || self.list("id").chain(is_custom.then_some(&*self.name));
        // Classes are many, and most of them only give a style.
        let classes = self.list("class").filter(|it| it.contains('-')).map(parts::app);
        let all = names().map(parts::app).chain(classes.filter(|it| *it == App::Sure));
        let is_embed = || names().chain(self.list("class")).any(parts::is_embed);
        all.max().filter(|it| *it != App::No && !is_embed()).unwrap_or_default()
    }

    /// Of an `<input>`.
    pub fn is_search_or_button(&self) -> bool {
        matches!(self.get("type"), Some("search" | "submit" | "button"))
            || matches!(self.get("name"), Some("q" | "s" | "query" | "search"))
    }

    pub fn is_player(&self) -> bool {
        self.get("id").is_some_and(parts::is_player)
            || self.name.contains('-') && parts::is_player(&self.name)
    }

    /// The classes of a page's outer elements are its tags and states, and name no part.
    pub fn part(&self) -> Part {
        match &*self.name {
            "div" | "section" | "form" | "ol" | "ul" | "p" | "dl" => {}
            "li" if self.lists("class", "comment") => return Part::Comments,
            _ => return Part::Other,
        }
        let labels = self.list("id").chain(self.list("class")).chain(self.list("itemprop"));
        labels.map(parts::named).max().unwrap_or_default()
    }

    /// The script's type in lower case, without parameters.
    pub fn script_type(&self) -> String {
        let kind = self.get("type").unwrap_or_default();
        kind.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
    }

    /// Whether a script is code, as against data or a template.
    pub fn runs(&self) -> bool {
        let kind = self.script_type();
        kind.is_empty() || kind.contains("script") || kind.contains("module")
    }

    /// Whether this start tag ends an open element that was left without its end tag.
    pub fn ends(&self, open: &str) -> bool {
        self.is_end_for(EndedBy::of(open))
    }

    #[inline]
    pub(super) fn is_end_for(&self, open: EndedBy) -> bool {
        match open {
            EndedBy::Nothing => false,
            EndedBy::Block => self.is_block() && &*self.name != "br",
            EndedBy::Any(names) => names.contains(&&*self.name),
        }
    }
}

impl EndedBy {
    pub(super) fn of(open: &str) -> Self {
        match open {
            "p" => Self::Block,
            "li" => Self::Any(&["li"]),
            "option" => Self::Any(&["option"]),
            "a" => Self::Any(&["a"]),
            "dt" | "dd" => Self::Any(&["dt", "dd"]),
            "td" | "th" => Self::Any(&["td", "th", "tr"]),
            "tr" => Self::Any(&["tr"]),
            _ => Self::Nothing,
        }
    }
}

/// The values that read as words, of the attributes that are not `is_read`.
pub(super) fn worded_attributes<'a>(
    element: &Element,
    html: &'a str,
    is_read: fn(&str) -> bool,
) -> Vec<Cow<'a, str>> {
    let written = |place: Option<SourceLocation>| html.get(place?.bytes());
    let worded = element.attributes().iter().take(MAX_ATTRIBUTES).filter_map(|attribute| {
        let value = written(attribute.value_source_location()).filter(|it| it.len() >= 16)?;
        let name = written(attribute.name_source_location())?;
        let start = &value.as_bytes()[..value.len().min(128)];
        let may_be_words = || {
            let count = |bytes: &[u8]| start.iter().filter(|it| bytes.contains(it)).count();
            let spaces = if start.is_ascii() { count(b" ") } else { count(b" ").max(3) };
            !matches!(start[0], b'{' | b'<') && spaces >= 2 && spaces > 2 * count(b"{</=_")
        };
        let is_syntax = matches!(name, "d" | "points" | "sizes" | "media" | "transform" | "allow");
        (!is_read(name) && !is_syntax && may_be_words())
            .then(|| htmlize::unescape_attribute(value))
            .filter(|value| super::words::is_prose(value))
    });
    worded.collect()
}

/// Most text is too short for a vector search to pay for its start.
#[inline]
pub(super) fn has_entity(text: &str) -> bool {
    text.bytes().fold(false, |found, byte| found | (byte == b'&'))
}

/// One of 64, and known at compile time for a literal.
#[inline(always)]
fn bit_of(name: &str) -> u64 {
    let (first, last) = match name.as_bytes() {
        [first, .., last] => (*first as usize, *last as usize),
        _ => (0, 0),
    };
    1 << ((first * 3 + last + name.len() * 11) % 64)
}

/// The parts of a list, between spaces or commas.
#[inline]
fn items(mut list: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let is_gap = |byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r' | b',');
        let end = list.bytes().position(is_gap).unwrap_or(list.len());
        let (item, rest) = (!list.is_empty()).then(|| list.split_at(end))?;
        list = rest.get(1..).unwrap_or_default();
        Some(item)
    })
}
