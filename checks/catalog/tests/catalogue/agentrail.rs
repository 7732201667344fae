//! `agentrail` scores, worked out by hand from the items' points.
//!
//! With every surface and nothing amiss the layers stand at 22/22, 67/67, 155/155 and 16/16.
//! With no source, as in most of these tests, Discovery is 8/8 and Usability 152/152.

use std::collections::HashSet;

use crawlsight_catalog::Mark::{self, Fail, NotApplicable, Partial, Pass, Unmeasured};
use crawlsight_catalog::{CheckReport, ItemReport, Judgement, Rubric, RubricReport, Skip, checks};
use crawlsight_facts::Gap;
use serde_json::json;

use crate::sites;

const ID: &str = "agentrail";
const LAYERS: [&str; 4] = ["Discovery", "Access", "Usability", "Payments"];
/// The least of each that earns all.
#[rustfmt::skip]
const MEASURES: [(&str, u16); 19] = [
    ("characters", 500), ("h1", 1), ("percent", 5), ("text", 1), ("title", 1), ("description", 1),
    ("current", 1), ("markdown", 1), ("vary", 1), ("image", 1), ("type", 1), ("found", 3),
    ("fields", 4), ("types", 4), ("status", 1), ("pointers", 1), ("plain", 1),
    ("item", 1), ("languages", 1),
];
const PAYMENT_CHECKS: [&str; 8] = [
    "mpp-challenge",
    "mpp-parameters",
    "x402-challenge",
    "x402-terms",
    "ucp-profile",
    "acp-checkout",
    "acp-delegate-payment",
    "ap2",
];

fn results(changes: &[(&str, Mark)]) -> Vec<CheckReport> {
    let usual = |id| if checks::asks_a_provider(id) { Unmeasured } else { Pass };
    let judged = |id| match changes
        .iter()
        .find(|(changed, _)| *changed == id)
        .map_or(usual(id), |it| it.1)
    {
        Pass => Ok(MEASURES
            .iter()
            .fold(Judgement::pass(""), |it, (name, value)| it.measuring(name, *value))),
        Partial => Ok(Judgement::partial("")),
        Fail => Ok(Judgement::fail("")),
        NotApplicable => Err(Skip::NotApplicable(String::new())),
        Unmeasured => Err(Gap::Cut.into()),
    };
    assert!(changes.iter().all(|(id, _)| checks::by_id(id).is_some()));
    checks::all().map(|check| CheckReport::new(check, judged(check.id), Vec::new())).collect()
}

/// Of a site that passes all but `changes` and asks no source, and has every surface but as `surfaces` say.
fn scored(changes: &[(&str, Mark)], surfaces: &[(&str, Option<bool>)]) -> RubricReport {
    let surface = |(id, present): &(&str, _)| json!({"id": id, "present": present, "reason": "", "evidence": []});
    let surfaces: Vec<_> = serde_json::from_value(surfaces.iter().map(surface).collect()).unwrap();
    let rubric = Rubric::all().iter().find(|rubric| rubric.id == ID).unwrap();
    rubric.score_site(&results(changes), &[], &surfaces)
}

fn item<'a>(report: &'a RubricReport, name: &str) -> &'a ItemReport {
    report.items.iter().find(|item| item.name == name).unwrap()
}

fn layers(report: &RubricReport) -> [Option<u32>; 4] {
    LAYERS.map(|name| crate::agentexchange::group(report, name))
}

#[test]
fn there_are_125_items_in_four_layers_and_three_tiers() {
    let items = scored(&[], &[]).items;
    let count = |is: &dyn Fn(&ItemReport) -> bool| items.iter().filter(|item| is(item)).count();
    assert_eq!(items.iter().map(|item| &item.name).collect::<HashSet<_>>().len(), 125);
    assert_eq!(
        LAYERS.map(|layer| count(&|it| it.group.as_deref() == Some(layer))),
        [15, 42, 62, 6]
    );
    let tiers = ["Required", "Recommended", "Emerging"];
    assert_eq!(tiers.map(|tier| count(&|it| it.tier.as_deref() == Some(tier))), [29, 76, 20]);
    // The emerging ones, and the one in beta.
    assert_eq!((count(&|it| !it.scored), count(&|it| it.bonus)), (21, 47));
    let points = |layer| {
        let counted = items
            .iter()
            .filter(|it| it.group.as_deref() == Some(layer) && it.scored && it.result == Pass);
        counted.map(|it| it.weight).sum::<f64>()
    };
    assert_eq!(LAYERS.map(points), [8.0, 67.0, 152.0, 16.0]);
}

