//! The tools and skills that differ between two grades.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use crate::{Publication, Published, PublishedKind};

/// More than a grade writes, so only a report made by other means is cut.
const MAX_PUBLICATIONS: usize = 16;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[schemars(inline)]
pub struct Edit {
    pub kind: PublishedKind,
    /// Of a tool, its server. Otherwise empty.
    pub source: String,
    pub name: String,
    pub edit: EditKind,
    /// Its description in the earlier grade.
    pub before: Option<String>,
    /// Its description in the later grade.
    pub after: Option<String>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum EditKind {
    Description,
    /// A skill's files, or a tool's parameters and hints.
    Content,
    Added,
    Removed,
}

/// Only of the lists that both grades read, so a report from before they were kept gives none.
pub(super) fn between(earlier: &[Publication], later: &[Publication]) -> Vec<Edit> {
    let pairs = later.iter().take(MAX_PUBLICATIONS).filter_map(|new| {
        Some((earlier.iter().find(|old| (old.kind, &old.source) == (new.kind, &new.source))?, new))
    });
    let mut edits: Vec<_> = pairs.flat_map(|(old, new)| within(old, new)).collect();
    edits.sort_by_key(|edit| edit.edit);
    edits
}

fn within(old: &Publication, new: &Publication) -> Vec<Edit> {
    let mut edits = Vec::new();
    let mut note = |edit, name: &str, before: Option<&Published>, after: Option<&Published>| {
        let [before, after] = [before, after].map(|item| Some(item?.description.clone()));
        let (kind, source, name) = (new.kind, new.source.clone(), name.to_owned());
        edits.push(Edit { kind, source, name, edit, before, after });
    };
    // A name may be used twice.
    let mut unmatched: BTreeMap<&str, VecDeque<&Published>> = BTreeMap::new();
    old.items.iter().for_each(|item| unmatched.entry(&item.name).or_default().push_back(item));
    for after in &new.items {
        let before = unmatched.get_mut(&*after.name).and_then(VecDeque::pop_front);
        let digests = before.and_then(|it| it.digest.as_ref()).zip(after.digest.as_ref());
        let edit = match before {
            None if old.complete => EditKind::Added,
            Some(before) if before.description != after.description => EditKind::Description,
            _ if digests.is_some_and(|(before, after)| before != after) => EditKind::Content,
            _ => continue,
        };
        note(edit, &after.name, before, Some(after));
    }
    for before in unmatched.into_values().flatten().filter(|_| new.complete) {
        note(EditKind::Removed, &before.name, Some(before), None);
    }
    edits
}
