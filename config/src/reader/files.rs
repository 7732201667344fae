//! The files that the settings name, checked apart from loading because only `serve` reads them.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::{Loaded, Node, SettingsError};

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
    pub fn read_at_load(&self) -> Option<&Path> {
        (self.usage == Usage::ReadAtLoad).then_some(&self.path)
    }

    pub fn check(&self) -> Loaded<()> {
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

/// Readers of paths, which remember where each was named.
impl Node<'_> {
    pub fn file(&self) -> Loaded<PathBuf> {
        self.remember(Usage::ReadAtLoad)
    }

    /// One that each use reads anew.
    pub fn polled_file(&self) -> Loaded<PathBuf> {
        self.remember(Usage::Polled)
    }

    pub fn log_file(&self) -> Loaded<PathBuf> {
        self.remember(Usage::Followed)
    }

    pub fn output_file(&self) -> Loaded<PathBuf> {
        self.remember(Usage::Written)
    }

    fn remember(&self, usage: Usage) -> Loaded<PathBuf> {
        let path = self.path()?;
        let named_at = self
            .error("", "check the path: a relative one starts at the folder of the settings file");
        self.context().files.borrow_mut().push(NamedFile { path: path.clone(), usage, named_at });
        Ok(path)
    }
}
