//! Checks that rest on outside sources, each asking a mock of its service on loopback.

mod asking;
pub mod authority;
pub mod listings;
mod mentions;
mod mock;
pub mod models;
pub mod packages;
pub mod repositories;
pub mod searches;
mod table;

use std::path::Path;
use std::sync::Arc;

use crawlsight_catalog::{Mark, checks};
use crawlsight_config::{Overrides, Settings};
use crawlsight_gather::providers::{Cache, Contact, MemoryCache, Providers};
use crawlsight_survey::Survey;
pub use mock::{Mock, json_reply, query};
pub use table::Client;

use crate::site::{Request, Response, Site};

pub const KEY: &str = "k3y/of+the-test-5f2a9c";

/// Settings with sources, and what they point to.
#[derive(Clone)]
pub struct Consulting {
    pub settings: Arc<Settings>,
    pub cache: Arc<dyn Cache>,
    pub contact: Contact,
    /// In the order in which they were added.
    pub mocks: Vec<Arc<Mock>>,
    text: String,
    /// Relative paths start here. It has [`KEY`] in the file `key`.
    pub folder: Arc<tempfile::TempDir>,
}

impl Consulting {
    fn new() -> Self {
        // The provider that Pingora installs in the program.
        #[allow(deprecated)]
        rustls::crypto::ring::default_provider().install_default().ok();
        let folder = Arc::new(tempfile::tempdir().unwrap());
        std::fs::write(folder.path().join("key"), format!("\u{feff}{KEY}\r\n")).unwrap();
        let (settings, cache) = (Arc::default(), Arc::new(MemoryCache::default()));
        let (mocks, text) = (Vec::new(), String::new());
        Self { settings, cache, contact: Contact::Allowed, mocks, text, folder }
    }

    pub async fn consult(&self, survey: &Survey) {
        let graded = crawlsight_config::Site::for_origin("graded", survey.scope.root.clone());
        let site = self.settings.sites.first().unwrap_or(&graded);
        let sources = Providers::new(&self.settings, self.cache.clone());
        survey.resources.set_provider_facts(sources.consult(survey, site, self.contact).await);
    }
}

impl Site {
    /// Adds lines to the end of the settings, and so to the last source's table.
    pub fn set(mut self, lines: &str) -> Self {
        let sources = self.sources.get_or_insert_with(Consulting::new);
        sources.text += &format!("{lines}\n");
        let file = Path::join(sources.folder.path(), "settings.toml");
        sources.settings =
            Arc::new(Settings::parse(&sources.text, &file, &Overrides::default()).unwrap());
        self
    }

    /// Turns a source on, with its base URL at `base` on a mock, and with further `settings`.
    pub fn asking(
        self,
        (source, base, settings): (&str, &str, &str),
        serve: impl Fn(&Request) -> Response + Send + Sync + 'static,
    ) -> Self {
        let mock = Mock::start(serve);
        let url = format!("{}{base}", mock.url);
        let rate = if settings.contains("per_minute") { "" } else { "per_minute = 1000000" };
        let mut site = self.set(&format!("[sources.{source}]\nurl = '{url}'\n{rate}\n{settings}"));
        site.consulting().mocks.push(mock);
        site
    }

    pub fn consulting(&mut self) -> &mut Consulting {
        self.sources.as_mut().unwrap()
    }

    /// What the mocks have been sent.
    pub fn sent(&self) -> Vec<Request> {
        self.sources.iter().flat_map(|it| &it.mocks).flat_map(|mock| mock.seen()).collect()
    }
}

#[test]
fn a_source_is_off_until_it_is_named_and_its_checks_say_how() {
    let report = crate::sites::docs().report();
    let asking: Vec<_> =
        report.checks.iter().filter(|it| checks::asks_a_provider(&it.id)).collect();
    assert!(asking.iter().any(|check| check.result == Mark::Unmeasured));
    for check in asking.into_iter().filter(|check| check.result == Mark::Unmeasured) {
        assert!(check.reason.contains("sources."), "{}: {}", check.id, check.reason);
    }
}

#[test]
fn no_source_counts_in_readiness() {
    let items = crate::sites::docs().rubric("readiness").items;
    let mut scored = items.iter().filter(|item| item.scored).flat_map(|item| &item.checks);
    assert_eq!(scored.find(|id| checks::asks_a_provider(id)), None);
}