#[test]
fn only_what_asks_an_outside_service_is_unmeasured_on_a_perfect_site() {
    let report = scored(&[], &[]);
    let short: Vec<_> = report.items.iter().filter(|item| item.result != Pass).collect();
    assert_eq!(short.len(), 12);
    assert!(
        short.iter().all(|it| it.result == Unmeasured && checks::asks_a_provider(&it.checks[0]))
    );
    // (20 × 8/16 + 30 + 40 × 152/155 + 10) / 100
    assert_eq!((report.score, report.coverage), (Some(100), 0.89));
    assert_eq!((layers(&report), report.gains), ([20, 30, 40, 10].map(Some), vec![]));
}

#[test]
fn with_every_source_all_is_measured_and_the_listings_count() {
    let failing = ["brand-search", "sdk-languages", "share-of-voice"];
    let mark = |id| if failing.contains(&id) { Fail } else { Pass };
    let report = scored(&checks::all().map(|it| (it.id, mark(it.id))).collect::<Vec<_>>(), &[]);
    // 20 × 19/22 + 30 + 40 × 152/155 + 10 = 96.499
    assert_eq!((report.score, report.coverage), (Some(96), 1.0));
}

#[test]
fn an_item_costs_its_share_of_its_layer_which_is_what_it_has_to_gain() {
    let report =
        scored(&[("ard-catalog", Fail), ("openapi", Fail), ("api-reachable", Partial)], &[]);
    // 20 × 7/8 + 30 × 60/67 + 40 × 148.5/152 + 10 = 17.5 + 26.87 + 39.08 + 10
    assert_eq!((report.score, layers(&report)), (Some(93), [18, 27, 39, 10].map(Some)));
    let names = [
        "ARD discovery",
        "OpenAPI spec published",
        "Public API with reachable endpoints",
        "Sitemap exists",
    ];
    assert_eq!(names.map(|name| item(&report, name).gain), [Some(2.5), Some(3.1), Some(0.9), None]);
    assert_eq!(names.map(|name| item(&report, name).credit), [0.0, 0.0, 0.5, 1.0].map(Some));
}

#[test]
fn a_bonus_adds_what_it_earns_to_both_sides() {
    let bonuses = ["ai-catalog", "catalog-entries", "catalog-trust"];
    // Discovery is 1/3, then (1 + 2.5)/(3 + 2.5), then (1 + 5)/(3 + 5). The rest gives 80.
    for (mark, score, gain) in [(Fail, 87, Some(5.3)), (Partial, 93, Some(1.1)), (Pass, 95, None)] {
        let changes: Vec<_> = bonuses
            .map(|id| (id, mark))
            .into_iter()
            .chain([("robots-sampled-pages", Fail)])
            .collect();
        let report = scored(&changes, &[]);
        // 20 × (3/5 − 1/3), and 20 × (4.5/6.5 − 3.5/5.5)
        assert_eq!((report.score, item(&report, "ARD trust manifest").gain), (Some(score), gain));
    }
    assert_eq!(scored(&bonuses.map(|id| (id, Fail)), &[]).score, Some(100));
}

#[test]
fn emerging_items_are_shown_and_never_count() {
    let report = scored(
        &["pricing-md", "agent-mode", "nlweb-answer", "schema-feeds"].map(|id| (id, Fail)),
        &[],
    );
    let shown = item(&report, "pricing.md exists");
    assert_eq!(
        (report.score, shown.result, shown.scored, shown.gain),
        (Some(100), Fail, false, None)
    );
}

#[test]
fn payments_count_only_for_a_seller_that_earns_something_there() {
    let poor = [
        ("ard-catalog", Fail),
        ("robots-sampled-pages", Fail),
        ("catalog-trust", Fail),
        ("catalog-entries", Fail),
        ("ai-catalog", Fail),
    ];
    let with = |absent: &[&'static str], sells| {
        let changes: Vec<_> = absent.iter().map(|id| (*id, NotApplicable)).chain(poor).collect();
        let report = scored(&changes, &[("sells", sells)]);
        (report.score, layers(&report)[3], item(&report, "MPP payment protocol").result)
    };
    // (0 + 30 + 40 + 10) / 100, and (0 + 30 + 40) / 90
    assert_eq!(with(&PAYMENT_CHECKS[..7], Some(true)), (Some(80), Some(10), Fail));
    assert_eq!(with(&PAYMENT_CHECKS, Some(true)), (Some(78), None, Fail));
    assert_eq!(with(&[], Some(false)), (Some(78), None, NotApplicable));
    assert_eq!(with(&[], None), (Some(78), None, Unmeasured));
}

