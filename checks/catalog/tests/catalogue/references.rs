//! The pages of the docs that are generated from the catalogue.

use crawlsight_catalog::{Check, ItemReport, Rubric, RubricReport, checks};

const MARKER: &str = "<!-- docs/generate.sh writes the rest of this page. -->\n";

#[test]
fn every_check_says_why_it_matters_with_two_examples() {
    for &Check { id, why, fails, passes, .. } in checks::all() {
        assert!([why, fails, passes].iter().all(|text| !text.trim().is_empty()), "{id}");
        assert_ne!(fails, passes, "{id}");
    }
}

#[test]
fn the_check_reference_is_current() {
    let families = checks::FAMILIES.iter().map(|(name, _)| format!("[{name}](#the-{name}-family)"));
    let mut page = format!("\nThe families are {}.\n", families.collect::<Vec<_>>().join(", "));
    for (family, checks) in checks::FAMILIES {
        page += &format!("\n## The {family} family\n");
        for check in *checks {
            let [title, why, fails, passes, fix] =
                [check.title, check.why, check.fails, check.passes, check.fix].map(as_markdown);
            let spec = if check.draft { "Draft spec" } else { "Spec" };
            page += &format!(
                "\n### `{}`\n\n{title}. [{spec}]({}).\n\n- **Why it matters:** {why}\n\
                 - **Fails:** {fails}\n- **Passes:** {passes}\n- **To fix:** {fix}\n",
                check.id, check.spec
            );
        }
    }
    assert_current("checks.md", &page);
}

#[test]
fn the_rubric_reference_is_current() {
    let mut index = "\n| Rubric | Items | What it is |\n|---|---|---|\n".to_owned();
    for rubric in Rubric::all().iter().map(|rubric| rubric.score(&[], &[])) {
        let (id, count, note) = (&rubric.id, rubric.items.len(), as_markdown(&rubric.note));
        index += &format!("| [`{id}`]({id}.md#every-item) | {count} | {note} |\n");
        assert_current(&format!("rubrics/{id}.md"), &items(&rubric));
    }
    assert_current("rubrics/items.md", &index);
}

fn items(rubric: &RubricReport) -> String {
    let mut table = "\n## Every item\n\n[How to read this table](items.md).\n\n\
        | Group | Item | Weight | Checks | Assumed |\n|---|---|---|---|---|\n"
        .to_owned();
    let mut row = |cells: [&str; 5]| {
        let cells = cells.map(|cell| as_markdown(cell).replace('|', "\\|"));
        table += &format!("| {} |\n", cells.join(" | "));
    };
    rubric.assumed.iter().for_each(|assumed| row(["", "", "", "", assumed]));
    let is_an_item = |name: &str| rubric.items.iter().any(|item| item.name == name);
    for group in rubric.groups.iter().filter(|group| !is_an_item(&group.name)) {
        group.assumed.iter().for_each(|assumed| row([&group.name, "", "", "", assumed]));
    }
    for item in &rubric.items {
        let links: Vec<_> =
            item.checks.iter().map(|id| format!("[`{id}`](../checks.md#{id})")).collect();
        let [group, assumed] = [&item.group, &item.assumed].map(|it| it.as_deref().unwrap_or(""));
        row([group, &item.name, &weight(item), &links.join(", "), assumed]);
    }
    table
}

fn weight(item: &ItemReport) -> String {
    match (item.scored, item.bonus) {
        (false, _) => "shown only".into(),
        (true, true) => format!("{}, bonus", item.weight),
        (true, false) => item.weight.to_string(),
    }
}

/// What stands above the page's marker is written by hand, and is kept.
fn assert_current(page: &str, generated: &str) {
    let path = format!("{}/../../docs/{page}", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(&path).unwrap_or_default();
    let (preamble, _) = text.split_once(MARKER).unwrap_or_else(|| panic!("{page} lacks {MARKER}"));
    let expected = format!("{preamble}{MARKER}{generated}");
    match std::env::var_os("UPDATE_DOCS") {
        Some(_) => std::fs::write(path, expected).unwrap(),
        None => assert!(text == expected, "docs/{page} is out of date. Run docs/generate.sh"),
    }
}

/// Keeps tags outside code spans from being taken for HTML.
fn as_markdown(text: &str) -> String {
    let parts = text
        .split('`')
        .enumerate()
        .map(|(nth, part)| if nth % 2 == 0 { part.replace('<', "\\<") } else { part.to_owned() });
    parts.collect::<Vec<_>>().join("`")
}
