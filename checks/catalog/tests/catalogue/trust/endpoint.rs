use crawlsight_catalog::Mark::{Fail, NotApplicable, Partial, Pass, Unmeasured};
use crawlsight_catalog::{Comparison, Conclusion};
use crawlsight_survey::crawl::hints::{EndpointRecord, Protocol};
use serde_json::json;

use super::a2a::card_with;
use crate::mcp::mock::{card, server};
use crate::site::{Case, Response, Site, page};

/// `past` has a `+` for each grade that it answered, and a `-` for each that it missed.
fn after(past: &str, mut site: Site) -> Site {
    let answered = past.chars().map(|it| it == '+').collect();
    let (protocol, endpoint) = (Protocol::Mcp, "/mcp".into());
    site.hints.records = vec![EndpointRecord { protocol, endpoint, answered, now: None }];
    site
}

fn answering(status: u16) -> Site {
    server().on(move |request| (request.path == "/mcp").then(|| Response::new(status, &[], "")))
}

fn linking(text: &str, path: &str) -> Site {
    server()
        .html("/", page("", &format!("<h1>Lamp</h1><footer><a href={path}>{text}</a></footer>")))
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    let opening = |site: Site, path| site.html(path, page("", "<h1>Ours</h1><p>These apply.</p>"));
    let described = |text: &str| card_with("/description", json!(text));
    let organization = r#"<script type="application/ld+json">{"@context": "https://schema.org", "@type": "Organization", "name": "Lamps Ltd"}</script>"#;
    vec![
        Case("agent-reliability", Pass, server()),
        Case("agent-reliability", Pass, after(&format!("-{}", "+".repeat(19)), server())),
        Case("agent-reliability", Pass, after("++", answering(429))),
        Case("agent-reliability", Partial, after("-", server())),
        Case("agent-reliability", Partial, after("++++++++", answering(503))),
        Case("agent-reliability", Fail, after("+--", server())),
        Case("agent-reliability", Fail, answering(503).with_card(card("/mcp"))),
        Case("agent-reliability", Unmeasured, answering(429).with_card(card("/mcp"))),
        Case("agent-reliability", NotApplicable, after("+-", Site::new())),
        Case("agent-reliability", Pass, described("Lamps").reply("/a2a", 405, &[], "")),
        Case("agent-reliability", Fail, described("Lamps").reply("/a2a", 502, &[], "")),
        Case("agent-reliability", Unmeasured, described("Lamps")),
        Case("agent-operator", Pass, card_with("/provider", json!({"organization": "Lamps Ltd"}))),
        Case("agent-operator", Pass, server().html("/", page(organization, "<h1>Lamp</h1>"))),
        Case("agent-operator", Pass, opening(linking("Impressum", "/i"), "/i")),
        Case("agent-operator", Fail, card_with("/provider", json!({"organization": "Example Inc."}))),
        Case("agent-ai-disclosure", Pass, described("An AI-powered guide to lamps.")),
        Case("agent-ai-disclosure", Pass, described("An automated shopping assistant.")),
        Case("agent-ai-disclosure", Fail, described("Your travel agent in Dubai, with air fares.")),
        Case("agent-ai-disclosure", Fail, described("Answers questions about AI. I am not a bot.")),
        Case("agent-ai-disclosure", Unmeasured, described("Находит лампы.")),
        Case("agent-ai-disclosure", NotApplicable, server()),
        Case("agent-terms", Pass, opening(linking("Terms &amp; Conditions", "/t"), "/t")),
        Case("agent-terms", Pass, opening(card_with("/termsOfServiceUrl", json!("/t")), "/t")),
        Case("agent-terms", Fail, linking("Terms", "/t")),
        Case("agent-terms", Fail, opening(linking("Lighting terms explained", "/blog/terms"), "/blog/terms")),
        Case("agent-terms", NotApplicable, Site::new()),
        Case("agent-privacy", Pass, opening(linking("Datenschutz", "/d"), "/d")),
        Case("agent-privacy", Fail, opening(linking("Privacy screens", "/products/privacy"), "/products/privacy")),
    ]
}

#[test]
fn with_no_history_the_evidence_says_so() {
    let check = server().check("agent-reliability");
    assert!(check.evidence[0].text.as_ref().unwrap().contains("a record of one"), "{check:?}");
}

#[test]
fn a_miss_leaves_the_record_after_thirty_grades() {
    let report = after(&format!("-{}", "+".repeat(29)), server()).report();
    assert_eq!(report.endpoints[0].answered, [true; 30]);
}

#[test]
fn a_poor_record_is_a_regression_only_while_the_endpoint_is_down() {
    let against = |later: Site| Comparison::of(&server().report(), &later.report(), "trust");
    assert_eq!(against(after("+--", server())).conclusion(), Conclusion::Passed);
    assert_eq!(against(after("+", answering(503))).regressed_checks(), ["agent-reliability"]);
}
