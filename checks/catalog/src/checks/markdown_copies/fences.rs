use crawlsight_facts::BodyKind;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_survey::crawl::resource::{Resources, Variant};
use crawlsight_survey::crawl::survey::Visit;
use crawlsight_survey::topics::linked_docs::open_fence;

use crate::check::judgement::shown;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const CHECK: Check = Check {
    id: "markdown-fences",
    revision: 1,
    title: "Every code block in the Markdown is closed",
    why: "An open code block makes an agent read the rest of the page as code.",
    fails: "`/guide.md` opens a code fence and never closes it.",
    passes: "Each code block in `/guide.md` ends with a fence.",
    fix: "End each code block with a fence as long as the one that opened it. An open one turns the rest of the page into code.",
    spec: "https://spec.commonmark.org/0.31.2/#fenced-code-blocks",
    draft: false,
    run: Run::PageWith(judge),
};

/// Of the page's mirror, and of what the page gives when asked for Markdown.
fn judge(visit: &Visit, resources: &Resources, context: &Context) -> Judged {
    let negotiated = resources.get(&visit.url, Variant::Markdown).ok();
    let negotiated =
        negotiated.filter(|it| it.file().is_ok_and(|reply| reply.kind() == BodyKind::Markdown));
    let mirror = super::read(visit, resources).map(|(resource, _)| resource);
    let mut judged = Err(mirror
        .clone()
        .err()
        .unwrap_or_else(|| Skip::NotApplicable("no Markdown was read".into())));
    for copy in mirror.into_iter().chain(negotiated) {
        let (subject, evidence) =
            (format!("the Markdown at {}", shown(copy.asked.path())), Evidence::of(copy, context));
        judged = match copy.file().and_then(open_fence) {
            Ok(Some(line)) => {
                return Ok(Judgement::fail(format!("a code block in {subject} is never closed"))
                    .with(evidence.saying(&line)));
            }
            Ok(None) => {
                Ok(Judgement::pass(format!("{subject} leaves no code block open")).with(evidence))
            }
            Err(Problem::Unknown(gap)) => Err(gap.into()),
            Err(_) => judged,
        };
    }
    judged
}
