//! From a TOML file and the flags to [`Settings`], or to the first mistake in them.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Fingerprint, Settings, listeners};
use crate::agents::Registry;
use crate::reader::{
    Context, Document, Loaded, Mistake, NamedFile, Node, Section, SettingsError, read_text, values,
};

/// What the command adds to the file. Its flags win.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Overrides {
    pub origin: Option<String>,
    pub listen: Option<String>,
    pub admin: Option<String>,
    #[serde(skip)]
    pub data_dir: Option<PathBuf>,
    pub offline: bool,
    /// The ids that a waiver may name, beside those of the checks that open findings.
    #[serde(skip)]
    pub checks: Vec<&'static str>,
}

/// What settings were read from. Another process gets the same settings from it, whatever has
/// become of the file.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Written {
    pub text: String,
    pub file_name: OsString,
    pub flags: Overrides,
}

/// Leaves out the text, so that settings print alike however their file was saved.
impl fmt::Debug for Written {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file_name, flags, .. } = self;
        f.debug_struct("Written").field("file_name", file_name).field("flags", flags).finish()
    }
}

impl Settings {
    /// Reads the file, if there is one, and applies the flags over it.
    pub fn load(file: Option<&Path>, flags: &Overrides) -> Result<Self, SettingsError> {
        match file {
            Some(file) => Self::parse(&read_text(file)?, file, flags),
            None => Self::parse("", Path::new(""), flags),
        }
    }

    /// Like [`Settings::load`], with no I/O. `file_name` names the text in errors and anchors its relative paths.
    pub fn parse(text: &str, file_name: &Path, flags: &Overrides) -> Result<Self, SettingsError> {
        let context = Context {
            agents: Registry::built_in().tokens().into(),
            checks: flags.checks.clone(),
            origin: flag("--origin", &flags.origin, "http://127.0.0.1:3000", values::origin)?,
            ..Context::default()
        };
        let document = Document::new(text, file_name, Self::schema(), context);
        let root = document.parse()?;
        let top = Node::root(&document, &root).table(Self::schema())?;
        let mut settings = Self::read(&top, None)?;
        settings.apply_flags(flags)?;
        listeners::check(&settings, &top, flags)?;
        settings.named_files = document.context.files.take();
        settings.fingerprint = Fingerprint::of(&root, flags);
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

    fn apply_flags(&mut self, flags: &Overrides) -> Loaded<()> {
        self.listen = flag("--listen", &flags.listen, "127.0.0.1:8080", values::listener)?
            .unwrap_or(self.listen);
        self.admin =
            flag("--admin", &flags.admin, "127.0.0.1:9464", values::socket)?.unwrap_or(self.admin);
        if let Some(folder) = &flags.data_dir {
            if folder.as_os_str().is_empty() {
                return Err(SettingsError::in_flag(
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
        SettingsError::in_flag(
            name,
            mistake.problem,
            mistake.suggestion.unwrap_or_else(|| format!("for example: {name} {example}")),
        )
    })
}
