//! What a settings file says, apart from how it is written.

use std::collections::BTreeMap;

use toml::de::DeValue;
use xxhash_rust::xxh3::xxh3_64;

use super::Overrides;

/// The keys in which replicas of one proxy differ by design.
const OF_ONE_MACHINE: [&str; 7] =
    ["listen", "admin", "ingest", "data_dir", "threads", "replica", "pid_file"];

/// Tells whether two versions of the settings differ, and where. Comments, layout, the order of
/// keys and the file's encoding do not count.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fingerprint {
    /// Of each top-level key but `site`.
    keys: BTreeMap<String, u64>,
    sites: Vec<u64>,
}

impl Fingerprint {
    pub(super) fn of(root: &DeValue, flags: &Overrides) -> Self {
        let mut print = Self::default();
        for (key, value) in root.as_table().into_iter().flatten() {
            match (key.get_ref().as_ref(), value.get_ref()) {
                ("site", DeValue::Array(sites)) => {
                    print.sites = sites.iter().map(|site| digest(site.get_ref())).collect()
                }
                ("site", site) => print.sites = vec![digest(site)],
                (key, value) => drop(print.keys.insert(key.to_owned(), digest(value))),
            }
        }
        if flags.offline {
            print.keys.insert("offline".to_owned(), digest(&DeValue::Boolean(true)));
        }
        if let Some(origin) = &flags.origin {
            print.keys.insert("--origin".to_owned(), xxh3_64(origin.trim().as_bytes()));
        }
        print
    }

    /// Sixteen hex digits that replicas with the same settings share.
    pub fn hash(&self) -> String {
        let shared = self.keys.iter().filter(|(key, _)| !OF_ONE_MACHINE.contains(&key.as_str()));
        let keys = shared.flat_map(|(key, value)| [xxh3_64(key.as_bytes()), *value]);
        format!("{:016x}", join(b't', keys.chain(self.sites.iter().copied())))
    }

    /// Whether both say the same in these top-level keys.
    pub fn agrees_on(&self, other: &Self, keys: &[&str]) -> bool {
        keys.iter().all(|key| self.keys.get(*key) == other.keys.get(*key))
    }

    /// Whether the site at `index` here has the same settings as the one at `others_index` there,
    /// those for all sites included.
    pub fn agrees_on_site(&self, index: usize, other: &Self, others_index: usize) -> bool {
        self.keys == other.keys && self.sites.get(index) == other.sites.get(others_index)
    }
}

/// The parser bounds the depth.
fn digest(value: &DeValue) -> u64 {
    let leaf = |kind: u8, text: &str| join(kind, [xxh3_64(text.as_bytes())].into_iter());
    match value {
        DeValue::String(text) => leaf(b's', text),
        DeValue::Integer(number) => leaf(b'n', &number.to_string()),
        DeValue::Float(number) => leaf(b'n', number.as_str()),
        DeValue::Boolean(truth) => leaf(b'b', &truth.to_string()),
        DeValue::Datetime(time) => leaf(b'd', &time.to_string()),
        DeValue::Array(items) => join(b'a', items.iter().map(|item| digest(item.get_ref()))),
        DeValue::Table(table) => {
            let sorted: BTreeMap<&str, u64> = table
                .iter()
                .map(|(key, value)| (key.get_ref().as_ref(), digest(value.get_ref())))
                .collect();
            join(b't', sorted.iter().flat_map(|(key, value)| [xxh3_64(key.as_bytes()), *value]))
        }
    }
}

fn join(kind: u8, parts: impl Iterator<Item = u64>) -> u64 {
    let bytes: Vec<u8> = [kind].into_iter().chain(parts.flat_map(u64::to_le_bytes)).collect();
    xxh3_64(&bytes)
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use crate::{Overrides, Settings};

    const PLAIN: &str = "[[site]]\nname = \"a\"\norigin = \"http://a\"\n[audit]\nqueue = 9";

    fn hash(text: &str, flags: &Overrides) -> String {
        Settings::parse(text, Path::new("a.toml"), flags).unwrap().fingerprint().hash()
    }

    #[test]
    fn layout_and_one_machines_keys_leave_the_hash_alone() {
        let other = "\u{feff}threads = 3\r\nreplica = 'b'\r\naudit.queue=9 # few\r\n\
                     site = [{ origin = 'http://a', name = 'a' }]";
        let flags = Overrides { listen: Some("none".into()), ..Overrides::default() };
        assert_eq!(hash(PLAIN, &Overrides::default()), hash(other, &flags));
    }

    #[test]
    fn any_other_value_or_flag_changes_it() {
        let none = Overrides::default();
        let hashes = std::collections::BTreeSet::from([
            hash(PLAIN, &none),
            hash(&PLAIN.replace('9', "8"), &none),
            hash(&PLAIN.replace("//a", "//b"), &none),
            hash(&format!("grader = 'a'\n{PLAIN}"), &none),
            hash(PLAIN, &Overrides { offline: true, ..none.clone() }),
            hash(PLAIN, &Overrides { origin: Some("http://c".into()), ..none.clone() }),
        ]);
        assert_eq!(hashes.len(), 6);
    }
}
