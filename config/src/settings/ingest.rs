//! `[site.ingest]`: logs that are pushed to the site.

use std::path::PathBuf;

use super::{LogLayout, LogSource};
use crate::reader::{Mistake, table, values};

table! {
    #[derive(Clone, Debug)]
    pub struct Ingest in "[site.ingest]" {
        /// A file with the token that senders must give: 16 to 512 ASCII characters with no space.
        #[key(example = "ingest.token")]
        pub token_file: PathBuf => |it| it.file(),
        /// `"edge"` for a CDN's log, or `"origin"`.
        #[key(example = "origin")]
        pub written_by: LogSource = "edge" => |it| it.word(&LogSource::WORDS),
        /// The largest batch, before and after it is inflated, 1 KiB to 1 GiB.
        pub max_batch: usize = "128MiB" => |it| values::size(it, 1 << 10..=1 << 30),
        /// For lines that do not tell their own format.
        pub layout: LogLayout,
        /// Up to 64 ids of the Fastly services that may send.
        #[key(unset = "any service that has the token", example = ["SU1Z0isxPaozGVKXdv0eY"])]
        pub fastly_services: Vec<String> => |it| it.each(64, |it| it.parsed(code)),
        /// The code that Vercel asks for in `x-vercel-verify`, if it asks.
        #[key(example = "0123456789abcdef")]
        pub vercel_verify: Option<String> => |it| it.parsed(code),
    }
}

fn code(text: &str) -> Result<String, Mistake> {
    match text.len() <= 256 && text.bytes().all(|byte| byte.is_ascii_graphic()) {
        true => Ok(text.to_owned()),
        false => Err(Mistake::new("must be up to 256 ASCII characters with no space")),
    }
}
