//! `[site.edge]`: probes of the public URL under agents' names.

use serde_json::Value;

use crate::reader::{HIDDEN, Loaded, Mistake, Node, Section, table};

table! {
    #[derive(Clone, Debug)]
    pub struct Edge: Default in "[site.edge]" {
        /// Fetch the public URL under agents' names. Needs `public_url` and `token`.
        #[key(example = true)]
        pub probe: bool = false => |it| it.boolean(),
        /// What you publish to prove control of the host: 16 to 128 letters, digits, `-`, `_`, `.`
        /// and `~`.
        #[key(example = "16-or-more-random-characters", show = hide)]
        pub token: Option<String> => |it| it.parsed(edge_token),
    }
}

pub(super) fn read_edge(node: &Node, has_public_url: bool) -> Loaded<Edge> {
    let table = node.table(Edge::schema())?;
    let edge = Edge::read(&table, None)?;
    if edge.probe && !has_public_url {
        let suggestion = "add public_url = \"https://shop.example\" under [[site]]";
        return Err(table.blame("probe").error("probes need the site's public_url", suggestion));
    }
    if edge.probe {
        table.require("token")?;
    }
    Ok(edge)
}

fn edge_token(text: &str) -> Result<String, Mistake> {
    if (16..=128).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte))
    {
        return Ok(text.to_owned());
    }
    let mistake = Mistake::new("must be 16 to 128 letters, digits or any of - _ . ~");
    Err(mistake.suggest("make one with `openssl rand -hex 16`"))
}

fn hide(token: &Option<String>) -> Value {
    token.as_ref().map(|_| HIDDEN).into()
}
