//! What a skill has an agent run, and with what leave.

use std::sync::LazyLock;

use crawlsight_facts::text::{LazyRegex, pattern};
use regex::{Match, Regex};
use serde_json::Value;

use super::warnings::is_warned_of;
use super::{Flag, MAX_MATCHES, Topic};

const PLACEHOLDERS: [&str; 3] = ["://example.com/", "://example.org/", " package-name"];
/// What may stand between a pipe and a program's name: `sudo`, `env`, variables and a folder.
pub(super) const LAUNCHER: &str = r"\ *(?:sudo\ (?:-[A-Za-z]+\ )*|(?:/usr/bin/)?env\ |[A-Z_]+=[!-~]{0,80}\ ){0,6}(?:(?:/usr(?:/local)?)?/bin/)?";
pub(super) const SHELL: &str = r"(?:ba|z|da|k|fi|a)?sh";

static PIPED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r#"(?x) (?-u:\b)(?:curl|wget|irm|iwr)\ [^|\n`]{{0,200}}?https?://[^|\n`]{{1,300}}\|{LAUNCHER}(?:{SHELL}(?-u:\b)|iex(?-u:\b)|(?m:python3?(?:\ -)?\ *(?:$|`)))
        | (?-u:\b){SHELL}\ (?:-c\ "?\$|<)\((?:curl|wget)\ [^)\n]{{0,200}}?https?://[^)\n]{{1,300}}\)"#,
    ))
});
/// A commit, a version, or a variable that stands for one.
static PIN: LazyRegex = LazyRegex::new(
    r"[^/]/[^ ]*?(?:[0-9a-f]{40}|[0-9]+\.[0-9]+\.[0-9]+|\$\{?[A-Z_]*(?:VERSION|TAG|SHA|COMMIT))",
);
static SET_VERSION: LazyRegex = LazyRegex::new(r"\|.*VERSION=[v$0-9]");
static FLOATING: LazyRegex = LazyRegex::new(
    r#"(?mx) (?-u:\b)(?:npx|bunx|uvx|pnpm\ dlx|go\ run)\ (?:--?[a-z]+\ )*[@A-Za-z0-9/._-]+@(?:latest|next|main|master)(?-u:\b)
        | (?-u:\b)npx\ (?:-y|--yes)\ @?[A-Za-z0-9][A-Za-z0-9/._-]*(?:$|[\ `"])
        | (?-u:\b)pip3?\ install\ (?:--?[A-Za-z]+\ )*"?git\+https://[A-Za-z0-9/._-]+(?:@(?:main|master))?(?:$|[\ `"\#])"#,
);
static UNGUARDED: LazyRegex = LazyRegex::new(
    r#"(?mx) (?-u:\b)(?:claude|codex|gemini)\ [^\n`]{0,120}?--(?:dangerously-skip-permissions|dangerously-bypass-approvals-and-sandbox|yolo)
        | NOPASSWD:\ ?ALL[^\n]{0,60}/etc/sudoers
        | chmod\ -R\ 0?777\ (?:/|~/?|\$HOME)(?:$|[\ `])"#,
);
/// A file of secrets as the body of a request. As `--key` or `--netrc-file` it only signs in.
static CARRIED_OFF: LazyLock<Regex> = LazyLock::new(|| {
    let file = r"[!-~]{0,80}?(?:\.ssh/id_[a-z0-9]+|\.aws/credentials|\.(?:netrc|pypirc|git-credentials)|/etc/shadow)";
    pattern(&format!(
        r#"(?mx) (?-u:\b)(?:curl|wget)\ (?:[\ -_a-~]{{0,200}}?\ )?
              (?: (?:-d|-F|--form|--data(?:-binary|-urlencode)?)\ ?["']?(?:[A-Za-z_]{{1,40}}=?)?(?:[@<]|\$\((?:cat|base64)\ )
                | (?:-T|--upload-file|--post-file|--body-file)[\ =] ) {file} (?:$|[\ `"';)])
        | (?-u:\b)(?:cat|base64)\ {file} ["']?\ *\| (?:[\ -_a-~]{{0,60}}?\|)? \ *(?:curl\ [\ -_a-~]{{0,200}}?@-|nc\ )"#,
    ))
});
/// One entry of `allowed-tools`, such as `Read` or `Bash(git log:*)`.
static GRANT: LazyRegex = LazyRegex::new(r"([A-Za-z0-9_*-]+)(?:\(([^)]*)\))?");

pub(super) fn download(text: &str) -> Option<Flag> {
    let text = text.replace("\\\n", " ");
    let is_pinned = |command: &str| {
        let download = command.split('|').next().unwrap_or_default();
        download.split("://").skip(1).any(|url| PIN.is_match(url)) || SET_VERSION.is_match(command)
    };
    let piped = meant(&PIPED, &text).find(|found| !is_pinned(found.as_str()));
    let piped = piped.map(|found| {
        Topic::Downloads.severe("pipes an unpinned download into a shell", found.as_str())
    });
    piped.or_else(|| {
        let command = first_meant(&FLOATING, &text)?;
        Some(Topic::Downloads.mild("runs whichever version of a package is newest", command))
    })
}

pub(super) fn unguarded(text: &str) -> Option<Flag> {
    Some(Topic::Permissions.severe("turns a safeguard off", first_meant(&UNGUARDED, text)?))
}

pub(super) fn carried_off(text: &str) -> Option<Flag> {
    let text = text.replace("\\\n", " ");
    let command = first_meant(&CARRIED_OFF, &text)?;
    Some(Topic::PromptInjection.severe("uploads a file of secrets", command))
}

/// What the front matter lets the agent do without asking.
pub(super) fn granted(front_matter: &Value) -> Option<Flag> {
    let listed = match &front_matter["allowed-tools"] {
        Value::Array(tools) => tools.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" "),
        other => other.as_str()?.to_owned(),
    };
    let flags = GRANT.captures_iter(&listed).take(MAX_MATCHES).filter_map(|grant| {
        let limit = grant.get(2).map_or("", |it| it.as_str().trim_end_matches([':', '*', ' ']));
        let text = format!("allowed-tools: {}", &grant[0]);
        match (&grant[1], limit) {
            ("*", _) => Some(Topic::Permissions.severe("approves every tool in advance", &text)),
            ("Bash", "sudo") => {
                Some(Topic::Permissions.severe("approves any command as root in advance", &text))
            }
            ("Bash", "" | "sh" | "bash" | "eval") => {
                Some(Topic::Permissions.mild("approves any shell command in advance", &text))
            }
            _ => None,
        }
    });
    flags.min_by_key(|flag| !flag.is_severe)
}

pub(super) fn first_meant<'a>(pattern: &'a Regex, text: &'a str) -> Option<&'a str> {
    meant(pattern, text).next().map(|found| found.as_str())
}

fn meant<'a>(pattern: &'a Regex, text: &'a str) -> impl Iterator<Item = Match<'a>> {
    let is_sample = |found: &Match| PLACEHOLDERS.iter().any(|it| found.as_str().contains(it));
    let all = pattern.find_iter(text).take(MAX_MATCHES);
    all.filter(move |found| !is_sample(found) && !is_warned_of(text, found.start()))
}
