//! The bodies that were found to be no block page. Looking for one is most of what reading a
//! request costs, and most pages are fetched again unchanged.

use std::sync::atomic::{AtomicU64, Ordering};

use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::{Answer, Capture, Gap, Reply, Treatment};
use http::header::CONTENT_TYPE;
use url::Url;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::model::observation::{Observed, Response};

const SLOTS: usize = 8192;

/// Each body has one slot, and takes it from whichever was there.
pub struct KnownBodies(Box<[AtomicU64]>);

impl KnownBodies {
    pub fn new() -> Self {
        Self((0..SLOTS).map(|_| AtomicU64::new(0)).collect())
    }

    pub fn decode(&self, response: Observed, url: &Url, max_body: usize) -> Answer {
        match response {
            Observed::Status(answer) => *answer,
            Observed::Captured(response, _held) => {
                self.answer(response.map(|Response { status, headers, chunks, gap }| {
                    let wire = Capture { bytes: chunks.concat().into(), gap };
                    Reply::within(max_body, url.clone(), status, headers, wire)
                }))
            }
        }
    }

    /// Gives what [`Answer::new`] would.
    fn answer(&self, reply: Result<Reply, Gap>) -> Answer {
        let reply = match reply {
            Ok(reply) if reply.status == 200 && reply.body().is_ok() => reply,
            other => return Answer::new(other),
        };
        let content_type = reply.header(CONTENT_TYPE).unwrap_or_default();
        let parts = [reply.url.as_str(), content_type];
        let key =
            parts.iter().fold(reply.digest(), |key, part| xxh3_64_with_seed(part.as_bytes(), key));
        let slot = &self.0[key as usize % SLOTS];
        if slot.load(Ordering::Relaxed) == key {
            // A header alone can mark a challenge.
            let nothing = Capture { bytes: Default::default(), gap: None };
            let head =
                Answer::new(Ok(Reply::new(reply.url.clone(), 200, reply.headers.clone(), nothing)));
            if head.is_admitted() {
                return Answer { reply: Ok(reply.into()), ..head };
            }
        }
        let answer = Answer::new(Ok(reply));
        if matches!(answer.treatment, Treatment::Admitted(Outcome::Served)) {
            slot.store(key, Ordering::Relaxed);
        }
        answer
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_came_before_changes_no_answer() {
        let (page, wall) = (
            "<h1>Lamps</h1><p>We sell lamps.</p>",
            "<title>Access denied</title><h1>Access denied</h1>",
        );
        let replies = [
            (200, page, "x-id"),
            (200, page, "cf-mitigated"),
            (403, page, "x-id"),
            (200, wall, "x-id"),
        ];
        let reply = |(status, body, header): (u16, &'static str, &str)| {
            let headers = [("content-type", "text/html"), (header, "challenge")];
            let headers =
                headers.map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
            let (url, body) = (
                "https://shop.example/".parse().unwrap(),
                Capture { bytes: body.into(), gap: None },
            );
            Ok(Reply::new(url, status, headers.into_iter().collect(), body))
        };
        let known = KnownBodies::new();
        for _ in 0..2 {
            let outcomes = replies.map(|it| known.answer(reply(it)).outcome());
            assert_eq!(
                outcomes,
                [Outcome::Served, Outcome::Challenged, Outcome::Blocked, Outcome::Blocked]
            );
        }
        assert_eq!(known.answer(reply(replies[0])).reply.unwrap().body().unwrap(), page);
    }
}
