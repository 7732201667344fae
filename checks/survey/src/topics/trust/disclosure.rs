//! What an agent endpoint's own documents disclose about it.

use crawlsight_facts::Gap;
use crawlsight_facts::text::{LazyRegex, excerpt};
use serde_json::Value;
use url::Url;

use super::{MAX_MATCHES, before};
use crate::crawl::lookup::{Lookup, Wanted};
use crate::crawl::resource::Resource;
use crate::mcp::Server;
use crate::topics::linked_docs::{FollowedLink, TrustPage, follow, trust_page};
use crate::topics::protocols::{self, Document, resolve};

/// Of a document's objects.
const MAX_VISITED: usize = 2000;
/// What samples and templates call an operator.
const PLACEHOLDERS: &str = "example|example org|example inc|example corp|example organization|\
    your company|your organization|your org|my company|my organization|a2a samples|todo|unknown";

static MACHINE: LazyRegex = LazyRegex::new(
    r"(?x) (?-u:\b)(?:AI|KI|IA|LLM|GPT|A\.I)(?-u:\b) | 人工知能 | 人工智能
        | (?i-u:\b(?:artificial\ intelligence|language\ model|chatbot|bot|ai[\ -](?:agent|assistant|powered)
            | (?:automated|autonomous|virtual|software)\ (?:[a-z]+\ )?(?:agent|assistant)
            | (?:powered\ by|built\ on)\ (?:claude|gemini|chatgpt|openai|llama|mistral))\b)",
);
/// Before the word, these make it a subject or a denial.
static OTHERWISE: LazyRegex =
    LazyRegex::new(r"(?i-u)\b(?:about|not|no|never|without|sells?|news on|books on) (?:an? )?$");

/// The A2A card, the MCP server card and OAuth resource metadata, as far as the site has them.
pub struct AgentCards<'a>(Vec<Document<'a>>);

/// Words from a document, safe to show.
pub struct Statement<'a> {
    pub text: String,
    pub resource: &'a Resource,
}

impl<'a> AgentCards<'a> {
    pub fn of(lookup: &Lookup<'a>) -> Self {
        let servers = lookup.resources.mcp_servers().iter();
        let metadata =
            servers.filter_map(|server| protocols::mcp_sign_in(lookup, server)?.resource.ok());
        Self(
            [protocols::a2a_card(lookup), protocols::mcp_card(lookup)]
                .into_iter()
                .flatten()
                .chain(metadata)
                .collect(),
        )
    }

    pub fn operator(&self) -> Option<Statement<'a>> {
        self.0.iter().find_map(Self::operator_in)
    }

    pub fn operator_in(card: &Document<'a>) -> Option<Statement<'a>> {
        let holders = ["provider", "publisher", "author", "vendor"].map(|key| &card.json()[key]);
        let names = holders.into_iter().flat_map(|it| [&it["organization"], &it["name"], it]);
        let name = names.filter_map(Value::as_str).map(str::trim).find(|name| {
            let bare = name.trim_end_matches('.');
            !bare.is_empty() && !PLACEHOLDERS.split('|').any(|it| it.eq_ignore_ascii_case(bare))
        })?;
        Some(Statement { text: excerpt(name, 80), resource: card.resource })
    }

    /// The address of the terms or the privacy notice. No card has a field for either, so any
    /// that is named so counts.
    pub fn link(&self, page: TrustPage) -> Option<Url> {
        let is_named = |key: &str| {
            let key = key.to_ascii_lowercase();
            match page {
                TrustPage::Terms => key.starts_with("terms") || key.ends_with("tos_uri"),
                TrustPage::Privacy => key.starts_with("privacy") || key.ends_with("policy_uri"),
                _ => false,
            }
        };
        self.0.iter().find_map(|card| {
            let mut unread = vec![card.json()];
            for _ in 0..MAX_VISITED {
                let value = unread.pop()?;
                unread.extend(value.as_array().into_iter().flatten());
                for (key, member) in value.as_object().into_iter().flatten() {
                    match member.as_str() {
                        Some(url) if is_named(key) && url.starts_with(['h', '/']) => {
                            if let Some(url) = resolve(&card.resource.url, url) {
                                return Some(url);
                            }
                        }
                        Some(_) => {}
                        None => unread.push(member),
                    }
                }
            }
            None
        })
    }

    /// Where an A2A card's name or description says that a machine answers. "Agent" alone does
    /// not: travel agents and estate agents are people.
    pub fn says_it_is_ai(card: &Document) -> Result<Option<String>, Gap> {
        let texts = ["name", "description"].map(|key| card.json()[key].as_str().unwrap_or(""));
        let said = texts.into_iter().find(|text| {
            let mut found = MACHINE.find_iter(text).take(MAX_MATCHES);
            found.any(|word| !OTHERWISE.is_match(before(text, word.start(), 20)))
        });
        if said.is_none() && texts[1].chars().any(|it| it.is_alphabetic() && !it.is_ascii()) {
            return Err(Gap::Withheld("the card's description does not seem to be English".into()));
        }
        Ok(said.map(|text| excerpt(text, 200)))
    }
}

/// The terms or privacy notice of an agent endpoint: the one that its cards name, or the site's.
pub fn endpoint_page<'a>(
    lookup: &Lookup<'a>,
    kind: TrustPage,
) -> Result<Option<FollowedLink<'a>>, Gap> {
    match AgentCards::of(lookup).link(kind) {
        Some(url) => Ok(Some(follow(lookup, &url))),
        None => trust_page(lookup, kind),
    }
}

/// What to fetch next for [`endpoint_page`], once the protocols are gathered.
pub fn wanted_for_endpoints(lookup: Lookup) -> Wanted {
    let mut servers = lookup.resources.mcp_servers().iter();
    let has_card = protocols::a2a_card(&lookup).is_ok() || protocols::mcp_card(&lookup).is_ok();
    if !has_card && !servers.any(Server::is_known) {
        return Wanted::default();
    }
    let _ = [TrustPage::Terms, TrustPage::Privacy].map(|kind| endpoint_page(&lookup, kind));
    lookup.into_wanted()
}
