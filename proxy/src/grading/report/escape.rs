//! Keeps a site's words from acting as markup or as commands to a terminal.

use std::fmt::Write;

use crawlsight_facts::text::excerpt;

/// Long enough for a curl line.
const MAX_LINE: usize = 8192;

/// One line that a terminal only shows, of characters that XML allows.
pub fn line(text: &str) -> String {
    excerpt(text, MAX_LINE).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// JSON escapes the lower control characters by itself. This escapes what else acts on a terminal.
pub fn json(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        match character {
            '\u{7f}'..='\u{9f}'
            | '\u{61c}'
            | '\u{200e}'..='\u{200f}'
            | '\u{2028}'..='\u{202e}'
            | '\u{2066}'..='\u{2069}' => {
                write!(escaped, "\\u{:04x}", u32::from(character)).ok();
            }
            _ => escaped.push(character),
        }
    }
    escaped
}

/// A [`line`] as Markdown, for anywhere but a table or the start of a line.
///
/// Forges find mentions, references and links after they have read backslashes, and leave only
/// code alone. So whatever is not an ordinary word goes into a code span.
pub fn markdown(line: &str) -> String {
    let words: Vec<&str> = line.split(' ').collect();
    let runs = words.chunk_by(|one, next| is_ordinary(one) == is_ordinary(next)).map(|run| {
        let text = run.join(" ");
        if run.iter().all(|word| is_ordinary(word)) {
            return text;
        }
        let (before, inner, after) = within_punctuation(&text);
        format!("{before}{}{after}", code(inner))
    });
    runs.collect::<Vec<_>>().join(" ")
}

/// A [`line`] as a Markdown code span.
pub fn code(line: &str) -> String {
    let longest_run = line.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let padding = if longest_run > 0 { " " } else { "" };
    format!("{fence}{padding}{line}{padding}{fence}")
}

/// Parts a run of words from the sentence's own brackets and stops.
fn within_punctuation(text: &str) -> (&str, &str, &str) {
    let rest = text.strip_prefix('(').unwrap_or(text);
    let inner = rest.trim_end_matches([',', '.', ';', ':']);
    let inner = inner.strip_suffix(')').filter(|inner| !inner.contains('(')).unwrap_or(inner);
    match text.strip_suffix(rest).zip(rest.strip_prefix(inner)) {
        Some((before, after)) if !inner.trim().is_empty() && inner.trim() == inner => {
            (before, inner, after)
        }
        _ => ("", text, ""),
    }
}

fn is_ordinary(word: &str) -> bool {
    let core = word
        .trim_start_matches(['(', '"', '\''])
        .trim_end_matches([')', '"', '\'', ',', '.', ';', ':', '?', '%', '…']);
    let is_number = core.chars().all(|c| c.is_ascii_digit() || matches!(c, '.' | ','));
    let is_word = core.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '\''));
    let is_reference = core.to_ascii_lowercase().contains("gh-") && core.contains(char::is_numeric);
    let is_address = core.eq_ignore_ascii_case("www");
    is_number || (is_word && !is_reference && !is_address)
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
    use rand::prelude::*;

    use super::*;

    #[test]
    fn ordinary_words_stay_prose() {
        assert_eq!(
            markdown("there is no llms.txt: it answers 404 (and 2.5% more), says @ann in #12."),
            "there is no `llms.txt`: it answers 404 (and 2.5% more), says `@ann` in `#12`."
        );
        assert_eq!(markdown("200 (text/html), or f(x)"), "200 (`text/html`), or `f(x)`");
        assert_eq!(markdown("see GH-7 ``a`"), "see ``` GH-7 ``a` ```");
    }

    #[test]
    fn any_line_reads_back_from_markdown_as_itself() {
        let pieces: Vec<&str> =
            "`,``, , ,a,7,\\,*,_,~~,[,](,),!,<b>,&amp;,|,@a,#1,:,.,\",$,www.,http://"
                .split(',')
                .collect();
        let mut random = StdRng::seed_from_u64(4);
        for _ in 0..5_000 {
            let text: String = pieces.choose_multiple(&mut random, 9).copied().collect();
            let text = line(&text);
            let source = format!("Found {}", markdown(&text));
            let mut read = String::new();
            for event in
                Parser::new_ext(&source, Options::all() - Options::ENABLE_SMART_PUNCTUATION)
            {
                match event {
                    Event::Text(prose) => {
                        assert!(!prose.contains(['@', '#', '/']), "{source}");
                        read += &prose;
                    }
                    Event::Code(code) => read += &code,
                    Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => {}
                    other => panic!("{other:?} in {source}"),
                }
            }
            assert_eq!(read, format!("Found {text}"), "{source}");
        }
    }

    #[test]
    fn json_keeps_its_value_and_loses_raw_controls() {
        let text = "a\u{1b}[2J\u{9b}2J\u{202e}é";
        let written = json(&serde_json::Value::from(text).to_string());
        assert_eq!(written, r#""a\u001b[2J\u009b2J\u202eé""#);
        assert_eq!(serde_json::from_str::<String>(&written).ok().as_deref(), Some(text));
    }
}
