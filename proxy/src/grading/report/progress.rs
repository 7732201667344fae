//! A grade's progress on standard error: a bar on a terminal, and elsewhere a line now and then.

use std::io::Write;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::Duration;

use crawlsight_facts::{Answer, Gap, Persona};
use crawlsight_gather::Pace;
use futures::future::BoxFuture;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tokio::time::Instant;

/// What a site is asked for is known only as it answers, so the bar starts from a guess.
const FETCHES_FOR_A_SITE: u64 = 60;
const FETCHES_FOR_A_PAGE: u64 = 7;
const TEMPLATE: &str = "{spinner} Grading [{bar:30}] {msg}, {elapsed}";
const SECONDS_BETWEEN_LINES: u64 = 10;

/// Counts the fetches of another pace. The bar goes when this is dropped.
pub struct Progress<P> {
    pace: P,
    bar: ProgressBar,
    most_pages: usize,
    pages_judged: AtomicUsize,
    /// Seconds into the grade.
    last_line_at: AtomicU64,
}

impl<P> Progress<P> {
    pub fn new(pace: P, most_pages: usize) -> Self {
        let guess = FETCHES_FOR_A_SITE + FETCHES_FOR_A_PAGE * most_pages as u64;
        let bar = ProgressBar::new(guess).with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
            bar.set_style(style.progress_chars("=> "));
            bar.set_message("starting");
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self { pace, bar, most_pages, pages_judged: 0.into(), last_line_at: 0.into() }
    }

    pub fn judged_a_page(&self) {
        self.pages_judged.fetch_add(1, Ordering::Relaxed);
    }

    fn counts(&self) -> String {
        let (fetches, most) = (self.bar.position(), self.most_pages);
        match self.pages_judged.load(Ordering::Relaxed).min(most) {
            0 => format!("{fetches} fetches"),
            judged => format!("{judged} of up to {most} pages, {fetches} fetches"),
        }
    }

    fn line_due_at(&self, seconds: u64) -> Option<String> {
        let if_due = |last| (seconds >= last + SECONDS_BETWEEN_LINES).then_some(seconds);
        self.last_line_at.fetch_update(Ordering::Relaxed, Ordering::Relaxed, if_due).ok()?;
        Some(format!("Grading: {}, {seconds}s", self.counts()))
    }
}

impl<P: Pace> Pace for Progress<P> {
    fn admit<'a>(&'a self, persona: &'a Persona) -> BoxFuture<'a, Result<(), Gap>> {
        self.pace.admit(persona)
    }

    fn observe(&self, persona: &Persona, answer: &Answer) {
        self.bar.inc(1);
        if !self.bar.is_hidden() {
            // The bar is never full while there is work left.
            let least = self.bar.position() + self.bar.position() / 10;
            self.bar.set_length(self.bar.length().unwrap_or(0).max(least));
            self.bar.set_message(self.counts());
        } else if let Some(line) = self.line_due_at(self.bar.elapsed().as_secs()) {
            writeln!(std::io::stderr(), "{line}").ok();
        }
        self.pace.observe(persona, answer);
    }

    fn deadline(&self) -> Option<Instant> {
        self.pace.deadline()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_comes_every_ten_seconds_and_a_quick_grade_has_none() {
        let progress = Progress::new((), 500);
        progress.bar.inc(70);
        assert_eq!(progress.line_due_at(9), None);
        assert_eq!(progress.line_due_at(10).unwrap(), "Grading: 70 fetches, 10s");
        progress.judged_a_page();
        assert_eq!(progress.line_due_at(19), None);
        let line = progress.line_due_at(21).unwrap();
        assert_eq!(line, "Grading: 1 of up to 500 pages, 70 fetches, 21s");
    }
}
