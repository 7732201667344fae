use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::text::excerpt;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::capability::Capability;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::linked_docs;

use crate::check::judgement::shown;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "link-headers",
    revision: 2,
    title: "The home page's Link headers point to its sitemap, APIs or docs",
    why: "An agent learns where the docs and APIs are from the first reply, without parsing HTML.",
    fails: "The site has an llms.txt, and its home page sends no `Link` header.",
    passes: r#"The home page sends `Link: </llms.txt>; rel="describedby"`, and that file is there."#,
    fix: "Send a header such as `Link: </.well-known/api-catalog>; rel=\"api-catalog\", </llms.txt>; rel=\"describedby\"`, and keep its targets alive.",
    spec: "https://www.rfc-editor.org/rfc/rfc8288",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let links = linked_docs::header_links(&Lookup::of(survey))?;
    let home = survey.home()?;
    if links.is_empty() {
        // A reply that broke off may not be the page at all.
        home.answer.served()?.body()?;
        if has_nothing_to_name(survey) {
            let why = "the site has no sitemap, llms.txt or API for a header to point to";
            return Err(Skip::NotApplicable(why.into()));
        }
    }
    let evidence = Evidence::of_visit(home, context);
    let relations: Vec<_> = links.iter().map(|(link, _)| link.relations.join(" ")).collect();
    let dead: Vec<_> =
        links.iter().filter_map(|(_, ping)| Some((ping, ping.liveness.trouble()?))).collect();
    let Some((ping, how)) = dead.first() else {
        return Ok(match relations.is_empty() {
            true => Judgement::fail(
                "no Link header of the home page points to a sitemap, an API or docs",
            ),
            false => Judgement::pass(format!(
                "the home page's Link headers give {}",
                excerpt(&relations.join(", "), 120)
            )),
        }
        .with(evidence));
    };
    let reason =
        format!("a Link header of the home page points to {}, which {how}", shown(ping.url.path()));
    let judgement = if dead.len() == links.len() {
        Judgement::fail(reason)
    } else {
        Judgement::partial(reason)
    };
    let targets = ping.resource.map(|target| Evidence::of(target, context));
    Ok(targets.into_iter().fold(judgement.with(evidence), Judgement::with))
}

fn has_nothing_to_name(survey: &Survey) -> bool {
    survey.sitemaps.iter().all(|found| matches!(found.file, Err(Problem::Absent(_))))
        && matches!(survey.llms_txt.file, Err(Problem::Absent(_)))
        && !Capability::Api.on(survey).is_present()
}
