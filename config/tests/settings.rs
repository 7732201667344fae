//! Settings that load, and what they then hold.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crawlsight_config::{LogFormat, LogSource, Overrides, Settings, Source, Stance, WebhookFormat};

const CONTRACT: &str = r#"listen = "127.0.0.1:8080"
admin = "127.0.0.1:9464"
data_dir = "data"
threads = 1                             # default: one a core
offline = true
trusted_proxies = ["127.0.0.1/32"]      # whose X-Forwarded-For is believed

[[site]]
name = "shop"
origin = "http://127.0.0.1:3000"
hosts = ["shop.example"]                # omitted: any host
public_url = "https://shop.example"     # optional
key_paths = ["/", "/pricing"]           # default: "/"
policy = { training = "deny", search = "allow", user = "allow" }

[audit]
fetches_per_second = 2
watch_every = "1m"

[grade]
every = "1h"                            # the first runs at start; "never" turns it off

[identity.ranges]
GPTBot = "gptbot.json"                  # a file or URL in the operators' format, replacing the default feed
"#;

const EVERY_KEY: &str = r#"
listen = "None"
admin = "LOCALHOST:0"
data_dir = "/var/lib/crawlsight"
trusted_proxies = ["10.1.2.3", "::1", "192.168.1.7/24"]
client_address_header = "CF-Connecting-IP"
log_format = "JSON"
audit = { fetches_per_second = 0.5, watch_every = "100ms", replay_address = false, max_body = "1.5 mib", queue = 1_000, robots_grace = "0s", findings_expire = "1D 12H" }
grade = { every = "Never", pages = 3, fetches_per_second = 7, in_flight = 2 }
timeouts = { connect = "1s", origin = "2s", client = "3s", stream = "4s", keep_alive = "5s", fetch = "6s", shutdown = "7s" }
store = { keep = "2 weeks" }
webhook = [{ url = "https://hooks.example/a?b", format = "Slack", suspected = false }, { url = "http://hooks.example" }]

[[site]]
origin = "HTTPS://Origin.Example:8443/"
origin_host = "Shop.Internal:8443"
origin_ca = "ca.pem"
hosts = ["*.Shop.Example", "Bücher.example.", "0:0::1", "localhost:8080"]
public_url = "https://shop.example"
key_paths = ["/café menu?q=a b", "//twice", "/a/../b", "/b"]
public_paths = "/blog/*"
edge = { probe = true, token = "0123456789abcdef" }
log = [{ path = "a.log" }, { path = "b.log", written_by = "Edge" }]

[identity]
refresh_every = "1h"
max_age = "2d"
dns = "127.0.0.53"
ranges = { claudebot = ["a.json", "https://feeds.example/b.json"] }
signer = [{ url = "https://signer.example", agent = "chatgpt-user", keys = "keys.json" }]
"#;

fn parse(text: &str, flags: &Overrides) -> Settings {
    Settings::parse(text, Path::new("etc/site.toml"), flags)
        .unwrap_or_else(|error| panic!("{error}"))
}

#[test]
fn the_documented_contract_loads() {
    let settings = parse(CONTRACT, &Overrides::default());
    assert_eq!((settings.threads, settings.offline), (1, true));
    assert_eq!(settings.data_dir, Path::new("etc/data"));
    let site = &settings.sites[0];
    assert_eq!((site.name.as_str(), site.origin.as_str()), ("shop", "http://127.0.0.1:3000/"));
    assert_eq!(site.key_paths, ["/", "/pricing"]);
    assert_eq!(site.policy.site_wide.training, Some(Stance::Deny));
    assert_eq!(settings.grade.every, Some(Duration::from_secs(3600)));
    assert_eq!(settings.identity.ranges["GPTBot"], [Source::File("etc/gptbot.json".into())]);
}

