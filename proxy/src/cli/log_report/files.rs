//! The files that the arguments of `crawlsight logs` stand for.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crawlsight_facts::text::excerpt;

use crate::util::failure::Failure;

const MAX_FILES: usize = 1_000_000;
/// Of folders within folders. A link may lead in a circle.
const MAX_DEPTH: usize = 8;

/// Each once, and the oldest first, since rotated logs sort by name the other way.
pub fn expand(arguments: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
    let mut files = Vec::new();
    for argument in arguments {
        let (before, text) = (files.len(), argument.to_string_lossy());
        let is_pattern = text.contains(['*', '?', '[']) && !argument.exists();
        match glob::glob(&text).ok().filter(|_| is_pattern) {
            Some(mut matches) => matches.try_for_each(|found| {
                add(&found.map_err(Failure::usage)?, MAX_DEPTH, &mut files)
            })?,
            None => add(argument, MAX_DEPTH, &mut files)?,
        }
        if files.len() == before {
            let name = excerpt(&text, 300);
            return Err(Failure::usage(format!("there is no file in {name}. Check the path")));
        }
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
    files.sort_by_cached_key(|file| file.metadata().and_then(|it| it.modified()).ok());
    Ok(files)
}

fn add(path: &Path, depth: usize, files: &mut Vec<PathBuf>) -> Result<(), Failure> {
    if files.len() >= MAX_FILES {
        return Err(Failure::usage(format!("there are over {MAX_FILES} files. Name fewer")));
    }
    if !path.is_dir() {
        files.push(path.to_owned());
        return Ok(());
    }
    let listed = path.read_dir().and_then(|all| all.map(|it| Ok(it?.path())).collect());
    let mut inside: Vec<PathBuf> = listed.map_err(|error| {
        let name = excerpt(&path.to_string_lossy(), 300);
        Failure::usage(format!(
            "cannot list {name}: {error}. Run it as a user who may read the logs"
        ))
    })?;
    inside.sort();
    let is_hidden =
        |it: &Path| it.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    inside.retain(|it| !is_hidden(it) && (it.is_file() || (it.is_dir() && depth > 0)));
    inside.iter().try_for_each(|it| add(it, depth.saturating_sub(1), files))
}
