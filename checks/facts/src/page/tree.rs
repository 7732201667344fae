//! A page's elements as a flat tree, for facts that join one element to another.

use std::ops::Range;

use lol_html::html_content::{Element, TextType};

use crate::Gap;
use crate::page::elements::Tag;
use crate::page::{SEAM, html, words};

const MAX_DEPTH: usize = 512;
const MAX_NODES: usize = 100_000;
const MAX_TEXT_BYTES: usize = 2 * 1024 * 1024;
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
    /// The inline scripts that mention WebMCP's entry point.
    pub tool_scripts: Vec<String>,
    pub styles: Vec<String>,
    pub short_scripts: Vec<String>,
    /// The start of each module and import map, after its `type`.
    pub typed_scripts: Vec<(String, String)>,
}

pub(super) struct TreeBuilder {
    tree: Tree,
    is_read: fn(&str) -> bool,
    open: Vec<usize>,
}

pub struct Node {
    pub tag: Tag,
    pub parent: Option<usize>,
    /// One past its last descendant.
    pub end: usize,
    pub text: Range<usize>,
}

impl Tree {
    /// Keeps the attributes that `is_read`.
    pub fn read(html: &str, is_read: fn(&str) -> bool) -> Result<Self, Gap> {
        let mut tree = Some(TreeBuilder::new(is_read));
        html::feed(html, &mut None, &mut tree)?;
        Ok(tree.map(TreeBuilder::finish).unwrap_or_default())
    }

    /// Whether the page had more than was kept.
    pub fn is_capped(&self) -> bool {
        self.nodes.len() >= MAX_NODES || self.text.len() >= MAX_TEXT_BYTES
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
}

impl TreeBuilder {
    pub fn new(is_read: fn(&str) -> bool) -> Self {
        Self { tree: Tree::default(), is_read, open: Vec::new() }
    }

    /// Returns the index by which to close the element, if it nests.
    pub fn open(&mut self, element: &Element, html: &str) -> Option<usize> {
        if self.tree.nodes.len() >= MAX_NODES {
            return None;
        }
        let nests = element.can_have_content() && self.open.len() < MAX_DEPTH;
        let tag: Tag = Tag::read(element, html, self.is_read);
        while self.holder().is_some_and(|open| tag.ends(&open.tag.name)) {
            self.close_to(self.open.len() - 1);
        }
        self.boundary(tag.is_block());
        let (index, at) = (self.tree.nodes.len(), self.tree.text.len());
        let parent = self.open.last().copied();
        self.tree.nodes.push(Node { tag, parent, end: index + 1, text: at..at });
        self.open.extend(nests.then_some(index));
        nests.then_some(index)
    }

    pub fn close(&mut self, index: usize) {
        if let Ok(depth) = self.open.binary_search(&index) {
            self.close_to(depth);
        }
    }

    pub fn text(&mut self, text: &str, kind: TextType) {
        let tree = &mut self.tree;
        if kind != TextType::Data {
            self.keep_code(text, kind);
        } else if tree.text.len() < MAX_TEXT_BYTES {
            let start = tree.text.len();
            let text = &text[..text.floor_char_boundary(MAX_TEXT_BYTES)];
            let text = if tree.text.ends_with('\n') { text.trim_start() } else { text };
            words::append(&mut tree.text, &htmlize::unescape(text));
            if tree.text.len() > start {
                tree.runs.push((start..tree.text.len(), self.open.last().copied()));
            }
        }
    }

    pub fn finish(mut self) -> Tree {
        self.close_to(0);
        self.tree
    }

    fn holder(&self) -> Option<&Node> {
        self.open.last().map(|&open| &self.tree.nodes[open])
    }

    fn close_to(&mut self, depth: usize) {
        while self.open.len() > depth {
            let Some(index) = self.open.pop() else { break };
            self.tree.nodes[index].end = self.tree.nodes.len();
            self.tree.nodes[index].text.end = self.tree.text.len();
            self.boundary(self.tree.nodes[index].tag.is_block());
        }
    }

    fn boundary(&mut self, is_block: bool) {
        let text = &mut self.tree.text;
        match is_block {
            _ if text.ends_with('\n') => {}
            true => text.push('\n'),
            false => words::append_seam(text),
        }
    }

    fn keep_code(&mut self, text: &str, kind: TextType) {
        let is_style = self.holder().is_some_and(|it| it.tag.name == "style");
        let written = self.holder().and_then(|it| it.get("type")).unwrap_or_default();
        let named = ["module", "importmap"].into_iter().find(|it| it.eq_ignore_ascii_case(written));
        let tree = &mut self.tree;
        if kind == TextType::ScriptData {
            if let Some(named) = named
                && tree.typed_scripts.len() < MAX_CODE_BLOCKS
            {
                let start = &text[..text.floor_char_boundary(MAX_SHORT_SCRIPT_BYTES)];
                tree.typed_scripts.push((named.to_owned(), start.to_owned()));
            }
            tree.tool_scripts.extend(text.contains("modelContext").then(|| text.to_owned()));
        }
        let kept = match kind {
            TextType::RawText if is_style => &mut tree.styles,
            TextType::ScriptData if text.len() <= MAX_SHORT_SCRIPT_BYTES => &mut tree.short_scripts,
            _ => return,
        };
        kept.extend((kept.len() < MAX_CODE_BLOCKS).then(|| text.to_owned()));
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
