//! Who a request to the admin listener is from, and whether it may be answered.

use std::net::IpAddr;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use crawlsight_config::Settings;
use http::header::{AUTHORIZATION, HOST, ORIGIN};
use http::request::Parts;
use http::uri::Authority;
use ring::digest::{SHA256, digest};

use super::problem::{ApiResult, Problem};
use crate::util::failure::Failure;
use crate::util::tokens::{ADMIN_TOKEN_VARIABLE, VIEWER_TOKEN_VARIABLE, read_token};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Viewer,
    Admin,
}

/// Digests, so that the time a comparison takes says nothing about a token.
pub struct Tokens {
    viewer: Option<Vec<u8>>,
    admin: Option<Vec<u8>>,
}

impl Tokens {
    pub fn read(settings: &Settings) -> Result<Self, Failure> {
        let access = &settings.access;
        let viewer = read_token(access.viewer_token_file.as_deref(), VIEWER_TOKEN_VARIABLE)?;
        let admin = read_token(access.admin_token_file.as_deref(), ADMIN_TOKEN_VARIABLE)?;
        if viewer.is_some() && viewer == admin {
            return Err(Failure::usage("the viewer token is the admin token. Give each its own"));
        }
        let [viewer, admin] = [viewer, admin].map(|token| token.map(|it| digest_of(it.as_bytes())));
        Ok(Self { viewer, admin })
    }

    /// Whether there is a viewer token, and whether an admin token.
    pub fn are_set(&self) -> [bool; 2] {
        [self.viewer.is_some(), self.admin.is_some()]
    }

    /// On loopback, a role that has no token is open to all.
    pub(super) fn role_of(&self, request: &Parts, settings: &Settings) -> ApiResult<Role> {
        let is_local = place_of(request, settings)?;
        let has_tokens = self.are_set() != [false; 2];
        if let Some(offered) = offered_token(request).filter(|_| has_tokens) {
            return match Some(digest_of(&offered)) {
                offered if offered == self.admin => Ok(Role::Admin),
                offered if offered == self.viewer => Ok(Role::Viewer),
                _ => Err(Problem::unauthorized("the token is wrong")),
            };
        }
        match (is_local, self.are_set()) {
            (true, [false, false]) => Ok(Role::Admin),
            (true, [false, true]) => Ok(Role::Viewer),
            (false, [false, false]) => Err(Problem::unauthorized(format!(
                "the admin listener can be reached from other machines, so this needs a token, and none is set. Set {VIEWER_TOKEN_VARIABLE} and {ADMIN_TOKEN_VARIABLE}, or their files under [access]"
            ))),
            _ => Err(Problem::unauthorized(
                "this needs a token. Send it as `Authorization: Bearer TOKEN`, or as a browser's password",
            )),
        }
    }
}

/// Whether it came straight to a loopback listener. Refuses what another site's page has sent, by
/// its own name or by a name that it has pointed at this machine.
fn place_of(request: &Parts, settings: &Settings) -> ApiResult<bool> {
    let header = |name| request.headers.get(name).map(|value| value.to_str().unwrap_or("?"));
    let is_listed =
        |name: &str| settings.access.hosts.iter().any(|host| host.eq_ignore_ascii_case(name));
    let host = header(HOST.as_str()).or(request.uri.authority().map(Authority::as_str));
    let name = host.map(name_in).unwrap_or_default();
    let on_loopback = settings.admin.ip().to_canonical().is_loopback();
    let is_local = on_loopback && (host.is_none() || is_loopback_name(&name));
    if on_loopback && !is_local && !is_listed(&name) {
        return Err(Problem::forbidden(
            "the Host is not this machine. If a proxy serves this page, list its name in `hosts` under [access]",
        ));
    }
    let is_own = |origin: &str| {
        let authority = origin.split_once("://").map_or("", |(_, authority)| authority);
        host.is_some_and(|host| host.eq_ignore_ascii_case(authority))
            || is_listed(&name_in(authority))
    };
    let is_sent_by_another = !request.method.is_safe()
        && matches!(header("sec-fetch-site"), Some("cross-site" | "same-site"));
    if is_sent_by_another || header(ORIGIN.as_str()).is_some_and(|origin| !is_own(origin)) {
        return Err(Problem::forbidden("the request comes from another site's page"));
    }
    // A proxy in front may have rewritten the Host.
    let is_forwarded =
        ["forwarded", "x-forwarded-for", "x-real-ip"].map(header).iter().any(Option::is_some);
    Ok(is_local && !is_forwarded && settings.access.hosts.is_empty())
}

/// Empty for what is no host.
fn name_in(authority: &str) -> String {
    let parsed = authority.parse::<Authority>().ok().filter(|_| !authority.contains('@'));
    parsed.map(|it| it.host().trim_end_matches('.').to_ascii_lowercase()).unwrap_or_default()
}

fn is_loopback_name(name: &str) -> bool {
    let address = name.trim_matches(['[', ']']).parse::<IpAddr>();
    name == "localhost" || address.is_ok_and(|address| address.to_canonical().is_loopback())
}

fn offered_token(request: &Parts) -> Option<Vec<u8>> {
    let value = request.headers.get(AUTHORIZATION)?.to_str().unwrap_or_default();
    let (scheme, rest) = value.trim().split_once(' ').unwrap_or_default();
    if !scheme.eq_ignore_ascii_case("basic") {
        return Some(rest.trim().as_bytes().to_vec());
    }
    let pair = BASE64_STANDARD.decode(rest.trim()).unwrap_or_default();
    Some(pair.splitn(2, |byte| *byte == b':').nth(1).unwrap_or_default().to_vec())
}

fn digest_of(token: &[u8]) -> Vec<u8> {
    digest(&SHA256, token).as_ref().to_vec()
}
