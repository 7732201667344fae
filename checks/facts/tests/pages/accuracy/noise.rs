//! What a site changes from one request to the next, whoever asks.

use rand::prelude::*;

const ADJECTIVES: [&str; 8] =
    ["Red", "Small", "Steel", "Classic", "Travel", "Quiet", "Oak", "Wool"];
const GOODS: [&str; 6] = ["kettle", "lamp", "chair", "blanket", "radio", "basket"];

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Nonce,
    LetterNonce,
    Clock,
    Counter,
    SessionLink,
    StructuredStamp,
    /// Shows some products out of a pool, with their prices and links.
    Widget {
        pool: usize,
        shown: usize,
    },
    RandomPrices,
    Shuffle {
        length: usize,
    },
    Split {
        test: usize,
        share: f64,
    },
}

/// One to five sources of noise.
pub fn pick(random: &mut StdRng) -> Vec<Kind> {
    let kind = |test| match random.random_range(0..13) {
        0 => Kind::Nonce,
        1 => Kind::LetterNonce,
        2 => Kind::Clock,
        3 => Kind::Counter,
        4 => Kind::SessionLink,
        5 => Kind::StructuredStamp,
        6 | 7 => {
            let pools = [(2, 1), (3, 1), (4, 2), (6, 3), (12, 4), (48, 5)];
            let (pool, shown) = pools[random.random_range(0..pools.len())];
            Kind::Widget { pool, shown }
        }
        8 => Kind::RandomPrices,
        9 => Kind::Shuffle { length: random.random_range(2..7) },
        10 | 11 => Kind::Split { test, share: 0.5 },
        _ => Kind::Split { test, share: random.random_range(0.05..0.4) },
    };
    let mut kinds: Vec<Kind> = (0..5).map(kind).collect();
    kinds.truncate(random.random_range(1..=5));
    kinds
}

fn product(number: usize, price: usize) -> String {
    let name = format!("{} {}", ADJECTIVES[number % 8], GOODS[(number / 8 + number) % 6]);
    format!(
        "<li><a href='/p/{}'>{name}</a> <b>${price}.00</b> <button>Add to cart</button></li>",
        7000 + number
    )
}

impl Kind {
    /// Requests come twice a second.
    pub fn render(self, request: u64, random: &mut StdRng) -> String {
        let nonce = format!("{:016x}", random.random::<u64>());
        let time = format!("09:{:02}:{:02}", request / 120 % 60, request / 2 % 60);
        let list = |numbers: Vec<usize>| {
            let products = numbers.into_iter().map(|number| product(number, 10 + number % 5 * 10));
            format!("<ul>{}</ul>", products.collect::<String>())
        };
        match self {
            Self::Nonce => format!("<script nonce={nonce}></script> Request id: {nonce} "),
            Self::LetterNonce => {
                let letters: String = (0..8).map(|_| random.random_range('a'..='z')).collect();
                format!(" <span>ref {letters}</span> ")
            }
            Self::Clock => format!(" <time>Updated Friday 25 December, {time} UTC</time> "),
            Self::Counter => {
                format!("<p>{} people are looking at this</p>", random.random_range(2..40))
            }
            Self::SessionLink => format!(" <a href='/basket?s={nonce}&amp;step=1'>Basket</a> "),
            Self::StructuredStamp => format!(
                r#"<script type="application/ld+json">{{"@type": "WebPage", "dateModified": "2026-12-25T{time}Z"}}</script>"#
            ),
            Self::Widget { pool, shown } => {
                list(rand::seq::index::sample(random, pool, shown).into_vec())
            }
            Self::Shuffle { length } => {
                list(rand::seq::index::sample(random, length, length).into_vec())
            }
            Self::RandomPrices => {
                (0..3).map(|number| product(number, random.random_range(5..60))).collect()
            }
            Self::Split { test, share } if random.random_bool(share) => {
                format!(
                    "<div><h3>Try {} free</h3><a href=/trial/{test}>Start for $0</a></div>",
                    GOODS[test]
                )
            }
            Self::Split { test, .. } => {
                format!("<div><p>Join the {} club today. It is $30 a year.</p></div>", GOODS[test])
            }
        }
    }
}
