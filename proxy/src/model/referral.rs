//! Visits that an assistant has sent a person on.

use std::time::SystemTime;

use crawlsight_config::Agent;

const WORDS_OF_BOTS: [&str; 6] = ["bot", "crawl", "spider", "compatible", "headless", "http"];

pub struct Assistant {
    pub name: &'static str,
    /// As it starts in the agent registry.
    operator: &'static str,
    /// The hosts and Android apps that a Referer may name. A `utm_source` may be one too.
    hosts: &'static [&'static str],
}

#[rustfmt::skip]
pub const ASSISTANTS: [Assistant; 9] = [
    Assistant { name: "ChatGPT", operator: "OpenAI", hosts: &["chatgpt.com", "chat.openai.com", "com.openai.chatgpt"] },
    Assistant { name: "Perplexity", operator: "Perplexity", hosts: &["perplexity.ai", "ai.perplexity.app.android"] },
    Assistant { name: "Claude", operator: "Anthropic", hosts: &["claude.ai", "com.anthropic.claude"] },
    Assistant { name: "Gemini", operator: "Google", hosts: &["gemini.google.com", "bard.google.com", "notebooklm.google.com", "com.google.android.apps.bard"] },
    Assistant { name: "Copilot", operator: "Microsoft", hosts: &["copilot.microsoft.com", "copilot.com", "com.microsoft.copilot"] },
    Assistant { name: "Grok", operator: "xAI", hosts: &["grok.com", "ai.x.grok"] },
    Assistant { name: "Meta AI", operator: "Meta", hosts: &["meta.ai"] },
    Assistant { name: "DeepSeek", operator: "DeepSeek", hosts: &["chat.deepseek.com"] },
    Assistant { name: "Mistral", operator: "Mistral", hosts: &["chat.mistral.ai"] },
];

/// Takes referrals from any source. It must not wait.
pub trait ReferralSink: Send + Sync {
    fn referral(&self, assistant: &'static Assistant, target: &str, at: SystemTime);
}

impl Assistant {
    pub fn is_run_by(&self, agent: &Agent) -> bool {
        agent.operator.starts_with(self.operator)
    }

    /// A tag counts only with no Referer, since a site's own links may pass it on. This runs on
    /// every person's request, so it allocates nothing unless there is a match.
    pub fn that_sent(referer: Option<&str>, query: Option<&str>) -> Option<&'static Self> {
        let named = |name: &str| {
            let name = name.strip_prefix("www.").unwrap_or(name);
            ASSISTANTS.iter().find(|it| it.hosts.iter().any(|host| host.eq_ignore_ascii_case(name)))
        };
        if let Some((_, rest)) = referer.and_then(|referer| referer.split_once("://")) {
            let host = rest.split(['/', '?']).next().unwrap_or_default();
            return named(if rest.starts_with("x.com/i/grok") { "grok.com" } else { host });
        }
        let tag = query?.split('&').find_map(|pair| pair.strip_prefix("utm_source="))?;
        named(tag).or_else(|| ASSISTANTS.iter().find(|it| it.name.eq_ignore_ascii_case(tag)))
    }
}

/// A link with an assistant's tag is shared, and link checkers and previews then fetch it too.
pub fn is_a_persons(user_agent: &str) -> bool {
    let user_agent = user_agent.to_ascii_lowercase();
    user_agent.starts_with("mozilla/") && !WORDS_OF_BOTS.iter().any(|it| user_agent.contains(it))
}

/// A redirect is followed with the same Referer, and an assistant may show the site's images.
pub fn is_a_visit(status: u16, target: &str, destination: Option<&str>) -> bool {
    let path = target.split('?').next().unwrap_or_default();
    !matches!(status, 300..=303 | 307 | 308)
        && destination.map_or(!super::finding::is_incidental(path), |it| it == "document")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_assistants_own_host_or_tag_counts() {
        let name = |referer, query| Assistant::that_sent(referer, query).map(|it| it.name);
        assert_eq!(name(Some("https://www.perplexity.ai/search?q=1"), None), Some("Perplexity"));
        assert_eq!(name(Some("android-app://com.openai.chatgpt/"), None), Some("ChatGPT"));
        assert_eq!(name(None, Some("a=1&utm_source=chatgpt.com")), Some("ChatGPT"));
        assert_eq!(name(None, Some("utm_source=perplexity")), Some("Perplexity"));
        assert_eq!(name(Some("https://shop.example/"), Some("utm_source=chatgpt.com")), None);
        for other in
            ["https://chatgpt.com.evil.example/", "https://x.com/a", "https://a.example/claude.ai"]
        {
            assert_eq!(name(Some(other), None), None);
        }
    }
}
