use crawlsight_facts::http::scope::path_of;
use crawlsight_survey::Survey;

use crate::checks::metadata::html;
use crate::checks::wording::counted;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "links-without-js",
    revision: 1,
    title: "The menu is in the HTML, before any script runs",
    why: "An agent that runs no scripts never finds a page that only a script links to.",
    fails: "The sitemap lists 40 pages, and the home page has no link to any until a script builds its menu.",
    passes: "The menu is `<a href>` links in the HTML that the server sends.",
    fix: "Put the menu and the footer in the HTML that the server sends, as <a href> links. Most agents run no scripts, and find no page that only a script links to.",
    spec: "https://developers.google.com/search/docs/crawling-indexing/links-crawlable",
    draft: false,
    run: Run::Site(judge),
};

/// One more page may be a legal notice that nothing is meant to lead to.
const SEVERAL_PAGES: usize = 2;

fn judge(survey: &Survey, context: &Context) -> Judged {
    let home = survey.home()?;
    let page = html(home)?;
    if !page.has_script() {
        return Err(Skip::NotApplicable("the home page runs no script".into()));
    }
    if page.is_empty_shell() {
        let why = "the home page is an empty shell, which `content-without-js` judges";
        return Err(Skip::NotApplicable(why.into()));
    }
    let is_other = |path: &str| ![home.path.as_str(), path_of(&home.url), "/"].contains(&path);
    let mut own = page.links.iter().filter_map(|link| survey.own(&link.url));
    let leads_on = own.any(|url| is_other(path_of(&url)));
    let listed = survey.listing.pages.iter().filter(|path| is_other(path)).count();
    let has_menu = page.blocks.iter().any(|block| block.zone.chrome && block.zone.linked);
    let empty = home.answer.served()?.accessibility()?.empty_menu.as_ref();
    let waits = |name| format!("the home page's menu exists only after a script fills \"{name}\"");
    let judgement = match (empty, leads_on) {
        (Some(name), false) if !has_menu || listed >= SEVERAL_PAGES => {
            Judgement::fail(format!("{}, and its HTML links to no other page", waits(name)))
        }
        (Some(name), true) if !has_menu => Judgement::partial(waits(name)),
        (_, true) => Judgement::pass("the home page links to other pages without a script"),
        (_, false) if listed >= SEVERAL_PAGES => Judgement::fail(format!(
            "the site lists {}, and before its scripts run the home page links to none",
            counted(listed, "other page")
        )),
        (_, false) => return Err(Skip::NotApplicable("the site shows no other page".into())),
    };
    Ok(judgement.with(Evidence::of_visit(home, context)))
}
