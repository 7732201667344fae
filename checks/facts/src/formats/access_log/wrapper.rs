//! What container runtimes and log shippers put around a line.

use std::borrow::Cow;

use super::json::Value;

pub(super) struct Wrapped<'a> {
    pub line: Cow<'a, str>,
    /// It may be one of a program's other messages, so it is not bad for being in no format.
    pub may_be_message: bool,
}

/// Docker and Fluent Bit have the line in `log`, Vector in `message`, and Cloud Logging in `textPayload`.
pub(super) fn in_json<'a>(record: &Value<'a>) -> Option<Wrapped<'a>> {
    let line = ["log", "message", "textPayload"].iter().find_map(|name| record.text(name))?;
    let is_stderr = record.text("stream").as_deref() == Some("stderr");
    Some(Wrapped { line, may_be_message: is_stderr || record.get("level").is_some() })
}

/// `2026-10-10T20:55:36.1Z stdout F LINE`, as containerd and CRI-O write it.
pub(super) fn in_cri(line: &str) -> Option<Wrapped<'_>> {
    line.as_bytes().get(10).filter(|byte| **byte == b'T')?;
    let (_time, rest) = line.split_once(' ')?;
    let (stream, rest) = rest.split_once(' ').filter(|it| matches!(it.0, "stdout" | "stderr"))?;
    let line = rest.strip_prefix(['F', 'P'])?.into();
    Some(Wrapped { line, may_be_message: stream == "stderr" })
}

/// JSON after a syslog header, as Fastly sends it by default. The text formats pass over such a header.
pub(super) fn in_syslog(line: &str) -> Option<Wrapped<'_>> {
    let (header, rest) = line.strip_prefix('<')?.split_once(": ")?;
    // After any of these comes a client's text.
    let is_header = !header.contains(['"', '{', '|']);
    (is_header && rest.starts_with('{'))
        .then(|| Wrapped { line: rest.into(), may_be_message: false })
}
