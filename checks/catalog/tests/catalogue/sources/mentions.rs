//! Mention detection, on model-labelled answers.

use crawlsight_facts::outside::mention::{self, Mention, classify};
use crawlsight_facts::outside::{Brand, Domain};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn brand(names: &str, domain: &str) -> Brand {
    let mut names = names.split(';');
    let mut brand = Brand::named(names.next().unwrap(), Domain::of(domain).unwrap());
    brand.aliases = names.map(str::to_owned).collect();
    brand
}

/// Prints its figures, which docs/sources.md gives.
fn is_95_percent_right(name: &str, answers: &str) {
    let (mut all, mut detected, mut classed) = (0, 0, 0);
    for line in answers.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let cells: Vec<_> = line.splitn(4, " | ").collect();
        let label: Mention = serde_json::from_value(cells[0].into()).unwrap();
        let found = classify(&brand(cells[1], cells[2]), &cells[3].replace("\\n", "\n"));
        all += 1;
        detected += usize::from((found == Mention::Absent) == (label == Mention::Absent));
        classed += usize::from(found == label);
        if found != label {
            println!("{name}: {found:?} for {line}");
        }
    }
    println!("{name}: of {all}, {detected} detected rightly and {classed} classed rightly");
    assert!(all >= 90 && detected * 100 >= all * 95, "{detected} of {all}");
}

#[test]
fn mentions_are_detected_in_the_tuning_answers() {
    is_95_percent_right("tuning", include_str!("answers/tuning.txt"));
}

#[test]
fn mentions_are_detected_in_the_held_out_answers() {
    is_95_percent_right("held out", include_str!("answers/held-out.txt"));
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_mention_needs_a_name_whatever_the_name_and_the_text(
        name in r"[aAİßé漢(.*&' -]{0,6}",
        text in r"[aAİßé漢(.*&'/?\n\u{e000} -]{0,40}",
    ) {
        let brand = brand(&name, "shop.example");
        prop_assert!(classify(&brand, &text) == Mention::Absent || mention::names(&brand, &text));
    }
}
