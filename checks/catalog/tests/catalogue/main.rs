//! Rules that hold for every check and rubric.

// A helper that fails is a test that fails.
#![allow(clippy::unwrap_used)]

mod fixture;
mod policy;
mod scoring;

use crawlsight_catalog::{Mark, Rubric, Traffic, checks};
use crawlsight_config::FINDING_CHECKS;
use crawlsight_facts::{Gap, Survey};

use fixture::{Site, url};

#[test]
fn every_check_passes_on_a_healthy_site_and_fails_on_its_own_fixture() {
    for check in checks::ALL {
        assert_eq!(Site::healthy().check(check.id).result, Mark::Pass, "{}", check.id);
        let failed = Site::failing(check.id).check(check.id);
        assert_eq!(failed.result, Mark::Fail, "{}", check.id);
        assert!(failed.evidence.iter().any(|evidence| !evidence.curl.is_empty()), "{}", check.id);
    }
}

#[test]
fn no_check_judges_missing_evidence() {
    let gap = Gap::Unreachable("connection refused".into());
    let down = Site { survey: Survey::unmeasured(&url("/"), gap), ..Site::healthy() };
    // The home page answers, and nothing can be read.
    let blind = Site { traffic: Traffic::default(), ..Site::unreadable() };
    for site in [down, blind] {
        let report = site.report();
        assert!(report.checks.iter().all(|check| check.result == Mark::Unmeasured), "{report:#?}");
        assert!(report.rubrics.iter().all(|rubric| rubric.score.is_none()));
    }
}

#[test]
fn every_name_in_a_rubric_or_the_settings_is_a_check() {
    for id in Rubric::all().iter().flat_map(Rubric::checks).chain(FINDING_CHECKS) {
        assert!(checks::by_id(id).is_some(), "{id}");
    }
    assert_eq!(Rubric::all()[0].checks().count(), checks::ALL.len(), "readiness covers everything");
}

#[test]
fn the_check_reference_is_current() {
    let mut expected = "# Checks\n\nThis page is generated from the catalogue: `UPDATE_DOCS=1 cargo test --workspace reference`.\n\
        [Findings](findings.md) says when a check opens one, and [grades](grades.md) how checks are weighed.\n"
        .to_owned();
    for check in checks::ALL {
        let fix = check.fix.replace('<', "`<").replace('>', ">`");
        expected += &format!(
            "\n## `{}`\n\n{}. [Reference]({}).\n\nTo fix: {fix}\n",
            check.id, check.title, check.spec
        );
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/checks.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &expected).unwrap();
    }
    assert_eq!(std::fs::read_to_string(path).unwrap(), expected);
}
