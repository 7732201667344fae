//! Finding an agent's name in a User-Agent value.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use aho_corasick::{AhoCorasick, AhoCorasickKind, BuildError};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Entry, Purpose, Registry};

/// The most bytes of a value that are searched.
const MAX_SEARCHED: usize = 2048;
/// How far back from a name the start of a URL is looked for.
const MAX_LOOK_BACK: usize = 128;
const NAMELESS_SLOTS: usize = 1024;
/// After these words a bot compares itself with an agent, and does not claim to be it.
const COMPARISONS: [&[u8]; 5] = [b"like", b"not", b"compatible with", b"similar to", b"based on"];

/// Every token and alias, in one automaton.
#[derive(Clone)]
pub(super) struct Names {
    automaton: AhoCorasick,
    /// The index of each pattern's entry.
    owners: Arc<[usize]>,
    /// The values that count only whole, each with the index of its entry.
    exact: Arc<[(String, usize)]>,
    /// Hashes of values that named no agent. Most requests have one of a few browsers' values.
    nameless: Arc<[AtomicU64]>,
    seed: u64,
}

pub(super) struct Found {
    pub entry: usize,
    pub on_users_machine: bool,
}

impl Names {
    pub fn new(entries: &[Entry]) -> Result<Self, BuildError> {
        let pseudo_agents = [Registry::SIGNED_AGENT, Registry::MARKDOWN_CLIENT];
        let (owners, names): (Vec<_>, Vec<_>) = entries
            .iter()
            .enumerate()
            .flat_map(|(index, entry)| {
                entry.aliases.iter().chain([&entry.agent.token]).map(move |name| (index, name))
            })
            .filter(|(_, name)| !pseudo_agents.contains(&name.as_str()))
            .unzip();
        let automaton = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .kind(Some(AhoCorasickKind::DFA))
            .prefilter(false)
            .build(names)?;
        let exact = entries.iter().enumerate().flat_map(|(index, entry)| {
            entry.exact_user_agents.iter().map(move |value| (value.clone(), index))
        });
        let nameless = (0..NAMELESS_SLOTS).map(|_| AtomicU64::new(0)).collect();
        let seed = RandomState::new().hash_one(0);
        Ok(Self { automaton, owners: owners.into(), exact: exact.collect(), nameless, seed })
    }

    /// The longest name that the value claims, and the first of equals.
    pub fn find(&self, value: &[u8], entries: &[Entry]) -> Option<Found> {
        let hash = xxh3_64_with_seed(value, self.seed);
        let slot = &self.nameless[hash as usize % NAMELESS_SLOTS];
        if slot.load(Ordering::Relaxed) == hash {
            return None;
        }
        let found = self.search(value, entries);
        if found.is_none() {
            slot.store(hash, Ordering::Relaxed);
        }
        found
    }

    fn search(&self, value: &[u8], entries: &[Entry]) -> Option<Found> {
        if let Some((_, entry)) = self.exact.iter().find(|(whole, _)| whole.as_bytes() == value) {
            let on_users_machine = entries.get(*entry)?.on_users_machine;
            return Some(Found { entry: *entry, on_users_machine });
        }
        let (_, index, entry) =
            self.claimed(value, entries).min_by_key(|(length, ..)| std::cmp::Reverse(*length))?;
        // Claude Code sends `Claude-User (claude-code/2.1)`. A crawler cannot excuse itself that way.
        let vouches =
            |other: &Entry| other.on_users_machine && other.agent.operator == entry.agent.operator;
        let on_users_machine = entry.on_users_machine
            || (entry.agent.purpose == Purpose::User
                && self.claimed(value, entries).any(|(.., other)| vouches(other)));
        Some(Found { entry: index, on_users_machine })
    }

    /// The length, entry index and entry of each name that the value claims.
    fn claimed<'a>(
        &'a self,
        value: &'a [u8],
        entries: &'a [Entry],
    ) -> impl Iterator<Item = (usize, usize, &'a Entry)> {
        let searched = value.get(..MAX_SEARCHED).unwrap_or(value);
        self.automaton.find_overlapping_iter(searched).filter_map(move |hit| {
            let index = *self.owners.get(hit.pattern().as_usize())?;
            let entry = entries.get(index)?;
            let (before, name, after) =
                (value.get(..hit.start())?, value.get(hit.range())?, value.get(hit.end()..)?);
            let claimed = is_whole_token(before, after)
                // An alias with a slash is itself a piece of a URL.
                && (name.contains(&b'/') || !ends_inside_url(before))
                && !ends_with_comparison(before)
                && (!entry.common_word || stands_as_product(before, after));
            claimed.then_some((name.len(), index, entry))
        })
    }
}

fn is_token_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')
}

/// Not a part of a longer name, a domain, a file name or a mail address.
fn is_whole_token(before: &[u8], after: &[u8]) -> bool {
    let joined_before =
        before.last().is_some_and(|byte| is_token_byte(byte) || matches!(byte, b'.' | b'@'));
    let joined_after = match after {
        [b'.', next, ..] => next.is_ascii_alphabetic(),
        [next, ..] => is_token_byte(next) || *next == b'@',
        [] => false,
    };
    !joined_before && !joined_after
}

fn ends_inside_url(before: &[u8]) -> bool {
    let near = before.get(before.len().saturating_sub(MAX_LOOK_BACK)..).unwrap_or_default();
    let word = near.rsplit(|byte| b" \t;,()".contains(byte)).next().unwrap_or_default();
    // `example.com/` starts a URL, and `Agent/` and `Mozilla/5.0/` do not.
    let has_domain =
        word.windows(2).any(|two| matches!(two, [b'.', next] if next.is_ascii_alphabetic()));
    word.contains(&b'/') && (has_domain || word.windows(3).any(|three| three == b"://"))
}

fn ends_with_comparison(before: &[u8]) -> bool {
    COMPARISONS.iter().any(|words| ends_with_words(before, words))
}

/// First in the value, followed by a version, or straight after `compatible;`.
fn stands_as_product(before: &[u8], after: &[u8]) -> bool {
    before.is_empty() || after.starts_with(b"/") || ends_with_words(before, b"compatible;")
}

fn ends_with_words(text: &[u8], words: &[u8]) -> bool {
    let text = text.trim_ascii_end();
    let Some((head, tail)) =
        text.len().checked_sub(words.len()).and_then(|at| text.split_at_checked(at))
    else {
        return false;
    };
    tail.eq_ignore_ascii_case(words) && !head.last().is_some_and(is_token_byte)
}
