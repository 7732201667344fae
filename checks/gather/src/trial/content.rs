//! Tells content that depends on who asks from content that changes anyway.

use std::sync::Arc;

use crawlsight_facts::parity::{Comparison, Noise, Side};
use crawlsight_facts::trial::{Cause, Content};
use crawlsight_facts::{Answer, Gap, Reply};

use super::Copies;

/// A split test keyed on the address puts all the agent's copies in one arm, so only the browsers
/// can show it up. It takes this many more to make a fluke as rare as with any other split test.
const EXTRA_NEIGHBOURS: usize = 8;
/// Turns that must agree before an agent alone is said to get a shell.
const SHELL_TURNS: [Side; 5] =
    [Side::Browser, Side::Agent, Side::Agent, Side::Browser, Side::Agent];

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
    let browser = control.admitted().map_err(of_browser)?;
    let agent = follow_to_markdown(copies, answer).await?;
    match open(copies, &agent, browser, noise)? {
        Opening::Settled(content) => Ok(content),
        Opening::ShellForAgent => confirm_shell(copies).await,
        Opening::Differs { mut comparison, if_noise } => {
            let differences = narrow(copies, &mut comparison).await;
            *noise = comparison.noise();
            Ok(differences?.unwrap_or(if_noise))
        }
    }
}

/// What one copy of each side shows.
enum Opening {
    Settled(Content),
    ShellForAgent,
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
    let persona = &copies.request.persona;
    let address = persona.address.map(|address| address.to_string());
    let echoes: Vec<&str> = [Some(persona.user_agent.as_str()), address.as_deref()]
        .into_iter()
        .flatten()
        .filter(|echo| !echo.is_empty())
        .collect();
    let comparison = Comparison::new_ignoring(agent, browser, noise, &echoes)?;
    Ok(match comparison.is_clear() {
        true => Opening::Settled(if_noise),
        false => Opening::Differs { comparison: Box::new(comparison), if_noise },
    })
}

/// None if the differences turn out to be noise.
async fn narrow(
    copies: &mut Copies<'_>,
    comparison: &mut Comparison,
) -> Result<Option<Content>, Gap> {
    loop {
        if let Some((known, cause)) = &copies.request.known.differences
            && known.first().is_some_and(|proved| comparison.differences().contains(proved))
        {
            return Ok(Some(Content::Differs(known.clone(), *cause)));
        }
        let Some(side) = comparison.next_side() else { break };
        comparison.add(side, &*next_copy(copies, side).await?)?;
    }
    if comparison.is_clear() {
        return Ok(None);
    }
    let shows_it = |answer: &Answer| {
        answer.admitted().is_ok_and(|reply| comparison.shows_agent_side(reply) == Ok(true))
    };
    let cause = copies.cause(shows_it).await;
    for _ in 0..if cause == Cause::Address { EXTRA_NEIGHBOURS } else { 0 } {
        comparison.add(Side::Browser, &*next_copy(copies, Side::Browser).await?)?;
        if comparison.is_clear() {
            return Ok(None);
        }
    }
    Ok(Some(Content::Differs(comparison.differences(), cause)))
}

async fn confirm_shell(copies: &mut Copies<'_>) -> Result<Content, Gap> {
    let turns = if copies.request.known.shell { &[][..] } else { &SHELL_TURNS };
    for &side in turns {
        if is_shell(&*next_copy(copies, side).await?) != (side == Side::Agent) {
            return Err(Gap::Withheld("the page is an empty shell only some of the time".into()));
        }
    }
    Ok(Content::Shell { for_browsers_too: false })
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
    let persona = crate::browsers::borrowed(&copies.request.persona, copies.agents);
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
