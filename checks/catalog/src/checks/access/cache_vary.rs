use crawlsight_config::Registry;
use crawlsight_facts::http::caching::{Freshness, freshness, varies_on};
use crawlsight_facts::parity::differ_in_kind;
use crawlsight_facts::parity::trial::{Access, Cause, Content};
use crawlsight_facts::{Gap, Reply, Trial};
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::resource::Variant;
use crawlsight_survey::crawl::survey::Visit;

use crate::check::judgement::shown;
use crate::check::rollup::worst;
use crate::{Check, Context, Evidence, Judged, Judgement, Run, Vantage, Verdict};

pub const CHECK: Check = Check {
    id: "cache-vary",
    revision: 2,
    title: "No cache can mix up the copies that agents and people get",
    why: "A shared cache that cannot tell two copies apart may give people the agents' copy, or give agents the wrong one.",
    fails: "`Accept: text/markdown` gets Markdown with `Cache-Control: public, max-age=600` and no `Vary`.",
    passes: "The Markdown and the HTML are both sent with `Vary: Accept`.",
    fix: "Send `Vary: Accept` or `Vary: User-Agent` on every copy of a page that depends on that header, and check that your CDN keys on it. Or send the agents' copy with `Cache-Control: private`.",
    spec: "https://www.rfc-editor.org/rfc/rfc9111#name-calculating-cache-keys-with",
    draft: false,
    run: Run::Site(judge),
};

const ACCEPT: &str = "Accept";
const USER_AGENT: &str = "User-Agent";

/// A reply that is not the browser's, and the request header that brought it about.
struct Variation<'a> {
    header: &'static str,
    other: &'a Reply,
    /// A clause on who gets what.
    what: String,
    evidence: Evidence,
}

/// One page is enough to poison a cache, so the worst stands whatever the others do.
fn judge(survey: &Survey, context: &Context) -> Judged {
    let mut results = Vec::new();
    for page in &survey.pages {
        let Ok(usual) = page.answer.served() else { continue };
        let by_accept = by_accept(page, usual, survey, context);
        let named = page.trials.iter().filter(|trial| trial.token != Registry::MARKDOWN_CLIENT);
        let by_agent = named.filter_map(|trial| by_agent(page, usual, trial, survey, context));
        let judged = by_accept.into_iter().chain(by_agent).map(|found| weigh(found, usual));
        results.extend(judged.min_by_key(|judgement| judgement.verdict));
    }
    if results.is_empty() {
        let page = survey.pages.iter().find(|page| was_offered_markdown(page, survey));
        let page =
            page.ok_or_else(|| Gap::Withheld("no request for Markdown was answered".into()))?;
        let pass = Judgement::pass("no page varies by Accept or User-Agent");
        return Ok(pass.with(Evidence::of_visit(page, context)));
    }
    let judgement = worst(results.into_iter().map(Ok), "pages that vary")?;
    // A CDN may key its cache on a header and leave that out of the Vary that it passes on.
    let is_unsure = judgement.verdict != Verdict::Pass && context.vantage == Vantage::Public;
    Ok(judgement.suspected_if(is_unsure))
}

/// An error or a rate limit may hide a Markdown copy, so it does not show that there is none.
fn was_offered_markdown(page: &Visit, survey: &Survey) -> bool {
    survey.resources.get(&page.url, Variant::MarkdownUnfollowed).is_ok_and(|offered| {
        let answer = &offered.answer;
        answer.is_admitted() || matches!(answer.status(), Some(403 | 404 | 406 | 415))
    })
}

fn by_accept<'a>(
    page: &Visit,
    usual: &Reply,
    survey: &'a Survey,
    context: &Context,
) -> Option<Variation<'a>> {
    let asks = [(Variant::MarkdownUnfollowed, "Markdown"), (Variant::AnyUnfollowed, "any type")];
    asks.into_iter().find_map(|(variant, wish)| {
        let resource = survey.resources.get(&page.url, variant).ok()?;
        let other = resource.answer.admitted().ok().filter(|other| differ_in_kind(other, usual))?;
        let what = format!("a request for {wish} gets {} at {}", kind(other), shown(&page.path));
        Some(Variation { header: ACCEPT, other, what, evidence: Evidence::of(resource, context) })
    })
}

