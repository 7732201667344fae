//! The built-in agents, and who a request is taken for.

use std::path::Path;

use crawlsight_config::{
    Agent, ClaimedBy, Obeys, Overrides, Purpose, Registry, Settings, prefers_markdown,
};
use http::HeaderMap;

const CHROME: &str = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36";
const SIGNED: (&str, &str) =
    ("signature-input", r#"s=("@authority" "signature-agent");created=1;tag="web-bot-auth""#);

fn classify(registry: &Registry, headers: &[(&'static str, &str)]) -> Option<(String, ClaimedBy)> {
    let mut map = HeaderMap::new();
    for (name, value) in headers {
        map.append(*name, value.parse().expect("the header value is valid"));
    }
    registry.classify(&map).map(|claim| (claim.agent.token.clone(), claim.by))
}

fn token_of(registry: &Registry, user_agent: &str) -> Option<String> {
    registry.by_user_agent(user_agent.as_bytes()).map(|claim| claim.agent.token.clone())
}

fn tokens(keep: fn(&Agent) -> bool) -> Vec<String> {
    Registry::built_in()
        .agents()
        .iter()
        .filter(|agent| keep(agent))
        .map(|agent| agent.token.clone())
        .collect()
}

#[test]
fn the_data_holds_what_the_audit_relies_on() {
    assert!(tokens(|_| true).len() >= 102);
    assert_eq!(
        tokens(|agent| agent.probe).join(" "),
        "GPTBot ClaudeBot CCBot OAI-SearchBot Claude-SearchBot PerplexityBot ChatGPT-User Claude-User Perplexity-User Googlebot bingbot"
    );
    assert_eq!(tokens(|agent| agent.major).len(), 18);
    assert_eq!(tokens(|agent| agent.robots_only), ["Google-Extended", "Applebot-Extended"]);
    let registry = Registry::built_in();
    for token in
        ["chatgpt-user", "PERPLEXITY-USER", "Google-Agent", "Meta-ExternalFetcher", "Amzn-User"]
    {
        assert_eq!(registry.get(token).unwrap().obeys, Obeys::No);
    }
    assert_eq!(registry.get("Applebot").unwrap().robots_fallback.as_deref(), Some("Googlebot"));
}

#[test]
fn every_agent_is_recognised_by_its_token_and_its_sample() {
    let registry = Registry::built_in();
    for agent in registry.agents() {
        let token = &agent.token;
        if [Registry::SIGNED_AGENT, Registry::MARKDOWN_CLIENT].contains(&token.as_str()) {
            assert_eq!(
                (agent.purpose, agent.obeys, token_of(&registry, token)),
                (Purpose::User, Obeys::Unknown, None)
            );
            continue;
        }
        let made_up = [
            token.to_uppercase(),
            format!("Mozilla/5.0 (compatible; {token})"),
            format!("{CHROME} {token}/2.0"),
        ];
        for value in made_up.iter().chain(&agent.user_agent) {
            assert_eq!(token_of(&registry, value).as_ref(), Some(token), "{value}");
        }
    }
}

#[test]
fn a_name_counts_only_where_it_is_claimed() {
    let registry = Registry::built_in();
    for (value, expected) in [
        (CHROME, None),
        ("Mozilla/4.0 (compatible; MSIE 7.0; Windows NT 6.0; SLCC1)", None),
        ("Mozilla/5.0 (compatible; Exabot/3.0)", None),
        ("Mozilla/5.0 (Linux; Android 14; Devin Build/1) Chrome/140", None),
        ("NotGPTBot/1.0 GPTBots GPTBot-Checker", None),
        ("Reader/1.0 (like Googlebot/2.1)", None),
        ("Reader/1.0 (compatible with GPTBot)", None),
        ("Reader/1.0 (+https://reader.example/gptbot)", None),
        ("Reader/1.0 (reader.example/ccbot; ccbot@reader.example; ccbot.example)", None),
        ("Googlebot-Image/1.0", None),
        ("Reader/1.0 (+https://reader.example/) GPTBot/1.0", Some("GPTBot")),
        ("Agent/ClaudeBot", Some("ClaudeBot")),
        ("Applebot/0.1 Applebot-Extended/0.1", Some("Applebot-Extended")),
        ("CCBot/2.0 ChatGPT-User/1.0", Some("ChatGPT-User")),
    ] {
        assert_eq!(token_of(&registry, value).as_deref(), expected, "{value}");
    }
}

#[test]
fn coding_agents_run_on_their_users_machines() {
    let registry = Registry::built_in();
    for (value, token, expected) in [
        ("Claude-User (claude-code/2.1.86; +https://support.anthropic.com/)", "Claude-User", true),
        ("Mozilla/5.0 (compatible; Claude-User/1.0)", "Claude-User", false),
        ("Google-Gemini-CLI/1.0", "Google-Gemini-CLI", true),
        ("OAI-SearchBot/1.0 claude-code/2", "OAI-SearchBot", false),
        ("Claude-SearchBot/1.0 claude-code/2", "Claude-SearchBot", false),
    ] {
        let claim = registry.by_user_agent(value.as_bytes()).unwrap();
        assert_eq!((claim.agent.token.as_str(), claim.on_users_machine), (token, expected));
    }
}

#[test]
fn markdown_is_preferred_by_weight_then_order() {
    for (accept, expected) in [
        ("text/markdown", true),
        ("Text/Markdown; charset=utf-8, text/html", true),
        ("text/html;q=0.9, text/x-markdown", true),
        ("*/*, text/markdown", true),
        ("text/markdown;q=0.5, text/html;q=0.1, */*", true),
        ("text/html, text/markdown", false),
        ("text/markdown; Q=0.5, text/html", false),
        ("text/markdown;q=0.5, */*", false),
        ("text/markdown;q=0", false),
        ("text/plain;note=\"a,text/markdown,b\"", false),
        ("*/*", false),
        ("", false),
    ] {
        assert_eq!(prefers_markdown(accept.as_bytes()), expected, "{accept}");
    }
}

#[test]
fn user_agent_comes_before_signature_and_accept() {
    let registry = Registry::built_in();
    let headers = [
        ("user-agent", "GPTBot/1.3"),
        SIGNED,
        ("accept", "text/html;q=0.5"),
        ("accept", "text/markdown"),
    ];
    assert_eq!(classify(&registry, &headers), Some(("GPTBot".into(), ClaimedBy::UserAgent)));
    assert_eq!(
        classify(&registry, &headers[1..]),
        Some(("signed-agent".into(), ClaimedBy::Signature))
    );
    assert_eq!(
        classify(&registry, &headers[2..]),
        Some(("markdown-client".into(), ClaimedBy::Accept))
    );
    let other_use = ("signature-input", r#"s=("@authority");nonce="web-bot-auth";tag="payments""#);
    assert_eq!(
        classify(
            &registry,
            &[("user-agent", CHROME), ("accept", "text/html,*/*;q=0.8"), other_use]
        ),
        None
    );
}

#[test]
fn a_signature_names_its_signers_agent() {
    let registry = Registry::built_in();
    for (signer, token) in [
        (r#""https://chatgpt.com""#, "ChatGPT-Agent"),
        (r#""https://ChatGPT.com:443/""#, "ChatGPT-Agent"),
        (r#"g="https://agent.bot.goog/keys?a=b";type=jwks_uri"#, "Google-Agent"),
        (r#""https://chatgpt.com.example""#, "signed-agent"),
        (r#""https://chatgpt.com:4430""#, "signed-agent"),
        (r#""http://chatgpt.com""#, "signed-agent"),
    ] {
        assert_eq!(
            classify(&registry, &[SIGNED, ("signature-agent", signer)]).unwrap().0,
            token,
            "{signer}"
        );
    }
    let covers_b = (
        "signature-input",
        r#"x=();tag="other", s=("@authority" "signature-agent";key="b");tag="web-bot-auth""#,
    );
    let both = ("signature-agent", r#"a="https://chatgpt.com", b="https://agent.bot.goog""#);
    assert_eq!(classify(&registry, &[covers_b, both]).unwrap().0, "Google-Agent");
}

#[test]
fn settings_add_and_change_agents() {
    let text = "
        agent = [
          { token = 'HouseBot', purpose = 'Search', obeys = true, aliases = ['House Crawler'], reverse_dns = 'House.Example' },
          { token = 'gptbot', purpose = 'search', robots_fallback = 'housebot', feeds = [] },
        ]
        identity.signer = [{ url = 'https://house.example', agent = 'housebot' }, { url = 'https://chatgpt.com' }]
        site = [{ origin = 'http://origin.example', policy.agents.HOUSEBOT = 'deny' }]";
    let registry =
        Settings::parse(text, Path::new("site.toml"), &Overrides::default()).unwrap().registry;
    assert_eq!(registry.agents().len(), Registry::built_in().agents().len() + 1);
    assert_eq!(token_of(&registry, "house crawler/1").as_deref(), Some("HouseBot"));
    assert_eq!(registry.get("HouseBot").unwrap().reverse_dns, [".house.example"]);
    let changed = &registry.agents()[0];
    assert_eq!(
        (changed.token.as_str(), changed.operator.as_str(), changed.purpose),
        ("GPTBot", "OpenAI", Purpose::Search)
    );
    assert_eq!((changed.robots_fallback.as_deref(), changed.feeds.len()), (Some("HouseBot"), 0));
    for (signer, token) in
        [("\"https://house.example\"", "HouseBot"), ("\"https://chatgpt.com\"", "ChatGPT-Agent")]
    {
        assert_eq!(classify(&registry, &[SIGNED, ("signature-agent", signer)]).unwrap().0, token);
    }
}

#[test]
fn the_docs_list_the_major_agents_and_count_them_all() {
    let page = std::fs::read_to_string(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../docs/reference/agents.md"
    ))
    .unwrap();
    let registry = Registry::built_in();
    assert!(page.contains(&format!("{} agents", registry.agents().len() - 2)));
    for agent in registry.agents().iter().filter(|agent| agent.major) {
        let row = format!(
            "| `{}` | {} | {} | {} |",
            agent.token,
            agent.operator,
            agent.purpose.label(),
            agent.obeys.label()
        );
        assert!(page.contains(&row), "{row}");
    }
}

#[test]
fn a_plain_word_names_an_agent_only_as_the_whole_value() {
    let registry = Registry::built_in();
    assert_eq!(token_of(&registry, "Google").as_deref(), Some("Gemini-Fetcher"));
    for other in ["Google Favicon", "Google/7.1 CFNetwork", "Mozilla/5.0 (Linux; Google Pixel)"] {
        assert_eq!(token_of(&registry, other), None, "{other}");
    }
}

#[test]
fn newer_agents_are_not_taken_for_their_operators_older_ones() {
    let registry = Registry::built_in();
    let names = "meta-externalads GrokBot xAI-Grok Grok-DeepSearch DoubaoBot QwenBot ERNIEBot \
        Diffbot-User ExaUser CloudflareBrowserRenderingCrawler GoogleAgent-Shopping DuckDuckBot";
    for name in names.split(' ') {
        let value = format!("Mozilla/5.0 (compatible; {name}/2.1; +https://agent.example/)");
        assert_eq!(token_of(&registry, &value).as_deref(), Some(name));
    }
}
