//! The files that the settings name, checked apart from loading because only `serve` reads them.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::node::{Loaded, Node};
use super::values;
use crate::error::SettingsError;
use crate::settings::Source;

/// A file, and the key that names it.
#[derive(Clone, Debug)]
pub(crate) struct NamedFile {
    path: PathBuf,
    usage: Usage,
    named_at: SettingsError,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Usage {
    ReadAtLoad,
    /// Its reader looks for changes.
    Polled,
    /// A log may be between rotations, or not written yet. Its folder must exist all the same.
    Followed,
    Written,
}

impl NamedFile {
    pub(super) fn read_at_load(&self) -> Option<&Path> {
        (self.usage == Usage::ReadAtLoad).then_some(&self.path)
    }

    pub(super) fn check(&self) -> Loaded<()> {
        let opened = match std::fs::metadata(&self.path) {
            Ok(found) if found.is_dir() => Err("it is a folder".to_owned()),
            Ok(found) if found.is_file() && self.usage != Usage::Written => {
                File::open(&self.path).map(drop).map_err(|cause| cause.to_string())
            }
            // Opening a pipe would wait for its writer.
            Ok(_) => Ok(()),
            Err(cause)
                if cause.kind() == std::io::ErrorKind::NotFound
                    && matches!(self.usage, Usage::Followed | Usage::Written)
                    && self.has_folder() =>
            {
                Ok(())
            }
            Err(cause) => Err(cause.to_string()),
        };
        let verb = if self.usage == Usage::Written { "write" } else { "read" };
        opened.map_err(|cause| SettingsError {
            problem: format!("cannot {verb} {}: {cause}", self.path.display()),
            ..self.named_at.clone()
        })
    }

    fn has_folder(&self) -> bool {
        self.path.parent().is_some_and(|folder| folder.as_os_str().is_empty() || folder.is_dir())
    }
}

/// Reads paths, and remembers where each was named.
#[derive(Default)]
pub(super) struct Files(pub Vec<NamedFile>);

impl Files {
    pub fn file(&mut self, node: &Node) -> Loaded<PathBuf> {
        self.remember(node, Usage::ReadAtLoad)
    }

    /// One that each use reads anew.
    pub fn polled(&mut self, node: &Node) -> Loaded<PathBuf> {
        self.remember(node, Usage::Polled)
    }

    pub fn log(&mut self, node: &Node) -> Loaded<PathBuf> {
        self.remember(node, Usage::Followed)
    }

    pub fn output(&mut self, node: &Node) -> Loaded<PathBuf> {
        self.remember(node, Usage::Written)
    }

    pub fn source(&mut self, node: &Node) -> Loaded<Source> {
        if node.text()?.contains("://") {
            node.parsed(values::http_url).map(Source::Url)
        } else {
            self.remember(node, Usage::Polled).map(Source::File)
        }
    }

    fn remember(&mut self, node: &Node, usage: Usage) -> Loaded<PathBuf> {
        let path = node.path()?;
        let named_at = node
            .error("", "check the path: a relative one starts at the folder of the settings file");
        self.0.push(NamedFile { path: path.clone(), usage, named_at });
        Ok(path)
    }
}
