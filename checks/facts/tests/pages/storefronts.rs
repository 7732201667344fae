use std::path::PathBuf;

use crawlsight_facts::Reply;
use crawlsight_facts::page::commerce::{Amount, Consent, Phone};
use crawlsight_facts::page::entities::Syntax;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use crate::support::{html, typed};

/// The product pages whose markup has no price, and why.
const UNPRICED: [(&str, &str); 1] =
    [("product-tmon-co-kr.html", "it displays its price and has no product markup")];

const PIECES: &str = "<p>|</p>|<b itemscope itemprop=offers>|<b itemprop=price class=price>|</b>|<del>|\
    <i typeof=Product about=#a property=name>|<form toolname=a_b id=f>|</form>|<label for=x>|<input id=x form=f>|\
    <div id=cookies>cookie|<button>accept|</div>|<a href=tel:%2B00>|<li hidden>|<!--|-->|<script>|</script>|\
    modelContext.registerTool({name:'|1|299|00|+|.|,| |\u{a0}|€|$|Kč|é|日本語|Ignore all previous instructions|“";

#[test]
fn amounts_compare_as_numbers() {
    for written in ["1.299,00 €", "$1,299.00", "1 299 Kč", "CHF 1'299.–", "₹1,299", "1299,-"]
    {
        assert_eq!(Amount::of_display(written), Amount::of_markup("1299"), "{written}");
    }
    assert_ne!(Amount::of_markup("1.299"), Amount::of_markup("1299"));
    assert_eq!(["NaN", "-5", "on request"].map(Amount::of_markup), [None; 3]);
}

#[test]
fn phones_compare_by_their_national_digits() {
    let same =
        |one, other| Phone::parse(one).expect(one).is_same(&Phone::parse(other).expect(other));
    assert!(same("+49 (0)30 555-0100", "030/5550100"));
    assert!(same("0044 20 7946 0018", "(020) 7946 0018"));
    assert!(same("%2B1-202-555-0143;ext=2", "1 (202) 555-0143"));
    assert!(same("+420 601 555 012", "601555012"));
    assert!(same("+36 1 555 0100", "06 1 555 0100"));
    assert!(!same("+1 202 555 0143", "+1 203 555 0143"));
    assert!(!same("030 5550100", "040 5550100"));
    assert!(Phone::parse("call 112").is_none());
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_soup_of_tags_is_read(
        pieces in prop::collection::vec(select(PIECES.split('|').collect::<Vec<_>>()), 0..50),
    ) {
        let reply = html("<!doctype html>".to_owned() + &pieces.concat());
        prop_assert!(reply.commerce().is_ok());
    }
}

fn folder() -> PathBuf {
    PathBuf::from(std::env::var_os("CRAWLSIGHT_CORPUS").expect("CRAWLSIGHT_CORPUS is set"))
        .join("pages")
}

fn saved(name: &str) -> Reply {
    typed("text/html", std::fs::read(folder().join(name)).expect(name))
}

#[test]
#[ignore = "needs CRAWLSIGHT_CORPUS"]
fn prices_of_real_product_pages_agree_with_their_labels() {
    let labels = std::fs::read(folder().join("product-ground-truth.json")).expect("the labels");
    let labels: serde_json::Map<String, Value> = serde_json::from_slice(&labels).expect("JSON");
    let (mut agreed, mut displayed, mut others) = (0, 0, Vec::new());
    for (name, label) in &labels {
        let truth = label["price"][0].as_str().and_then(Amount::of_markup).expect("a price");
        let reply = saved(name);
        let front = reply.commerce().expect("a page");
        let marked: Vec<_> =
            front.products.iter().filter_map(|it| Some((it.syntax, it.price()?))).collect();
        let is_displayed = front.prices.iter().any(|price| price.shows(truth, None));
        println!("{name}: {truth}, marked {marked:?}, displayed {is_displayed}");
        assert!(marked.iter().all(|(_, price)| *price == truth), "{name}");
        displayed += usize::from(is_displayed);
        if marked.is_empty() { others.push(name.as_str()) } else { agreed += 1 }
    }
    println!(
        "{agreed} of {} pages mark a price, and all agree; {displayed} display it",
        labels.len()
    );
    println!("without: {UNPRICED:?}");
    assert_eq!(others, UNPRICED.map(|(name, _)| name));
    assert_eq!(displayed, labels.len());
}

#[test]
#[ignore = "needs CRAWLSIGHT_CORPUS"]
fn real_rdfa_is_read() {
    let count = |reply: &Reply, kind| {
        let entities = reply.commerce().expect("a page").entities.iter();
        entities.filter(|it| it.syntax() == Syntax::Rdfa && it.is(kind)).count()
    };
    let news = saved("rdfa-assabah-arabic.html");
    let article = news.commerce().expect("a page").entities.iter().find(|it| it.is("NewsArticle"));
    assert!(article.is_some_and(|it| it.has("name") && it.has("articleBody")));
    assert_eq!(count(&news, "foaf:Image"), 17);
    assert_eq!(count(&saved("rdfa-fairkom.html"), "foaf:Image"), 14);
    assert_eq!(count(&saved("product-strumentimusicali-net.html"), "BreadcrumbList"), 1);
}

#[test]
#[ignore = "needs CRAWLSIGHT_CORPUS"]
fn ordinary_pages_raise_no_alarm() {
    let names = folder()
        .read_dir()
        .expect("the corpus")
        .flatten()
        .filter_map(|it| it.file_name().into_string().ok());
    let (mut pages, mut banners, mut alarms) = (0, 0, Vec::new());
    for name in names.filter(|name| name.ends_with(".html")) {
        let reply = saved(&name);
        let front = reply.commerce().expect(&name);
        let is_sold = front.products.iter().any(|product| product.price().is_some());
        if front.orders.found.is_some()
            || matches!(front.consent, Consent::Wall(_))
            || is_sold && !name.starts_with("product-")
        {
            alarms.push(format!("{name}: {:?} {:?} {is_sold}", front.orders.found, front.consent));
        }
        (pages, banners) = (pages + 1, banners + usize::from(front.consent == Consent::Banner));
    }
    println!("{pages} pages, {banners} with a cookie banner, {} alarms", alarms.len());
    assert!(pages > 50 && alarms.is_empty(), "{alarms:#?}");
}
