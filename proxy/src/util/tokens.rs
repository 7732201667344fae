//! Reads the admin listener's tokens.

use std::io::Read;
use std::path::Path;

use crate::util::failure::Failure;

pub const VIEWER_TOKEN_VARIABLE: &str = "CRAWLSIGHT_VIEWER_TOKEN";
pub const ADMIN_TOKEN_VARIABLE: &str = "CRAWLSIGHT_ADMIN_TOKEN";
const TOKEN_LENGTHS: std::ops::RangeInclusive<usize> = 16..=512;

/// From `file`, or else from the environment.
pub fn read_token(file: Option<&Path>, variable: &str) -> Result<Option<String>, Failure> {
    let (text, source) = match file {
        Some(file) => {
            let mut text = String::new();
            let read =
                std::fs::File::open(file).and_then(|it| it.take(4096).read_to_string(&mut text));
            read.map_err(|error| {
                Failure::usage(format!(
                    "cannot read the token in {}: {error}. Check the path",
                    file.display()
                ))
            })?;
            (text, file.display().to_string())
        }
        None => match std::env::var_os(variable).filter(|value| !value.is_empty()) {
            Some(value) => (value.to_string_lossy().into_owned(), variable.to_owned()),
            None => return Ok(None),
        },
    };
    let token = text.trim_start_matches('\u{feff}').trim();
    if !TOKEN_LENGTHS.contains(&token.len()) || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Failure::usage(format!(
            "the token in {source} must be 16 to 512 ASCII characters with no space. Make one with `openssl rand -hex 24`"
        )));
    }
    Ok(Some(token.to_owned()))
}
