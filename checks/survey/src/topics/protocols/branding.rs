//! What a directory would show of an MCP server, from its card.

use super::discovery::resolve;
use super::endpoint::{Role, ping};
use super::fields::Field;
use super::{Document, Ping};
use crate::crawl::lookup::Lookup;

#[derive(Clone, Debug)]
pub struct Branding<'a> {
    pub display_name: Option<String>,
    pub description: Option<String>,
    pub has_icon: bool,
    /// None for an icon that the card holds itself.
    pub icon: Option<Ping<'a>>,
}

pub fn branding<'a>(lookup: &Lookup<'a>, card: &Document) -> Branding<'a> {
    let root = Field::root(&card.json);
    let places = [root.at("serverInfo"), root];
    let text = |keys: &[&str]| {
        places.iter().find_map(|place| keys.iter().find_map(|key| place.at(key).text()))
    };
    // A name with a namespace, a hyphen or no capital is an identifier.
    let is_for_people =
        |name: &&str| !name.contains(['/', '_']) && !name.starts_with(char::is_lowercase);
    let mut icons = places.iter().flat_map(|place| place.at("icons").items());
    let icon = icons.find_map(|icon| icon.at("src").text().or(icon.text()));
    let icon = icon.or_else(|| text(&["icon", "iconUrl", "logo", "logoUrl"]));
    let url = icon.and_then(|icon| resolve(&card.resource.url, icon));
    Branding {
        display_name: text(&["title", "displayName"])
            .or(text(&["name"]).filter(is_for_people))
            .map(str::to_owned),
        description: text(&["description"]).map(str::to_owned),
        has_icon: url.is_some() || icon.is_some_and(|icon| icon.starts_with("data:image/")),
        icon: url.map(|url| ping(lookup, url, Role::File)),
    }
}
