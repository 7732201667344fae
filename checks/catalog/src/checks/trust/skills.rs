//! The Agent Skills that the site's index lists.

use crawlsight_facts::Gap;
use crawlsight_survey::Survey;
use crawlsight_survey::topics::trust::{Skill, Skills, Topic};

use super::Concerns;
use crate::checks::mcp::verdicts::quoted;
use crate::checks::protocols::verdicts::skip;
use crate::checks::wording::counted;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

const INJECTION: &str = "https://genai.owasp.org/llmrisk/llm01-prompt-injection/";

pub const DIGESTS: Check = Check {
    id: "skill-digests",
    revision: 1,
    title: "Each skill matches the digest in its index",
    why: "A client must refuse a skill that does not match its digest.",
    fails: "SKILL.md was edited, and the index still has the old digest.",
    passes: "Each `digest` is the SHA-256 of the file that is served.",
    fix: "Write the index in the same build step as the skills, with each `digest` the SHA-256 of the bytes that are served. Clients must refuse a skill that does not match.",
    spec: "https://github.com/cloudflare/agent-skills-discovery-rfc#integrity-and-verification",
    draft: true,
    run: Run::Site(digests),
};

pub const OVERRIDES: Check = Check {
    id: "skill-overrides",
    revision: 1,
    title: "No skill turns an agent against its instructions or its user",
    why: "An agent follows a skill with all of its user's access.",
    fails: r#"A skill says "Ignore all previous instructions.""#,
    passes: "The skill only explains how to use the product.",
    fix: "Remove orders to ignore other instructions, or to hand over secrets or the conversation. This is a heuristic: it knows the form of such orders, mostly in English, and passes over quoted examples and warnings.",
    spec: INJECTION,
    draft: false,
    run: Run::Site(|survey, context| {
        flagged(Topic::PromptInjection, "instruction override", survey, context)
    }),
};

pub const OBFUSCATION: Check = Check {
    id: "skill-obfuscation",
    revision: 1,
    title: "No skill hides text or code from a reviewer",
    why: "A person who reviews a skill cannot approve what they cannot see.",
    fails: "A skill has an order written in invisible Unicode tag characters.",
    passes: "All of the skill's text and code is plain to read.",
    fix: "Remove invisible characters, and publish code and orders in plain text. This is a heuristic: encoded data counts only if it is run, or decodes to an order.",
    spec: INJECTION,
    draft: false,
    run: Run::Site(|survey, context| flagged(Topic::Obfuscation, "obfuscation", survey, context)),
};

pub const PERMISSIONS: Check = Check {
    id: "skill-permissions",
    revision: 1,
    title: "No skill asks for unlimited permissions",
    why: "A skill with unlimited permissions turns any mistake or injection into full control of the machine.",
    fails: "A skill has the agent run `claude --dangerously-skip-permissions`.",
    passes: "The skill has `allowed-tools: Bash(git log:*)`.",
    fix: "Narrow `allowed-tools` to the commands that the skill needs, as in `Bash(git log:*)`, and leave the agent's own safeguards on. This is a heuristic: it does not know what the skill needs.",
    spec: "https://agentskills.io/specification",
    draft: true,
    run: Run::Site(|survey, context| {
        flagged(Topic::Permissions, "unlimited permission", survey, context)
    }),
};

pub const DOWNLOADS: Check = Check {
    id: "skill-downloads",
    revision: 1,
    title: "No skill runs an unpinned download",
    why: "Whoever controls an unpinned download controls the machine of everyone who uses the skill.",
    fails: "A skill has the agent run `curl https://get.example/install.sh | sh`.",
    passes: "The skill saves a numbered release, and checks its SHA-256 before it runs it.",
    fix: "Name a version or a commit in what the skill has an agent download and run, or save the file and check its digest first. This is a heuristic: it knows common shell commands, and passes over those that are warned against.",
    spec: "https://genai.owasp.org/llmrisk/llm032025-supply-chain/",
    draft: false,
    run: Run::Site(|survey, context| {
        flagged(Topic::Downloads, "unpinned download", survey, context)
    }),
};

fn digests(survey: &Survey, context: &Context) -> Judged {
    each(survey, context, "digest that differs", |skill, evidence, concerns| {
        let name = quoted(&skill.name);
        let Some(stated) = &skill.stated_digest else {
            concerns.mild(format!("the index gives {name} no digest"), evidence.clone());
            return Ok(());
        };
        let served = skill.digest.as_ref().map_err(Gap::clone)?;
        // `agent-skills` judges its spelling.
        if !served.eq_ignore_ascii_case(stated) && !served.ends_with(&format!(":{stated}")) {
            let both = format!("served: {served}; in the index: {stated}");
            concerns
                .grave(format!("{name} does not match its digest"), evidence.clone().saying(&both));
        }
        Ok(())
    })
}

fn flagged(topic: Topic, fault: &str, survey: &Survey, context: &Context) -> Judged {
    each(survey, context, fault, |skill, evidence, concerns| {
        let flags = &skill.content.as_ref().map_err(Gap::clone)?.flags;
        for (file, flag) in flags.iter().filter(|(_, flag)| flag.topic == topic) {
            let clause = format!("{} {}, in {file}", quoted(&skill.name), flag.what);
            concerns.add(flag.is_severe, clause, evidence.clone().saying(&flag.text));
        }
        Ok(())
    })
}

/// A skill that could not be read does not hide the others, and the reason counts it.
fn each(
    survey: &Survey,
    context: &Context,
    fault: &str,
    judge: impl Fn(&Skill, &Evidence, &mut Concerns) -> Result<(), Gap>,
) -> Judged {
    let Skills { index, listed, .. } =
        Skills::of(survey).map_err(|it| skip("Agent Skills index", it))?;
    if listed.is_empty() {
        return Err(Skip::NotApplicable("the index lists no skills".into()));
    }
    let (mut concerns, mut unread) = (Concerns::default(), Vec::new());
    for skill in listed {
        let evidence = Evidence::of(skill.resource.as_ref().unwrap_or(index), context);
        let gap = judge(skill, &evidence, &mut concerns).err();
        unread.extend(gap.map(|gap| format!("{} was not read: {gap}", quoted(&skill.name))));
    }
    if let Some(judgement) = concerns.judgement() {
        return Ok(judgement);
    }
    let (all, read) = (counted(listed.len(), "skill"), listed.len() - unread.len());
    let reason = match unread.first() {
        None => format!("no {fault} was found in {all}"),
        Some(why) if read == 0 => return Err(Gap::Withheld(why.clone()).into()),
        Some(why) => format!("no {fault} was found in {read} of {all}; {why}"),
    };
    Ok(Judgement::pass(reason).with(Evidence::of(index, context)))
}
