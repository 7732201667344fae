//! A page's structure: headings, code blocks, typed links, scripts and root container.

use url::Url;

use super::elements::StartTag;
use super::{Layer, Page, Zone, resolve, words};
use crate::http::web_link::{MAX_WEB_LINKS, WebLink};
use crate::text::excerpt;
use crate::text::words::clip;

/// For headings, and for code blocks.
pub(crate) const MAX_PARTS: usize = 10_000;
const MAX_HEADING_CHARS: usize = 200;
const MAX_LANGUAGE_CHARS: usize = 40;
/// How many elements before a `<pre>` a highlighter's wrapper may open.
const WRAPPER_REACH: u32 = 6;
/// How much of an unmarked `<pre>` is read to tell code from verse or a letter.
const PRE_SAMPLE_BYTES: usize = 2048;
const LEAST_SYMBOL_PERCENT: usize = 5;

/// What comes before a language in the classes of GitHub, Sphinx and Org.
const LANGUAGE_PREFIXES: [&str; 3] = ["highlight-source-", "highlight-", "src-"];
/// What highlighters and the writers of manuals call a block of code.
#[rustfmt::skip]
const CODE_CLASSES: [&str; 12] = [
    "highlight", "code", "codeblock", "code-block", "codehilite", "sourceCode", "prettyprint",
    "programlisting", "screen", "literal-block", "synopsis", "brush:",
];

/// Relations that load a part of the page, and say nothing about it.
#[rustfmt::skip]
const LOADERS: [&str; 8] = [
    "stylesheet", "preload", "modulepreload", "prefetch", "preconnect", "dns-prefetch", "icon",
    "apple-touch-icon",
];
#[rustfmt::skip]
const ROOT_IDS: [&str; 10] = [
    "root", "app", "application", "__next", "__nuxt", "___gatsby", "svelte", "app-root",
    "react-root", "q-app",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Heading {
    /// From 1 to 6.
    pub level: u8,
    /// Never empty, and safe to show.
    pub text: String,
}

/// A `<pre>` that is marked as code, or has the punctuation of code.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CodeBlock {
    /// Safe to show.
    pub language: Option<String>,
    /// A `language-*` or `lang-*` class on the block itself names it, as HTML advises. Other
    /// highlighters use a data attribute or a wrapper's class.
    pub by_class: bool,
}

impl Heading {
    pub(crate) fn new(level: u8, text: &str) -> Option<Self> {
        let text = excerpt(text, MAX_HEADING_CHARS);
        (!text.is_empty()).then_some(Self { level, text })
    }
}

impl CodeBlock {
    fn learn(&mut self, tag: &StartTag) {
        if let Some(language) = class_language(tag) {
            *self = Self { language: Some(language), by_class: true };
        } else if self.language.is_none() {
            let named = tag.get("data-language").or(tag.get("data-lang"));
            let mut classes =
                tag.list("class").skip_while(|it| !["sourceCode", "brush:"].contains(it));
            let named = named.or_else(|| Some(classes.nth(1)?.trim_end_matches(';')));
            self.language = named.and_then(language_name);
            self.language = self.language.take().or_else(|| highlighted_language(tag));
        }
    }
}

/// Collects the structure beside the page's builder. Elements are known by their serial numbers.
#[derive(Default)]
pub struct Outline {
    headings: Vec<Heading>,
    code_blocks: Vec<CodeBlock>,
    /// Targets as written, since `<base>` may come later.
    links: Vec<[Option<String>; 4]>,
    external_scripts: usize,
    has_empty_root: bool,
    heading: Option<(u32, u8, String)>,
    pre: Option<Pre>,
    wrapper: Option<Wrapper>,
    root: Option<u32>,
}

/// The latest element that is marked as holding code.
struct Wrapper {
    serial: u32,
    language: Option<String>,
    /// Line numbers came first, in a `<pre>` of their own, so the code is further off.
    is_numbered: bool,
}

struct Pre {
    serial: u32,
    block: CodeBlock,
    is_marked: bool,
    wrapper: Option<Wrapper>,
    /// Whether all its text is digits. None before it has any.
    is_numbers: Option<bool>,
    /// As in an RFC or an archived mail, which are prose.
    has_link: bool,
    /// The start of its text, while nothing marks it as code.
    sample: String,
}

impl Pre {
    fn is_code(&self) -> bool {
        let marks = || self.sample.chars().filter(|it| !it.is_whitespace());
        let symbols = marks().filter(|it| "(){}[]<>=;$_/\\|#*&".contains(*it)).count()
            + self.sample.split_whitespace().filter(|it| is_option(it)).count();
        self.is_marked
            || !self.has_link
                && symbols > 0
                && symbols * 100 >= marks().count() * LEAST_SYMBOL_PERCENT
    }
}

/// `-l` or `--help`.
fn is_option(word: &str) -> bool {
    word.starts_with('-') && word.trim_start_matches('-').starts_with(char::is_alphabetic)
}

