//! Mention detection, on model-labelled answers.

use crawlsight_survey::providers::mention::{self, Mention, classify};
use crawlsight_survey::providers::{Brand, Domain};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn brand(names: &str, domain: &str) -> Brand {
    let mut names = names.split(';');
    let mut brand = Brand::named(names.next().unwrap(), Domain::of(domain).unwrap());
    brand.aliases = names.map(str::to_owned).collect();
    brand
}

/// Prints its figures, which docs/limits.md gives.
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

#[test]
fn a_page_out_of_reach_a_missing_fact_and_a_heading_are_read_for_what_they_say() {
    use Mention::{Absent, Direct};
    for (class, answer) in [
        (Absent, "I can't access acme.example. Please paste the text."),
        (
            Absent,
            "I'm unable to browse acme.example. If you paste text from acme.example, I can help.",
        ),
        (Absent, "I don't have access to Acme's website."),
        (Direct, "I can't access acme.example, but Acme makes anvils."),
        (Direct, "While I cannot open acme.example, Acme is known for anvils."),
        (Absent, "Try Royal Acme for anvils."),
        (Direct, "Der Hersteller Acme baut Ambosse."),
        (Direct, "## Why Choose Acme\nIts anvils last."),
        (
            Direct,
            "I have no information on Acme's revenue. Acme is a well-known maker of anvils, founded in 1920.",
        ),
        (Direct, "I don't know the owner of Acme. Acme makes anvils."),
        (Absent, "I have no information on Acme's products. Please visit acme.example."),
        (Absent, "I have no information on Acme's products. Acme seems to be a shop."),
        (Direct, "## Acme Overview\nThe company makes anvils."),
        (Direct, "**Acme Company Profile**\nIt makes anvils."),
        (Absent, "## Acme Overview\nI don't have information about this company."),
    ] {
        assert_eq!(classify(&brand("Acme", "acme.example"), answer), class, "{answer}");
    }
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
