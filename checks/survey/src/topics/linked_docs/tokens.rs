//! How many tokens a page's text takes, without a vocabulary to load.

use crawlsight_facts::Page;
use crawlsight_facts::page::{Layer, SEAM, words};

/// An estimate for OpenAI's `o200k_base`, from the lengths and scripts of the words.
pub fn estimated_tokens(page: &Page) -> usize {
    let readable =
        page.blocks.iter().filter(|it| matches!(it.zone.layer, Layer::Body | Layer::Noscript));
    readable.map(|block| of_text(&block.text)).sum::<f64>() as usize
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Latin,
    OtherLetter,
    /// Chinese, Japanese, Korean and the like, at about a token a character.
    Dense,
    Digit,
    Mark,
    Space,
}

fn of_text(text: &str) -> f64 {
    let (mut tokens, mut run) = (0.0, (Class::Space, 0.0));
    for character in text.chars().filter(|it| *it != SEAM).chain([' ']) {
        let class = match character {
            '\u{ac00}'..='\u{d7af}' => Class::Dense,
            _ if words::is_unspaced(character) => Class::Dense,
            _ if character.is_whitespace() => Class::Space,
            _ if character.is_numeric() => Class::Digit,
            ..='\u{24f}' if character.is_alphabetic() => Class::Latin,
            _ if character.is_alphabetic() => Class::OtherLetter,
            _ => Class::Mark,
        };
        if class != run.0 {
            tokens += of_run(run.0, run.1);
            run = (class, 0.0);
        }
        tokens += match class {
            // Accents and inner capitals break a word up.
            Class::Latin | Class::Mark if !character.is_ascii() => 0.6,
            Class::Latin if character.is_uppercase() && run.1 > 0.0 => 0.15,
            _ => 0.0,
        };
        run.1 += 1.0;
    }
    tokens + 0.7
}

fn of_run(class: Class, length: f64) -> f64 {
    match class {
        Class::Latin => 1.0 + (length - 6.0).max(0.0) * 0.18,
        Class::OtherLetter => (length * 0.34).max(1.0),
        Class::Dense => length * 0.85,
        Class::Digit => (length / 3.0).ceil() + 0.4,
        Class::Mark => (length * 0.5).max(0.85),
        Class::Space => 0.0,
    }
}
