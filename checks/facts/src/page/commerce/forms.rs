//! Forms, with their labels joined to their controls.

use std::collections::HashMap;

use regex::Regex;
use url::Url;

use crate::page::accessibility::traps::is_trap;
use crate::page::accessibility::visibility::Visibilities;
use crate::page::tree::{Node, Tree};
use crate::text::{LazyRegex, excerpt};

const MAX_FORMS: usize = 200;
const MAX_CONTROLS: usize = 200;
/// A mailing list asks for an address, and at most two names.
const MAX_SIGN_UP_FIELDS: usize = 3;

static CAPTCHA: LazyRegex = LazyRegex::new("(?i)captcha|turnstile");
static CONTACT: LazyRegex =
    LazyRegex::new("(?i)e-?mail|phone|telef|téléph|(?:^|[^a-z])(?:tel|mail|mobile?)(?:[^a-z]|$)");
static NAME: LazyRegex = LazyRegex::new(
    "(?i)(?:^|[^a-z])(?:(?:first|last|full|sur|your|vor|nach|f|l)?name|nom|nombre|nome|nume|jmeno)(?:[^a-z]|$)",
);
static NO_ENQUIRY: LazyRegex =
    LazyRegex::new("(?i)newsletter|subscri|[ck]omm?ent|review|log-?in|sign-?in|checkout");
static ENQUIRY: LazyRegex = LazyRegex::new("(?i)[ck]onta[ck]?t|quote|[ei]nquir|anfrage|callback");

#[derive(Clone, Debug, Default)]
pub struct Form {
    pub action: Option<Url>,
    pub posts: bool,
    /// What a person fills in: no buttons, hidden fields or traps for spam.
    pub controls: Vec<Control>,
    pub has_captcha: bool,
    /// `toolname`, which makes the form a WebMCP tool.
    pub tool_name: Option<String>,
    pub tool_description: Option<String>,
    pub autosubmits: bool,
    /// Its id, classes, tool name and action, which hint at what it is for.
    hints: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Control {
    /// An input's type in lower case, or `select` or `textarea`.
    pub kind: String,
    pub name: Option<String>,
    /// From a `<label>`, ARIA or `title`. A placeholder is none.
    pub label: Option<String>,
    /// Other than `on` and `off`.
    pub autocomplete: Option<String>,
    /// `toolparamdescription` or `aria-description`.
    pub description: Option<String>,
    placeholder: Option<String>,
}

/// What an element takes from those around it.
#[derive(Clone, Copy, Default)]
struct Within {
    form: Option<usize>,
    label: Option<usize>,
    /// Hidden inside its form. A form that is hidden whole waits in a dialog or a tab.
    hidden: bool,
    /// A style rule hides its whole form.
    is_form_unseen: bool,
    group: Option<usize>,
}

impl Form {
    /// Whether it sends an enquiry: it asks how to reach the sender, and for more than a mailing
    /// list would. That is told by the kinds of its fields, and so in any language.
    pub fn is_lead(&self) -> bool {
        let count = |kinds: &[&str]| {
            self.controls.iter().filter(|control| kinds.contains(&control.kind.as_str())).count()
        };
        let asks_more = count(&["textarea", "tel", "date", "datetime-local", "time", "file"]) > 0
            || count(&["text", "email", "number", "url"]) > MAX_SIGN_UP_FIELDS
            || ENQUIRY.is_match(&self.hints);
        self.controls.iter().any(Control::asks_contact)
            && self.controls.len() - count(&["checkbox"]) > 1
            && asks_more
            && !self.controls.iter().any(|control| control.kind == "password")
            && !NO_ENQUIRY.is_match(&self.hints)
    }

    /// Whether it searches or filters.
    pub fn is_query(&self) -> bool {
        let asks = |control: &Control| {
            control.kind == "search" || control.name.as_deref().is_some_and(super::urls::is_filter)
        };
        // A form that only reads, and takes a word, searches whatever it calls the field.
        let takes_word = !self.posts
            && self.controls.iter().any(|control| control.kind == "text")
            && !self.controls.iter().any(|it| it.asks_contact() || it.kind == "password");
        (takes_word || self.controls.iter().any(asks)) && !self.is_lead() && !self.adds_to_cart()
    }

    pub fn adds_to_cart(&self) -> bool {
        self.posts && ["cart", "basket", "warenkorb"].iter().any(|word| self.hints.contains(word))
    }
}

impl Control {
    /// Whether it asks for what a browser could fill in: a name, an address for mail or a phone.
    pub fn is_personal(&self) -> bool {
        self.asks_contact() || self.kind == "text" && self.is_called(&NAME)
    }

    /// A word for it in a sentence.
    pub fn shown(&self) -> String {
        let names = [&self.name, &self.label, &self.placeholder];
        excerpt(names.into_iter().flatten().next().unwrap_or(&self.kind), 30)
    }

