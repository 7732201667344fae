//! How an agent learns to sign in.

use crawlsight_survey::crawl::lookup::Lookup;
use crawlsight_survey::topics::api::Api;
use crawlsight_survey::topics::protocols;

use super::verdicts::promised;
use crate::{Check, Run};

pub const RESOURCE: Check = Check {
    id: "oauth-resource",
    revision: 2,
    title: "OAuth resource metadata says where to sign in",
    why: "This document tells an agent which server issues tokens for the resource.",
    fails: "`/.well-known/oauth-protected-resource` is JSON with no `resource`.",
    passes: "It has `resource` and `authorization_servers`.",
    fix: "Serve JSON with `resource` and `authorization_servers` at /.well-known/oauth-protected-resource, followed by the path of the resource.",
    spec: "https://www.rfc-editor.org/rfc/rfc9728",
    draft: false,
    run: Run::Site(|survey, context| {
        let (lookup, hints) = (Lookup::of(survey), &survey.derived::<Api>().hints);
        let demand = protocols::oauth_resource_demand(&lookup);
        let found = protocols::oauth_resource(&lookup, hints);
        promised("OAuth resource metadata", found, demand, survey, context)
    }),
};

pub const SERVER: Check = Check {
    id: "oauth-server",
    revision: 4,
    title: "OAuth server metadata names the issuer and its endpoints",
    why: "An agent gets the addresses for signing in from this document.",
    fails: "The resource metadata names an issuer that publishes no metadata.",
    passes: "The issuer's metadata has `issuer`, `response_types_supported`, `authorization_endpoint` and `token_endpoint`.",
    fix: "Serve JSON with `issuer`, `response_types_supported`, `authorization_endpoint` and `token_endpoint` at /.well-known/oauth-authorization-server on the issuer.",
    spec: "https://www.rfc-editor.org/rfc/rfc8414",
    draft: false,
    run: Run::Site(|survey, context| {
        let (lookup, hints) = (Lookup::of(survey), &survey.derived::<Api>().hints);
        let demand = protocols::oauth_server_demand(&lookup, hints);
        let found = protocols::oauth_server(&lookup, hints);
        promised("OAuth server metadata", found, demand, survey, context)
    }),
};
