//! Protocols that consist of one well-known document.

use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::protocols;

use super::verdicts::sound;
use crate::{Check, Run};

pub const AGENTS_JSON: Check = Check {
    id: "agents-json",
    revision: 1,
    title: "agents.json describes flows over the API",
    why: "An agent follows these flows to chain the API's calls into a task.",
    fails: "`/.well-known/agents.json` has only `agentsJson`, with no `info`.",
    passes: "It has `agentsJson`, `info`, `sources` and `flows`, each filled in.",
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
    why: "An agent can respect your rules for acting on pages only if it can read them.",
    fails: "`/.well-known/agent-permissions.json` is `{}`.",
    passes: r#"It has a `metadata` with `schema_version` and `last_updated`, and `"strict": true`."#,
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
    why: "A shopping agent learns from the profile how to check out and pay.",
    fails: "`/.well-known/ucp` is JSON with no `ucp` object.",
    passes: "Its `ucp` object has a dated `version`, `services` with their endpoints, and `payment_handlers`.",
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
    why: "An agent finds every API and its description from one standard address.",
    fails: "`/.well-known/api-catalog` is JSON with no `linkset`.",
    passes: "It is a `linkset` of the type `application/linkset+json`, with an `anchor` and a `service-desc` link for each API.",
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
    why: "Other sites verify your own bots' signatures with these keys.",
    fails: "The directory is JSON with no `keys`.",
    passes: "It is a set of public keys, sent with the directory's own media type.",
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
    why: "An agent finds and verifies the site's skills through the index.",
    fails: "`/.well-known/agent-skills/index.json` is JSON with no list of `skills`.",
    passes: "It has a `$schema`, and each skill has a `name`, `type`, `description`, `url` and `digest`.",
    fix: "Give /.well-known/agent-skills/index.json a `$schema`, and each of its `skills` a `name`, `type`, `description`, `url` and `digest`.",
    spec: "https://github.com/cloudflare/agent-skills-discovery-rfc",
    draft: true,
    run: Run::Site(|survey, context| {
        let found = protocols::agent_skills(&Lookup::of(survey));
        let is_current = found.as_ref().is_ok_and(|index| index.review.shape.ends_with("0.2.0"));
        Ok(sound("Agent Skills index", found, survey, context)?.measuring("current", is_current))
    }),
};
