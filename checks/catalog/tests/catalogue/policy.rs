//! How the owner's intent bears on results.

use crawlsight_catalog::{Mark, Vantage};
use crawlsight_config::Stance;

use crate::fixture::Site;

#[test]
fn a_refusal_at_a_public_address_is_suspected_and_does_not_cap() {
    let site = Site { vantage: Vantage::Public, ..Site::healthy().refusing(403) };
    let check = site.check("agent-access");
    assert_eq!((check.result, check.suspected), (Mark::Fail, true));
    // Less 20 for access, and 12 for a page that the agent never saw.
    assert_eq!(site.report().rubrics[0].score, Some(68));
}

#[test]
fn a_toll_is_a_fault_only_against_a_declared_policy() {
    let mut site = Site::healthy().refusing(402);
    assert_eq!(site.check("agent-access").result, Mark::NotApplicable);
    site.policy.site_wide.search = Some(Stance::Allow);
    assert_eq!(site.check("agent-access").result, Mark::Fail);
}

#[test]
fn a_denied_purpose_fails_when_robots_lists_none_of_it_and_is_partial_when_it_lists_some() {
    let denying = |robots| {
        let mut site = Site { pinned: None, ..Site::healthy().with_robots(robots) };
        site.policy.site_wide.training = Some(Stance::Deny);
        site.check("robots-policy").result
    };
    assert_eq!(denying("User-agent: *\nAllow: /\n"), Mark::Fail);
    assert_eq!(denying("User-agent: GPTBot\nDisallow: /\n"), Mark::Partial);
}

#[test]
fn a_minor_agent_is_judged_only_when_newly_singled_out() {
    let text = "User-agent: YouBot\nDisallow: /\n";
    assert_eq!(Site::healthy().with_robots(text).check("robots-policy").result, Mark::Fail);
    let always = Site {
        pinned: Some(crawlsight_facts::robots::Robots::parse(text.as_bytes())),
        ..Site::healthy().with_robots(text)
    };
    assert_eq!(always.check("robots-policy").result, Mark::Pass);
}
