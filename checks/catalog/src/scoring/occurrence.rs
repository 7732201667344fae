//! A check's results one by one, so that two grades can be told apart by page and by agent.

use serde::{Deserialize, Serialize};

use crate::{EVERYONE, Judged, Judgement, Mark, Verdict};

/// For one check.
const MAX_LISTED: usize = 300;

/// One result that is not a pass. With no path it is about the whole site.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Occurrence {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    pub result: Mark,
    /// Of a fault, or of what may be one.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// It keeps agents from the site, or from this page.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shuts_out: bool,
}

#[derive(Default)]
pub(crate) struct Occurrences {
    pub listed: Vec<Occurrence>,
    pub is_cut: bool,
}

impl Occurrence {
    /// All that is not a pass in one result. `agent` and `path` are what was judged.
    pub(crate) fn all_in(judged: &Judged, agent: &str, path: Option<&str>) -> Vec<Self> {
        let skipped =
            || Self { result: Mark::of(judged), ..Self::of(&Judgement::fail(""), agent, path) };
        match judged {
            Err(skip) => {
                vec![Self { reason: skip.undecided().unwrap_or_default().into(), ..skipped() }]
            }
            // Once its waiver ends, a fault that was always there must not look new.
            Ok(found) if crate::scoring::exemption::is_waived(&found.measures) => {
                vec![Self { result: Mark::Unmeasured, ..skipped() }]
            }
            Ok(found) if found.verdict == Verdict::Pass => Vec::new(),
            Ok(found) if found.departures.is_empty() => vec![Self::of(found, agent, path)],
            Ok(found) => {
                let each = found.departures.iter();
                each.map(|one| Self::of(&one.judgement, &one.agent, Some(&one.path))).collect()
            }
        }
    }

    /// Whether it may be a fault. No other gap is listed with its reason.
    pub(crate) fn is_undecided(&self) -> bool {
        self.result == Mark::Unmeasured && !self.reason.is_empty()
    }

    fn of(found: &Judgement, agent: &str, path: Option<&str>) -> Self {
        Self {
            agent: (agent != EVERYONE).then(|| agent.to_owned()),
            path: path.map(str::to_owned),
            result: Mark::of_verdict(found.verdict),
            reason: found.reason.clone(),
            shuts_out: found.shuts_out || found.loses_page,
        }
    }
}

impl Occurrences {
    pub fn add(&mut self, judged: &Judged, agent: &str, path: Option<&str>) {
        self.listed.extend(Occurrence::all_in(judged, agent, path));
        if self.listed.len() > MAX_LISTED {
            self.is_cut = true;
            // Gaps must not crowd out a fault.
            self.listed.sort_by_key(|one| !one.result.is_fault());
            self.listed.truncate(MAX_LISTED);
        }
    }

    /// Takes the check's own result, which may be worse than any of those that it sums up.
    pub fn conclude(mut self, own: &Judged) -> Self {
        let found = match own {
            Ok(found) => found,
            Err(skip) if skip.undecided().is_some() => return self,
            Err(_) => return Self::default(),
        };
        let is_explained = self
            .listed
            .iter()
            .any(|one| one.result.is_fault() && (one.shuts_out || !found.shuts_out));
        if found.verdict != Verdict::Pass && !is_explained && !self.is_cut {
            self.add(own, EVERYONE, None);
        }
        self
    }
}
