//! `docs/metrics.md`, from the registry of a running server.

use std::collections::BTreeMap;
use std::net::TcpListener;

use crawlsight_config::Settings;
use prometheus::core::Collector;
use prometheus::proto::MetricFamily;

use super::Server;
use crate::util::logging;
use crate::util::reference::{assert_current, codes, table};

/// Each with the starts of its metrics' names. A metric goes to the first that fits.
const SECTIONS: [(&str, &[&str]); 4] = [
    ("Agents", &["agent_requests", "agent_last", "agent_policy", "agent_robots", "probes"]),
    ("Traffic", &["agent_", "proxy_first_byte", "proxy_response", "referrals"]),
    (
        "Findings and grades",
        &["findings", "incidents", "live", "check", "grade_", "grades", "deploy"],
    ),
    ("The monitor itself", &[""]),
];

#[test]
fn the_metric_reference_is_current() {
    let mut rows = declared();
    let mut page = String::new();
    for (title, starts) in SECTIONS {
        let own = rows.extract_if(.., |name, _| starts.iter().any(|it| name.starts_with(it)));
        let own = table(["Metric", "Type", "Labels", "Meaning"], own.map(|(_, row)| row));
        page += &format!("\n## {title}\n{own}");
    }
    assert_current("metrics.md", &page);
}

/// By name, without `crawlsight_`. A log and a feed each add their families.
fn declared() -> BTreeMap<String, [String; 4]> {
    pingora::tls::install_default_crypto_provider();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("token"), "a-token-of-some-length").unwrap();
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = silent.local_addr().unwrap();
    let text = format!(
        "listen = '127.0.0.1:0'\nadmin = '127.0.0.1:0'\ningest = '127.0.0.1:0'\n\
         data_dir = 'data'\noffline = true\ngrade.every = 'never'\n\
         identity.ranges.GPTBot = 'http://{origin}/feed'\n\
         [[site]]\norigin = 'http://{origin}'\ningest.token_file = 'token'"
    );
    let settings = Settings::parse(&text, &folder.path().join("a.toml"), &Default::default());
    let server = Server::start(settings.unwrap()).map_err(|failure| failure.message).unwrap();
    let components = server.components();
    (components.admin.scrape)().unwrap();

    let mut families = components.services.metrics.families();
    let dropped = logging::DROPPED.as_ref().unwrap().collect();
    for family in components.services.identities.metrics.gather().into_iter().chain(dropped) {
        let labels = family.get_metric()[0].get_label().iter().map(|it| it.name().to_owned());
        families.push((family.clone(), labels.collect()));
    }
    drop(components);
    server.stop();
    families.into_iter().map(|(family, labels)| row(&family, &labels)).collect()
}

fn row(family: &MetricFamily, labels: &[String]) -> (String, [String; 4]) {
    let kind = format!("{:?}", family.get_field_type()).to_lowercase();
    let name = family.name().trim_start_matches("crawlsight_").to_owned();
    (name, [format!("`{}`", family.name()), kind, codes(labels), family.help().to_owned()])
}
