use crawlsight_survey::Survey;

use crate::checks::wording::counted;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "llms-txt-link-format",
    revision: 1,
    title: "The links of llms.txt are written as Markdown links",
    why: "Tools that read llms.txt pick out only Markdown links.",
    fails: "Every entry is like `- Pricing: https://shop.example/pricing`.",
    passes: "Every entry is like `- [Pricing](https://shop.example/pricing): plans and prices`.",
    fix: "Write each entry as `- [name](url): note`, with no space in the URL.",
    spec: "https://llmstxt.org/",
    draft: true,
    run: Run::Site(judge),
};

fn judge(survey: &Survey, context: &Context) -> Judged {
    let (file, evidence) = super::read(survey, context)?;

    let (sound, stray) = (file.links.len(), file.stray_links.len());
    let Some(first) = file.stray_links.first() else {
        return match sound {
            0 => Err(super::linkless()),
            _ => Ok(Judgement::pass(format!(
                "llms.txt has {} and no broken one",
                counted(sound, "link")
            ))
            .with(evidence)),
        };
    };
    let reason = format!(
        "llms.txt has a URL that is not written as `[name](url)` on {}",
        counted(stray, "line")
    );
    let judgement =
        if stray < sound { Judgement::partial(reason) } else { Judgement::fail(reason) };
    Ok(judgement.with(evidence.saying(first)))
}
