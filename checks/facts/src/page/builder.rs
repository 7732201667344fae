//! Turns a stream of tags and text into a page.

use std::collections::HashMap;
use std::mem::take;
use std::ops::Range;

use url::Url;

use super::elements::{Called, EndedBy, Mount, StartTag, has_entity};
use super::outline::Outline;
use super::shell::PostReader;
use super::{
    Layer, Link, MAX_LINKS, MAX_METAS, MAX_URL_BYTES, Page, Part, Place, Zone, json_ld, resolve,
    words,
};

const MAX_NOSCRIPTS: usize = 5000;
const MAX_FORMS: usize = 1000;
const MAX_JSON_LD_SCRIPTS: usize = 1000;
const MAX_JSON_LD_BYTES: usize = 1024 * 1024;
const MAX_ANCHOR_TEXT_BYTES: usize = 1024;

#[derive(Default)]
pub struct Builder {
    page: Page,
    open: Vec<Open>,
    /// The zone outside every element.
    root: Zone,
    serial: u32,
    /// Counts the text and media seen so far, to tell whether an element stayed empty.
    content: u32,
    raw: Raw,
    line: String,
    line_zone: Option<Zone>,
    /// The line so far inside a template, which is no part of the line around it.
    inert_line: String,
    anchors: Vec<Anchor>,
    forms: Vec<(String, Zone)>,
    /// Their targets, end to end.
    hrefs: String,
    base: Option<String>,
    canonical: Option<String>,
    noscripts: Vec<String>,
    json_ld_bytes: usize,
    outline: Outline,
    post: PostReader,
}

struct Open {
    serial: u32,
    ended_by: EndedBy,
    zone: Zone,
    is_block: bool,
    is_html: bool,
    mount: Mount,
    content_before: u32,
    anchor: Option<usize>,
}

struct Anchor {
    href: Range<usize>,
    text: String,
    nofollow: bool,
    zone: Zone,
}

/// What the text of the last element that cannot hold tags is for.
#[derive(Clone, Copy, Default, PartialEq)]
enum Raw {
    #[default]
    Text,
    Title,
    JsonLd,
    Noscript,
    Inert,
    Note,
    /// A script that does not run.
    Data,
    Code,
}

impl Builder {
    /// Returns the number by which to close the element, if it `nests`.
    pub fn open(&mut self, tag: &StartTag, nests: bool) -> u32 {
        while self.open.last().is_some_and(|open| tag.is_end_for(open.ended_by)) {
            self.pop();
        }
        self.serial += 1;
        let called = tag.called();
        let zone = self.zone_of(tag, called);
        if tag.is_main() && self.zone().furniture {
            // What holds the main text is the page's wrapper, whatever its name.
            self.open.iter_mut().for_each(|open| open.zone.furniture = false);
        }
        let is_block = tag.is_block() || nests && zone.furniture != self.zone().furniture;
        self.boundary(is_block);
        let mut anchor = self.open.last().and_then(|parent| parent.anchor);
        // lol_html calls an SVG title HTML, because its content is.
        let in_html = self.open.last().is_none_or(|parent| parent.is_html);
        let is_html = tag.is_html && (in_html || tag.name != "title");
        // `<title/>` and `<style/>` are empty in SVG.
        self.raw = if nests || is_html { raw_text_of(tag, is_html, zone) } else { Raw::Text };
        if zone.layer != Layer::Inert {
            self.read_metadata(tag, zone);
            self.read_signs(tag, zone, called);
            self.post.open(tag, called, self.serial, zone, self.zone());
            self.outline.open(tag, zone, self.serial);
            if matches!(&*tag.name, "a" | "area") {
                anchor = self.start_anchor(tag, zone);
            }
        }
        self.read_labels(tag, zone);
        if nests {
            let (serial, content_before) = (self.serial, self.content);
            let (ended_by, mount) = (EndedBy::of(&tag.name), tag.mount(called));
            self.open.push(Open {
                serial,
                ended_by,
                zone,
                is_block,
                is_html,
                mount,
                content_before,
                anchor,
            });
        }
        self.serial
    }

    pub fn close(&mut self, serial: u32) {
        self.raw = Raw::Text;
        if self.open.last().is_some_and(|open| open.serial == serial) {
            self.pop();
        } else if let Ok(depth) = self.open.binary_search_by_key(&serial, |open| open.serial) {
            while self.open.len() > depth {
                self.pop();
            }
        }
    }

