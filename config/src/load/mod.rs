//! From a TOML file and the flags to [`Settings`], or to the first mistake in them.
//!
//! The loader walks the parsed tree and not a serde derive, so that every check, those across keys
//! included, knows its line and can suggest a fix.

mod access;
mod agents;
mod document;
mod files;
mod keys;
mod listeners;
mod node;
mod operation;
mod peers;
mod policy;
mod proxy;
mod sections;
mod sites;
mod sources;
mod suggest;
mod surfaces;
mod values;

use std::path::Path;
use std::sync::Arc;

pub(crate) use agents::built_in_agents;
use document::Document;
use files::Files;
pub(crate) use files::NamedFile;
use node::{Loaded, Node, Table};
pub use suggest::nearest;
use values::Mistake;
pub(crate) use values::spelt;

use crate::error::SettingsError;
use crate::fingerprint::Fingerprint;
use crate::settings::{LogFormat, Overrides, Settings, Written};

const MAX_TRUSTED_PROXIES: usize = 4096;

impl Settings {
    /// Reads the file, if there is one, and applies the flags over it.
    pub fn load(file: Option<&Path>, flags: &Overrides) -> Result<Self, SettingsError> {
        match file {
            Some(file) => Self::parse(&document::read(file)?, file, flags),
            None => Self::parse("", Path::new(""), flags),
        }
    }

    /// Like [`Settings::load`], with no I/O. `file_name` names the text in errors and anchors its relative paths.
    pub fn parse(text: &str, file_name: &Path, flags: &Overrides) -> Result<Self, SettingsError> {
        let document = Document::new(text, file_name);
        let root = document.parse()?;
        let top = Node::root(&document, &root).table(&keys::TOP)?;
        let mut settings = Self::default();
        let mut files = Files::default();
        settings.read_top_level(&top)?;
        operation::read(&mut settings, &top, &mut files)?;
        settings.apply_flags(flags)?;
        settings.read_sections(&top, &mut files)?;

        let tables = top
            .read("site", |node| node.tables(&keys::SITE, sites::MAX_SITES))?
            .unwrap_or_default();
        let origin = flag("--origin", &flags.origin, "http://127.0.0.1:3000", values::origin)?;
        if origin.is_some() && tables.len() > 1 {
            let problem = format!(
                "{} has {} sites, so it is unclear which is meant",
                file_name.display(),
                tables.len()
            );
            return Err(flag_error(
                "--origin",
                problem,
                "drop the flag, and set `origin` under each [[site]]",
            ));
        }
        settings.sites =
            sites::sites(&tables, origin.as_ref(), &settings.registry, &flags.checks, &mut files)?;
        for (table, site) in tables.iter().zip(&settings.sites) {
            let upstream = proxy::upstream(table, site, origin.is_some())?;
            settings.upstreams.insert(site.name.clone(), upstream);
        }
        listeners::check(&settings, &top, &tables, flags)?;
        settings.named_files = files.0;
        settings.fingerprint = Fingerprint::of(root.get_ref(), flags);
        let (text, file_name, flags) = (text.into(), file_name.into(), flags.clone());
        settings.written = Arc::new(Written { text, file_name, flags });
        Ok(settings)
    }

    /// Checks that the files named in the settings can be read. A log need only have its folder.
    pub fn check_files(&self) -> Result<(), SettingsError> {
        self.named_files.iter().try_for_each(NamedFile::check)
    }

    /// The named files whose changes take a reload. Logs and lists of addresses are followed.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.named_files.iter().filter_map(NamedFile::read_at_load)
    }

    fn read_top_level(&mut self, top: &Table) -> Loaded<()> {
        top.set("listen", &mut self.listen, |node| node.parsed(values::listener))?;
        top.set("admin", &mut self.admin, |node| node.parsed(values::socket))?;
        top.set("data_dir", &mut self.data_dir, Node::path)?;
        top.set("threads", &mut self.threads, |node| node.count(1..=1024))?;
        top.set("offline", &mut self.offline, Node::boolean)?;
        top.set("trusted_proxies", &mut self.trusted_proxies, |node| {
            node.each(MAX_TRUSTED_PROXIES, |item| item.parsed(values::network))
        })?;
        self.client_address_header = top.read("client_address_header", |node| {
            node.parsed(|text| text.parse().map_err(|_| Mistake::new("is not a header name")))
        })?;
        let formats = [("text", LogFormat::Text), ("json", LogFormat::Json)];
        top.set("log_format", &mut self.log_format, |node| node.word(&formats))
    }

    fn read_sections(&mut self, top: &Table, files: &mut Files) -> Loaded<()> {
        if let Some(node) = top.get("agent") {
            self.registry = Arc::new(agents::registry(node, &self.registry)?);
        }
        top.set("audit", &mut self.audit, sections::audit)?;
        top.set("grade", &mut self.grade, |node| sections::grade(node, files))?;
        top.set("timeouts", &mut self.timeouts, sections::timeouts)?;
        self.tls = top.read("tls", |node| proxy::tls(node, files))?;
        top.set("limits", &mut self.limits, proxy::limits)?;
        top.set("identity", &mut self.identity, |node| {
            sections::identity(node, &self.registry, files)
        })?;
        Arc::make_mut(&mut self.registry).add_signers(&self.identity.signers);
        top.set("sources", &mut self.sources, |node| sources::sources(node, files))?;
        top.set("store", &mut self.store, sections::store)?;
        top.set("access", &mut self.access, |node| access::access(node, files))?;
        self.peers = peers::peers(top)?;
        top.set("webhook", &mut self.webhooks, sections::webhooks)
    }

    fn apply_flags(&mut self, flags: &Overrides) -> Loaded<()> {
        self.listen = flag("--listen", &flags.listen, "127.0.0.1:8080", values::listener)?
            .unwrap_or(self.listen);
        self.admin =
            flag("--admin", &flags.admin, "127.0.0.1:9464", values::socket)?.unwrap_or(self.admin);
        if let Some(folder) = &flags.data_dir {
            if folder.as_os_str().is_empty() {
                return Err(flag_error(
                    "--data-dir",
                    "is empty".to_owned(),
                    "for example: --data-dir data",
                ));
            }
            self.data_dir.clone_from(folder);
        }
        self.offline |= flags.offline;
        Ok(())
    }
}

fn flag<T>(
    name: &str,
    given: &Option<String>,
    example: &str,
    parse: fn(&str) -> Result<T, Mistake>,
) -> Loaded<Option<T>> {
    given.as_deref().map(str::trim).map(parse).transpose().map_err(|mistake| {
        flag_error(
            name,
            mistake.problem,
            mistake.suggestion.unwrap_or_else(|| format!("for example: {name} {example}")),
        )
    })
}

fn flag_error(name: &str, problem: String, suggestion: impl Into<String>) -> SettingsError {
    SettingsError {
        file: None,
        line: None,
        key: name.to_owned(),
        problem,
        suggestion: suggestion.into(),
    }
}
