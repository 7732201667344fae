//! Finds the files that a log was rotated into.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::source::{Position, Source, modified};

const MAX_FOLDER_ENTRIES: usize = 100_000;
const MAX_CANDIDATES: usize = 64;

pub struct Sibling {
    pub path: PathBuf,
    pub inode: u64,
    pub modified: SystemTime,
    /// Its name is the log's with a number or a date.
    pub is_numbered: bool,
}

/// The files beside a log that changed at or after `since`, oldest first, and any with one of `inodes`.
pub fn siblings(log: &Path, since: SystemTime, inodes: &[u64]) -> Vec<Sibling> {
    let folder = log.parent().filter(|folder| !folder.as_os_str().is_empty());
    let entries = std::fs::read_dir(folder.unwrap_or(Path::new("."))).into_iter().flatten();
    let stem = log.file_stem().unwrap_or_default().to_string_lossy();
    let sibling = |entry: std::fs::DirEntry| {
        let metadata = entry.metadata().ok().filter(|metadata| metadata.is_file())?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_candidate = inodes.contains(&metadata.ino())
            || (name.starts_with(&*stem) && modified(&metadata) >= since);
        is_candidate.then(|| Sibling {
            path: entry.path(),
            inode: metadata.ino(),
            modified: modified(&metadata),
            is_numbered: is_numbered(log, &name),
        })
    };
    let mut found: Vec<_> =
        entries.take(MAX_FOLDER_ENTRIES).flatten().filter_map(sibling).collect();
    found.sort_by_key(|sibling| sibling.modified);
    found.truncate(MAX_CANDIDATES);
    found
}

/// The file that `position` was taken in, else a copy of it, opened at that place.
pub fn locate<'a>(position: &Position, among: &'a [Sibling]) -> Option<(Source, &'a Sibling)> {
    let same = among.iter().filter(|sibling| sibling.inode == position.inode);
    // Before its first line, a file has nothing by which to know a copy.
    let copies = among.iter().filter(|_| position.offset > 0);
    same.chain(copies).find_map(|sibling| Some((Source::resume(&sibling.path, position)?, sibling)))
}

/// `access.log.1`, `access.log-20261010.gz` or Caddy's `access-2026-10-10T00-00-00.000.log`.
/// `access-2.log` may be another server's.
fn is_numbered(log: &Path, name: &str) -> bool {
    let after = |start: Option<&std::ffi::OsStr>| {
        name.strip_prefix(start?.to_str()?)?.strip_prefix(['.', '-', '_'])
    };
    let digits = |rest: &str| rest.bytes().take_while(u8::is_ascii_digit).count();
    after(log.file_name()).is_some_and(|rest| digits(rest) > 0)
        || after(log.file_stem())
            .is_some_and(|rest| digits(rest) == 4 && rest.get(4..5) == Some("-"))
}
