//! A page's elements as a flat tree, for facts that join one element to another.

use std::cell::RefCell;
use std::mem::take;
use std::ops::Range;
use std::rc::Rc;

use lol_html::html_content::{Element, TextType};
use lol_html::{HtmlRewriter, MemorySettings, Settings, doc_comments, doc_text, element, end_tag};

use crate::Gap;
use crate::page::elements::Tag;
use crate::page::{SEAM, words};

const MAX_PARSER_BYTES: usize = 32 * 1024 * 1024;
const MAX_DEPTH: usize = 512;
const MAX_NODES: usize = 100_000;
const MAX_TEXT_BYTES: usize = 2 * 1024 * 1024;
const MAX_COMMENTS: usize = 2000;
const MAX_CODE_BLOCKS: usize = 500;
const MAX_SHORT_SCRIPT_BYTES: usize = 4096;
/// How much of an element's text stands for its value.
const MAX_VALUE_BYTES: usize = 1024;

#[derive(Default)]
pub struct Tree {
    /// In document order, so an element's descendants follow it directly.
    pub nodes: Vec<Node>,
    /// All text, with a line break at each block and a [`SEAM`] at each inline tag.
    pub text: String,
    /// The stretches of `text`, each with the element that holds it.
    pub runs: Vec<(Range<usize>, Option<usize>)>,
    pub comments: Vec<String>,
    /// The inline scripts that mention WebMCP's entry point.
    pub tool_scripts: Vec<String>,
    /// This and the next two are kept only by [`Tree::with_code`].
    pub styles: Vec<String>,
    pub short_scripts: Vec<String>,
    /// The start of each module and import map, after its `type`.
    pub typed_scripts: Vec<(String, String)>,
    keeps_code: bool,
    open: Vec<usize>,
    pending: String,
}

pub struct Node {
    pub tag: Tag,
    pub parent: Option<usize>,
    /// One past its last descendant.
    pub end: usize,
    pub text: Range<usize>,
}

impl Tree {
    pub fn read(html: &str) -> Result<Self, Gap> {
        Self::default().filled(html, is_read)
    }

    /// With its style sheets and short scripts, and with the attributes that `is_read`.
    pub fn with_code(html: &str, is_read: fn(&str) -> bool) -> Result<Self, Gap> {
        Self { keeps_code: true, ..Self::default() }.filled(html, is_read)
    }

    /// Whether the page had more than was kept.
    pub fn is_capped(&self) -> bool {
        self.nodes.len() >= MAX_NODES || self.text.len() >= MAX_TEXT_BYTES
    }

    fn filled(self, html: &str, is_read: fn(&str) -> bool) -> Result<Self, Gap> {
        let tree = Rc::new(RefCell::new(self));
        let memory = MemorySettings::new().with_max_allowed_memory_usage(MAX_PARSER_BYTES);
        let settings = Settings::new()
            .with_strict(false)
            .with_memory_settings(memory)
            .append_element_content_handler(element!("*", |element| enter(&tree, element, is_read)))
            .append_document_content_handler(doc_text!(|chunk| {
                let mut tree = tree.borrow_mut();
                tree.pending.push_str(chunk.as_str());
                if chunk.last_in_text_node() {
                    tree.end_text(chunk.text_type());
                }
                Ok(())
            }))
            .append_document_content_handler(doc_comments!(|comment| {
                let comments = &mut tree.borrow_mut().comments;
                comments.extend((comments.len() < MAX_COMMENTS).then(|| comment.text()));
                Ok(())
            }));
        let mut tokenizer = HtmlRewriter::new(settings, |_: &[u8]| {});
        let fed = tokenizer.write(html.as_bytes()).and_then(|()| tokenizer.end());
        fed.map_err(|error| Gap::Unreadable(format!("the HTML parser gave up: {error}")))?;
        let mut tree = tree.take();
        tree.close_to(0);
        Ok(tree)
    }

    /// The start of an element's text, as it stands in [`Tree::text`].
    pub fn raw_text(&self, node: &Node) -> &str {
        let text = self.text.get(node.text.clone()).unwrap_or_default();
        &text[..text.floor_char_boundary(MAX_VALUE_BYTES)]
    }

    /// The start of an element's text, on one line.
    pub fn text_of(&self, node: &Node) -> String {
        words::squeeze(self.raw_text(node))
    }

    pub fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Node> {
        self.nodes.iter().filter(move |node| node.tag.name == name)
    }

    /// Gives each element a value worked out from its parent's.
    pub fn inherit<T: Copy + Default>(&self, mut of: impl FnMut(T, usize, &Node) -> T) -> Vec<T> {
        let mut values: Vec<T> = Vec::with_capacity(self.nodes.len());
        for (index, node) in self.nodes.iter().enumerate() {
            let above = node.parent.map(|parent| values[parent]).unwrap_or_default();
            values.push(of(above, index, node));
        }
        values
    }

