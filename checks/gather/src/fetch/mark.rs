//! The mark on crawlsight's own fetches. It is signed, and holds for one path at one time.

use std::fmt;
use std::time::{SystemTime, UNIX_EPOCH};

use http::HeaderName;
use percent_encoding::percent_decode;
use ring::hmac;

use crate::fetch::personas::BORROWED_NAME_MARK;

/// Every fetch has it.
pub const MARK_HEADER: HeaderName = HeaderName::from_static("x-crawlsight");
/// Some logs encode a path twice.
const MAX_ENCODINGS: usize = 3;
/// The hex digits of the destination, the time, the nonce and the signature.
const DIGITS: [usize; 4] = [1, 9, 12, 16];

/// The secret that marks are signed with.
#[derive(Clone)]
pub struct MarkKey {
    secret: [u8; 32],
    key: hmac::Key,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Mark {
    /// In seconds since 1970.
    pub made_at: u64,
    /// The fetch went straight to the origin, and so never passes a proxy.
    pub is_for_origin: bool,
    nonce: u64,
    signature: u64,
}

impl MarkKey {
    pub fn new(secret: [u8; 32]) -> Self {
        Self { secret, key: hmac::Key::new(hmac::HMAC_SHA256, &secret) }
    }

    /// For fetches that nobody will have to recognise.
    pub fn random() -> Self {
        Self::new(rand::random())
    }

    pub fn secret(&self) -> [u8; 32] {
        self.secret
    }

    pub fn mark(&self, path: &str, is_for_origin: bool, at: SystemTime) -> Mark {
        let made_at = at.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        let nonce = rand::random::<u64>() >> 16;
        let mark = Mark { made_at, is_for_origin, nonce, signature: 0 };
        Mark { signature: self.signature(&mark, path), ..mark }
    }

    /// Whether this key made `mark` for the path of `target`.
    pub fn made(&self, mark: &Mark, target: &str) -> bool {
        self.signature(mark, target) == mark.signature
    }

    /// The query is left out, as it is from some logs.
    fn signature(&self, mark: &Mark, target: &str) -> u64 {
        let mut path = target.split('?').next().unwrap_or_default().as_bytes().to_vec();
        for _ in 0..MAX_ENCODINGS {
            path = percent_decode(&path).collect();
        }
        let mut signing = hmac::Context::with_key(&self.key);
        for number in [mark.is_for_origin.into(), mark.made_at, mark.nonce] {
            signing.update(&number.to_be_bytes());
        }
        signing.update(&path);
        signing.sign().as_ref().first_chunk().copied().map_or(0, u64::from_be_bytes)
    }
}

impl PartialEq for MarkKey {
    fn eq(&self, other: &Self) -> bool {
        self.secret == other.secret
    }
}

impl Mark {
    pub fn parse(text: &str) -> Option<Self> {
        let mut rest = text;
        let [destination, made_at, nonce, signature] = DIGITS.map(|digits| {
            let number;
            (number, rest) = rest.split_at_checked(digits)?;
            u64::from_str_radix(number, 16).ok()
        });
        let is_for_origin = destination? == 1;
        Some(Self { made_at: made_at?, is_for_origin, nonce: nonce?, signature: signature? })
    }

    /// The mark that ends the User-Agent of a fetch under an agent's name.
    pub fn in_user_agent(user_agent: &str) -> Option<Self> {
        Self::parse(user_agent.rsplit_once(BORROWED_NAME_MARK)?.1.split_once('.')?.1)
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let numbers = [self.is_for_origin.into(), self.made_at, self.nonce, self.signature];
        let mut parts = numbers.into_iter().zip(DIGITS);
        parts.try_for_each(|(number, digits)| write!(out, "{number:0digits$x}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_holds_for_its_own_key_and_path_alone() {
        let key = MarkKey::new([1; 32]);
        let mark = key.mark("/th%C3%A9", true, SystemTime::now());
        assert_eq!(Mark::in_user_agent(&format!("GPTBot csight/3.{mark}")), Some(mark));
        for logged in ["/th%C3%A9", "/th%c3%a9?a=1", "/th%25C3%25A9", "/thé"] {
            assert!(key.made(&mark, logged), "{logged}");
        }
        assert!(!key.made(&mark, "/private"));
        assert!(!MarkKey::new([2; 32]).made(&mark, "/thé"));
        assert!(!key.made(&Mark { made_at: mark.made_at + 1, ..mark }, "/thé"));
        assert!(!key.made(&Mark { is_for_origin: false, ..mark }, "/thé"));
    }

    #[test]
    fn other_text_is_no_mark() {
        for text in ["", "x", "0.1.0", &"é".repeat(19), &"g".repeat(38)] {
            assert_eq!(Mark::parse(text), None);
        }
    }
}
