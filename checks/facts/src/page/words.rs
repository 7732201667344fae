//! Characters and words, in scripts with and without spaces.

use super::SEAM;

/// Chinese, Japanese, Thai, Lao, Burmese and Khmer, which put no spaces between words.
pub fn is_unspaced(character: char) -> bool {
    matches!(character,
        '\u{0e00}'..='\u{0eff}'
        | '\u{1000}'..='\u{109f}'
        | '\u{1780}'..='\u{17ff}'
        | '\u{3040}'..='\u{30ff}'
        | '\u{3400}'..='\u{9fff}'
        | '\u{f900}'..='\u{faff}'
        | '\u{ff66}'..='\u{ff9f}'
        | '\u{20000}'..='\u{3ffff}')
        && character.is_alphanumeric()
}

/// Soft hyphens, zero-width spaces and direction marks, which only guide the typesetter.
fn is_typesetting(character: char) -> bool {
    matches!(character, '\0' | '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' | SEAM)
}

pub fn count(text: &str) -> usize {
    let (mut spaced, mut unspaced) = (0, 0_usize);
    let mut in_word = false;
    for character in text.chars() {
        if is_unspaced(character) {
            unspaced += 1;
            in_word = false;
        } else if character.is_alphanumeric() {
            spaced += usize::from(!in_word);
            in_word = true;
        } else if character == ' ' {
            in_word = false;
        }
    }
    spaced + unspaced.div_ceil(2)
}

/// Appends `text` with each run of white space as one space. Says whether it held anything else.
pub fn append(line: &mut String, text: &str) -> bool {
    let mut has_content = false;
    for character in text.chars() {
        if character.is_whitespace() {
            if !line.is_empty() && !line.trim_end_matches(SEAM).ends_with(' ') {
                line.push(' ');
            }
        } else if !is_typesetting(character) {
            line.push(character);
            has_content = true;
        }
    }
    has_content
}

pub fn append_seam(line: &mut String) {
    if !line.is_empty() && !line.trim_end_matches(' ').ends_with(SEAM) {
        line.push(SEAM);
    }
}

/// `text` on one line, as a reader sees it.
pub fn squeeze(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    append(&mut line, text);
    line.truncate(line.trim_end().len());
    line
}
