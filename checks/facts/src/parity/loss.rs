//! Which of the blocks that only people get are too little to be a part of the main text.
//!
//! Placeholders, consent notices and adverts come under any name, and are short.

use std::collections::HashSet;
use std::ops::Range;

use super::items::Items;
use crate::page::words;

const MAX_BRIEF_WORDS: usize = 50;
/// Of the main text, for all the losses together.
const MAX_BRIEF_PERCENT: usize = 20;
/// So few words that make no sentence are little on any page.
const MAX_CAPTION_WORDS: usize = 8;

/// A block of the main text.
#[derive(Debug)]
pub struct Extent {
    pub passages: Range<usize>,
    pub is_heading: bool,
}

/// The passages of each short run of wholly lost blocks that has no heading.
pub fn brief(copy: &Items, is_lost: impl Fn(usize) -> bool) -> HashSet<usize> {
    let passages = |blocks: &[Extent]| -> Vec<usize> {
        blocks.iter().flat_map(|block| block.passages.clone()).collect()
    };
    let text = |passage: &usize| copy.passages[*passage].text.as_str();
    let count = |passages: &[usize]| passages.iter().map(text).map(words::count).sum::<usize>();
    let runs = copy.main_text.split(|block| !block.passages.clone().all(&is_lost));
    let runs: Vec<_> = runs.filter(|run| !run.is_empty()).collect();
    if runs.is_empty() {
        return HashSet::new();
    }
    let lost: usize = runs.iter().map(|run| count(&passages(run))).sum();
    let is_small_share = lost * 100 <= count(&passages(&copy.main_text)) * MAX_BRIEF_PERCENT;
    let is_brief = |run: &Vec<usize>| match is_small_share {
        true => count(run) <= MAX_BRIEF_WORDS,
        false => lost <= MAX_CAPTION_WORDS && !run.iter().map(text).any(words::is_sentence),
    };
    let untitled = runs.into_iter().filter(|run| !run.iter().any(|block| block.is_heading));
    untitled.map(passages).filter(is_brief).flatten().collect()
}
