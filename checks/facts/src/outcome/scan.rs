//! A quick look at a body: what it says, what it only quotes, and what it loads.

use serde_json::Value;

use super::markup::{Token, Tokens, attribute};
use super::sentences::QUOTATION;
use crate::text;

/// The most text that is kept of each kind.
const MAX_TEXT_BYTES: usize = 256 * 1024;
const APP_MOUNTS: &[&str] = &["root", "app", "__next", "__nuxt", "___gatsby", "q-app", "svelte"];
/// A feed or a sitemap is no block page, whatever its entries are called.
const FEED_ROOTS: &[&str] = &["rss", "feed", "rdf:rdf", "urlset", "sitemapindex"];
const CAPTCHA_WIDGETS: &[&str] =
    &["g-recaptcha", "h-captcha", "cf-turnstile", "frc-captcha", "smart-captcha", "geetest"];
/// A field with one of these in its name takes the answer to a challenge, or a search.
const CHALLENGE_FIELDS: &[&str] = &["captcha", "answer", "challenge", "response", "search"];

#[derive(Debug, Default)]
pub(super) struct Scan {
    pub title: String,
    /// The first heading.
    pub heading: String,
    /// The page's own words, a line for each block.
    pub said: String,
    pub noscript: String,
    /// All the text, with menus, footers, code samples and quotations.
    pub shown: String,
    /// Characters of text, without menus and footers.
    pub length: usize,
    /// Inline scripts, and the attributes that load or name something, in lower case.
    pub markup: String,
    /// The `content` of a refresh tag.
    pub refresh: Option<String>,
    pub external_scripts: usize,
    has_captcha_widget: bool,
    has_captcha_image: bool,
    fields: usize,
    /// It has an empty element for a script to render an application into.
    pub is_app_shell: bool,
    /// It is marked up as an article.
    pub is_editorial: bool,
}

/// How many elements of each kind are open.
#[derive(Default)]
struct Within {
    chrome: usize,
    quotation: usize,
    noscript: usize,
    heading: usize,
}

impl Within {
    fn counter(&mut self, element: &str) -> Option<&mut usize> {
        match element {
            "nav" | "footer" | "aside" | "select" | "svg" | "template" | "dialog" => {
                Some(&mut self.chrome)
            }
            "blockquote" | "ul" | "ol" | "q" | "pre" | "code" | "kbd" | "samp" | "figure" => {
                Some(&mut self.quotation)
            }
            "noscript" => Some(&mut self.noscript),
            "h1" | "h2" | "h3" => Some(&mut self.heading),
            _ => None,
        }
    }
}

impl Scan {
    /// Stops once the page has shown more than `max_length` characters.
    pub fn of_html(html: &str, max_length: usize) -> Self {
        let mut scan = Self::default();
        let mut within = Within::default();
        let (mut mount_is_open, mut heading_is_read) = (false, false);
        for token in Tokens(html) {
            match token {
                Token::Text(text) if text.trim().is_empty() => scan.separate(' '),
                Token::Text(text) => {
                    let text = &text[..text.floor_char_boundary(MAX_TEXT_BYTES)];
                    let text = htmlize::unescape(text).replace(['\n', '\r'], " ");
                    if within.heading > 0
                        && within.chrome + within.noscript == 0
                        && !heading_is_read
                    {
                        append(
                            &mut scan.heading,
                            if within.quotation > 0 { QUOTATION } else { &text },
                        );
                    }
                    scan.add_text(&text, &within);
                    mount_is_open = false;
                }
                Token::Open { name, .. } if FEED_ROOTS.contains(&name.as_str()) => {
                    return Self::default();
                }
                Token::Open { name, attributes, raw } => {
                    if let Some(open) = within.counter(&name).filter(|_| !attributes.ends_with('/'))
                    {
                        *open += 1;
                    }
                    let id = attribute(attributes, "id");
                    mount_is_open = name == "app-root" || APP_MOUNTS.contains(&id.as_str());
                    scan.add_markup(&id);
                    scan.add_element(&name, attributes, raw, &within);
                    scan.break_at(&name);
                }
                Token::Close(name) => {
                    if let Some(open) = within.counter(&name) {
                        *open = open.saturating_sub(1);
                    }
                    heading_is_read |= within.heading == 0 && !scan.heading.is_empty();
                    scan.is_app_shell |= std::mem::take(&mut mount_is_open);
                    scan.break_at(&name);
                }
            }
            if scan.length > max_length {
                break;
            }
        }
        scan
    }

