//! Which of the blocks that only people get are no part of the main text, though they stand in it.
//!
//! Placeholders, consent notices and adverts come under any name. They are short, and have a box of
//! their own, follow the text with a link, or speak of the page's own workings.

use std::collections::HashSet;
use std::ops::Range;

use super::items::Items;
use crate::page::{Part, Zone, words};
use crate::text::LazyRegex;

const MAX_BRIEF_WORDS: usize = 50;
/// Of the main text, for all the losses together.
const MAX_BRIEF_PERCENT: usize = 20;
/// A longer text may only happen to hold a link.
const MAX_PROMPT_WORDS: usize = 35;
/// So few words that make no sentence are little on any page.
const MAX_CAPTION_WORDS: usize = 8;

/// Loading, scripts, cookies, adverts, meters and signing in. Of text in lower case.
static WORKINGS: LazyRegex = LazyRegex::new(
    "javascript|(?:we|site) uses? cookies|accept[a-z ]* cookies|cookie settings|ad.?block|advertisement|your (?:browser|device)|our (?:[0-9]+ )?partners|(?:sign|log) ?in to\
     |free (?:articles?|stor(?:y|ies))(?:[ .,!]|$)|(?:articles?|stor(?:y|ies)) (?:left|remaining) this\
     |(?:kostenlose|gratis|freie)n?[ -]artikel|articles? (?:gratuit|offert)|art[íi](?:culo|go|col[oi])s? gr[aá]t|darmow\\pL+ artyku\
     |бесплатн\\pL+ стат|ücretsiz (?:makale|haber)|無料(?:の|で読める)?記事|免[费費]文章|무료 기사\
     |(?:^|is |are )(?:loading|fetching)|being (?:loaded|fetched)|please wait|hang on|(?:one|just a) moment(?:[ .,!]|$)\
     |(?:wird|werden) geladen|bitte warten|chargement|patient(?:ez|er)|cargando|carregando|aguarde|caricamento|attendere\
     |even geduld|ładowani|czekaj|загружа|подождите|yükleniyor|bekleyin|ladataan|haetaan|odota hetki\
     |laddar|hämtar|ögonblick|indlæser|øjeblik|øyeblikk|načít|betöltés|読み込|お待ち|加载|載入|请稍|請稍|로딩|잠시만",
);

/// What a link in the midst of a text asks of its reader. Of text in lower case.
static INVITATION: LazyRegex = LazyRegex::new(
    "newsletter|subscribe|sign up|become a member|abonn|abbon|suscr[ií]b|bolet[ií][nm]|assine|iscriviti|nieuwsbrief\
     |infolettre|zapisz się|prenumer|подпи[шс]\\pL+сь|рассылк|abone|bülten|購読|メルマガ|订阅|訂閱|구독|뉴스레터",
);

/// A block of the main text.
#[derive(Debug)]
pub struct Extent {
    pub passages: Range<usize>,
    pub zone: Zone,
}

/// The passages of each short run of wholly lost blocks that is not the text's own prose.
pub fn brief(copy: &Items, is_lost: impl Fn(usize) -> bool) -> HashSet<usize> {
    let is_gone = |block: &Extent| block.passages.clone().all(&is_lost);
    let runs: Vec<_> =
        copy.main_text.split(|it| !is_gone(it)).filter(|it| !it.is_empty()).collect();
    if runs.is_empty() {
        return HashSet::new();
    }
    let kept: Vec<_> = copy.main_text.iter().filter(|it| !is_gone(it)).collect();
    let text = MainText {
        copy,
        containers: kept.iter().map(|it| it.zone.container).collect(),
        span: kept
            .first()
            .zip(kept.last())
            .map_or(0..0, |(first, last)| first.passages.start..last.passages.end),
    };
    let lost: usize = runs.iter().map(|run| text.words(run)).sum();
    let is_small_share = lost * 100 <= text.words(&copy.main_text) * MAX_BRIEF_PERCENT;
    let is_brief = |run: &&[Extent]| match is_small_share {
        true => text.words(run) <= MAX_BRIEF_WORDS && !text.owns(run),
        false => lost <= MAX_CAPTION_WORDS && !text.sentences(run).any(words::is_sentence),
    };
    let untitled = runs.into_iter().filter(|run| !run.iter().any(|block| block.zone.heading));
    untitled.filter(is_brief).flatten().flat_map(|block| block.passages.clone()).collect()
}

struct MainText<'a> {
    copy: &'a Items,
    /// Those that hold text which both sides get.
    containers: HashSet<u32>,
    /// From the first such passage to the last.
    span: Range<usize>,
}

impl MainText<'_> {
    fn sentences(&self, blocks: &[Extent]) -> impl Iterator<Item = &str> {
        let passages = blocks.iter().flat_map(|block| &self.copy.passages[block.passages.clone()]);
        passages.map(|passage| passage.text.as_str())
    }

    fn words(&self, blocks: &[Extent]) -> usize {
        self.sentences(blocks).map(words::count).sum()
    }

    fn owns(&self, run: &[Extent]) -> bool {
        let is_same_box = |one: &Extent, next: &Extent| one.zone.container == next.zone.container;
        run.chunk_by(is_same_box).any(|blocks| {
            let zone = blocks[0].zone;
            let is_placed =
                zone.main || zone.article > 0 || self.span.contains(&blocks[0].passages.start);
            let is_among_text = self.containers.contains(&zone.container);
            let is_a_prompt =
                self.words(blocks) <= MAX_PROMPT_WORDS && blocks.iter().any(|it| it.zone.has_link);
            let invites =
                || self.sentences(blocks).any(|it| INVITATION.is_match(&it.to_lowercase()));
            let is_a_plug = is_a_prompt && (blocks[0].passages.start >= self.span.end || invites());
            let is_an_article = zone.article > 0 && zone.container == zone.article;
            let is_text = zone.part == Part::Warning
                || is_an_article && !is_among_text && zone.paragraph && !is_a_prompt
                || is_among_text && (zone.paragraph || is_placed) && !is_a_plug;
            is_text && self.is_prose(blocks)
        })
    }

    fn is_prose(&self, blocks: &[Extent]) -> bool {
        let unlinked = || blocks.chunks(1).filter(|block| !block[0].zone.linked);
        let has_a_sentence = unlinked().any(|it| self.sentences(it).any(words::is_sentence));
        (has_a_sentence || unlinked().map(|it| self.words(it)).sum::<usize>() > MAX_CAPTION_WORDS)
            && !self.sentences(blocks).any(|it| WORKINGS.is_match(&it.to_lowercase()))
    }
}
