//! A log's bytes, from a file or standard input, inflated if they are gzip.

use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read};
use std::path::Path;

use crawlsight_facts::text::excerpt;
use flate2::read::MultiGzDecoder;

use crate::sources::log_file::GZIP_MAGIC;
use crate::util::failure::Failure;

pub struct Input {
    /// Safe to show.
    pub(super) name: String,
    pub(super) bytes: Box<dyn Read>,
    is_gzip: bool,
}

impl Input {
    pub fn open(path: &Path) -> Result<Self, Failure> {
        let is_stdin = path == Path::new("-");
        let name =
            if is_stdin { "standard input".into() } else { excerpt(&path.to_string_lossy(), 300) };
        let unreadable = |error: io::Error| {
            let advice = match error.kind() {
                ErrorKind::PermissionDenied => "Run it as a user who may read the log",
                _ => "Check the path, or pass - for standard input",
            };
            Failure::usage(format!("cannot read {name}: {error}. {advice}"))
        };
        let mut raw: Box<dyn Read> = match is_stdin {
            true => Box::new(io::stdin()),
            false => Box::new(File::open(path).map_err(unreadable)?),
        };
        let mut head = Vec::new();
        raw.by_ref().take(GZIP_MAGIC.len() as u64).read_to_end(&mut head).map_err(unreadable)?;
        let is_gzip = head == GZIP_MAGIC;
        let whole = Cursor::new(head).chain(raw);
        let bytes: Box<dyn Read> =
            if is_gzip { Box::new(MultiGzDecoder::new(whole)) } else { Box::new(whole) };
        Ok(Self { name, bytes, is_gzip })
    }

    /// Why reading stopped early.
    pub(super) fn explain(&self, error: &io::Error) -> String {
        match error.kind() {
            ErrorKind::UnexpectedEof if self.is_gzip => "the gzip data is cut short".to_owned(),
            ErrorKind::InvalidInput | ErrorKind::InvalidData if self.is_gzip => {
                format!("the gzip data is damaged ({error})")
            }
            _ => format!("reading failed ({error})"),
        }
    }
}
