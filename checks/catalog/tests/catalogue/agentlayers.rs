//! `agentlayers` scores, worked out from the method's weights and our assumed parts.

use std::time::Duration;

use crawlsight_catalog::Mark::{self, Fail, Partial, Pass, Unmeasured};
use crawlsight_catalog::{ItemReport, checks};
use serde_json::json;

use crate::agentexchange::group;
use crate::site::{Response, Site, page};
use crate::{dealership, sites};

const ID: &str = "agentlayers";
const ON_SITE: [&str; 4] =
    ["Structured Data", "LLM Readability", "Technical Accessibility", "Protocol Discovery"];

fn item(site: &Site, name: &str) -> Mark {
    site.rubric(ID).items.iter().find(|item| item.name == name).unwrap().result
}

#[test]
fn whole_sites_score_by_the_normalised_weights() {
    let whole_sites = [
        // (30 × 0.8 + 25 × 2.5/3 + 20) / 90
        (sites::docs(), [80, 83, 100, 0], 72),
        // (30 × 0.8 + 25 × 2.5/4 + 20 + 15/6) / 90
        (dealership::dealer(), [80, 63, 100, 17], 69),
        // (30 × 0.7 + 25 × 2/3 + 20) / 90
        (sites::blog(), [70, 67, 100, 0], 64),
        // 20 × 4/6 / 90
        (sites::empty_shell(), [0, 0, 67, 0], 15),
    ];
    for (site, dimensions, score) in whole_sites {
        let report = site.rubric(ID);
        assert_eq!(ON_SITE.map(|name| group(&report, name)), dimensions.map(Some));
        // 90 of 140 is measured.
        assert_eq!((report.score, report.coverage), (Some(score), 0.64));
    }
}

#[test]
fn outside_signals_are_unmeasured_without_sources() {
    let report = sites::docs().rubric(ID);
    let asks = |item: &&ItemReport| item.checks.iter().any(|id| checks::asks_a_provider(id));
    let outside: Vec<_> = report.items.iter().filter(asks).map(|item| item.result).collect();
    assert_eq!(outside, [Unmeasured; 2 + 5 + 2]);
    assert_eq!(["Agentic SEO", "Authority"].map(|name| group(&report, name)), [None; 2]);
}

#[test]
fn a_host_that_refuses_every_well_known_path_still_gets_a_score() {
    let site = sites::docs().on(|request| {
        request.path.starts_with("/.well-known/").then(|| Response::new(403, &[], "Forbidden"))
    });
    // (30 × 0.8 + 25 × 2.5/3 + 20) / 75
    let report = site.rubric(ID);
    assert_eq!((group(&report, ON_SITE[3]), report.score), (None, Some(86)));
}

#[test]
fn every_syntax_earns_points_up_to_the_cap() {
    let microdata =
        r#"<p itemscope itemtype="https://schema.org/Organization"><b itemprop="name">A</b></p>"#;
    let rdfa = r#"<p vocab="https://schema.org/" typeof="Event"><b property="name">B</b></p>"#;
    let json_ld =
        r#"<script type="application/ld+json">{"@graph": [{"@type": "WebSite"}]}</script>"#;
    let bodies: [(&[&str], u32); 5] = [
        (&[json_ld], 40),
        (&[microdata], 20 + 20),
        (&[rdfa], 20 + 20),
        (&[microdata, rdfa], 20 + 20 + 40),
        (&[json_ld, microdata, rdfa], 100),
    ];
    for (parts, score) in bodies {
        let report = Site::new().html("/", page("", &parts.concat())).rubric(ID);
        assert_eq!(group(&report, ON_SITE[0]), Some(score), "{parts:?}");
    }
}

#[test]
fn response_time_and_words_turn_at_their_thresholds() {
    for (millis, mark) in [(1999, Pass), (2000, Fail)] {
        let first_byte = Duration::from_millis(millis);
        let slow = Response { first_byte, ..Response::html(page("", "Lamp")) };
        let site = Site::new().on(move |request| (request.path == "/").then(|| slow.clone()));
        assert_eq!(item(&site, "Response time"), mark);
    }
    for (words, mark) in [(49, Fail), (50, Partial), (199, Partial), (200, Pass)] {
        let site = Site::new().html("/", page("", &"lamp ".repeat(words)));
        assert_eq!(item(&site, "Natural language descriptions"), mark);
    }
}

#[test]
fn a_valid_file_earns_all_only_if_its_endpoint_answers() {
    let api = "https://shop.example/api";
    let linkset =
        json!({"linkset": [{"anchor": api, "service-desc": [{"href": format!("{api}.json")}]}]});
    let (path, kind) = ("/.well-known/api-catalog", "application/linkset+json");
    let dead = Site::new().file(path, kind, linkset.to_string());
    let live = dead.clone().file("/api.json", "application/json", sites::OPENAPI);
    let broken = Site::new().file(path, kind, "{}");
    for (site, mark) in [(live, Pass), (dead, Partial), (broken, Fail), (Site::new(), Fail)] {
        assert_eq!(item(&site, "API Catalog"), mark);
    }
}

#[test]
fn webmcp_is_shown_and_not_counted() {
    let with = dealership::dealer();
    let without = dealership::dealer_with(&[("toolname", "data-name")]);
    assert!(item(&with, "WebMCP") == Pass && item(&without, "WebMCP") != Pass);
    assert_eq!(group(&with.rubric(ID), ON_SITE[3]), group(&without.rubric(ID), ON_SITE[3]));
}
