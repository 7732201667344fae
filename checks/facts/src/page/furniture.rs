//! Whether an id or a class names an advert, a consent notice, a dialog or a placeholder.

const MAX_WORD_BYTES: usize = 16;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Naming {
    #[default]
    Other,
    /// It has such a word beside one that may be the page's subject: `cookie-recipe`, `job-ad`.
    Doubtful,
    Furniture,
}

#[derive(Clone, Copy, PartialEq)]
enum Word {
    /// A maker of adverts or consent notices.
    Vendor,
    Furniture,
    /// Furniture, unless the word beside it says otherwise.
    Ambiguous,
    /// A box or a place, which says nothing of what is in it.
    Box,
    /// Starts a class that gives a state, a post's tags, or any component of Adobe's CMS.
    Prefix,
    Other,
}

pub fn naming(label: &str) -> Naming {
    let names = |word| matches!(word, Word::Furniture | Word::Ambiguous);
    let mut words = words(label.as_bytes());
    let Some(first) = words.next() else { return Naming::Other };
    if first == Word::Prefix {
        return if label == "cmp" { Naming::Furniture } else { Naming::Other };
    }
    let (mut before, mut last, mut is_sure) = (Word::Box, first, first == Word::Vendor);
    for word in words {
        is_sure |= word == Word::Vendor || names(last) && (word == Word::Box || names(word));
        (before, last) = (last, word);
    }
    match last {
        // Drupal wraps every page in it.
        _ if label == "dialog-off-canvas-main-canvas" => Naming::Other,
        _ if is_sure || first == Word::Furniture => Naming::Furniture,
        Word::Furniture => Naming::Furniture,
        Word::Ambiguous if before == Word::Box => Naming::Furniture,
        Word::Box if names(first) => Naming::Furniture,
        _ if names(first) || names(last) => Naming::Doubtful,
        _ => Naming::Other,
    }
}

/// Parted by marks and by capitals, less the numbers.
fn words(label: &[u8]) -> impl Iterator<Item = Word> {
    let is_one_word = |one: &u8, next: &u8| {
        one.is_ascii_alphanumeric()
            && next.is_ascii_alphanumeric()
            && !(one.is_ascii_lowercase() && next.is_ascii_uppercase())
    };
    label.chunk_by(is_one_word).filter(|word| word[0].is_ascii_alphabetic()).map(kind_of)
}

#[rustfmt::skip]
fn kind_of(written: &[u8]) -> Word {
    let mut room = [0; MAX_WORD_BYTES];
    let Some(word) = room.get_mut(..written.len()) else { return Word::Other };
    word.iter_mut().zip(written).for_each(|(to, from)| *to = from.to_ascii_lowercase());
    match &*word {
        b"adsbygoogle" | b"adsense" | b"dfp" | b"taboola" | b"outbrain" | b"onetrust" | b"cookiebot"
        | b"didomi" | b"usercentrics" | b"cmp2" | b"cmplz" | b"cmpbox" | b"borlabs" | b"iubenda"
        | b"osano" | b"truste" | b"cky" | b"klaro" | b"axeptio" | b"tarteaucitron" => Word::Vendor,
        b"advert" | b"adverts" | b"advertisement" | b"advertising" | b"adslot" | b"adunit"
        | b"werbung" | b"publicite" | b"publicidad" | b"publicidade" | b"pubblicita" | b"reklama"
        | b"advertentie" | b"sponsored" | b"promo" | b"cookiebar" | b"cookieconsent" | b"consent"
        | b"gdpr" | b"modal" | b"popup" | b"dialog" | b"overlay" | b"newsletter" | b"skeleton"
        | b"placeholder" | b"spinner" => Word::Furniture,
        b"ad" | b"ads" | b"sponsor" | b"cookie" | b"cookies" | b"share" | b"chat" | b"toast" => {
            Word::Ambiguous
        }
        b"slot" | b"unit" | b"container" | b"wrapper" | b"wrap" | b"box" | b"block" | b"area"
        | b"banner" | b"bar" | b"notice" | b"message" | b"widget" | b"label" | b"button"
        | b"buttons" | b"links" | b"icons" | b"form" | b"signup" | b"top" | b"bottom" | b"left"
        | b"right" | b"inline" | b"sticky" | b"gpt" | b"google" | b"social" | b"leaderboard" | b"mpu" => Word::Box,
        b"has" | b"with" | b"no" | b"is" | b"tag" | b"category" | b"cmp" => Word::Prefix,
        _ => Word::Other,
    }
}
