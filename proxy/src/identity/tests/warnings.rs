use super::*;

const OPERATORS: [&str; 3] = ["GPTBot", "ClaudeBot", "PerplexityBot"];

fn rig() -> Rig {
    Rig::new("[identity.ranges]\nGPTBot = 'f'", &[("f", "192.0.2.0/24")])
}

fn visit(rig: &Rig, agents: &[&str], address: &str, requests: usize) {
    for agent in agents.iter().cycle().take(requests) {
        rig.verifier.note(&rig.claim(agent), Some(ip(address)), rig.now(agent, address).unwrap());
    }
}

/// `one_address` and `none_verified`.
fn raised(rig: &Rig) -> [bool; 2] {
    ["one_address", "none_verified"]
        .map(|kind| rig.metric(&format!("warning{{kind=\"{kind}\"}}")).unwrap() == 1.0)
}

#[test]
fn an_untrusted_proxy_raises_both_until_an_agent_verifies() {
    let rig = rig();
    visit(&rig, &OPERATORS, "10.0.0.1", 19);
    assert_eq!(raised(&rig), [false, false]);
    visit(&rig, &OPERATORS, "10.0.0.1", 80);
    assert_eq!(raised(&rig), [true, false]);
    visit(&rig, &OPERATORS, "::ffff:10.0.0.1", 1);
    assert_eq!(raised(&rig), [true, true]);
    visit(&rig, &["GPTBot"], "192.0.2.9", 1);
    assert_eq!(raised(&rig), [false, false]);
}

#[test]
fn a_scanner_among_real_crawlers_raises_nothing() {
    let rig = rig();
    visit(&rig, &["GPTBot"], "192.0.2.9", 1);
    visit(&rig, &OPERATORS, "203.0.113.9", 1000);
    assert_eq!(raised(&rig), [false, false]);
}

#[test]
fn agents_with_no_known_addresses_raise_nothing() {
    let rig = rig();
    visit(&rig, &[CLAUDE_CODE, "Bytespider", "PetalBot", "ChatGPT-Agent"], "203.0.113.9", 1000);
    assert_eq!(raised(&rig), [false, false]);
}

#[test]
fn one_operator_or_a_listed_address_is_no_proxy() {
    let rig = rig();
    visit(&rig, &["GPTBot", "ChatGPT-User", "OAI-SearchBot"], "203.0.113.9", 40);
    assert_eq!(raised(&rig), [false, false]);
    visit(&rig, &["ClaudeBot", "PerplexityBot", "CCBot"], "192.0.2.9", 40);
    assert_eq!(raised(&rig), [false, false]);
}