    pub fn text(&mut self, node: &str, has_entities: bool) {
        let inert = Zone { layer: Layer::Inert, ..self.zone() };
        match self.raw {
            Raw::Data if !node.contains(['{', '<']) && words::is_prose(&words::squeeze(node)) => {
                self.note(Place::Comment, node)
            }
            Raw::Data if node.trim_start().starts_with(['{', '[']) => {
                self.page.script_data.read(node)
            }
            Raw::Code | Raw::Data => {}
            Raw::Note => self.note(Place::Comment, node),
            Raw::Title if self.page.title.is_none() => {
                self.page.title = non_empty(&htmlize::unescape(node));
            }
            Raw::JsonLd => self.add_json_ld(node),
            Raw::Noscript if self.noscripts.len() < MAX_NOSCRIPTS => {
                self.noscripts.push(node.into())
            }
            Raw::Noscript => self.page.capped = true,
            Raw::Text if node.trim_ascii_start().is_empty() => self.add_text(" "),
            Raw::Text if has_entities && has_entity(node) => {
                self.add_text(&htmlize::unescape(node))
            }
            Raw::Text => self.add_text(node),
            _ => self.page.push_block(&words::squeeze(&htmlize::unescape(node)), inert),
        }
    }

    pub fn note(&mut self, place: Place, text: &str) {
        self.page.push_note(place, text);
    }

    pub fn end_document(&mut self) {
        while !self.open.is_empty() {
            self.pop();
        }
        self.boundary(true);
        self.raw = Raw::Text;
    }

    /// Gives the markup inside each `<noscript>`, which is all that may be fed from here on.
    pub fn start_noscripts(&mut self) -> Vec<String> {
        self.root.layer = Layer::Noscript;
        take(&mut self.noscripts)
    }

    pub fn finish(self, url: &Url) -> Page {
        let mut page = self.page;
        let base = self.base.and_then(|href| resolve(url, &href));
        let base = base.as_ref().filter(|base| !base.cannot_be_a_base()).unwrap_or(url);
        page.links.reserve_exact(self.anchors.len());
        // Pages link to one URL many times, and parsing it is most of a link's cost.
        let mut resolved = HashMap::with_capacity(self.anchors.len());
        for Anchor { href, mut text, nofollow, zone } in self.anchors {
            let href = Some(&self.hrefs[href]).filter(|href| href.len() <= MAX_URL_BYTES);
            let url = href.and_then(|href| {
                let href = href.split_inclusive('#').next().unwrap_or_default();
                resolved.entry(href).or_insert_with(|| resolve(base, href)).clone()
            });
            text.truncate(text.trim_end().len());
            page.push_resolved(url, text, nofollow, zone);
        }
        for (action, zone) in self.forms {
            let url = resolve(base, &action).filter(|url| url.scheme() != "javascript");
            let link = |url| Link { url, text: String::new(), nofollow: false, zone };
            page.form_targets.extend(url.map(link));
        }
        page.signs.post = self.post.finish(url, base);
        self.outline.finish(&mut page, base);
        page.canonical = self.canonical.and_then(|href| resolve(base, &href));
        page.description = page.meta("description").and_then(non_empty);
        for (name, content) in &page.metas {
            if name.starts_with("og:") && !content.is_empty() {
                page.open_graph.entry(name.clone()).or_insert_with(|| content.clone());
            }
        }
        page
    }

    fn zone(&self) -> Zone {
        self.open.last().map_or(self.root, |open| open.zone)
    }

    fn zone_of(&self, tag: &StartTag, called: Called) -> Zone {
        let mut zone = self.zone();
        if tag.name == "template" && tag.get("shadowrootmode").is_none() {
            zone.layer = Layer::Inert;
        }
        if tag.name == "article" && zone.article == 0 {
            zone.article = self.serial;
        }
        let in_text = zone.main || zone.article > 0;
        if tag.is_chrome(called, in_text) {
            zone.lead = in_text && (zone.lead || !zone.chrome) && tag.is_header(called);
            zone.chrome = true;
        }
        if zone.doubtful == 0 && tag.may_be_furniture(called) {
            zone.doubtful = self.serial;
        }
        // Content inside chrome is most often chrome that was never closed.
        if tag.is_main() {
            (zone.chrome, zone.doubtful) = (false, 0);
        }
        zone.part = match (zone.part, tag.part()) {
            (outer @ Part::Comments, _) | (outer, Part::Other) => outer,
            (_, inner) => inner,
        };
        match &*tag.name {
            "time" => zone.dated = true,
            "p" | "li" | "dd" | "td" | "blockquote" => zone.paragraph = true,
            "ul" | "ol" | "dl" | "table" => zone.list = self.serial,
            "form" => (zone.form, zone.container) = (true, self.serial),
            "div" | "section" | "article" | "main" | "aside" | "header" | "footer" | "nav" => {
                zone.container = self.serial;
            }
            _ => {}
        }
        zone.exhibit |= matches!(&*tag.name, "pre" | "figure");
        // A menu that opens as an overlay is still a menu.
        zone.furniture =
            !tag.is_main() && !tag.is_menu() && (zone.furniture || tag.is_furniture(called));
        zone.notice |= tag.is_notice(called);
        zone.main |= tag.is_main();
        zone.option |= tag.name == "option";
        zone.hidden |= tag.is_hidden();
        zone.heading |= tag.is_heading();
        zone.linked |= tag.name == "a" && tag.get("href").is_some();
        zone
    }

