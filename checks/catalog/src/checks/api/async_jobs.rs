use crawlsight_facts::formats::openapi::description::{Operation, Shape};
use crawlsight_facts::text::words::has_word;
use crawlsight_survey::Survey;

use super::DescriptionReview;
use super::share::Share;
use crate::{Check, Context, Judged, Run};

pub const CHECK: Check = Check {
    id: "rest-async-jobs",
    revision: 1,
    title: "Long-running work gives a job that can be polled",
    why: "An agent's call times out on slow work unless the agent can come back for the result.",
    fails: "The only slow operation, `POST /exports`, answers 202 with no `Location` and no job id.",
    passes: "`POST /exports` answers 202 with a job id, and `GET /jobs/{id}` gives the job's `status`.",
    fix: "Answer slow work with 202 and a `Location` or a job id, and describe a GET that gives the job's status. Telling slow work by its name is a heuristic.",
    spec: "https://www.rfc-editor.org/rfc/rfc9110#status.202",
    draft: false,
    run: Run::Site(judge),
};

#[rustfmt::skip]
pub const SLOW_WORK: [&str; 16] = [
    "export", "exports", "import", "imports", "transcode", "render", "renders", "train", "backup", "backups",
    "restore", "reindex", "deploy", "crawl", "transcribe", "migrate",
];
pub const UNDER_WAY: [&str; 7] =
    ["running", "queued", "inprogress", "processing", "started", "working", "inqueue"];
pub const FAILED: [&str; 5] = ["failed", "failure", "error", "errored", "faulted"];
const STATES: [&str; 6] = ["status", "state", "done", "progress", "jobstatus", "phase"];
const JOBS: [&str; 8] = ["job", "jobs", "task", "tasks", "operation", "operations", "run", "runs"];

fn judge(survey: &Survey, context: &Context) -> Judged {
    let review = DescriptionReview::of(survey, context)?;
    let gets = || review.operations().filter(|it| it.method == "get");
    let polls: Vec<_> = gets().filter(|it| is_poll(it)).take(200).collect();
    let mut share = Share::default();
    for operation in review.operations().filter(|it| it.is_write()) {
        let is_accepted = operation.responses.iter().any(|it| it.status == "202");
        let gives_job = operation.method == "post" && operation.results().any(is_job);
        let last = operation.path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        let sounds_slow =
            operation.method == "post" && !last.ends_with('}') && has_word(last, &SLOW_WORK);
        if !(is_accepted || gives_job || sounds_slow) {
            continue;
        }
        let fault = match (has_handle(operation), polls.iter().any(|it| follows(it, operation))) {
            (true, true) => None,
            _ if review.hides(operation.results().find_map(|it| it.unresolved.as_ref())) => {
                continue;
            }
            _ if !is_accepted && !gives_job => Some("sounds slow, and gives no job"),
            (false, _) => Some("gives no Location or job id"),
            (true, false) if review.hides(review.description.lost_paths.first()) => continue,
            (true, false) => Some("has no GET that gives the job's status"),
        };
        share.add(fault.map(|fault| format!("{} {fault}", operation.name())));
    }
    if share.total == 0 {
        return Err(review.nothing("no operation starts long-running work"));
    }
    review.conclude(share.judge(
        "slow operations that can be polled",
        [0.0, 0.6],
        review.evidence(),
    ))
}

/// An order has a status too, but not one that runs and fails.
fn is_job(shape: &Shape) -> bool {
    shape.properties.iter().filter(|it| STATES.contains(&it.name.as_str())).any(|state| {
        let has = |names: &[&str]| state.choices.iter().any(|it| names.contains(&it.as_str()));
        has(&UNDER_WAY) && has(&FAILED)
    })
}

fn is_poll(operation: &Operation) -> bool {
    let is_hidden = |shape: &Shape| shape.unresolved.as_ref().is_some_and(|it| !it.is_fault());
    let is_untyped = || !operation.results().any(Shape::is_typed);
    operation.parameters.iter().any(|parameter| parameter.is_required)
        && (operation.results().any(|shape| shape.has(&STATES) || is_hidden(shape))
            || is_untyped() && operation.path.trim_end_matches('/').ends_with("/status"))
}

fn has_handle(operation: &Operation) -> bool {
    let is_handle = |name: &str| {
        name == "name"
            || ["id", "url", "uri", "href", "location"].iter().any(|it| name.ends_with(it))
    };
    let mut headers = operation.successes().flat_map(|response| &response.headers);
    headers.any(|name| name.ends_with("location") || name.ends_with("asyncoperation"))
        || operation.successes().any(|response| response.has_links)
        || operation.results().flat_map(|it| &it.properties).any(|it| is_handle(&it.name))
        || operation.path.contains('{')
}

/// Whether a GET is the one to poll after an operation.
fn follows(poll: &Operation, start: &Operation) -> bool {
    let collection = |it: &Operation| {
        let fixed = it.path.split("/{").next().unwrap_or_default();
        fixed.trim_end_matches('/').to_owned()
    };
    let names =
        |it: &Operation| it.results().filter_map(|shape| shape.name.clone()).collect::<Vec<_>>();
    has_word(&poll.path, &JOBS)
        || poll.results().any(is_job)
        || collection(poll) == collection(start)
        || names(poll).iter().any(|name| names(start).contains(name))
}
