//! The catalogue: a folder a family, a file a check.

pub mod access;
pub mod discovery;
pub mod metadata;
pub mod robots;

use crate::Check;

pub const ALL: &[&Check] = &[
    &access::agent_access::CHECK,
    &access::content_parity::CHECK,
    &access::content_without_js::CHECK,
    &access::edge_parity::CHECK,
    &robots::policy::CHECK,
    &robots::health::CHECK,
    &robots::obeyed::CHECK,
    &robots::indexable::CHECK,
    &discovery::sitemap::CHECK,
    &discovery::llms_txt::CHECK,
    &metadata::json_ld::CHECK,
    &metadata::open_graph::CHECK,
];

pub fn by_id(id: &str) -> Option<&'static Check> {
    ALL.iter().copied().find(|check| check.id == id)
}