impl Outline {
    pub fn open(&mut self, tag: &StartTag, zone: Zone, serial: u32) {
        match (&*tag.name, tag.name.as_bytes()) {
            (_, [b'h', level @ b'1'..=b'6']) => {
                self.end_heading();
                self.heading = Some((serial, level - b'0', String::new()));
            }
            ("br", _) => self.text(" "),
            ("img", _) => self.text(tag.get("alt").unwrap_or_default()),
            ("link", _) => self.add_link(tag),
            ("script", _) if tag.runs() && tag.get("src").is_some_and(|src| !src.is_empty()) => {
                self.external_scripts += 1;
            }
            ("pre", _) if self.pre.is_none() => self.start_pre(tag, serial),
            ("code", _) => {
                if let Some(pre) = &mut self.pre {
                    pre.is_marked = true;
                    pre.block.learn(tag);
                }
            }
            ("a", _) => self.pre.iter_mut().for_each(|pre| pre.has_link = true),
            ("div" | "figure", _) => {
                let language = class_language(tag).or_else(|| highlighted_language(tag));
                let language = language.or_else(|| figure_language(tag));
                if language.is_some() || self.wrapper.is_none() && has_code_class(tag) {
                    self.wrapper = Some(Wrapper { serial, language, is_numbered: false });
                }
            }
            _ => {}
        }
        let is_root =
            tag.name == "app-root" || tag.get("id").is_some_and(|id| ROOT_IDS.contains(&id));
        if is_root && zone.layer == Layer::Body && !matches!(&*tag.name, "script" | "style") {
            self.root.get_or_insert(serial);
        }
    }

    pub fn close(&mut self, serial: u32, stayed_empty: bool) {
        if self.heading.as_ref().is_some_and(|(opened, ..)| *opened == serial) {
            self.end_heading();
        }
        if let Some(mut pre) = self.pre.take_if(|pre| pre.serial == serial) {
            if let Some(wrapper) = pre.wrapper.take().filter(|_| pre.is_numbers == Some(true)) {
                self.wrapper = Some(Wrapper { is_numbered: true, ..wrapper });
            } else if pre.is_code() && self.code_blocks.len() < MAX_PARTS {
                self.code_blocks.push(pre.block);
            }
        }
        self.wrapper.take_if(|wrapper| wrapper.serial == serial);
        self.has_empty_root |= self.root.take_if(|root| *root == serial).is_some() && stayed_empty;
    }

    pub fn text(&mut self, text: &str) {
        if let Some((.., line)) = &mut self.heading
            && line.len() <= 4 * MAX_HEADING_CHARS
        {
            words::append(line, text);
        }
        if let Some(pre) = self.pre.as_mut().filter(|pre| pre.is_numbers != Some(false))
            && !text.trim().is_empty()
        {
            pre.is_numbers = Some(text.chars().all(|it| it.is_ascii_digit() || it.is_whitespace()));
        }
        if let Some(pre) = self.pre.as_mut().filter(|pre| !pre.is_marked) {
            pre.sample.push_str(clip(text, PRE_SAMPLE_BYTES - pre.sample.len()));
        }
    }

    pub fn finish(mut self, page: &mut Page, base: &Url) {
        self.end_heading();
        let links = self.links.iter().filter_map(|[href, rel, kind, hreflang]| {
            let url = resolve(base, href.as_ref()?)?;
            Some(WebLink::new(url, rel.as_ref()?, kind.as_deref(), hreflang.as_deref()))
        });
        page.web_links = links.collect();
        page.headings = self.headings;
        page.code_blocks = self.code_blocks;
        page.external_scripts = self.external_scripts;
        page.has_empty_root = self.has_empty_root && !page.signs.post.has_media_of_its_own();
    }

    fn end_heading(&mut self) {
        let ended = self.heading.take().filter(|_| self.headings.len() < MAX_PARTS);
        self.headings.extend(ended.and_then(|(_, level, text)| Heading::new(level, &text)));
    }

    fn start_pre(&mut self, tag: &StartTag, serial: u32) {
        let is_near = |it: &Wrapper| it.is_numbered || serial - it.serial <= WRAPPER_REACH;
        let wrapper = self.wrapper.take().filter(is_near);
        let language = wrapper.as_ref().and_then(|wrapper| wrapper.language.clone());
        let mut block = CodeBlock { language, by_class: false };
        block.learn(tag);
        let is_marked = wrapper.is_some() || block.language.is_some() || has_code_class(tag);
        self.pre = Some(Pre {
            serial,
            block,
            is_marked,
            wrapper,
            is_numbers: None,
            has_link: false,
            sample: String::new(),
        });
    }

    fn add_link(&mut self, tag: &StartTag) {
        if self.links.len() < MAX_WEB_LINKS && !LOADERS.iter().any(|rel| tag.lists("rel", rel)) {
            let names = ["href", "rel", "type", "hreflang"];
            self.links.push(names.map(|name| tag.get(name).map(str::to_owned)));
        }
    }
}

fn class_language(tag: &StartTag) -> Option<String> {
    tag.list("class").find_map(|class| {
        language_name(class.strip_prefix("language-").or(class.strip_prefix("lang-"))?)
    })
}

fn highlighted_language(tag: &StartTag) -> Option<String> {
    let named = |class| LANGUAGE_PREFIXES.iter().find_map(|it| str::strip_prefix(class, *it));
    // Sphinx writes `default` where the author named none.
    let is_name = |name: &&str| !["default", "wrap", "wrapper", "container"].contains(name);
    tag.list("class").filter_map(named).find(is_name).and_then(language_name)
}

/// Hexo's `<figure class="highlight python">`. It writes `plain` where the author named none.
fn figure_language(tag: &StartTag) -> Option<String> {
    let name = tag.get("class").filter(|_| tag.name == "figure")?.strip_prefix("highlight ")?;
    language_name(name).filter(|it| !it.contains(' ') && !it.starts_with("plain"))
}

fn has_code_class(tag: &StartTag) -> bool {
    tag.list("class").any(|class| CODE_CLASSES.contains(&class))
}

fn language_name(name: &str) -> Option<String> {
    Some(excerpt(name, MAX_LANGUAGE_CHARS)).filter(|name| !name.is_empty())
}
