//! From the checks' judgements to results and scores.

pub(crate) mod exemption;
pub(crate) mod occurrence;
pub(crate) mod result;
pub(crate) mod rubric;
