use crawlsight_facts::Gap;
use crawlsight_facts::formats::robots::RobotsFile;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::survey::Located;

use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "robots-health",
    revision: 1,
    title: "robots.txt is a robots file, or plainly absent",
    why: "Crawlers read robots.txt before anything else, and take a server error there as a ban on the whole site.",
    fails: "`/robots.txt` answers 503.",
    passes: "`/robots.txt` is a plain robots file, or answers 404.",
    fix: "Serve /robots.txt as plain text with status 200, outside any login, challenge or catch-all route. Crawlers take a 5xx there as a ban on the whole site.",
    spec: "https://www.rfc-editor.org/rfc/rfc9309#name-access-results",
    draft: false,
    run: Run::Site(judge_survey),
};

fn judge_survey(survey: &Survey, context: &Context) -> Judged {
    // The grade's own fetches may have earned it.
    if let RobotsFile::ServerError { status: 429 } = survey.robots.file {
        return Err(Gap::Withheld("robots.txt answers 429 to the grader".into()).into());
    }
    let evidence = || Evidence::of_file(&survey.robots.url, survey, context);
    judge(&survey.robots, context).map(|judgement| judgement.or_evidence(evidence))
}

pub fn judge(robots: &Located<RobotsFile>, context: &Context) -> Judged {
    let failure = |reason: String, status: Option<u16>| {
        Judgement::fail(reason)
            .with(Evidence { browser_status: status, ..Evidence::at(&robots.url, context) })
    };
    Ok(match &robots.file {
        RobotsFile::Rules(_) => Judgement::pass("robots.txt is a robots file"),
        RobotsFile::Absent { status: status @ (404 | 410) } => Judgement::pass(format!(
            "there is no robots.txt (status {status}), which allows everything"
        )),
        RobotsFile::Absent { status } => {
            failure(format!("robots.txt answers {status}, so crawlers see no rules"), Some(*status))
        }
        RobotsFile::ServerError { status } => failure(
            format!("robots.txt answers {status}, which crawlers take as a ban on the whole site"),
            Some(*status),
        )
        .shutting_out(true),
        RobotsFile::NotRobots { status, what } => failure(
            format!("robots.txt is {what} (status {status}), not a robots file"),
            Some(*status),
        ),
        RobotsFile::Unknown(Gap::Dropped(how)) => failure(
            format!(
                "robots.txt gives no reply ({how}), which crawlers take as a ban on the whole site"
            ),
            None,
        ),
        RobotsFile::Unknown(gap) => return Err(gap.clone().into()),
    })
}
