use crawlsight_facts::formats::robots::RobotsFile;
use crawlsight_survey::Survey;

use crate::check::judgement::shown;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "ai-crawlers-allowed",
    revision: 1,
    title: "robots.txt admits the well-known AI crawlers",
    why: "A crawler that robots.txt turns away leaves the site out of its index or its training data.",
    fails: "robots.txt has only `User-agent: *` and `Disallow: /`.",
    passes: "robots.txt has only `User-agent: *` and `Allow: /`.",
    fix: "Remove the rules that disallow / for the crawlers that you want. Turning training crawlers away is a fair choice, and does not lower the readiness score.",
    spec: "https://www.rfc-editor.org/rfc/rfc9309",
    draft: false,
    run: Run::Site(judge),
};

/// Those that the published methods ask about. The owner's policy plays no part here.
const TOKENS: [&str; 8] = [
    "GPTBot",
    "ClaudeBot",
    "OAI-SearchBot",
    "PerplexityBot",
    "Google-Extended",
    "Amazonbot",
    "CCBot",
    "Bytespider",
];

fn judge(survey: &Survey, context: &Context) -> Judged {
    let evidence = Evidence::of_file(&survey.robots.url, survey, context);
    let (judgement, refused, is_error) = match &survey.robots.file {
        RobotsFile::ServerError { status: status @ 500.. } => {
            let reason = format!("robots.txt answers {status}, which crawlers take as a ban");
            (Judgement::fail(reason).with(evidence), TOKENS.into(), true)
        }
        _ => {
            let rules = super::rules_in_force(survey)?;
            let (home, place) = (&survey.scope.home, shown(&survey.scope.home));
            let verdicts =
                TOKENS.into_iter().filter_map(|token| Some((token, rules?.verdict(token, home))));
            let (refused, verdicts): (Vec<_>, Vec<_>) =
                verdicts.filter(|(_, verdict)| !verdict.allowed).unzip();
            let reason = format!("robots.txt disallows {place} for {}", refused.join(", "));
            let judgement = match refused.len() {
                0 => Judgement::pass(format!(
                    "robots.txt lets all {} AI crawlers fetch {place}",
                    TOKENS.len()
                )),
                count if count < TOKENS.len() => Judgement::partial(reason),
                _ => Judgement::fail(reason),
            };
            let rule = verdicts.first().and_then(|verdict| verdict.rule.as_ref());
            (judgement.with(evidence.by_rule(rule)), refused, false)
        }
    };
    let judgement =
        judgement.measuring("server_error", is_error).measuring("disallowed", refused.len() as f64);
    Ok(TOKENS
        .into_iter()
        .fold(judgement, |judgement, token| judgement.measuring(token, refused.contains(&token))))
}
