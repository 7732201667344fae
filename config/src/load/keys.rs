//! Every table and key of the settings, each with an example value to suggest.

pub(super) struct Schema {
    /// The dotted name. Empty for the top of the file.
    pub name: &'static str,
    /// Where its keys go, as a message says it.
    pub place: &'static str,
    /// Each key and an example of its value. A table's example is its header.
    pub keys: &'static [(&'static str, &'static str)],
}

impl Schema {
    /// A line that sets `key`, ready to paste.
    pub fn example(&self, key: &str) -> Option<String> {
        let (_, value) = self.keys.iter().find(|(name, _)| *name == key)?;
        let is_header = value.starts_with('[') && !value.contains(['"', '{']);
        Some(if is_header { (*value).to_owned() } else { format!("{key} = {value}") })
    }
}

#[rustfmt::skip]
pub(super) const ALL: [&Schema; 26] = [
    &TOP, &SITE, &POLICY, &PATH_RULE, &WAIVER, &SURFACES, &EDGE, &LOG, &AUDIT, &GRADE, &TIMEOUTS,
    &IDENTITY, &SIGNER, &STORE, &WEBHOOK, &AGENT, &BRAND, &SOURCES, &SOURCE,
    &HEALTH, &TLS, &CERTIFICATE, &LIMITS,
    &ACCESS, &PEERS, &PEER,
];

