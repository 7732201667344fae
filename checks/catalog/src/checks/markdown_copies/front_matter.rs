use crawlsight_survey::crawl::resource::Resources;
use crawlsight_survey::crawl::survey::Visit;

use crate::check::judgement::shown;
use crate::{Check, Context, Evidence, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "markdown-front-matter",
    revision: 1,
    title: "Mirrors describe themselves in front matter",
    why: "Front matter tells an agent what the copy is, and how fresh it is.",
    fails: "`/guide.md` starts directly with its heading.",
    passes: "It starts with YAML that has `title`, `description`, `last_updated` and `canonical_url`.",
    fix: "Open each mirror with a YAML block that has title, description, last_updated, and doc_version or canonical_url.",
    spec: "https://vercel.com/kb/guide/agent-readability-spec",
    draft: true,
    run: Run::PageWith(judge),
};

/// Any name of a field will do. The convention says `doc_version`, and its authors' tools write
/// `canonical_url`.
const FIELDS: [&[&str]; 4] =
    [&["title"], &["description"], &["doc_version", "canonical_url"], &["last_updated"]];

fn judge(visit: &Visit, resources: &Resources, context: &Context) -> Judged {
    let (resource, document) = super::read(visit, resources)?;
    let path = shown(resource.asked.path());

    let judgement = match &document.front_matter {
        None => Judgement::fail(format!("{path} has no front matter")),
        Some(Err(why)) => {
            Judgement::fail(format!("the front matter of {path} does not parse: {why}"))
        }
        Some(Ok(matter)) => {
            let held = |names: &[&'static str]| {
                names.iter().copied().find(|name| matter.contains_key(*name))
            };
            let missing: Vec<String> = FIELDS
                .iter()
                .filter(|names| held(names).is_none())
                .map(|names| names.join(" or "))
                .collect();
            let found: Vec<&str> = FIELDS.into_iter().filter_map(held).collect();
            let lacks = format!("the front matter of {path} lacks {}", missing.join(", "));
            match (found.len(), missing.len()) {
                (_, 0) => Judgement::pass(format!("{path} has {}", found.join(", "))),
                (0, _) => Judgement::fail(lacks),
                _ => Judgement::partial(lacks),
            }
        }
    };
    Ok(super::measuring_front_matter(judgement, &document).with(Evidence::of(resource, context)))
}
