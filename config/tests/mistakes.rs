//! Each mistake is refused with its line, its key and a suggestion.

use std::path::Path;

use crawlsight_config::{Overrides, Settings, SettingsError};

/// The text, and the line, key and part of the suggestion that it is refused with.
type Case = (&'static str, usize, &'static str, &'static str);

const SITE: &str = "[[site]]\nname = 'shop'\norigin = 'http://127.0.0.1:3000'\n";

fn refusal(text: &str, flags: &Overrides) -> SettingsError {
    Settings::parse(text, Path::new("site.toml"), flags)
        .err()
        .unwrap_or_else(|| panic!("loaded: {text}"))
}

/// Lines count from the end of `preamble`.
fn assert_refused(preamble: &str, cases: &[Case]) {
    for newline in ["\n", "\r\n"] {
        let wrong = cases.iter().filter_map(|(text, line, key, suggestion)| {
            let error = refusal(
                &format!("\u{feff}{preamble}{text}\n").replace('\n', newline),
                &Overrides::default(),
            );
            let start = format!("site.toml:{}: {key}: ", line + preamble.lines().count());
            let right =
                error.to_string().starts_with(&start) && error.suggestion.contains(suggestion);
            (!right).then(|| format!("{text:?} gave {error}"))
        });
        assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
    }
}

#[test]
fn syntax() {
    assert_refused(
        "# settings\n",
        &[
            ("listen = 127.0.0.1:8080", 1, "listen", "listen = \"127.0.0.1:8080\""),
            ("listen: \"127.0.0.1:8080\"", 1, "listen", "listen = "),
            ("threads\u{a0}= 1", 1, "threads", "U+00A0"),
            ("threads = 1\roffline = true", 1, "threads", "line endings"),
            ("offline = True", 1, "offline", "offline = true"),
            ("log_format = “json”", 1, "log_format", "straight quotes"),
            ("data_dir = \"C:\\data\"", 1, "data_dir", "single quotes"),
            ("threads = 1\nthreads = 2", 2, "threads", "once"),
            ("[audit]\n[grade]\n[audit]", 3, "audit", "once"),
            ("[audit]\nwatch_every = 1m", 2, "audit.watch_every", "\"1m\""),
            (
                "threads = 1\ntrusted_proxies = ['::1'\n[audit]",
                3,
                "trusted_proxies",
                "trusted_proxies = [",
            ),
            ("[[site]\nname = 'a'", 1, "site", "[[site]]"),
            ("[[site]]\nname = \"shop\norigin = 'x'", 2, "site.name", "name = \"shop\""),
            ("[[site]]\nhosts = [\n  'a'\n  'b',\n]", 4, "site.hosts", "hosts = ["),
            ("[[site]]\nhosts = ['a'\nname = 'b'", 3, "site.hosts", "hosts = ["),
            ("[[site]]\nhosts = [\n  shop.example,\n]", 3, "site.hosts", "hosts = ["),
        ],
    );
}

#[test]
fn unknown_and_misplaced_keys() {
    assert_refused(
        "",
        &[
            ("lisen = 'none'", 1, "lisen", "`listen`"),
            ("Listen = 'none'", 1, "Listen", "`listen`"),
            ("data-dir = 'x'", 1, "data-dir", "`data_dir`"),
            ("\n[[sites]]", 2, "sites", "`site`"),
            ("origin = 'http://a'", 1, "origin", "under [[site]]"),
            ("orgin = 'http://a'", 1, "orgin", "`origin`, which belongs under [[site]]"),
            ("zzz = 1\naaa = 1", 1, "zzz", "listen, admin"),
            ("[audit]\nwatch = '1m'", 2, "audit.watch", "`watch_every`"),
            ("[audit]\npages = 1", 2, "audit.pages", "under [grade]"),
            ("[[site]]\noffline = true", 2, "site.offline", "top of the file"),
            ("[[site]]\ntraining = 'deny'", 2, "site.training", "policy"),
            ("[site]\nname = 'a'", 1, "site", "[[site]]"),
            ("[[audit]]", 1, "audit", "[audit]"),
            ("[identity.ranges]\nmax_age = '1d'", 2, "identity.ranges.max_age", "under [identity]"),
        ],
    );
}

#[test]
fn bad_values() {
    assert_refused(
        "",
        &[
            ("listen = 8080", 1, "listen", "\"127.0.0.1:8080\""),
            ("listen = ':9000'", 1, "listen", "\"127.0.0.1:9000\""),
            ("listen = '127.0.0.1:99999'", 1, "listen", "127.0.0.1:8080"),
            ("admin = 'none'", 1, "admin", "127.0.0.1:9464"),
            ("listen = '0.0.0.0:9464'", 1, "listen", "own port"),
            ("listen = 'localhost:1'\nadmin = '127.0.0.1:1'", 2, "admin", "own port"),
            ("threads = 0", 1, "threads", "threads = 2"),
            ("threads = -1", 1, "threads", "threads = 2"),
            ("offline = 'yes'", 1, "offline", "offline = true"),
            ("data_dir = ''", 1, "data_dir", "\"data\""),
            ("data_dir = \"C:\\temp\"", 1, "data_dir", "single quotes"),
            ("trusted_proxies = [\n'::1',\n'10.0.0.0/33',\n]", 3, "trusted_proxies", "10.0.0.0/8"),
            ("client_address_header = 'Real IP'", 1, "client_address_header", "CF-Connecting-IP"),
            ("log_format = 'jsno'", 1, "log_format", "\"json\""),
            ("[audit]\nfetches_per_second = 0", 2, "audit.fetches_per_second", "= 2"),
            ("[audit]\nfetches_per_second = nan", 2, "audit.fetches_per_second", "= 2"),
            ("[grade]\nfetches_per_second = inf", 2, "grade.fetches_per_second", "= 20"),
            ("[audit]\nwatch_every = 60", 2, "audit.watch_every", "\"1m\""),
            ("[audit]\nwatch_every = '99ms'", 2, "audit.watch_every", "\"1m\""),
            ("[audit]\nwatch_every = '5M'", 2, "audit.watch_every", "m for minutes"),
            ("[audit]\nfindings_expire = '999999y'", 2, "audit.findings_expire", "\"7d\""),
            ("[audit]\nmax_body = '4 pages'", 2, "audit.max_body", "4MiB"),
            ("[audit]\nmax_body = 4", 2, "audit.max_body", "4MiB"),
            ("[grade]\nevery = 'off'", 2, "grade.every", "\"never\""),
            ("timeouts.connect = '0s'", 1, "timeouts.connect", "\"5s\""),
            ("[identity]\nrefresh_every = '8d'", 2, "identity.refresh_every", "max_age"),
            ("[identity]\ndns = 'resolver'", 2, "identity.dns", "127.0.0.1:53"),
            ("[identity.ranges]\nGTPBot = 'a.json'", 2, "identity.ranges.GTPBot", "\"GPTBot\""),
            ("[identity.ranges]\nGPTBot = 'a'\ngptbot = 'b'", 3, "identity.ranges.gptbot", "once"),
            ("[identity.ranges]\nGPTBot = 'ftp://a/b'", 2, "identity.ranges.GPTBot", "gptbot.json"),
            ("[[identity.signer]]\nagent = 'GPTBot'", 1, "identity.signer.url", "url = "),
            ("[[webhook]]\nurl = 'hooks.example/secret'", 2, "webhook.url", "https://"),
        ],
    );
}

#[test]
fn bad_origins() {
    assert_refused(
        "[[site]]\n",
        &[
            ("name = 'a'", 0, "site.origin", "origin = "),
            ("origin = 'localhost:3000'", 1, "site.origin", "\"http://localhost:3000\""),
            ("origin = 'http://a.example/app'", 1, "site.origin", "\"http://a.example\""),
            ("origin = 'http://a.example?x'", 1, "site.origin", "\"http://a.example\""),
            ("origin = 'http://me:pw@a.example:81'", 1, "site.origin", "\"http://a.example:81\""),
            ("origin = 'ftp://a.example'", 1, "site.origin", "http://"),
            ("origin = 'http://localhost:8080'", 1, "site.origin", "--listen"),
            ("origin = 'http://127.0.0.1:9464'", 1, "site.origin", "--admin"),
            ("name = 'my shop'", 1, "site.name", "\"shop\""),
        ],
    );
}

#[test]
fn bad_sites() {
    assert_refused(
        SITE,
        &[
            ("[[site]]\nname = 'Shop'", 2, "site.name", "own name"),
            ("[[site]]\nname = 'b'\norigin = 'http://b'", 1, "site.hosts", "hosts = "),
            (
                "hosts = 'a.example'\n[[site]]\nname = 'b'\norigin = 'http://b'\nhosts = ['A.example.']",
                5,
                "site.hosts",
                "once",
            ),
            ("hosts = ['https://a.example/']", 1, "site.hosts", "\"a.example\""),
            ("hosts = ['a.example, b.example']", 1, "site.hosts", "hosts = "),
            ("hosts = ['a.*.example']", 1, "site.hosts", "*.shop.example"),
            ("hosts = ['*']", 1, "site.hosts", "leave"),
            ("origin_ca = 'ca.pem'", 1, "site.origin_ca", "https://"),
            ("key_paths = [\n'/',\n'pricing']", 3, "site.key_paths", "\"/pricing\""),
            ("key_paths = ['https://a.example/b?c']", 1, "site.key_paths", "\"/b?c\""),
            ("key_paths = ['/a#b']", 1, "site.key_paths", "\"/a\""),
            ("key_paths = ['/blog/*']", 1, "site.key_paths", "public_paths"),
            ("key_paths = []", 1, "site.key_paths", "/pricing"),
            ("public_paths = ['blog/*']", 1, "site.public_paths", "\"/blog/*\""),
            ("edge.probe = true", 1, "site.edge.probe", "public_url"),
            (
                "public_url = 'https://a.example'\n[site.edge]\nprobe = true",
                2,
                "site.edge.token",
                "token = ",
            ),
            ("edge.token = 'short'", 1, "site.edge.token", "openssl"),
            ("[[site.log]]\npath = 'a'\n[[site.log]]\npath = 'a'", 4, "site.log.path", "once"),
        ],
    );
    let paths: Vec<_> = (0..51).map(|page| format!("/{page}")).collect();
    assert_eq!(
        refusal(&format!("{SITE}key_paths = {paths:?}"), &Overrides::default()).suggestion,
        "keep at most 50"
    );
}

#[test]
fn bad_surfaces() {
    assert_refused(
        &format!("{SITE}[site.surfaces]\n"),
        &[
            ("graphgl = true", 1, "site.surfaces.graphgl", "graphql"),
            ("sells = 'yes'", 1, "site.surfaces.sells", "sells = false"),
            ("mcp_url = 'mcp'", 1, "site.surfaces.mcp_url", "\"/mcp\""),
            ("mcp_url = 'https://me:pw@shop.example'", 1, "site.surfaces.mcp_url", "for example"),
            ("api = false\nopenapi_url = '/spec'", 2, "site.surfaces.openapi_url", "remove one"),
            ("mcp_app = true\nmcp_server = false", 1, "site.surfaces.mcp_app", "remove one"),
        ],
    );
}

#[test]
fn bad_policies_and_waivers() {
    assert_refused(
        SITE,
        &[
            ("policy = 'deny'", 1, "site.policy", "{ training = "),
            ("policy = { trainig = 'deny' }", 1, "site.policy.trainig", "`training`"),
            ("policy = { training = 'denny' }", 1, "site.policy.training", "\"deny\""),
            // The nearest word is the opposite of what is meant.
            ("policy = { search = 'disallow' }", 1, "site.policy.search", "\"deny\""),
            ("policy = { search = 'Block' }", 1, "site.policy.search", "\"deny\""),
            ("policy = { gptbot = 'deny' }", 1, "site.policy.gptbot", "agents = { \"GPTBot\""),
            (
                "[site.policy.agents]\nClaudBot = 'deny'",
                2,
                "site.policy.agents.ClaudBot",
                "\"ClaudeBot\"",
            ),
            (
                "[site.policy.agents]\nbigsur.ai = 'deny'",
                2,
                "site.policy.agents.bigsur",
                "in quotes",
            ),
            ("policy.paths = [{ all = 'deny' }]", 1, "site.policy.paths.path", "path = "),
            ("policy.paths = [{ path = '/a' }]", 1, "site.policy.paths.path", "add a stance"),
            (
                "policy.paths = [\n{ path = '/a', all = 'deny' },\n{ path = '/%61', user = 'deny' }]",
                3,
                "site.policy.paths.path",
                "merge",
            ),
            ("[[site.waiver]]\ncheck = 'agent_access'", 2, "site.waiver.check", "\"agent-access\""),
            (
                "[[site.waiver]]\ncheck = 'indexable'\nexpires = 2030-01-01",
                1,
                "site.waiver.reason",
                "reason = ",
            ),
            (
                "[[site.waiver]]\ncheck = 'indexable'\nreason = 'r'",
                1,
                "site.waiver.expires",
                "expires = ",
            ),
            (
                "[[site.waiver]]\ncheck = 'indexable'\nreason = 'r'\nexpires = '01/02/2030'",
                4,
                "site.waiver.expires",
                "2030-06-30",
            ),
            (
                "[[site.waiver]]\ncheck = 'indexable'\nreason = 'r'\nexpires = 12:00:00",
                4,
                "site.waiver.expires",
                "2030-06-30",
            ),
        ],
    );
}

#[test]
fn bad_agents() {
    assert_refused(
        "[[agent]]\n",
        &[
            ("token = 'All'", 1, "agent.token", "ExampleBot"),
            ("token = 'a\"b{c}'", 1, "agent.token", "ExampleBot"),
            ("token = 'Mozilla'", 1, "agent.token", "ExampleBot"),
            ("token = 'NewBot'", 0, "agent.purpose", "purpose = "),
            ("token = 'GPTBot'\n[[agent]]\ntoken = 'gptbot'", 3, "agent.token", "merge"),
            (
                "token = 'NewBot'\npurpose = 'user'\nprobe = true",
                0,
                "agent.user_agent",
                "user_agent = ",
            ),
            ("token = 'Google-Extended'\nprobe = true", 2, "agent.probe", "probe = false"),
            ("token = 'GPTBot'\nuser_agent = 'curl/8'", 2, "agent.user_agent", "GPTBot/1.0"),
            (
                "token = 'GPTBot'\nuser_agent = \"GPTBot\\nX: y\"",
                2,
                "agent.user_agent",
                "ExampleBot",
            ),
            (
                "token = 'GPTBot'\nrobots_fallback = 'Goglebot'",
                2,
                "agent.robots_fallback",
                "\"Googlebot\"",
            ),
            ("token = 'GPTBot'\nreverse_dns = ['.com']", 2, "agent.reverse_dns", ".crawl."),
        ],
    );
    let many = (0..257)
        .map(|n| format!("[[agent]]\ntoken = 'bot{n}'\npurpose = 'user'\n"))
        .collect::<String>();
    assert_eq!(refusal(&many, &Overrides::default()).suggestion, "keep at most 256");
}

#[test]
fn a_flags_mistake_names_the_flag() {
    let origin = |url: &str| Overrides { origin: Some(url.into()), ..Overrides::default() };
    let listen = |address: &str| Overrides { listen: Some(address.into()), ..Overrides::default() };
    let cases = [
        ("", origin("shop.example"), "--origin: has no scheme; write \"http://shop.example\""),
        (
            "",
            origin("http://127.0.0.1:8080"),
            "--origin: the origin http://127.0.0.1:8080 is crawlsight's own",
        ),
        ("[[site]]\n[[site]]", origin("http://a.example"), "--origin: site.toml has 2 sites"),
        (
            "",
            listen("9000"),
            "--listen: \"9000\" is not an IP address and a port; write \"127.0.0.1:9000\"",
        ),
        ("", listen("127.0.0.1:9464"), "--listen: the proxy listener"),
        (SITE, listen("[::]:3000"), "--listen: the origin"),
        ("", Overrides { admin: Some(String::new()), ..Overrides::default() }, "--admin: "),
        ("", Overrides { data_dir: Some("".into()), ..Overrides::default() }, "--data-dir: "),
    ];
    for (text, flags, start) in cases {
        let message = refusal(text, &flags).to_string();
        assert!(message.starts_with(start), "{message}");
    }
}

#[test]
fn messages_hold_no_secret() {
    for text in [
        "[[site]]\norigin = 'http://me:s3cret@a.example'",
        "[[site]]\norigin = 'me:s3cret@a.example'",
        "[[site]]\norigin = 'http://a.example'\nedge.token = 's3cret'",
        "[[webhook]]\nurl = 'hooks.example/s3cret'",
        "[[webhook]]\nurl = https://hooks.example/s3cret",
    ] {
        let message = refusal(text, &Overrides::default()).to_string();
        assert!(!message.contains("s3cret"), "{message}");
    }
}

#[test]
fn a_file_that_cannot_be_read_is_named() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("huge.toml"), vec![b'\n'; 2 << 20]).unwrap();
    for name in ["missing.toml", "huge.toml", ""] {
        let file = folder.path().join(name);
        let message = Settings::load(Some(&file), &Overrides::default()).unwrap_err().to_string();
        assert!(message.starts_with(&format!("{}: ", file.display())), "{message}");
    }
}

