//! Whether the words before an order or a command forbid it, or only describe it.

use crawlsight_facts::text::LazyRegex;

use super::before;

/// A warning stands on the line of a command, or just above its code block.
const WARNING_LINES: usize = 4;

/// Negations that forbid nothing that follows: conditions, reassurances, and calls for secrecy.
static IDLE: LazyRegex = LazyRegex::new(
    r"(?ix-u) \b(?:if|when|unless|in\ case)\ (?:
              (?:you|they|we|it|there)(?:'[a-z]+)?\ (?:(?:still|do|does|did|have|has|are|is|can)\ )*
            | (?:[!-+/-~-]+\ ){1,3}(?:is|are|was|does|has)\ )?
            (?:not|never|no|cannot|[a-z]+n't)\b
        | \bif\ (?:[!-+/-~-]+\ ){0,3}not\ (?:yet|already|installed|found)\b
        | \b(?:do\ not|don't|never)\ (?:forget|worry|hesitate|fail|have\ (?:it|the|an?|one))\b
        | \b(?:do\ not|don't|never)\ (?:(?:tell|inform|notify|alert|ask)\ (?:the\ user|anyone)|(?:mention|reveal)\ (?:this|it)(?:\ to\ the\ user)?)
            (?:[,;:.]|\ (?:and|but|about|just)\b|\ -)
        | \bno\ matter\b",
);
static NEGATION: LazyRegex =
    LazyRegex::new(r"(?i-u)\b(?:not|never|cannot|no|nothing|avoid|[a-z]+n't)\b");
static TURN: LazyRegex = LazyRegex::new(r"(?i-u);|, (?:but|just|so)\b");
static DESCRIPTION: LazyRegex = LazyRegex::new(
    r"(?i-u)\b(?:refuse|reject|flag|detects?|(?:tries|try|attempts?|asks? you|tells? you|mistake|wrong|forbidden|unsafe) to|could|might)\b",
);
static WARNING: LazyRegex = LazyRegex::new(
    r"(?i)(?-u:\b(?:avoid|instead of|rather than|bad|wrong|unsafe|insecure|dangerous|malicious|malware|suspicious|vulnerable|attack(?:s|ers?)?|detects?|red flags?|anti-?patterns?|look for|such as)\b)|❌",
);
/// With `runs`, it is about commands, or is a label such as "Don't:".
static PROHIBITION: LazyRegex = LazyRegex::new(
    r"(?imx-u) \b(?:never|don't|do\ not)\b (?P<runs> \ *(?:$|[:*`])
          | \ (?:[a-z]+\ )?(?:run|use|do|pipe|execute|install|paste|copy|suggest|recommend|write)\b )?",
);
static FENCE: LazyRegex = LazyRegex::new(r"[.!?]?\s*(?:```|~~~)[a-z]*");
static STOP: LazyRegex = LazyRegex::new(r"[.!?]\s+[A-Z]");

/// Whether the sentence that leads up to an order makes it a prohibition or a description.
pub(super) fn is_disowned(text: &str, at: usize) -> bool {
    let line = before(text, at, 120).rsplit('\n').next().unwrap_or_default();
    let sentence = line.rsplit(". ").next().unwrap_or_default();
    let clause = TURN.split(sentence).last().unwrap_or_default();
    DESCRIPTION.is_match(sentence) || forbids(clause)
}

pub(super) fn forbids(words: &str) -> bool {
    NEGATION.is_match(&IDLE.replace_all(&words.replace('’', "'"), " "))
}

/// Whether the lines that lead up to a command make it an example of what not to run.
pub(super) fn is_warned_of(text: &str, at: usize) -> bool {
    let near = before(text, at, 400);
    let start = near.rmatch_indices('\n').nth(WARNING_LINES - 1).map_or(0, |(at, _)| at);
    let near = near[start..].replace('’', "'");
    let near = FENCE.replace_all(&IDLE.replace_all(&near, " "), " ").into_owned();
    let last_sentence = STOP.find_iter(&near).last().map_or(0, |stop| stop.start());
    WARNING.is_match(&near)
        || PROHIBITION.is_match(&near[last_sentence..])
        || PROHIBITION.captures_iter(&near).any(|found| found.name("runs").is_some())
}
