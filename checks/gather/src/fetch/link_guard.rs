//! Keeps a grade from fetching twice what a page links to, unless the owner lists it or its first
//! reply was plainly an ordinary page.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crawlsight_config::PathPattern;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::page::ordinary::Layout;
use crawlsight_facts::{Answer, Gap};
use parking_lot::Mutex;
use tokio::sync::OnceCell;
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use crate::fetch::byte_budget::names_file;

/// Further links are not noted. A URL of the sample always is.
const MAX_LINKS: usize = 200_000;

#[derive(Default)]
pub(crate) struct LinkGuard(Mutex<State>);

#[derive(Default)]
struct State {
    layout: Arc<Layout>,
    public_paths: Vec<PathPattern>,
    /// This and the next go by a hash of the path and query.
    listed: HashSet<u64>,
    linked: HashSet<u64>,
    first_replies: HashMap<Url, Arc<OnceCell<FirstReply>>>,
}

enum FirstReply {
    OrdinaryPage,
    /// It stands for later ones, so that the page behind it can be fetched again.
    Redirect(Answer),
    Other,
}

impl LinkGuard {
    pub fn set_layout(&self, layout: Layout) {
        self.0.lock().layout = Arc::new(layout);
    }

    /// Notes a path that the owner offers, or that an earlier grade found to be an ordinary page.
    pub fn list(&self, path: &str) {
        self.0.lock().listed.insert(id(path));
    }

    pub fn list_patterns(&self, public_paths: &[PathPattern]) {
        self.0.lock().public_paths = public_paths.to_vec();
    }

    /// Notes a path that is about to be fetched because something led there.
    pub fn link(&self, path: &str) {
        self.0.lock().linked.insert(id(path));
    }

    pub fn note_links_in(&self, answer: &Answer) {
        let page = answer.served().ok().and_then(|reply| reply.page().ok());
        let linked = &mut self.0.lock().linked;
        let links = page.into_iter().flat_map(|page| &page.links);
        let links = links.filter(|link| !names_file(&link.url) || link.url.query().is_some());
        let room = MAX_LINKS.saturating_sub(linked.len());
        linked.extend(links.take(room).map(|link| id(path_of(&link.url))));
    }

    /// Where a redirect leads is as safe as where it started.
    pub fn note_redirect(&self, from: &Url, to: &Url) {
        let state = &mut *self.0.lock();
        let (from, to) = (id(path_of(from)), id(path_of(to)));
        if state.listed.contains(&from) {
            state.listed.insert(to);
        } else if state.linked.contains(&from) {
            state.linked.insert(to);
        }
    }

    pub fn guards(&self, url: &Url) -> bool {
        let (state, id) = (self.0.lock(), id(path_of(url)));
        state.linked.contains(&id)
            && !state.listed.contains(&id)
            && !state.public_paths.iter().any(|pattern| pattern.matches_public(path_of(url)))
    }

    /// Whether a URL has had its one fetch.
    pub fn is_spent(&self, url: &Url) -> bool {
        let is_no_page = |first: &Arc<OnceCell<FirstReply>>| {
            matches!(first.get(), Some(FirstReply::Redirect(_) | FirstReply::Other))
        };
        self.guards(url) && self.0.lock().first_replies.get(url).is_some_and(is_no_page)
    }

    /// Runs `fetch` for a URL that is guarded, unless its first reply forbids a second.
    pub async fn once(&self, url: &Url, fetch: impl Future<Output = Answer>) -> Answer {
        let first = self.0.lock().first_replies.entry(url.clone()).or_default().clone();
        let (mut fetch, mut fetched) = (Some(fetch), None);
        let judging = async {
            let answer = fetched.insert(fetch.take().ok_or(())?.await);
            let is_unheard = matches!(answer.reply, Err(Gap::NotFetched(_) | Gap::Unreachable(_)));
            // The site did nothing with a request that it never got, or asked to be sent again.
            if is_unheard || answer.status() == Some(429) {
                return Err(());
            }
            let layout = self.0.lock().layout.clone();
            Ok(match answer.admitted().ok().and_then(|reply| reply.redirect_target()) {
                Some(_) => FirstReply::Redirect(answer.clone()),
                None if layout.is_ordinary_page(answer) => FirstReply::OrdinaryPage,
                None => FirstReply::Other,
            })
        };
        let first = first.get_or_try_init(|| judging).await;
        match (fetched, first, fetch) {
            (Some(answer), ..) => answer,
            (None, Ok(FirstReply::OrdinaryPage), Some(fetch)) => fetch.await,
            (None, Ok(FirstReply::Redirect(answer)), _) => answer.clone(),
            _ => Answer::new(Err(fetched_once())),
        }
    }
}

pub fn fetched_once() -> Gap {
    let why =
        "it is in no sitemap and gave no ordinary page, so fetching it might trigger an action";
    Gap::NotFetched(why.into())
}

fn id(path: &str) -> u64 {
    xxh3_64(path.as_bytes())
}
