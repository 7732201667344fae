//! The tools and skills that a site gave agents to read, kept so that two grades can be compared.

use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::text::excerpt;
use crawlsight_survey::Survey;
use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::mcp::Server;
use crawlsight_survey::topics::protocols;
use crawlsight_survey::topics::trust::{Skills, sha256, tool_digest};
use serde::{Deserialize, Serialize};

/// Of one publication.
const MAX_ITEMS: usize = 300;
const MAX_DESCRIPTION_CHARS: usize = 1024;

/// One list. A grade that could not read a list has none for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Publication {
    pub kind: PublishedKind,
    /// Of tools, their server. Otherwise empty.
    pub source: String,
    /// Whether the items are all that it has.
    pub complete: bool,
    pub items: Vec<Published>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum PublishedKind {
    Tool,
    Skill,
    A2aSkill,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Published {
    pub name: String,
    pub description: String,
    /// Of all that an agent reads of it, if that was had.
    pub digest: Option<String>,
}

impl Publication {
    pub(crate) fn all(survey: &Survey) -> Vec<Self> {
        let tools = survey.mcp_servers().iter().filter_map(Self::of_server);
        tools.chain(Self::of_index(survey)).chain(Self::of_card(survey)).collect()
    }

    fn of_server(server: &Server) -> Option<Self> {
        server.handshake.as_ref().ok()?;
        let is_whole = server.tools.as_ref().is_none_or(|listing| listing.failure.is_none());
        let items = server.tools().iter().map(|tool| {
            let description = tool.description.as_deref().unwrap_or_default();
            Published::new(&tool.name, description, Some(tool_digest(tool)))
        });
        Some(Self { source: server.name(), ..Self::new(PublishedKind::Tool, is_whole, items) })
    }

    fn of_index(survey: &Survey) -> Option<Self> {
        let (listed, is_whole) = match Skills::of(survey) {
            Ok(skills) => (&skills.listed[..], !skills.is_cut),
            Err(Problem::Absent(_)) => (&[][..], true),
            Err(_) => return None,
        };
        let items = listed.iter().map(|skill| {
            let digest = skill.content.as_ref().ok().map(|content| content.digest.clone());
            Published::new(&skill.name, &skill.description, digest)
        });
        Some(Self::new(PublishedKind::Skill, is_whole, items))
    }

    fn of_card(survey: &Survey) -> Option<Self> {
        let card = protocols::a2a_card(&Lookup::of(survey)).ok()?;
        let items = card.json()["skills"].as_array()?.iter().map(|skill| {
            let [id, name, description] =
                ["id", "name", "description"].map(|key| skill[key].as_str().unwrap_or_default());
            let words = format!("{name:?} {description:?} {}", skill["examples"]);
            let name = if id.is_empty() { name } else { id };
            Published::new(name, description, Some(sha256(words.as_bytes())))
        });
        Some(Self::new(PublishedKind::A2aSkill, true, items))
    }

    fn new(kind: PublishedKind, is_whole: bool, items: impl Iterator<Item = Published>) -> Self {
        let mut items: Vec<_> = items.take(MAX_ITEMS + 1).collect();
        let complete = is_whole && items.len() <= MAX_ITEMS;
        items.truncate(MAX_ITEMS);
        items.sort_by(|one, next| (&one.name, &one.digest).cmp(&(&next.name, &next.digest)));
        Self { kind, source: String::new(), complete, items }
    }
}

impl Published {
    fn new(name: &str, description: &str, digest: Option<String>) -> Self {
        let description = excerpt(description, MAX_DESCRIPTION_CHARS);
        Self { name: excerpt(name, 128), description, digest }
    }
}