    fn asks_contact(&self) -> bool {
        matches!(self.kind.as_str(), "email" | "tel")
            || self.kind == "text" && self.is_called(&CONTACT)
    }

    fn is_called(&self, words: &Regex) -> bool {
        let names = [&self.name, &self.label, &self.placeholder, &self.autocomplete];
        names.into_iter().flatten().any(|name| words.is_match(name))
    }
}

pub(super) fn read(tree: &Tree, base: &Url) -> Vec<Form> {
    let starts = tree.nodes.iter().enumerate().filter(|(_, node)| node.tag.name == "form");
    let starts: Vec<_> = starts.take(MAX_FORMS).collect();
    if starts.is_empty() {
        return Vec::new();
    }
    let mut forms: Vec<_> = starts.iter().map(|(_, node)| form(node, base)).collect();
    let by_id = |name| tree.nodes.iter().rev().filter_map(move |it| Some((it.get(name)?, it)));
    let (ids, labels): (HashMap<_, _>, HashMap<_, _>) =
        (by_id("id").collect(), by_id("for").collect());
    let visibilities = Visibilities::of(tree);
    tree.inherit(|mut within: Within, index, node| {
        within.hidden |= node.tag.is_hidden() || node.get("aria-hidden") == Some("true");
        match node.tag.name.as_str() {
            "form" => {
                let form = starts.binary_search_by_key(&index, |(start, _)| *start).ok();
                let is_form_unseen = visibilities.at(index).unseen;
                within = Within { form, is_form_unseen, ..Within::default() };
            }
            "label" => within.label = Some(index),
            "fieldset" => within.group = Some(index),
            _ => {}
        }
        let named = |id| starts.iter().position(|(_, form)| form.get("id") == Some(id));
        let owner = node.get("form").map_or(within.form, named);
        let Some(form) = owner.and_then(|owner| forms.get_mut(owner)) else { return within };
        let is_captcha = node.has("data-sitekey")
            || node
                .labels()
                .chain(node.get("name"))
                .chain(node.get("src"))
                .any(|it| CAPTCHA.is_match(it));
        form.has_captcha |= is_captcha;
        form.posts |= node.get("formmethod").is_some_and(|it| it.eq_ignore_ascii_case("post"));
        let is_trap = is_trap(node, visibilities.at(index).unseen && !within.is_form_unseen);
        if !within.hidden && !is_captcha && !is_trap && form.controls.len() < MAX_CONTROLS {
            let label = || {
                let cited = node.get("aria-labelledby").unwrap_or_default().split_whitespace();
                let elements = (node.get("id").and_then(|id| labels.get(id).copied()).into_iter())
                    .chain(within.label.map(|label| &tree.nodes[label]))
                    .chain(cited.take(8).filter_map(|id| ids.get(id).copied()));
                let written = elements.map(|it| tree.text_of(it)).find(|text| !text.is_empty());
                written.or_else(|| text(node, "aria-label")).or_else(|| text(node, "title"))
            };
            let group = within.group.and_then(|at| text(&tree.nodes[at], "toolparamdescription"));
            form.controls.extend(control(node).map(|control| Control {
                label: label(),
                description: control.description.clone().or(group),
                ..control
            }));
        }
        within
    });
    forms
}

fn form(node: &Node, base: &Url) -> Form {
    let hints = node
        .labels()
        .chain(node.get("toolname"))
        .chain(node.get("action"))
        .take(16)
        .map(|hint| excerpt(hint, 100));
    Form {
        action: base.join(node.get("action").unwrap_or_default()).ok(),
        posts: node.get("method").is_some_and(|method| method.eq_ignore_ascii_case("post")),
        tool_name: text(node, "toolname"),
        tool_description: text(node, "tooldescription"),
        autosubmits: node.has("toolautosubmit"),
        hints: hints.collect::<Vec<_>>().join(" ").to_lowercase(),
        ..Form::default()
    }
}

fn control(node: &Node) -> Option<Control> {
    let kind = match node.tag.name.as_str() {
        "input" => text(node, "type").map_or("text".into(), |kind| kind.to_ascii_lowercase()),
        "select" | "textarea" => node.tag.name.clone(),
        _ => return None,
    };
    let is_filled = !["hidden", "submit", "button", "reset", "image"].contains(&kind.as_str());
    let is_token = |value: &String| !["on", "off"].contains(&&*value.to_ascii_lowercase());
    is_filled.then(|| Control {
        kind,
        name: text(node, "name"),
        label: None,
        autocomplete: text(node, "autocomplete").filter(is_token),
        description: text(node, "toolparamdescription").or_else(|| text(node, "aria-description")),
        placeholder: text(node, "placeholder"),
    })
}

fn text(node: &Node, attribute: &str) -> Option<String> {
    node.get(attribute).map(|value| excerpt(value, 500))
}
