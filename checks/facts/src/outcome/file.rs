//! Whether a reply holds the well-known file that was asked for.

use std::sync::LazyLock;

use regex::Regex;

use crate::outcome::{self, Outcome};
use crate::{BodyKind, Gap, Reply};

static NOT_FOUND: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?ix)^ [^a-z0-9]* ((error|http|oops|sorry) [^a-z0-9]+)* (
            404 [^a-z0-9]* (error)? $
          | (404 [^a-z0-9]+)? ((the|this|requested|page|file|resource|route|url|document) \s+)*
            ((was|is) \s+)? (not \s* found | does \s+ not \s+ exist | could \s+ not \s+ be \s+ found)
            \s* ($ | [.!:|(\n-] | on \s)
          | no \s+ such \s+ (file|key|page) | cannot \s+ get \s+ / )",
    )
    .expect("the pattern is valid")
});

/// Why a reply gave no file. The text of each is a clause that can be shown as it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    /// The site has no such file: 404, 410, or a catch-all page in its place.
    #[error("{0}")]
    Absent(String),
    /// The file is there and cannot be used.
    #[error("{0}")]
    Malformed(String),
    /// The reply does not show whether the site has the file.
    #[error(transparent)]
    Unknown(#[from] Gap),
}

impl Problem {
    pub fn catch_all(what: &str) -> Self {
        Self::Absent(format!("the site answers with {what} in its place"))
    }
}

/// Passes a reply whose body is worth reading: a success that is no block or sign-in page.
pub fn served(reply: &Reply) -> Result<(), Problem> {
    let reading = outcome::read(reply);
    let status = reply.status;
    let withheld =
        |what: &str| Gap::Withheld(format!("the site answers with {what} (status {status})"));
    match reading.outcome {
        Outcome::NotFound => Err(Problem::Absent(format!("the site answers {status}"))),
        Outcome::Served if status == 204 => Err(Problem::Absent("the site answers 204".into())),
        Outcome::Served if status == 202 => Err(pending().into()),
        Outcome::Served if outcome::is_login_url(&reply.url) => {
            Err(withheld("a sign-in page").into())
        }
        Outcome::Served if reply.is_success() => Ok(()),
        Outcome::Served | Outcome::Redirected if !reading.login => Err(unanswered(reply).into()),
        _ => Err(withheld(&reading.describe()).into()),
    }
}

/// The gap left by a 202, which promises an answer and is none.
pub fn pending() -> Gap {
    Gap::Withheld("the site answers 202, which says only that it is working on the request".into())
}

/// The gap left by a reply that is neither the file nor a refusal.
pub fn unanswered(reply: &Reply) -> Gap {
    match Outcome::of_status(reply.status) {
        Outcome::Redirected => {
            Gap::NotFetched(format!("its redirect (status {}) was not followed", reply.status))
        }
        _ => Gap::NoBody,
    }
}

/// Whether a text opens as a "not found" message does.
pub fn says_not_found(text: &str) -> bool {
    NOT_FOUND.is_match(text.trim())
}

/// Whether HTML came in place of the file.
pub fn is_page(reply: &Reply) -> bool {
    BodyKind::sniffed(reply) == BodyKind::Html
}
