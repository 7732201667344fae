//! What an element's name and attributes say about its content.

use lol_html::html_content::Element;

const HTML_NAMESPACE: &str = "http://www.w3.org/1999/xhtml";
/// Real elements have a few dozen at most.
const MAX_ATTRIBUTES: usize = 256;

pub struct Tag {
    pub name: String,
    /// False inside SVG and MathML.
    pub is_html: bool,
    attributes: Vec<(String, String)>,
}

/// How much an element that stays empty suggests that a script will fill it.
#[derive(Clone, Copy, PartialEq)]
pub enum Mount {
    No,
    Possible,
    Likely,
}

impl Tag {
    pub fn of(element: &Element) -> Self {
        Self::reading(element, is_read)
    }

    /// Keeps only the attributes that will be read.
    pub fn reading(element: &Element, is_read: fn(&str) -> bool) -> Self {
        let attributes = element.attributes().iter().take(MAX_ATTRIBUTES).filter_map(|attribute| {
            let name = attribute.name();
            is_read(&name).then(|| (name, htmlize::unescape_attribute(attribute.value()).into()))
        });
        Self {
            name: element.tag_name(),
            is_html: element.namespace_uri() == HTML_NAMESPACE,
            attributes: attributes.collect(),
        }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(known, _)| known == name).map(|(_, value)| value.trim())
    }

    /// Whether a space-separated attribute such as `rel` holds `word`.
    pub fn lists(&self, name: &str, word: &str) -> bool {
        self.list(name).any(|listed| listed.eq_ignore_ascii_case(word))
    }

    pub fn list(&self, name: &str) -> impl Iterator<Item = &str> {
        self.get(name).unwrap_or_default().split([' ', '\t', '\n', '\r', ','])
    }

    /// Whether an id or class is one of `names`, alone or as its last part (`site-footer`).
    fn is_called(&self, names: &[&str]) -> bool {
        self.list("id").chain(self.list("class")).any(|label| {
            let mut parts = label.rsplit(['-', '_']);
            let last = parts.next().unwrap_or_default();
            names.iter().any(|name| name.eq_ignore_ascii_case(last))
                && !parts.any(|part| matches!(part, "has" | "with" | "no" | "is"))
        })
    }

    #[rustfmt::skip]
    pub fn is_block(&self) -> bool {
        matches!(self.name.as_str(),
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
        self.name == "main" || self.lists("role", "main")
    }

    #[rustfmt::skip]
    pub fn is_chrome(&self) -> bool {
        const ROLES: [&str; 5] = ["navigation", "banner", "contentinfo", "complementary", "dialog"];
        const NAMES: [&str; 16] = [
            "nav", "navbar", "navigation", "menu", "header", "footer", "sidebar", "breadcrumb",
            "breadcrumbs", "comments", "comment", "commentlist", "cookies", "consent", "modal",
            "related",
        ];
        match self.name.as_str() {
            "nav" | "header" | "footer" | "aside" | "dialog" | "select" | "button" => true,
            "html" | "body" | "main" | "article" => false,
            _ if self.attributes.is_empty() => false,
            _ => ROLES.iter().any(|role| self.lists("role", role))
                || self.is_called(&NAMES)
                || self.list("id").chain(self.list("class")).any(|label| label.starts_with("cookie-")),
        }
    }

    pub fn is_hidden(&self) -> bool {
        self.get("hidden").is_some()
            || self.get("style").is_some_and(|style| {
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
        match self.name.as_str() {
            "img" | "video" | "audio" | "iframe" | "frame" | "embed" | "object" => true,
            "input" => !self.lists("type", "hidden"),
            _ => false,
        }
    }

    pub fn is_spinner(&self) -> bool {
        self.is_called(&["spinner", "loader", "preloader", "loading", "skeleton", "splash"])
            || self.lists("role", "progressbar")
    }

    pub fn mount(&self) -> Mount {
        const IDS: [&str; 9] =
            ["root", "app", "application", "next", "nuxt", "gatsby", "svelte", "mount", "main"];
        let is_container = matches!(self.name.as_str(), "div" | "section" | "main");
        if self.is_html && (self.name.contains('-') || self.name == "main") {
            Mount::Likely
        } else if !is_container {
            Mount::No
        } else {
            match self.get("id") {
                Some("content" | "page" | "container") => Mount::Likely,
                Some("fb-root" | "modal-root") => Mount::Possible,
                _ if self.is_called(&IDS) => Mount::Likely,
                _ => Mount::Possible,
            }
        }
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
        match open {
            "p" => self.is_block() && self.name != "br",
            "li" | "option" | "a" => self.name == open,
            "dt" | "dd" => matches!(self.name.as_str(), "dt" | "dd"),
            "td" | "th" => matches!(self.name.as_str(), "td" | "th" | "tr"),
            "tr" => self.name == "tr",
            _ => false,
        }
    }
}

#[rustfmt::skip]
fn is_read(attribute: &str) -> bool {
    matches!(attribute,
        "alt" | "aria-label" | "class" | "content" | "data-lang" | "data-language" | "hidden"
        | "href" | "hreflang" | "http-equiv" | "id" | "itemprop" | "lang" | "name" | "placeholder"
        | "property" | "rel" | "role" | "shadowrootmode" | "src" | "style"
        | "title" | "type" | "value" | "xml:lang")
}
