use crawlsight_facts::language;
use crawlsight_facts::survey::Visit;
use crawlsight_facts::text::excerpt;

use crate::checks::wording::counted;
use crate::judgement::shown;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "page-lang",
    revision: 1,
    title: "Pages declare their language",
    fix: "Put a BCP 47 tag such as en or pt-BR in <html lang>, and in each hreflang.",
    spec: "https://www.rfc-editor.org/rfc/rfc5646",
    draft: false,
    run: Run::Page(judge),
};

fn judge(visit: &Visit, _: &Context) -> Judged {
    let lang = &super::html(visit)?.lang;
    let links = visit.answer.served()?.web_links();
    let tags: Vec<&String> = links.iter().filter_map(|link| link.hreflang.as_ref()).collect();
    let path = shown(&visit.path);
    let declares = |lang: &str| format!("{path} declares `{}`", excerpt(lang, 40));
    let judgement = match (lang, tags.iter().find(|tag| !language::is_well_formed(tag))) {
        (None, _) => Judgement::fail(format!("{path} has no lang on <html>")),
        (Some(lang), _) if !language::is_well_formed(lang) => {
            Judgement::partial(format!("{}, which is no BCP 47 tag", declares(lang)))
        }
        (Some(lang), Some(tag)) => Judgement::partial(format!(
            "{}, but its hreflang `{}` is no BCP 47 tag",
            declares(lang),
            excerpt(tag, 40)
        )),
        (Some(lang), None) if tags.is_empty() => Judgement::pass(declares(lang)),
        (Some(lang), None) => Judgement::pass(format!(
            "{} and {}",
            declares(lang),
            counted(tags.len(), "hreflang link")
        )),
    };
    Ok(judgement.measuring("declared", lang.is_some()))
}
