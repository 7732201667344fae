//! Putting the parts that React streams at a page's end where they belong.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use crate::text::LazyRegex;

const MAX_NESTING: usize = 32;

static SEGMENT: LazyRegex = LazyRegex::new(
    r#"<(div|table|tbody|tr|colgroup|svg|math)(?: [^<>]{0,60})? id="[^"<>]{0,40}S:([0-9a-f]+)"[^<>]{0,60}>"#,
);
static SLOT: LazyRegex = LazyRegex::new(
    r#"(<!--\$\?-->[ \n]*)?<template id="[^"<>]{0,40}[BP]:([0-9a-f]+)"[^<>]*></template>"#,
);
static BOUNDARY: LazyRegex = LazyRegex::new(r"<!--(?:/\$|\$[?!~]?)-->");

/// The page as it stands once it has loaded. The placeholders go to its end, marked as such,
/// because an agent still reads them.
pub fn assembled(html: &str) -> Cow<'_, str> {
    if memchr::memmem::find(html.as_bytes(), b"<!--$?-->").is_none() {
        return html.into();
    }
    let mut assembly = Assembly { html, ..Assembly::default() };
    let (mut outside, mut from) = (Vec::new(), 0);
    while let Some(found) = SEGMENT.captures_at(html, from) {
        let (tag, id) = (found.get_match(), found.get(2).map_or("", |id| id.as_str()));
        let Some(end) = closing(html, tag.end(), &found[1]) else { break };
        outside.push(from..tag.end());
        assembly.unplaced.extend(assembly.segments.insert(id, tag.end()..end));
        from = end;
    }
    outside.push(from..html.len());
    outside.into_iter().for_each(|part| assembly.write(part, 0));
    let Assembly { mut page, placeholders, mut unplaced, segments, .. } = assembly;
    unplaced.extend(segments.into_values());
    unplaced.sort_by_key(|part| part.start);
    for (parts, tag) in [(unplaced, "<div hidden>"), (placeholders, "<div hidden aria-busy=true>")]
    {
        parts.into_iter().for_each(|part| page.extend([tag, &html[part], "</div>"]));
    }
    page.into()
}

#[derive(Default)]
struct Assembly<'a> {
    html: &'a str,
    page: String,
    /// Each is taken once, so the page cannot grow.
    segments: HashMap<&'a str, Range<usize>>,
    unplaced: Vec<Range<usize>>,
    placeholders: Vec<Range<usize>>,
}

impl Assembly<'_> {
    fn write(&mut self, part: Range<usize>, nesting: usize) {
        let (html, mut from) = (&self.html[..part.end], part.start);
        while let Some(slot) = SLOT.captures_at(html, from).filter(|_| nesting < MAX_NESTING) {
            let after = slot.get_match().end();
            self.page.push_str(&html[from..after]);
            from = after;
            let Some(segment) = self.segments.remove(&slot[2]) else { continue };
            if slot.get(1).is_some() {
                from = placeholder_end(html, after);
                self.placeholders.push(after..from);
            }
            self.write(segment, nesting + 1);
        }
        self.page.push_str(&html[from..]);
    }
}

fn placeholder_end(html: &str, start: usize) -> usize {
    let mut depth = 1;
    let last = BOUNDARY.find_iter(&html[start..]).find(|mark| {
        depth += if mark.as_str().contains('/') { -1 } else { 1 };
        depth == 0
    });
    last.map_or(html.len(), |mark| start + mark.start())
}

/// Where the end tag stands of the element whose content begins at `start`.
fn closing(html: &str, start: usize, name: &str) -> Option<usize> {
    let mut depth = 1;
    let is_named =
        |rest: &str| rest.strip_prefix(name).is_some_and(|it| it.starts_with([' ', '>']));
    html[start..].match_indices('<').map(|(at, _)| start + at).find(|at| {
        let rest = &html[at + 1..];
        depth +=
            i32::from(is_named(rest)) - i32::from(rest.strip_prefix('/').is_some_and(is_named));
        depth == 0
    })
}