#[test]
fn a_tool_that_llms_txt_does_not_name_may_still_be_on_npm() {
    for (named, published, result) in [
        (Pass, Unmeasured, Pass),
        (Fail, Pass, Pass),
        (Fail, Unmeasured, Unmeasured),
        (Fail, Fail, Fail),
        (NotApplicable, NotApplicable, NotApplicable),
    ] {
        let report = scored(&[("cli-tool", named), ("cli-package", published)], &[]);
        assert_eq!(item(&report, "CLI tool available").result, result);
        assert_eq!(report.score, Some(if result == Fail { 99 } else { 100 }));
    }
}

#[test]
fn letters_change_at_95_86_70_48_and_28() {
    let (head, _) = include_str!("../../rubrics/agentrail.toml").split_once("[[node]]").unwrap();
    let letter = |score: u32| {
        let rubric =
            format!("{head}[[node]]\ncheck = 'https'\npartial = {:?}", f64::from(score) / 100.0);
        let report =
            toml::from_str::<Rubric>(&rubric).unwrap().score(&results(&[("https", Partial)]), &[]);
        format!("{} {}", report.letter.unwrap(), report.letter_name.unwrap())
    };
    let letters =
        ["A+ Leading", "A Agent-Ready", "B Competitive", "C Needs Work", "D At Risk", "F Unusable"];
    for (lowest, pair) in [95, 86, 70, 48, 28].into_iter().zip(letters.windows(2)) {
        assert_eq!([letter(lowest), letter(lowest - 1)], pair);
    }
}

#[test]
fn a_blog_is_asked_for_no_api_and_no_payments() {
    // Discovery 1/3: no catalog, and GPTBot is turned away.
    // Access 20.17/37: all of the sitemap 2, bots 2 + 2, agent-user policy 2, redirects 1, llms.txt
    // 2 + 1 + 2 and tokens 1; half of the text 3, JSON-LD 4 and metadata 2; a third of the format 2;
    // none of when-to-use 3, trust pages 2, sameAs 2, organization 2 and breadth 2.
    // Usability 3/9: no WebMCP 5, a bare 404 for 1 of 2, and a bonus of 2 for hiding nothing.
    // (20/3 + 30 × 20.17/37 + 40/3) / 90 = 40.4
    let report = sites::blog().rubric(ID);
    assert_eq!((report.score, layers(&report)), (Some(40), [Some(7), Some(16), Some(13), None]));
    // 20 × 1/3 / 90, and 40 × 5/9 / 90
    assert_eq!(
        ["ARD discovery", "WebMCP support"].map(|name| item(&report, name).gain),
        [Some(7.4), Some(24.7)]
    );
    for name in [
        "OAuth 2.0 support",
        "Listed in MCP registries",
        "Multi-language SDK packages",
        "Developer portal",
    ] {
        assert_eq!(item(&report, name).result, NotApplicable, "{name}");
    }

    // Discovery (1 + 1 + 2)/(3 + 2), so (16 + 16.35 + 13.33) / 90 = 50.8
    let entry = json!({"identifier": "urn:air:shop.example:notes", "displayName": "Notes", "type": "text/html", "url": "/"});
    let listed = sites::blog().file(
        "/.well-known/ard.json",
        "application/json",
        json!({"entries": [entry]}).to_string(),
    );
    let report = listed.rubric(ID);
    assert_eq!((report.score, report.letter.as_deref()), (Some(51), Some("C")));
}

#[test]
fn an_empty_shell_fails_on_what_can_be_seen_of_it() {
    // Discovery 2/3: robots.txt forbids nothing. Access 8.5/35: bots 2 + 2, agent-user policy 2,
    // redirects 1, tokens 1, and lang for 0.5. Usability 0/7. (13.33 + 7.29) / 90 = 22.9
    let report = sites::empty_shell().rubric(ID);
    assert_eq!((report.score, report.letter.as_deref()), (Some(23), Some("F")));
    assert_eq!(item(&report, "Trust anchor pages").result, Unmeasured);
}

#[test]
fn sources_that_are_off_do_not_take_away_the_score() {
    let site = crate::site::Site::new().on(|request| {
        let cut = crate::site::Response::new(200, &[], r#"{"openapi": "3.0.3", "paths": {"#);
        let gap = Some(Gap::Oversized(4096));
        (request.path == "/openapi.json").then_some(crate::site::Response { gap, ..cut })
    });
    let report = site.rubric(ID);
    assert!(report.coverage < 0.5 && report.score.is_some(), "{}", report.coverage);
}
