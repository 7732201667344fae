//! What can be clicked or filled in.

use super::names::Names;
use super::role;
use super::traps::is_trap;
use super::visibility::Visibilities;
use crate::page::tree::{Node, Tree};
use crate::text::excerpt;

/// The roles for which HTML has an element.
#[rustfmt::skip]
const NATIVE_ROLES: [&str; 8] = [
    "button", "link", "checkbox", "radio", "textbox", "searchbox", "slider", "spinbutton",
];
#[rustfmt::skip]
const WIDGET_ROLES: [&str; 9] = [
    "tab", "menuitem", "menuitemcheckbox", "menuitemradio", "treeitem", "option", "switch",
    "combobox", "listbox",
];
const FIELD_ROLES: [&str; 6] =
    ["textbox", "searchbox", "slider", "spinbutton", "combobox", "listbox"];

#[derive(Clone, Debug)]
pub struct Control {
    pub nature: Nature,
    pub naming: Naming,
    /// It takes a value.
    pub is_field: bool,
    /// Enough of its start tag to find it by. Empty where it is native and named.
    pub shown: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nature {
    /// An HTML control, or an ARIA widget for which HTML has none.
    Native,
    /// It has the role of an HTML control, and takes focus.
    Imitation,
    /// It reacts to clicks, and lacks a role or focus.
    Makeshift,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Naming {
    Named,
    Placeholder,
    Nameless,
    /// It may be named in a shadow tree that a script builds.
    Unknown,
}

pub(super) fn read(tree: &Tree, visibilities: &Visibilities) -> Vec<Control> {
    let names = Names::of(tree, visibilities);
    let in_native =
        tree.inherit(|above: bool, _, node| above || is_native(node) || node.tag.name == "label");
    let mut natives_before = vec![0_usize];
    for node in &tree.nodes {
        let so_far = natives_before.last().copied().unwrap_or_default();
        natives_before.push(so_far + usize::from(is_native(node)));
    }
    let there =
        tree.nodes.iter().enumerate().filter(|(index, _)| visibilities.at(*index).is_there());
    let controls = there.filter_map(|(index, node)| {
        let role = role(node).unwrap_or_default();
        let has_role = NATIVE_ROLES.contains(&role.as_str());
        // A card that is clickable as a whole, and holds the link too, takes nothing away.
        let has_native_way = in_native[index] || natives_before[node.end] > natives_before[index];
        let nature = match () {
            () if is_native(node) || WIDGET_ROLES.contains(&role.as_str()) => Nature::Native,
            () if has_native_way => return None,
            () if has_role && (node.has("tabindex") || node.has("contenteditable")) => {
                Nature::Imitation
            }
            () if has_role || is_clickable(node, &role) => Nature::Makeshift,
            () => return None,
        };
        let is_field = is_field(node, &role);
        if is_trap(node, visibilities.at(index).unseen) {
            return None;
        }
        let naming = names.naming(index, is_field);
        let is_sound = nature == Nature::Native && naming == Naming::Named;
        let shown = if is_sound { String::new() } else { start_tag(node) };
        Some(Control { nature, naming, is_field, shown })
    });
    controls.collect()
}

#[rustfmt::skip]
const CLICK_HANDLERS: [&str; 9] = [
    "onclick", "onmousedown", "ng-click", "(click)", "@click", "v-on:click", "x-on:click",
    "wire:click", "phx-click",
];

pub(super) fn is_click_handler(attribute: &str) -> bool {
    CLICK_HANDLERS.contains(&attribute)
}

fn is_native(node: &Node) -> bool {
    match node.tag.name.as_str() {
        "a" | "area" => node.has("href"),
        "input" => !node.tag.lists("type", "hidden"),
        name => matches!(name, "button" | "select" | "textarea" | "summary"),
    }
}

fn is_field(node: &Node, role: &str) -> bool {
    let mut buttons = ["submit", "reset", "button", "image"].into_iter();
    match node.tag.name.as_str() {
        "input" => !buttons.any(|kind| node.tag.lists("type", kind)),
        "select" | "textarea" => true,
        "button" => false,
        _ => FIELD_ROLES.contains(&role),
    }
}

/// A backdrop closes a dialog that has its own button, and a custom element may hold a native one.
fn is_clickable(node: &Node, role: &str) -> bool {
    let name = node.tag.name.as_str();
    let is_backdrop = || node.labels().any(|it| it.contains("backdrop") || it.contains("overlay"));
    CLICK_HANDLERS.iter().any(|handler| node.get(handler).is_some())
        && !matches!(name, "html" | "body" | "dialog" | "option" | "video" | "audio")
        && !matches!(role, "presentation" | "none" | "dialog")
        && !name.contains('-')
        && !is_backdrop()
}

fn start_tag(node: &Node) -> String {
    let telling = ["id", "name", "type", "role", "href", "onclick", "class"].into_iter();
    let attributes =
        telling.filter_map(|name| Some(format!(" {name}=\"{}\"", excerpt(node.get(name)?, 40))));
    format!("<{}{}>", excerpt(&node.tag.name, 30), attributes.take(2).collect::<String>())
}
