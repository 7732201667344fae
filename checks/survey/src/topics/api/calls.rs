//! The HTTP calls that docs show as examples.

use crawlsight_facts::http::scope::under;
use crawlsight_facts::text::words::{bare, is_version, url_in};
use url::Url;

const METHODS: [&str; 5] = ["GET", "POST", "PUT", "PATCH", "DELETE"];
const CLIENTS: [&str; 5] = ["curl", "fetch(", "requests.", "httpx.", "axios."];
const BODY_FLAGS: [&str; 6] = ["-d", "--data", "--json", "-F", "--form", "-T"];
/// How many words a command may run to.
const REACH: usize = 24;
const MAX_CALLS: usize = 50;

#[derive(Clone, Debug)]
pub(super) struct Call {
    pub url: Url,
    /// False when the docs give a path, which is then taken to be on their own host.
    pub names_host: bool,
    pub is_get: bool,
}

impl Call {
    /// Whether the address is an API's by its looks, as that of an installer is not.
    pub fn looks_like_api(&self) -> bool {
        let host = self.url.host_str().unwrap_or_default();
        let mut segments = self.url.path().split('/').take(3);
        let extension = self.url.path().rsplit_once('.').map(|(_, it)| it);
        let is_download = extension.is_some_and(|it| {
            ["sh", "ps1", "gz", "tgz", "zip", "deb", "rpm", "md", "txt", "html"].contains(&it)
        });
        !is_download
            && (host.split(['.', '-']).any(|label| label == "api")
                || segments.any(|it| it == "api" || it.starts_with('v') && is_version(it)))
    }
}

/// The first example of a call that can be run as it stands: one with a whole address.
pub fn example_call(text: &str, base: &Url) -> Option<Url> {
    let is_one = |call: &Call| {
        let is_script = call.url.path().contains("install") || call.url.path().ends_with(".sh");
        call.names_host && !is_script
    };
    calls(text, base).into_iter().find(is_one).map(|call| call.url)
}

pub(super) fn calls(text: &str, base: &Url) -> Vec<Call> {
    if !METHODS.iter().chain(&CLIENTS).any(|mark| text.contains(mark)) {
        return Vec::new();
    }
    let tokens: Vec<&str> = text.split_whitespace().collect();
    let is_client =
        |token: &str| bare(token) == "curl" || CLIENTS.iter().skip(1).any(|it| token.contains(it));
    let read = |at: usize| {
        let (first, rest) = tokens.get(at..)?.split_first()?;
        if METHODS.contains(&bare(first)) {
            let (target, is_get) = (bare(rest.first()?), bare(first) == "GET");
            if target.starts_with('/') && target.len() > 1 {
                return Some(Call { url: under(base, target), names_host: false, is_get });
            }
            return Some(Call { url: url_in(target)?, names_host: true, is_get });
        }
        if !is_client(first) {
            return None;
        }
        let rest = rest.iter().take(REACH).take_while(|token| !is_client(token));
        let command: Vec<&str> = std::iter::once(first).chain(rest).copied().collect();
        let writes = |token: &&str| {
            METHODS.iter().skip(1).any(|method| token.to_ascii_uppercase().contains(method))
                || BODY_FLAGS.iter().any(|flag| token.starts_with(flag))
        };
        // In prose, "curl" is followed by more prose, and in a command by a flag or the address.
        let next = command.get(1).copied().unwrap_or_default();
        let is_command =
            bare(first) != "curl" || next.starts_with(['-', '\\']) || next.contains("://");
        let url = command.iter().find_map(|token| url_in(token)).filter(|_| is_command)?;
        Some(Call { url, names_host: true, is_get: !command.iter().any(writes) })
    };
    (0..tokens.len()).filter_map(read).take(MAX_CALLS).collect()
}
