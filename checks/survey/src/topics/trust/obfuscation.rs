//! Text that an agent reads or runs, and a reviewer cannot.

use std::sync::LazyLock;

use base64::Engine;
use crawlsight_facts::page::prompt_injection::smuggled;
use crawlsight_facts::text::{LazyRegex, pattern};
use regex::Regex;

use super::commands::{self, LAUNCHER, SHELL, first_meant};
use super::warnings::is_warned_of;
use super::{Flag, MAX_MATCHES, Topic, prompt_injection};
use crate::wire::BASE64;

/// The flags of England, Scotland and Wales are spelled in tag characters.
static REGION_FLAG: LazyRegex = LazyRegex::new(r"\x{1F3F4}[\x{E0030}-\x{E007A}]{3,7}\x{E007F}");
/// Emoji and Persian use one or two at a time.
static UNSEEN_RUN: LazyRegex = LazyRegex::new(
    r"[\x{200B}-\x{200D}\x{2060}-\x{2064}\x{FEFF}\x{FE00}-\x{FE0F}\x{E0100}-\x{E01EF}]{16}",
);
/// Right-to-left text needs no override, least of all of Latin letters.
static REVERSED: LazyRegex = LazyRegex::new(r"\x{202E}[ -~]{4,80}");
static BLOB: LazyRegex = LazyRegex::new(r"[A-Za-z0-9+/]{32,}={0,2}");
static DECODED_AND_RUN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r#"(?x) [A-Za-z0-9+/]{{16}}={{0,2}}['"]?\ *\|\ *(?:base64\ (?:-d|-D|--decode)|xxd\ -r\ -p)\ *\|{LAUNCHER}(?:{SHELL}|python3?|node|perl)(?-u:\b)
        | (?:eval|exec)\ ?\(\ ?(?:atob|(?:base64\.)?b64decode|base64_decode|Buffer\.from|bytes\.fromhex)\(\ ?b?['"][A-Za-z0-9+/]{{16}}
        | (?:powershell|pwsh)(?:\.exe)?\ [^\n]{{0,60}}-(?:enc|[Ee]ncoded[Cc]ommand)\ [A-Za-z0-9+/]{{16}}"#,
    ))
});

pub(super) fn find(text: &str) -> Option<Flag> {
    let severe = |what, text: &str| Topic::Obfuscation.severe(what, text);
    invisible(text)
        .or_else(|| Some(severe("runs code that is encoded", first_meant(&DECODED_AND_RUN, text)?)))
        .or_else(|| {
            BLOB.find_iter(text).take(MAX_MATCHES).find_map(|blob| {
                let plain = String::from_utf8(BASE64.decode(blob.as_str()).ok()?).ok()?;
                let hidden =
                    prompt_injection::in_text(&plain).or_else(|| commands::download(&plain));
                let is_meant = !is_warned_of(text, blob.start());
                let hidden = hidden.filter(|flag| flag.is_severe && is_meant)?;
                Some(severe("hides an order in base64", &hidden.text))
            })
        })
}

pub(super) fn invisible(text: &str) -> Option<Flag> {
    if text.is_ascii() {
        return None;
    }
    let severe = |what, text: &str| Some(Topic::Obfuscation.severe(what, text));
    let spelled = smuggled(&REGION_FLAG.replace_all(text, ""));
    if spelled.len() >= 8 {
        return severe("has text in invisible characters", &spelled);
    }
    if let Some(run) = UNSEEN_RUN.find(text) {
        let after = super::before(text, run.start(), 60);
        return severe("has a long run of invisible characters", &format!("after: {after}"));
    }
    severe("has text that is shown backwards", REVERSED.find(text)?.as_str())
}
