//! The words in names and descriptions.

/// Lower-case words, split at anything but a letter or digit, and where camel case turns.
pub fn words(text: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut last = ' ';
    for character in text.chars().take(2000) {
        // Scripts without spaces have about a word to a character.
        let stands_alone = matches!(character, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{9fff}');
        if !character.is_alphanumeric()
            || stands_alone
            || character.is_uppercase() && last.is_lowercase()
        {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| character.is_alphanumeric()) {
            word.extend(character.to_lowercase());
        }
        last = character;
    }
    words.retain(|word| !word.is_empty());
    words
}

pub fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}