#[test]
fn every_key_of_the_sections_is_read() {
    let settings = parse(EVERY_KEY, &Overrides::default());
    let Settings { audit, grade, timeouts: t, identity, webhooks, .. } = &settings;
    assert_eq!((settings.listen, settings.admin.to_string().as_str()), (None, "127.0.0.1:0"));
    assert_eq!(
        (settings.data_dir.to_str(), settings.log_format),
        (Some("/var/lib/crawlsight"), LogFormat::Json)
    );
    assert_eq!(format!("{:?}", settings.trusted_proxies), "[10.1.2.3/32, ::1/128, 192.168.1.0/24]");
    assert_eq!(settings.client_address_header.as_ref().unwrap(), "cf-connecting-ip");
    assert_eq!(
        (audit.fetches_per_second, audit.replay_address, audit.max_body, audit.queue),
        (0.5, false, 3 << 19, 1000)
    );
    assert_eq!(
        [audit.watch_every, audit.robots_grace, audit.findings_expire].map(|d| d.as_millis()),
        [100, 0, 129_600_000]
    );
    assert_eq!(
        (grade.every, grade.pages, grade.fetches_per_second, grade.in_flight),
        (None, 3, 7.0, 2)
    );
    let timeouts = [t.connect, t.origin, t.client, t.stream, t.keep_alive, t.fetch, t.shutdown];
    assert_eq!(timeouts.map(|d| d.as_secs()), [1, 2, 3, 4, 5, 6, 7]);
    assert_eq!(
        [identity.refresh_every, identity.max_age, settings.store.keep].map(|d| d.as_secs() / 3600),
        [1, 48, 336]
    );
    assert_eq!(identity.dns.unwrap().to_string(), "127.0.0.53:53");
    let feed = Source::Url("https://feeds.example/b.json".parse().unwrap());
    assert_eq!(identity.ranges["ClaudeBot"], [Source::File("etc/a.json".into()), feed]);
    assert_eq!(identity.signers[0].agent.as_deref(), Some("ChatGPT-User"));
    assert_eq!(identity.signers[0].keys, Some(Source::File("etc/keys.json".into())));
    let webhooks: Vec<_> = webhooks.iter().map(|hook| (hook.format, hook.suspected)).collect();
    assert_eq!(webhooks, [(WebhookFormat::Slack, false), (WebhookFormat::Json, true)]);
}

#[test]
fn every_key_of_a_site_is_read() {
    let site = parse(EVERY_KEY, &Overrides::default()).sites.remove(0);
    assert_eq!(
        (site.name.as_str(), site.origin.as_str()),
        ("default", "https://origin.example:8443/")
    );
    assert_eq!(site.origin_host.as_deref(), Some("shop.internal:8443"));
    assert_eq!(site.origin_ca, Some(PathBuf::from("etc/ca.pem")));
    assert_eq!(site.hosts, ["*.shop.example", "xn--bcher-kva.example", "[::1]", "localhost"]);
    assert_eq!(site.first_host(), Some("xn--bcher-kva.example"));
    assert_eq!(site.key_paths, ["/caf%C3%A9%20menu?q=a%20b", "//twice", "/b"]);
    assert_eq!(site.public_paths[0].to_string(), "/blog/*");
    assert_eq!((site.edge.probe, site.edge.token.as_deref()), (true, Some("0123456789abcdef")));
    let logs: Vec<_> =
        site.logs.iter().map(|log| (log.path.to_str().unwrap(), log.written_by)).collect();
    assert_eq!(logs, [("etc/a.log", LogSource::Origin), ("etc/b.log", LogSource::Edge)]);
}

#[test]
fn the_example_loads_with_and_without_its_comments() {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("example.toml");
    let plain = Settings::load(Some(&file), &Overrides::default()).unwrap();
    assert_eq!(plain.sites[0].name, "shop");
    plain.check_files().unwrap();

    let text = std::fs::read_to_string(file).unwrap();
    let is_setting = |line: &&str| line.starts_with('[') || line.contains(" = ");
    let lines: Vec<_> = text
        .lines()
        .map(|line| line.strip_prefix("# ").filter(is_setting).unwrap_or(line))
        .collect();
    let full = parse(&lines.join("\n"), &Overrides::default());
    assert_eq!((full.sites[0].waivers.len(), full.webhooks.len()), (1, 1));
    assert_eq!((full.audit, full.grade), (plain.audit, plain.grade));
}

#[test]
fn the_origin_flag_alone_is_a_site() {
    assert!(Settings::load(None, &Overrides::default()).unwrap().sites.is_empty());
    let flags = Overrides { origin: Some("http://localhost:3000".into()), ..Overrides::default() };
    let settings = Settings::load(None, &flags).unwrap();
    assert_eq!((settings.sites.len(), settings.sites[0].name.as_str()), (1, "default"));
    assert_eq!(settings.sites[0].key_paths, ["/"]);
    assert_eq!(settings.listen.unwrap().to_string(), "127.0.0.1:8080");
    assert_eq!(settings.data_dir, Path::new("data"));
    assert_eq!(parse("[[site]]\nname = 'a'", &flags).sites[0].origin.port(), Some(3000));
}

