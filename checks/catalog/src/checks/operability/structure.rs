use crawlsight_survey::crawl::resource::Resources;
use crawlsight_survey::crawl::survey::Visit;

use crate::check::judgement::shown;
use crate::checks::commerce_util::missing;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "page-structure",
    revision: 1,
    title: "Pages have a main region, landmarks and headings in order",
    why: "Landmarks and headings let an agent go to the content and skip the menus.",
    fails: "The page is all `<div>`s, with no `<main>`, `<nav>` or `<h1>`.",
    passes: "It has a `<nav>`, one `<main>`, an `<h1>` and then `<h2>`s.",
    fix: "Put the content in one <main> and the menus in <nav>, <header> and <footer>. Give the page an <h1>, and go down one heading level at a time.",
    spec: "https://www.w3.org/WAI/ARIA/apg/practices/landmark-regions/",
    draft: false,
    run: Run::PageWith(judge),
};

fn judge(visit: &Visit, _: &Resources, context: &Context) -> Judged {
    let (structure, path) = (&super::read(visit)?.structure, shown(&visit.path));
    let lacking = missing([
        ("main region", structure.mains > 0),
        ("landmark for its menus", structure.other_landmarks > 0),
        ("h1", structure.has_top_heading),
    ]);
    let lacks = format!("{path} has no {}", lacking.join(" and no "));
    Ok(match (lacking.len(), structure.mains, &structure.skip) {
        (2.., 0, _) => Judgement::fail(lacks),
        (1.., ..) => Judgement::partial(lacks),
        (_, mains @ 2.., _) => Judgement::partial(format!("{path} has {mains} main regions")),
        (.., Some((from, to, heading))) => {
            Judgement::partial(format!("the headings of {path} go from level {from} to {to}"))
                .with(Evidence::of_visit(visit, context).saying(heading))
        }
        _ => Judgement::pass(format!("{path} has a main region, landmarks and headings in order")),
    })
}