    /// Plain text or Markdown.
    pub fn of_text(body: &str) -> Self {
        let mut scan = Self::default();
        let mut fenced = false;
        for line in text::lines(body).map(str::trim) {
            fenced ^= line.starts_with("```");
            let quoted = fenced || line.starts_with(['>', '-', '*', '|', '[']);
            if line.starts_with('#') && !quoted && scan.heading.is_empty() {
                line.clone_into(&mut scan.heading);
            }
            scan.add_text(line, &Within { quotation: usize::from(quoted), ..Within::default() });
            scan.separate('\n');
        }
        scan
    }

    /// An API's refusal: the message and the link of an object, or of the first in a list.
    pub fn of_json(body: &str) -> Self {
        let value: Value = serde_json::from_str(body).unwrap_or_default();
        let object = value.get(0).unwrap_or(&value);
        let strings = |pointers: &[&str]| {
            let found = pointers.iter().filter_map(|pointer| object.pointer(pointer)?.as_str());
            found.collect::<Vec<_>>().join("\n")
        };
        let mut scan =
            Self::of_text(&strings(&["/error", "/error/message", "/message", "/detail"]));
        scan.add_markup(&strings(&["/url", "/blockScript"]).to_ascii_lowercase());
        scan
    }

    pub fn has_captcha(&self) -> bool {
        self.has_captcha_widget || self.has_captcha_image
    }

    /// It has a form that asks for more than a challenge's answer.
    pub fn has_fields(&self) -> bool {
        self.fields > usize::from(self.has_captcha_image)
    }

    fn add_text(&mut self, text: &str, within: &Within) {
        append(&mut self.shown, text);
        if within.chrome > 0 {
            return;
        }
        if within.noscript > 0 {
            return append(&mut self.noscript, text);
        }
        self.length += text.split_whitespace().map(|word| word.chars().count() + 1).sum::<usize>();
        append(&mut self.said, if within.quotation > 0 { QUOTATION } else { text });
    }

    fn add_element(&mut self, name: &str, attributes: &str, raw: &str, within: &Within) {
        let value = |name| attribute(attributes, name);
        match name {
            "title" if within.chrome == 0 && self.title.is_empty() => {
                self.title = text::excerpt(&htmlize::unescape(raw), 300);
            }
            // Data for a page to render may quote anything.
            "script" if !value("type").contains("json") => {
                let source = value("src");
                self.external_scripts += usize::from(!source.is_empty());
                self.add_markup(&source);
                self.add_markup(&raw.to_ascii_lowercase());
            }
            "meta" if value("http-equiv") == "refresh" => self.refresh = Some(value("content")),
            "meta" => {
                self.is_editorial |= value("property") == "og:type" && value("content") == "article"
            }
            "link" if value("rel") == "stylesheet" => self.add_markup(&value("href")),
            "iframe" | "img" | "form" => {
                let address = value(if name == "form" { "action" } else { "src" });
                self.has_captcha_image |= name == "img" && address.contains("/captcha");
                self.has_captcha_widget |= name == "iframe" && address.contains("/captcha");
                self.add_markup(&address);
            }
            "article" => self.is_editorial = true,
            "input" | "textarea" if within.chrome == 0 => {
                let (kind, field) = (value("type"), value("name"));
                let asks =
                    !matches!(&*kind, "hidden" | "submit" | "button" | "checkbox" | "search")
                        && !matches!(&*field, "q" | "s")
                        && !CHALLENGE_FIELDS.iter().any(|word| field.contains(word));
                self.fields += usize::from(asks);
                self.add_markup(&field);
            }
            "div" => {
                let class = value("class");
                self.has_captcha_widget |=
                    CAPTCHA_WIDGETS.iter().any(|widget| class.contains(widget));
                self.add_markup(&class);
            }
            _ => {}
        }
    }

    fn add_markup(&mut self, markup: &str) {
        if !markup.is_empty() {
            self.markup.push_str(markup);
            self.markup.push('\n');
        }
    }

    fn break_at(&mut self, element: &str) {
        let inline = matches!(
            element,
            "a" | "b"
                | "code"
                | "em"
                | "font"
                | "i"
                | "kbd"
                | "mark"
                | "q"
                | "samp"
                | "span"
                | "strong"
                | "u"
        );
        if !inline {
            self.separate('\n');
        }
    }

    fn separate(&mut self, separator: char) {
        for text in [&mut self.said, &mut self.noscript, &mut self.shown] {
            if !text.is_empty() && !text.ends_with(['\n', separator]) {
                text.push(separator);
            }
        }
    }
}

fn append(text: &mut String, more: &str) {
    let room = MAX_TEXT_BYTES.saturating_sub(text.len());
    text.push_str(&more[..more.floor_char_boundary(room)]);
}
