use crawlsight_survey::Survey;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::protocols::{self, CatalogEntry, Liveness};

use crate::check::judgement::shown;
use crate::checks::protocols::verdicts::listed;
use crate::checks::wording::counted;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "catalog-entries",
    revision: 1,
    title: "The catalog's entries are whole, and their targets answer",
    why: "An agent cannot use an entry that is incomplete or leads nowhere.",
    fails: "The catalog's only entry has a `url` that answers 404.",
    passes: "Each entry has an `identifier`, a `displayName`, a `type` and a `url` that answers.",
    fix: "Give each entry an `identifier`, a `displayName`, a media `type`, and either a `url` that answers or its `data`.",
    spec: "https://github.com/ards-project/ard-spec",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let catalog = super::read(survey)?;
    let entries = protocols::entries_of(&Lookup::of(survey), &catalog);
    if entries.is_empty() {
        return Err(Skip::NotApplicable("the catalog has no entries".into()));
    }
    let faults: Vec<String> = entries.iter().filter_map(fault).collect();
    let pings = || entries.iter().filter_map(|entry| entry.ping.as_ref());
    let live = pings().filter(|ping| matches!(ping.liveness, Liveness::Live(_))).count();
    let has = match entries.len() {
        1 => "the catalog has 1 entry".to_owned(),
        count => format!("the catalog has {count} entries"),
    };
    let reason = format!("{has}, {} of them at fault: {}", faults.len(), listed(&faults));
    let judgement = match (faults.len(), pings().next().map(|ping| &ping.liveness)) {
        (0, Some(Liveness::Unknown(gap))) if live == 0 => return Err(gap.clone().into()),
        (0, _) => Judgement::pass(format!(
            "{has}, all whole, with {} tried and alive",
            counted(live, "target")
        )),
        (count, _) if 2 * count <= entries.len() => Judgement::partial(reason),
        _ => Judgement::fail(reason),
    };
    let dead =
        pings().filter(|ping| ping.liveness.trouble().is_some()).filter_map(|ping| ping.resource);
    let cited = [catalog.resource].into_iter().chain(dead);
    Ok(cited.fold(judgement, |it, resource| it.with(Evidence::of(resource, context))))
}

fn fault(entry: &CatalogEntry) -> Option<String> {
    let dead = || {
        let ping = entry.ping.as_ref()?;
        Some(format!("{} {}", shown(ping.url.path()), ping.liveness.trouble()?))
    };
    entry.review.faults.first().cloned().or_else(dead)
}
