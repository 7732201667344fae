//! The settings of TLS, limits and an origin's servers.

// A helper that fails is a test that fails.
#![allow(clippy::unwrap_used)]

use std::path::Path;

use crawlsight_config::{Overrides, Settings, SettingsError};

const TWO: &str =
    "[[site]]\norigin = ['http://10.0.0.1:81', 'http://app:82']\norigin_protocol = 'HTTP2'\n";

fn parse(text: &str, flags: &Overrides) -> Result<Settings, SettingsError> {
    Settings::parse(text, Path::new("etc/site.toml"), flags)
}

#[test]
fn the_origin_flag_stands_in_for_every_server() {
    let servers = |flags: &Overrides| {
        let settings = parse(TWO, flags).unwrap();
        let upstream = settings.upstream(&settings.sites[0]);
        assert_eq!(upstream.origins[0], settings.sites[0].origin);
        (upstream.origins.len(), upstream.uses_http2)
    };
    assert_eq!(servers(&Overrides::default()), (2, true));
    let flags = Overrides { origin: Some("http://10.0.0.1:81".into()), ..Overrides::default() };
    assert_eq!(servers(&flags), (1, false));
}

#[test]
fn a_certificates_key_is_in_its_own_file_unless_another_is_named() {
    let text =
        "[tls]\nlisten = '[::]:443'\ncertificate = [{ chain = 'a' }, { chain = 'b', key = 'k' }]";
    let certificates = parse(text, &Overrides::default()).unwrap().tls.unwrap().certificates;
    let keys: Vec<_> = certificates.iter().map(|files| files.key.as_path()).collect();
    assert_eq!(keys, ["etc/a", "etc/k"].map(Path::new));
}

#[test]
fn mistakes_name_their_key() {
    let tls = |listen| format!("[tls]\nlisten = '{listen}'\ncertificate = [{{ chain = 'a' }}]\n");
    let cases = [
        ("[[site]]\norigin = []".to_owned(), "site.origin: is empty"),
        ("[[site]]\norigin = ['http://a', 'https://b']".into(), "site.origin: mixes"),
        ("[[site]]\norigin = ['http://a', 'http://A:80']".into(), "site.origin: has the same"),
        ("[[site]]\norigin = ['http://a', 'http://localhost:8080']".into(), "own listener"),
        (TWO.replace("HTTP2", "h3"), "site.origin_protocol"),
        (format!("{TWO}health = {{ path = 'healthz' }}"), "site.health.path"),
        ("[tls]\nlisten = '0.0.0.0:443'".into(), "tls.certificate: is missing"),
        ("[tls]\nlisten = '0.0.0.0:443'\ncertificate = []".into(), "tls.certificate: is empty"),
        (tls("0.0.0.0:8080"), "clash"),
        (tls("0.0.0.0:443") + "[[site]]\norigin = 'https://localhost'", "own listener (tls.listen"),
        ("[[tls.certificate]]\nchain = 'a'".into(), "tls.listen: is missing"),
        ("ingest = '127.0.0.1:9464'".into(), "clash"),
        (format!("{TWO}ingest.token_file = 'a'"), "site.ingest: no listener"),
        (format!("ingest = '127.0.0.1:1'\n{TWO}ingest = {{}}"), "token_file: is missing"),
        ("proxy_protocol = true".into(), "trusted_proxies"),
        ("[limits]\nconnections = 0".into(), "limits.connections"),
        ("[limits]\nrequest_head = '1MiB'".into(), "limits.request_head"),
    ];
    for (text, words) in cases {
        let error = parse(&text, &Overrides::default()).unwrap_err().to_string();
        assert!(error.contains(words), "{text}: {error}");
    }
}
