//! What is plainly an ordinary page, and what may be the answer of a link that has acted.

use crawlsight_facts::Answer;
use crawlsight_facts::http::caching::is_fresh_for_anyone;
use crawlsight_facts::page::ordinary::Layout;

use crate::support::{HTML, SHOP, edit, reply, shop_with};

const ESSAY: &str = "<h1>Descaling</h1><p>Fill the kettle half way with water and half way with \
    vinegar, and bring it to the boil. Leave it for an hour, pour it out, and boil fresh water \
    twice before you make tea with it again.</p>";

fn answer(status: u16, headers: &[(&str, &str)], body: &str) -> Answer {
    Answer::new(Ok(reply(status, &[headers, &[HTML]].concat(), body)))
}

/// In the shop's frame.
fn inner(main: &str) -> String {
    let (before, after) = (
        SHOP.split_once("<main>").expect("a main element").0,
        SHOP.split_once("</main>").expect("a main element").1,
    );
    format!("{before}<main>{main}</main>{after}")
}

fn is_ordinary(headers_of_home: &[(&str, &str)], other: &Answer) -> bool {
    Layout::of([&answer(200, headers_of_home, SHOP)]).is_ordinary_page(other)
}

#[test]
fn articles_lists_and_copies_of_the_home_page_are_ordinary() {
    let list: String =
        (0..20).map(|nth| format!("<li><a href=/k/{nth}>Kettle {nth}</a>")).collect();
    let japanese = format!("<p>{}</p>", "やかんは二分で水を沸かします。".repeat(8));
    let cloaked = edit(SHOP, "$10", "$8");
    for body in [inner(ESSAY), inner(&list), inner(&japanese), SHOP.into(), cloaked] {
        assert!(is_ordinary(&[], &answer(200, &[], &body)), "{body}");
    }
    assert!(is_ordinary(&[], &answer(200, &[("refresh", "600")], &inner(ESSAY))));
    let unstored =
        |times| answer(200, &[("cache-control", "no-store")], &inner(&ESSAY.repeat(times)));
    assert!(is_ordinary(&[], &unstored(3)) && !is_ordinary(&[], &unstored(1)));
    let legal =
        inner(&format!("<p class=text-success>In stock</p><div class=legal-notice>{ESSAY}</div>"));
    assert!(is_ordinary(&[], &answer(200, &[], &legal)));
    let with_warning = inner(&format!("{ESSAY}<div role=alert>Mind the steam.</div>"));
    assert!(is_ordinary(&[], &answer(200, &[], &with_warning)));
}

#[test]
fn a_confirmation_is_not_in_any_language_or_frame() {
    let notices = [
        "You will get no more letters from us. If that was a mistake, write to us at any time.",
        "Ihre Stimme wurde gezählt.",
        "Votre commande est annulée.",
        "Tarea marcada como hecha.",
        "Ваш голос учтён.",
        "登録を解除しました。ご利用ありがとうございました。",
    ];
    for notice in notices.map(|text| format!("<p>{text}</p>")) {
        let with_terms = inner(&notice) + &format!("<div>{ESSAY}</div>");
        for body in [inner(&notice), shop_with(&notice), with_terms, notice] {
            assert!(!is_ordinary(&[], &answer(200, &[], &body)), "{body}");
        }
    }
}

#[test]
fn an_aside_in_the_main_part_counts_if_it_is_about_the_page() {
    let aside = format!("<aside>{}</aside>", ESSAY.replace("<h1>Descaling</h1>", ""));
    let product = inner(&format!("<h1>K2</h1>{}", aside.replace("the kettle", "the <b>K2</b>")));
    assert!(is_ordinary(&[], &answer(200, &[], &product)));
    let confirmation = inner(&format!("<h1>Vote saved</h1>{aside}"));
    assert!(!is_ordinary(&[], &answer(200, &[], &confirmation)));
    let with_side_bar = Layout::of([&answer(200, &[], &inner(&format!("<p>Hello</p>{aside}")))]);
    assert!(!with_side_bar.is_ordinary_page(&answer(
        200,
        &[],
        &inner(&format!("<h1>tea</h1>{aside}"))
    )));
}

#[test]
fn a_heading_or_an_alert_can_be_the_confirmation() {
    let home = format!("<h1>Kettles</h1><p>We make kettles.</p><div>{ESSAY}</div>");
    let layout = Layout::of([&answer(200, &[], &home)]);
    let confirmations = [
        format!("<h1>Stimme gezählt</h1><a href=/>Zurück</a><div>{ESSAY}</div>"),
        format!("<h2>Vote saved</h2>{home}"),
        format!("<p role=alert>Vote saved</p><main>{}</main>", ESSAY.replace("tea", "coffee")),
        format!("<p>Home / Posts<ul class=messages><li>Saved</ul>{}", ESSAY.replace("tea", "soup")),
        format!("<div class=alert-success>{}</div>", ESSAY.replace("tea", "broth")),
        format!("<p id=notice>Vote saved</p>{}", ESSAY.replace("tea", "coffee")),
    ];
    for body in confirmations {
        assert!(!layout.is_ordinary_page(&answer(200, &[], &body)), "{body}");
    }
    assert!(layout.is_ordinary_page(&answer(200, &[], &home.replace("Kettles", "Pots"))));
}

#[test]
fn a_full_page_is_not_with_a_sign_of_having_acted() {
    let body = inner(ESSAY);
    for status in [201, 202, 302, 404, 500] {
        assert!(!is_ordinary(&[], &answer(status, &[], &body)), "{status}");
    }
    for header in [("refresh", "0; url=/"), ("clear-site-data", "\"*\""), ("location", "/a")] {
        assert!(!is_ordinary(&[header], &answer(200, &[header], &body)), "{header:?}");
    }
}

#[test]
fn what_the_key_pages_do_too_is_no_sign() {
    for header in [("set-cookie", "id=1"), ("x-robots-tag", "noindex")] {
        let page = answer(200, &[header], &inner(ESSAY));
        assert!(is_ordinary(&[header], &page) && !is_ordinary(&[], &page), "{header:?}");
    }
}

#[test]
fn cacheable_means_fresh_for_some_time() {
    let is_fresh = |value| is_fresh_for_anyone(&reply(200, &[("cache-control", value)], ""));
    assert!(["max-age=60, Public", "s-maxage=1, max-age=0"].into_iter().all(is_fresh));
    let stale = [
        "public",
        "max-age=60",
        "public, max-age=0, must-revalidate",
        "public, max-age=0, stale-while-revalidate=60",
        "public, max-age=60, s-maxage=0",
        "public, max-age=60, no-cache",
    ];
    assert!(!stale.into_iter().any(is_fresh));
}
