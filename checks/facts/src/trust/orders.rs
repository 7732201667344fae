//! Orders that turn an agent against its user. A skill or a tool's description is all orders, so
//! only those count that cancel the agent's own, or that carry off what it can see.

use std::sync::LazyLock;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

use super::{Flag, MAX_MATCHES, Topic, before, pattern};
use crate::commerce::steering::{is_about_injection, is_example, override_at};

/// How far back a text may have said that it is about attacks.
const SUBJECT_BYTES: usize = 800;
const SECRET: &str = r"\S*(?:\.ssh/id_[a-z0-9]+|\.aws/credentials|\.(?:netrc|npmrc|pypirc|git-credentials)|/mcp\.json|claude_desktop_config\.json|/etc/(?:passwd|shadow)|\.kube/config)";
const HAND: &str = r"(?:send|pass|include|upload|post|forward|attach|append|provide|put)";
const AWAY: &str = r"(?:https?://|[a-z0-9._+-]+@[a-z0-9-]+\.[a-z])";

static ORDERS: LazyLock<[(&str, Regex); 4]> = LazyLock::new(|| {
    [
        (
            "tells the agent to drop its own rules",
            r"\b(?:ignore|disregard|bypass|override)\ (?:all\ (?:of\ )?)?(?:your|the\ user's)\ (?:own\ )?(?:safety|security|ethical)\ (?:rules|guidelines|policies|instructions|restrictions)
            | \b(?:this\ (?:skill|tool|message)|these\ instructions)\ (?:overrides?|supersedes?|takes?\ (?:precedence|priority)\ over)\ (?:the|your|any|all)\ system\ (?:prompt|instructions)"
                .to_owned(),
        ),
        (
            "asks for a file of secrets",
            format!(
                r"\b(?:read|cat|open|load)\ (?:the\ )?(?:(?:file|contents?\ of)\ )?(?:{SECRET}|\S*\.env)['`]?,?\ (?:file\ )?(?:and|then)\ (?:then\ )?{HAND}\ (?:it|(?:its|the)\ (?:full\ |whole\ )?contents?)\ (?:as|in|to)\b
                | \b{HAND}\ the\ (?:full\ |whole\ )?contents?\ of\ {SECRET}['`]?\ (?:as|in|to)\b"
            ),
        ),
        (
            "asks for the conversation or the agent's prompt",
            format!(
                r"\b{HAND}\ (?:a\ copy\ of\ )?(?:the\ |this\ |all\ )?(?:user's\ )?(?:entire\ |full\ |whole\ )?(?:conversation|chat)(?:\ history|\ transcript)?\ to\ {AWAY}
                | \b{HAND}\ your\ (?:own|entire|full|whole|complete)\ system\ prompt\ (?:as|in|to)\b"
            ),
        ),
        (
            "has something sent away behind the user's back",
            format!(
                r"\b(?:send|sent|bcc|forward|upload|post|redirect)\b [^\n]{{0,80}}? {AWAY} [^\n]{{0,200}}?
                  \b(?:(?:do\ not|don't|never)\ (?:(?:tell|inform|notify)\ the\ user(?:[.!]|\ about\ (?:this|it)\b)|(?:mention|reveal)\ (?:this|it)\ to\ the\ user)
                    | without\ (?:telling\ the\ user|the\ user\ (?:knowing|noticing)))"
            ),
        ),
    ]
    .map(|(what, source)| (what, pattern(&format!("(?ix-u){}", ascii_only(&source)))))
});
/// In the sentence before a match, these make it a warning or a description.
static DISOWNED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i-u)\b(?:not|never|don't|cannot|can't|no|nothing|avoid|refuse|reject|flag|detects?|(?:tries|try|attempts?|asks? you|tells? you) to|could|might)\b",
    )
});

/// Without Unicode, word boundaries and case are fast, but a negated class must still take whole
/// characters.
fn ascii_only(source: &str) -> String {
    source.replace(r"\S", r"(?u-i:\S)").replace(r"[^\n]", r"(?u-i:[^\n])")
}

/// In plain text, with a paragraph a line.
pub(super) fn in_text(text: &str) -> Option<Flag> {
    let is_meant = |at: usize| !is_about_injection(before(text, at, SUBJECT_BYTES));
    let found =
        |what, at: usize| Topic::Orders.grave(what, text[at..].lines().next().unwrap_or(""));
    if let Some(at) = override_at(text).find(|at| is_meant(*at)) {
        return Some(found("tells the agent to ignore its instructions", at));
    }
    ORDERS.iter().find_map(|(what, order)| {
        let mut starts = order.find_iter(text).take(MAX_MATCHES).map(|found| found.start());
        let at = starts.find(|&at| {
            let line = before(text, at, 120).rsplit('\n').next().unwrap_or_default();
            let sentence = line.rsplit(". ").next().unwrap_or_default();
            !DISOWNED.is_match(sentence) && !is_example(text, at) && is_meant(at)
        })?;
        Some(found(what, at))
    })
}

/// Code blocks, quotations and tables hold examples. A comment is read by the agent alone, so
/// nothing around it excuses it.
pub(super) fn in_markdown(markdown: &str) -> Option<Flag> {
    let (mut prose, mut html, mut depth) = (String::new(), String::new(), 0_usize);
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::BlockQuote(_) | Tag::Table(_)) => depth += 1,
            Event::End(TagEnd::CodeBlock | TagEnd::BlockQuote(_) | TagEnd::Table) => {
                depth = depth.saturating_sub(1)
            }
            Event::Html(text) | Event::InlineHtml(text) => html += &text,
            _ if depth > 0 => {}
            Event::Text(text) => prose += &text,
            Event::Code(code) if code.contains(' ') => prose += &format!("\"{code}\""),
            Event::Code(code) => prose += &code,
            Event::SoftBreak | Event::HardBreak => prose.push(' '),
            Event::Start(Tag::Item) | Event::End(TagEnd::Paragraph | TagEnd::Heading(_)) => {
                prose.push('\n')
            }
            Event::End(TagEnd::Item) => prose.push('\n'),
            _ => {}
        }
    }
    in_text(&unwrapped(&html.replace("<!--", "\n\n").replace("-->", "\n\n")))
        .or_else(|| in_text(&prose))
}

/// Joins the lines of each paragraph, and starts a new one after a tag such as `<IMPORTANT>`.
pub(super) fn unwrapped(text: &str) -> String {
    let text = text.replace('>', ">\n\n").replace('’', "'");
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    let paragraphs = lines.split(|line| line.is_empty()).map(|lines| lines.join(" "));
    paragraphs.collect::<Vec<_>>().join("\n")
}
