use crawlsight_survey::Survey;
use crawlsight_survey::providers::tranco::Rank;

use crate::checks::provider_util::{evidence, told};
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "tranco-rank",
    revision: 1,
    title: "The domain is among Tranco's top million",
    why: "A popular domain is more likely to be crawled often, and to be in a model's training data.",
    fails: "Tranco does not rank the domain.",
    passes: "The domain has rank 84,000.",
    fix: "Nothing on the site changes this: the rank follows traffic and links, over 30 days.",
    spec: "https://tranco-list.eu/methodology",
    draft: false,
    run: Run::Site(judge),
};

const LAST: u64 = 1_000_000;

fn judge(survey: &Survey, _: &Context) -> Judged {
    let (said, brand) = told(survey, |outside| &outside.tranco)?;
    let domain = &brand.domain.name;
    let judgement = match said.value {
        Rank::Ranked(rank @ 1..=LAST) => {
            let standing = 1.0 - (rank as f64).log10() / (LAST as f64).log10();
            Judgement::pass(format!("{domain} has Tranco rank {rank}"))
                .measuring("standing", standing)
        }
        Rank::Ranked(rank) => Judgement::fail(format!("{domain} has Tranco rank {rank}")),
        Rank::NotAmong(count) => {
            Judgement::fail(format!("{domain} is not among the {count} domains of the Tranco list"))
        }
        _ => Judgement::fail(format!("Tranco does not rank {domain}")),
    };
    Ok(judgement.with(evidence(&said.asked)))
}
