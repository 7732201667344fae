use crawlsight_survey::Survey;
use crawlsight_survey::crawl::capability::Capability;

use super::some_of;
use crate::check::applicability::require;
use crate::checks::provider_util::{evidence, told};
use crate::checks::wording::counted;
use crate::{Check, Context, Judged, Judgement, Run, Skip};

pub const MCP_REGISTRY: Check = Check {
    id: "mcp-registry-listed",
    revision: 1,
    title: "The MCP registry lists the site's server",
    why: "Clients and directories find MCP servers through the registry.",
    fails: "The site has an MCP server, and the registry has none of its domain.",
    passes: "The registry lists `com.example/shop` for example.com.",
    fix: "Publish a server.json with mcp-publisher, under your domain's namespace, such as `com.example/shop`.",
    spec: "https://github.com/modelcontextprotocol/registry",
    draft: false,
    run: Run::Site(mcp_registry),
};

pub const CHATGPT_APP: Check = Check {
    id: "chatgpt-app-listed",
    revision: 2,
    title: "The site has a page in ChatGPT's app directory (judged from its address alone)",
    why: "ChatGPT's users find and add apps through its directory.",
    fails: "The site links to no listing, and `site.brand.listings` names none.",
    passes: "`site.brand.listings` has the address of the app's page in the directory.",
    fix: "Submit your MCP server as an app. Once it is listed, give its page's address, such as https://chatgpt.com/plugins/plugin_asdk_app_..., in `site.brand.listings` or in the organization's `sameAs`.",
    spec: "https://developers.openai.com/apps-sdk",
    draft: true,
    run: Run::Site(chatgpt_app),
};

pub const SKILLS: Check = Check {
    id: "skills-sh-listed",
    revision: 1,
    title: "skills.sh lists a skill of the site's",
    why: "People find skills for their coding agents in this directory.",
    fails: "skills.sh has no skill from the site's domain or repositories.",
    passes: "It lists a skill from a repository of the site's own.",
    fix: "Put a SKILL.md in a public repository of yours, link to that repository from the site, and tell people to install it with `npx skills add`.",
    spec: "https://github.com/vercel-labs/skills",
    draft: true,
    run: Run::Site(skills),
};

pub const SKILL_QUALITY: Check = Check {
    id: "skills-sh-quality",
    revision: 1,
    title: "The site's skills on skills.sh are described and have instructions (a heuristic counts words)",
    why: "An agent loads a skill by its description, and then follows its instructions.",
    fails: r#"The only skill is described as "Acme helper", and has one line of instructions."#,
    passes: "Each skill has a name, a full sentence on when to use it, and a page of instructions.",
    fix: "Give each SKILL.md a name, a description of eight words or more that says when to use it, and at least 50 words of instructions.",
    spec: "https://agentskills.io/specification",
    draft: true,
    run: Run::Site(skill_quality),
};

fn mcp_registry(survey: &Survey, context: &Context) -> Judged {
    require(Capability::McpServer, survey, context)?;
    let (said, brand) = told(survey, |outside| &outside.listings.servers)?;
    let judgement = match said.value.iter().min_by_key(|server| server.is_deprecated) {
        Some(server) if server.is_deprecated => {
            Judgement::partial(format!("the MCP registry lists {} as deprecated", server.name))
        }
        Some(server) => Judgement::pass(format!("the MCP registry lists {}", server.name)),
        None => Judgement::fail(format!("the MCP registry has no server of {}", brand.domain.name)),
    };
    Ok(judgement.with(evidence(&said.asked)))
}

fn chatgpt_app(survey: &Survey, _: &Context) -> Judged {
    const CAVEAT: &str = "The directory has no API, and was not asked";
    let (said, _) = told(survey, |outside| &outside.listings.app)?;
    let judgement = match &said.value {
        Some(app) if app.is_declared => {
            Judgement::pass(format!("the owner gives the address of a listing. {CAVEAT}"))
        }
        Some(_) => Judgement::pass(format!("the site links to a listing of its name. {CAVEAT}")),
        None => Judgement::fail(format!(
            "the site links to no listing of its name, and no address in `site.brand.listings` is a listing's. {CAVEAT}"
        )),
    };
    Ok(judgement.with(evidence(&said.asked)))
}

fn skills(survey: &Survey, _: &Context) -> Judged {
    let (said, _) = told(survey, |outside| &outside.listings.skills)?;
    let judgement = match said.value.is_empty() {
        true => Judgement::fail("skills.sh has no skill from the site's domain or repositories"),
        false => Judgement::pass(format!(
            "skills.sh lists {}",
            some_of(said.value.iter().map(|skill| &skill.id))
        )),
    };
    Ok(judgement.with(evidence(&said.asked)))
}

fn skill_quality(survey: &Survey, _: &Context) -> Judged {
    let (said, _) = told(survey, |outside| &outside.listings.skills)?;
    let tried = said.value.iter().filter_map(|skill| Some((&skill.id, skill.flaws.as_ref()?)));
    let read: Vec<_> = tried.clone().filter_map(|(id, it)| Some((id, it.as_ref().ok()?))).collect();
    if read.is_empty() {
        let gap = tried.clone().find_map(|(_, flaws)| flaws.as_ref().err()).cloned();
        let absent = || Skip::NotApplicable("skills.sh lists no skill of the site's".into());
        return Err(gap.map_or_else(absent, Skip::from));
    }
    let flawed = read.iter().filter(|(_, flaws)| !flaws.value.is_empty());
    let flawed: Vec<_> =
        flawed.map(|(id, it)| format!("{id} {}", it.value.join(" and "))).collect();
    let judgement = match flawed.len() {
        0 => Judgement::pass(format!("nothing is amiss in {}", counted(read.len(), "skill"))),
        count if count < read.len() => Judgement::partial(flawed.join("; ")),
        _ => Judgement::fail(flawed.join("; ")),
    };
    Ok(read.iter().map(|(_, flaws)| evidence(&flaws.asked)).fold(judgement, Judgement::with))
}
