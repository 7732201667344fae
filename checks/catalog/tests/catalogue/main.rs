//! Rules that hold for every check and rubric, and each family's fixtures.

// A helper that fails is a test that fails.
#![allow(clippy::unwrap_used)]

mod agent_ready;
mod agentexchange;
mod agentlayers;
mod agentrail;
mod api;
mod caches;
mod catalogs;
mod commerce;
mod comparison;
mod core;
mod crawlability;
mod dealer;
mod dealership;
mod declarations;
mod developer_docs;
mod exemptions;
mod gathering;
mod languages;
mod mcp;
mod methods;
mod operability;
mod pointers;
mod protocols;
mod providers;
mod reaching;
mod readable_files;
mod readable_pages;
mod readiness;
mod real_pages;
mod references;
mod scoring;
mod site;
mod sites;
mod trust;
mod wording;

use crawlsight_catalog::{Mark, Rubric, Run, checks};
use crawlsight_config::FINDING_CHECKS;
use crawlsight_facts::Gap;

use site::{Case, Response, Site};

#[rustfmt::skip]
const FAMILIES: &[fn() -> Vec<Case>] = &[
    comparison::cases,
    core::cases,
    caches::cases,
    crawlability::cases,
    catalogs::cases,
    developer_docs::cases,
    operability::cases,
    declarations::cases,
    agentexchange::cases,
    protocols::cases,
    mcp::cases,
    readable_files::cases,
    readable_pages::cases,
    readiness::cases,
    commerce::cases,
    wording::cases,
    languages::cases,
    pointers::cases,
    trust::cases,
    providers::authority::cases,
    providers::models::cases,
    providers::searches::cases,
    providers::listings::cases,
    providers::packages::cases,
    providers::repositories::cases,
    api::cases,
];

#[test]
fn every_fixture_gives_its_result_with_evidence() {
    let wrong: Vec<String> = std::thread::scope(|threads| {
        let each: Vec<_> =
            FAMILIES.iter().map(|cases| threads.spawn(|| wrong_among(cases()))).collect();
        each.into_iter().flat_map(|family| family.join().unwrap()).collect()
    });
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn wrong_among(cases: Vec<Case>) -> Vec<String> {
    let mut wrong = Vec::new();
    for (nth, Case(id, expected, site)) in cases.into_iter().enumerate() {
        let got = site.check(id);
        let needs_evidence =
            expected.credit().is_some() && !matches!(checks::by_id(id).unwrap().run, Run::Live(_));
        if got.result != expected {
            wrong.push(format!(
                "case {nth}, {id}: {:?}, not {expected:?}: {}",
                got.result, got.reason
            ));
        } else if needs_evidence && got.evidence.is_empty() {
            wrong.push(format!("case {nth}, {id}: no evidence"));
        }
    }
    wrong
}

#[test]
fn every_check_has_a_passing_and_a_failing_fixture() {
    let cases: Vec<_> =
        FAMILIES.iter().flat_map(|cases| cases()).map(|Case(id, mark, _)| (id, mark)).collect();
    let needed = checks::all().flat_map(|check| [(check.id, Mark::Pass), (check.id, Mark::Fail)]);
    assert_eq!(needed.filter(|case| !cases.contains(case)).collect::<Vec<_>>(), []);
}

#[test]
fn no_check_judges_missing_evidence() {
    let no_reply = || Response {
        gap: Some(Gap::Unreachable("connection refused".into())),
        ..Response::new(0, &[], "")
    };
    let down = Site::new().on(move |_| Some(no_reply())).report();
    assert!(down.checks.iter().all(|check| check.result == Mark::Unmeasured));
    assert!(down.rubrics.iter().all(|rubric| rubric.score.is_none()));

    // The home page's headers arrive, and nothing else does. Whatever fails must rest on those.
    let cut = Response { gap: Some(Gap::Cut), ..Response::html("<html>") };
    let blind = Site::new()
        .on(move |request| {
            Some(if request.path == "/" && !request.is_agent() { cut.clone() } else { no_reply() })
        })
        .report();
    let failed: Vec<_> = blind
        .checks
        .iter()
        .filter(|check| matches!(check.result, Mark::Fail | Mark::Partial))
        .collect();
    assert!(failed.is_empty(), "{failed:#?}");
    assert_eq!(blind.rubrics[0].score, None);
}

#[test]
fn every_rubric_is_well_formed_and_names_only_checks() {
    for rubric in Rubric::all() {
        assert!(rubric.is_well_formed(), "{}", rubric.id);
    }
    for id in Rubric::all().iter().flat_map(Rubric::checks).chain(FINDING_CHECKS) {
        assert!(checks::by_id(id).is_some(), "{id}");
    }
    let mut ids: Vec<_> = checks::all().map(|check| check.id).collect();
    ids.sort_unstable();
    assert_eq!(
        Rubric::all()[0].checks(),
        ids,
        "readiness names every check, and no id is used twice"
    );
}