    fn pop(&mut self) {
        let Some(open) = self.open.pop() else { return };
        self.boundary(open.is_block);
        self.outline.close(open.serial, open.content_before == self.content);
        self.post.close(open.serial);
        let Zone { layer, chrome, .. } = open.zone;
        if open.content_before == self.content && layer == Layer::Body && !chrome {
            self.page.signs.empty_mounts += usize::from(open.mount == Mount::Likely);
            self.page.signs.empty_containers += usize::from(open.mount != Mount::No);
        }
    }

    fn boundary(&mut self, is_block: bool) {
        let zone = self.zone();
        if is_block || zone.layer != Layer::Inert {
            let line = take(&mut self.inert_line);
            self.page.push_block(&line, Zone { layer: Layer::Inert, ..zone });
        }
        if !is_block {
            words::append_seam(&mut self.inert_line);
            words::append_seam(&mut self.line);
            return;
        }
        if let Some(zone) = self.line_zone.take() {
            self.page.push_block(&self.line, zone);
        }
        self.line.clear();
    }

    fn add_text(&mut self, text: &str) {
        let zone = self.zone();
        if zone.layer == Layer::Inert {
            words::append(&mut self.inert_line, text);
            return;
        }
        self.outline.text(text);
        self.post.text(text);
        let anchor = self.open.last().and_then(|open| self.anchors.get_mut(open.anchor?));
        if let Some(anchor) = anchor.filter(|anchor| anchor.text.len() < MAX_ANCHOR_TEXT_BYTES) {
            words::append(&mut anchor.text, text);
        }
        if !words::append(&mut self.line, text) {
            return;
        }
        self.content += 1;
        let line_zone = self.line_zone.get_or_insert(zone);
        // A bar between two links does not make prose of a menu.
        if text.chars().any(char::is_alphanumeric) {
            line_zone.hidden &= zone.hidden;
            line_zone.linked &= zone.linked;
            line_zone.chrome &= zone.chrome;
            line_zone.dated |= zone.dated;
            line_zone.has_link |= zone.linked;
        }
    }

    fn add_json_ld(&mut self, script: &str) {
        self.json_ld_bytes += script.len();
        if self.json_ld_bytes > MAX_JSON_LD_BYTES {
            self.page.capped = true;
        } else if let Some(entry) = self.page.json_ld.last_mut() {
            *entry = json_ld::parse(script);
        }
    }

    fn start_anchor(&mut self, tag: &StartTag, zone: Zone) -> Option<usize> {
        let href = tag.get("href")?;
        if self.anchors.len() >= MAX_LINKS {
            self.page.capped = true;
            return None;
        }
        let nofollow = tag.lists("rel", "nofollow");
        let start = self.hrefs.len();
        self.hrefs.push_str(href);
        let href = start..self.hrefs.len();
        self.anchors.push(Anchor { href, text: String::new(), nofollow, zone });
        Some(self.anchors.len() - 1)
    }

