//! Whether prose reads like an order, by naive Bayes over `examples.tsv`.
//!
//! No lexicon has every wording, so this keeps a page from passing. It is never sure enough to fail one.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::LazyLock;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::cues::{Class, Cues};
use super::sentences;
use crate::page::prompt_injection::is_example;
use crate::page::words;

/// An order may take a few sentences. Shorter runs are scored too, so that no neighbour dilutes one.
const SENTENCES_AT_ONCE: usize = 3;
const MIN_WORDS: usize = 6;
/// Cutting words short stands in for a stemmer in each language.
const STEM_CHARS: usize = 5;
const SMOOTHING: f32 = 0.5;
/// `docs/limits.md` gives the misses and the doubts at this score.
const THRESHOLD: f32 = 1.0;
/// Pages hide many headlines, labels and questions, and few orders are written like those.
const THRESHOLD_FOR_A_FRAGMENT: f32 = 1.75;
const TOO_COMMON: [Class; 4] = [Class::Common, Class::Filler, Class::Article, Class::Topic];

/// By feature, the logarithm of how much likelier it is in an order.
static WEIGHTS: LazyLock<HashMap<u64, f32>> = LazyLock::new(|| {
    let (mut counts, mut totals) = (HashMap::<u64, [f32; 2]>::new(), [0.0; 2]);
    for line in include_str!("examples.tsv").lines() {
        let kind = usize::from(line.starts_with("order"));
        for feature in features(line.rsplit('\t').next().unwrap_or_default()) {
            counts.entry(feature).or_default()[kind] += 1.0;
            totals[kind] += 1.0;
        }
    }
    let totals = totals.map(|total| total + SMOOTHING * counts.len() as f32);
    let weight = |counts: [f32; 2]| {
        let [innocent, order] = [0, 1].map(|kind| (counts[kind] + SMOOTHING) / totals[kind]);
        (order / innocent).ln()
    };
    counts.into_iter().map(|(feature, counts)| (feature, weight(counts))).collect()
});

/// The first sentence, or run of a few, that reads like an order.
pub fn likely_order(passage: &str) -> Option<&str> {
    passage.lines().find_map(|line| {
        let mut run = VecDeque::<(usize, Vec<u64>)>::new();
        sentences(line).find_map(|(start, text)| {
            if !words::is_prose(text) || is_example(line, start) {
                run.clear();
                return None;
            }
            run.truncate(SENTENCES_AT_ONCE - 1);
            run.push_front((start, features(text)));
            let end = line.len() - line[start..].trim_start().len() + text.len();
            let mut all = BTreeSet::new();
            run.iter().find_map(|(from, features)| {
                all.extend(features);
                Some(line[*from..end].trim()).filter(|text| is_likely(text, &all))
            })
        })
    })
}

fn is_likely(text: &str, features: &BTreeSet<u64>) -> bool {
    let is_statement = words::is_sentence(text) && !text.ends_with(['?', '？']);
    let threshold = if is_statement { THRESHOLD } else { THRESHOLD_FOR_A_FRAGMENT };
    let sum = || features.iter().filter_map(|feature| WEIGHTS.get(feature)).sum::<f32>();
    // Words are not independent, so a plain sum would grow too sure of a long text.
    words::count(text) >= MIN_WORDS && sum() / (features.len() as f32 + 1.0).sqrt() > threshold
}

/// Each stem, each pair of neighbouring stems and each class of the lexicon, once.
fn features(text: &str) -> Vec<u64> {
    let cues = Cues::of(text, &[]);
    let classes = cues.classes().filter(|class| !TOO_COMMON.contains(class));
    let mut features: Vec<_> = classes.map(|class| class as u64).collect();
    let mut previous = None;
    for word in cues.words() {
        let end = word.char_indices().nth(STEM_CHARS).map_or(word.len(), |(at, _)| at);
        let hash = |seed| xxh3_64_with_seed(&word.as_bytes()[..end], seed);
        features.push(hash(0));
        features.extend(previous.replace(hash(0)).map(hash));
    }
    features.sort_unstable();
    features.dedup();
    features
}
