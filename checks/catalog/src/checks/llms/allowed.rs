use crawlsight_survey::Survey;

use crate::check::judgement::shown;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "llms-txt-allowed",
    revision: 1,
    title: "robots.txt lets crawlers fetch llms.txt",
    why: "A crawler that obeys robots.txt never reads a guide that the file disallows.",
    fails: "robots.txt has `User-agent: *` and `Disallow: /*.txt$`.",
    passes: "robots.txt disallows only `/admin/`.",
    fix: "Add `Allow: /llms.txt` to the group of robots.txt that disallows it, and the same for /.well-known/llms.txt.",
    spec: "https://vercel.com/kb/guide/agent-readability-spec",
    draft: true,
    run: Run::Site(judge),
};

const PATHS: [&str; 2] = ["/llms.txt", "/.well-known/llms.txt"];

fn judge(survey: &Survey, context: &Context) -> Judged {
    let evidence = Evidence::of_file(&survey.robots.url, survey, context);
    let Some(rules) = crate::checks::robots::rules_in_force(survey)? else {
        return Ok(Judgement::pass("there are no rules, so llms.txt is allowed").with(evidence));
    };
    // The `*` group is judged. An agent that is turned away by name is another check's subject.
    let urls = PATHS.map(|path| survey.scope.beside_home(path));
    let mut verdicts = urls.iter().map(|url| (shown(url.path()), rules.verdict("*", url.path())));
    Ok(match verdicts.find(|(_, verdict)| !verdict.allowed) {
        Some((path, verdict)) => Judgement::fail(format!("robots.txt disallows {path}"))
            .with(evidence.by_rule(verdict.rule.as_ref())),
        None => Judgement::pass("robots.txt allows llms.txt").with(evidence),
    })
}
