//! Takes what may be a secret out of the URLs that the owner has not listed.

mod token;

use std::borrow::Cow;

use crawlsight_config::{PathPattern, Site};
use percent_encoding::percent_decode_str;

use token::is_token;

/// Stands for what was taken out. An excerpt that is cut short ends in it too.
pub const MASK: &str = "…";
const MAX_NAME_CHARS: usize = 40;
const MAX_DIGITS_IN_NAME: usize = 2;
const MAX_DECODINGS: usize = 3;
/// A few may be the letters of an older encoding.
const MAX_RAW_BYTES: usize = 3;

/// The URLs that the owner offers to everyone. They hold no secret.
pub trait Inventory {
    /// `target` is a path with its query.
    fn lists(&self, target: &str) -> bool;
}

impl<F: Fn(&str) -> bool> Inventory for F {
    fn lists(&self, target: &str) -> bool {
        self(target)
    }
}

/// What the settings alone list.
impl Inventory for Site {
    fn lists(&self, target: &str) -> bool {
        // A pattern's open end does not vouch for parameters that a client adds.
        let parameters = |text: &str| delimiters(text, "?#;&=").count();
        let vouches = |pattern: &PathPattern| {
            pattern.matches_public(target) && {
                let written = pattern.to_string();
                let unfinished = written.contains('?') && !written.contains('=');
                parameters(target) <= parameters(&written) + usize::from(unfinished)
                    && spells_every_token(&written, target)
            }
        };
        self.key_paths.iter().any(|path| path == target) || self.public_paths.iter().any(vouches)
    }
}

/// What a wildcard or an open end has matched, the owner has not seen.
fn spells_every_token(pattern: &str, target: &str) -> bool {
    let is_boundary = |c: char| "/?#;&=".contains(c);
    let (pattern, target) = (decoded(pattern), decoded(target));
    let written = || pattern.split(|c| is_boundary(c) || "*$".contains(c));
    target.split(is_boundary).all(|part| !is_secret(part) || written().any(|it| it == part))
}

/// For where no inventory is known.
pub fn nothing_listed(_: &str) -> bool {
    false
}

/// Masks a path with its query.
pub fn mask_target<'a>(target: &'a str, inventory: &dyn Inventory) -> Cow<'a, str> {
    let is_bare = !target.bytes().any(|it| matches!(it, b'?' | b'#' | b';' | b'=' | b'%'));
    if is_bare && !target.split('/').any(is_secret) {
        return target.into();
    }
    let masked = masked_target(target);
    if masked == target || inventory.lists(target) { target.into() } else { masked.into() }
}

/// Masks a URL, which may lack its scheme or its host.
pub fn mask_url(url: &str, inventory: &dyn Inventory) -> String {
    // An excerpt that begins inside a URL does not show which part this is.
    if url.starts_with(MASK) {
        return masked_target(url);
    }
    let scheme = url.find("://").filter(|at| !url[..*at].contains(['/', '?', '#']));
    let (scheme, rest) = url.split_at(scheme.map_or(0, |at| at + "://".len()));
    let (authority, target) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let authority = match authority.rsplit_once('@') {
        Some((_, host)) => format!("{MASK}@{host}"),
        // A relative URL has its first segment here, and an app's URL anything at all.
        None if !scheme.starts_with("http") && !is_host(authority) => masked_target(authority),
        None => authority.to_owned(),
    };
    format!("{scheme}{authority}{}", mask_target(target, inventory))
}

/// Masks the URLs in a sentence.
pub fn mask_text(text: &str, inventory: &dyn Inventory) -> String {
    rewrite_urls(text, |url| mask_url(url, inventory))
}

/// Masks the URL of a curl line. Its headers must stay, or it would ask as someone else.
pub fn mask_curl(line: &str, inventory: &dyn Inventory) -> String {
    let mask = |word: &str| match word.starts_with("'http") {
        true => format!("'{}'", mask_url(word.trim_matches('\''), inventory)),
        false => word.to_owned(),
    };
    line.split(' ').map(mask).collect::<Vec<_>>().join(" ")
}

/// Masks a line of unknown form, where any word may be a query or a token.
pub fn mask_line(line: &str) -> String {
    rewrite_words(line, masked_target)
}

/// Replaces each word of `text` that may be a URL.
pub fn rewrite_urls(text: &str, mut edit: impl FnMut(&str) -> String) -> String {
    rewrite_words(text, |word| {
        let has_parameter = word
            .rsplit_once('=')
            .is_some_and(|(before, _)| before.starts_with(MASK) || before.contains(['#', ';']));
        let is_url = word.contains(['/', '?']) || has_parameter || has_scheme(word);
        if is_url { edit(word) } else { word.to_owned() }
    })
}

