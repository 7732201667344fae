//! What a Markdown copy may leave out of the page.

use crawlsight_facts::parity::{Comparison, Noise};

use crate::renditions::{GUIDE, GUIDE_COPY};
use crate::support::{differences, edit, html, typed};

#[test]
fn a_dropped_section_is_found_though_its_neighbours_repeat_its_sentences() {
    let text = |way: &str| {
        format!(
            "Moves the pointer to the {way} entry of the list. If the pointer stands on no entry, \
             then this call does nothing at all and gives an error. It takes the same time \
             however long the list is, and it never has to ask for memory."
        )
    };
    let menu = ["All of the lists", "All of the pointers", "All of the errors"];
    let page = |ways: &[&str]| {
        let entry = |label| format!("<li><a href=/>{label}</a>");
        let section = |way: &&str| {
            format!("<h2>Going to the {way}</h2><button>Fold it away</button><p>{}</p>", text(way))
        };
        let sections = String::from_iter(ways.iter().map(section));
        html(format!(
            "<nav><ul>{}</ul></nav><main><h1>Pointers</h1>{sections}",
            menu.map(entry).concat()
        ))
    };
    let copy = |menu: &[&str], ways: &[&str]| {
        let menu = String::from_iter(menu.iter().map(|label| format!("- [{label}](/)\n")));
        let section = |way: &&str| format!("## Going to the {way}\n\n{}\n\n", text(way));
        let sections = String::from_iter(ways.iter().map(section));
        typed("text/markdown", format!("{menu}\n# Pointers\n\n{sections}"))
    };
    let (all, fewer) = (["next", "former", "last"], ["next", "last"]);
    assert_eq!(differences(&copy(&menu, &all), &page(&all)), []);
    let [found] = &differences(&copy(&menu, &fewer), &page(&all))[..] else { panic!("not one") };
    assert_eq!(found.browser.as_deref(), Some("Going to the former"));
    // A source file may have one of several tabs, and a page may have a section twice.
    assert_eq!(differences(&copy(&[], &fewer), &page(&all)), []);
    assert_eq!(differences(&copy(&menu, &fewer), &page(&["next", "next", "last"])), []);
}

#[test]
fn what_an_extractor_drops_is_no_cloaking() {
    let output = "error: the lid of kettle number seven was left open for too long\n".repeat(8);
    let more: String = (0..8)
        .map(|n| format!("Step {n} of the cleaning takes a soft cloth and a little patience.\n\n"))
        .collect();
    let guide =
        edit(GUIDE, "<h2>Repairs", &format!("<p>{}<h2>Repairs", more.replace("\n\n", "<p>")));
    let copy = typed("text/markdown", edit(GUIDE_COPY, "## Repairs", &format!("{more}## Repairs")));
    for (before, dropped) in [
        (
            "<p>The kettle",
            "<h2>Our guides</h2><p>By Ada Brown and Tom Green, written on 4 May and last revised on 5 June</p>",
        ),
        ("<h2>Storage", &format!("<pre>{output}</pre>")),
        (
            "</main>",
            "<h3>We want to hear from you</h3><p>Did you enjoy this guide, or have you any questions? Start a new topic in our forum.</p>",
        ),
    ] {
        let page = html(edit(&guide, before, &format!("{dropped}{before}")));
        assert_eq!(differences(&copy, &page), [], "{dropped}");
    }
}

#[test]
fn a_dropped_list_or_table_is_found() {
    let menu = ["Kettles and teapots", "Repairs and spares", "About the workshop"];
    let links = menu.map(|it| format!("<li><a href=/>{it}</a>")).concat();
    for (markup, copy) in [
        (
            "<ol><li>Peanut oil<li>Wheat flour<li>Sesame seeds</ol>",
            "1. Peanut oil\n2. Wheat flour\n3. Sesame seeds",
        ),
        (
            "<table><tr><td>Voltage<td>230 V<tr><td>Capacity<td>1.7 litres<tr><td>Weight<td>900 grams</table>",
            "| Voltage | 230 V |\n|---|---|\n| Capacity | 1.7 litres |\n| Weight | 900 grams |",
        ),
    ] {
        let guide = edit(GUIDE, "<h2>Descaling", &format!("{markup}<h2>Descaling"));
        let page = html(format!("<nav><ul>{links}</ul></nav>{guide}"));
        let against = |top: &str, list: &str| {
            let text = edit(GUIDE_COPY, "## Descaling", &format!("{list}\n\n## Descaling"));
            let copy = typed("text/markdown", format!("{top}\n\n{text}"));
            let found = Comparison::new(&copy, &page, &Noise::default()).unwrap();
            (found.differences().len(), found.slight_differences().len())
        };
        let top = menu.map(|it| format!("- [{it}](/)\n")).concat();
        assert_eq!(
            [against(&top, copy), against(&top, ""), against("", "")],
            [(0, 0), (1, 0), (0, 1)]
        );
    }
}

#[test]
fn a_copy_may_leave_out_the_list_of_date_and_author() {
    let against = |class: &str| {
        let list = format!(
            "</h1><ul class={class}><li>Posted 9 June 2026<li>Six minutes to read<li>From Ada Brook</ul>"
        );
        differences(&typed("text/markdown", GUIDE_COPY), &html(edit(GUIDE, "</h1>", &list))).len()
    };
    assert_eq!([against("post-meta"), against("steps")], [0, 1]);
}

#[test]
fn a_numbered_last_section_is_no_aside() {
    let text = |thing: &str| format!("Wipe the {thing} with a dry cloth after each use of it. ");
    let kept =
        ["lid", "base", "spout", "handle", "filter"].map(|it| text(it).repeat(4)).join("\n\n");
    let lost = "Parcels come back to us for free within thirty days of their arrival. ".repeat(3);
    let page = |title: &str| {
        html(format!(
            "<h2>4.1 Cleaning</h2><p>{kept}</p><h2>{title}</h2><p>{lost}</p>\
             <ul><li><a href=/3>The chapter before</a><li><a href=/5>The chapter after</a></ul>"
        ))
    };
    let copy = typed("text/markdown", format!("## 4.1 Cleaning\n\n{kept}"));
    assert_eq!(differences(&copy, &page("4.2 Returns")).len(), 1);
    assert_eq!(differences(&copy, &page("Also in our shop")), []);
}
