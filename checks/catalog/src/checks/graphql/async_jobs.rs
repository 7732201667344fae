use std::collections::HashSet;

use crawlsight_facts::formats::graphql::{Field, Kind, Schema, Type};
use crawlsight_facts::text::words::{has_word, key};
use crawlsight_survey::Survey;

use super::{field, fields, members, mutations};
use crate::checks::api::async_jobs::{FAILED, SLOW_WORK, UNDER_WAY};
use crate::checks::api::share::Share;
use crate::{Check, Context, Judged, Run, Skip};

pub const CHECK: Check = Check {
    id: "graphql-async-jobs",
    revision: 1,
    title: "Long-running mutations give a job that can be polled",
    why: "An agent's call times out on slow work unless the agent can come back for the result.",
    fails: "The only slow mutation is `exportOrders: Boolean`.",
    passes: "`exportOrders` returns an `ExportJob` with an `id` and a `status`, and the query `exportJob(id:)` looks it up.",
    fix: "Have a slow mutation return a job with an `id` and a `status`, and add a query that takes that id. Telling slow work by its name is a heuristic.",
    spec: "https://graphql.org/learn/mutations/",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let (schema, evidence) = super::schema(survey, context)?;
    let jobs = schema.types().filter(|it| is_job(schema, it));
    let jobs: HashSet<&str> = jobs.map(|job| job.name.as_str()).collect();
    let subscriptions = schema.subscription.iter().filter_map(|name| schema.get(name));
    let reads = schema.queries().iter().chain(subscriptions.flat_map(|root| &root.fields));
    let reads = reads.filter(|it| !it.arguments.is_empty() || it.name.starts_with("current"));
    let polled: HashSet<&str> =
        reads.flat_map(|it| members(schema, &it.of)).map(|it| it.name.as_str()).collect();
    // By its own name, or through an interface such as `Node`.
    let is_polled =
        |job: &Type| job.related.iter().chain([&job.name]).any(|it| polled.contains(it.as_str()));
    let mut share = Share::default();
    for mutation in mutations(schema) {
        let fault = match job_of(schema, mutation, &jobs) {
            Some(job) if is_polled(job) => None,
            Some(job) => Some(format!("gives a {}, which no query looks up", job.name)),
            None if gives_job_id(schema, mutation) => {
                let has_poll = jobs.iter().any(|job| polled.contains(job));
                (!has_poll).then(|| "gives a job's id, which no query looks up".to_owned())
            }
            None if has_word(&mutation.name, &SLOW_WORK) => {
                Some("sounds slow, and gives no job".into())
            }
            None => continue,
        };
        share.add(fault.map(|fault| format!("{} {fault}", mutation.name)));
    }
    if share.total == 0 {
        return Err(Skip::NotApplicable("no mutation starts long-running work".into()));
    }
    Ok(share.judge("slow mutations that can be polled", [0.0, 0.6], evidence))
}

/// A vacancy and a to-do item go by the same names, but they do not run.
fn is_job(schema: &Schema, of: &Type) -> bool {
    let Some(state) = field(of, &["status", "state", "done", "progress"]) else { return false };
    let is_named = has_word(&of.name, &["job", "operation"]) || has_word(&of.name, &SLOW_WORK);
    let values = schema.get(&state.of).filter(|it| it.kind == Kind::Enum);
    let has = |names: &[&str]| values.is_some_and(|it| field(it, names).is_some());
    let is_vacancy = field(of, &["salary", "company", "location"]).is_some();
    of.kind != Kind::Input
        && match values {
            Some(_) if is_named => has(&UNDER_WAY) || has(&FAILED),
            Some(_) => has(&UNDER_WAY) && has(&FAILED),
            None => is_named && !is_vacancy,
        }
}

fn job_of<'a>(schema: &'a Schema, mutation: &Field, jobs: &HashSet<&str>) -> Option<&'a Type> {
    let results = members(schema, &mutation.of);
    let payloads = results.iter().filter(|it| field(it, &["id"]).is_none());
    let carried = payloads.flat_map(|it| fields(it)).filter_map(|it| schema.get(&it.of));
    results.iter().copied().chain(carried).find(|it| jobs.contains(it.name.as_str()))
}

fn gives_job_id(schema: &Schema, mutation: &Field) -> bool {
    let results = members(schema, &mutation.of);
    let mut names =
        results.iter().filter(|it| field(it, &["id"]).is_none()).flat_map(|it| fields(it));
    names.any(|it| matches!(key(&it.name).as_str(), "jobid" | "operationid"))
}
