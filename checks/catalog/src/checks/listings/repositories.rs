use crawlsight_survey::Survey;
use crawlsight_survey::providers::github::Repository;

use super::some_of;
use crate::checks::provider_util::{evidence, told};
use crate::{Check, Context, Judged, Judgement, Run, Skip};

pub const CONFIGS: Check = Check {
    id: "repo-agent-configs",
    revision: 1,
    title: "One of the site's GitHub repositories has instructions for coding agents",
    why: "Coding agents read these files to learn how to build, test and use the code.",
    fails: "The site's repository has a README, and no AGENTS.md or the like.",
    passes: "The repository has an AGENTS.md.",
    fix: "Add an AGENTS.md that says how to build, test and use the code, and link to the repository from the site.",
    spec: "https://agents.md/",
    draft: true,
    run: Run::Site(configs),
};

pub const PLUGIN: Check = Check {
    id: "repo-agent-plugin",
    revision: 1,
    title: "One of the site's GitHub repositories has an agent plugin's manifest",
    why: "A manifest lets an agent install the site's skills and servers in one step.",
    fails: "The site's repository has no plugin manifest.",
    passes: r#"It has a plugin.json with the Agent Plugins `$schema` and `"name": "acme"`."#,
    fix: "Add a plugin.json with the Agent Plugins `$schema` and a `name` in lower case, and link to the repository from the site.",
    spec: "https://github.com/agentplugins/agent-plugins-spec",
    draft: true,
    run: Run::Site(plugin),
};

fn configs(survey: &Survey, _: &Context) -> Judged {
    let read = repositories(survey)?;
    Ok(match read.iter().find(|repository| !repository.configs.is_empty()) {
        Some(it) => Judgement::pass(format!("{} has {}", it.place, some_of(&it.configs)))
            .with(evidence(&it.asked)),
        None => lacking("AGENTS.md or the like", read),
    })
}

fn plugin(survey: &Survey, _: &Context) -> Judged {
    let read = repositories(survey)?;
    let manifests = read.iter().flat_map(|it| it.plugins.iter().map(move |file| (it, file)));
    let Some((repository, file)) = manifests.min_by_key(|(_, file)| file.flaw.is_some()) else {
        return Ok(lacking("agent plugin's manifest", read));
    };
    let found = format!("{} has {}", repository.place, file.path);
    let judgement = match &file.flaw {
        Some(flaw) => Judgement::partial(format!("{found}, which {flaw}")),
        None => Judgement::pass(found),
    };
    Ok(judgement.with(evidence(&repository.asked)))
}

fn repositories(survey: &Survey) -> Result<&[Repository], Skip> {
    const NONE: &str = "no GitHub repository is known to be the site's; link to one, or give it in `site.brand.listings`";
    match told(survey, |outside| &outside.listings.code)?.0.value.read.as_slice() {
        [] => Err(Skip::NotApplicable(NONE.into())),
        read => Ok(read),
    }
}

fn lacking(what: &str, read: &[Repository]) -> Judgement {
    let places = some_of(read.iter().map(|it| it.place.to_string()));
    let judgement = Judgement::fail(format!("no {what} was found in {places}"));
    read.iter().map(|it| evidence(&it.asked)).fold(judgement, Judgement::with)
}
