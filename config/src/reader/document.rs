//! The text of a settings file: reading it, parsing it and finding lines in it.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;
use toml::de::{DeTable, DeValue};
use url::Url;

use super::{NamedFile, Schema, SettingsError, excerpt};

const MAX_FILE_BYTES: u64 = 1 << 20;

pub(crate) fn read_text(file: &Path) -> Result<String, SettingsError> {
    let refuse = |problem: String| SettingsError {
        file: Some(file.to_owned()),
        line: None,
        key: String::new(),
        problem,
        suggestion: "give --config the path of a TOML settings file".to_owned(),
    };
    let mut bytes = Vec::new();
    File::open(file)
        .and_then(|opened| opened.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|cause: io::Error| refuse(format!("cannot be read: {cause}")))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(refuse("is larger than 1 MiB".to_owned()));
    }
    // A byte-order mark overrules the encoding.
    Ok(UTF_8.decode(&bytes).0.into_owned())
}

/// What the reader of a key may know, or note, beyond its own table.
#[derive(Default)]
pub(crate) struct Context {
    /// The tokens of the agents that are known so far.
    pub agents: RefCell<Vec<String>>,
    /// The ids that a waiver may name, beside those of the checks that open findings.
    pub checks: Vec<&'static str>,
    /// Stands in for the site's servers.
    pub origin: Option<Url>,
    pub files: RefCell<Vec<NamedFile>>,
}

pub(crate) struct Document<'a> {
    pub top: &'static Schema,
    pub context: Context,
    pub file: &'a Path,
    text: &'a str,
    line_starts: Vec<usize>,
}

impl<'a> Document<'a> {
    pub fn new(text: &'a str, file: &'a Path, top: &'static Schema, context: Context) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        let line_starts =
            [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { top, context, file, text, line_starts }
    }

    pub fn parse(&self) -> Result<DeValue<'a>, SettingsError> {
        let root = DeTable::parse(self.text).map_err(|error| self.syntax_error(&error))?;
        Ok(DeValue::Table(root.into_inner()))
    }

    /// A path as written in the file, resolved against the file's folder.
    pub fn resolve(&self, path: &str) -> PathBuf {
        self.file.parent().unwrap_or(Path::new("")).join(path)
    }

    pub fn error(
        &self,
        at: usize,
        key: &str,
        problem: String,
        suggestion: String,
    ) -> SettingsError {
        let (file, line) = (Some(self.file.to_owned()), Some(self.line_of(at)));
        SettingsError { file, line, key: key.to_owned(), problem, suggestion }
    }

    fn line_of(&self, at: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= at)
    }

    /// No tree exists yet, so the key is read from the nearest lines that look like a key and a header.
    fn syntax_error(&self, error: &toml::de::Error) -> SettingsError {
        let at = error.span().map_or(0, |span| span.start).min(self.text.trim_end().len());
        let lines: Vec<_> = self.text.lines().take(self.line_of(at)).map(str::trim_ascii).collect();
        let key = open_key(&lines).unwrap_or_default();
        // A header that ends an unclosed list is not that list's table.
        let above = lines.iter().rev().skip(usize::from(!key.is_empty()));
        let table = above.copied().find_map(header_of).unwrap_or_default();
        let schema = self.top.tables().into_iter().find(|schema| schema.name() == table);
        let example = schema.and_then(|schema| Some(schema.key(key)?.example()));
        let line = lines.last().copied().unwrap_or_default();
        let suggestion = if error.message().contains("duplicate") {
            "set it only once".to_owned()
        } else if line.contains('\0') {
            "save the file as UTF-8".to_owned()
        } else if error.message().contains("escape") || line.contains('\\') {
            "put text with backslashes in single quotes, such as 'C:\\data'".to_owned()
        } else if line.contains(['“', '”', '‘', '’']) {
            "use straight quotes (\") in place of curly ones".to_owned()
        } else if let Some(space) = line.chars().find(|&c| is_unusual_space(c)) {
            format!("replace the invisible character U+{:04X} with a plain space", u32::from(space))
        } else if line.contains('\r') {
            "save the file with LF or CRLF line endings".to_owned()
        } else if let Some(example) = example {
            format!("for example: {example}")
        } else {
            "write a table as [audit] or [[site]] and a setting as key = \"value\", one to a line"
                .to_owned()
        };
        let dotted = excerpt(format!("{table}.{key}").trim_matches('.'));
        self.error(
            at,
            &dotted,
            format!("not valid TOML: {}", error.message().replace('\n', " ")),
            suggestion,
        )
    }
}

/// These come along when settings are copied from a web page.
fn is_unusual_space(c: char) -> bool {
    (c.is_whitespace() && !c.is_ascii()) || matches!(c, '\u{200b}' | '\u{feff}')
}

fn leading_name(text: &str) -> Option<&str> {
    let name = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_-.".contains(c)).next()?;
    name.starts_with(|c: char| c.is_ascii_alphabetic()).then_some(name)
}

fn header_of(line: &str) -> Option<&str> {
    leading_name(line.strip_prefix('[')?.trim_start_matches(['[', ' ']))
}

/// The key that the last line belongs to: its own, unless a list above it is still open.
fn open_key<'a>(lines: &[&'a str]) -> Option<&'a str> {
    let (mut key, mut open_lists) = (None, 0_usize);
    for line in lines {
        if open_lists == 0 {
            key = leading_name(line);
        }
        let code = line.split('#').next().unwrap_or_default();
        open_lists =
            (open_lists + code.matches('[').count()).saturating_sub(code.matches(']').count());
    }
    key
}
