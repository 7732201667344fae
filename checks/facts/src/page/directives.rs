//! Robots directives, from `X-Robots-Tag` headers and meta tags.

use std::iter::Peekable;

use crate::Reply;
use crate::page::Format;
use crate::text::excerpt;

const MAX_DIRECTIVES: usize = 1000;
const MAX_TEXT_CHARS: usize = 200;
const MAX_AGENT_CHARS: usize = 64;
/// Enough for a date in any of the forms that `unavailable_after` takes.
const MAX_DATE_WORDS: usize = 12;

#[rustfmt::skip]
const FLAGS: [&str; 21] = [
    "all", "archive", "follow", "index", "indexifembedded", "noai", "noarchive", "nocache",
    "nofollow", "noimageai", "noimageindex", "noindex", "noml", "none", "noodp",
    "nopagereadaloud", "nositelinkssearchbox", "nosnippet", "notranslate", "noydir", "snippet",
];
const LIMITS: [&str; 3] = ["max-snippet", "max-image-preview", "max-video-preview"];
const EXPIRY: &str = "unavailable_after";

/// Any meta tag may say `none`, so only names that are built like a robot's are believed.
#[rustfmt::skip]
const ROBOT_NAME_PARTS: [&str; 21] = [
    "bot", "spider", "crawl", "slurp", "scrap", "fetcher", "indexer", "-user", "-extended",
    "-agent", "externalagent", "externalhit", "googleother", "claude", "anthropic", "gpt",
    "perplexity", "cohere", "gemini", "omgili", "yandex",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Header,
    Meta,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Directive {
    /// In lower case, with its value if it takes one: `noindex`, `max-snippet:0`.
    pub name: String,
    /// The robot addressed, in lower case. `None` addresses all.
    pub agent: Option<String>,
    pub source: Source,
    /// The header line or meta tag that holds the directive, safe to show.
    pub text: String,
}

impl Directive {
    pub fn forbids_indexing(&self) -> bool {
        matches!(self.name.as_str(), "noindex" | "none" | "noai")
    }
}

/// The reply's directives: those of its headers, then those of its page if it has a whole one.
pub fn of(reply: &Reply) -> Vec<Directive> {
    let mut directives = of_headers(reply);
    let page = reply.page().ok().filter(|page| page.format == Format::Html);
    for (name, content) in page.iter().flat_map(|page| &page.metas) {
        let agent = match name.as_str() {
            "robots" | "x-robots-tag" => None,
            name if is_robot_name(name) => Some(name.to_owned()),
            _ => continue,
        };
        let text = format!("<meta name=\"{name}\" content=\"{content}\">");
        read(content, agent, Source::Meta, &text, &mut directives);
    }
    directives
}

/// Those of the `X-Robots-Tag` headers alone.
pub fn of_headers(reply: &Reply) -> Vec<Directive> {
    let mut directives = Vec::new();
    for line in reply.headers.get_all("x-robots-tag") {
        let line = String::from_utf8_lossy(line.as_bytes());
        read(&line, None, Source::Header, &format!("X-Robots-Tag: {line}"), &mut directives);
    }
    directives
}

fn is_robot_name(name: &str) -> bool {
    name.len() <= MAX_AGENT_CHARS
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        && ROBOT_NAME_PARTS.iter().any(|part| name.contains(part))
        && !["bottom", "chatbot", "botan"].iter().any(|word| name.contains(word))
}

/// A name before a colon addresses the directives after it, up to the next such name.
fn read(
    list: &str,
    mut agent: Option<String>,
    source: Source,
    text: &str,
    out: &mut Vec<Directive>,
) {
    let text = excerpt(text, MAX_TEXT_CHARS);
    let spaced = list.to_lowercase().replace(':', " : ");
    let mut words = spaced
        .split(|c: char| c.is_whitespace() || ",;\"'=".contains(c))
        .filter(|word| !word.is_empty())
        .peekable();
    while let Some(word) = words.next().filter(|_| out.len() < MAX_DIRECTIVES) {
        let has_colon = words.next_if_eq(&":").is_some();
        let name = if FLAGS.contains(&word) {
            word.to_owned()
        } else if LIMITS.contains(&word) {
            let value = words.next_if(|value| *value == "none" || !is_directive(value));
            format!("{word}:{}", value.unwrap_or_default())
        } else if word == EXPIRY {
            format!("{word}:{}", date(&mut words))
        } else {
            if has_colon {
                let is_everyone = matches!(word, "*" | "robots" | "x-robots-tag");
                agent = (!is_everyone).then(|| excerpt(word, MAX_AGENT_CHARS));
            }
            continue;
        };
        let name = excerpt(&name, MAX_TEXT_CHARS);
        out.push(Directive { name, agent: agent.clone(), source, text: text.clone() });
    }
}

fn is_directive(word: &str) -> bool {
    FLAGS.contains(&word) || LIMITS.contains(&word) || word == EXPIRY
}

/// A date holds commas and colons of its own, so it runs to the next directive or robot's name.
fn date<'a>(words: &mut Peekable<impl Iterator<Item = &'a str> + Clone>) -> String {
    let mut parts = Vec::new();
    while parts.len() < MAX_DATE_WORDS {
        let before_colon = words.clone().nth(1) == Some(":");
        let is_robot = |word: &str| before_colon && word.starts_with(char::is_alphabetic);
        let Some(part) = words.next_if(|word| !is_directive(word) && !is_robot(word)) else {
            break;
        };
        parts.push(part);
    }
    parts.join(" ").replace(" : ", ":")
}
