//! What robots.txt allows, whatever the owner's policy is.

use crawlsight_config::Purpose;
use crawlsight_facts::formats::robots::{RobotsFile, Rule};
use crawlsight_facts::http::scope::path_of;
use crawlsight_survey::Survey;

use crate::check::judgement::shown;
use crate::checks::robots::rules_in_force;
use crate::checks::wording::counted;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip, robots_verdict};

pub const USER_AGENTS: Check = Check {
    id: "robots-user-agents",
    revision: 1,
    title: "robots.txt admits the agents that fetch for a person",
    why: "These agents come because a person asked about your page, so refusing them refuses that person.",
    fails: "robots.txt has only `User-agent: *` and `Disallow: /`.",
    passes: "robots.txt disallows only GPTBot, which collects for training.",
    fix: "Let ChatGPT-User, Claude-User and their like fetch the entry page. They come because a person asked, and do not collect for training.",
    spec: "https://www.rfc-editor.org/rfc/rfc9309",
    draft: false,
    run: Run::Site(user_agents),
};

pub const SAMPLED_PAGES: Check = Check {
    id: "robots-sampled-pages",
    revision: 1,
    title: "robots.txt admits AI search and training crawlers to the sampled pages",
    why: "A page that search crawlers may not fetch cannot be cited in their answers.",
    fails: "robots.txt has only `User-agent: *` and `Disallow: /`.",
    passes: "robots.txt disallows only `/admin/`, and no sampled page is there.",
    fix: "Remove the rules that keep search crawlers from pages that you want found. Turning training crawlers away is a fair choice, and does not lower the readiness score.",
    spec: "https://www.rfc-editor.org/rfc/rfc9309",
    draft: false,
    run: Run::Site(sampled_pages),
};

/// What robots.txt says to the major agents of one purpose, on some paths.
#[derive(Default)]
struct Disallowed<'a> {
    tokens: Vec<&'a str>,
    /// Of an agent and a path each.
    refused: usize,
    asked: usize,
    first: Option<(&'a str, Option<Rule>)>,
}

fn user_agents(survey: &Survey, context: &Context) -> Judged {
    let entry = [path_of(&survey.home()?.url)];
    let (found, path) = (Disallowed::of(Purpose::User, &entry, survey, context)?, shown(entry[0]));
    let reason = format!("robots.txt disallows {path} for {}", found.tokens.join(", "));
    let judgement = match found.refused {
        0 => Judgement::pass(format!("robots.txt lets agents fetch {path} for a person")),
        _ if found.is_mostly() => Judgement::fail(reason),
        _ => Judgement::partial(reason),
    };
    Ok(found.cited(judgement, survey, context))
}

fn sampled_pages(survey: &Survey, context: &Context) -> Judged {
    let served =
        survey.pages.iter().filter(|it| it.answer.served().is_ok() && it.path.starts_with('/'));
    let paths: Vec<_> = served.map(|page| path_of(&page.url)).collect();
    let search = Disallowed::of(Purpose::Search, &paths, survey, context)?;
    let (found, kind) = match search.refused {
        0 => (Disallowed::of(Purpose::Training, &paths, survey, context)?, "training"),
        _ => (search, "search"),
    };
    let judgement = match &found.first {
        None => Judgement::pass(format!(
            "robots.txt lets search and training crawlers fetch the {} read",
            counted(paths.len(), "page")
        )),
        Some((path, _)) => {
            let tokens = found.tokens.join(", ");
            let reason =
                format!("robots.txt turns {kind} crawlers away, as from {}: {tokens}", shown(path));
            let is_severe = kind == "search" && found.is_mostly();
            if is_severe { Judgement::fail(reason) } else { Judgement::partial(reason) }
        }
    };
    Ok(found.cited(judgement, survey, context))
}

impl<'a> Disallowed<'a> {
    fn of(
        purpose: Purpose,
        paths: &[&'a str],
        survey: &Survey,
        context: &Context<'a>,
    ) -> Result<Self, Skip> {
        // Crawlers take a server error for a ban.
        let is_banned = matches!(survey.robots.file, RobotsFile::ServerError { status: 500.. });
        let rules = if is_banned { None } else { rules_in_force(survey)? };
        let mut found = Self::default();
        let agents = context.intent.registry.agents().iter();
        for agent in agents.filter(|agent| agent.major && agent.purpose == purpose) {
            let before = found.refused;
            for &path in paths {
                let verdict = rules.map(|rules| robots_verdict(rules, agent, path));
                found.asked += 1;
                if is_banned || verdict.as_ref().is_some_and(|verdict| !verdict.allowed) {
                    found.refused += 1;
                    found.first.get_or_insert((path, verdict.and_then(|verdict| verdict.rule)));
                }
            }
            found.tokens.extend((found.refused > before).then_some(agent.token.as_str()));
        }
        Ok(found)
    }

    fn is_mostly(&self) -> bool {
        2 * self.refused >= self.asked
    }

    fn cited(&self, mut judgement: Judgement, survey: &Survey, context: &Context) -> Judgement {
        if let RobotsFile::ServerError { status } = survey.robots.file {
            judgement.reason = format!("robots.txt answers {status}, which crawlers take as a ban");
        }
        let rule = self.first.as_ref().and_then(|(_, rule)| rule.as_ref());
        judgement.with(Evidence::of_file(&survey.robots.url, survey, context).by_rule(rule))
    }
}
