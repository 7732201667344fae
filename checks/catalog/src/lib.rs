//! Every check of crawlsight, the rubrics over them, and scoring. There is no I/O and no clock.

mod applicability;
mod check;
pub mod checks;
mod context;
mod exemption;
mod intent;
mod judgement;
mod judging;
mod report;
mod rubric;
mod tally;

pub use applicability::SurfaceReport;
pub use check::{Check, Run, Traffic};
pub use context::{Context, Options, Vantage};
pub use exemption::Exemptions;
pub use intent::{Basis, Intent, Wish, robots_verdict};
pub use judgement::{Departure, EVERYONE, Evidence, Judged, Judgement, Skip, Verdict};
pub use judging::Judging;
pub use report::{CheckReport, Mark, Outcome, Report, WaiverReport};
pub use rubric::{Gain, GroupReport, ItemReport, Rubric, RubricReport};
