//! The Agent2Agent protocol.

use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::protocols;

use super::verdicts::{complete, served};
use crate::{Check, Run};

pub const CARD: Check = Check {
    id: "a2a-card",
    revision: 1,
    title: "An A2A agent card is published as JSON",
    why: "Other agents find an A2A agent by its card.",
    fails: "`/.well-known/agent-card.json` is sent as JSON, but does not parse.",
    passes: "It is valid JSON, sent as `application/json`.",
    fix: "If the site runs an A2A agent, serve its card as application/json at /.well-known/agent-card.json.",
    spec: "https://a2a-protocol.org/latest/specification/",
    draft: false,
    run: Run::Site(|survey, context| {
        served("A2A agent card", protocols::a2a_card(&Lookup::of(survey)), context)
    }),
};

pub const CARD_FIELDS: Check = Check {
    id: "a2a-card-fields",
    revision: 2,
    title: "The A2A agent card has its required fields",
    why: "A client needs these fields to know what the agent does, and where to call it.",
    fails: "The card has only a `name`.",
    passes: "It has `name`, `description`, `version`, `capabilities`, the default modes, `skills` and `supportedInterfaces`.",
    fix: "Give the card `name`, `description`, `version`, `capabilities`, the default modes and `skills`, with `supportedInterfaces` (1.0) or `url` and `protocolVersion` (0.3). In 1.0 no required list may be empty.",
    spec: "https://a2a-protocol.org/latest/specification/",
    draft: false,
    run: Run::Site(|survey, context| {
        complete("A2A agent card", protocols::a2a_card(&Lookup::of(survey)), survey, context)
    }),
};
