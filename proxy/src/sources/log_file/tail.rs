//! Reads what is added to a log, through rotation, so that each line is read once.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crawlsight_facts::formats::access_log::{Layout, Line};

use super::rotated::{locate, siblings};
use super::source::{Position, Progress, Source};
use crate::sources::log_file::CHUNK_BYTES;

/// A server's workers do not all reopen their log at once.
const LINGER: Duration = Duration::from_secs(30);
/// With more rotated files open than these, none lingers.
const MAX_LINGERING: usize = 8;

pub struct Tail {
    pub layout: Layout,
    path: PathBuf,
    /// Oldest first.
    rotated: Vec<Source>,
    current: Option<Source>,
    /// The log's history has yet to be skipped, because it could not be opened.
    starts_at_end: bool,
    buffer: Vec<u8>,
}

impl Tail {
    /// With no saved positions, it begins at the end of the log.
    pub fn open(path: &Path, saved: Option<&[Position]>) -> Self {
        let mut tail = Self {
            layout: Layout::default(),
            path: path.to_owned(),
            rotated: Vec::new(),
            current: None,
            starts_at_end: saved.is_none(),
            buffer: vec![0; CHUNK_BYTES],
        };
        tail.resume(saved.unwrap_or_default());
        // `advance` meets the same error, and reports it.
        tail.look_at_path().ok();
        tail
    }

    /// Reads one piece, from the oldest file that has more. Gives whether there may be more.
    pub fn advance(&mut self, mut each: impl FnMut(Line)) -> io::Result<bool> {
        let looked = self.look_at_path();
        self.rotated.iter_mut().chain(&mut self.current).for_each(|it| it.set_layout(&self.layout));
        for index in 0..self.rotated.len() {
            let source = &mut self.rotated[index];
            let progress = source.advance(&mut self.buffer, &mut each);
            let writer_has_moved = self.current.as_ref().is_some_and(|next| next.length() > 0);
            let is_over =
                source.is_compressed() || (writer_has_moved && source.last_read.elapsed() > LINGER);
            match progress {
                Ok(Progress::Read) => return Ok(true),
                Ok(Progress::AtEnd) if !is_over && self.rotated.len() <= MAX_LINGERING => {}
                ended => {
                    self.rotated.remove(index).finish(each);
                    return ended.map(|_| true);
                }
            }
        }
        let Some(current) = &mut self.current else { return looked.map(|()| false) };
        match current.advance(&mut self.buffer, each)? {
            Progress::Read => Ok(true),
            Progress::AtEnd => looked.map(|()| false),
            Progress::Truncated => {
                self.finish_in_copy();
                Ok(true)
            }
        }
    }

    /// `None` until there is a place to resume from.
    pub fn positions(&self) -> Option<Vec<Position>> {
        let sources = self.rotated.iter().chain(&self.current);
        (!self.starts_at_end).then(|| sources.map(Source::position).collect())
    }

    fn resume(&mut self, saved: &[Position]) {
        let Some(since) = saved.iter().map(|position| position.modified).min() else { return };
        let inodes: Vec<_> = saved.iter().map(|position| position.inode).collect();
        let at_path = self.path.metadata().ok().map(|metadata| metadata.ino());
        // The path may be a link to a file in another folder.
        let mut files =
            siblings(&self.path.canonicalize().unwrap_or(self.path.clone()), since, &inodes);
        let mut read_until = since;
        for position in saved {
            read_until = read_until.max(position.modified);
            let Some((source, file)) = locate(position, &files) else {
                if position.offset > 0 && saved.last() == Some(position) {
                    tracing::warn!(
                        "the file last read as {} is gone, so lines added to it since are lost. \
                         Keep rotated logs in the same folder",
                        self.path.display()
                    );
                }
                continue;
            };
            let inode = file.inode;
            files.retain(|file| file.inode != inode);
            match at_path == Some(inode) {
                true => self.current = Some(source),
                false => self.rotated.push(source),
            }
        }
        if self.current.is_none() {
            // These were written and rotated while crawlsight was stopped.
            let missed = files.iter().filter(|file| file.is_numbered && file.modified > read_until);
            self.rotated.extend(missed.filter_map(|file| Source::from_start(&file.path).ok()));
        }
    }

    /// Opens the file at the path, if it is not the one being read.
    fn look_at_path(&mut self) -> io::Result<()> {
        let inode = match self.path.metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                self.starts_at_end = false;
                return Ok(());
            }
            found => found?.ino(),
        };
        if self.current.as_ref().is_some_and(|current| current.inode() == inode) {
            return Ok(());
        }
        // A tool such as rsync replaces a log with a longer version of itself.
        let replaced = self.current.as_ref().filter(|current| current.is_deleted());
        let position = replaced.map(Source::position).filter(|position| position.offset > 0);
        if let Some(longer) = position.and_then(|position| Source::resume(&self.path, &position)) {
            self.current = Some(longer);
            return Ok(());
        }
        let next = match self.rotated.iter().position(|moved_back| moved_back.inode() == inode) {
            Some(index) => self.rotated.remove(index),
            None if Source::from_start(&self.path)?.is_compressed() => {
                return Err(io::Error::other(
                    "it is compressed, and only a plain file can be followed",
                ));
            }
            None if self.starts_at_end => Source::from_end(&self.path)?,
            None => Source::from_start(&self.path)?,
        };
        self.starts_at_end = false;
        if let Some(mut previous) = self.current.replace(next) {
            previous.last_read = std::time::Instant::now();
            self.rotated.push(previous);
        }
        Ok(())
    }

    /// After `copytruncate`, the lines that were not read in time are in the copy.
    fn finish_in_copy(&mut self) {
        let Some(position) = self.current.take().map(|truncated| truncated.position()) else {
            return;
        };
        let mut copies = siblings(&self.path, position.modified, &[]);
        copies.retain(|file| file.inode != position.inode);
        self.rotated.extend(locate(&position, &copies).map(|(copy, _)| copy));
    }
}

#[cfg(test)]
mod tests;
