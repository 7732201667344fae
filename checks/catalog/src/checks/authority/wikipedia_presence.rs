use crawlsight_survey::Survey;

use crate::checks::provider_util::{evidence, told};
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "wikipedia-presence",
    revision: 1,
    title: "Wikipedia has an article on what the site stands for",
    why: "Models and search engines lean on Wikipedia to know who an organization is.",
    fails: "No Wikidata item has the domain as its official website.",
    passes: "A Wikidata item has the domain as its official website, and has a Wikipedia article.",
    fix: "If there is an article, give its Wikidata item the home page as its official website (P856). Do not write one about yourself.",
    spec: "https://www.wikidata.org/wiki/Property:P856",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, _: &Context) -> Judged {
    let (said, brand) = told(survey, |outside| &outside.wikidata)?;
    let (domain, shown) = (&brand.domain.name, evidence(&said.asked));
    let Some(item) = said.value.first() else {
        let reason = format!("no Wikidata item has {domain} as its official website");
        return Ok(Judgement::fail(reason).with(shown));
    };
    let (id, title) = (&item.id, item.title.as_deref().unwrap_or_default());
    let judgement = match item.languages.len() {
        0 => Judgement::fail(format!("{domain} has the Wikidata item {id}, and no article")),
        1 => Judgement::pass(format!("Wikipedia has \"{title}\" ({id}) in one language")),
        count => Judgement::pass(format!("Wikipedia has \"{title}\" ({id}) in {count} languages")),
    };
    let shown = shown.saying(&format!("{id} {}", item.languages.join(" ")));
    let judgement = judgement.measuring("item", 1);
    Ok(judgement.measuring("languages", item.languages.len() as f64).with(shown))
}
