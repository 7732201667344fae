use crawlsight_survey::crawl::survey::Visit;

use crate::check::judgement::shown;
use crate::checks::metadata::html;
use crate::{Check, Context, Judged, Judgement, Run};

pub const CHECK: Check = Check {
    id: "text-share",
    revision: 1,
    title: "Text is over 15% of the HTML",
    why: "An agent that reads raw HTML spends its budget on markup before it reaches the text.",
    fails: "A page of 200 kB has 4 kB of text, and the rest is inline scripts.",
    passes: "A page of 20 kB has 6 kB of text.",
    fix: "Move inline scripts, styles and SVG into files of their own, so that an agent's budget goes on the text.",
    spec: "https://vercel.com/kb/guide/agent-readability-spec",
    draft: true,
    run: Run::Page(judge),
};

const LEAST_PERCENT: usize = 15;

fn judge(visit: &Visit, _: &Context) -> Judged {
    let text = html(visit)?.characters();
    let all = visit.answer.served()?.captured_text().chars().count().max(1);
    let percent = 100.0 * text as f64 / all as f64;
    let reason = format!("text is {percent:.0}% of {}", shown(&visit.path));
    let judgement = match 100 * text > LEAST_PERCENT * all {
        true => Judgement::pass(reason),
        false => Judgement::fail(reason),
    };
    Ok(judgement.measuring("percent", percent))
}
