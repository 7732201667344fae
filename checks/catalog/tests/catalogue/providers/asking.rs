//! How any source is asked: about whom, how often, and where its key may go.

use crawlsight_catalog::Mark::{Pass, Unmeasured};
use crawlsight_catalog::{Comparison, Conclusion};
use serde_json::json;

use super::authority::{RDAP, TRANCO, WIKIDATA};
use super::{KEY, Mock, json_reply};
use crate::site::{Response, Site};

fn reason(site: &Site) -> String {
    site.check(TRANCO.check).reason
}

#[test]
fn the_domain_is_the_public_one_of_the_site_that_is_graded() {
    let site = "[[site]]\norigin = 'http://127.0.0.1:3000'\n";
    let public = format!("{site}public_url = 'https://www.lamps.example'");
    for (graded, settings, asked) in [
        ("https://docs.shop.example/", "", Some("shop.example")),
        ("http://127.0.0.1:3000/", &public, Some("lamps.example")),
        ("http://web.internal/", &format!("{site}brand.domain = 'a.co.uk'"), Some("a.co.uk")),
        ("https://rival.example/", &public, Some("rival.example")),
        ("http://web.internal/", "", None),
        ("http://127.0.0.1:3000/", site, None),
    ] {
        let mut site = Site::new().set(settings);
        site.root = graded.parse().unwrap();
        let site = TRANCO.added_to(site, TRANCO.empty.0);
        assert!(reason(&site).contains(asked.unwrap_or("set `site.brand.domain`")), "{graded}");
        let paths: Vec<_> = site.sent().into_iter().map(|request| request.path).collect();
        assert_eq!(paths, Vec::from_iter(asked.map(|it| format!("/api/ranks/domain/{it}"))));
    }
}

#[test]
fn a_failing_source_is_tried_three_times_and_never_past_its_cap() {
    let failing = || TRANCO.served_by(|_| Response::new(502, &[("retry-after", "0")], ""));
    for (site, calls) in [(failing(), 3), (failing().set("max_calls = 2"), 2)] {
        assert!(reason(&site).contains("answered 502"));
        assert_eq!(site.sent().len(), calls);
    }
    let paged = WIKIDATA.served_by(WIKIDATA.knowing).set("max_calls = 2");
    assert!(paged.check(WIKIDATA.check).reason.contains("`max_calls`"));
    assert_eq!(paged.sent().len(), 2);
    assert_eq!(paged.check(WIKIDATA.check).result, Pass, "the next grade goes on from the cache");
}

#[test]
fn no_request_starts_before_its_turn() {
    let hurried = || Site::new().set("[sources]\ntime_budget = '20s'");
    let slow = hurried().asking(("wikidata", "", "per_minute = 2"), WIKIDATA.knowing);
    let told_to_wait =
        WIKIDATA.added_to(hurried(), |_| Response::new(429, &[("retry-after", "25")], ""));
    for site in [slow, told_to_wait] {
        assert!(site.check(WIKIDATA.check).reason.contains("`sources.time_budget`"));
        assert_eq!(site.sent().len(), 1);
    }
}

#[test]
fn a_source_that_hangs_or_floods_costs_only_its_own_check() {
    let hanging = |site| TRANCO.added_to(site, |_| Response::new(0, &[], ""));
    for (site, cause) in [
        (hanging(Site::new()).set("timeout = '600ms'"), "`timeout`"),
        (hanging(Site::new().set("[sources]\ntime_budget = '200ms'")), "`sources.time_budget`"),
        (TRANCO.served_by(|_| Response::new(200, &[], vec![b' '; 5 << 20])), "byte cap"),
        (TRANCO.served_by(|_| Response::new(302, &[("location", "/again")], "")), "without end"),
    ] {
        let report = site.report();
        let check = report.check(TRANCO.check).unwrap();
        assert!(check.result == Unmeasured && check.reason.contains(cause), "{}", check.reason);
        assert_eq!(report.rubrics[0].score, Site::new().report().rubrics[0].score);
    }
}

#[test]
fn a_reply_is_asked_for_again_once_it_is_too_old() {
    let site = TRANCO.added_to(Site::new().set("[sources]\ncache_for = '0s'"), TRANCO.knowing);
    assert_eq!(reason(&site), reason(&site));
    assert_eq!(site.sent().len(), 2);
}

#[test]
fn a_key_that_cannot_be_had_names_its_setting_and_sends_nothing() {
    for (setting, cause) in [
        ("key_env = 'CRAWLSIGHT_NO_SUCH_KEY'", "`sources.tranco.key_env` names is not set"),
        ("key_file = 'sk-pasted-here'", "`sources.tranco.key_file` names cannot be read"),
        ("key_file = '.'", "it is not a file"),
    ] {
        let site = Site::new().asking(("tranco", "", setting), TRANCO.knowing);
        let reason = reason(&site);
        assert!(reason.contains(cause) && !reason.contains("pasted"), "{reason}");
        assert_eq!(site.sent(), []);
    }
}

#[test]
fn a_key_goes_only_to_the_base_urls_origin_and_the_curl_line_has_a_variable() {
    let elsewhere = Mock::start(TRANCO.knowing);
    let target = format!("{}/api/ranks/domain/shop.example", elsewhere.url);
    let site = TRANCO.served_by(move |_| Response::new(307, &[("location", &target)], ""));
    let check = site.check(TRANCO.check);
    assert_eq!(check.result, Pass);
    assert!(format!("{:?}", site.sent()).contains(KEY));
    assert!(!format!("{:?}", elsewhere.seen()).contains(KEY));
    assert!(check.evidence[0].curl.contains(r#"-H 'authorization: Bearer'" $KEY""#));
}

#[test]
fn a_reply_cannot_lead_to_another_private_host() {
    let inside = Mock::start(RDAP.knowing);
    let by_name = inside.url.replace("127.0.0.1", "localhost");
    let bootstrap = json!({"services": [[["example"], [format!("{by_name}/b/")]]]});
    let check = RDAP.served_by(move |_| json_reply(200, &bootstrap)).check(RDAP.check);
    assert!(check.result == Unmeasured && check.reason.contains("private address"), "{check:?}");
    assert_eq!(inside.seen(), []);
}

#[test]
fn a_source_that_turns_or_fails_does_not_decide_a_comparison() {
    let earlier = TRANCO.served_by(TRANCO.knowing).report();
    let [worse, off] = [TRANCO.served_by(TRANCO.empty.0), Site::new()]
        .map(|later| Comparison::of(&earlier, &later.report(), "agentlayers"));
    assert_eq!([worse.conclusion(), off.conclusion()], [Conclusion::Passed; 2]);
    assert_eq!(worse.appeared[0].note.as_deref(), Some("its result comes from an outside service"));
}
