//! What a page offers to someone who would buy, ask or act there.

pub mod amounts;
mod consent;
mod feeds;
mod forms;
mod injection;
mod phones;
mod products;
pub mod tools;
pub mod urls;
mod visibility;

use std::collections::BTreeSet;

use url::Url;

pub use self::amounts::{Amount, Price};
pub use self::consent::Consent;
pub use self::feeds::Feed;
pub use self::forms::{Control, Form};
pub use self::phones::{Mention, Phone, Source};
pub use self::products::{Offer, Product, Validity};
pub use self::tools::{ScriptTool, Tool};
use self::visibility::Zones;
use crate::Page;
use crate::page::entities::Entities;
use crate::page::orders::Orders;
use crate::page::tree::Tree;
use crate::text::{LazyRegex, language};

const MAX_LISTED: usize = 200;

static BUYS: LazyRegex = LazyRegex::new(
    "(?i)add to (?:cart|basket|bag|trolley)|in den warenkorb|ajouter au panier|añadir a(?:l carrito| la cesta)|aggiungi al carrello|do košíku|do koszyka|in winkelwagen|adaugă în coș|カートに|加入购物车|加入購物車|adicionar ao (?:carrinho|cesto)|в корзину|sepete ekle|장바구니 ?담기",
);
static ODOMETER: LazyRegex = LazyRegex::new(
    r"(?i)mileage|odometer|test[ -]drive|kilometerstand|erstzulassung|probefahrt|kilom[ée]tra[gj]|chilometraggio|przebieg|najeto|(?-u:\b)VIN:",
);

#[derive(Debug, Default)]
pub struct CommerceFacts {
    pub entities: Entities,
    /// The page's own product, once for each syntax that describes it, JSON-LD first.
    pub products: Vec<Product>,
    /// The prices on display, less those struck out or given for other goods.
    pub prices: Vec<Price>,
    /// The numbers on display, if no element that is named as a price has one.
    pub loose_numbers: Vec<Price>,
    pub phones: Vec<Mention>,
    pub has_mail_link: bool,
    pub forms: Vec<Form>,
    pub script_tools: Vec<ScriptTool>,
    pub consent: Consent,
    pub orders: Orders,
    pub feed_links: Vec<Url>,
    /// The external scripts whose names speak of WebMCP.
    pub tool_scripts: Vec<Url>,
    pub buy_buttons: usize,
    pub speaks_of_vehicles: bool,
}

impl CommerceFacts {
    pub(super) fn new(url: &Url, page: &Page, tree: &Tree) -> Self {
        let zones = Zones::of(tree);
        let base = tree.named("base").find_map(|base| url.join(base.get("href")?).ok());
        let base = base.as_ref().unwrap_or(url);
        let entities = Entities::read(page, tree, base);
        let headings = tree.named("h1").take(4).map(|heading| tree.text_of(heading));
        let headings: Vec<_> =
            headings.chain(page.title.clone()).map(|it| it.to_lowercase()).collect();
        let values = |tag, name| tree.named(tag).filter_map(move |node| node.get(name));
        let controls =
            tree.nodes.iter().filter(|it| matches!(&*it.tag.name, "button" | "input" | "a"));
        let names_tools =
            |src: &&str| ["mcp", "model-context"].iter().any(|it| src.to_lowercase().contains(it));
        let [prices, loose_numbers] = prices(&zones, page);
        Self {
            products: products::main(&entities, &headings),
            prices,
            loose_numbers,
            phones: phones::read(tree),
            has_mail_link: values("a", "href").any(|href| href.starts_with("mailto:")),
            forms: forms::read(tree, base),
            script_tools: tree
                .tool_scripts
                .iter()
                .flat_map(|it| tools::in_script(it))
                .take(MAX_LISTED)
                .collect(),
            consent: consent::read(&zones, page),
            orders: injection::read(page, tree, &entities),
            feed_links: feeds::links(tree, base),
            tool_scripts: values("script", "src")
                .filter(names_tools)
                .filter_map(|src| base.join(src).ok())
                .take(4)
                .collect(),
            buy_buttons: controls
                .filter(|it| {
                    BUYS.is_match(tree.raw_text(it))
                        || it.get("value").is_some_and(|it| BUYS.is_match(it))
                })
                .count(),
            speaks_of_vehicles: ODOMETER.is_match(&tree.text),
            entities,
        }
    }

    /// Whether it displays a price with its currency.
    pub fn shows_price(&self) -> bool {
        self.prices.iter().any(|price| price.is_money)
    }
}

fn prices(zones: &Zones, page: &Page) -> [Vec<Price>; 2] {
    // The `$1` of a shell script is none.
    let counts = |zone: visibility::Zone| !zone.hidden && !zone.other_price && !zone.quoted;
    let shown = zones.text(counts);
    let named: Vec<_> = amounts::bare(&zones.text(|zone| counts(zone) && zone.price)).collect();
    let mut signed = amounts::with_currency(&shown);
    let language = page.lang.as_deref().and_then(language::primary);
    let priced: BTreeSet<_> = named.iter().map(Price::amount).collect();
    for price in &mut signed {
        price.is_money =
            price.reads_as_money(language.as_deref()) || priced.contains(&price.amount());
    }
    let is_in_doubt = named.is_empty() && !signed.is_empty();
    let loose = if is_in_doubt { amounts::bare(&shown).collect() } else { Vec::new() };
    [[signed, named].concat(), loose]
}

/// The attributes that these facts rest on.
#[rustfmt::skip]
pub(super) fn is_read(attribute: &str) -> bool {
    attribute.starts_with("item") || attribute.starts_with("tool") || matches!(attribute,
        "about" | "action" | "alt" | "aria-controls" | "aria-description" | "aria-expanded"
        | "aria-hidden" | "aria-label"
        | "aria-labelledby" | "autocomplete" | "class" | "content" | "data" | "data-sitekey"
        | "datetime" | "for" | "form" | "formmethod" | "hidden" | "href" | "hreflang" | "id"
        | "method" | "name" | "placeholder" | "prefix" | "property" | "rel" | "resource" | "role"
        | "shadowrootmode" | "src" | "style" | "tabindex" | "title" | "type" | "typeof" | "value")
}
