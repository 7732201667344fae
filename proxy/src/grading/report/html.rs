//! A grade as one HTML file that loads nothing and runs nothing.

use askama::Template;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ring::digest::{SHA256, digest};

use super::entry::Kind;
use super::view::{FIXES_IN_FULL, View};

const STYLE: &str = concat!(
    include_str!("../../../templates/palette.css"),
    include_str!("../../../templates/report.css")
);

#[derive(Template)]
#[template(path = "report.html")]
struct Document<'a> {
    view: &'a View<'a>,
    style: &'a str,
    /// The policy admits this style sheet and nothing else.
    style_hash: String,
    open_fixes: usize,
}

pub fn render(view: &View) -> askama::Result<String> {
    // A browser hashes the text after it has turned CRLF into LF.
    let style = STYLE.replace('\r', "");
    let style_hash = BASE64_STANDARD.encode(digest(&SHA256, style.as_bytes()));
    Document { view, style: &style, style_hash, open_fixes: FIXES_IN_FULL }.render()
}
