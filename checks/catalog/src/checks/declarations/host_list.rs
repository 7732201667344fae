use crawlsight_facts::Gap;
use crawlsight_survey::Survey;

use crate::check::judgement::shown;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "census-listed",
    revision: 1,
    title: "The host is in the census of sites that sell to agents",
    why: "Agents that choose sellers from an index never meet a site that it leaves out.",
    fails: "The file that `census_hosts` names does not list shop.example.",
    passes: "That file lists shop.example.",
    fix: "If the site sells to agents, ask the keeper of the index to list it, and refresh the file that `census_hosts` names.",
    spec: "https://agentexchange.work/",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let host_list = match &context.options.host_list {
        Some(Ok(host_list)) => host_list,
        Some(Err(why)) => return Err(Gap::Withheld(why.clone()).into()),
        None => {
            let why = "no hosts file is configured: set `census_hosts` under [grade]";
            return Err(Gap::Withheld(why.into()).into());
        }
    };
    let own = survey.scope.root.host_str().unwrap_or_default();
    let mut names = std::iter::once(own).chain(survey.scope.aliases.iter().map(String::as_str));
    let judgement = match names.find(|name| host_list.lists(name)) {
        Some(name) => Judgement::pass(format!("the hosts file lists {}", shown(name))),
        None => Judgement::fail(format!("the hosts file does not list {}", shown(own))),
    };
    Ok(judgement.with(Evidence::at(&survey.scope.root, context)))
}
