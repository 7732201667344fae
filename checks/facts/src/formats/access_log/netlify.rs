//! Netlify's log drains.

use super::fields::{Field, Fields};
use super::json::Value;
use super::{Entry, Flaw, Format};

pub(super) fn fits(record: &Value) -> bool {
    record.text("log_type").is_some_and(|kind| kind == "traffic" || record.get("site_id").is_some())
}

pub(super) fn read<'a>(record: &Value<'a>) -> Result<Option<Entry<'a>>, Flaw> {
    if record.text("log_type").as_deref() != Some("traffic") {
        return Ok(None);
    }
    let own = [(Field::Millis, "duration"), (Field::ContentType, "content_type")];
    Fields::usual(record).with(record, &own).into_entry(Format::Netlify).map(Some)
}
