//! A site's pages taken together: what it sells, and where to look for more.

use std::collections::HashSet;

use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::page::commerce::{CommerceFacts, Product, ScriptTool, tools, urls};
use crawlsight_facts::page::entities::{Entity, Syntax};
use crawlsight_facts::text::first_distinct;
use crawlsight_facts::{Answer, Gap, Page, Reply};
use url::Url;

use crate::Survey;
use crate::crawl::resource::{Resource, Variant};

const MAX_FEED_LINKS: usize = 4;
const MAX_SCRIPTS: usize = 3;
/// So many are read at a glance, with no filter.
const FEW_PRODUCTS: usize = 20;
/// Of each page.
const MAX_LINKS: usize = 2000;
/// Where shop software and feed generators put a feed when no page links to it.
const FEED_PATHS: [&str; 6] = [
    "/products.json",
    "/products.xml",
    "/products.csv",
    "/inventory.json",
    "/inventory.xml",
    "/feed.xml",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trade {
    Vehicles,
    Goods,
}

/// An HTML page that was served and read.
#[derive(Clone, Copy, Debug)]
pub struct CommercePage<'a> {
    pub url: &'a Url,
    pub answer: &'a Answer,
    pub page: &'a Page,
    pub front: &'a CommerceFacts,
    pub is_home: bool,
}

#[derive(Debug)]
pub struct Business<'a> {
    pub survey: &'a Survey,
    /// The home page first, if it was read. Never empty.
    pub pages: Vec<CommercePage<'a>>,
    /// The paths of the pages that may exist and could not be read, each with the reason.
    pub unread: Vec<(&'a str, Gap)>,
}

impl<'a> CommercePage<'a> {
    pub fn path(self) -> &'a str {
        path_of(self.url)
    }

    /// The best description of the page's own product.
    pub fn product(self) -> Option<&'a Product> {
        let products = &self.front.products;
        products.iter().find(|product| product.price().is_some()).or(products.first())
    }

    /// Whether it offers one product, at an address of its own.
    pub fn is_product_page(self) -> bool {
        let (path, front) = (self.path(), self.front);
        let is_named = urls::names_product(path);
        if self.is_home || urls::names_pricing(path) {
            return false;
        }
        match self.product() {
            // A review describes a product too.
            Some(product) => !product.offers.is_empty() || is_named || front.buy_buttons > 0,
            None if is_named => front.shows_price(),
            None => front.buy_buttons == 1 && front.shows_price() && !urls::names_list(path),
        }
    }

    /// Whether its markup makes one product its subject, and not that of an article or a review.
    fn presents_product(self) -> bool {
        let is_story = |it: Entity| {
            it.role().is_none()
                && it.types().any(|name| {
                    ["Article", "Posting", "Review"].iter().any(|it| name.ends_with(it))
                })
        };
        self.front.products.iter().any(|product| product.syntax != Syntax::OpenGraph)
            && self.path() != "/"
            && !urls::names_pricing(self.path())
            && !urls::names_article(self.path())
            && !self.front.entities.iter().any(is_story)
    }

    /// The organizations that the page presents as its own, not as a brand or somebody's employer.
    pub fn organizations(self) -> impl Iterator<Item = Entity<'a>> {
        const OWN: [&str; 10] = [
            "publisher",
            "seller",
            "provider",
            "offeredBy",
            "mainEntity",
            "about",
            "department",
            "subOrganization",
            "parentOrganization",
            "copyrightHolder",
        ];
        let is_own =
            |it: &Entity| it.role().is_none_or(|role| OWN.contains(&role)) || it.is_dealer();
        self.front.entities.iter().filter(|it| it.is_organization()).filter(is_own).take(100)
    }

    fn sells_vehicles(self) -> bool {
        self.organizations().any(Entity::is_dealer)
            || self.is_product_page()
                && (self.product().is_some_and(|product| product.is_vehicle)
                    || self.front.speaks_of_vehicles && self.front.buy_buttons == 0)
    }

    fn sells_goods(self) -> bool {
        let front = self.front;
        let has_cart =
            || {
                front.buy_buttons > 0
                    || front.forms.iter().any(|form| form.adds_to_cart())
                    || self.page.links.iter().any(|it| {
                        it.url.host() == self.url.host() && urls::names_cart(it.url.path())
                    })
            };
        self.organizations().any(|it| it.types().any(|name| name.ends_with("Store")))
            || self.is_product_page() && self.product().is_some_and(|it| it.price().is_some())
            || front.shows_price() && !self.path().contains("docs/") && has_cart()
    }
}

