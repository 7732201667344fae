//! Tests that the settings page and `docs/settings.md` have every key. One writes the tables.

use toml::de::DeValue;

use super::Settings;
use crate::reader::{Key, Schema, Section};

/// With one of each table that can be listed.
const LISTS: &str = r#"
    webhook = [{ url = "https://hooks.example/s3cret" }]
    peer = [{ url = "https://rival.example" }]
    identity.signer = [{ url = "https://agent.example", keys = "https://agent.example/k?s3cret" }]
    tls = { listen = "127.0.0.1:8443", certificate = [{ chain = "a.pem", key = "a.key" }] }
    sources.tranco = {}
    ingest = "127.0.0.1:9465"
    [[site]]
    origin = "http://127.0.0.1:3000"
    policy.paths = [{ path = "/a", all = "deny" }]
    waiver = [{ check = "indexable", reason = "meant", expires = 2999-01-01 }]
    edge.token = "s3cret-s3cret-s3cret"
    ingest.token_file = "ingest.token"
    log = [{ path = "access.log" }]
"#;

#[test]
fn the_settings_in_force_show_every_key_and_no_secret() {
    let settings = Settings::parse(LISTS, "a.toml".as_ref(), &Default::default());
    let shown = settings.unwrap().in_force();
    assert!(!shown.to_string().contains("s3cret"), "{shown:#}");
    for schema in Settings::schema().tables().into_iter().filter(|schema| schema.name() != "agent")
    {
        let name = schema.name().replace("NAME", "tranco");
        let steps = name.split('.').filter(|step| !step.is_empty());
        let table = steps.fold(&shown, |table, step| table[step].get(0).unwrap_or(&table[step]));
        for Key { name: key, .. } in &schema.keys {
            assert!(table.get(key).is_some(), "the page lacks {} {key}", schema.name());
        }
    }
}

#[test]
fn every_key_has_its_words_and_an_example_in_toml() {
    for key in Settings::schema().tables().into_iter().flat_map(|schema| &schema.keys) {
        let example = key.example();
        assert!(!key.doc.is_empty(), "{} has no doc comment", key.name);
        assert!(key.default.is_none_or(|text| DeValue::parse(text).is_ok()), "{}", key.name);
        assert!(example.parse::<toml::Table>().is_ok() && !example.contains('\n'), "{example}");
    }
}

/// Each table has a section of the page, headed by its name. The prose around its rows is kept.
#[test]
fn the_reference_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/settings.md");
    let page = std::fs::read_to_string(path).unwrap();
    let mut sections: Vec<_> = page.split("\n## ").map(str::to_owned).collect();
    for schema in Settings::schema().tables() {
        let heading = match schema.header {
            "" => "Top level\n".to_owned(),
            header => format!("`{header}`\n"),
        };
        let section = sections.iter_mut().find(|section| section.starts_with(&heading));
        let section = section.unwrap_or_else(|| panic!("add a section with a table: {heading}"));
        let start = section.find("| Key |").unwrap();
        let end = section.rfind("|\n").unwrap() + 2;
        section.replace_range(start..end, &rows(schema));
    }
    let expected = sections.join("\n## ");
    match std::env::var_os("UPDATE_DOCS") {
        Some(_) => std::fs::write(path, expected).unwrap(),
        None => assert!(page == expected, "docs/settings.md is out of date. Run docs/generate.sh"),
    }
}

fn rows(schema: &Schema) -> String {
    let mut rows = "| Key | Default | Meaning |\n|---|---|---|\n".to_owned();
    for key in &schema.keys {
        let default = match (key.unset, key.default) {
            (None, Some(toml)) => format!("`{toml}`"),
            (words, _) => words.unwrap_or(key.unset_by_type).to_owned(),
        };
        let meaning = key.doc.trim().trim_end_matches('.');
        rows += &format!("| `{}` | {default} | {meaning} |\n", key.name).replace("|  |", "| |");
    }
    rows
}
