//! `[identity]`: verifying agents.

use std::collections::BTreeMap;
use std::fmt;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use url::Url;

use crate::reader::{Loaded, Node, Setting, Table, hide_query, table, values};

table! {
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Identity: Default in "[identity]", then check_refresh {
        /// By token, a file or URL in the operators' format, or a list of up to 16. It replaces
        /// that agent's feeds.
        #[key(unset = "the agents' own feeds", example = { GPTBot = "gptbot.json" })]
        pub ranges: BTreeMap<String, Vec<Source>> => |it| it.by_agent(|it| it.each(16, source)),
        /// The time between reads of a feed. No longer than `max_age`.
        pub refresh_every: Duration = "6h" => values::period,
        /// A fetched feed older than this is stale.
        pub max_age: Duration = "7d" => values::period,
        /// The resolver for reverse DNS: an IP address, with a port if it is not 53.
        #[key(unset = "the system's", example = "127.0.0.1:53")]
        pub dns: Option<SocketAddr> => |it| it.parsed(values::resolver),
        /// [Further Web Bot Auth signers](#identitysigner), at most 64.
        pub signers as "signer": Vec<Signer> => signers,
    }
}

table! {
    /// A Web Bot Auth signer whose keys may be read.
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Signer in "[[identity.signer]]" {
        /// The origin that the signer names in `Signature-Agent`.
        #[key(example = "https://agent.example")]
        pub url: Url => |it| it.parsed(values::origin),
        /// The token that its requests count under.
        #[key(
            unset = "the agent with that `signer`, else `signed-agent`",
            example = "ChatGPT-Agent"
        )]
        pub agent: Option<String> => |it| it.agent(),
        /// A file or URL with its keys.
        #[key(unset = "its well-known directory", example = "keys.json")]
        pub keys: Option<Source> => source,
    }
}

/// Where a list of addresses or keys is read from.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Source {
    File(PathBuf),
    Url(Url),
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Url(url) => url.fmt(f),
        }
    }
}

impl Setting for Source {
    fn show(&self) -> serde_json::Value {
        hide_query(&self.to_string())
    }
}

fn source(node: &Node) -> Loaded<Source> {
    if node.text()?.contains("://") {
        node.parsed(values::http_url).map(Source::Url)
    } else {
        node.polled_file().map(Source::File)
    }
}

fn signers(node: &Node) -> Loaded<Vec<Signer>> {
    let twice = ("this signer is listed twice", "merge the two tables");
    node.distinct(64, ("url", |signer: &Signer| &signer.url), twice)
}

fn check_refresh(identity: &mut Identity, table: &Table) -> Loaded<()> {
    if let Some(node) =
        table.get("refresh_every").filter(|_| identity.refresh_every > identity.max_age)
    {
        let problem = format!(
            "is longer than max_age ({}), so feeds would go stale",
            values::format_duration(identity.max_age)
        );
        return Err(node.error(problem, "refresh more often, or raise max_age"));
    }
    Ok(())
}
