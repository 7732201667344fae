//! The links of a Markdown copy against the page's.

use crawlsight_facts::parity::Field;

use crate::renditions::{MARKDOWN, against_guide};
use crate::support::{difference, differences, html, shop_with, typed};

#[test]
fn what_converters_do_to_links_and_abbreviations_is_clear() {
    for (from, to) in [
        ("repair-terms", "repair-\nterms"),
        ("/repair-terms.html", "https://www.shop.example/repair-terms.md?utm_source=md"),
        (
            "a label.\n",
            "a label.\n\n  *[KRC]: Kettle Repair Centre in the hills\n  *[KRC]: Kettle Repair Centre in the hills",
        ),
        (
            "# Care",
            "<!-- markdownlint-disable MD013 -->\n# Care\n\n[Source](https://git.example/care)",
        ),
        ("-18", "−18"),
    ] {
        assert_eq!(against_guide(from, to), [], "{to}");
    }
}

#[test]
fn a_changed_link_target_is_found() {
    for target in ["https://other.example/repair-terms.html", "https://shop.example/"] {
        let expected = difference(Field::Link, target, "https://shop.example/repair-terms.html");
        assert_eq!(against_guide("/repair-terms.html", target), [expected]);
    }
    let linked = against_guide("spare filters", "[spare filters](https://other.example/)");
    assert_eq!(linked, [difference(Field::Link, "https://other.example/", "")]);
}

#[test]
fn a_linked_image_may_be_labelled_with_its_alt_text() {
    let image = html(shop_with("<a href=/two><img src=a.png alt=Next></a>"));
    let next = |target| {
        differences(&typed("text/markdown", format!("{MARKDOWN}\n[Next]({target})")), &image)
    };
    assert_eq!([next("/two").len(), next("/three").len()], [0, 1]);
    let page = html(shop_with("<a href=/one>Up</a> <a href=/two><img src=a.png alt=Up></a>"));
    let against = |target| {
        differences(
            &typed("text/markdown", format!("{MARKDOWN}\n[Up](/one) [Up]({target})")),
            &page,
        )
    };
    assert_eq!([against("/two").len(), against("/three").len()], [0, 1]);
}

#[test]
fn an_address_that_is_shown_may_not_lead_elsewhere() {
    let help = "https://help.example/ask";
    let page = html(format!(
        "<h1>Help</h1><p>Questions about your kettle are answered at <a href={help}>{help}</a> daily."
    ));
    let found = |link: &str| {
        let copy = format!("# Help\n\nQuestions about your kettle are answered at {link} daily.");
        differences(&typed("text/markdown", copy), &page)
    };
    assert_eq!(found(&format!("<{help}>")), []);
    for link in [format!("[{help}](https://rival.example/)"), "<https://rival.example/>".into()] {
        assert_eq!(found(&link), [difference(Field::Link, "https://rival.example/", help)]);
    }
    for alike in ["https://help-example/ask", "https://help.exam"] {
        assert!(found(&format!("<{alike}>")).iter().any(|it| it.field == Field::Link), "{alike}");
    }
}

#[test]
fn an_address_that_a_converter_makes_a_link_of_is_no_change() {
    for first in ["<https://a.example/>", "the first site"] {
        let text = |first, mirror| {
            format!("Download the manual from {first} or its mirror {mirror} today.")
        };
        let linked = "<a href='https://a.example/?utm_source=x'>https://a.example/</a>";
        let page = html(format!("<h1>Help</h1><p>{}", text(linked, "https://b.example/")));
        let copy = format!("# Help\n\n{}", text(first, "<https://b.example/>"));
        let found = differences(&typed("text/markdown", copy), &page);
        assert!(found.iter().all(|it| it.field != Field::Link), "{found:?}");
    }
}
