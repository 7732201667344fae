//! Where a stream has each stretch of letters, and which words it has.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use super::stream::{GRAM_BYTES, Stream, Word};
use crate::parity::tokens::hash;

const MAX_GLUED_BYTES: usize = 48;
const GRAMS_A_BUCKET: usize = 4;

pub struct Index {
    /// Each hash with its place, sorted.
    grams: Vec<(u64, usize)>,
    /// Where each bucket of `grams` starts, and where the last ends.
    starts: Vec<usize>,
    vocabulary: Vec<u64>,
    body_end: usize,
}

impl Index {
    pub fn of(stream: &Stream) -> Self {
        let hashes: Vec<_> = stream.letters().windows(GRAM_BYTES).map(xxh3_64).collect();
        let buckets = hashes.len() / GRAMS_A_BUCKET + 1;
        let mut starts = vec![0; buckets + 1];
        hashes.iter().for_each(|&hash| starts[bucket_of(hash, buckets)] += 1);
        (1..=buckets).for_each(|bucket| starts[bucket] += starts[bucket - 1]);
        let mut grams = vec![(0, 0); hashes.len()];
        for (place, &hash) in hashes.iter().enumerate().rev() {
            let start = &mut starts[bucket_of(hash, buckets)];
            *start -= 1;
            grams[*start] = (hash, place);
        }
        starts.windows(2).for_each(|bucket| grams[bucket[0]..bucket[1]].sort_unstable());
        let mut vocabulary: Vec<_> =
            stream.words.iter().map(|it| hash(stream.folded(it))).collect();
        vocabulary.sort_unstable();
        Self { grams, starts, vocabulary, body_end: stream.body_end }
    }

    /// The first place in the body from `from` on, or else the last before it, or else one outside.
    pub fn place_of(&self, gram: &[u8], from: usize) -> Option<usize> {
        let all = self.places(gram);
        let body = &all[..all.partition_point(|(_, place)| *place < self.body_end)];
        let next = body.get(body.partition_point(|(_, place)| *place < from));
        next.or(body.last()).or(all.first()).map(|(_, place)| *place)
    }

    pub fn count_in_body(&self, gram: &[u8]) -> usize {
        self.places(gram).partition_point(|(_, place)| *place < self.body_end)
    }

    pub fn has(&self, gram: &[u8]) -> bool {
        let wanted = xxh3_64(gram);
        self.bucket(wanted).binary_search_by_key(&wanted, |(hash, _)| *hash).is_ok()
    }

    fn places(&self, gram: &[u8]) -> &[(u64, usize)] {
        let wanted = xxh3_64(gram);
        let bucket = self.bucket(wanted);
        let rest = &bucket[bucket.partition_point(|(hash, _)| *hash < wanted)..];
        &rest[..rest.partition_point(|(hash, _)| *hash == wanted)]
    }

    fn bucket(&self, hash: u64) -> &[(u64, usize)] {
        let bucket = bucket_of(hash, self.starts.len() - 1);
        &self.grams[self.starts[bucket]..self.starts[bucket + 1]]
    }

    pub fn is_in_body(&self, place: usize) -> bool {
        place < self.body_end
    }

    /// How many stretches of `letters` the indexed page has, and how many there are.
    pub fn shared(&self, letters: &[u8]) -> (usize, usize) {
        let grams = letters.windows(GRAM_BYTES);
        (grams.clone().filter(|gram| self.has(gram)).count(), grams.len())
    }

    /// For each word of `stream`, whether it lies within a stretch that the indexed page has too.
    pub fn covers(&self, stream: &Stream) -> Vec<bool> {
        let grams = stream.letters().windows(GRAM_BYTES);
        let found: Vec<bool> = grams.map(|gram| self.has(gram)).collect();
        let is_covered = |word: &Word| {
            let Range { start, end } = word.folded;
            // The grams that hold the whole word, or that the word holds.
            let last_start = end.saturating_sub(GRAM_BYTES);
            let grams =
                found.get(last_start.min(start)..found.len().min(last_start.max(start) + 1));
            let mut grams = grams.unwrap_or_default().iter();
            if last_start <= start { grams.any(|&found| found) } else { grams.all(|&found| found) }
        };
        stream.words.iter().map(is_covered).collect()
    }

    /// Whether the page has this word, or two that a converter may have run together.
    pub fn knows(&self, word: &str) -> bool {
        let has = |word: &str| self.vocabulary.binary_search(&hash(word)).is_ok();
        has(word)
            || (word.len() <= MAX_GLUED_BYTES
                && word.char_indices().skip(1).any(|(at, _)| has(&word[..at]) && has(&word[at..])))
    }
}

/// The buckets are in the order of their hashes.
fn bucket_of(hash: u64, buckets: usize) -> usize {
    ((u128::from(hash) * buckets as u128) >> 64) as usize
}
