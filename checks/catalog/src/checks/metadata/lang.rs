use crawlsight_facts::page::language::{is_in_another_script, undeclared};
use crawlsight_facts::text::{excerpt, language};
use crawlsight_survey::crawl::survey::Visit;

use crate::check::judgement::shown;
use crate::checks::wording::counted;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "page-lang",
    revision: 2,
    title: "Pages declare their language",
    fix: "Put the BCP 47 tag of the page's language, such as en or pt-BR, in <html lang>, and in each hreflang.",
    spec: "https://www.rfc-editor.org/rfc/rfc5646",
    draft: false,
    run: Run::Page(judge),
};

fn judge(visit: &Visit, context: &Context) -> Judged {
    let page = super::html(visit)?;
    let lang = &page.lang;
    let links = visit.answer.served()?.web_links();
    let tags: Vec<&String> = links.iter().filter_map(|link| link.hreflang.as_ref()).collect();
    let path = shown(&visit.path);
    let ill_formed = |what: &str, tag: &str| {
        Judgement::partial(format!("{what} on {path} is no BCP 47 tag"))
            .with(Evidence::of_visit(visit, context).saying(tag))
    };
    let judgement = match (lang, tags.iter().find(|tag| !language::is_well_formed(tag))) {
        (None, _) => Judgement::fail(format!("{path} has no lang on <html>")),
        (Some(lang), _) if !language::is_well_formed(lang) => ill_formed("the lang", lang),
        (Some(_), Some(tag)) => ill_formed("an hreflang", tag),
        (Some(lang), None) if is_in_another_script(page) => Judgement::partial(format!(
            "{path} declares {}, and most of its text is not in Latin letters",
            excerpt(lang, 40)
        )),
        (Some(lang), None) => {
            let (lang, links) = (excerpt(lang, 40), counted(tags.len(), "hreflang link"));
            match undeclared(page) {
                Some(other) => Judgement::partial(format!(
                    "{path} declares {lang}, and its text is in {other}"
                )),
                None => Judgement::pass(format!("{path} declares {lang}, and has {links}")),
            }
        }
    };
    Ok(judgement.measuring("declared", lang.is_some()))
}
