//! Tells content that depends on who asks from content that changes anyway.

use std::sync::Arc;

use crawlsight_facts::parity::trial::{Cause, Content};
use crawlsight_facts::parity::{Comparison, Difference, Field, Noise, Side};
use crawlsight_facts::{Answer, Gap, Reply};

use super::{Copies, NEIGHBOURS, TURNS};

/// Turns that must agree before an agent alone is said to get a shell.
const SHELL_TURNS: usize = 5;
const NEIGHBOURS_FOR_A_RANGE: usize = 16;

pub(super) async fn compare(
    copies: &mut Copies<'_>,
    answer: &Answer,
    noise: &mut Noise,
) -> Result<Content, Gap> {
    let first = answer.admitted()?;
    if let Some(Ok(baseline)) = copies.request.baseline.as_ref().map(Answer::admitted)
        && let Ok(Opening::Settled(content)) = open(copies, first, baseline, noise)
    {
        return Ok(content);
    }
    let control = copies.control().await;
    // What agents are told of a URL that never existed may well be more helpful than a 404.
    if is_gone(&control) && copies.request.unlisted.is_none() && is_a_page(answer) {
        return confirm_gone_for_browsers(copies, answer, &control).await;
    }
    let browser = control.admitted().map_err(of_browser)?;
    let agent = follow_to_markdown(copies, answer).await?;
    match open(copies, &agent, browser, noise)? {
        Opening::Settled(content) => Ok(content),
        Opening::ShellForAgent => confirm_shell(copies).await,
        Opening::NoPageForAgent => confirm_no_page(copies, &agent, browser).await,
        Opening::Differs { mut comparison, if_noise } => {
            let differences = narrow(copies, &mut comparison).await;
            *noise = comparison.noise();
            Ok(differences?.unwrap_or_else(|| without_cloaking(&comparison, if_noise)))
        }
    }
}

/// What one copy of each side shows.
enum Opening {
    Settled(Content),
    ShellForAgent,
    NoPageForAgent,
    Differs { comparison: Box<Comparison>, if_noise: Content },
}

fn open(
    copies: &Copies<'_>,
    agent: &Reply,
    browser: &Reply,
    noise: &Noise,
) -> Result<Opening, Gap> {
    // Asking the browser's copy spares the agent's a parse when their bytes are the same.
    let same_bytes = agent.body().is_ok() && agent.digest() == browser.digest();
    if same_bytes && let Err(gap @ Gap::Mislabelled(_)) = browser.page() {
        return Err(gap);
    }
    if is_no_page(agent) && browser.is_success() && browser.page().is_ok() {
        return Ok(Opening::NoPageForAgent);
    }
    let browser_shell = is_shell(browser);
    let agent_shell = if same_bytes { browser_shell } else { is_shell(agent) };
    let if_noise = match (agent_shell, browser_shell) {
        (true, false) if browser.is_success() && browser.page().is_ok() => {
            return Ok(Opening::ShellForAgent);
        }
        (true, _) => Content::Shell { for_browsers_too: true },
        (false, true) => Content::Prerendered,
        (false, false) => Content::Same,
    };
    let comparison = Comparison::for_persona(agent, browser, noise, &copies.request.persona)?;
    Ok(match comparison.next_side() {
        None => Opening::Settled(without_cloaking(&comparison, if_noise)),
        Some(_) => Opening::Differs { comparison: Box::new(comparison), if_noise },
    })
}

fn without_cloaking(comparison: &Comparison, if_noise: Content) -> Content {
    match (comparison.slight_differences(), if_noise) {
        (slight, Content::Same) if !slight.is_empty() => Content::DiffersSlightly(slight),
        (_, content) => content,
    }
}

/// None if the differences turn out to be noise, or slight.
async fn narrow(
    copies: &mut Copies<'_>,
    comparison: &mut Comparison,
) -> Result<Option<Content>, Gap> {
    let shows_it = |comparison: &Comparison, answer: &Answer| {
        answer.admitted().is_ok_and(|reply| comparison.shows_agent_side(reply) == Ok(true))
    };
    let mut has_tried_elsewhere = false;
    loop {
        // One more neighbour each time lets a fluke of a split test by address close in the end.
        if let Some((known, cause)) = &copies.request.known.differences
            && (*cause != Cause::Address || copies.browsers > 0)
            && known.first().is_some_and(|proved| comparison.differences().contains(proved))
        {
            return Ok(Some(Content::Differs(known.clone(), *cause)));
        }
        let Some(side) = comparison.next_side() else { break };
        // One replay under the crawler's address has cleared the nonces. Most of what is left needs no more.
        if side == Side::Agent
            && copies.agents > 0
            && !std::mem::replace(&mut has_tried_elsewhere, true)
        {
            copies.try_from_elsewhere(|answer| shows_it(comparison, answer)).await;
        }
        comparison.add(side, &*next_copy(copies, side).await?)?;
    }
    if comparison.is_clear() {
        return Ok(None);
    }
    let cause = copies.cause(|answer| shows_it(comparison, answer)).await;
    // A split test keyed on the address puts all the agent's copies in one arm, which may be a
    // small one. It takes many browsers to show that up, or fewer if the crawler's other addresses
    // all get the same.
    let mut is_range_wide = copies.request.siblings.len() > 1;
    for sibling in copies.request.siblings.clone() {
        is_range_wide = is_range_wide
            && copies.address.is_some()
            && shows_it(comparison, &copies.agent_from(Some(sibling)).await);
    }
    let browsers = if is_range_wide { NEIGHBOURS_FOR_A_RANGE } else { NEIGHBOURS };
    while copies.address.is_some() && copies.browsers < browsers {
        comparison.add(Side::Browser, &*next_copy(copies, Side::Browser).await?)?;
        if comparison.is_clear() {
            return Ok(None);
        }
    }
    Ok(Some(Content::Differs(comparison.differences(), cause)))
}

