//! What a URL's words suggest about the page behind it.

use url::Url;

/// Segments after which one product is named.
const ITEM: &str = "product products p dp item items itm prod produkt produkte produit produits \
    producto productos prodotto produto produs artikel vehicle fahrzeug vehicule vdp listing";
/// Segments under which both lists and single products live.
const STOCK: &str = "inventory stock vehicles cars car used new used-cars new-cars cars-for-sale \
    used-vehicles new-vehicles fahrzeuge gebrauchtwagen neuwagen autos auto occasion occasions \
    voitures coches usato masini stoc vozy shop store catalog catalogue";
const GROUP: &str = "category categories collections collection product-category kategorie \
    categorie categoria c brand brands make makes";
const NOT_GOODS: &str = "blog news docs tag tags page search compare reviews help posts";
const FILTERS: &str = "q s query search keyword keywords filter filters facet category cat brand \
    make model year price color colour size fuel body condition mileage transmission marke modell \
    marque marca minprice maxprice";
const CONTACT: &str =
    "contact contacts kontakt contacto contatti contato kontakty iletisim quote enquiry inquiry";
const CHECKOUT: &str = "checkout checkouts kasse caisse paiement pago pagar finalizar-compra \
    pagamento cassa afrekenen kasa zamowienie odeme";
const EDITORIAL: &str =
    "blog blogs news post posts article articles tag tags category categories topics forum";
const REFERENCE: &str = "api docs doc reference api-reference api-docs developers";
const PRICING: &str = "pricing prices price plans tarifs tarife preise precios prezzi precos cenik \
    cennik prijzen tarieven fiyatlar";

fn lists(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

fn segments(path: &str) -> impl Iterator<Item = &str> + Clone {
    let path = path.split('?').next().unwrap_or_default();
    path.split('/').filter(|it| !it.is_empty()).map(|it| it.split('.').next().unwrap_or(it))
}

/// Whether a path and query is built like that of a single product.
pub fn names_product(path: &str) -> bool {
    let all: Vec<_> = segments(path).take(16).collect();
    let Some((last, above)) = all.split_last() else { return false };
    let has_id = path.split_once('?').is_some_and(|(_, query)| {
        let mut names = query.split('&').filter_map(|pair| Some(pair.split_once('=')?.0));
        names.any(|name| lists("id pid sku vin product_id products_id", name))
    });
    if all.iter().any(|segment| lists(NOT_GOODS, segment)) {
        return false;
    }
    let is_grouped = above.last().is_some_and(|segment| lists(GROUP, segment));
    let is_numbered = last.contains(|c: char| c.is_ascii_digit());
    !is_grouped && above.iter().any(|it| lists(ITEM, it) || is_numbered && lists(STOCK, it))
        || has_id && (lists(ITEM, last) || lists(STOCK, last))
}

/// Whether a path is built like that of a list of goods.
pub fn names_list(path: &str) -> bool {
    let is_list = |it: &str| lists(STOCK, it) || lists(GROUP, it) || lists("products produkte", it);
    segments(path).any(is_list)
        && !names_product(path)
        && !segments(path).any(|it| lists("blog news docs", it))
}

/// Whether a path is that of a page for enquiries.
pub fn names_contact(path: &str) -> bool {
    let last = segments(path).last().unwrap_or_default();
    last.split(['-', '_']).count() <= 3 && last.split(['-', '_']).any(|word| lists(CONTACT, word))
}

/// Whether a path is that of a price list.
pub fn names_pricing(path: &str) -> bool {
    segments(path).last().is_some_and(|last| lists(PRICING, last)) && !names_article(path)
}

/// Whether a path is below a blog, a tag or a month, where its last word is only a subject.
pub fn names_article(path: &str) -> bool {
    let all: Vec<_> = segments(path).take(16).collect();
    let above = all.split_last().map_or(&[][..], |(_, above)| above);
    // Docs have categories too, and an API may serve posts.
    let above: Vec<_> = above.iter().take_while(|it| !lists(REFERENCE, it)).collect();
    let is_number =
        |it: &str, digits| it.len() == digits && it.bytes().all(|it| it.is_ascii_digit());
    above.iter().any(|it| lists(EDITORIAL, it))
        || above.windows(2).any(|pair| is_number(pair[0], 4) && is_number(pair[1], 2))
}

pub fn names_cart(path: &str) -> bool {
    segments(path)
        .last()
        .is_some_and(|last| lists("cart basket warenkorb panier carrito carrello carrinho winkelwagen koszyk korzina sepet", last))
}

/// Whether a path is that of the cart, or of a step in paying. Deeper down, the word is a subject.
pub fn names_checkout(path: &str) -> bool {
    let first = segments(path).find(|it| it.len() > 2).unwrap_or_default();
    names_cart(first) || lists(CHECKOUT, first)
}

/// Whether a parameter's name is one that searches or filters.
pub(super) fn is_filter(name: &str) -> bool {
    name.split(['_', '-', '.', '[', ']']).take(4).any(|word| lists(FILTERS, word))
}

/// Whether a URL asks for a part of the stock: by its query, or as a category's page.
pub fn narrows(url: &Url) -> bool {
    let path = url.path();
    let is_category = names_list(path)
        && segments(path).skip_while(|it| !lists(GROUP, it) && !lists(STOCK, it)).count() > 1;
    let is_filtered = url.query_pairs().any(|(name, value)| is_filter(&name) && !value.is_empty());
    is_category
        || is_filtered && !names_product(path) && !segments(path).any(|it| lists("blog news", it))
}

/// Whether a URL is that of a page which asks for consent.
pub fn asks_consent(url: &Url) -> bool {
    url.host_str().is_some_and(|host| host.starts_with("consent.") || host.starts_with("guce."))
        || segments(url.path()).any(|it| {
            lists("consent cookie-consent cookiewall cookie-wall collectConsent zustimmung", it)
        })
}
