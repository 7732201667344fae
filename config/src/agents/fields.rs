//! The list and parameter syntax that header values share, read without allocating.

use http::{HeaderMap, HeaderName};

/// The most members read from one list.
pub(super) const MAX_MEMBERS: usize = 64;

/// The trimmed parts of a value, split at each `separator` that is outside double quotes.
pub(super) fn split(value: &[u8], separator: u8) -> impl Iterator<Item = &[u8]> {
    let (mut quoted, mut escaped) = (false, false);
    let is_separator = move |&byte: &u8| {
        if std::mem::take(&mut escaped) {
            return false;
        }
        escaped = quoted && byte == b'\\';
        quoted ^= byte == b'"';
        byte == separator && !quoted
    };
    value.split(is_separator).map(<[u8]>::trim_ascii)
}

/// The members of a list, over every line of the header.
pub(super) fn members<'a>(
    headers: &'a HeaderMap,
    name: &HeaderName,
) -> impl Iterator<Item = &'a [u8]> + use<'a> {
    headers
        .get_all(name)
        .into_iter()
        .flat_map(|line| split(line.as_bytes(), b','))
        .take(MAX_MEMBERS)
}

/// The two sides of `name=value`.
pub(super) fn pair(part: &[u8]) -> Option<(&[u8], &[u8])> {
    let mut sides = split(part, b'=');
    Some((sides.next()?, sides.next()?))
}

/// The value of a member's `;name=value`, without quotes.
pub(super) fn parameter<'a>(member: &'a [u8], name: &[u8]) -> Option<&'a [u8]> {
    let (_, value) = split(member, b';')
        .skip(1)
        .filter_map(pair)
        .find(|(key, _)| key.eq_ignore_ascii_case(name))?;
    Some(unquote(value))
}

pub(super) fn unquote(value: &[u8]) -> &[u8] {
    value.strip_prefix(b"\"").and_then(|inner| inner.strip_suffix(b"\"")).unwrap_or(value)
}
