//! What an admin may do, from the API or from a form. None of it takes a URL.

use std::time::Instant;

use crawlsight_catalog::checks;
use crawlsight_facts::text::excerpt;
use http::StatusCode;

use super::context::AdminContext;
use super::problem::{ApiResult, Problem};
use super::rate_limiter::Purpose;
use crate::audit::SiteAudit;
use crate::audit::grader::{Command, Declined};
use crate::model::history::{Deploy, Dispute, Grade};

pub const MAX_VERSION_CHARS: usize = 200;

impl AdminContext {
    /// Also gives whether the grade is a new one.
    pub fn start_grade(&self, site: &SiteAudit) -> ApiResult<(Grade, bool)> {
        self.allow(site, Purpose::Regrade)?;
        Ok(site.grader.command(Command::Grade)?)
    }

    pub fn mark_deploy(&self, site: &SiteAudit, version: &str, accept: bool) -> ApiResult<Deploy> {
        let version = version.trim();
        let shown = excerpt(version, MAX_VERSION_CHARS);
        if shown.is_empty()
            || version.chars().count() > MAX_VERSION_CHARS
            || version.contains(char::is_control)
        {
            return Err(Problem::bad_request(format!(
                "`version` must be 1 to {MAX_VERSION_CHARS} characters on one line"
            )));
        }
        self.allow(site, Purpose::Deploy)?;
        Ok(site.grader.command(Command::Deploy { version: shown, accept })?)
    }

    /// With no `grade`, of the last finished one.
    pub fn dispute(
        &self,
        site: &SiteAudit,
        grade: Option<u64>,
        check: &str,
        reason: &str,
    ) -> ApiResult<Dispute> {
        let reason = reason.trim().replace("\r\n", "\n");
        if !(1..=Dispute::MAX_REASON_CHARS).contains(&reason.chars().count()) {
            let most = Dispute::MAX_REASON_CHARS;
            return Err(Problem::bad_request(format!("`reason` must be 1 to {most} characters")));
        }
        let check = checks::by_id(check).ok_or_else(|| {
            Problem::bad_request(format!(
                "there is no check {:?}. `crawlsight checks` lists them",
                excerpt(check, 60)
            ))
        })?;
        let latest = || site.grades.history.finished(1).pop().map(|grade| grade.id);
        let id =
            grade.or_else(latest).ok_or_else(|| Problem::conflict("no grade has finished yet"))?;
        let (_, grade, _) = self.report(&id.to_string())?;
        if grade.site != site.name() {
            return Err(Problem::bad_request(format!("the grade {id} is of another site")));
        }
        self.allow(site, Purpose::Regrade)?;
        let (check, reason) = (check.id.to_owned(), excerpt(&reason, Dispute::MAX_REASON_CHARS));
        Ok(site.grader.command(Command::Dispute { check, reason, grade: id })?)
    }

    pub fn set_paused(&self, site: &SiteAudit, is_paused: bool) -> ApiResult<()> {
        Ok(site.grader.command(Command::Pause(is_paused))?)
    }

    pub fn delete_grade(&self, id: u64) -> ApiResult<&SiteAudit> {
        let (site, grade) = self.grade(id)?;
        if !grade.state.has_ended() {
            return Err(Problem::conflict("the grade has not ended. Delete it once it has"));
        }
        site.grader.command::<()>(Command::DeleteGrade(id))?;
        Ok(site)
    }

    fn allow(&self, site: &SiteAudit, purpose: Purpose) -> ApiResult<()> {
        let most = self.audit().settings.access.grades_per_hour;
        self.admin.rate_limiter.spend(site.name(), purpose, most, Instant::now()).map_err(|wait| {
            let minutes = wait.as_secs().div_ceil(60);
            Problem::too_many(
                format!("this has been asked for {most} times within an hour. Wait {minutes} minutes, or raise `grades_per_hour` under [access]"),
                wait,
            )
        })
    }
}

impl From<Declined> for Problem {
    fn from(declined: Declined) -> Self {
        match declined {
            Declined::Conflict(why) => Self::conflict(why),
            Declined::Unavailable(why) => Self::new(StatusCode::SERVICE_UNAVAILABLE, why),
        }
    }
}
