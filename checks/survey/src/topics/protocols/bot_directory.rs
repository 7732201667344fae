//! The key directory of Web Bot Auth.

use super::document::{Kind, find};
use super::fields::Field;
use super::{Found, Review};
use crate::crawl::lookup::Lookup;

const PATH: &str = "/.well-known/http-message-signatures-directory";

const DIRECTORY: Kind = Kind {
    media_types: &["application/http-message-signatures-directory+json"],
    marks: &["keys"],
    shares_name: false,
    review,
};

pub fn bot_directory<'a>(lookup: &Lookup<'a>) -> Found<'a> {
    let mut directory = find(lookup, &DIRECTORY, &[PATH])?;
    let reached = lookup.scope.own(&directory.resource.url);
    if reached.is_none_or(|url| url.path() != PATH) {
        directory.review.flaw("it lies behind a redirect, which verifiers do not follow");
    }
    Ok(directory)
}

fn review(directory: &Field) -> Review {
    let mut review = Review::of("a JWK set");
    for key in review.filled_list(&directory.at("keys")) {
        review.public_key(&key);
        let members: &[&str] = match key.at("kty").text() {
            Some("OKP") => &["crv", "x"],
            Some("EC") => &["crv", "x", "y"],
            Some("RSA") => &["n", "e"],
            _ => &["kty"],
        };
        review.texts(&key, members);
    }
    review
}
