//! `[[site.log]]`: an access log to follow.

use std::path::PathBuf;

use crate::reader::{Loaded, Node, table, words};

table! {
    #[derive(Clone, Debug)]
    pub struct LogFile in "[[site.log]]" {
        /// The access log.
        #[key(example = "/var/log/nginx/access.log")]
        pub path: PathBuf => |it| it.log_file(),
        /// `"origin"`, or `"edge"` for a CDN's log.
        #[key(example = "edge")]
        pub written_by: LogSource = "origin" => |it| it.word(&LogSource::WORDS),
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum LogSource {
    #[default]
    Origin,
    Edge,
}

words!(LogSource { "origin" => Origin, "edge" => Edge });

pub(super) fn read_logs(node: &Node) -> Loaded<Vec<LogFile>> {
    let twice = ("is listed twice, so its requests would count twice", "list it once");
    node.distinct(16, ("path", |log: &LogFile| &log.path), twice)
}
