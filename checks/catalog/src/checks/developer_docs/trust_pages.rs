use crawlsight_facts::Gap;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::linked_docs::{self, State, TrustPage};

use super::{MANUAL, evidence, place};
use crate::check::judgement::shown;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "trust-pages",
    revision: 3,
    title: "The site has about, contact and privacy pages",
    why: "An agent checks who runs a site, and how to reach them, before it recommends the site.",
    fails: "A shop links to no about, contact or privacy page.",
    passes: "The footer links to `/about`, `/contact` and `/privacy`, and each opens.",
    fix: "Publish all three, as pages or as sections of the home page, and link to them from the footer. They are found by a heuristic: the whole text of a link, or the end of its path, in 13 languages.",
    spec: "https://developers.google.com/search/docs/fundamentals/creating-helpful-content",
    draft: false,
    run: Run::Site(judge),
};

/// Measures `found`, from 0 to 3.
fn judge(survey: &Survey, context: &Context) -> Judged {
    let lookup = Lookup::of(survey);
    let (mut found, mut faults, mut unlinked) = (Vec::new(), Vec::new(), Vec::new());
    let is_manual = linked_docs::is_manual(&lookup);
    for kind in TrustPage::ALL {
        let name = kind.name();
        let followed = linked_docs::trust_page(&lookup, kind);
        if !matches!(followed, Ok(Some(_)))
            && let Some(id) = linked_docs::trust_section(&lookup, kind)
        {
            let home = survey.home()?;
            found.push((format!("{}#{id}", shown(&home.path)), Evidence::of_visit(home, context)));
            continue;
        }
        if is_manual && !matches!(followed, Ok(Some(_))) {
            return Err(Skip::NotApplicable(MANUAL.into()));
        }
        let Some(followed) = followed? else {
            let evidence = Evidence::of_visit(survey.home()?, context);
            faults.push((format!("no {name} page is linked"), evidence));
            continue;
        };
        let (place, evidence) = (place(&followed, survey), evidence(&followed, context));
        if !linked_docs::is_linked(&lookup, &followed.url) {
            unlinked.push(place.clone());
        }
        match followed.state {
            State::Open(_) => found.push((place, evidence)),
            // Shops often keep crawlers from their policies, and a group's are on its own host.
            State::Unknown(Gap::NotFetched(_)) => {
                found.push((format!("{place} (linked, not fetched)"), evidence))
            }
            State::Unknown(gap) => return Err(gap.into()),
            State::Dead(how) | State::SignIn(how) => {
                faults.push((format!("the {name} page, {place}, {how}"), evidence))
            }
        }
    }
    let count = found.len();
    let (words, mut cited): (Vec<_>, Vec<_>) =
        if faults.is_empty() { found } else { faults }.into_iter().unzip();
    cited.dedup();
    let judgement = match count {
        0 => Judgement::fail(words.join("; ")),
        3 if !unlinked.is_empty() => Judgement::partial(format!(
            "the sitemap lists {}, but no link in the HTML of the pages that were read leads there",
            unlinked.join(", ")
        )),
        3 => Judgement::pass(format!("the site has {}", words.join(", "))),
        _ => Judgement::partial(words.join("; ")),
    };
    Ok(cited.into_iter().fold(judgement.measuring("found", count as f64), Judgement::with))
}
