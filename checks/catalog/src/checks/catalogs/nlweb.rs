//! What NLWeb makes of a question, where the owner lets a grade ask one.

use crawlsight_facts::Gap;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::linked_docs::{self, AskResult, Question};

use crate::checks::protocols::verdicts::skip;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Skip};

pub const ANSWER: Check = Check {
    id: "nlweb-answer",
    revision: 1,
    title: "NLWeb answers a question",
    why: "An agent that finds an NLWeb endpoint relies on it for answers about the site.",
    fails: "Asked a question, `/ask` gives JSON that has no `results`.",
    passes: "`/ask?query=lamps&streaming=false` gives JSON with a list of `results`.",
    fix: "Answer `/ask?query=...&streaming=false` with JSON that has `results`. A grade asks only with --ask-nlweb or `ask_nlweb`, since a question can cost you money.",
    spec: "https://github.com/nlweb-ai/NLWeb",
    draft: true,
    run: Run::Site(answer),
};

pub const STREAMING: Check = Check {
    id: "nlweb-streaming",
    revision: 1,
    title: "NLWeb streams its answer",
    why: "A stream lets an agent show the first results before the rest are ready.",
    fails: "`/ask?query=lamps&streaming=true` gives all its results as one JSON document.",
    passes: "It answers as `text/event-stream`, with each result in an event.",
    fix: "Answer `/ask?query=...&streaming=true` as text/event-stream, with each result in an event. A grade asks only with --ask-nlweb or `ask_nlweb`.",
    spec: "https://github.com/nlweb-ai/NLWeb",
    draft: true,
    run: Run::Site(streaming),
};

fn answer(survey: &Survey, context: &Context) -> Judged {
    let (said, evidence) = ask(false, survey, context)?;
    let judgement = match said {
        AskResult::Nonsense(how) => Judgement::fail(format!("asked a question, NLWeb {how}")),
        AskResult::Answer { results: 0, .. } => {
            Judgement::partial("NLWeb answers a question, with no result")
        }
        AskResult::Answer { .. } => Judgement::pass("NLWeb answers a question with results"),
    };
    Ok(judgement.with(evidence))
}

fn streaming(survey: &Survey, context: &Context) -> Judged {
    let (said, evidence) = ask(true, survey, context)?;
    let judgement = match said {
        AskResult::Nonsense(how) => Judgement::fail(format!("asked for a stream, NLWeb {how}")),
        AskResult::Answer { is_stream: false, .. } => {
            Judgement::fail("asked for a stream, NLWeb answers all at once")
        }
        AskResult::Answer { .. } => Judgement::pass("NLWeb streams its answer as events"),
    };
    Ok(judgement.with(evidence))
}

fn ask(streams: bool, survey: &Survey, context: &Context) -> Result<(AskResult, Evidence), Skip> {
    let endpoint = linked_docs::nlweb_endpoint(&Lookup::of(survey))
        .map_err(|it| skip("NLWeb endpoint", it))?;
    if !survey.hints().ask_nlweb {
        let why = "a question can cost the owner money. Allow one with --ask-nlweb or `ask_nlweb`";
        return Err(Gap::NotFetched(why.into()).into());
    }
    let [get, post] = Question::new(&endpoint, streams).requests();
    let mut exchange = survey.resources.exchange(&get)?;
    if Question::wants_post(exchange) {
        exchange = survey.resources.exchange(&post)?;
    }
    Ok((AskResult::of(exchange)?, Evidence::of_exchange(exchange, context)))
}
