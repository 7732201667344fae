//! Properties of every rubric's score.

use crawlsight_catalog::{CheckReport, Judgement, Mark, Rubric, Skip, checks};
use crawlsight_facts::Gap;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn reports(results: &[(Mark, bool)]) -> Vec<CheckReport> {
    let judged = |&(mark, shuts_out)| match mark {
        Mark::Pass => Ok(Judgement::pass("")),
        Mark::Partial => Ok(Judgement::partial("")),
        Mark::Fail => Ok(Judgement::fail("").shutting_out(shuts_out)),
        Mark::NotApplicable => Err(Skip::NotApplicable(String::new())),
        Mark::Unmeasured => Err(Gap::Cut.into()),
    };
    checks::all()
        .zip(results)
        .map(|(check, result)| CheckReport::new(check, judged(result), Vec::new()))
        .collect()
}

fn results() -> impl Strategy<Value = Vec<(Mark, bool)>> {
    prop::collection::vec(
        (prop::sample::select(Mark::ALL.to_vec()), prop::bool::weighted(0.03)),
        checks::all().count(),
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn fixing_a_check_never_lowers_a_score(mut results in results(), which in any::<prop::sample::Index>()) {
        let faults: Vec<usize> = (0..results.len()).filter(|nth| matches!(results[*nth].0, Mark::Fail | Mark::Partial)).collect();
        prop_assume!(!faults.is_empty());
        let before = reports(&results);
        results[*which.get(&faults)].0 = Mark::Pass;
        for rubric in Rubric::all() {
            prop_assert!(rubric.score(&reports(&results), &[]).score >= rubric.score(&before, &[]).score, "{}", rubric.id);
        }
    }

    #[test]
    fn losing_a_measurement_never_raises_an_uncapped_readiness(mut results in results(), which in any::<prop::sample::Index>()) {
        let nth = which.index(results.len());
        results[nth].1 = false;
        let before = Rubric::all()[0].score(&reports(&results), &[]).score;
        results[nth].0 = Mark::Unmeasured;
        let after = Rubric::all()[0].score(&reports(&results), &[]).score;
        prop_assert!(before.is_none() || after <= before);
    }
}
