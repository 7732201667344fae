//! Catching a regression: the gate on the command line, deploy markers, and the history behind them.

mod gate;
mod history;
mod markers;
mod names;
mod sections;
mod stores;

use axum::response::Response;

use crate::harness::{Seen, article, html, page, reply};

pub fn refuse_gptbot(seen: &Seen) -> Option<Response> {
    (seen.is_page() && seen.is_from("GPTBot")).then(|| reply(403, &[], "Forbidden"))
}

/// `path` loses its `lang`.
fn without_lang(seen: &Seen, path: &str) -> Option<Response> {
    (seen.path == path).then(|| html(page("", &article("$49.00")).replace(" lang=\"en\"", "")))
}
