//! Reads the tokens of the admin listener and of pushed logs.

use std::io::Read;
use std::path::Path;

use crate::util::failure::Failure;

pub const VIEWER_TOKEN_VARIABLE: &str = "CRAWLSIGHT_VIEWER_TOKEN";
pub const ADMIN_TOKEN_VARIABLE: &str = "CRAWLSIGHT_ADMIN_TOKEN";
const TOKEN_LENGTHS: std::ops::RangeInclusive<usize> = 16..=512;

/// From `file`, or else from the environment.
pub fn read_token(file: Option<&Path>, variable: &str) -> Result<Option<String>, Failure> {
    match (file, std::env::var_os(variable).filter(|value| !value.is_empty())) {
        (Some(file), _) => read_token_file(file).map(Some),
        (None, Some(value)) => token_in(&value.to_string_lossy(), variable).map(Some),
        (None, None) => Ok(None),
    }
}

pub fn read_token_file(file: &Path) -> Result<String, Failure> {
    let (mut text, name) = (String::new(), file.display().to_string());
    let read = std::fs::File::open(file).and_then(|it| it.take(4096).read_to_string(&mut text));
    read.map_err(|error| {
        Failure::usage(format!("cannot read the token in {name}: {error}. Check the path"))
    })?;
    token_in(&text, &name)
}

fn token_in(text: &str, source: &str) -> Result<String, Failure> {
    let token = text.trim_start_matches('\u{feff}').trim();
    if !TOKEN_LENGTHS.contains(&token.len()) || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Failure::usage(format!(
            "the token in {source} must be 16 to 512 ASCII characters with no space. Make one with `openssl rand -hex 24`"
        )));
    }
    Ok(token.to_owned())
}
