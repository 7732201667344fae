//! What real traffic adds to a deploy's verdict, whatever its baseline had.

use std::collections::BTreeMap;
use std::time::Duration;

use crawlsight_catalog::checks::listed::PageFault;
use crawlsight_catalog::checks::robots::{obeyed, policy};
use crawlsight_catalog::{Change, Comparison, Conclusion, EVERYONE, Mark};
use tokio::time::Instant;

use crate::audit::findings::Findings;
use crate::audit::rules::ACCESS;
use crate::model::finding::{CloseCondition, Confidence, Finding};
use crate::util::clock::Time;

/// For the rechecks that the deploy's marker has started.
const LONGEST_WAIT: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(100);
/// Of the listed pages: under a tenth, when rounded.
const SMALL_SHARE: f64 = 0.095;
const MAX_LISTED: usize = 20;

/// For a site with no origin. A CDN may refuse a probe as an impostor and still serve the crawler,
/// so only a confirmed finding makes that a regression.
pub fn doubt_refused_probes(comparison: &mut Comparison, findings: &Findings) {
    const DOUBT: &str = "only a probe was refused, which the CDN may have taken for an impostor";
    let mut confirmed = findings.all();
    confirmed.retain(|it| it.key.check == ACCESS && it.confidence == Confidence::Confirmed);
    let is_unproved = |change: &Change| {
        let is_of_its_agent = |it: &Finding| Some(&it.key.agent) == change.agent.as_ref();
        change.check == ACCESS && !confirmed.iter().any(is_of_its_agent)
    };
    let first = comparison.regressions().find(|it| is_unproved(it));
    let cause = first.map(|it| format!("{ACCESS}: {}. But {DOUBT}", it.reason));
    // First, since it explains what else could not be measured.
    comparison.unmeasured.splice(..0, cause);
    comparison.dismiss(DOUBT, is_unproved);
}

/// Makes a regression of each finding that would page and has been seen since the deploy.
pub async fn add_to(comparison: &mut Comparison, findings: &Findings, deployed_at: Time) {
    if comparison.conclusion() == Conclusion::Regressed {
        return;
    }
    let deadline = Instant::now() + LONGEST_WAIT;
    let is_seen_since = |open: &Finding| seen_at(open) > deployed_at.0;
    let open = loop {
        let (mut open, shares) = (findings.all(), findings.shares());
        // No fetch can show whether the deploy has mended one that rests on traffic.
        open.retain(|it| would_page(it, &shares) && (is_seen_since(it) || !it.is_from_traffic()));
        if open.is_empty() || open.iter().any(is_seen_since) || Instant::now() >= deadline {
            break open;
        }
        tokio::time::sleep(POLL).await;
    };
    // Times are in seconds, and a recheck may well end within the marker's.
    let (standing, unseen): (Vec<_>, Vec<_>) =
        open.into_iter().partition(|open| seen_at(open) >= deployed_at.0);
    comparison.warnings.extend(unseen.first().map(|open| {
        let (count, check) = (unseen.len(), &open.key.check);
        format!("Open findings not yet checked again since the deploy: {count}, such as {check}.")
    }));
    comparison.changed.extend(standing.into_iter().take(MAX_LISTED).map(|open| Change {
        check: open.key.check,
        agent: Some(open.key.agent).filter(|agent| agent != EVERYONE),
        path: Some(open.path),
        before: None,
        after: Some(Mark::Fail),
        regression: true,
        reason: format!("a confirmed finding is still true: {}", open.reason),
        note: None,
        evidence: open.evidence.into_iter().next(),
    }));
}

/// One late loss renews a share, though the deploy may have mended it.
fn seen_at(open: &Finding) -> u64 {
    if matches!(open.closer, CloseCondition::Recovery) { open.first_seen } else { open.last_seen }
}

/// As the shipped alerts have it.
fn would_page(finding: &Finding, shares: &BTreeMap<String, f64>) -> bool {
    let check = &finding.key.check;
    let goes_by_share =
        check == policy::CHECK.id || PageFault::ALL.iter().any(|it| it.check() == check);
    let is_small = goes_by_share && shares.get(check).is_none_or(|share| *share < SMALL_SHARE);
    finding.confidence == Confidence::Confirmed && check != obeyed::CHECK.id && !is_small
}
