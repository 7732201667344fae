//! One file of a followed log, and the place in it.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::time::{Instant, SystemTime, UNIX_EPOCH};

use crawlsight_facts::formats::access_log::{Layout, Line, MAX_LINE_BYTES, Reader};
use flate2::read::MultiGzDecoder;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::sources::log_file::GZIP_MAGIC;

/// A file is known by this much of its start, which outlasts renaming, copying and compression.
const HEAD_BYTES: u64 = 4096;

/// Enough to find a file again and go on from a line's start. It holds nothing of the log's text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub inode: u64,
    pub offset: u64,
    /// Of the file when it was last read.
    pub modified: SystemTime,
    head_hash: u64,
}

pub enum Progress {
    Read,
    AtEnd,
    /// What was read before is no longer in the file.
    Truncated,
}

pub struct Source {
    file: File,
    /// For a rotated file that was compressed before it was read to its end.
    inflater: Option<MultiGzDecoder<File>>,
    inode: u64,
    head: Vec<u8>,
    offset: u64,
    modified: SystemTime,
    reader: Reader,
    pub last_read: Instant,
}

impl Source {
    pub fn from_start(path: &Path) -> io::Result<Self> {
        // Opening a pipe would wait for its writer.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        let mut magic = [0; 2];
        let is_gzip = file.read_exact_at(&mut magic, 0).is_ok() && magic == GZIP_MAGIC;
        Ok(Self {
            inflater: is_gzip.then(|| file.try_clone()).transpose()?.map(MultiGzDecoder::new),
            file,
            inode: metadata.ino(),
            head: Vec::new(),
            offset: 0,
            modified: modified(&metadata),
            reader: Reader::default(),
            last_read: Instant::now(),
        })
    }

    /// The next line is the first one that has not ended yet.
    pub fn from_end(path: &Path) -> io::Result<Self> {
        let mut source = Self::from_start(path)?;
        let length = source.length();
        // Even, so that it splits no UTF-16 unit.
        let last_line = length.saturating_sub(MAX_LINE_BYTES as u64) & !1;
        source.read_head(last_line)?;
        source.skip_to(last_line)?;
        let mut buffer = vec![0; (length - last_line) as usize];
        source.advance(&mut buffer, |_| {})?;
        Ok(source)
    }

    /// `None` unless this is the file that `position` was taken in, or a copy of it.
    pub fn resume(path: &Path, position: &Position) -> Option<Self> {
        let mut source = Self::from_start(path).ok()?;
        source.read_head(position.offset).ok()?;
        let is_long_enough = source.is_compressed() || source.length() >= position.offset;
        if xxh3_64(&source.head) != position.head_hash || !is_long_enough {
            return None;
        }
        source.skip_to(position.offset).ok()?;
        Some(source)
    }

    /// Reads once, and calls `each` for the lines that this completes.
    pub fn advance(&mut self, buffer: &mut [u8], each: impl FnMut(Line)) -> io::Result<Progress> {
        let count = match &mut self.inflater {
            Some(inflater) => inflater.read(buffer)?,
            None => self.file.read_at(buffer, self.offset)?,
        };
        // Checked after the read, so that what was read is known to follow what came before.
        let metadata = self.file.metadata()?;
        if !self.is_compressed() && (metadata.len() < self.offset || !self.has_same_head()) {
            return Ok(Progress::Truncated);
        }
        if count == 0 {
            return Ok(Progress::AtEnd);
        }
        let bytes = &buffer[..count];
        let room = HEAD_BYTES.saturating_sub(self.offset) as usize;
        self.head.extend(bytes.iter().take(room));
        self.offset += count as u64;
        (self.modified, self.last_read) = (modified(&metadata), Instant::now());
        self.reader.feed(bytes, each);
        Ok(Progress::Read)
    }

    pub fn set_layout(&mut self, layout: &Layout) {
        self.reader.set_layout(layout);
    }

    pub fn finish(mut self, each: impl FnMut(Line)) {
        self.reader.finish(each);
    }

    pub fn position(&self) -> Position {
        let offset = self.offset - self.reader.unfinished();
        let head_hash = xxh3_64(&self.head[..self.head.len().min(offset as usize)]);
        Position { inode: self.inode, offset, modified: self.modified, head_hash }
    }

    pub fn inode(&self) -> u64 {
        self.inode
    }

    pub fn length(&self) -> u64 {
        self.file.metadata().map_or(0, |metadata| metadata.len())
    }

    pub fn is_compressed(&self) -> bool {
        self.inflater.is_some()
    }

    pub fn is_deleted(&self) -> bool {
        self.file.metadata().is_ok_and(|metadata| metadata.nlink() == 0)
    }

    fn has_same_head(&self) -> bool {
        let mut head = vec![0; self.head.len()];
        self.file.read_exact_at(&mut head, 0).is_ok() && head == self.head
    }

    fn read_head(&mut self, offset: u64) -> io::Result<()> {
        self.head = vec![0; offset.min(HEAD_BYTES) as usize];
        match &mut self.inflater {
            Some(inflater) => inflater.read_exact(&mut self.head),
            None => self.file.read_exact_at(&mut self.head, 0),
        }
    }

    fn skip_to(&mut self, offset: u64) -> io::Result<()> {
        if let Some(inflater) = &mut self.inflater {
            io::copy(&mut inflater.take(offset - self.head.len() as u64), &mut io::sink())?;
        }
        (self.offset, self.reader) = (offset, Reader::after(&self.head));
        Ok(())
    }
}

pub fn modified(metadata: &Metadata) -> SystemTime {
    metadata.modified().unwrap_or(UNIX_EPOCH).max(UNIX_EPOCH)
}
