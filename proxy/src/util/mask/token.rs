//! Tells a token from a name by its characters alone, so that no language needs a list of words.

/// A longer number may be a card's, or too long to guess.
const MAX_DIGITS_IN_A_ROW: usize = 11;
/// Of digits and hexadecimal letters in groups, as in a UUID. A date with its time has 14.
const MAX_GROUPED_HEX: usize = 15;
/// Of letters and digits with nothing between them.
const MAX_MIXED_RUN: usize = 15;
const MAX_RUN: usize = 31;
const MAX_RANDOMNESS: i32 = 21;
const MAX_ACRONYM: usize = 5;
/// Of a word that only its capital sets apart from the next.
const MIN_JOINED_WORD: usize = 4;
/// Letters that spell one sound, and so are no pile of consonants.
const ONE_SOUND: [&str; 9] = ["sch", "ch", "sh", "th", "ck", "pf", "tz", "sz", "cz"];

/// Whether one segment of a path, already decoded, may be a secret or name a person.
pub fn is_token(segment: &str) -> bool {
    let is_random = |text: &str| randomness(text) > MAX_RANDOMNESS;
    has_account(segment)
        || has_long_code(segment)
        || (is_random(segment) && as_spoken(segment).is_none_or(|words| is_random(&words)))
}

/// The words of a segment that is built as a name is, set well apart and with a letter for each
/// sound. Random characters of mixed case, or with digits, are hardly ever built so.
fn as_spoken(segment: &str) -> Option<String> {
    let mut words = Vec::new();
    for run in segment.split(|c: char| !c.is_ascii_alphanumeric()) {
        // A number, or a size such as 1920x1080.
        let is_number = |part: &str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_digit());
        if !run.splitn(2, 'x').all(is_number) {
            words.extend(words_of(run)?);
        }
    }
    let spoken = words.join("--").to_ascii_lowercase();
    Some(ONE_SOUND.iter().fold(spoken, |spoken, letters| spoken.replace(letters, "s")))
}

/// One word in lower case, or several in camel case, which may follow an acronym.
fn words_of(run: &str) -> Option<Vec<&str>> {
    if run.bytes().all(|it| it.is_ascii_lowercase()) {
        return Some(vec![run]);
    }
    let acronym = run.bytes().take_while(u8::is_ascii_uppercase).count().saturating_sub(1);
    let capitals = run.match_indices(|c: char| c.is_ascii_uppercase()).map(|(at, _)| at);
    let ends = capitals.filter(|at| *at > acronym).chain([run.len()]);
    let mut start = acronym;
    let mut words: Vec<_> = ends.map(|end| &run[std::mem::replace(&mut start, end)..end]).collect();
    let is_built_so = is_word(run)
        && acronym <= MAX_ACRONYM
        && words.iter().all(|word| word.len() >= MIN_JOINED_WORD);
    words.insert(0, &run[..acronym]);
    is_built_so.then_some(words)
}

/// An email address, or `user:password@host`. `@name`, `name@1.2` and `logo@2x.png` are neither.
fn has_account(segment: &str) -> bool {
    segment.rsplit_once('@').is_some_and(|(before, after)| {
        let is_version = after.starts_with(|c: char| c.is_ascii_digit())
            && !after.rsplit('.').next().is_some_and(is_word);
        let is_density = after.get(1..3) == Some("x.");
        before.contains(':')
            || (!before.is_empty() && after.contains('.') && !is_version && !is_density)
    })
}

fn is_word(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphabetic())
}

fn has_long_code(segment: &str) -> bool {
    let mut grouped = 0;
    segment.split(|c: char| !c.is_ascii_alphanumeric()).any(|run| {
        let is_hex = run.bytes().all(|byte| byte.is_ascii_hexdigit());
        // Some words, such as "facade", have only hexadecimal letters.
        let is_hex_word = is_word(run) && (5..8).contains(&run.len());
        grouped = if is_hex && !is_hex_word { grouped + run.len() } else { 0 };
        let digits = run.split(|c: char| !c.is_ascii_digit()).map(str::len).max().unwrap_or(0);
        let most = if digits > 0 { MAX_MIXED_RUN } else { MAX_RUN };
        let is_short_hash = is_hex && run.len() >= 8 && (1..run.len()).contains(&digits);
        digits > MAX_DIGITS_IN_A_ROW
            || grouped > MAX_GROUPED_HEX
            || run.len() > most
            || is_short_hash
    })
}

