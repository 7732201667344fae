use crawlsight_facts::Gap;
use crawlsight_facts::outcome::{Outcome, is_login_url};
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::linked_docs;

use crate::check::judgement::shown;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "helpful-404",
    revision: 1,
    title: "A missing page answers 404, and says where to go instead",
    why: "An agent that guesses a URL must learn that it guessed wrong, and where to look.",
    fails: "An address that does not exist gets the home page with status 200.",
    passes: "It gets status 404, and links to the sitemap and the docs.",
    fix: "Answer an unknown address with status 404, not with the home page or an app shell. Link to the sitemap, llms.txt or the docs, in Markdown when the client asks for it.",
    spec: "https://www.rfc-editor.org/rfc/rfc9110#name-404-not-found",
    draft: false,
    run: Run::Site(judge),
};

/// Measures `status`, `pointers` and `plain`, each of which needs the one before.
fn judge(survey: &Survey, context: &Context) -> Judged {
    let missing = linked_docs::missing_page(&Lookup::of(survey))?;
    let (resource, status) = (missing.resource, missing.reply.status);
    let asked = "an address that does not exist";
    let judgement = match status {
        404 | 410 if missing.has_pointers() => {
            Judgement::pass(format!("{asked} answers {status}, with links onward"))
                .measuring("status", 1)
                .measuring("pointers", 1)
                .measuring("plain", missing.is_plain())
        }
        404 | 410 => {
            missing.reply.body()?;
            Judgement::partial(format!("{asked} answers {status}, with no link onward"))
                .measuring("status", 1)
        }
        500 => Judgement::fail(format!("{asked} answers 500")),
        _ if is_login_url(&resource.url) => {
            return Err(Gap::Withheld(format!("{asked} leads to a sign-in page")).into());
        }
        200..300 if matches!(resource.answer.outcome(), Outcome::Served | Outcome::NotFound) => {
            match resource.redirects {
                0 => Judgement::fail(format!("{asked} answers {status}")),
                _ => Judgement::fail(format!(
                    "{asked} redirects to {}, which answers {status}",
                    shown(resource.url.path())
                )),
            }
        }
        _ => return Err(resource.answer.served().err().unwrap_or(Gap::NoBody).into()),
    };
    Ok(judgement.with(Evidence::of(resource, context)))
}
