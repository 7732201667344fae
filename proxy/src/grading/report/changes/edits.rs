//! A tool or a skill that differs between two grades, in words.

use crawlsight_catalog::{Edit, EditKind, PublishedKind};

use crate::grading::report::escape;

pub struct EditRow {
    /// "tool find_lamps at /mcp"
    pub subject: String,
    pub step: &'static str,
    /// Its descriptions, each under a label.
    pub texts: Vec<(&'static str, String)>,
}

impl EditRow {
    pub(super) fn of(edit: &Edit) -> Self {
        let Edit { kind, source, name, before, after, .. } = edit;
        let subject = match kind {
            PublishedKind::Tool => format!("tool {name} at {source}"),
            PublishedKind::Skill => format!("skill {name}"),
            PublishedKind::A2aSkill => format!("A2A skill {name}"),
        };
        let step = match (edit.edit, kind) {
            (EditKind::Added, _) => "added",
            (EditKind::Removed, _) => "removed",
            (EditKind::Description, _) => "description changed",
            (EditKind::Content, PublishedKind::Skill) => "files changed",
            (EditKind::Content, _) => "definition changed",
        };
        let texts = [("was", before), ("now", after)].into_iter().filter(|_| before != after);
        let texts = texts.filter_map(|(label, text)| Some((label, escape::line(text.as_deref()?))));
        let texts = texts.filter(|(_, text)| !text.is_empty()).collect();
        Self { subject: escape::line(&subject), step, texts }
    }
}
