//! How an agent card says that callers sign in, in the shapes of A2A 1.0, 0.3 and before.

use serde_json::Value;

const MAX_SCHEMES: usize = 20;

/// None of its text is safe to show without `text::excerpt`.
#[derive(Clone, Debug)]
pub struct Security<'a> {
    pub schemes: Vec<(&'a str, Scheme<'a>)>,
    /// The names of the schemes that the card or one of its skills demands.
    pub demanded: Vec<&'a str>,
    /// Whether it offers a fuller card, which must be behind sign-in.
    pub has_extended_card: bool,
    /// Where the agent is called.
    pub interfaces: Vec<&'a str>,
    /// Where callers sign in.
    pub sign_in_urls: Vec<&'a str>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scheme<'a> {
    KeyInQuery,
    Basic,
    /// With the names of its flows, and its scopes.
    OAuth(Vec<&'a str>, Vec<&'a str>),
    OpenId,
    /// A token or key in a header, or a client certificate.
    Other,
}

impl<'a> Security<'a> {
    pub fn of(card: &'a Value) -> Self {
        let mut sign_in_urls = Vec::new();
        let declared = members(&card["securitySchemes"]).take(MAX_SCHEMES);
        let mut schemes: Vec<_> =
            declared.map(|(name, it)| (name, Scheme::read(it, &mut sign_in_urls))).collect();
        let early = items(&card["authentication"]["schemes"]).filter_map(Value::as_str);
        let early = early.take(MAX_SCHEMES).filter(|name| !is_any(name, &["none", "public"]));
        schemes.extend(early.map(|name| (name, Scheme::of_http(name))));
        let holders = std::iter::once(card).chain(items(&card["skills"]));
        let demands = holders.flat_map(|it| {
            let current = items(&it["securityRequirements"]).chain(items(&it["security"]));
            current.map(|it| it.get("schemes").filter(|it| it.is_object()).unwrap_or(it))
        });
        let listed =
            items(&card["supportedInterfaces"]).chain(items(&card["additionalInterfaces"]));
        Self {
            schemes,
            demanded: demands.flat_map(members).map(|(name, _)| name).collect(),
            has_extended_card: card["capabilities"]["extendedAgentCard"] == true
                || card["supportsAuthenticatedExtendedCard"] == true,
            interfaces: listed.chain([card]).filter_map(|it| it["url"].as_str()).collect(),
            sign_in_urls,
        }
    }
}

impl<'a> Scheme<'a> {
    fn read(scheme: &'a Value, urls: &mut Vec<&'a str>) -> Self {
        let wrapped = members(scheme).find(|(key, _)| key.ends_with("SecurityScheme"));
        let fields = wrapped.map_or(scheme, |(_, fields)| fields);
        let flows = || members(&fields["flows"]).filter(|(_, flow)| flow.is_object());
        let addresses = flows().flat_map(|(_, flow)| members(flow)).chain(members(fields));
        urls.extend(addresses.filter(|it| it.0.ends_with("Url")).filter_map(|it| it.1.as_str()));
        if fields["flows"].is_object() {
            let scopes = flows().flat_map(|(_, flow)| members(&flow["scopes"]));
            Self::OAuth(flows().map(|it| it.0).collect(), scopes.map(|it| it.0).collect())
        } else if fields["openIdConnectUrl"].is_string() {
            Self::OpenId
        } else if fields["in"] == "query" || fields["location"] == "query" {
            Self::KeyInQuery
        } else {
            Self::of_http(fields["scheme"].as_str().unwrap_or_default())
        }
    }

    fn of_http(name: &str) -> Self {
        if is_any(name, &["basic"]) { Self::Basic } else { Self::Other }
    }
}

/// Whether a scope grants everything. `read:all` and `orders:*` have limits.
pub fn is_wildcard_scope(scope: &str) -> bool {
    is_any(scope, &["*", "*:*", "all", "admin", "root", "full", "full_access", "full-access"])
}

fn is_any(name: &str, names: &[&str]) -> bool {
    names.iter().any(|it| it.eq_ignore_ascii_case(name))
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn members(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}
