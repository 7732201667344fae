use std::collections::HashSet;

use crawlsight_survey::Survey;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::linked_docs::{self, State};

use super::{evidence, place};
use crate::checks::wording::counted;
use crate::{Check, Context, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "docs-public",
    revision: 2,
    title: "Documentation can be read without signing in",
    why: "An agent has no account, so it cannot read docs behind a sign-in.",
    fails: "`/docs` redirects to `/login`.",
    passes: "`/docs` opens for anyone, and only the page for keys asks for sign-in.",
    fix: "Serve the docs to anyone, and keep sign-in for keys and data. A page is taken for a sign-in wall by a heuristic: a 401, a redirect to a login, or a password form with little else.",
    spec: "https://www.rfc-editor.org/rfc/rfc9110#name-401-unauthorized",
    draft: false,
    run: Run::Site(judge),
};

const MAX_EVIDENCE: usize = 5;

fn judge(survey: &Survey, context: &Context) -> Judged {
    let lookup = Lookup::of(survey);
    let mut links = linked_docs::docs(&lookup);
    links.extend(linked_docs::sampled_docs(&lookup));
    if links.is_empty() {
        linked_docs::docs_on_home(&lookup)?;
    }
    // The page for keys may well ask who is there.
    let parts = linked_docs::portal(&lookup)
        .into_iter()
        .flat_map(|portal| portal.parts.into_iter().take(2));
    links.extend(parts.flatten());
    let mut seen = HashSet::new();
    links.retain(|followed| seen.insert(followed.url.clone()));

    let (mut open, mut shut) = (Vec::new(), Vec::new());
    let mut skip = Skip::NotApplicable("no page links to documentation".into());
    for followed in &links {
        match &followed.state {
            State::Open(_) => open.push(followed),
            State::SignIn(how) => shut.push((followed, how)),
            State::Unknown(gap) => skip = gap.clone().into(),
            State::Dead(_) => {}
        }
    }
    let tried = format!("{} of docs", counted(open.len() + shut.len(), "page"));
    let Some((followed, how)) = shut.first() else {
        let first = evidence(open.first().ok_or(skip)?, context);
        return Ok(Judgement::pass(format!("{tried} tried, and none asks for sign-in")).with(first));
    };
    let reason = format!("{} {how} ({} of {tried} tried)", place(followed, survey), shut.len());
    let judgement =
        if shut.len() <= open.len() { Judgement::partial(reason) } else { Judgement::fail(reason) };
    Ok(shut
        .iter()
        .take(MAX_EVIDENCE)
        .fold(judgement, |it, (followed, _)| it.with(evidence(followed, context))))
}