/// `edit` gets each word without the punctuation around it.
fn rewrite_words(text: &str, mut edit: impl FnMut(&str) -> String) -> String {
    let (mut rewritten, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(start) = rest.find(|c: char| !c.is_whitespace() && !"\"'(<".contains(c)) {
        let (before, from) = rest.split_at(start);
        let ends_word = |&(at, c): &(usize, char)| {
            c.is_whitespace() || (c == '"' && !from[..at].ends_with('\\'))
        };
        let end = from.char_indices().find(ends_word).map_or(from.len(), |(at, _)| at);
        let word = from[..end].trim_end_matches(['\'', ',', '.', ':', ';', ')', '>']);
        rewritten.extend([before, &edit(word), &from[word.len()..end]]);
        rest = &from[end..];
    }
    rewritten + rest
}

/// An app's URL, such as `shop:paid`, needs no slash.
fn has_scheme(word: &str) -> bool {
    word.split_once(':').is_some_and(|(scheme, _)| {
        scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme.bytes().all(|it| it.is_ascii_alphanumeric() || b"+-.".contains(&it))
    })
}

fn is_host(text: &str) -> bool {
    let (name, port) = text.split_once(':').unwrap_or((text, "80"));
    name.contains('.')
        && name.bytes().all(|it| it.is_ascii_alphanumeric() || b".-".contains(&it))
        && port.parse::<u16>().is_ok()
}

/// All that follows the first delimiter counts as parameters, since a value may hold a slash.
fn masked_target(target: &str) -> String {
    let (path, lead, rest, sign) = match delimiters(target, "?#;=").next() {
        None => (target, "", "", b'/'),
        Some((before, _, _, b'=')) => {
            let (path, rest) = target.split_at(before.rfind('/').map_or(0, |at| at + 1));
            (path, "", rest, b'=')
        }
        Some(found) => found,
    };
    let segments = path.split('/').map(|segment| if is_secret(segment) { MASK } else { segment });
    let pairs = |text: &str| text.split('&').map(masked_pair).collect::<Vec<_>>().join("&");
    let rest = match (sign, rest.split_once('?').filter(|_| lead != "?")) {
        (b'#', _) if !rest.is_empty() => MASK.to_owned(),
        (_, Some((parameters, query))) => format!("{}?{}", pairs(parameters), pairs(query)),
        (_, None) => pairs(rest),
    };
    format!("{}{lead}{rest}", segments.collect::<Vec<_>>().join("/"))
}

/// A name with no value may be a token itself, and its `=` the padding of base64.
fn masked_pair(pair: &str) -> String {
    let is_padding = |value: &str| decoded(value).chars().next().is_none_or(|c| "=#".contains(c));
    match delimiters(pair, "=").next() {
        Some((name, equals, value, _)) if is_name(name) && !is_padding(value) => {
            format!("{name}{equals}{MASK}")
        }
        None if pair.is_empty() => String::new(),
        _ => MASK.to_owned(),
    }
}

fn is_name(name: &str) -> bool {
    let name = decoded(name);
    name.chars().count() <= MAX_NAME_CHARS
        && name.chars().all(|c| c.is_alphanumeric() || "_-.[]".contains(c))
        && name.chars().filter(char::is_ascii_digit).count() <= MAX_DIGITS_IN_NAME
        && !is_token(&name)
}

/// A segment that was cut short may be the start of a token.
fn is_secret(segment: &str) -> bool {
    let text = decoded(segment);
    let raw = text.chars().filter(|c| c.is_control() || *c == char::REPLACEMENT_CHARACTER);
    segment.contains(MASK) || raw.count() > MAX_RAW_BYTES || is_token(&text)
}

fn decoded(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    for _ in 0..MAX_DECODINGS {
        if text.contains('%') {
            text = percent_decode_str(&text).decode_utf8_lossy().into_owned().into();
        }
    }
    text
}

/// Each of `signs` in `text`, plain or percent-encoded any number of times: what comes before, how
/// it is spelt, what comes after, and which sign it is.
fn delimiters<'a>(
    text: &'a str,
    signs: &'static str,
) -> impl Iterator<Item = (&'a str, &'a str, &'a str, u8)> {
    text.bytes().enumerate().filter_map(move |(at, byte)| {
        let (sign, end) = match byte {
            b'%' => {
                let code = text[at + 1..].trim_start_matches("25");
                (u8::from_str_radix(code.get(..2)?, 16).ok()?, text.len() - code.len() + 2)
            }
            _ => (byte, at + 1),
        };
        signs.as_bytes().contains(&sign).then(|| (&text[..at], &text[at..end], &text[end..], sign))
    })
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn every_spelling_of_a_secret_goes_and_the_rest_stays() {
        for (url, masked) in [
            ("/blog/2024/how-to-brew-tea", "/blog/2024/how-to-brew-tea"),
            ("/caf%C3%A9/12345?", "/caf%C3%A9/12345?"),
            ("/a?token=it's,;&b=2#c", "/a?token=…&b=…"),
            ("/a?c2VjcmV0==&word=&bare&Zk8sQ2x9=1", "/a?…&…&…&…"),
            ("/a?word%3D%3D", "/a?…"),
            ("/cart;jsessionid=ab/cd?x=1", "/cart;jsessionid=…?x=…"),
            ("/cart;word", "/cart;…"),
            ("/a%3Ftoken=word", "/a%3Ftoken=…"),
            ("/a%253ftoken%253dword%2526b", "/a%253ftoken%253d…"),
            ("/a/token=word/b", "/a/token=…"),
            ("/a&token=word", "/…&token=…"),
            ("/a%23word", "/a%23…"),
            ("/reset/Zk8sQ2x9LmN4/confirm", "/reset/…/confirm"),
            ("/reset/%5A%6B%38s%51%32x9LmN4", "/reset/…"),
            ("/reset/Zk8…", "/reset/…"),
            ("/leave/ann%40shop.example", "/leave/…"),
            ("https://ann:word@shop.example/a#word", "https://…@shop.example/a#…"),
            ("/go/https://ann:word@shop/a", "/go/https://…/a"),
            ("sso.example/login;sid=word", "sso.example/login;sid=…"),
            ("…ken=word", "…"),
        ] {
            assert_eq!(mask_url(url, &nothing_listed), masked);
        }
    }

    #[test]
    fn a_sentence_keeps_its_words_and_its_listed_urls() {
        let listed = |target: &str| target == "/p?id=7";
        assert_eq!(
            mask_text("Is it so? 24/7: \"http://a/p?id=7\", not (/p?id=8), then", &listed),
            "Is it so? 24/7: \"http://a/p?id=7\", not (/p?id=…), then"
        );
        assert_eq!(
            mask_curl(r"curl -H 'Accept: a/b;q=1' 'http://a/it'\''s?x=y'", &listed),
            r"curl -H 'Accept: a/b;q=1' 'http://a/it'\''s?x=…'"
        );
    }

    #[test]
    fn a_url_with_no_slash_is_masked_in_a_sentence() {
        for (url, masked) in [
            ("myapp:cb#access_token=word", "myapp:cb#…"),
            ("myapp:cb#word", "myapp:cb#…"),
            ("com.shop.app:Zk8sQ2x9LmN4", "…"),
            ("myapp://Zk8sQ2x9LmN4", "myapp://…"),
            ("mailto:ann@shop.example", "…@shop.example"),
            ("about;jsessionid=word", "about;jsessionid=…"),
            ("max-image-preview:large", "max-image-preview:large"),
        ] {
            assert_eq!(mask_text(&format!("to {url}."), &nothing_listed), format!("to {masked}."));
        }
    }

    #[test]
    fn a_pattern_lists_no_parameter_or_token_that_it_does_not_name() {
        let mut site = Site::for_origin("shop", "http://127.0.0.1/".parse().unwrap());
        site.public_paths = ["/docs/", "/list?page=*", "/p/B08N5WRWNW/*", "/u/*/card$"]
            .map(|it| it.parse().unwrap())
            .into();
        for target in ["/docs/tea", "/list?page=2", "/p/B08N5WRWNW/reviews", "/u/ann/card"] {
            assert!(site.lists(target), "{target}");
        }
        let tokens = ["/docs/Zk8sQ2x9LmN4", "/list?page=Zk8sQ2x9LmN4", "/u/Zk8sQ2x9LmN4/card"];
        for target in ["/docs/a;sid=1", "/docs/a%3Fsid", "/list?page=2&sid=1"].iter().chain(&tokens)
        {
            assert!(!site.lists(target), "{target}");
        }
    }

    #[test]
    fn any_text_can_be_masked_and_no_value_outlasts_it() {
        let pieces =
            ["/", "?", "#", ";", "=", "&", "%", "%25", "%3F", "3d", "é", "…", "'", "a", "@", "\\"];
        let mut random = StdRng::seed_from_u64(1);
        for _ in 0..5000 {
            let noise: String = (0..8).map(|_| *pieces.choose(&mut random).unwrap()).collect();
            let text = format!("at /{noise}?key=word now");
            assert!(!mask_text(&text, &nothing_listed).contains("word"), "{text}");
            assert!(!mask_line(&text).contains("word"), "{text}");
        }
    }
}
