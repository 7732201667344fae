use crawlsight_survey::Survey;
use crawlsight_survey::crawl::capability::Capability;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::crawl::resource::Variant;
use crawlsight_survey::topics::linked_docs::{self, State};

use super::{evidence, place};
use crate::check::applicability::require;
use crate::check::judgement::shown;
use crate::checks::pages::dead_target;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "docs-linked",
    revision: 2,
    title: "The home page links to the developer docs",
    why: "An agent starts at the home page, and finds the docs only if a link leads there.",
    fails: "The site has an API, and its home page has no link to docs.",
    passes: r#"The home page has `<a href="/docs">Docs</a>`, and that page opens."#,
    fix: "Link to the docs or the API reference from the home page's HTML. The link is found by a heuristic: its whole text, its first segment, its subdomain, or the code on its page.",
    spec: "https://www.rfc-editor.org/rfc/rfc8631",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    require(Capability::Developers, survey, context)?;
    let home = survey.home()?;
    let on_home = Evidence::of_visit(home, context);
    let description = linked_docs::description_on_home(&Lookup::of(survey));
    let entrances = linked_docs::docs_on_home(&Lookup::of(survey));
    let best = entrances.iter().flatten().min_by_key(|followed| {
        (matches!(followed.state, State::Dead(_)), !followed.is_technical())
    });
    let links = |to: String| format!("the home page links to {to}");
    Ok(match (best.map(|followed| (followed, &followed.state)), description) {
        (Some((followed, State::Dead(how))), None) => {
            Judgement::fail(format!("{}, which {how}", links(place(followed, survey))))
                .with(evidence(followed, context))
        }
        (Some((_, State::Dead(_))) | None, Some(url)) => {
            dead_target("the home page links to", &url, Variant::Json, &survey.resources, context)
                .unwrap_or_else(|| Judgement::pass(links(shown(url.path()))).with(on_home))
        }
        (Some((followed, _)), _) if followed.url == home.url => {
            Judgement::pass("the home page is itself the documentation").with(on_home)
        }
        (Some((followed, _)), _) => Judgement::pass(links(place(followed, survey))).with(on_home),
        (None, None) => {
            entrances?;
            Judgement::fail("the home page has no link to docs or an API reference").with(on_home)
        }
    })
}