pub(super) const TOP: Schema = Schema {
    name: "",
    place: "at the top of the file, above the first table",
    keys: &[
        ("listen", r#""127.0.0.1:8080""#),
        ("admin", r#""127.0.0.1:9464""#),
        ("data_dir", r#""data""#),
        ("threads", "2"),
        ("offline", "true"),
        ("trusted_proxies", r#"["10.0.0.0/8"]"#),
        ("client_address_header", r#""CF-Connecting-IP""#),
        ("log_format", r#""json""#),
        ("agent_log", r#""agents.log""#),
        ("pid_file", r#""crawlsight.pid""#),
        ("reload_on_change", "false"),
        ("replica", r#""web-2""#),
        ("grader", r#""web-1""#),
        ("site", "[[site]]"),
        ("audit", "[audit]"),
        ("grade", "[grade]"),
        ("timeouts", "[timeouts]"),
        ("tls", "[tls]"),
        ("limits", "[limits]"),
        ("identity", "[identity]"),
        ("store", "[store]"),
        ("sources", "[sources]"),
        ("access", "[access]"),
        ("peers", "[peers]"),
        ("peer", "[[peer]]"),
        ("webhook", "[[webhook]]"),
        ("agent", "[[agent]]"),
    ],
};

pub(super) const SITE: Schema = Schema {
    name: "site",
    place: "under [[site]]",
    keys: &[
        ("name", r#""shop""#),
        ("origin", r#""http://127.0.0.1:3000""#),
        ("origin_host", r#""shop.internal""#),
        ("origin_ca", r#""ca.pem""#),
        ("origin_protocol", r#""http2""#),
        ("health", "[site.health]"),
        ("hosts", r#"["shop.example", "*.shop.example"]"#),
        ("public_url", r#""https://shop.example""#),
        ("key_paths", r#"["/", "/pricing"]"#),
        ("extra_pages", r#"["/docs/start", "https://docs.shop.example/"]"#),
        ("type", r#""shop""#),
        ("category", r#""retail""#),
        ("surfaces", "[site.surfaces]"),
        ("brand", "[site.brand]"),
        ("public_paths", r#"["/blog/*"]"#),
        ("policy", r#"{ training = "deny", search = "allow", user = "allow" }"#),
        ("waiver", "[[site.waiver]]"),
        ("edge", "[site.edge]"),
        ("log", "[[site.log]]"),
    ],
};

pub(super) const POLICY: Schema = Schema {
    name: "site.policy",
    place: "in the site's policy",
    keys: &[
        ("training", r#""deny""#),
        ("search", r#""allow""#),
        ("user", r#""allow""#),
        ("all", r#""allow""#),
        ("agents", r#"{ GPTBot = "allow" }"#),
        ("paths", r#"[{ path = "/members/*", all = "deny" }]"#),
    ],
};

pub(super) const PATH_RULE: Schema = Schema {
    name: "site.policy.paths",
    place: "in a rule of the policy's paths",
    keys: &[
        ("path", r#""/members/*""#),
        ("training", r#""deny""#),
        ("search", r#""allow""#),
        ("user", r#""allow""#),
        ("all", r#""ignore""#),
        ("agents", r#"{ GPTBot = "allow" }"#),
    ],
};

pub(super) const WAIVER: Schema = Schema {
    name: "site.waiver",
    place: "under [[site.waiver]]",
    keys: &[
        ("check", r#""content-parity""#),
        ("agent", r#""GPTBot""#),
        ("path", r#""/pricing""#),
        ("reason", r#""regional prices, under review""#),
        ("expires", "2030-06-30"),
    ],
};

pub(super) const SURFACES: Schema = Schema {
    name: "site.surfaces",
    place: "under [site.surfaces]",
    keys: &[
        ("api", "true"),
        ("rest", "true"),
        ("graphql", "false"),
        ("mcp_server", "true"),
        ("mcp_app", "false"),
        ("developers", "true"),
        ("sells", "false"),
        ("openapi_url", r#""/v1/openapi.json""#),
        ("graphql_url", r#""https://api.shop.example/graphql""#),
        ("mcp_url", r#""/mcp""#),
        ("ask_nlweb", "true"),
    ],
};

pub(super) const EDGE: Schema = Schema {
    name: "site.edge",
    place: "under [site.edge]",
    keys: &[("probe", "true"), ("token", r#""16-or-more-random-characters""#)],
};

pub(super) const LOG: Schema = Schema {
    name: "site.log",
    place: "under [[site.log]]",
    keys: &[("path", r#""/var/log/nginx/access.log""#), ("written_by", r#""edge""#)],
};

pub(super) const AUDIT: Schema = Schema {
    name: "audit",
    place: "under [audit]",
    keys: &[
        ("fetches_per_second", "2"),
        ("watch_every", r#""1m""#),
        ("replay_address", "false"),
        ("max_body", r#""4MiB""#),
        ("queue", "16384"),
        ("robots_grace", r#""24h""#),
        ("findings_expire", r#""7d""#),
    ],
};

pub(super) const GRADE: Schema = Schema {
    name: "grade",
    place: "under [grade]",
    keys: &[
        ("every", r#""1h""#),
        ("pages", "25"),
        ("time_budget", r#""2m""#),
        ("fetches_per_second", "20"),
        ("in_flight", "4"),
        ("census_hosts", r#""hosts.txt""#),
        ("browser", r#""chromium""#),
    ],
};

pub(super) const TIMEOUTS: Schema = Schema {
    name: "timeouts",
    place: "under [timeouts]",
    keys: &[
        ("connect", r#""5s""#),
        ("origin", r#""60s""#),
        ("client", r#""60s""#),
        ("stream", r#""1h""#),
        ("keep_alive", r#""75s""#),
        ("fetch", r#""15s""#),
        ("shutdown", r#""10s""#),
    ],
};

pub(super) const HEALTH: Schema = Schema {
    name: "site.health",
    place: "under [site.health]",
    keys: &[("path", r#""/healthz""#), ("every", r#""5s""#)],
};

pub(super) const TLS: Schema = Schema {
    name: "tls",
    place: "under [tls]",
    keys: &[("listen", r#""0.0.0.0:8443""#), ("certificate", "[[tls.certificate]]")],
};

pub(super) const CERTIFICATE: Schema = Schema {
    name: "tls.certificate",
    place: "under [[tls.certificate]]",
    keys: &[("chain", r#""fullchain.pem""#), ("key", r#""privkey.pem""#)],
};

pub(super) const LIMITS: Schema = Schema {
    name: "limits",
    place: "under [limits]",
    keys: &[("connections", "10000"), ("request_head", r#""64KiB""#)],
};

pub(super) const IDENTITY: Schema = Schema {
    name: "identity",
    place: "under [identity]",
    keys: &[
        ("ranges", r#"{ GPTBot = "gptbot.json" }"#),
        ("refresh_every", r#""6h""#),
        ("max_age", r#""7d""#),
        ("dns", r#""127.0.0.1:53""#),
        ("signer", "[[identity.signer]]"),
    ],
};

pub(super) const SIGNER: Schema = Schema {
    name: "identity.signer",
    place: "under [[identity.signer]]",
    keys: &[
        ("url", r#""https://agent.example""#),
        ("agent", r#""ChatGPT-Agent""#),
        ("keys", r#""keys.json""#),
    ],
};

pub(super) const STORE: Schema = Schema {
    name: "store",
    place: "under [store]",
    keys: &[("keep", r#""90d""#), ("keep_grades", "2500")],
};

pub(super) const ACCESS: Schema = Schema {
    name: "access",
    place: "under [access]",
    keys: &[
        ("viewer_token_file", r#""viewer.token""#),
        ("admin_token_file", r#""admin.token""#),
        ("hosts", r#"["crawlsight.internal"]"#),
        ("grades_per_hour", "30"),
    ],
};

pub(super) const PEERS: Schema = Schema {
    name: "peers",
    place: "under [peers]",
    keys: &[("every", r#""1d""#), ("fetches_per_second", "1")],
};

pub(super) const PEER: Schema = Schema {
    name: "peer",
    place: "under [[peer]]",
    keys: &[
        ("url", r#""https://rival.example""#),
        ("name", r#""Rival""#),
        ("category", r#""retail""#),
    ],
};

pub(super) const BRAND: Schema = Schema {
    name: "site.brand",
    place: "under [site.brand]",
    keys: &[
        ("domain", r#""shop.example""#),
        ("name", r#""Acme Lamps""#),
        ("aliases", r#"["Acme"]"#),
        ("category", r#""desk lamps""#),
        ("location", r#""Leeds, UK""#),
        ("listings", r#"["https://github.com/acme"]"#),
        ("packages", r#"["npm:@acme/sdk", "pypi:acme"]"#),
    ],
};

pub(super) const SOURCES: Schema = Schema {
    name: "sources",
    place: "under [sources]",
    keys: &[
        ("cache_for", r#""7d""#),
        ("time_budget", r#""3m""#),
        ("contact", r#""web@shop.example""#),
        ("open_pagerank", "[sources.open_pagerank]"),
        ("wikidata", "[sources.wikidata]"),
        ("tranco", "[sources.tranco]"),
        ("wayback", "[sources.wayback]"),
        ("rdap", "[sources.rdap]"),
        ("recall", "[sources.recall]"),
        ("discovery", "[sources.discovery]"),
        ("searxng", "[sources.searxng]"),
        ("brave", "[sources.brave]"),
        ("mcp_registry", "[sources.mcp_registry]"),
        ("npm", "[sources.npm]"),
        ("pypi", "[sources.pypi]"),
        ("crates", "[sources.crates]"),
        ("rubygems", "[sources.rubygems]"),
        ("github", "[sources.github]"),
        ("skills_sh", "[sources.skills_sh]"),
        ("chatgpt_apps", "[sources.chatgpt_apps]"),
    ],
};

pub(super) const SOURCE: Schema = Schema {
    name: "sources.NAME",
    place: "under one source's table, such as [sources.tranco]",
    keys: &[
        ("url", r#""http://127.0.0.1:8081/v1""#),
        ("key_env", r#""SOURCE_KEY""#),
        ("key_file", r#""source.key""#),
        ("per_minute", "60"),
        ("max_calls", "10"),
        ("timeout", r#""30s""#),
        ("model", r#""gpt-4o-mini""#),
        ("list", r#""top-1m.csv.zip""#),
    ],
};

pub(super) const WEBHOOK: Schema = Schema {
    name: "webhook",
    place: "under [[webhook]]",
    keys: &[
        ("url", r#""https://hooks.example/crawlsight""#),
        ("format", r#""slack""#),
        ("suspected", "false"),
    ],
};

pub(super) const AGENT: Schema = Schema {
    name: "agent",
    place: "under [[agent]]",
    keys: &[
        ("token", r#""ExampleBot""#),
        ("operator", r#""Example Inc.""#),
        ("purpose", r#""search""#),
        ("obeys", r#""yes""#),
        ("robots_only", "false"),
        ("major", "true"),
        ("probe", "false"),
        ("user_agent", r#""Mozilla/5.0 (compatible; ExampleBot/1.0)""#),
        ("robots_fallback", r#""Googlebot""#),
        ("feeds", r#"["https://agent.example/addresses.json"]"#),
        ("reverse_dns", r#"[".crawl.agent.example"]"#),
        ("signer", r#""https://agent.example""#),
        ("aliases", r#"["Example-Crawler"]"#),
        ("common_word", "true"),
        ("on_users_machine", "true"),
    ],
};

#[cfg(test)]
mod tests {
    use super::ALL;

    /// With one of each table that can be listed.
    const LISTS: &str = r#"
        webhook = [{ url = "https://hooks.example/s3cret" }]
        peer = [{ url = "https://rival.example" }]
        identity.signer = [{ url = "https://agent.example", keys = "https://agent.example/k?s3cret" }]
        tls = { listen = "127.0.0.1:8443", certificate = [{ chain = "a.pem", key = "a.key" }] }
        sources.tranco = {}
        [[site]]
        origin = "http://127.0.0.1:3000"
        policy.paths = [{ path = "/a", all = "deny" }]
        waiver = [{ check = "indexable", reason = "meant", expires = 2999-01-01 }]
        edge.token = "s3cret-s3cret-s3cret"
        log = [{ path = "access.log" }]
    "#;

    #[test]
    fn the_settings_in_force_show_every_key_and_no_secret() {
        let settings = crate::Settings::parse(LISTS, "a.toml".as_ref(), &Default::default());
        let shown = settings.unwrap().in_force();
        assert!(!shown.to_string().contains("s3cret"), "{shown:#}");
        for schema in ALL.iter().filter(|schema| schema.name != "agent") {
            let name = schema.name.replace("NAME", "tranco");
            let steps = name.split('.').filter(|step| !step.is_empty());
            let table =
                steps.fold(&shown, |table, step| table[step].get(0).unwrap_or(&table[step]));
            for (key, _) in schema.keys {
                assert!(table.get(key).is_some(), "in_force.rs lacks {} {key}", schema.name);
            }
        }
    }

    /// Each table has a section of the page, headed by its name, with a row for each key.
    #[test]
    fn the_docs_name_every_key_and_no_other() {
        let page =
            std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/settings.md"))
                .unwrap();
        for schema in ALL {
            let is_heading = |line: &str| match schema.name {
                "" => line == "Top level",
                name => line.trim_matches(['`', '[', ']']) == name,
            };
            let section =
                page.split("\n## ").find(|section| section.lines().next().is_some_and(is_heading));
            let section = section.unwrap_or_else(|| panic!("no section for {:?}", schema.name));
            let rows: Vec<_> = section
                .lines()
                .filter_map(|line| line.strip_prefix("| `")?.split('`').next())
                .collect();
            let keys: Vec<_> = schema.keys.iter().map(|(key, _)| *key).collect();
            assert_eq!(rows, keys, "the rows of {:?}", schema.name);
        }
    }
}
