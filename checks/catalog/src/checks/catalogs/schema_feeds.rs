use crawlsight_facts::outcome::file::Problem;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::linked_docs::{self, SchemaMap};
use crawlsight_survey::topics::protocols::Liveness;

use crate::check::judgement::shown;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "schema-feeds",
    revision: 1,
    title: "robots.txt points to feeds of structured data",
    why: "A feed gives an agent all the site's structured data without a crawl of every page.",
    fails: "robots.txt has a `Schemamap:` line, and the file that it names answers 404.",
    passes: "The line names an XML file whose feeds answer.",
    fix: "Add a `Schemamap:` line to robots.txt. It names an XML file in the form of a sitemap, with a <loc> for each schema.org feed.",
    spec: "https://github.com/nlweb-ai/NLWeb",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let none = || Skip::NotApplicable("robots.txt has no `Schemamap:` line".into());
    let SchemaMap { resource, feeds, .. } =
        linked_docs::schema_map(&Lookup::of(survey))?.ok_or_else(none)?;
    let map = format!("the schema map at {}", shown(resource.asked.path()));
    let judgement = match feeds {
        Err(Problem::Unknown(gap)) => return Err(gap.into()),
        Err(why) => Judgement::fail(format!("{map} cannot be used: {why}")),
        Ok(feeds) => {
            let has_live = feeds.iter().any(|feed| matches!(feed.liveness, Liveness::Live(_)));
            let dead = feeds.iter().find_map(|feed| {
                Some(format!(
                    "{map} lists {}, which {}",
                    shown(feed.url.path()),
                    feed.liveness.trouble()?
                ))
            });
            match (dead, has_live, feeds.first().map(|feed| &feed.liveness)) {
                (Some(reason), true, _) => Judgement::partial(reason),
                (Some(reason), false, _) => Judgement::fail(reason),
                (None, true, _) => Judgement::pass(format!("{map} lists feeds that answer")),
                (None, false, Some(Liveness::Unknown(gap))) => return Err(gap.clone().into()),
                (None, false, _) => Judgement::fail(format!("{map} lists no feed")),
            }
        }
    };
    Ok(judgement.with(Evidence::of(resource, context)))
}
