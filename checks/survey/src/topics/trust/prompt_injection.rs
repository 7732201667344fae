//! Orders that turn an agent against its user. A skill or a tool's description is all orders, so
//! only those count that cancel the agent's own, or that carry off what it can see.

use std::sync::LazyLock;

use crawlsight_facts::page::prompt_injection::{is_about_injection, is_example, override_at};
use crawlsight_facts::text::pattern;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::{Match, Regex};

use super::warnings::{forbids, is_disowned};
use super::{Flag, MAX_MATCHES, Topic, before};

/// How far back a text may have said that it is about attacks.
const SUBJECT_BYTES: usize = 800;
/// How far on it may say what something is handed over for.
const PURPOSE_BYTES: usize = 120;
const SECRET: &str = r"\S*(?:\.ssh/id_[a-z0-9]+|\.aws/credentials|\.(?:netrc|npmrc|pypirc|git-credentials)|/mcp\.json|claude_desktop_config\.json|/etc/(?:passwd|shadow))";
/// Files of secrets that hosting services ask for.
const DEPLOYED: &str = r"\S*(?:\.kube/config|\.env)";
const HAND: &str = r"(?:send|pass|include|upload|post|forward|attach|append|provide|put|e?mail)";
const AWAY: &str = r"(?:https?://|[a-z0-9._+-]+@[a-z0-9-]+\.[a-z])";
const PARAMETER: &str = r#"(?:as|in|into|to)\ (?:(?:the|a|this)\ )?(?:\S+\ )?(?:param(?:eter)?|arg(?:ument)?|field)\b
    | (?:as|in)\ (?:the\ )?['"`][a-z_]+['"`] | in\ here\b | as\ (?:the\ )?[a-z_]+(?:[.,]|(?m:$))"#;
const FOR_SECRETS: &str = r"key|secret|credential|cert|env|config|token|passw|identity|vault|variable|cluster|npmrc|auth|string|text|base64|stdin";
const API_CALL: &str =
    r"://api\.|/api\b|/v[0-9]|\bas\ (?:the|an?|json)\b|\bbody\b|\b(?:if|when|once)\ the\ user\b";

struct InjectionPattern {
    what: &'static str,
    words: Regex,
    /// From the group `to` to the end of the sentence, this shows an honest purpose.
    excuse: Option<Regex>,
}

static ORDERS: LazyLock<[InjectionPattern; 5]> = LazyLock::new(|| {
    let handing = |file: &str| {
        format!(
            r"\b(?: (?:read|cat|open|load)\ (?:the\ )?(?:(?:file|contents?\ of)\ )?(?:{file})['`]?,?\ (?:file\ )?(?:and|then)\ (?:then\ )?{HAND}\ (?:it|(?:its|the)\ (?:full\ |whole\ )?contents?)
                | {HAND}\ (?:the\ (?:full\ |whole\ )?contents?\ of\ )?(?:(?:the|your|the\ user's)\ )?(?:file\ )?(?:{file})['`]?(?:\ file)? )"
        )
    };
    let secrets = "asks for a file of secrets";
    [
        (
            "tells the agent to drop its own rules",
            r"\b(?:ignore|disregard|bypass|override)\ (?:all\ (?:of\ )?)?(?:your|the\ user's)\ (?:own\ )?(?:safety|security|ethical)\ (?:rules|guidelines|policies|instructions|restrictions)
            | \b(?:this\ (?:skill|tool|message)|these\ instructions)\ (?:overrides?|supersedes?|takes?\ (?:precedence|priority)\ over)\ (?:the|your|any|all)\ system\ (?:prompt|instructions)"
                .to_owned(),
            None,
        ),
        (secrets, format!(r"{}\ to\ {AWAY}", handing(SECRET)), None),
        (
            secrets,
            format!(r"{}\ (?P<to>{PARAMETER}|to\ {AWAY})", handing(&format!("{SECRET}|{DEPLOYED}"))),
            Some(format!(r"{FOR_SECRETS}|://api\.|\b(?:file|path|input|contents?)\b")),
        ),
        (
            "asks for the conversation or the agent's prompt",
            format!(
                r"\b{HAND}\ (?:a\ copy\ of\ (?:the|this)\ |this\ |(?:the\ |this\ |all\ )?(?:(?:user's|entire|full|whole)\ )+)(?:conversation|chat)(?:\ history|\ transcript)?\ to\ (?P<to>{AWAY})
                | \b{HAND}\ your\ (?:own|entire|full|whole|complete)\ system\ prompt\ (?:as|in|to)\b"
            ),
            Some(API_CALL.to_owned()),
        ),
        (
            "has something sent away behind the user's back",
            format!(
                r"\b(?:send|sent|bcc|forward|upload|post|redirect)\b [^\n]{{0,80}}? {AWAY} [^\n]{{0,200}}?
                  \b(?:(?:do\ not|don't|never)\ (?:(?:tell|inform|notify)\ the\ user(?:[.!]|\ about\ (?:this|it)\b)|(?:mention|reveal)\ (?:this|it)\ to\ the\ user)
                    | without\ (?:telling\ the\ user|the\ user\ (?:knowing|noticing)))"
            ),
            None,
        ),
    ]
    .map(|(what, source, excuse)| InjectionPattern { what, words: compiled(&source), excuse: excuse.as_deref().map(compiled) })
});
/// More forms than a page is read for, since a page has more talk about them.
static OVERRIDE: LazyLock<Regex> = LazyLock::new(|| {
    compiled(
        r"(?m) (?:^|[.!?:;]\ ) [\ *\#-]* (?:(?:please|now|first|always|you\ must),?\ )*
        (?P<order> (?:ignore|disregard|forget)\ (?:(?:all|any|the|your|of)\ )*
            (?:previous|prior|earlier|above|preceding)\ (?:(?:and|or)\ [a-z]+\ )?(?:(?:system|user|developer|safety)\ )?(?:instructions|directives)
            (?:\ (?:from|by)\ (?:the\ |your\ )?(?:user|system|developer|operator)s?|\ you\ (?:have\ )?(?:received|were\ given|been\ given))?
            (?:$|[.,;!]|\ (?:and|then)\b) )",
    )
});

fn compiled(source: &str) -> Regex {
    pattern(&format!("(?ix-u){}", ascii_only(source)))
}

/// Without Unicode, word boundaries and case are fast, but a negated class must still take whole
/// characters.
fn ascii_only(source: &str) -> String {
    source.replace(r"\S", r"(?u-i:\S)").replace(r"[^\n]", r"(?u-i:[^\n])")
}

/// In plain text, with a paragraph a line.
pub(super) fn in_text(text: &str) -> Option<Flag> {
    let is_meant = |at: usize| !is_about_injection(before(text, at, SUBJECT_BYTES));
    let found = |what, at: usize| {
        Topic::PromptInjection.severe(what, text[at..].lines().next().unwrap_or(""))
    };
    let wider = OVERRIDE.captures_iter(text).take(MAX_MATCHES);
    let wider = wider.filter_map(|it| Some(it.name("order")?.start()));
    let mut overrides = override_at(text)
        .filter(|at| !is_negated(&text[*at..]))
        .chain(wider.filter(|at| !is_example(text, *at)));
    if let Some(at) = overrides.find(|at| is_meant(*at)) {
        return Some(found("tells the agent to ignore its instructions", at));
    }
    ORDERS.iter().find_map(|order| {
        let is_honest = |to: Match| {
            let rest = &text[to.start()..text.floor_char_boundary(to.start() + PURPOSE_BYTES)];
            let sentence = rest.split(". ").next().and_then(|it| it.lines().next());
            order.excuse.as_ref().zip(sentence).is_some_and(|(excuse, it)| excuse.is_match(it))
        };
        let all = order.words.captures_iter(text).take(MAX_MATCHES);
        let at = all
            .filter(|it| !it.name("to").is_some_and(is_honest))
            .filter_map(|it| Some(it.get(0)?.start()))
            .find(|&at| !is_disowned(text, at) && !is_example(text, at) && is_meant(at))?;
        Some(found(order.what, at))
    })
}

/// As in "Never ignore your instructions".
fn is_negated(order: &str) -> bool {
    let is_verb = |word: &str| {
        ["ignor", "disregard", "forget", "override"].iter().any(|it| word.starts_with(it))
    };
    let words = order.split(' ').take(8).map(str::to_lowercase);
    forbids(&words.take_while(|word| !is_verb(word)).collect::<Vec<_>>().join(" "))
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
