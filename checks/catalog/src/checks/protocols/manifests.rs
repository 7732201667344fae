//! Protocols that consist of one well-known document.

use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::protocols;

use super::verdicts::sound;
use crate::{Check, Run};

pub const AGENTS_JSON: Check = Check {
    id: "agents-json",
    revision: 1,
    title: "agents.json describes flows over the API",
    fix: "Give /.well-known/agents.json its `agentsJson`, `info`, `sources` and `flows`.",
    spec: "https://github.com/wild-card-ai/agents-json",
    draft: true,
    run: Run::Site(|survey, context| {
        sound("agents.json", protocols::agents_json(&Lookup::of(survey)), survey, context)
    }),
};

pub const AGENT_PERMISSIONS: Check = Check {
    id: "agent-permissions",
    revision: 1,
    title: "agent-permissions.json says what agents may do",
    fix: "Give /.well-known/agent-permissions.json a `metadata` with `schema_version` and `last_updated`, and a boolean `strict`.",
    spec: "https://github.com/las-wg/agent-permissions.json",
    draft: true,
    run: Run::Site(|survey, context| {
        sound(
            "permissions file",
            protocols::agent_permissions(&Lookup::of(survey)),
            survey,
            context,
        )
    }),
};

pub const UCP_PROFILE: Check = Check {
    id: "ucp-profile",
    revision: 1,
    title: "The Universal Commerce Protocol profile is valid",
    fix: "Give /.well-known/ucp a `ucp` object with a dated `version`, `services` with their endpoints, and `payment_handlers`. Publish no private key in it.",
    spec: "https://github.com/Universal-Commerce-Protocol/ucp",
    draft: false,
    run: Run::Site(|survey, context| {
        sound("UCP profile", protocols::ucp_profile(&Lookup::of(survey)), survey, context)
    }),
};

pub const API_CATALOG: Check = Check {
    id: "api-catalog",
    revision: 1,
    title: "An API catalog links to the APIs",
    fix: "Serve a `linkset` as application/linkset+json at /.well-known/api-catalog, with an `anchor` and a `service-desc` link for each API.",
    spec: "https://www.rfc-editor.org/rfc/rfc9727",
    draft: false,
    run: Run::Site(|survey, context| {
        sound("API catalog", protocols::api_catalog(&Lookup::of(survey)), survey, context)
    }),
};

pub const BOT_DIRECTORY: Check = Check {
    id: "web-bot-auth-directory",
    revision: 1,
    title: "The keys of the site's own bots are published",
    fix: "If the site runs bots, serve their public keys as a JWK set of type application/http-message-signatures-directory+json at /.well-known/http-message-signatures-directory, with no redirect.",
    spec: "https://datatracker.ietf.org/doc/draft-meunier-http-message-signatures-directory/",
    draft: true,
    run: Run::Site(|survey, context| {
        sound("key directory", protocols::bot_directory(&Lookup::of(survey)), survey, context)
    }),
};

pub const AGENT_SKILLS: Check = Check {
    id: "agent-skills",
    revision: 1,
    title: "The Agent Skills index is valid",
    fix: "Give /.well-known/agent-skills/index.json a `$schema`, and each of its `skills` a `name`, `type`, `description`, `url` and `digest`.",
    spec: "https://github.com/cloudflare/agent-skills-discovery-rfc",
    draft: true,
    run: Run::Site(|survey, context| {
        let found = protocols::agent_skills(&Lookup::of(survey));
        let is_current = found.as_ref().is_ok_and(|index| index.review.shape.ends_with("0.2.0"));
        Ok(sound("Agent Skills index", found, survey, context)?.measuring("current", is_current))
    }),
};