    /// The text of the elements that `keeps`, with the breaks that lie between.
    pub fn text_where(&self, keeps: impl Fn(Option<usize>) -> bool) -> String {
        let (mut kept, mut from) = (String::new(), 0);
        for (run, _) in self.runs.iter().filter(|(_, holder)| keeps(*holder)) {
            match &self.text[from..run.start] {
                "" => {}
                between if between.contains('\n') => kept.push('\n'),
                _ if kept.ends_with('\n') => {}
                _ => words::append_seam(&mut kept),
            }
            // What was left out must not widen the gap between an amount and its currency.
            let is_spaced = kept.trim_end_matches(SEAM).ends_with([' ', '\n']);
            let text = &self.text[run.clone()];
            kept.push_str(if is_spaced { text.trim_start() } else { text });
            from = run.end;
        }
        kept
    }

    fn push(&mut self, tag: Tag, nests: bool) -> usize {
        while self.open.last().is_some_and(|&open| tag.ends(&self.nodes[open].tag.name)) {
            self.close_to(self.open.len() - 1);
        }
        self.boundary(tag.is_block());
        let (index, at) = (self.nodes.len(), self.text.len());
        let parent = self.open.last().copied();
        self.nodes.push(Node { tag, parent, end: index + 1, text: at..at });
        self.open.extend(nests.then_some(index));
        index
    }

    fn close_to(&mut self, depth: usize) {
        while self.open.len() > depth {
            let Some(index) = self.open.pop() else { break };
            self.nodes[index].end = self.nodes.len();
            self.nodes[index].text.end = self.text.len();
            self.boundary(self.nodes[index].tag.is_block());
        }
    }

    fn boundary(&mut self, is_block: bool) {
        match is_block {
            _ if self.text.ends_with('\n') => {}
            true => self.text.push('\n'),
            false => words::append_seam(&mut self.text),
        }
    }

    fn keep_code(&mut self, kind: TextType, text: &str) {
        let holder = self.open.last().map(|&open| &self.nodes[open]);
        let named = holder.and_then(|it| it.get("type")).map(str::to_ascii_lowercase);
        if let Some(named) = named.filter(|it| it == "module" || it == "importmap")
            && kind == TextType::ScriptData
            && self.typed_scripts.len() < MAX_CODE_BLOCKS
        {
            let start = &text[..text.floor_char_boundary(MAX_SHORT_SCRIPT_BYTES)];
            self.typed_scripts.push((named, start.to_owned()));
        }
        let holder = holder.map(|it| it.tag.name.as_str());
        let kept = match (kind, holder) {
            (TextType::RawText, Some("style")) => &mut self.styles,
            (TextType::ScriptData, _) if text.len() <= MAX_SHORT_SCRIPT_BYTES => {
                &mut self.short_scripts
            }
            _ => return,
        };
        kept.extend((kept.len() < MAX_CODE_BLOCKS).then(|| text.to_owned()));
    }

    fn end_text(&mut self, kind: TextType) {
        let text = take(&mut self.pending);
        if self.keeps_code {
            self.keep_code(kind, &text);
        }
        if kind == TextType::ScriptData && text.contains("modelContext") {
            self.tool_scripts.push(text);
        } else if kind == TextType::Data && self.text.len() < MAX_TEXT_BYTES {
            let start = self.text.len();
            let text = &text[..text.floor_char_boundary(MAX_TEXT_BYTES)];
            let text = if self.text.ends_with('\n') { text.trim_start() } else { text };
            words::append(&mut self.text, &htmlize::unescape(text));
            if self.text.len() > start {
                self.runs.push((start..self.text.len(), self.open.last().copied()));
            }
        }
    }
}

impl Node {
    /// An attribute that is more than white space.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.tag.get(name).filter(|value| !value.is_empty())
    }

    pub fn has(&self, name: &str) -> bool {
        self.tag.get(name).is_some()
    }

    /// Its id and classes. The page's outermost elements carry state there, not names.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        let is_named = !matches!(self.tag.name.as_str(), "html" | "body" | "main");
        let lists = ["id", "class"].into_iter().filter(move |_| is_named);
        lists.filter_map(|name| self.get(name)).flat_map(str::split_ascii_whitespace)
    }
}

fn enter(
    tree: &Rc<RefCell<Tree>>,
    element: &mut Element,
    is_read: fn(&str) -> bool,
) -> lol_html::HandlerResult {
    if tree.borrow().nodes.len() >= MAX_NODES {
        return Ok(());
    }
    let nests = element.can_have_content() && tree.borrow().open.len() < MAX_DEPTH;
    let index = tree.borrow_mut().push(Tag::reading(element, is_read), nests);
    if !nests {
        return Ok(());
    }
    let tree = Rc::clone(tree);
    element.on_end_tag(end_tag!(move |_| {
        let mut tree = tree.borrow_mut();
        if let Ok(depth) = tree.open.binary_search(&index) {
            tree.close_to(depth);
        }
        Ok(())
    }))
}

#[rustfmt::skip]
fn is_read(attribute: &str) -> bool {
    attribute.starts_with("item") || attribute.starts_with("tool") || matches!(attribute,
        "about" | "action" | "alt" | "aria-description" | "aria-hidden" | "aria-label"
        | "aria-labelledby" | "autocomplete" | "class" | "content" | "data" | "data-sitekey"
        | "datetime" | "for" | "form" | "formmethod" | "hidden" | "href" | "hreflang" | "id"
        | "method" | "name" | "placeholder" | "prefix" | "property" | "rel" | "resource" | "role"
        | "shadowrootmode" | "src" | "style" | "title" | "type" | "typeof" | "value")
}
