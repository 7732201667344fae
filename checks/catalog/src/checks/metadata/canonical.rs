use crawlsight_facts::http::scope::path_of;
use crawlsight_survey::crawl::resource::{Resources, Variant};
use crawlsight_survey::crawl::survey::Visit;
use crawlsight_survey::topics::pointers;

use crate::check::judgement::shown;
use crate::checks::pages::dead_target;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "canonical-link",
    revision: 3,
    title: "Pages name their canonical URL, on the site's own host",
    why: "It tells an agent which URL to cite, and a wrong one hands the page's place to another.",
    fails: "A page has no canonical link.",
    passes: r#"`/guide` on shop.example has `<link rel="canonical" href="https://shop.example/guide">`."#,
    fix: "Add <link rel=\"canonical\" href=\"...\"> to each page's head. One that names another host is often a staging setting that was shipped. If that host is yours, add it to `hosts` or `--map-host`.",
    spec: "https://www.rfc-editor.org/rfc/rfc6596",
    draft: false,
    run: Run::Pointer(judge, follow),
};

fn judge(visit: &Visit, _: &Context) -> Judged {
    let path = shown(&visit.path);
    Ok(match &super::html(visit)?.canonical {
        Some(url) if visit.offered.is_some_and(|it| it.is_canonical_elsewhere) => {
            let url = shown(url.as_str());
            let reason = format!("{path} names {url} as canonical, which is not on this site");
            Judgement { loses_page: true, ..Judgement::fail(reason) }
        }
        Some(url) if !matches!(url.scheme(), "http" | "https") => {
            let url = shown(url.as_str());
            Judgement::fail(format!("{path} names {url} as canonical, which is no web address"))
        }
        Some(url) => Judgement::pass(format!("{path} names {} as canonical", shown(url.as_str()))),
        None => Judgement::fail(format!("{path} has no canonical link")),
    })
}

fn follow(visit: &Visit, resources: &Resources, context: &Context) -> Option<Judgement> {
    let target = pointers::canonical(visit)?;
    let names = format!("the canonical link of {} names", shown(&visit.path));
    dead_target(&names, &target, Variant::Browser, resources, context).or_else(|| {
        // The home page itself goes by many paths, so only its title tells that this is another.
        let home =
            resources.get(&target, Variant::Browser).ok().filter(|_| path_of(&target) == "/")?;
        let (home, own) = (home.answer.served().ok()?.page().ok()?, super::html(visit).ok()?);
        (home.title != own.title && visit.url.path() != "/")
            .then(|| Judgement::fail(format!("{names} the home page, which is another page")))
    })
}
