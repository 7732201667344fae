//! `[peers]` and `[[peer]]`: other sites to rank against.

use std::time::Duration;

use url::Url;

use super::Category;
use crate::reader::values::{self, LONGEST, duration};
use crate::reader::{Loaded, Node, table};

table! {
    #[derive(Clone, Debug, PartialEq)]
    pub struct Peers: Default in "[peers]" {
        /// The time between grades of a peer, an hour at least.
        pub every: Duration = "1d" => |it| duration(it, Duration::from_hours(1)..=LONGEST),
        /// 0.1 to 100. Peers are graded one after another.
        pub fetches_per_second: f64 = 1 => |it| it.number(0.1..=100.0),
    } derived {
        /// The top level's `[[peer]]`.
        pub sites: Vec<Peer> = Vec::new(),
    }
}

table! {
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Peer in "[[peer]]" {
        /// Scheme, host and port.
        #[key(example = "https://rival.example")]
        pub url: Url => |it| it.parsed(values::origin),
        /// What the ranking calls it.
        #[key(unset = "its host", example = "Rival")]
        pub name: String = (shorten(host(&url))) => |it| it.text().map(shorten),
        /// `"news"`, `"saas"`, `"community"`, `"retail"`, `"docs"`, `"education"` or `"other"`.
        #[key(unset = "guessed from the host", example = "retail")]
        pub category: Category = (Category::guess(host(&url))) => |it| it.word(&Category::WORDS),
    }
}

pub(super) fn read_peers(node: &Node) -> Loaded<Vec<Peer>> {
    let twice = ("this peer is listed twice", "list it once");
    node.distinct(100, ("url", |peer: &Peer| &peer.url), twice)
}

fn host(url: &Url) -> &str {
    url.host_str().unwrap_or_default()
}

fn shorten(name: &str) -> String {
    name.chars().take(80).collect()
}