impl<'a> Business<'a> {
    /// Fails when not one page could be read.
    pub fn of(survey: &'a Survey) -> Result<Self, Gap> {
        let added =
            survey.commerce_pages.iter().map(|url| survey.resources.get(url, Variant::Browser));
        Self::with(survey, added.flatten())
    }

    /// For a survey whose resources are still being gathered.
    pub fn with(
        survey: &'a Survey,
        added: impl IntoIterator<Item = &'a Resource>,
    ) -> Result<Self, Gap> {
        let own = survey.pages.iter().filter(|visit| visit.path.starts_with('/'));
        let added = added.into_iter();
        let answers =
            own.map(|it| (&it.url, &it.answer)).chain(added.map(|it| (&it.url, &it.answer)));
        let (mut pages, mut unread, mut urls) = (Vec::new(), Vec::new(), HashSet::new());
        for (url, answer) in answers.filter(|(url, _)| urls.insert(*url)) {
            let read = answer.served().and_then(|reply| {
                let is_home = survey.scope.is_home(path_of(url));
                let (front, page) = (reply.commerce()?, reply.page()?);
                Ok(CommercePage { url, answer, front, page, is_home })
            });
            match read {
                Ok(seen) => pages.push(seen),
                Err(Gap::NotAPage(_)) => {}
                Err(_) if matches!(answer.status(), Some(300..400 | 404 | 410)) => {}
                Err(gap) => unread.push((path_of(url), gap)),
            }
        }
        pages.sort_by_key(|seen| !seen.is_home);
        match (pages.is_empty(), unread.first()) {
            (false, _) => Ok(Self { survey, pages, unread }),
            (true, Some((_, gap))) => Err(gap.clone()),
            (true, None) => Err(Gap::NotAPage("no page is HTML".into())),
        }
    }

    /// What the site sells, as far as its pages show.
    pub fn trade(&self) -> Option<Trade> {
        if self.pages.iter().any(|seen| seen.sells_vehicles()) {
            return Some(Trade::Vehicles);
        }
        self.pages.iter().any(|seen| seen.sells_goods()).then_some(Trade::Goods)
    }

