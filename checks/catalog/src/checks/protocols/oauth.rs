//! How an agent learns to sign in.

use crawlsight_survey::topics::protocols::Finder;

use super::verdicts::promised;
use crate::{Check, Run};

pub const RESOURCE: Check = Check {
    id: "oauth-resource",
    revision: 2,
    title: "OAuth resource metadata says where to sign in",
    fix: "Serve JSON with `resource` and `authorization_servers` at /.well-known/oauth-protected-resource, followed by the path of the resource.",
    spec: "https://www.rfc-editor.org/rfc/rfc9728",
    draft: false,
    run: Run::Site(|survey, context| {
        let finder = Finder::of(survey);
        let demand = finder.oauth_resource_demand();
        promised("OAuth resource metadata", finder.oauth_resource(), demand, &finder, context)
    }),
};

pub const SERVER: Check = Check {
    id: "oauth-server",
    revision: 2,
    title: "OAuth server metadata names the issuer and its endpoints",
    fix: "Serve JSON with `issuer`, `response_types_supported`, `authorization_endpoint` and `token_endpoint` at /.well-known/oauth-authorization-server on the issuer.",
    spec: "https://www.rfc-editor.org/rfc/rfc8414",
    draft: false,
    run: Run::Site(|survey, context| {
        let finder = Finder::of(survey);
        let demand = finder.oauth_server_demand();
        promised("OAuth server metadata", finder.oauth_server(), demand, &finder, context)
    }),
};
