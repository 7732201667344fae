//! The body of one request, kept as it was sent until it has been read.

use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::Path;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use flate2::bufread::MultiGzDecoder;
use futures::StreamExt;
use tempfile::SpooledTempFile;
use tokio::time::{Instant, timeout_at};
use xxhash_rust::xxh3::Xxh3;

use super::refusal::Refusal;
use super::token::{Signature, Token};
use crate::sources::log_file::{CHUNK_BYTES, GZIP_MAGIC};

/// A larger body goes to a file that has no name.
const IN_MEMORY_BYTES: usize = 512 * 1024;
/// Up to here a body is inflated once, and not again to be read.
const KEPT_INFLATED_BYTES: usize = 4 << 20;
/// Firehose waits this long for its reply, and no other sender longer.
const LONGEST_UPLOAD: Duration = Duration::from_mins(3);
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
/// 8 MiB, which is all that RFC 9659 lets a sender ask for.
const MAX_ZSTD_WINDOW_LOG: u32 = 23;
const NO_ROOM: Refusal = Refusal::Busy("it cannot be written to the data directory");
pub const DAMAGED: Refusal = Refusal::Unreadable("its compressed data is cut or damaged");

pub struct Batch {
    sent: SpooledTempFile,
    inflated: Option<Vec<u8>>,
    max_bytes: usize,
}

impl Batch {
    /// `patience` is for each silence of the sender.
    pub async fn receive(
        body: Body,
        max_bytes: usize,
        folder: &Path,
        patience: Duration,
    ) -> Result<Self, Refusal> {
        if body.size_hint().lower() > max_bytes as u64 {
            return Err(Refusal::TooLarge(max_bytes));
        }
        let mut sent = tempfile::spooled_tempfile_in(IN_MEMORY_BYTES, folder);
        let (mut pieces, mut length) = (body.into_data_stream(), 0);
        let deadline = Instant::now() + LONGEST_UPLOAD;
        loop {
            let next = timeout_at(deadline.min(Instant::now() + patience), pieces.next()).await;
            let Some(piece) = next.map_err(|_| Refusal::Slow)? else {
                return Ok(Self { sent, inflated: None, max_bytes });
            };
            let piece = piece.map_err(|_| Refusal::Unreadable("it is cut short"))?;
            length += piece.len();
            if length > max_bytes {
                return Err(Refusal::TooLarge(max_bytes));
            }
            sent.write_all(&piece).map_err(|_| NO_ROOM)?;
        }
    }

    /// Vercel does not say whether it signs a body before or after it compresses it.
    pub fn is_signed_with(&mut self, token: &Token, signature: Signature) -> bool {
        let most = self.max_bytes as u64;
        let as_sent = self.sent.rewind().and_then(|()| token.has_signed(&mut self.sent, signature));
        as_sent.unwrap_or(false)
            || self
                .open()
                .and_then(|plain| token.has_signed(plain.take(most), signature))
                .unwrap_or(false)
    }

    /// Inflates all of it, to see that it is whole and within its size. Gives a hash of its content.
    pub fn inspect(&mut self) -> Result<u64, Refusal> {
        let (max_bytes, mut hash, mut length) = (self.max_bytes, Xxh3::new(), 0);
        let (mut plain, mut buffer) = (self.open().map_err(|_| NO_ROOM)?, vec![0; CHUNK_BYTES]);
        let mut kept = Some(Vec::new());
        while length <= max_bytes {
            let count = plain.read(&mut buffer).map_err(|_| DAMAGED)?;
            if count == 0 {
                drop(plain);
                self.inflated = kept;
                return Ok(hash.digest());
            }
            hash.update(&buffer[..count]);
            length += count;
            kept = kept.filter(|_| length <= KEPT_INFLATED_BYTES);
            kept.iter_mut().for_each(|kept| kept.extend_from_slice(&buffer[..count]));
        }
        Err(Refusal::TooLarge(max_bytes))
    }

    /// From its start, and inflated if its first bytes say that it is compressed.
    pub fn open(&mut self) -> io::Result<Box<dyn Read + '_>> {
        if let Some(inflated) = &self.inflated {
            return Ok(Box::new(&inflated[..]));
        }
        self.sent.rewind()?;
        let mut sent = BufReader::with_capacity(CHUNK_BYTES, &mut self.sent);
        let head = sent.fill_buf()?;
        Ok(if head.starts_with(&GZIP_MAGIC) {
            Box::new(MultiGzDecoder::new(sent))
        } else if head.starts_with(&ZSTD_MAGIC) {
            let mut decoder = zstd::Decoder::with_buffer(sent)?;
            decoder.window_log_max(MAX_ZSTD_WINDOW_LOG)?;
            Box::new(decoder)
        } else {
            Box::new(sent)
        })
    }
}
