//! Whether agents find the site in search engines, registries and directories.

pub mod directories;
pub mod packages;
pub mod repositories;
pub mod search;

pub const CHECKS: &[&crate::Check] = &[
    &search::BRAND,
    &search::DEVELOPERS,
    &search::SHARE_OF_VOICE,
    &directories::MCP_REGISTRY,
    &directories::CHATGPT_APP,
    &directories::SKILLS,
    &directories::SKILL_QUALITY,
    &packages::SDK,
    &packages::LANGUAGES,
    &packages::CLI,
    &repositories::CONFIGS,
    &repositories::PLUGIN,
];

/// "a, b, c and 2 more".
fn some_of(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let names: Vec<_> = names.into_iter().map(|name| name.as_ref().to_owned()).collect();
    match names.split_at_checked(3) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
