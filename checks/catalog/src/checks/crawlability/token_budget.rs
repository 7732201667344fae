use crawlsight_facts::Gap;
use crawlsight_survey::crawl::resource::Resources;
use crawlsight_survey::crawl::survey::Visit;
use crawlsight_survey::topics::linked_docs::estimated_tokens;

use crate::check::judgement::shown;
use crate::checks::pages::served;
use crate::{Check, Context, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "token-budget",
    revision: 1,
    title: "A page's text fits what an agent takes in at once",
    why: "An agent cuts off a page that is too long, and misses the rest.",
    fails: "One page holds a whole manual of 300,000 characters.",
    passes: "The manual is split into pages of 20,000 characters.",
    fix: "Split pages whose text is over about 25,000 tokens, or some 100,000 characters of English. The count is an estimate.",
    spec: "https://llmstxt.org/",
    draft: true,
    run: Run::PageWith(judge),
};

const BUDGET: usize = 25_000;

fn judge(visit: &Visit, _: &Resources, _: &Context) -> Judged {
    let tokens = match served(visit)?.page() {
        Ok(page) => estimated_tokens(page),
        Err(Gap::NotAPage(_)) => return Err(Skip::NotApplicable("no page is text".into())),
        Err(gap) => return Err(gap.into()),
    };
    let path = shown(&visit.path);
    let over = format!(
        "the text of {path} is about {},000 tokens, over the 25,000 that fit",
        tokens.div_ceil(1000)
    );
    Ok(match tokens {
        ..=BUDGET => Judgement::pass(format!("the text of {path} is under 25,000 tokens")),
        _ if tokens <= 2 * BUDGET => Judgement::partial(over),
        _ => Judgement::fail(over),
    })
}
