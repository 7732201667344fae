//! The bodies that were found to be no block page. Looking for one is most of what reading a
//! request costs, and most pages are fetched again unchanged.

use std::sync::LazyLock;

use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::{Answer, Capture, Reply, Treatment};
use http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use parking_lot::Mutex;
use regex::bytes::Regex;
use url::Url;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::model::observation::Response;

const SLOTS: usize = 32_768;
/// In a larger body, looking for ids costs more than looking for a block page.
const SMALL_BODY: usize = 16 * 1024;
/// With a digit in it, this is a request id, a nonce or the like.
static LONG_TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[0-9A-Za-z_-]{16,}").expect("the pattern is a constant"));

/// Of all sites. Each body has one slot, and takes it from whichever was there.
pub struct KnownBodies(Mutex<Box<[Slot]>>);

/// A key, and the digest and length of the decoded body.
type Slot = (u64, (u64, usize));

impl KnownBodies {
    pub fn new() -> Self {
        Self(Mutex::new(vec![(0, (0, 0)); SLOTS].into()))
    }

    /// Gives what [`Answer::new`] would. A body that is known is not joined, inflated or read.
    pub fn answer(&self, response: Response, url: Url, max_body: usize) -> Answer {
        let Response { status, headers, chunks, digest, gap } = response;
        let labels =
            [CONTENT_TYPE, CONTENT_ENCODING].into_iter().flat_map(|it| headers.get_all(it));
        let place = labels.map(|it| it.as_bytes()).chain([url.as_str().as_bytes()]).fold(0, hash);
        let (key, is_whole_page) = (place ^ digest, status == 200 && gap.is_none());
        if let Some(decoded) = self.get(key).filter(|_| is_whole_page) {
            return Answer::of_ordinary_body(Reply::seen_before(url, headers, chunks, decoded));
        }
        let is_coded = headers.contains_key(CONTENT_ENCODING);
        let wire = Capture { bytes: chunks.concat().into(), gap };
        let reply = Reply::within(max_body, url, status, headers, wire);
        if !is_whole_page || reply.gap().is_some() {
            return Answer::new(Ok(reply));
        }
        let reply = if is_coded { reply } else { reply.with_digest(digest) };
        let (bytes, decoded) = (&reply.captured().bytes, (reply.digest(), reply.length()));
        let likeness = (bytes.len() <= SMALL_BODY).then(|| hash_without_ids(place, bytes));
        let answer = match likeness.and_then(|key| self.get(key)) {
            Some(_) => Answer::of_ordinary_body(reply),
            None => Answer::new(Ok(reply)),
        };
        if matches!(answer.treatment, Treatment::Admitted(Outcome::Served)) {
            let mut slots = self.0.lock();
            likeness
                .into_iter()
                .chain([key])
                .for_each(|it| slots[it as usize % SLOTS] = (it, decoded));
        }
        answer
    }

    fn get(&self, key: u64) -> Option<(u64, usize)> {
        let (known, decoded) = self.0.lock()[key as usize % SLOTS];
        (known == key).then_some(decoded)
    }
}

/// The same for two copies of a page that differ only in ids of the same lengths.
fn hash_without_ids(seed: u64, body: &[u8]) -> u64 {
    let ids = LONG_TOKEN.find_iter(body).filter(|it| it.as_bytes().iter().any(u8::is_ascii_digit));
    let (seed, rest) = ids.fold((seed, 0), |(seed, from), id| {
        (hash(seed ^ id.len() as u64, &body[from..id.start()]), id.end())
    });
    hash(seed, &body[rest..])
}

fn hash(seed: u64, bytes: &[u8]) -> u64 {
    xxh3_64_with_seed(bytes, seed)
}

#[cfg(test)]
mod tests {
    use bytes::Bytes;
    use xxhash_rust::xxh3::xxh3_64;

    use super::*;

    fn answer(known: &KnownBodies, status: u16, wire: &[u8], header: (&str, &str)) -> Answer {
        let headers = [("content-type", "text/html"), header]
            .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        let response = Response {
            status,
            headers: headers.into_iter().collect(),
            chunks: wire.chunks(10_000).map(Bytes::copy_from_slice).collect(),
            digest: xxh3_64(wire),
            gap: None,
        };
        known.answer(response, "https://shop.example/".parse().unwrap(), 1 << 20)
    }

    #[test]
    fn what_came_before_changes_no_answer() {
        let known = KnownBodies::new();
        for id in ["0123456789abcdef", "0123456789abcdef", "fedcba9876543210"] {
            let page = format!("<h1>Lamps</h1><p>We sell lamps.</p><p>{id}</p>");
            let wall = format!("<title>Access denied</title><h1>Access denied</h1><p>{id}</p>");
            let replies = [
                (200, &page, "x-id", Outcome::Served),
                (200, &page, "cf-mitigated", Outcome::Challenged),
                (403, &page, "x-id", Outcome::Blocked),
                (200, &wall, "x-id", Outcome::Blocked),
            ];
            for (status, body, header, outcome) in replies {
                let answer = answer(&known, status, body.as_bytes(), (header, "challenge"));
                assert_eq!(answer.outcome(), outcome);
                assert_eq!(answer.reply.unwrap().body().unwrap(), body);
            }
        }
    }

    #[test]
    fn a_body_that_comes_again_is_decoded_only_when_it_is_read() {
        let (known, page) = (KnownBodies::new(), "<p>We sell lamps.</p>".repeat(5000));
        let packed = zstd::bulk::compress(page.as_bytes(), 1).unwrap();
        for (wire, coding) in [(page.as_bytes(), "identity"), (&packed, "zstd")] {
            let [first, again] =
                [(); 2].map(|()| answer(&known, 200, wire, ("content-encoding", coding)));
            let (first, again) = (first.served().unwrap(), again.served().unwrap());
            assert_eq!((again.digest(), again.length()), (first.digest(), page.len()));
            assert_eq!(again.bytes_held(), wire.len());
            assert_eq!(again.body().unwrap(), &page);
            assert_eq!(again.bytes_held(), wire.len() + page.len());
        }
    }
}
