//! Counts the parts of an API that meet a test, and keeps the first few that do not.

use crate::{Evidence, Judgement};

const MAX_NAMED: usize = 2;
const MAX_KEPT: usize = 6;

#[derive(Default)]
pub struct Share {
    pub met: usize,
    pub total: usize,
    faults: Vec<String>,
}

impl Share {
    /// The fault is a clause that names the part.
    pub fn add(&mut self, fault: Option<String>) {
        self.total += 1;
        self.met += usize::from(fault.is_none());
        self.faults.extend(fault.filter(|_| self.faults.len() < MAX_KEPT));
    }

    pub fn ratio(&self) -> f64 {
        self.met as f64 / self.total.max(1) as f64
    }

    /// "`what`: 3 of 4", and the first faults. None that meets the test always fails.
    pub fn judge(&self, what: &str, [partial, pass]: [f64; 2], evidence: Evidence) -> Judgement {
        let mut reason = format!("{what}: {} of {}", self.met, self.total);
        if !self.faults.is_empty() {
            let named: Vec<_> = self.faults.iter().take(MAX_NAMED).map(String::as_str).collect();
            let more = if self.total - self.met > MAX_NAMED { "; and more" } else { "" };
            reason += &format!(" ({}{more})", named.join("; "));
        }
        let judgement = match self.ratio() {
            ratio if ratio >= pass => Judgement::pass(reason),
            ratio if ratio >= partial && self.met > 0 => Judgement::partial(reason),
            _ => Judgement::fail(reason),
        };
        let evidence = match self.faults.is_empty() {
            true => evidence,
            false => evidence.saying(&self.faults.join("; ")),
        };
        judgement.measuring("share", self.ratio()).with(evidence)
    }
}
