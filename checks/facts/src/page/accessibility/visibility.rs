//! Whether an element is in the accessibility tree, and whether a person sees it.

use std::collections::{HashMap, HashSet};

use crate::page::tree::{Node, Tree};

const MAX_RULES: usize = 20_000;
/// What CSS frameworks call the classes of a style sheet that is not read.
const HIDING_CLASSES: [&str; 6] =
    ["hidden", "d-none", "hide", "is-hidden", "invisible", "u-hidden"];
#[rustfmt::skip]
const READER_CLASSES: [&str; 7] = [
    "sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "screenreader",
    "offscreen", "a11y-hidden",
];

#[derive(Clone, Copy, Default)]
pub struct Visibility {
    /// Out of the accessibility tree, by its markup.
    pub gone: bool,
    /// Not rendered, unless another rule or a script says otherwise.
    pub maybe_gone: bool,
    /// Rendered where, or so that, nobody sees it.
    pub unseen: bool,
    /// Code, or somebody else's words.
    pub quoted: bool,
}

pub struct Visibilities(Vec<Visibility>);

impl Visibility {
    pub fn is_there(self) -> bool {
        !self.gone && !self.maybe_gone
    }
}

impl Visibilities {
    pub fn of(tree: &Tree) -> Self {
        let sheet = tree.styles.iter().map(|css| without_comments(css)).collect::<String>();
        let rules = rules(&sheet);
        Self(tree.inherit(|above, _, node| enter(above, node, &rules)))
    }

    /// None stands for text outside any element.
    pub fn at(&self, node: impl Into<Option<usize>>) -> Visibility {
        node.into().and_then(|node| self.0.get(node).copied()).unwrap_or_default()
    }
}

pub struct Passage {
    pub text: String,
    /// A person can open it with a button, as an answer in a list of questions.
    pub is_folded: bool,
}

/// The text of each outermost element that nobody sees, less code and quotations.
pub fn unseen_passages(tree: &Tree, visibilities: &Visibilities) -> Vec<Passage> {
    let outermost = tree.inherit(|above: Option<usize>, index, _| {
        above.or(visibilities.at(index).unseen.then_some(index))
    });
    let panels = panels(tree, visibilities);
    let (mut passages, mut last) = (Vec::<Passage>::new(), None);
    for (run, holder) in tree.runs.iter().filter(|(_, it)| !visibilities.at(*it).quoted) {
        let Some(element) = holder.and_then(|node| outermost[node]) else { continue };
        match (last.replace((element, run.end)), passages.last_mut()) {
            (Some((same, end)), Some(Passage { text: passage, .. })) if same == element => {
                passage.extend(tree.text[end..run.start].contains('\n').then_some('\n'));
                passage.push_str(&tree.text[run.clone()]);
            }
            _ => passages.push(Passage {
                text: tree.text[run.clone()].to_owned(),
                is_folded: panels.contains(&element),
            }),
        }
    }
    passages
}

/// The elements that a visible disclosure button names, or that follow it or the heading around it.
fn panels(tree: &Tree, visibilities: &Visibilities) -> HashSet<usize> {
    let nodes = || tree.nodes.iter().enumerate();
    let (mut panels, mut ids) = (HashSet::new(), HashSet::new());
    let buttons =
        nodes().filter(|(at, it)| it.has("aria-expanded") && !visibilities.at(*at).unseen);
    for (_, button) in buttons {
        if let Some(named) = button.get("aria-controls") {
            ids.extend(named.split_ascii_whitespace());
            continue;
        }
        let around = button.parent.map(|it| &tree.nodes[it]).filter(|it| it.end == button.end);
        let Node { end, parent, .. } = around.unwrap_or(button);
        panels.extend(tree.nodes.get(*end).filter(|next| next.parent == *parent).map(|_| *end));
    }
    let named = nodes().filter(|(_, it)| it.get("id").is_some_and(|id| ids.contains(id)));
    panels.extend(named.map(|(at, _)| at));
    panels
}

/// What some declarations do to an element.
#[derive(Clone, Copy, Default)]
struct Effect {
    hides: bool,
    conceals: bool,
}

/// By `.` or `#`, and the name that follows it.
type Rules<'a> = HashMap<(char, &'a str), Effect>;