    /// Of a site that sells. There a product that lacks its offer is still for sale.
    pub fn product_pages(&self) -> impl Iterator<Item = CommercePage<'a>> {
        self.pages.iter().copied().filter(|seen| seen.is_product_page() || seen.presents_product())
    }

    /// The pages that list a part of the stock, known by what they hold and not by their names.
    fn category_pages(&self) -> impl Iterator<Item = CommercePage<'a>> {
        let products: HashSet<&str> = self.product_pages().map(CommercePage::path).collect();
        self.pages.iter().copied().filter(move |seen| {
            let own = seen.page.links.iter().filter(|it| self.survey.own(&it.url).is_some());
            let paths = own.take(MAX_LINKS).map(|link| path_of(&link.url));
            let is_product = |path: &&str| products.contains(path) || urls::names_product(path);
            let prices = seen.front.prices.iter().filter(|price| price.is_money).count();
            // Products that the menu or the footer links to are on every page.
            let in_content = seen.page.blocks.iter().any(|it| it.zone.linked && !it.zone.chrome);
            seen.path() != "/"
                && !products.contains(seen.path())
                && !urls::names_article(seen.path())
                && !urls::names_pricing(seen.path())
                && in_content
                && (first_distinct(2, paths.filter(is_product)).len() == 2
                    || seen.front.buy_buttons > 1
                    || prices > 1 && seen.front.entities.iter().any(|it| it.is("ItemList")))
        })
    }

    /// Whether the stock is a few products, and the home page links to them all.
    pub fn shows_all_on_home(&self) -> bool {
        let links = self.pages.iter().filter(|it| it.is_home).flat_map(|home| &home.page.links);
        let linked: HashSet<&str> = links.map(|link| path_of(&link.url)).collect();
        let products: Vec<_> = self.product_pages().map(CommercePage::path).collect();
        let listing = &self.survey.listing;
        (1..=FEW_PRODUCTS).contains(&products.len())
            && listing.pages.len() <= listing.sampled.len()
            && products.iter().all(|path| linked.contains(path))
    }

    /// A page that the home page links to, and that the grade did not read.
    pub fn unread_link(&self) -> Option<Url> {
        let links = self.pages.first().into_iter().flat_map(|home| &home.page.links);
        let mut own = links.take(MAX_LINKS).filter_map(|link| self.survey.own(&link.url));
        own.find(|url| {
            !self.survey.pages.iter().any(|visit| visit.path == path_of(url))
                && !self.pages.iter().any(|seen| seen.url == url)
        })
    }

    /// The site's own organizations, with those in JSON-LD first.
    pub fn organizations(&self) -> Vec<(CommercePage<'a>, Entity<'a>)> {
        let on = |seen: &CommercePage<'a>| seen.organizations().zip(std::iter::repeat(*seen));
        let mut all: Vec<_> = self.pages.iter().flat_map(on).map(|(it, seen)| (seen, it)).collect();
        all.sort_by_key(|(_, entity)| entity.syntax() != Syntax::JsonLd);
        all
    }

    /// The feeds that pages link to.
    pub fn linked_feeds(&self) -> Vec<Url> {
        self.distinct(|front| &front.feed_links, MAX_FEED_LINKS)
    }

    pub fn usual_feeds(&self) -> [Url; 6] {
        FEED_PATHS.map(|path| self.survey.url(path))
    }

    /// The external scripts that may register tools.
    pub fn tool_scripts(&self) -> Vec<Url> {
        self.distinct(|front| &front.tool_scripts, MAX_SCRIPTS)
    }

    /// The links that search or filter the stock, the actions of forms that do so by GET, and the
    /// categories' pages.
    pub fn filter_urls(&self) -> impl Iterator<Item = (CommercePage<'a>, Url)> {
        let named = self.pages.iter().flat_map(move |&seen| {
            let links = seen.page.links.iter().filter(|it| !it.nofollow && urls::narrows(&it.url));
            let forms = seen.front.forms.iter().filter(|form| form.is_query() && !form.posts);
            let asked = forms.filter_map(|form| {
                let mut url = form.action.clone()?;
                let names = form.controls.iter().filter_map(|control| control.name.as_deref());
                url.query_pairs_mut().clear().extend_pairs(names.take(1).map(|name| (name, "")));
                Some(url)
            });
            let all = links.take(50).map(|link| link.url.clone()).chain(asked);
            all.filter_map(move |url| Some((seen, self.survey.own(&url)?)))
        });
        named.chain(self.category_pages().map(|seen| (seen, seen.url.clone())))
    }

    fn distinct(&self, of: fn(&CommerceFacts) -> &Vec<Url>, most: usize) -> Vec<Url> {
        let urls = self.pages.iter().flat_map(|seen| of(seen.front));
        first_distinct(most, urls.map(|url| self.survey.scope.locate(url)))
    }
}

/// The tools that an external script registers.
pub fn script_tools(script: &Resource) -> Vec<ScriptTool> {
    script.file().map(Reply::captured_text).map(tools::in_script).unwrap_or_default()
}
