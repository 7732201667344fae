//! `agent-ready` scores, worked out from the method: passes over 15 checks plus 23 a page.

use crawlsight_catalog::{Mark, Rubric, RubricReport};

use crate::site::Site;
use crate::sites::{blog, docs, docs_with, empty_shell};

const ID: &str = "agent-ready";

/// The score, its band and the llms.txt sub-score.
fn scores(report: &RubricReport) -> (u32, &str, u32) {
    let llms = report.groups.iter().find(|group| group.name == "llms.txt").unwrap();
    (report.score.unwrap(), report.letter.as_deref().unwrap(), llms.score.unwrap())
}

/// The S, P and L items with this result.
fn items(report: &RubricReport, mark: Mark) -> String {
    let items = report.items.iter().filter(|it| it.result == mark && !it.name.starts_with('C'));
    items.map(|item| item.name.as_str()).collect::<Vec<_>>().join(" ")
}

#[test]
fn all_67_items_are_listed_and_only_s_and_p_are_scored() {
    let series = [('S', 15), ('P', 23), ('L', 10), ('C', 19)].into_iter();
    let expected: Vec<_> = series
        .flat_map(|(letter, count)| {
            (1..=count).map(move |nth| (format!("{letter}{nth}"), "SP".contains(letter)))
        })
        .collect();
    let listed = Site::new().rubric(ID).items.into_iter().map(|item| (item.name, item.scored));
    assert_eq!(listed.collect::<Vec<_>>(), expected);
}

#[test]
fn the_docs_site_passes_everything() {
    let report = docs().rubric(ID);
    assert_eq!((scores(&report), report.coverage), ((100, "excellent", 100), 1.0));
    assert_eq!(items(&report, Mark::Pass).split(' ').count(), 48);
}

#[test]
fn the_blog_is_fair() {
    // Site: S1-3, S6-8, S14 and S15 pass, which is 8. Every page passes P1-5, P7, P9, P13 and
    // P21-23, which is 11, and the two posts P10 and P12 too. (8 + 44 + 4) / (15 + 92) = 52.3%.
    // llms.txt misses L4, L5 and L10: 13 / 15.5 = 83.9%.
    let report = blog().rubric(ID);
    assert_eq!(scores(&report), (52, "fair", 84));
    assert_eq!(items(&report, Mark::Partial), "P10 P12");
    assert_eq!(
        items(&report, Mark::Fail),
        "S4 S5 S9 S10 S11 S12 S13 P6 P8 P11 P14 P15 P16 P17 P18 P19 P20 L4 L5 L10"
    );
}

#[test]
fn an_empty_shell_leaves_four_checks_out() {
    // (4 + 7) / (15 + 19) = 32.4%.
    let report = empty_shell().rubric(ID);
    assert_eq!(scores(&report), (32, "needs improvement", 0));
    assert_eq!(items(&report, Mark::Pass), "S5 S6 S14 S15 P1 P2 P3 P4 P9 P21 P22");
    assert_eq!(items(&report, Mark::NotApplicable), "P10 P11 P12 P14");
}

#[test]
fn a_warning_is_a_miss_on_each_page() {
    // Two headings on three pages: 81 / 84 = 96.4%.
    let report = docs_with(|html| html.replace("<h2>Order</h2>", "")).rubric(ID);
    assert_eq!(scores(&report), (96, "excellent", 100));
}

#[test]
fn the_sub_score_weighs_three_one_and_a_half() {
    let llms = |kind, text| scores(&docs().file("/llms.txt", kind, text).rubric(ID)).2;
    let untitled = "> Lamps.\n\n## Docs\n\n- [Guide](/guide.md)";
    assert_eq!(llms("text/plain", untitled), 81, "12.5 / 15.5");
    assert_eq!(llms("text/markdown", crate::sites::LLMS_TXT), 94, "14.5 / 15.5");
    assert_eq!(llms("text/plain", ""), 29, "L1, L9 and L10: 4.5 / 15.5");
    let short = docs().reply("/llms-full.txt", 404, &[], "").rubric(ID);
    assert_eq!(scores(&short), (100, "excellent", 97), "15 / 15.5, and the score is untouched");
}

#[test]
fn only_four_crawlers_count_for_s5() {
    let refusing = |token| docs().robots(&format!("User-agent: {token}\nDisallow: /")).rubric(ID);
    for token in ["GPTBot", "ClaudeBot", "CCBot", "Google-Extended"] {
        assert_eq!(items(&refusing(token), Mark::Fail), "S5");
    }
    assert_eq!(refusing("Bytespider").score, Some(100));
}

#[test]
fn bands_change_at_90_70_and_50() {
    // With nine pages there are 222 checks, so that a miss is worth under half a point.
    let report = docs().report();
    let rubric = Rubric::all().iter().find(|rubric| rubric.id == ID).unwrap();
    let pages: Vec<String> = (0..9).map(|nth| format!("/{nth}")).collect();
    let with_misses = |count: usize| {
        let mut checks = report.checks.clone();
        for check in checks.iter_mut().filter(|check| !check.per_page.is_empty()) {
            check.per_page = vec![check.per_page[0].clone(); pages.len()];
        }
        // These have one item each, and no other item rests on them.
        let is_single = |id: &str| {
            let mut resting = rubric.items().filter(|(_, checks)| checks.contains(&id));
            resting.next().is_some_and(|(name, _)| name.starts_with('P'))
                && !["open-graph", "static-text"].contains(&id)
        };
        let singles = checks.iter_mut().filter(|check| is_single(&check.id));
        for page in singles.flat_map(|check| &mut check.per_page).take(count) {
            page.mark = Mark::Fail;
            page.measures.clear();
        }
        rubric.score(&checks, &pages)
    };
    for (misses, score, band) in [
        (23, 90, "excellent"),
        (24, 89, "good"),
        (67, 70, "good"),
        (68, 69, "fair"),
        (112, 50, "fair"),
        (113, 49, "needs improvement"),
    ] {
        assert_eq!(scores(&with_misses(misses)), (score, band, 100), "{misses}");
    }
}
