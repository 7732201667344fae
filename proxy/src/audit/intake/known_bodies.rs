//! The bodies that were found to be no block page. Looking for one is most of what reading a
//! request costs, and most pages are fetched again unchanged.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU8, Ordering};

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
const LENGTHS: usize = 65_536;
/// What the bodies of one length have been.
const ORDINARY: u8 = 1;
const BLOCK_PAGE: u8 = 2;

/// Of all sites.
pub struct KnownBodies {
    /// Each body has one slot, and takes it from whichever was there.
    slots: Mutex<Box<[Slot]>>,
    /// By a body's length as it was sent, which is all that there is time for in a flood.
    lengths: Box<[AtomicU8]>,
}

/// A key, and the digest and length of the decoded body.
type Slot = (u64, (u64, usize));

impl KnownBodies {
    pub fn new() -> Self {
        let lengths = (0..LENGTHS).map(|_| AtomicU8::new(0)).collect();
        Self { slots: Mutex::new(vec![(0, (0, 0)); SLOTS].into()), lengths }
    }

    /// Whether a body of its length has been a block page. None if no such body has been read.
    pub fn may_be_a_block_page(&self, response: &Response) -> Option<bool> {
        match self.of_length(response).load(Ordering::Relaxed) {
            _ if response.status != 200 => Some(false),
            0 => None,
            kinds => Some(kinds & BLOCK_PAGE != 0),
        }
    }

    /// Gives what [`Answer::new`] would. A body that is known is not joined, inflated or read.
    pub fn answer(&self, response: Response, url: Url, max_body: usize) -> Answer {
        let is_read = response.status == 200 && !response.chunks.is_empty();
        let seen = is_read.then(|| self.of_length(&response));
        let answer = self.read(response, url, max_body);
        let kind = if answer.is_admitted() { ORDINARY } else { BLOCK_PAGE };
        seen.inspect(|seen| _ = seen.fetch_or(kind, Ordering::Relaxed));
        answer
    }

    fn of_length(&self, response: &Response) -> &AtomicU8 {
        &self.lengths[response.chunks.iter().map(|it| it.len()).sum::<usize>() % LENGTHS]
    }

    fn read(&self, response: Response, url: Url, max_body: usize) -> Answer {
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
            let mut slots = self.slots.lock();
            likeness
                .into_iter()
                .chain([key])
                .for_each(|it| slots[it as usize % SLOTS] = (it, decoded));
        }
        answer
    }

    fn get(&self, key: u64) -> Option<(u64, usize)> {
        let (known, decoded) = self.slots.lock()[key as usize % SLOTS];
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

    fn response(status: u16, wire: &[u8], header: (&str, &str)) -> Response {
        let headers = [("content-type", "text/html"), header]
            .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        Response {
            status,
            headers: headers.into_iter().collect(),
            chunks: wire.chunks(10_000).map(Bytes::copy_from_slice).collect(),
            digest: xxh3_64(wire),
            gap: None,
        }
    }

    fn answer(known: &KnownBodies, status: u16, wire: &[u8], header: (&str, &str)) -> Answer {
        known.answer(
            response(status, wire, header),
            "https://shop.example/".parse().unwrap(),
            1 << 20,
        )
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
    fn one_block_page_that_is_read_tells_on_the_rest_of_its_length() {
        let (known, wall) =
            (KnownBodies::new(), "<title>Access denied</title><h1>Access denied</h1>");
        let (page, other) = ("<p>We sell lamps.</p>", ("x-id", "1"));
        let may_be = |body: &str| known.may_be_a_block_page(&response(200, body.as_bytes(), other));
        assert_eq!([page, wall].map(may_be), [None, None]);
        for body in [page, wall, &"a".repeat(wall.len())] {
            answer(&known, 200, body.as_bytes(), other);
        }
        assert_eq!([page, wall].map(may_be), [Some(false), Some(true)]);
    }

    #[test]
    fn only_ids_of_one_length_may_differ() {
        let of = |word: &str| hash_without_ids(0, format!("<p id={word}>Hi {word}").as_bytes());
        assert_eq!(of("0123456789abcdef"), of("f_e-dcba98765432"));
        assert_ne!(of("0123456789abcdef"), of("0123456789abcdef0"));
        assert_ne!(of("0123456789abcde"), of("1123456789abcde"));
        assert_ne!(of("access-is-granted"), of("access-is-refused"));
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
