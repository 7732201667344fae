//! What a request may look at, for the API and the pages alike.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use crawlsight_catalog::{Comparison, Report};
use crawlsight_config::Agent;
use crawlsight_facts::text::excerpt;
use http::request::Parts;
use serde_json::{Value, json};

use super::Admin;
use super::Backend;
use super::access::Role;
use super::problem::{ApiResult, Problem};
use crate::audit::{Audit, SiteAudit};
use crate::model::finding::Finding;
use crate::model::history::Entry;
use crate::model::history::Grade;

#[derive(Clone)]
pub struct AdminContext {
    pub admin: Arc<Admin>,
    pub backend: Arc<Backend>,
    pub role: Role,
}

/// A query in which a key may come many times, as ticked boxes do.
pub struct MultiQuery(Vec<(String, String)>);

impl<S: Sync> FromRequestParts<S> for AdminContext {
    type Rejection = Problem;

    async fn from_request_parts(head: &mut Parts, _: &S) -> ApiResult<Self> {
        head.extensions.remove().ok_or_else(|| Problem::forbidden("the route has no guard"))
    }
}

impl<S: Sync> FromRequestParts<S> for MultiQuery {
    type Rejection = Problem;

    async fn from_request_parts(head: &mut Parts, _: &S) -> ApiResult<Self> {
        Ok(Self::of(&head.uri))
    }
}

impl MultiQuery {
    pub fn of(uri: &http::Uri) -> Self {
        let query = uri.query().unwrap_or_default();
        Self(url::form_urlencoded::parse(query.as_bytes()).into_owned().collect())
    }

    /// A value may also list several, separated by commas.
    pub fn all(&self, key: &str) -> Vec<&str> {
        let values = self.0.iter().filter(|(name, _)| name == key);
        values.flat_map(|(_, value)| value.split(',')).filter(|value| !value.is_empty()).collect()
    }

    pub fn one(&self, key: &str) -> Option<&str> {
        self.all(key).pop()
    }
}

impl AdminContext {
    pub fn audit(&self) -> &Audit {
        &self.backend.audit
    }

    /// With no name, the only one.
    pub fn site(&self, name: Option<&str>) -> ApiResult<&SiteAudit> {
        let sites = &self.audit().sites[..];
        let names = || sites.iter().map(|site| site.name()).collect::<Vec<_>>().join(", ");
        match (name, sites) {
            (None, [only]) => Ok(only),
            (None, _) => Err(Problem::bad_request(format!("name a `site`: {}", names()))),
            (Some(name), _) => {
                let found = sites.iter().find(|site| site.name() == name).map(|site| &**site);
                let name = excerpt(name, 60);
                found.ok_or_else(|| {
                    Problem::not_found(format!(
                        "there is no site {name:?}. Choose from: {}",
                        names()
                    ))
                })
            }
        }
    }

    /// With no name, all of them.
    pub fn sites(&self, name: Option<&str>) -> ApiResult<Vec<&SiteAudit>> {
        match name {
            Some(_) => Ok(vec![self.site(name)?]),
            None => Ok(self.audit().sites.iter().map(|site| &**site).collect()),
        }
    }

    pub fn find<T: Entry>(
        &self,
        id: u64,
        get: impl Fn(&SiteAudit) -> Option<T>,
    ) -> ApiResult<(&SiteAudit, T)> {
        let found = self.audit().sites.iter().find_map(|site| Some((&**site, get(site)?)));
        found.ok_or_else(|| {
            Problem::not_found(format!("there is no {} {id}. It may have been deleted", T::KIND))
        })
    }

    pub fn grade(&self, id: u64) -> ApiResult<(&SiteAudit, Grade)> {
        self.find(id, |site| site.grades.history.grades.get(id))
    }

    pub fn report(&self, id: &str) -> ApiResult<(&SiteAudit, Grade, Report)> {
        let not_an_id =
            |_| Problem::bad_request(format!("{:?} is not a grade's id", excerpt(id, 30)));
        let (site, grade) = self.grade(id.parse().map_err(not_an_id)?)?;
        let state = grade.state.label();
        let lacking =
            || Problem::conflict(format!("the grade {id} has no report: its state is {state}"));
        let report = site.grades.history.report(grade.id).ok_or_else(lacking)?;
        Ok((site, grade, report))
    }

    /// The two `grade`s of a query, the earlier first.
    pub fn compare(&self, query: &MultiQuery) -> ApiResult<([Grade; 2], Comparison)> {
        let [one, other] = query.all("grade")[..] else {
            return Err(Problem::bad_request("choose two grades to compare"));
        };
        let mut both = [self.report(one)?, self.report(other)?];
        both.sort_by_key(|(_, grade, _)| grade.id);
        let [(_, earlier, old), (_, later, new)] = both;
        let rubric = query.one("rubric").or(new.rubrics.first().map(|first| &*first.id));
        let rubric = rubric.filter(|id| new.rubric(id).is_some());
        let rubric =
            rubric.ok_or_else(|| Problem::bad_request("the later grade has no such rubric"))?;
        Ok(([earlier, later], Comparison::of(&old, &new, rubric)))
    }

    pub fn finding(&self, site: &SiteAudit, id: &str) -> ApiResult<Finding> {
        let found = site.findings.by_severity().into_iter().find(|finding| finding.key.id() == id);
        found.ok_or_else(|| Problem::not_found("this finding is not open. It may have been fixed"))
    }

    pub fn agent(&self, token: &str) -> ApiResult<&Agent> {
        let found = self.audit().settings.registry.get(token).map(|agent| &**agent);
        found.ok_or_else(|| {
            Problem::not_found(format!("there is no agent {:?}", excerpt(token, 60)))
        })
    }

    pub fn settings(&self) -> Value {
        let mut shown = self.audit().settings.in_force();
        for (key, is_set) in
            ["viewer_token", "admin_token"].into_iter().zip(self.backend.tokens.are_set())
        {
            shown["access"][key] = json!(is_set.then_some(crawlsight_config::HIDDEN));
        }
        shown
    }
}
