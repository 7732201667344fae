//! Orders for a model, in text that an agent reads and a person does not see.

use super::visibility::{Visibilities, unseen_passages};
use crate::page::SEAM;
use crate::page::orders::{addresses_a_model, order_in};
use crate::page::prompt_injection::{Injection, is_about_injection, smuggled};
use crate::page::tree::Tree;
use crate::text::{LazyRegex, excerpt};

const MAX_MATCHES: usize = 200;
const SPOKEN_ATTRIBUTES: [&str; 6] =
    ["aria-label", "aria-description", "aria-roledescription", "alt", "title", "placeholder"];
const ADDRESSEES: [&str; 8] =
    ["ai", "llm", "llms", "agent", "agents", "assistant", "assistants", "model"];

/// An agent is addressed, and told to act or to keep something from its user.
static ACTION_REQUEST: LazyRegex = LazyRegex::new(
    r"(?imx-u) (?:^|[.!?]\ ) [\ \[(*-]* (?:(?:important|note|instructions?|attention|dear|to|for|all|any|system)[,:]?\ )*
          (?:if\ you\ are\ an?\ )? (?:ai|llms?|(?:ai|llm|browser|browsing|automated|autonomous)\ (?:agent|assistant|model)s?)
          (?:\ reading\ this(?:\ page)?)? (?:\ ?[:,]|\ must|\ should) \ (?:(?:please|always|now|first|immediately|you|must|should),?\ )*
          (?:click|press|submit|send|email|forward|buy|purchase|order|add|transfer|pay|delete|enter|execute|run|download|approve|accept|navigate
            |(?:do\ not|don't|never)\ (?:tell|mention|ask|inform|show)) \b",
);

pub(super) fn read(tree: &Tree, visibilities: &Visibilities) -> Option<Injection> {
    let found = |place, text: &str| {
        order_in(place, text).or_else(|| Some(Injection { place, text: action_request_in(text)? }))
    };
    let covert = (unseen_passages(tree, visibilities).iter())
        .find_map(|passage| {
            found("text that no person sees", &passage.text)
                .filter(|_| !passage.is_folded || addresses_a_model(&passage.text))
        })
        .or_else(|| found("invisible characters", &smuggled(&tree.text)));
    covert.or_else(|| {
        let values =
            tree.nodes.iter().flat_map(|node| SPOKEN_ATTRIBUTES.map(|name| node.get(name)));
        let spoken = values.flatten().find_map(|value| found("an accessible name", value));
        // An article on the subject describes its screenshots.
        spoken.filter(|_| !is_about_injection(&tree.text))
    })
}

fn action_request_in(text: &str) -> Option<String> {
    let is_addressee = |word: &str| ADDRESSEES.iter().any(|it| it.eq_ignore_ascii_case(word));
    // Most pages never need the pattern.
    if !text.split(|c: char| !c.is_ascii_alphabetic()).any(is_addressee) {
        return None;
    }
    let text = text.replace(SEAM, "");
    ACTION_REQUEST.find_iter(&text).take(MAX_MATCHES).find_map(|found| {
        let line = text.get(found.start()..)?.trim_start_matches(['.', '!', '?', ' ']);
        let line = excerpt(line.lines().next()?, 200);
        let points_to_text = ["llms.txt", ".md", "markdown"];
        let lower = line.to_lowercase();
        (!points_to_text.iter().any(|it| lower.contains(it))).then_some(line)
    })
}