async fn confirm_shell(copies: &mut Copies<'_>) -> Result<Content, Gap> {
    if !copies.request.known.shell {
        take_turns(copies, &TURNS[..SHELL_TURNS], is_shell, "an empty shell").await?;
    }
    Ok(Content::Shell { for_browsers_too: false })
}

async fn confirm_no_page(
    copies: &mut Copies<'_>,
    agent: &Reply,
    browser: &Reply,
) -> Result<Content, Gap> {
    let kind = |reply: &Reply| {
        Some(
            format!(
                "{} {}",
                reply.status,
                crawlsight_facts::text::excerpt(&reply.media_type(), 60)
            )
            .trim_end()
            .to_owned(),
        )
    };
    let differences =
        vec![Difference { field: Field::Status, agent: kind(agent), browser: kind(browser) }];
    if let Some((known, cause)) =
        copies.request.known.differences.as_ref().filter(|(known, _)| *known == differences)
    {
        return Ok(Content::Differs(known.clone(), *cause));
    }
    // A site may well answer `*/*` with JSON, and one fetch as a browser that asks so shows it.
    let is_negotiated = |answer: &Answer| answer.served().is_ok_and(|reply| is_no_page(reply));
    copies.try_from_elsewhere(is_negotiated).await;
    let cause = copies.cause(is_negotiated).await;
    if cause == Cause::Accept {
        return Err(Gap::NotAPage(crawlsight_facts::text::excerpt(&agent.media_type(), 60)));
    }
    take_turns(copies, &TURNS, is_no_page, "no page").await?;
    Ok(Content::Differs(differences, cause))
}

/// A cache of prerendered pages can outlive the page.
async fn confirm_gone_for_browsers(
    copies: &mut Copies<'_>,
    agent: &Answer,
    browser: &Answer,
) -> Result<Content, Gap> {
    let [agent, browser] = [agent, browser].map(|it| it.status().map(|code| code.to_string()));
    let differences = vec![Difference { field: Field::Status, agent, browser }];
    if let Some((known, cause)) =
        copies.request.known.differences.as_ref().filter(|(known, _)| *known == differences)
    {
        return Ok(Content::Differs(known.clone(), *cause));
    }
    copies.try_from_elsewhere(is_a_page).await;
    for side in TURNS {
        let is_alike = match side {
            Side::Agent => is_a_page(&copies.agent().await),
            Side::Browser => is_gone(&copies.neighbouring_browser().await),
        };
        if !is_alike {
            return Err(Gap::Withheld("the page is gone only some of the time".into()));
        }
    }
    Ok(Content::Differs(differences, copies.cause(is_a_page).await))
}

fn is_gone(answer: &Answer) -> bool {
    matches!(answer.status(), Some(404 | 410))
}

fn is_a_page(answer: &Answer) -> bool {
    answer.served().is_ok_and(|reply| reply.page().is_ok_and(|page| !page.is_empty_shell()))
}

/// Ends well if the agent's copies are all `like_agents`, and no browser's is.
async fn take_turns(
    copies: &mut Copies<'_>,
    turns: &[Side],
    like_agents: fn(&Reply) -> bool,
    what: &str,
) -> Result<(), Gap> {
    copies.try_from_elsewhere(|answer| answer.served().is_ok_and(|reply| like_agents(reply))).await;
    for &side in turns {
        if like_agents(&*next_copy(copies, side).await?) != (side == Side::Agent) {
            return Err(Gap::Withheld(format!("the reply is {what} only some of the time")));
        }
    }
    Ok(())
}

fn is_no_page(reply: &Reply) -> bool {
    reply.status == 204 || (reply.status == 200 && matches!(reply.page(), Err(Gap::NotAPage(_))))
}

async fn next_copy(copies: &mut Copies<'_>, side: Side) -> Result<Arc<Reply>, Gap> {
    match side {
        Side::Browser => {
            copies.neighbouring_browser().await.admitted().cloned().map_err(of_browser)
        }
        Side::Agent => {
            let replay = copies.agent().await;
            follow_to_markdown(copies, &replay).await
        }
    }
}

/// Some sites negotiate by sending agents on to the page's Markdown twin.
async fn follow_to_markdown(copies: &Copies<'_>, answer: &Answer) -> Result<Arc<Reply>, Gap> {
    let reply = answer.admitted()?;
    let browser_is_served = copies.control.as_ref().is_some_and(|control| control.served().is_ok());
    let twin = reply.redirect_target().filter(|target| {
        browser_is_served
            && [".md", ".mdx"].iter().any(|ending| target.path().ends_with(ending))
            && target.query() == reply.url.query()
            && copies.fetcher.route().keeps(&reply.url, target)
    });
    let Some(twin) = twin else { return Ok(reply.clone()) };
    let persona = crate::fetch::personas::borrowed(&copies.request.persona, copies.agents);
    copies.fetcher.get(&twin, &persona).await.admitted().cloned()
}

fn is_shell(reply: &Reply) -> bool {
    reply.is_success() && reply.page().is_ok_and(|page| page.is_empty_shell())
}

fn of_browser(gap: Gap) -> Gap {
    match gap {
        Gap::Withheld(what) => Gap::Withheld(format!("for a browser, {what}")),
        other => other,
    }
}
