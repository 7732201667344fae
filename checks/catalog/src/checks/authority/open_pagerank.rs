use crawlsight_survey::Survey;

use crate::checks::provider_util::{evidence, told};
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "open-pagerank",
    revision: 1,
    title: "The domain has an Open PageRank of 5 or more",
    why: "Links from other sites help a page into the search results that agents read.",
    fails: "The domain is not in Open PageRank's index.",
    passes: "The domain has a rank of 5.4 out of 10.",
    fix: "Earn links from other sites: partners, press, directories and documentation.",
    spec: "https://www.domcop.com/openpagerank/documentation",
    draft: false,
    run: Run::Site(judge),
};

const GOOD: f64 = 5.0;

fn judge(survey: &Survey, _: &Context) -> Judged {
    let (said, brand) = told(survey, |outside| &outside.page_rank)?;
    let (domain, rank) = (&brand.domain.name, said.value.unwrap_or_default());
    let reason = format!("{domain} has an Open PageRank of {rank:.2} out of 10");
    let judgement = match said.value {
        None => Judgement::fail(format!("{domain} is not in Open PageRank's index")),
        Some(_) if rank >= GOOD => Judgement::pass(reason),
        Some(_) if rank > 0.0 => Judgement::partial(reason),
        Some(_) => Judgement::fail(reason),
    };
    Ok(judgement.measuring("rank", rank).with(evidence(&said.asked)))
}
