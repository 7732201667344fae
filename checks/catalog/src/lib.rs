//! Every check of crawlsight, the rubrics over them, and scoring. There is no I/O and no clock.

mod check;
pub mod checks;
mod report;
mod scoring;

pub use check::applicability::CapabilityReport;
pub use check::context::{Context, Options, Vantage};
pub use check::intent::{Basis, Intent, Wish, robots_token, robots_verdict};
pub use check::judgement::{Departure, EVERYONE, Evidence, Judged, Judgement, Skip, Verdict};
pub use check::{Check, Run, Traffic};
pub use report::Report;
pub use report::comparison::{Change, Compared, Comparison, Conclusion, Edit, EditKind};
pub use report::published::{Publication, Published, PublishedKind};
pub use report::resource_map::{MappedResource, ResourceKind};
pub use report::runner::Runner;
pub use report::sample::Sample;
pub use scoring::exemption::Exemptions;
pub use scoring::occurrence::Occurrence;
pub use scoring::result::{CheckReport, Mark, ResultSummary, WaiverReport};
pub use scoring::rubric::{Gain, GroupReport, ItemReport, Rubric, RubricReport, Scaling};
