//! `[[site.log]]`: an access log to follow.

use std::collections::BTreeMap;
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
        /// For lines that do not tell their own format.
        pub layout: LogLayout,
    }
}

table! {
    #[derive(Clone, Debug)]
    pub struct LogLayout in "[[site.log]]" {
        /// For [a format of your own](reference/logs.md#your-own-format): an nginx `log_format`, or a
        /// `#Fields:` line.
        #[key(example = "$remote_addr [$time_local] $request_uri $status $http_user_agent")]
        pub line_format: Option<String> => |it| it.text().map(str::to_owned),
        /// The [JSON fields](reference/logs.md#json) that do not have one of the usual names.
        #[key(example = { user_agent = "req.browser" })]
        pub fields: BTreeMap<String, String> => read_fields,
    }
}

fn read_fields(node: &Node) -> Loaded<BTreeMap<String, String>> {
    let field = |(meaning, name): (&str, Node)| Ok((meaning.to_owned(), name.text()?.to_owned()));
    node.entries()?.into_iter().map(field).collect()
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
