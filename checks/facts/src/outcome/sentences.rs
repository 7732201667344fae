//! Text reduced to what fingerprints match: lower-case words, one sentence a line.

/// Words in lower case with single spaces. Apostrophes vanish, so "don't" is `dont`.
pub(super) fn words(text: &str) -> String {
    let lower = text.to_lowercase().replace(['\'', '’', '\u{ad}', '\u{200b}'], "");
    let words = lower.split(|mark: char| !mark.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

/// The sentences of `text`, which has a line for each block. What it quotes is left out: an
/// article puts a block page's words in quotation marks, and the block page does not.
pub(super) fn spoken(text: &str) -> Vec<String> {
    text.lines()
        .flat_map(|block| {
            let unquoted = without_quotations(block).replace(" - ", "|").replace(" — ", "|");
            let sentences =
                unquoted.split(['!', '?', '|', '…', '。']).flat_map(|run| run.split(". "));
            sentences.map(words).collect::<Vec<_>>()
        })
        .filter(|sentence| !sentence.is_empty())
        .collect()
}

/// The parts of a title such as "Access denied | Acme". None when a part is long enough to be a
/// headline of its own, as in "Access denied - how we fixed our bucket policy".
pub(super) fn title_parts(title: &str) -> Vec<String> {
    let title = without_quotations(title).replace(" - ", "|");
    let parts: Vec<String> =
        title.split(['|', '–', '—', '·', '•']).map(words).filter(|part| !part.is_empty()).collect();
    let long_parts = parts.iter().skip(1).filter(|part| part.split(' ').count() > 3).count();
    if long_parts > 0 { Vec::new() } else { parts }
}

/// Stands for quoted text, so that what follows a quotation does not start a sentence.
pub(super) const QUOTATION: &str = " quotation ";

fn without_quotations(block: &str) -> String {
    let mut kept = String::with_capacity(block.len());
    let (mut closer, mut previous) = (None, ' ');
    let mut characters = block.chars().peekable();
    while let Some(character) = characters.next() {
        let in_word = characters.peek().is_some_and(|next| next.is_alphanumeric());
        match closer {
            Some(mark) if character == mark && !in_word => closer = None,
            Some(_) => {}
            None => {
                closer = closer_of(character).filter(|_| !previous.is_alphanumeric());
                if closer.is_some() { kept.push_str(QUOTATION) } else { kept.push(character) }
            }
        }
        previous = character;
    }
    kept
}

fn closer_of(opener: char) -> Option<char> {
    match opener {
        '"' | '\'' | '`' => Some(opener),
        '“' => Some('”'),
        '‘' => Some('’'),
        '„' => Some('“'),
        '«' => Some('»'),
        '「' => Some('」'),
        _ => None,
    }
}
