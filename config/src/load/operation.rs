//! The top-level keys about running the process: reloads, files that it writes, and replicas.

use super::files::Files;
use super::node::{Loaded, Node, Table};
use crate::settings::Settings;

const MAX_NAME: usize = 253;

pub(super) fn read(settings: &mut Settings, top: &Table, files: &mut Files) -> Loaded<()> {
    top.set("reload_on_change", &mut settings.reload_on_change, Node::boolean)?;
    settings.agent_log = top.read("agent_log", |node| match node.text()? {
        "-" => Ok("-".into()),
        _ => files.output(node),
    })?;
    settings.pid_file = top.read("pid_file", |node| files.output(node))?;
    settings.replica = top.read("replica", replica_name)?;
    settings.grader = top.read("grader", replica_name)?;
    Ok(())
}

fn replica_name(node: &Node) -> Loaded<String> {
    let name = node.text()?;
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b".-_".contains(&byte);
    match (1..=MAX_NAME).contains(&name.len()) && name.bytes().all(is_plain) {
        true => Ok(name.to_owned()),
        false => Err(node.refuse("is not one name of letters, digits, `.`, `-` and `_`")),
    }
}
