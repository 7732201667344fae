//! Language tags (BCP 47), and whether a list of words can speak for a text.

use whatlang::{Detector, Lang};

use super::LazyRegex;
use super::words::clip;

/// How much of a text is read to tell its language.
pub const SAMPLE_BYTES: usize = 2048;
/// With fewer, names and jargon decide.
const LEAST_LATIN_LETTERS: usize = 60;
const LEAST_OTHER_LETTERS: usize = 4;
#[rustfmt::skip]
const COMMON: [(&str, Lang); 13] = [
    ("en", Lang::Eng), ("de", Lang::Deu), ("fr", Lang::Fra), ("es", Lang::Spa), ("it", Lang::Ita),
    ("pt", Lang::Por), ("nl", Lang::Nld), ("pl", Lang::Pol), ("ru", Lang::Rus), ("tr", Lang::Tur),
    ("ja", Lang::Jpn), ("zh", Lang::Cmn), ("ko", Lang::Kor),
];

#[rustfmt::skip]
const IN_LATIN_LETTERS: [(&str, Lang); 22] = [
    ("en", Lang::Eng), ("de", Lang::Deu), ("fr", Lang::Fra), ("es", Lang::Spa), ("it", Lang::Ita),
    ("pt", Lang::Por), ("nl", Lang::Nld), ("pl", Lang::Pol), ("tr", Lang::Tur), ("sv", Lang::Swe),
    ("da", Lang::Dan), ("nb", Lang::Nob), ("no", Lang::Nob), ("fi", Lang::Fin), ("cs", Lang::Ces),
    ("sk", Lang::Slk), ("hu", Lang::Hun), ("ro", Lang::Ron), ("hr", Lang::Hrv), ("id", Lang::Ind),
    ("vi", Lang::Vie), ("ca", Lang::Cat),
];

/// Too close for a guess to tell apart.
const ALIKE: [&[Lang]; 3] =
    [&[Lang::Dan, Lang::Nob, Lang::Swe], &[Lang::Ces, Lang::Slk], &[Lang::Spa, Lang::Cat]];

/// RFC 5646 section 2.1, less the primary subtags of four to eight letters: none is registered,
/// and they would admit `english`.
static TAG: LazyRegex = LazyRegex::new(
    r"(?x) ^ (
            [a-z]{2,3} (-[a-z]{3}){0,3}
            (-[a-z]{4})?
            (-([a-z]{2} | [0-9]{3}))?
            (-([a-z0-9]{5,8} | [0-9][a-z0-9]{3}))*
            (-[0-9a-wyz] (-[a-z0-9]{2,8})+)*
            (-x (-[a-z0-9]{1,8})+)?
          | x (-[a-z0-9]{1,8})+
        ) $",
);

/// Whether a tag has the shape of one. Its subtags are not looked up in the registry.
pub fn is_well_formed(tag: &str) -> bool {
    TAG.is_match(&tag.to_ascii_lowercase())
}

/// The `pt` of `pt-BR`, in lower case. None for a tag that names no language of two letters.
pub fn primary(tag: &str) -> Option<String> {
    tag.split(['-', '_']).next().filter(|it| it.len() == 2).map(str::to_ascii_lowercase)
}

/// Whether a tag names a language that is known to be written in Latin letters, and no script.
pub fn implies_latin(tag: &str) -> bool {
    primary(tag).is_some_and(|it| IN_LATIN_LETTERS.iter().any(|(known, _)| *known == it))
        && tag.split('-').all(|subtag| subtag.len() != 4)
}

/// The English name of the language of Latin letters that every passage is plainly in, if that is
/// not the one that `tag` names. Names and jargon mislead a guess, so one passage in doubt rules it out.
pub fn other_than(tag: &str, passages: &[String]) -> Option<&'static str> {
    let primary = primary(tag).filter(|_| implies_latin(tag))?;
    let (_, declared) = *IN_LATIN_LETTERS.iter().find(|(known, _)| *known == primary)?;
    let found = whatlang::detect(passages.first()?).filter(whatlang::Info::is_reliable)?.lang();
    let rivals = Detector::with_allowlist(vec![declared, found]);
    let is_plain = |text: &String| {
        rivals.detect(text).is_some_and(|it| it.lang() == found && it.is_reliable())
    };
    let is_known = IN_LATIN_LETTERS.iter().any(|(_, language)| *language == found);
    let are_alike = ALIKE.iter().any(|group| group.contains(&declared) && group.contains(&found));
    (found != declared && is_known && !are_alike && passages.iter().all(is_plain))
        .then(|| found.eng_name())
}

/// Of a letter.
pub fn is_latin(letter: &char) -> bool {
    matches!(letter, ..'\u{370}' | '\u{1e00}'..'\u{1f00}')
}

/// The languages that a list of words has. In any other, not finding a word proves nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vocabulary {
    English,
    /// Thirteen of the web's commonest.
    Common,
}

impl Vocabulary {
    pub fn covers_tag(self, tag: &str) -> bool {
        primary(tag).is_none_or(|it| self.languages().iter().any(|(known, _)| *known == it))
    }

    /// True also of a text that is too short to tell.
    pub fn covers_text(self, text: &str) -> bool {
        let text = clip(text, SAMPLE_BYTES);
        let letters = || text.chars().filter(|it| it.is_alphabetic());
        let (all, other) = (letters().count(), letters().filter(|it| !is_latin(it)).count());
        // Commands and product names are in Latin letters in any language.
        let sample: String = if other >= LEAST_OTHER_LETTERS && other * 5 >= all {
            text.chars().filter(|it| !it.is_ascii_alphabetic()).collect()
        } else if all >= LEAST_LATIN_LETTERS {
            text.into()
        } else {
            return true;
        };
        let known = self.languages().iter().map(|(_, language)| *language);
        let likeliest = whatlang::detect_lang(&sample);
        let Some(found) = likeliest.filter(|it| known.clone().all(|known| known != *it)) else {
            return true;
        };
        // Whether it is Danish or Norwegian may be in doubt, and does not matter.
        let rivals = Detector::with_allowlist(known.chain([found]).collect());
        let is_plain =
            |it: whatlang::Info| it.is_reliable() || self == Self::English && other * 5 >= all;
        !rivals.detect(&sample).is_some_and(is_plain)
    }

    fn languages(self) -> &'static [(&'static str, Lang)] {
        match self {
            Self::English => &COMMON[..1],
            Self::Common => &COMMON,
        }
    }
}
