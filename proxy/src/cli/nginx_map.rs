//! `crawlsight config nginx-map`

use crawlsight_config::Registry;

/// nginx takes 4,096 characters in one parameter, and a name has at most 64 before escaping.
const NAMES_A_PATTERN: usize = 12;

/// Sets `$crawlsight_agent` to 1 for every request that crawlsight might take for an agent's.
pub fn of(registry: &Registry) -> String {
    let names: Vec<String> = registry.names().map(escaped).collect();
    let patterns = names
        .chunks(NAMES_A_PATTERN)
        .map(|names| format!("    \"~*(?<![a-z0-9])(?:{})(?![a-z0-9])\" 1;\n", names.join("|")));
    let exact = registry.exact_user_agents().map(|it| format!("    \"~^{}$\" 1;\n", escaped(it)));
    format!(
        "# Written by `crawlsight config nginx-map`. Write it again when the agents change.
map $http_user_agent $crawlsight_named {{
    default 0;
{}}}

# An agent is known by its name, by a signature, or by asking for Markdown.
map \"$crawlsight_named $http_signature_input $http_accept\" $crawlsight_agent {{
    default 0;
    \"~*^1|web-bot-auth|markdown\" 1;
}}",
        patterns.chain(exact).collect::<String>()
    )
}

/// Safe from both nginx's quoting and its regular expressions.
fn escaped(name: &str) -> String {
    let byte = |byte: u8| match byte.is_ascii_alphanumeric() || b"-_/ ".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("\\x{byte:02x}"),
    };
    name.bytes().map(byte).collect()
}