#[test]
fn flags_win_over_the_file() {
    let flags = Overrides {
        origin: Some("http://127.0.0.1:8080".into()),
        listen: Some("localhost:0".into()),
        admin: Some("127.0.0.1:0".into()),
        data_dir: Some("here".into()),
        offline: true,
        ..Overrides::default()
    };
    let settings = parse(&CONTRACT.replace("offline = true", "offline = false"), &flags);
    assert_eq!((settings.listen.unwrap().port(), settings.admin.port()), (0, 0));
    assert_eq!((settings.data_dir.to_str(), settings.offline), (Some("here"), true));
    assert_eq!(
        (settings.sites[0].name.as_str(), settings.sites[0].origin.port()),
        ("shop", Some(8080))
    );
}

#[test]
fn files_read_alike_however_they_were_saved() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("site.toml");
    let load = |bytes: &[u8]| {
        std::fs::write(&file, bytes).unwrap();
        format!("{:?}", Settings::load(Some(&file), &Overrides::default()).unwrap())
    };
    let clean = load(EVERY_KEY.as_bytes());
    let windows = EVERY_KEY.replace('\n', "\r\n");
    let marked = format!("\u{feff}{windows}");
    assert_eq!(load(windows.as_bytes()), clean);
    assert_eq!(load(marked.as_bytes()), clean);
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let utf16 = |text: &str| text.encode_utf16().flat_map(to_bytes).collect::<Vec<_>>();
        assert_eq!(load(&utf16(&marked)), clean);
        std::fs::write(&file, utf16(&windows)).unwrap();
        let unmarked = Settings::load(Some(&file), &Overrides::default()).unwrap_err();
        assert_eq!(unmarked.suggestion, "save the file as UTF-8");
    }
    assert_eq!(load(&[b"# Latin-1: caf\xe9", EVERY_KEY.as_bytes()].concat()), clean);
}

#[test]
fn named_files_are_checked_at_their_key() {
    let folder = tempfile::tempdir().unwrap();
    let check = |text: &str| {
        Settings::parse(text, &folder.path().join("site.toml"), &Overrides::default())
            .unwrap()
            .check_files()
    };
    let error = check(CONTRACT).unwrap_err();
    assert_eq!((error.line, error.key.as_str()), (Some(24), "identity.ranges.GPTBot"));
    assert!(error.problem.contains("gptbot.json"));
    std::fs::write(folder.path().join("gptbot.json"), "{}").unwrap();
    check(CONTRACT).unwrap();
    check(&format!("{CONTRACT}[[site.log]]\npath = 'not-yet.log'")).unwrap();
    for path in ["no-folder/a.log", "."] {
        assert_eq!(
            check(&format!("{CONTRACT}[[site.log]]\npath = '{path}'")).unwrap_err().line,
            Some(26)
        );
    }
}

#[test]
fn the_closest_host_wins() {
    let hosts =
        ["", "'*.shop.example'", "'www.shop.example', '[::1]', '10.0.0.1'", "'*.eu.shop.example'"];
    let site = |(index, hosts)| {
        format!("[[site]]\nname = 's{index}'\norigin = 'http://o.example'\nhosts = [{hosts}]\n")
    };
    let mut settings =
        parse(&hosts.iter().enumerate().map(site).collect::<String>(), &Overrides::default());
    let expected: [&[&str]; 4] = [
        &[
            "",
            "shop.example",
            "evilshop.example",
            ".shop.example",
            "[::2]:80",
            "éééééééé",
            "www.shop.example.evil",
        ],
        &["a.shop.example", "A.B.Shop.Example.:443", "eu.shop.example"],
        &["WWW.shop.example:8080", "www.shop.example.", "[::1]", "[0:0::1]:8080", "10.0.0.1:80"],
        &["de.eu.shop.example"],
    ];
    for (index, headers) in expected.into_iter().enumerate() {
        for header in headers {
            assert_eq!(settings.site_for_host(header), Some(index), "{header}");
            assert!(settings.sites[index].answers_to(header));
        }
    }
    settings.sites.remove(0);
    assert_eq!(settings.site_for_host("other.example"), None);
    assert!(!settings.sites[0].answers_to("other.example"));
}
