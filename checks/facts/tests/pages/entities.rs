use crawlsight_facts::page::entities::Syntax;

use crate::support::html;

fn json_ld(json: &str) -> String {
    format!("<script type=application/ld+json>{json}</script>")
}

#[test]
fn every_syntax_gives_the_same_product() {
    let graph = json_ld(
        r##"{"@context": {"s": "https://schema.org/"}, "@graph": [
        {"@type": ["s:Product"], "s:name": {"@value": "Lamp &amp; shade"}, "s:offers": {"@id": "#offer"}},
        {"@id": "/shop/kettles#offer", "@type": "Offer", "priceSpecification": [
            {"priceType": "ListPrice", "price": 1500}, {"price": 1299.5, "priceCurrency": "EUR"}]}]}"##,
    );
    let apart = json_ld(r##"[{"@type": "Product", "name": "Lamp & shade", "offers": "#o"}]"##)
        + &json_ld(
            r##"{"id": "#o", "type": "AggregateOffer", "lowPrice": "1.299,50", "priceCurrency": "EUR"}"##,
        );
    let microdata = "<div itemscope itemtype=http://schema.org/Product itemref=terms>\
        <p itemprop=brand itemscope><b itemprop=name>Acme</b><h1 itemprop=name>Lamp &amp; <i>shade</i></h1></div>\
        <p id=terms itemprop=offers itemscope><b itemprop=price>1 299,50 €</b><meta itemprop=priceCurrency content=EUR>";
    let rdfa = "<div prefix='s: http://schema.org/' typeof=s:Product><h1 property=s:name>Lamp &amp; shade</h1>\
        <p property=schema:offers typeof=s:Offer><b property=s:price content=1299.50></b></p></div>\
        <b property=s:priceCurrency content=USD></b>"
        .replace("</p>", "<b property=s:priceCurrency>EUR</b></p>");
    let open_graph = "<meta property=og:type content=product><meta property=og:title content='Lamp &amp; shade'>\
        <meta property=product:price:amount content=1299.50><meta property=product:price:currency content=EUR>";
    for (syntax, page) in [
        (Syntax::JsonLd, &*graph),
        (Syntax::JsonLd, &apart),
        (Syntax::Microdata, microdata),
        (Syntax::Rdfa, &rdfa),
        (Syntax::OpenGraph, open_graph),
    ] {
        let reply = html(format!("<!doctype html>{page}"));
        let [product] = &reply.commerce().expect("a page").products[..] else { panic!("{page}") };
        let offer = product.offers.first().expect(page);
        let price = offer.price.map(|price| price.to_string());
        assert_eq!(
            (product.syntax, product.name.as_deref(), price.as_deref(), offer.currency.as_deref()),
            (syntax, Some("Lamp & shade"), Some("1299.50"), Some("EUR")),
        );
    }
}

#[test]
fn a_list_of_products_has_none_of_its_own() {
    let card = |name| {
        format!("<li itemscope itemtype=https://schema.org/Product><b itemprop=name>{name}</b>")
    };
    let own = |heading| {
        let reply =
            html(format!("<h1>{heading}</h1><ul>{}{}</ul>", card("Red lamp"), card("Blue lamp")));
        reply.commerce().expect("a page").products.first().and_then(|it| it.name.clone())
    };
    assert_eq!((own("Lamps"), own("Blue lamp")), (None, Some("Blue lamp".into())));
}

#[test]
fn loops_and_floods_are_bounded() {
    let looped = json_ld(
        r##"{"@id": "#a", "@type": "Product", "offers": {"@id": "#a"}, "hasVariant": {"@id": "#a"}}"##,
    );
    let flood = "<b itemscope itemprop='a b c' itemref=x id=x>word ".repeat(30_000);
    let reply = html(format!("<!doctype html>{looped}{flood}"));
    assert_eq!(reply.commerce().expect("a page").entities.iter().count(), 10_000);
}
