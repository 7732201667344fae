//! Every check of crawlsight, the rubrics over them, and scoring. There is no I/O and no clock.

mod check;
pub mod checks;
mod context;
mod intent;
mod judgement;
mod report;
mod rubric;

pub use check::{Check, Run, Traffic};
pub use context::{Context, Vantage};
pub use intent::{Basis, Intent, Wish, robots_verdict};
pub use judgement::{Departure, EVERYONE, Evidence, Judged, Judgement, Skip, Verdict};
pub use report::{CheckReport, Mark, Report};
pub use rubric::{ItemReport, Rubric, RubricReport};
