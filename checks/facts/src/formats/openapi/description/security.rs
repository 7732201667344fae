//! The ways to sign in that a description declares.

use serde_json::Value;
use url::Url;

use super::resolver::{Resolver, members, text};
use crate::text::excerpt;
use crate::text::words::{clip, key};

const MAX_SCHEMES: usize = 20;
const MAX_SCOPES: usize = 500;
const WELL_KNOWN: [&str; 2] =
    ["/.well-known/openid-configuration", "/.well-known/oauth-authorization-server"];

/// Its texts are safe to show.
#[derive(Debug, Default)]
pub struct Scheme {
    pub name: String,
    /// Its type as a key: `oauth2`, `openidconnect`, `apikey`, `http`.
    pub kind: String,
    /// The OAuth flows that have all their addresses, under the keys of OpenAPI 3's names.
    /// OpenID Connect counts as one.
    pub flows: Vec<String>,
    pub scopes: Vec<String>,
    /// Where the authorization server's metadata should be.
    pub issuer: Option<Url>,
}

impl Scheme {
    pub fn is_oauth(&self) -> bool {
        matches!(self.kind.as_str(), "oauth2" | "openidconnect")
    }
}

pub(super) fn schemes(resolver: &Resolver) -> Vec<Scheme> {
    let declared = members(&resolver.root["components"]["securitySchemes"])
        .chain(members(&resolver.root["securityDefinitions"]));
    let read = |(name, source)| Some(scheme(resolver.url, name, resolver.resolve(source).ok()?));
    declared.take(MAX_SCHEMES).filter_map(read).collect()
}

fn scheme(base: &Url, name: &str, source: &Value) -> Scheme {
    let address = |value: &Value| base.join(text(value)?).ok();
    let kind = key(text(&source["type"]).unwrap_or_default());
    let mut scheme = Scheme { name: excerpt(clip(name, 400), 100), kind, ..Scheme::default() };
    let metadata = address(&source["openIdConnectUrl"]).or(address(&source["oauth2MetadataUrl"]));
    if let Some(url) = metadata {
        let path = WELL_KNOWN.iter().fold(url.path().to_owned(), |it, part| it.replace(part, ""));
        scheme.issuer = Some(crate::http::scope::under(&url, &path));
        scheme.flows.extend((scheme.kind == "openidconnect").then(|| scheme.kind.clone()));
    }
    let swagger = text(&source["flow"]).map(|flow| (flow, source));
    for (flow, source) in members(&source["flows"]).take(10).chain(swagger) {
        let flow = match key(flow).as_str() {
            "accesscode" => "authorizationcode".to_owned(),
            "application" => "clientcredentials".to_owned(),
            other => other.to_owned(),
        };
        let [authorize, token] = ["authorizationUrl", "tokenUrl"].map(|it| address(&source[it]));
        let is_whole = match flow.as_str() {
            "authorizationcode" => authorize.is_some() && token.is_some(),
            "implicit" => authorize.is_some(),
            "clientcredentials" | "password" | "deviceauthorization" => token.is_some(),
            _ => false,
        };
        scheme.flows.extend(is_whole.then_some(flow));
        let origin = authorize.or(token).map(|url| crate::http::scope::under(&url, "/"));
        scheme.issuer = scheme.issuer.take().or(origin);
        let scopes = members(&source["scopes"]).take(MAX_SCOPES);
        scheme.scopes.extend(scopes.map(|(name, _)| excerpt(clip(name, 400), 100)));
    }
    scheme
}
