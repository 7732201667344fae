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
    if text.is_ascii() {
        let words = text.as_bytes().split(|byte| *byte == b' ');
        return words.filter(|word| word.iter().any(u8::is_ascii_alphanumeric)).count();
    }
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

/// Whether text ends as a sentence does.
pub fn is_sentence(text: &str) -> bool {
    let text = text.trim_end_matches([' ', SEAM, '"', '”', '’', '»', ')', '」']);
    text.ends_with(['.', '!', '?', '。', '！', '？', '।', '؟']) && !text.ends_with("..")
}

/// Whether text is a run of words, as against a label, a list of keywords or code.
pub fn is_prose(text: &str) -> bool {
    let is_code = |part: &&str| part.contains(['=', '{', '}', '<', '>', '_', '/', '\\', '$', '@']);
    let is_word = |part: &&str| !is_code(part) && part.contains(char::is_alphabetic);
    let words: usize = text.split(' ').filter(is_word).map(count).sum();
    let others = text.split(' ').filter(is_code).count() + text.matches([',', ';']).count();
    words >= if is_sentence(text) { 3 } else { 4 } && words > 2 * others
}

/// Appends `text` with each run of white space as one space. Says whether it held anything else.
pub fn append(line: &mut String, text: &str) -> bool {
    let mut has_content = false;
    let mut rest = text;
    loop {
        let (run, after) = rest.split_at(plain_length(rest.as_bytes()));
        line.push_str(run);
        has_content |= !run.is_empty();
        let mut characters = after.chars();
        let Some(character) = characters.next() else { return has_content };
        rest = characters.as_str();
        if character.is_whitespace() {
            if !line.is_empty() && !ends_with(line, ' ', SEAM) {
                line.push(' ');
            }
            rest = rest.trim_ascii_start();
        } else if !is_typesetting(character) {
            line.push(character);
            has_content = true;
        }
    }
}

/// How much of `text` can be copied as it is: words, with one space between them.
#[inline]
fn plain_length(text: &[u8]) -> usize {
    // Every other space and typesetting character begins with one of these bytes.
    let is_plain = |byte: u8| (byte > b' ') & !matches!(byte, 0xc2 | 0xe1..=0xe3 | 0xef);
    let is_kept = |byte: u8, next: u8| is_plain(byte) | ((byte == b' ') & is_plain(next));
    if !text.first().is_some_and(|first| is_plain(*first)) {
        return 0;
    }
    let mut length = 0;
    // With no branch inside, this takes sixteen bytes in a few instructions.
    while let Some(block) = text[length..].first_chunk::<17>()
        && (0..16).fold(true, |all, at| all & is_kept(block[at], block[at + 1]))
    {
        length += 16;
    }
    while let Some(byte) = text.get(length)
        && is_kept(*byte, text.get(length + 1).copied().unwrap_or_default())
    {
        length += 1;
    }
    length
}

/// Both characters are ASCII.
#[inline]
fn ends_with(line: &str, wanted: char, ignored: char) -> bool {
    line.bytes().map(char::from).rfind(|last| *last != ignored) == Some(wanted)
}

pub fn append_seam(line: &mut String) {
    if !line.is_empty() && !ends_with(line, SEAM, ' ') {
        line.push(SEAM);
    }
}

/// `text` on one line, as a reader sees it.
pub fn squeeze(text: &str) -> String {
    if plain_length(text.as_bytes()) == text.len() {
        return text.to_owned();
    }
    let mut line = String::with_capacity(text.len());
    append(&mut line, text);
    line.truncate(line.trim_end().len());
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_spaces_and_typesetting_change_wherever_they_stand() {
        let specials = ('\0'..=char::MAX).filter(|it| it.is_whitespace() || is_typesetting(*it));
        for special in specials.chain(['a', '\u{1}', '©', 'é', '€', 'あ', '語', '！']) {
            for before in 0..20 {
                let text = format!(
                    "{} {special}b{special}{special}c {}",
                    "a".repeat(before),
                    "d".repeat(20)
                );
                let kept = text.replace(is_typesetting, "");
                assert_eq!(squeeze(&text), kept.split_whitespace().collect::<Vec<_>>().join(" "));
            }
        }
    }
}
