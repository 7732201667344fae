//! A list of the hosts that sell to agents.

use std::collections::HashSet;

use serde_json::Value;
use url::Url;

use crate::http::sniff::{self, Shape};
use crate::text;

/// The members of a JSON entry that name its site.
const HOST_KEYS: [&str; 6] = ["host", "hostname", "domain", "site", "origin", "url"];

#[derive(Clone, Debug)]
pub struct HostList(HashSet<String>);

impl HostList {
    /// Reads one host or URL a line, or JSON. An error is a clause about the file.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = text::decode_file(bytes);
        let text = text.trim_start_matches('\u{feff}');
        let mut list = Self(HashSet::new());
        match sniff::shape(text) {
            Shape::Json => {
                let json =
                    serde_json::from_str(text).map_err(|why| format!("it is not JSON: {why}"))?;
                list.add_json(&json, false);
            }
            Shape::Text => text::lines(text).for_each(|line| list.add_line(line)),
            _ => return Err("it is markup, not a list of hosts".into()),
        }
        if list.0.is_empty() { Err("it names no host".into()) } else { Ok(list) }
    }

    /// `www.`, letter case and a trailing dot make no difference. A subdomain is another host.
    pub fn lists(&self, host: &str) -> bool {
        bare_host(host).is_some_and(|host| self.0.contains(&host))
    }

    fn add_line(&mut self, line: &str) {
        let line = line.trim();
        if !line.starts_with("//") {
            self.0.extend(line.split([' ', '\t', ',', ';', '#']).next().and_then(bare_host));
        }
    }

    /// The JSON parser bounds the depth.
    fn add_json(&mut self, json: &Value, is_entry: bool) {
        match json {
            Value::String(entry) => self.0.extend(bare_host(entry)),
            Value::Array(entries) => entries.iter().for_each(|entry| self.add_json(entry, true)),
            Value::Object(members) => {
                let own = HOST_KEYS.iter().find_map(|key| members.get(*key)?.as_str());
                // Outside a list, a `url` is the file's own.
                if let Some(own) = own.filter(|_| is_entry) {
                    return self.0.extend(bare_host(own));
                }
                for (key, value) in members {
                    match bare_host(key) {
                        Some(host) => drop(self.0.insert(host)),
                        None if value.is_string() => {}
                        None => self.add_json(value, false),
                    }
                }
            }
            _ => {}
        }
    }
}

fn bare_host(entry: &str) -> Option<String> {
    let entry = entry.trim().trim_matches('"');
    let scheme = if entry.contains("://") { "" } else { "https://" };
    let url = Url::parse(&format!("{scheme}{entry}")).ok()?;
    let host = url.host_str()?.trim_end_matches('.');
    let host = host.strip_prefix("www.").unwrap_or(host);
    (host.contains(['.', ':']) || host == "localhost").then(|| host.to_owned())
}