fn by_agent<'a>(
    page: &Visit,
    usual: &Reply,
    trial: &'a Trial,
    survey: &Survey,
    context: &Context,
) -> Option<Variation<'a>> {
    let other = trial.agent.reply.as_ref().ok()?;
    let (gets, cause) = match (&trial.access, &trial.content) {
        (Access::Refused(refusal, cause), _) => (refusal.to_string(), *cause),
        (Access::Admitted, Ok(Content::Differs(_, cause))) => ("other content".into(), *cause),
        (Access::Admitted, _) if differ_in_kind(other, usual) => (kind(other), Cause::Unknown),
        (_, Ok(Content::Prerendered)) => ("a prerendered page".into(), Cause::Unknown),
        (_, Ok(Content::Shell { for_browsers_too: false })) => {
            ("an empty shell".into(), Cause::Unknown)
        }
        _ => return None,
    };
    let header = match cause {
        // No Vary can name an address.
        Cause::Address => return None,
        Cause::Accept => ACCEPT,
        Cause::Unknown if follows_accept(page, survey) => ACCEPT,
        Cause::UserAgent | Cause::Unknown => USER_AGENT,
    };
    // A cached page that gets past a refusal harms nobody.
    if trial.agent.refusal().is_some() && freshness(other).is_none() {
        return None;
    }
    let what = format!("{} gets {gets} at {}", trial.token, shown(&page.path));
    Some(Variation { header, other, what, evidence: Evidence::of_trial(trial, context) })
}

/// Whether a browser that takes any type, as agents do, is treated unlike other browsers. The home
/// page speaks for a page that was not asked for in that way.
fn follows_accept(page: &Visit, survey: &Survey) -> bool {
    let compare = |page: &Visit| {
        let any = survey.resources.get(&page.url, Variant::AnyUnfollowed).ok()?;
        let (any, usual) = (any.answer.admitted().ok()?, page.answer.served().ok()?);
        let is_shell = |reply: &Reply| reply.page().is_ok_and(|page| page.is_empty_shell());
        Some(differ_in_kind(any, usual) || is_shell(any) != is_shell(usual))
    };
    compare(page).or_else(|| compare(survey.home().ok()?)).unwrap_or(false)
}

fn weigh(Variation { header, other, what, evidence }: Variation, usual: &Reply) -> Judgement {
    let exposed = |reply: &Reply| freshness(reply).filter(|_| !varies_on(reply, header));
    let (judgement, ground) = match (exposed(other), exposed(usual)) {
        (Some(freshness), _) => {
            let ground = match freshness {
                Freshness::Stated(line) => line,
                Freshness::Heuristic => "no header forbids it".into(),
            };
            let reason = format!(
                "risk of cache poisoning: {what}, cacheably ({ground}) and without `Vary: {header}`, so a shared cache may serve that to people"
            );
            (Judgement::fail(reason), Some(ground))
        }
        (None, Some(Freshness::Stated(line))) => {
            let reason = format!(
                "risk of cache poisoning: {what}, but the browser's copy is cacheable ({line}) without `Vary: {header}`, so a shared cache may serve that to agents"
            );
            (Judgement::partial(reason), Some(line))
        }
        _ if varies_on(other, header) => {
            (Judgement::pass(format!("{what}, and Vary covers {header}")), None)
        }
        _ => (Judgement::pass(format!("{what}, which no shared cache may reuse")), None),
    };
    judgement.with(Evidence { text: ground, ..evidence })
}

fn kind(reply: &Reply) -> String {
    match reply.redirect_target() {
        Some(target) => format!("a redirect to {}", shown(target.path())),
        None if reply.media_type().is_empty() => "another format".into(),
        None => shown(&reply.media_type()),
    }
}
