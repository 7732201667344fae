//! What a grade has already asked for, so that it asks only once.

use std::collections::HashMap;
use std::sync::Arc;

use crawlsight_facts::outcome::exchange::Request;
use crawlsight_facts::{Answer, Gap, Persona};
use parking_lot::Mutex;
use tokio::sync::OnceCell;
use url::Url;

use crate::fetch::byte_budget::let_go;

/// The request is None for a plain GET.
type Key = (Url, Persona, Option<Arc<Request>>);
/// Empty while the answer is on its way.
type Cell = Arc<OnceCell<Answer>>;

#[derive(Default)]
pub(super) struct Memo(Mutex<HashMap<Key, Cell>>);

impl Memo {
    /// With `takes_any`, a plain GET of the URL that was fetched as anyone will do.
    pub fn cell(&self, key: Key, takes_any: bool) -> Cell {
        let mut cells = self.0.lock();
        let was_fetched = |it: &Answer| !matches!(it.reply, Err(Gap::NotFetched(_)));
        let any = cells.iter().filter(|_| takes_any).find(|((url, _, request), cell)| {
            *url == key.0 && request.is_none() && cell.get().is_some_and(was_fetched)
        });
        let any = any.map(|(_, cell)| cell.clone());
        any.unwrap_or_else(|| cells.entry(key).or_default().clone())
    }

    /// What has no answer yet is forgotten too.
    pub fn retain(&self, keeps: impl Fn(&Url, &Answer) -> bool) {
        self.0.lock().retain(|(url, ..), cell| cell.get().is_some_and(|answer| keeps(url, answer)));
    }

    pub fn let_go(&self, url: &Url) {
        for (_, cell) in self.0.lock().iter_mut().filter(|(key, _)| key.0 == *url) {
            if let Some(answer) = cell.get() {
                *cell = Arc::new(let_go(answer).into());
            }
        }
    }
}
