//! Which signer a Web Bot Auth request names. The proxy verifies the signature later.

use http::{HeaderMap, HeaderName};

use super::fields::{members, pair, parameter, split, unquote};

static SIGNATURE_INPUT: HeaderName = HeaderName::from_static("signature-input");
static SIGNATURE_AGENT: HeaderName = HeaderName::from_static("signature-agent");

/// The first member of Signature-Input that is tagged `web-bot-auth`.
pub(super) fn web_bot_auth_input(headers: &HeaderMap) -> Option<&[u8]> {
    members(headers, &SIGNATURE_INPUT)
        .find(|input| parameter(input, b"tag") == Some(b"web-bot-auth"))
}

/// The URL in Signature-Agent: its string, or the member of its dictionary that the signature covers.
pub(super) fn signer_url<'a>(headers: &'a HeaderMap, input: &[u8]) -> Option<&'a [u8]> {
    let covered = covered_key(input);
    members(headers, &SIGNATURE_AGENT).find_map(|member| {
        let item = split(member, b';').next()?;
        match pair(item) {
            Some((key, url)) => covered.is_none_or(|covered| covered == key).then(|| unquote(url)),
            None => Some(unquote(item)),
        }
    })
}

/// The `g` of `sig=("@authority" "signature-agent";key="g")`.
fn covered_key(input: &[u8]) -> Option<&[u8]> {
    let components = split(split(input, b'(').nth(1)?, b')').next()?;
    parameter(
        split(components, b' ').find(|component| component.starts_with(b"\"signature-agent\""))?,
        b"key",
    )
}

pub(super) fn is_on_origin(url: &[u8], origin: &str) -> bool {
    let Some((head, rest)) = url.split_at_checked(origin.len()) else { return false };
    let default_port: &[u8] = if origin.starts_with("https:") { b":443" } else { b":80" };
    let path = rest.strip_prefix(default_port).unwrap_or(rest);
    head.eq_ignore_ascii_case(origin.as_bytes()) && matches!(path.first(), None | Some(b'/'))
}
