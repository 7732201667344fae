use crawlsight_facts::Gap;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::page::language;
use crawlsight_facts::text::language::Vocabulary;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::crawl::resource::{Resource, Variant};
use crawlsight_survey::topics::linked_docs::{self, TrustPage};
use crawlsight_survey::topics::takedown::{self, Notice};
use url::Url;

use crate::check::judgement::shown;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "takedown-notice",
    revision: 2,
    title: "A notice says how to have intimate images removed",
    why: "An agent that acts for a victim needs to find where to send a request, and what it must hold.",
    fails: "A general takedown notice is not linked from the home page, and gives no address, required contents, deadline or word on copies.",
    passes: "The home page links to a notice on intimate images that gives an address and promises removal within 48 hours.",
    fix: "If people can post to the site, link a notice from the home page. Say where to send a request, that it needs a signature and a statement of good faith, and that the image and known copies go within 48 hours.",
    spec: "https://www.congress.gov/bill/119th-congress/senate-bill/146",
    draft: false,
    run: Run::Site(judge),
};

/// Each criterion's measure, and what a notice lacks without it.
const CRITERIA: [(&str, &str); 6] = [
    ("notice", "a notice"),
    ("linked", "a link from the home page"),
    ("channel", "an address or form"),
    ("contents", "what a request must hold"),
    ("deadline", "the 48 hours"),
    ("copies", "the removal of copies"),
];
const PASS_POINTS: u8 = 6;
const PARTIAL_POINTS: u8 = 2;

fn judge(survey: &Survey, context: &Context) -> Judged {
    let home = survey.home()?.answer.served()?;
    let (linked, places) = (takedown::linked(survey), takedown::places(survey));
    let get = |url: &Url| survey.resources.get(url, Variant::Browser);
    let replies = places.iter().filter_map(|url| get(url).ok()?.file().ok());
    let onward = takedown::onward(survey, &places, replies);

    let mut hidden = places.is_empty().then(|| Gap::NotFetched("robots.txt forbids it".into()));
    let mut notices: Vec<(&Resource, [u8; 6])> = Vec::new();
    for url in places.iter().chain(&onward) {
        let read = get(url).map_err(Problem::from).and_then(|resource| {
            let reply = resource.file()?;
            reply.body()?;
            Ok((resource, Notice::read(reply).filter(|_| !takedown::repeats(reply, home))))
        });
        match read {
            Ok((resource, Some(notice))) => {
                notices.push((resource, points(notice, linked.contains(url))));
            }
            Err(Problem::Unknown(gap)) => hidden = hidden.or(Some(gap)),
            _ => {}
        }
    }
    let best = notices.iter().rev().max_by_key(|(_, points)| points.iter().sum::<u8>());
    let Some((best, _)) = best else {
        // A site with no legal page has no notice in any language.
        let terms = linked_docs::trust_page(&Lookup::of(survey), TrustPage::Terms);
        if let (Ok(page), false) = (home.page(), linked.is_empty() && matches!(terms, Ok(None))) {
            language::require(Vocabulary::English, page, "takedown notices")?;
        }
        let none = "the site's legal pages hold no takedown notice, which only platforms need";
        return Err(hidden.map_or_else(|| Skip::NotApplicable(none.into()), Skip::from));
    };
    let earned: [u8; 6] =
        std::array::from_fn(|nth| notices.iter().map(|(_, points)| points[nth]).max().unwrap_or(0));
    let judgement = conclude(best, earned).with(Evidence::of(best, context));
    let measures = CRITERIA.into_iter().zip(earned);
    Ok(measures.fold(judgement, |judgement, ((name, _), points)| judgement.measuring(name, points)))
}

/// A criterion earns 2 in a notice about intimate images, and 1 in any other takedown notice.
fn points(notice: Notice, is_linked: bool) -> [u8; 6] {
    let Notice { covers_intimate_images, has_channel, lists_contents, has_deadline, covers_copies } =
        notice;
    [true, is_linked, has_channel, lists_contents, has_deadline, covers_copies]
        .map(|is_met| u8::from(is_met) * (1 + u8::from(covers_intimate_images)))
}

fn conclude(best: &Resource, earned: [u8; 6]) -> Judgement {
    let total: u8 = earned.iter().sum();
    let unmet = CRITERIA.iter().zip(earned).filter(|(_, points)| *points == 0);
    let mut lacks: Vec<&str> = unmet.map(|((_, what), _)| *what).collect();
    if earned[0] < 2 {
        lacks.insert(0, "a word on intimate images");
    }
    let mut reason = format!("the notice at {} earns {total} of 12", shown(best.url.path()));
    if !lacks.is_empty() {
        reason += &format!(", and lacks {}", lacks.join(", "));
    }
    match total {
        PASS_POINTS.. => Judgement::pass(reason),
        PARTIAL_POINTS.. => Judgement::partial(reason),
        _ => Judgement::fail(reason),
    }
}
