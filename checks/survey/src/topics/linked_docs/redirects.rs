//! The ways in which a page sends a visitor on that an HTTP client does not follow, or should not trust.

use crawlsight_facts::page::Format;
use crawlsight_facts::page::tree::Tree;
use crawlsight_facts::text::{LazyRegex, excerpt};
use crawlsight_facts::{Gap, Reply};

use super::links::{main_words, registered};
use crate::crawl::survey::Visit;

/// A page with more to read is no stub, whatever its scripts do.
const MAX_STUB_WORDS: usize = 40;

static MOVES: LazyRegex = LazyRegex::new(
    r"(?-u)\blocation(?:\.href)?\s*=\s*[\x22'`a-zA-Z_$(]|\blocation\.(?:replace|assign)\s*\(",
);

/// Each with its target, or the script's words.
#[derive(Debug)]
pub enum HiddenRedirect {
    Refresh(String),
    Script(String),
    OtherSite(String),
}

impl HiddenRedirect {
    /// None where the page is reached by HTTP alone, under its own domain.
    pub fn of(visit: &Visit) -> Result<Option<Self>, Gap> {
        let reply = visit.answer.admitted()?;
        if let Some(target) = reply.redirect_target() {
            // A private copy may send visitors to its public name, which is not known here.
            let from = reply.url.domain().filter(|it| *it != "localhost").map(registered);
            let leaves = from.is_some_and(|from| target.host_str().map(registered) != Some(from));
            let is_same_page = from.is_some()
                || target.path() == reply.url.path()
                || target.host() == reply.url.host();
            let target = excerpt(target.host_str().unwrap_or_default(), 120);
            return Ok((leaves || !is_same_page).then_some(Self::OtherSite(target)));
        }
        let page = match reply.page() {
            Ok(page) if page.format == Format::Html => page,
            Ok(_) | Err(Gap::NotAPage(_)) => return Ok(None),
            Err(gap) => return Err(gap),
        };
        if main_words(page) > MAX_STUB_WORDS {
            return Ok(None);
        }
        let elsewhere = |target: &&str| reply.url.join(target).is_ok_and(|it| it != reply.url);
        Ok(match page.refresh_target().filter(elsewhere) {
            Some(target) => Some(Self::Refresh(excerpt(target, 120))),
            None if page.has_script() => {
                moving_script(reply, page.external_scripts > 0)?.map(Self::Script)
            }
            None => None,
        })
    }
}

/// A script that moves on as the page loads, not one that waits for a click or guards an app.
fn moving_script(reply: &Reply, may_be_app: bool) -> Result<Option<String>, Gap> {
    if !reply.captured_text().contains("location") {
        return Ok(None);
    }
    let tree = Tree::read(reply.captured_text(), |name| name == "onload")?;
    let handlers = tree.named("body").filter_map(|body| body.get("onload"));
    let mut scripts = tree.short_scripts.iter().map(String::as_str).chain(handlers);
    Ok(scripts.find_map(|script| {
        let (before, call) = script.split_at(MOVES.find(script)?.start());
        let has = |words: &[&str]| words.iter().any(|it| before.contains(it));
        let is_nested = before.matches('{').count() > before.matches('}').count();
        let is_deferred = is_nested
            && has(&["function", "=>"])
            && !has(&["setTimeout", "load", "Loaded", "(function"]);
        let is_guarded = has(&["if (", "if(", "&&"]) && (may_be_app || has(&["top", "protocol"]));
        let is_variable = ["var ", "let ", "const "].iter().any(|it| before.ends_with(it));
        let waits = has(&["click", "submit", "change", "keydown"]);
        (!is_deferred && !is_guarded && !is_variable && !waits).then(|| excerpt(call, 120))
    }))
}
