//! The category that a site is ranked in, and how it is guessed.

use crate::reader::words;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Category {
    News,
    Saas,
    Community,
    Retail,
    Docs,
    Education,
    Other,
}

words!(Category {
    "news" => News,
    "saas" => Saas,
    "community" => Community,
    "retail" => Retail,
    "docs" => Docs,
    "education" => Education,
    "other" => Other,
});

/// Names that say nothing of their kind, and that many would pick as a peer.
#[rustfmt::skip]
const KNOWN: [(Category, &[&str]); 6] = [
    (Category::News, &["apnews", "bbc", "bloomberg", "cnn", "ft", "nytimes", "reuters", "theguardian", "theverge", "wsj"]),
    (Category::Saas, &["atlassian", "cloudflare", "figma", "hubspot", "notion", "salesforce", "shopify", "slack", "stripe", "vercel"]),
    (Category::Community, &["discord", "facebook", "instagram", "linkedin", "medium", "quora", "reddit", "stackoverflow", "x", "youtube"]),
    (Category::Retail, &["aliexpress", "amazon", "bestbuy", "ebay", "etsy", "ikea", "target", "walmart", "zalando"]),
    (Category::Docs, &["apache", "github", "gitlab", "kernel", "mozilla", "python", "readthedocs", "w3", "wikipedia"]),
    (Category::Education, &["arxiv", "coursera", "edx", "jstor", "khanacademy", "nature", "udemy"]),
];

#[rustfmt::skip]
const KEYWORDS: [(Category, &[&str]); 6] = [
    (Category::Docs, &["docs", "wiki", "developer", "developers", "reference", "manual"]),
    (Category::News, &["news", "times", "herald", "gazette", "tribune", "magazine", "radio", "tv"]),
    (Category::Retail, &["shop", "store", "market", "marketplace", "outlet", "deals"]),
    (Category::Community, &["forum", "forums", "community", "social", "chat"]),
    (Category::Education, &["university", "college", "school", "academy", "research", "institute"]),
    (Category::Saas, &["api", "app", "cloud", "platform", "software"]),
];

/// Longer words that merely end in a keyword.
const FALSE_FRIENDS: [&str; 6] =
    ["workshop", "bishop", "restore", "sometimes", "pastimes", "preference"];

impl Category {
    pub fn title(self) -> &'static str {
        match self {
            Self::News => "News & media",
            Self::Saas => "SaaS & platforms",
            Self::Community => "Communities & social",
            Self::Retail => "Retail & marketplaces",
            Self::Docs => "Docs, reference & open source",
            Self::Education => "Education & research",
            Self::Other => "Other",
        }
    }

    /// By a well-known name, then by a word in the host, then by its ending.
    pub fn guess(host: &str) -> Self {
        let host = host.trim_end_matches('.').to_ascii_lowercase();
        let labels: Vec<&str> = host.rsplit('.').collect();
        let is_second_level =
            |label: &str| ["co", "com", "org", "ac", "edu", "gov"].contains(&label);
        let (ending, names) = match labels[..] {
            [country, kind, _, ..] if country.len() == 2 && is_second_level(kind) => {
                (kind, &labels[2..])
            }
            [ending, ..] => (ending, &labels[1..]),
            [] => return Self::Other,
        };
        let known =
            KNOWN.iter().find(|(_, all)| names.first().is_some_and(|name| all.contains(name)));
        let words: Vec<&str> = names.iter().flat_map(|name| name.split('-')).collect();
        let has = |keyword: &&str| {
            let is_ending = |word: &str| keyword.len() > 3 && word.ends_with(keyword);
            let is_false = |word: &str| FALSE_FRIENDS.iter().any(|other| word.ends_with(other));
            words.iter().any(|word| word == keyword || (is_ending(word) && !is_false(word)))
        };
        let worded = || KEYWORDS.iter().find(|(_, keywords)| keywords.iter().any(has));
        known.or_else(worded).map(|(category, _)| *category).unwrap_or(match ending {
            "edu" | "ac" => Self::Education,
            "dev" | "io" => Self::Docs,
            "ai" | "app" => Self::Saas,
            "news" => Self::News,
            "shop" | "store" => Self::Retail,
            _ => Self::Other,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Category::{self, *};

    #[test]
    fn a_host_is_placed_by_its_name_its_words_and_its_ending() {
        for (host, category) in [
            ("www.BBC.co.uk.", News),
            ("docs.stripe.com", Saas),
            ("docs.acme.ai", Docs),
            ("lamp-shop.example", Retail),
            ("bookstore.com", Retail),
            ("workshop.example", Other),
            ("rapid.example", Other),
            ("forum.example.io", Community),
            ("cam.ac.uk", Education),
            ("tool.dev", Docs),
            ("acme.app", Saas),
            ("nasa.gov", Other),
            ("127.0.0.1", Other),
            ("", Other),
        ] {
            assert_eq!(Category::guess(host), category, "{host}");
        }
    }
}
