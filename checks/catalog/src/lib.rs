//! Every check of crawlsight, the rubrics over them, and scoring. There is no I/O and no clock.

mod applicability;
mod check;
pub mod checks;
mod comparison;
mod context;
mod exemption;
mod intent;
mod judgement;
mod judging;
mod occurrence;
mod published;
mod report;
mod resource_map;
mod rubric;
mod tally;

pub use applicability::SurfaceReport;
pub use check::{Check, Run, Traffic};
pub use comparison::{Change, Compared, Comparison, Conclusion, Edit, EditKind};
pub use context::{Context, Options, Vantage};
pub use exemption::Exemptions;
pub use intent::{Basis, Intent, Wish, robots_verdict};
pub use judgement::{Departure, EVERYONE, Evidence, Judged, Judgement, Skip, Verdict};
pub use judging::Judging;
pub use occurrence::Occurrence;
pub use published::{Publication, Published, PublishedKind};
pub use report::{CheckReport, Mark, Outcome, Report, WaiverReport};
pub use resource_map::{Mapped, ResourceKind};
pub use rubric::{Gain, GroupReport, ItemReport, Rubric, RubricReport};
