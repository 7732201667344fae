//! `[site.surfaces]`: what the site offers beyond its pages.

use crate::reader::{Loaded, Mistake, Table, hide_query, table, values};

table! {
    /// What is not said here is detected.
    #[derive(Clone, Debug)]
    pub struct Surfaces: Default in "[site.surfaces]", then check_implied {
        /// Whether the site has an API of either kind. `false` holds for `rest` and `graphql` too.
        #[key(unset = "detected", example = true)]
        api: Option<bool> => |it| it.boolean(),
        /// Whether it has a REST API.
        #[key(unset = "detected", example = true)]
        rest: Option<bool> => |it| it.boolean(),
        /// Whether it has a GraphQL API.
        #[key(unset = "detected", example = false)]
        graphql: Option<bool> => |it| it.boolean(),
        /// Whether it has an MCP server. `false` holds for `mcp_app` too.
        #[key(unset = "detected", example = true)]
        mcp_server: Option<bool> => |it| it.boolean(),
        /// Whether that server offers an MCP App.
        #[key(unset = "detected", example = false)]
        mcp_app: Option<bool> => |it| it.boolean(),
        /// Whether it serves developers.
        #[key(unset = "detected", example = true)]
        developers: Option<bool> => |it| it.boolean(),
        /// Whether it sells something.
        #[key(
            unset = r#"`true` if `type` is `"shop"` or `"dealer"`, else detected"#,
            example = false
        )]
        sells: Option<bool> => |it| it.boolean(),
        /// The OpenAPI description.
        #[key(unset = "looked for", example = "/v1/openapi.json", show = hide_query)]
        pub openapi_url: Option<String> => |it| it.parsed(address),
        /// The GraphQL endpoint, or an SDL file.
        #[key(
            unset = "looked for",
            example = "https://api.shop.example/graphql",
            show = hide_query
        )]
        pub graphql_url: Option<String> => |it| it.parsed(address),
        /// The MCP endpoint.
        #[key(unset = "looked for", example = "/mcp", show = hide_query)]
        pub mcp_url: Option<String> => |it| it.parsed(address),
        /// Put a question to NLWeb's `/ask`. Each one can cost you a call to a language model.
        #[key(example = true)]
        pub ask_nlweb: bool = false => |it| it.boolean(),
    } derived {
        /// Some of [`Surfaces::NAMES`], each with whether the site has it.
        pub stated: Vec<(&'static str, bool)> = Self::NAMES
            .into_iter()
            .zip([api, rest, graphql, mcp_server, mcp_app, developers, sells])
            .filter_map(|(name, has)| Some((name, has?)))
            .collect(),
    }
}

impl Surfaces {
    pub const NAMES: [&str; 7] =
        ["api", "rest", "graphql", "mcp_server", "mcp_app", "developers", "sells"];
}

/// Each key whose `true` contradicts another's `false`.
const IMPLIED: [(&str, &str); 8] = [
    ("rest", "api"),
    ("graphql", "api"),
    ("mcp_app", "mcp_server"),
    ("openapi_url", "rest"),
    ("openapi_url", "api"),
    ("graphql_url", "graphql"),
    ("graphql_url", "api"),
    ("mcp_url", "mcp_server"),
];

fn check_implied(surfaces: &mut Surfaces, table: &Table) -> Loaded<()> {
    let is_denied = |key| surfaces.stated.contains(&(key, false));
    for (part, whole) in IMPLIED {
        if let Some(node) = table.get(part).filter(|_| !is_denied(part) && is_denied(whole)) {
            return Err(node.error(format!("contradicts {whole} = false"), "remove one of them"));
        }
    }
    Ok(())
}

fn address(text: &str) -> Result<String, Mistake> {
    if !text.contains("://") {
        return values::key_path(text);
    }
    let url = values::http_url(text)?;
    match url.username().is_empty() && url.password().is_none() {
        true => Ok(url.into()),
        false => Err(Mistake::new("has credentials, and a grade never signs in")),
    }
}
