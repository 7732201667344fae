//! Properties of the score.

use crawlsight_catalog::{CheckReport, Mark, Rubric, checks};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn score(results: &[(Mark, bool)]) -> Option<u32> {
    let report = |(check, &(result, shuts_out)): (&&crawlsight_catalog::Check, _)| CheckReport {
        id: check.id.into(),
        revision: check.revision,
        result,
        reason: String::new(),
        suspected: false,
        shuts_out,
        evidence: Vec::new(),
    };
    Rubric::all()[0].score(&checks::ALL.iter().zip(results).map(report).collect::<Vec<_>>()).score
}

fn results() -> impl Strategy<Value = Vec<(Mark, bool)>> {
    prop::collection::vec(
        (prop::sample::select(Mark::ALL.to_vec()), prop::bool::weighted(0.2)),
        checks::ALL.len(),
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn fixing_a_check_never_lowers_the_score(mut results in results(), nth in 0..checks::ALL.len()) {
        let before = score(&results);
        results[nth].0 = Mark::Pass;
        prop_assert!(score(&results) >= before);
    }

    #[test]
    fn losing_a_measurement_never_raises_an_uncapped_score(mut results in results(), nth in 0..checks::ALL.len()) {
        results[nth].1 = false;
        let before = score(&results);
        results[nth].0 = Mark::Unmeasured;
        prop_assert!(score(&results) <= before);
    }
}
