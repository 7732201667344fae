//! A progress bar on standard error, where that is a terminal.

use std::time::Duration;

use crawlsight_facts::{Answer, Gap, Persona};
use crawlsight_gather::Pace;
use futures::future::BoxFuture;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tokio::time::Instant;

/// What a site is asked for is known only as it answers, so the bar starts from a guess.
const FETCHES_FOR_A_SITE: u64 = 60;
const FETCHES_FOR_A_PAGE: u64 = 7;
const TEMPLATE: &str = "{spinner} Grading [{bar:30}] {pos} fetches, {elapsed}";

/// Counts the fetches of another pace. The bar goes when this is dropped.
pub struct Progress<P> {
    pace: P,
    bar: ProgressBar,
}

impl<P> Progress<P> {
    pub fn new(pace: P, pages: usize) -> Self {
        let guess = FETCHES_FOR_A_SITE + FETCHES_FOR_A_PAGE * pages as u64;
        let bar = ProgressBar::new(guess).with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
            bar.set_style(style.progress_chars("=> "));
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self { pace, bar }
    }
}

impl<P: Pace> Pace for Progress<P> {
    fn admit<'a>(&'a self, persona: &'a Persona) -> BoxFuture<'a, Result<(), Gap>> {
        self.pace.admit(persona)
    }

    fn observe(&self, persona: &Persona, answer: &Answer) {
        self.bar.inc(1);
        // The bar is never full while there is work left.
        let least = self.bar.position() + self.bar.position() / 10;
        self.bar.set_length(self.bar.length().unwrap_or(0).max(least));
        self.pace.observe(persona, answer);
    }

    fn deadline(&self) -> Option<Instant> {
        self.pace.deadline()
    }
}