    fn read_metadata(&mut self, tag: &StartTag, zone: Zone) {
        let href = || tag.get("href").map(str::to_owned);
        match &*tag.name {
            "html" if self.page.lang.is_none() => {
                self.page.lang = tag.get("lang").or(tag.get("xml:lang")).and_then(non_empty);
            }
            "base" if self.base.is_none() => self.base = href(),
            "link" if self.canonical.is_none() && tag.lists("rel", "canonical") => {
                self.canonical = href();
            }
            "meta" => self.read_meta(tag, zone),
            "body" | "main" | "article" | "section" | "div" | "p" | "blockquote" => {
                self.page.has_inner_lang |= tag.get("lang").is_some();
            }
            "script" if self.raw == Raw::JsonLd => {
                if self.page.json_ld.len() < MAX_JSON_LD_SCRIPTS {
                    self.page.json_ld.push(Err("the script is empty or too large".into()));
                } else {
                    (self.raw, self.page.capped) = (Raw::Code, true);
                }
            }
            _ => {}
        }
        let action = tag.get("action").filter(|_| tag.name == "form").or(tag.get("formaction"));
        if let Some(action) = action.filter(|_| self.forms.len() < MAX_FORMS) {
            self.forms.push((action.to_owned(), zone));
        }
        let value = tag.get("content").or(tag.get("href").filter(|_| tag.name == "link"));
        if let (Some(name), Some(value)) = (tag.get("itemprop"), value) {
            if self.page.microdata.len() < MAX_METAS {
                self.page.microdata.push((name.to_owned(), words::squeeze(value)));
            } else {
                self.page.capped = true;
            }
        }
    }

    fn read_meta(&mut self, tag: &StartTag, zone: Zone) {
        let Some(content) = tag.get("content") else { return };
        self.page.signs.refreshes |= zone.layer == Layer::Body
            && tag.lists("http-equiv", "refresh")
            && content.contains(|c: char| c.is_alphabetic() || c == '/');
        for name in ["name", "property", "http-equiv"].iter().filter_map(|key| tag.get(key)) {
            if self.page.metas.len() < MAX_METAS {
                self.page.metas.push((name.to_ascii_lowercase(), words::squeeze(content)));
            } else {
                self.page.capped = true;
            }
        }
    }

    fn read_signs(&mut self, tag: &StartTag, zone: Zone, called: Called) {
        let signs = &mut self.page.signs;
        if tag.name == "script" {
            signs.has_script |= tag.runs();
        } else if zone.layer == Layer::Body && !zone.chrome && !zone.hidden {
            if tag.is_spinner(called) {
                signs.has_spinner = true;
            } else if tag.is_media() {
                signs.media += 1;
                self.content += 1;
            }
        }
    }

    /// Text in attributes.
    fn read_labels(&mut self, tag: &StartTag, zone: Zone) {
        if tag.lists("type", "hidden") {
            let value = tag.get("value").filter(|value| words::is_prose(value));
            return self.note(Place::Attribute, value.unwrap_or_default());
        }
        let mut add = |label: Option<&str>, layer| {
            if let Some(label) = label {
                self.page.push_block(&words::squeeze(label), Zone { layer, ..zone });
            }
        };
        add(tag.get("alt"), if zone.layer == Layer::Inert { Layer::Inert } else { Layer::Alt });
        add(tag.get("title"), Layer::Inert);
        add(tag.get("aria-label"), Layer::Inert);
        add(tag.get("placeholder"), Layer::Inert);
        add(tag.get("value"), Layer::Inert);
    }
}

fn raw_text_of(tag: &StartTag, is_html: bool, zone: Zone) -> Raw {
    let is_live = zone.layer != Layer::Inert;
    match &*tag.name {
        "script" if is_live && tag.script_type() == "application/ld+json" => Raw::JsonLd,
        "script" if matches!(tag.get("type"), Some("text/markdown" | "text/llms.txt")) => Raw::Note,
        "script" if !tag.runs() => Raw::Data,
        "script" | "style" => Raw::Code,
        "title" if is_live && is_html => Raw::Title,
        "noscript" if zone.layer == Layer::Body && is_html => Raw::Noscript,
        "title" | "noscript" | "iframe" | "noembed" => Raw::Inert,
        "noframes" if zone.layer == Layer::Body => Raw::Noscript,
        _ => Raw::Text,
    }
}

fn non_empty(text: &str) -> Option<String> {
    Some(words::squeeze(text)).filter(|text| !text.is_empty())
}

/// The attributes that a page's facts rest on.
#[rustfmt::skip]
pub fn is_read(attribute: &str) -> bool {
    matches!(attribute,
        "action" | "alt" | "aria-busy" | "aria-label" | "class" | "content" | "data-lang"
        | "data-language" | "formaction" | "hidden"
        | "href" | "hreflang" | "http-equiv" | "id" | "itemprop" | "lang" | "name" | "placeholder"
        | "property" | "rel" | "role" | "shadowrootmode" | "src" | "style"
        | "title" | "type" | "value" | "xml:lang")
}