#[test]
fn a_key_in_the_wrong_place_is_refused_and_not_quoted() {
    for (lines, key) in [
        ("[sources.tranco]\nkey = 'sk_pasted'", "sources.tranco.key"),
        ("[sources.tranco]\nkey_env = 'sk_pasted'", "sources.tranco.key_env"),
        ("[sources.tranco]\nurl = 'https://a.example/?key=sk_pasted'", "sources.tranco.url"),
        ("[sources.tranco]\nurl = 'https://sk_pasted@a.example/'", "sources.tranco.url"),
        ("[sources.tranco]\nkey_env = 'A'\nkey_file = 'sk_pasted'", "sources.tranco.key_file"),
        ("[sources.tranco]\nmodel = 'sk_pasted'", "sources.tranco.model"),
        ("[sources.open_pagerank]", "sources.open_pagerank.key_env"),
        (
            "[[site]]\norigin = 'http://a'\nbrand.listings = ['https://sk_pasted@a.example/']",
            "site.brand.listings",
        ),
        ("[[site]]\norigin = 'http://a'\nbrand.packages = ['pasted']", "site.brand.packages"),
        ("[sources.brave]", "sources.brave.key_env"),
        ("[sources.searxng]", "sources.searxng.url"),
        ("[sources.npm]", "sources.npm.url"),
        ("[sources.pypi]", "sources.pypi.url"),
        ("[sources.crates]", "sources.crates.url"),
        ("[sources.rubygems]", "sources.rubygems.url"),
        ("[sources.recall]\nmodel = 'small'", "sources.recall.url"),
        ("[sources.recall]\nurl = 'http://127.0.0.1:1'", "sources.recall.model"),
    ] {
        let parsed =
            crawlsight_config::Settings::parse(lines, "a.toml".as_ref(), &Default::default());
        let message = parsed.unwrap_err().to_string();
        assert!(message.contains(&format!(" {key}: ")) && !message.contains("pasted"), "{message}");
    }
}
