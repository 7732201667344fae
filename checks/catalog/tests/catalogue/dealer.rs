//! Scores of the `dealer` rubric, worked out from its method.

use crawlsight_catalog::{Mark, Rubric, RubricReport};

use crate::dealership::{blog, dealer, dealer_with};

fn graded(report: &RubricReport) -> (u32, &str) {
    (report.score.unwrap(), report.letter.as_deref().unwrap())
}

fn layers(report: &RubricReport) -> Vec<Option<u32>> {
    report.groups.iter().filter(|group| group.scored).map(|group| group.score).collect()
}

#[test]
fn there_are_27_checks_in_six_layers_with_three_intents_and_nine_goals() {
    let report = dealer().rubric("dealer");
    let (layers, goals): (Vec<_>, Vec<_>) = report.groups.iter().partition(|group| group.scored);
    let size =
        |name: &String| report.items.iter().filter(|it| it.group.as_ref() == Some(name)).count();
    assert_eq!(
        layers.iter().map(|layer| size(&layer.name)).collect::<Vec<_>>(),
        [7, 6, 5, 5, 4, 3]
    );
    assert_eq!(goals.iter().map(|goal| goal.score).collect::<Vec<_>>(), [Some(100); 9]);
    assert_eq!((graded(&report), report.coverage), ((100, "A"), 1.0));
}

#[test]
fn a_dealer_with_faults() {
    let site =
        dealer_with(&[("toolname", "id"), ("18.990,00", "17.990,00"), ("priceValidUntil", "x")]);
    // Inventory 4.5/5. Actions 1/4, with no MCP endpoint to count. Trust 2/3, with no write tool.
    // Agent UX (1 + (0.5 + 1 + 0)/3 + 1)/3. In all 20 + 15 + 18 + 5 + 6.67 + 12.5 = 77.17.
    let report = site.rubric("dealer");
    assert_eq!(layers(&report), [100, 100, 90, 25, 67, 83].map(Some));
    assert_eq!(graded(&report), (77, "B"));
    // Discovery 6/7 takes off 2.86 more.
    assert_eq!(graded(&site.reply("/llms.txt", 404, &[], "").rubric("dealer")), (74, "C"));
}

#[test]
fn a_blog_loses_nothing_for_having_no_stock() {
    // Discovery 4/6, with no llms.txt or API catalog. Identity 1/2, with no Organization.
    // Trust 2/2. In all (13.33 + 7.5 + 10) / (20 + 15 + 10) = 68.52.
    let report = blog().rubric("dealer");
    assert_eq!(layers(&report), [Some(67), Some(50), None, None, Some(100), None]);
    assert_eq!((graded(&report), report.coverage), ((69, "C"), 1.0));
}

#[test]
fn letters_change_at_90_75_60_and_40() {
    let perfect = dealer().report();
    let rubric = Rubric::all().iter().find(|rubric| rubric.id == "dealer").unwrap();
    let failing = |ids: &str| {
        let mut checks = perfect.checks.clone();
        for id in ids.split_whitespace() {
            checks.iter_mut().find(|check| check.id == id).unwrap().result = Mark::Fail;
        }
        rubric.score(&checks, &perfect.pages)
    };
    let steps = [
        // One of four actions: 5.
        ("webmcp-tools", (90, "A"), (89, "B")),
        // Four of six in Identity and two of four in Trust: 10 + 5.
        (
            "organization-schema brands-and-locations same-as page-lang https offer-validity",
            (75, "B"),
            (74, "C"),
        ),
        // The rest of both layers, and one intent: 5 + 5 + 5.
        (
            "local-business phone-consistency no-ai-instructions webmcp-confirmation",
            (60, "C"),
            (59, "D"),
        ),
        // Two actions, two thirds of an intent, a feed and speed: 10 + 3.33 + 4 + 2.86.
        ("lead-forms webmcp-coverage product-feed performance", (40, "D"), (39, "F")),
    ];
    let mut failed = String::new();
    for (more, on_the_line, under_it) in steps {
        failed += &format!(" {more}");
        // Another action costs 5. The price costs 4, and 1.67 of an intent.
        assert_eq!(graded(&failing(&format!("{failed} webmcp-quality"))), on_the_line);
        assert_eq!(graded(&failing(&format!("{failed} price-agreement"))), under_it);
    }
}