/// The score of the stretch that looks most like random characters. Words alternate vowels with
/// common consonants, and seldom change case or turn to digits.
fn randomness(segment: &str) -> i32 {
    let (mut highest, mut score, mut consonants) = (0, 0, 0);
    let mut before = [b'-'; 2];
    for byte in segment.bytes() {
        let letter = byte.to_ascii_lowercase();
        let is_vowel = b"aeiouy".contains(&letter);
        let sound = match letter {
            b'0'..=b'9' => 0,
            _ if !letter.is_ascii_alphabetic() => -5,
            b'y' => 1,
            _ if is_vowel && consonants > 0 => -4,
            _ if is_vowel => 1,
            b'j' | b'q' | b'x' | b'z' => 5 + 2 * consonants.min(2),
            b'f' | b'k' | b'v' | b'w' => 1 + 3 * consonants.min(2),
            b'b' | b'g' | b'm' | b'p' => 2 * consonants.min(2),
            _ => -1 + 2 * consonants.min(2),
        };
        score = (score + sound + change(before, byte)).max(0);
        highest = highest.max(score);
        let starts_word = before[1].is_ascii_lowercase() && byte.is_ascii_uppercase();
        consonants = match letter.is_ascii_alphabetic() && !is_vowel {
            true if starts_word => 1,
            true => consonants + 1,
            false => 0,
        };
        before = [before[1], byte];
    }
    highest
}

/// What a change of case, or between letters and digits, adds to the score.
fn change([earlier, last]: [u8; 2], next: u8) -> i32 {
    if !last.is_ascii_alphanumeric() || !next.is_ascii_alphanumeric() {
        0
    } else if last.is_ascii_digit() != next.is_ascii_digit() {
        7
    } else if last.is_ascii_lowercase() && next.is_ascii_uppercase() {
        if earlier.is_ascii_lowercase() { 4 } else { 8 }
    } else if earlier.is_ascii_uppercase() && last.is_ascii_uppercase() && next.is_ascii_lowercase()
    {
        6
    } else {
        0
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn names_in_any_language_are_not_tokens() {
        let names = "how-to-brew-tea 12345 2024 2024-01-15-10-30-00 index.html iphone15pro oauth2 \
            v1.12.3 getUserById Geschwindigkeitsbegrenzung datenschutzerklaerung troubleshooting \
            wszystkie-produkty käyttöehdot 日本語のページ @alice react@18.2.0 logo@2x.png \
            IMG_2041.jpg SKU-44812 sitemap.xml.gz ChatGPT wp-login.php Category:Teapots \
            Schwarzschild impfpflicht rechtsschutzversicherung nextjs-vs-nuxtjs XMLHttpRequest \
            2024-01-15-facade-added photo-1920x1080.jpg";
        for name in names.split_whitespace() {
            assert!(!is_token(name), "{name}");
        }
    }

    #[test]
    fn codes_and_accounts_are_tokens() {
        let tokens = "123e4567-e89b-12d3-a456-426614174000 4111-1111-1111-1111 483920174655 \
            my-draft-8f3a9c2e ann@shop.example ann@163.com ann:hunter2@host supersecrettoken123 \
            (S(lit3py55t21z5v55vlm25s55)) eyJhbGciOiJIUzI1NiJ9.e30.ZRrHA1JJJW8opsbCGfG \
            deadbeef-cafe-4bad-face-decadefacade Zk8s-Q2x9_LmN4-pR7t xkqz-vwpj-qfzk";
        for token in tokens.split_whitespace() {
            assert!(is_token(token), "{token}");
        }
    }

    #[test]
    fn random_tokens_are_found_in_every_alphabet() {
        let base64 = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
        let mut random = StdRng::seed_from_u64(1);
        for (alphabet, length, least) in [
            (&base64[..], 22, 1000),
            (&base64[..], 12, 950),
            (&base64[..62], 16, 999),
            (&base64[..62], 8, 850),
            (&base64[..52], 16, 990),
            (&base64[26..62], 16, 999),
            (&base64[26..52], 20, 900),
            (b"0123456789abcdef", 12, 1000),
        ] {
            let mut token = || -> String {
                (0..length).map(|_| char::from(*alphabet.choose(&mut random).unwrap())).collect()
            };
            let found = (0..1000).filter(|_| is_token(&token())).count();
            assert!(found >= least, "{found} of length {length} from {} signs", alphabet.len());
        }
    }
}
