use std::collections::BTreeSet;

use crawlsight_config::SiteType;
use crawlsight_survey::Survey;
use url::Url;

use crate::checks::commerce_util::CommerceSite;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "same-as",
    revision: 1,
    title: "The organization links to its profiles elsewhere",
    why: "Links to official profiles let an agent tell you from others of the same name.",
    fails: "The `Organization` has no `sameAs`.",
    passes: "A shop's `sameAs` lists its LinkedIn and Instagram profiles.",
    fix: "List at least two official profiles under sameAs. A dealer should include its Google Business Profile.",
    spec: "https://schema.org/sameAs",
    draft: false,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let site = CommerceSite::of(survey, context)?;
    let organizations = site.organizations();
    let links = organizations
        .iter()
        .flat_map(|(seen, it)| it.texts("sameAs").map(move |link| (*seen, link)));
    let profiles = links.filter_map(|(seen, link)| Some((seen, Url::parse(link).ok()?)));
    let profiles: Vec<_> =
        profiles.filter(|(_, url)| url.has_host() && survey.own(url).is_none()).collect();
    let Some((seen, _)) = profiles.first() else {
        let is_wanted = site.sells() || !organizations.is_empty();
        return site.lacks_if(is_wanted, "no organization has sameAs links to other sites");
    };
    let judgement = match profiles.iter().map(|(_, url)| url).collect::<BTreeSet<_>>().len() {
        1 => Judgement::partial("sameAs names only one profile"),
        _ if site.kind == SiteType::Dealer
            && !profiles.iter().any(|(_, url)| is_on_google(url)) =>
        {
            Judgement::partial(site.typed("sameAs names no Google Business Profile"))
        }
        count => Judgement::pass(format!("sameAs names {count} profiles")),
    };
    Ok(judgement.with(site.evidence(*seen)))
}

fn is_on_google(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    ["g.page", "g.co", "goo.gl", "maps.app.goo.gl"].contains(&host)
        || host.split('.').any(|label| label == "google")
}
