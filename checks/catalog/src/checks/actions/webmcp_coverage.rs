use crawlsight_config::SiteType;
use crawlsight_facts::Gap;
use crawlsight_facts::text::language::Vocabulary;
use crawlsight_survey::Survey;

use super::tools::{READS, Tools, WRITES};
use crate::checks::commerce_util::{CommerceSite, missing};
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "webmcp-coverage",
    revision: 2,
    title: "Tools cover what visitors come to do",
    why: "An agent falls back on guessing at the page for any task that has no tool.",
    fails: "A shop's only tool is `subscribe_newsletter`.",
    passes: "A shop has the tools `search_products` and `add_to_cart`.",
    fix: "Offer a tool for each main task. A shop's are searching and adding to the cart; a dealer's are searching, asking for a quote and booking a test drive.",
    spec: "https://webmachinelearning.github.io/webmcp/",
    draft: true,
    run: Run::Site(judge),
};

/// A task, and the words by which a tool's name shows that it does it.
type Task = (&'static str, &'static str);

const SEARCH: Task = ("searching", "search find filter browse list query");
const SHOP: &[Task] = &[SEARCH, ("buying", "cart basket bag buy order checkout purchase")];
const DEALER: &[Task] = &[
    SEARCH,
    ("asking for a quote", "quote offer enquiry inquiry contact lead callback message"),
    ("booking a test drive", "drive testdrive appointment viewing visit"),
];

fn judge(survey: &Survey, context: &Context) -> Judged {
    let site = CommerceSite::selling(survey, context)?;
    let tools = Tools::of(&site);
    let all = tools.all();
    let Some(first) = all.first() else { return tools.none() };
    let tasks = if site.kind == SiteType::Dealer { DEALER } else { SHOP };
    let lacking = missing(
        tasks.iter().map(|(task, words)| (*task, all.iter().any(|found| found.says(words)))),
    );
    if !lacking.is_empty() && !all.iter().all(|found| found.says(READS) || found.says(WRITES)) {
        site.knows(Vocabulary::English, "the names of tools")?;
    }
    let reason = site.typed(&format!("no tool is for {}", lacking.join(" or ")));
    let judgement = match lacking.len() {
        0 => Judgement::pass(site.typed("there is a tool for each main task")),
        _ if all.iter().any(|found| found.tool.name().is_none()) => {
            return Err(Gap::Withheld("a script names its tools only when it runs".into()).into());
        }
        count if count == tasks.len() => Judgement::fail(reason),
        _ => Judgement::partial(reason),
    };
    Ok(judgement.with(first.evidence.clone()))
}
