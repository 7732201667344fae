//! Which feeds and signers the settings ask for, and whose they are.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crawlsight_config::{Registry, Settings, Source};
use url::{Origin, Url};

use super::feed::{Feed, Kind};

const KEY_DIRECTORY: &str = "/.well-known/http-message-signatures-directory";

/// A listed Web Bot Auth signer.
pub struct Signer {
    pub origin: Origin,
    pub keys: Arc<Feed>,
    tokens: Vec<String>,
}

impl Signer {
    pub fn vouches_for(&self, token: &str) -> bool {
        self.tokens.iter().any(|own| own == token)
    }
}

#[derive(Default)]
pub struct Sources {
    /// Each once, however many agents share it.
    pub feeds: Vec<Arc<Feed>>,
    pub signers: Vec<Signer>,
    by_token: HashMap<String, Vec<Arc<Feed>>>,
}

impl Sources {
    pub fn open(settings: &Settings) -> Result<Self, String> {
        let mut sources = Self::default();
        for agent in settings.registry.agents() {
            let own = || agent.feeds.iter().cloned().map(Source::Url).collect();
            let listed = settings.identity.ranges.get(&agent.token).cloned().unwrap_or_else(own);
            for source in listed {
                let feed = sources.feed(settings, Kind::Ranges, source, &agent.token)?;
                sources.by_token.entry(agent.token.clone()).or_default().push(feed);
            }
        }
        for (url, Listing { mut tokens, keys }) in listings(settings) {
            if tokens.is_empty() {
                tokens.push(Registry::SIGNED_AGENT.to_owned());
            }
            let name = format!("{}-keys", url.host_str().unwrap_or("signer"));
            let origin = url.origin();
            let keys =
                sources.feed(settings, Kind::Keys, keys.unwrap_or(Source::Url(url)), &name)?;
            sources.signers.push(Signer { origin, keys, tokens });
        }
        Ok(sources)
    }

    /// `token` is in the registry's spelling.
    pub fn ranges_of(&self, token: &str) -> &[Arc<Feed>] {
        self.by_token.get(token).map_or(&[], Vec::as_slice)
    }

    /// A feed is named after the first that uses it, since a URL may hold a secret.
    fn feed(
        &mut self,
        settings: &Settings,
        kind: Kind,
        source: Source,
        owner: &str,
    ) -> Result<Arc<Feed>, String> {
        if let Some(shared) = self.feeds.iter().find(|feed| feed.is(kind, &source)) {
            return Ok(Arc::clone(shared));
        }
        let (mut name, mut number) = (owner.to_owned(), 1);
        while self.feeds.iter().any(|feed| feed.name == name) {
            number += 1;
            name = format!("{owner}-{number}");
        }
        let feed = Arc::new(Feed::open(settings, kind, source, name)?);
        self.feeds.push(Arc::clone(&feed));
        Ok(feed)
    }
}

#[derive(Default)]
struct Listing {
    tokens: Vec<String>,
    keys: Option<Source>,
}

/// The signers of the registry and of the settings, by the URL of their key directory.
fn listings(settings: &Settings) -> BTreeMap<Url, Listing> {
    let mut listings = BTreeMap::<Url, Listing>::new();
    let built_in = settings.registry.agents().iter();
    let built_in =
        built_in.filter_map(|agent| Some((agent.signer.as_ref()?, Some(&agent.token), None)));
    let configured = settings.identity.signers.iter();
    let configured = configured.map(|one| (&one.url, one.agent.as_ref(), one.keys.clone()));
    for (url, token, keys) in built_in.chain(configured) {
        let Ok(directory) = url.join(KEY_DIRECTORY) else { continue };
        let listing = listings.entry(directory).or_default();
        listing.tokens.extend(token.cloned());
        listing.keys = keys;
    }
    listings
}
