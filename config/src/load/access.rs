//! `[access]`

use super::files::Files;
use super::keys::ACCESS;
use super::node::{Loaded, Node};
use super::values;
use crate::Access;

const MAX_HOSTS: usize = 50;

pub(super) fn access(node: &Node, files: &mut Files) -> Loaded<Access> {
    let (table, mut access) = (node.table(&ACCESS)?, Access::default());
    access.viewer_token_file = table.read("viewer_token_file", |node| files.file(node))?;
    access.admin_token_file = table.read("admin_token_file", |node| files.file(node))?;
    table.set("hosts", &mut access.hosts, |node| {
        node.each(MAX_HOSTS, |item| item.parsed(values::host))
    })?;
    table.set("grades_per_hour", &mut access.grades_per_hour, |node| node.count(1..=10_000))?;
    Ok(access)
}