fn enter(mut visibility: Visibility, node: &Node, rules: &Rules) -> Visibility {
    let name = node.tag.name.as_str();
    let inline = node.get("style").map(effect).unwrap_or_default();
    let is_undisplayed = inline.hides
        || node.has("hidden")
        || name == "dialog" && !node.has("open")
        || name == "template" && !node.has("shadowrootmode");
    visibility.unseen |= is_undisplayed || inline.conceals;
    visibility.gone |= is_undisplayed || node.has("inert") || node.tag.lists("aria-hidden", "true");
    visibility.quoted |= matches!(name, "code" | "pre" | "samp" | "kbd" | "q" | "blockquote");
    let classes = node.get("class").unwrap_or_default().split_ascii_whitespace();
    for key in classes.map(|class| ('.', class)).chain(node.get("id").map(|id| ('#', id))) {
        let ruled = rules.get(&key).copied().unwrap_or_default();
        let is_among = |names: &[&str]| key.0 == '.' && names.contains(&key.1);
        visibility.maybe_gone |= ruled.hides || is_among(&HIDING_CLASSES);
        visibility.unseen |= ruled.conceals || is_among(&READER_CLASSES);
    }
    visibility.unseen |= visibility.maybe_gone;
    visibility
}

/// The rules outside any at-rule whose selector is one class or id. The last for each stands.
fn rules(sheet: &str) -> Rules<'_> {
    let (mut rules, mut depth, mut start, mut selectors) = (Rules::new(), 0_usize, 0, "");
    for (at, brace) in sheet.match_indices(['{', '}']) {
        let before = &sheet[start..at];
        start = at + 1;
        if brace == "{" {
            selectors = if depth == 0 { before.rsplit(';').next().unwrap_or(before) } else { "" };
            depth += 1;
            continue;
        }
        depth = depth.saturating_sub(1);
        let effect = effect(before);
        for key in std::mem::take(&mut selectors).split(',').filter_map(simple_selector) {
            if (effect.hides || effect.conceals) && rules.len() < MAX_RULES {
                rules.insert(key, effect);
            } else if before.contains("display") || before.contains("opacity") {
                rules.remove(&key);
            }
        }
    }
    rules
}

fn simple_selector(selector: &str) -> Option<(char, &str)> {
    let selector = selector.trim().trim_start_matches(|c: char| c.is_ascii_alphanumeric());
    let (kind, name) = (selector.chars().next()?, selector.get(1..)?);
    let is_name = name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    (matches!(kind, '.' | '#') && is_name).then_some((kind, name))
}

fn without_comments(css: &str) -> String {
    let mut parts = css.split("/*");
    let first = parts.next().unwrap_or_default();
    let rest = parts.filter_map(|part| Some(part.split_once("*/")?.1));
    std::iter::once(first).chain(rest).collect()
}

fn effect(declarations: &str) -> Effect {
    let lower = declarations.to_ascii_lowercase();
    let mut effect = Effect::default();
    let (mut is_flat, mut clips, mut ink, mut paper) = (false, false, None, None);
    for (property, value) in lower.split(';').filter_map(|it| it.split_once(':')) {
        let value = value.trim().trim_end_matches("!important").trim();
        let unitless = value.trim_end_matches(|c: char| c.is_alphabetic() || c == '%');
        let number = unitless.parse::<f32>().ok();
        let is_speck = number.is_some_and(|it| it == 0.0 || it <= 1.0 && value.ends_with("px"));
        match property.trim() {
            "display" => effect.hides |= value == "none",
            "visibility" => effect.hides |= matches!(value, "hidden" | "collapse"),
            "opacity" => effect.conceals |= number.is_some_and(|it| it < 0.05),
            "font-size" => effect.conceals |= is_speck,
            "left" | "right" | "top" | "text-indent" | "margin-left" => {
                effect.conceals |= number.is_some_and(|it| it <= -999.0);
            }
            "clip" => {
                effect.conceals |= value.starts_with("rect(0") || value.starts_with("rect(1px")
            }
            "clip-path" => effect.conceals |= matches!(value, "inset(50%)" | "inset(100%)"),
            "transform" => effect.conceals |= value == "scale(0)",
            "height" | "max-height" | "width" => is_flat |= is_speck,
            "overflow" => clips = matches!(value, "hidden" | "clip"),
            "color" => ink = Some(colour(value)),
            "background" | "background-color" => paper = Some(colour(value)),
            _ => {}
        }
    }
    effect.conceals |=
        is_flat && clips || ink == Some("transparent") || ink.is_some() && ink == paper;
    effect
}

fn colour(value: &str) -> &str {
    match value {
        "#fff" | "#ffffff" => "white",
        "#000" | "#000000" => "black",
        other => other,
    }
}
