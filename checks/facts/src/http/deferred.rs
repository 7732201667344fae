//! A reply's body, which may stay in pieces or compressed until something reads it.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;

use crate::http::body;
use crate::http::reply::MAX_INFLATED_BYTES;
use crate::{Capture, Gap};

/// A smaller piece may keep a far larger buffer alive, and costs little to copy.
const SMALL_PIECE: usize = 8 * 1024;

/// A clone that is read leaves the original as it was.
#[derive(Clone, Debug)]
pub(super) enum Body {
    Decoded(Capture),
    /// It is known to be whole.
    Deferred(Arc<Coded>, OnceLock<Capture>),
}

#[derive(Debug)]
pub(super) struct Coded {
    pieces: Vec<Bytes>,
    codings: Vec<String>,
    /// Once decoded.
    length: usize,
}

impl Body {
    pub fn deferred(mut pieces: Vec<Bytes>, codings: Vec<String>, length: usize) -> Self {
        if pieces.iter().map(Bytes::len).sum::<usize>() < SMALL_PIECE * pieces.len() {
            pieces = vec![pieces.concat().into()];
        }
        Self::Deferred(Coded { pieces, codings, length }.into(), OnceLock::new())
    }

    pub fn compressed(&self) -> Self {
        let Capture { bytes, gap } = self.get();
        match (gap, zstd::bulk::compress(bytes, 1)) {
            (None, Ok(packed)) => {
                let pieces = vec![Bytes::copy_from_slice(&packed)];
                Self::deferred(pieces, vec!["zstd".into()], bytes.len())
            }
            _ => self.clone(),
        }
    }

    pub fn get(&self) -> &Capture {
        match self {
            Self::Decoded(capture) => capture,
            Self::Deferred(coded, decoded) => decoded.get_or_init(|| {
                let wire = match &coded.pieces[..] {
                    [only] => only.clone(),
                    pieces => pieces.concat().into(),
                };
                body::undo(&coded.codings, Capture::whole(wire), coded.length + MAX_INFLATED_BYTES)
            }),
        }
    }

    pub fn gap(&self) -> Option<&Gap> {
        match self {
            Self::Decoded(capture) => capture.gap.as_ref(),
            Self::Deferred(..) => None,
        }
    }

    pub fn length(&self) -> usize {
        match self {
            Self::Decoded(capture) => capture.bytes.len(),
            Self::Deferred(coded, _) => coded.length,
        }
    }

    pub fn bytes_held(&self) -> usize {
        match self {
            Self::Decoded(capture) => capture.bytes.len(),
            Self::Deferred(coded, decoded) => {
                let pieces = coded.pieces.iter().chain(decoded.get().map(|it| &it.bytes));
                pieces.map(Bytes::len).sum()
            }
        }
    }
}
