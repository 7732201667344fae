use crawlsight_facts::Trial;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::parity::trial::Content;
use crawlsight_survey::crawl::survey::Visit;

use crate::check::judgement::shown;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "content-without-js",
    revision: 2,
    title: "Pages hold their content before any script runs",
    fix: "Render the page on the server or at build time. If you prerender for a list of bots, add this agent to the list.",
    spec: "https://developers.google.com/search/docs/crawling-indexing/javascript/javascript-seo-basics",
    draft: false,
    run: Run::Trial(judge),
};

/// These render a page as a browser does, so a site need not prerender for them.
const RUN_SCRIPTS: [&str; 2] = ["Googlebot", "bingbot"];

pub fn judge(trial: &Trial, context: &Context) -> Judged {
    super::wanted_agent(trial, context)?;
    let (token, path) = (&trial.token, shown(path_of(&trial.url)));
    let reply = trial.agent.admitted()?;
    if !reply.is_success() {
        return Err(Skip::NotApplicable(format!("{path} is a redirect")));
    }
    let for_browsers_too = match &trial.content {
        Ok(Content::Shell { for_browsers_too }) => *for_browsers_too,
        Ok(Content::Same | Content::DiffersSlightly(_) | Content::Prerendered) => {
            return Ok(has_content(token, &path));
        }
        _ if !reply.page()?.is_empty_shell() => return Ok(has_content(token, &path)),
        Ok(Content::Differs(..)) => true,
        Err(gap) => return Err(gap.clone().into()),
    };
    if for_browsers_too && RUN_SCRIPTS.contains(&&**token) {
        return Err(Skip::NotApplicable(format!("{token} runs the scripts that fill {path}")));
    }
    let reason = match for_browsers_too {
        true => format!("{token} gets an empty shell for {path}, which only scripts fill"),
        false => {
            format!("{token} gets an empty shell for {path}, where a browser gets the content")
        }
    };
    // An app among a site's other pages is no fault of the site as a whole.
    let judgement = match for_browsers_too && !context.is_key(&trial.url) {
        true => {
            Judgement { severe_if_site_wide: Some("an empty shell"), ..Judgement::partial(reason) }
        }
        false => Judgement::fail(reason).shutting_out(true),
    };
    Ok(judgement.with(Evidence::of_trial(trial, context)))
}

/// For a page that is fetched only once, and so not as an agent. None unless it is a shell.
pub(crate) fn judge_unrepeated(page: &Visit, context: &Context) -> Option<Judgement> {
    page.answer.served().ok()?.page().ok().filter(|read| read.is_empty_shell())?;
    let path = shown(path_of(&page.url));
    let reason = format!("{path} is an empty shell, which only scripts fill");
    let judgement = Judgement::partial(reason).with(Evidence::of_visit(page, context));
    Some(Judgement { severe_if_site_wide: Some("an empty shell"), ..judgement })
}

fn has_content(token: &str, path: &str) -> Judgement {
    Judgement::pass(format!("{token} can read {path} without running scripts"))
}
