//! The pages of the docs that are generated from the catalogue.

use crawlsight_catalog::{ItemReport, Rubric, checks};

#[test]
fn the_check_reference_is_current() {
    let mut expected = "# Checks\n\nThis page is generated from the catalogue: `UPDATE_DOCS=1 cargo test --workspace reference`.\n\
        [Findings](findings.md) says when a check opens one, and [grades](grades.md) how checks are weighed.\n"
        .to_owned();
    for (family, checks) in checks::FAMILIES {
        expected += &format!("\n## The {family} family\n");
        for check in *checks {
            let [title, fix] = [check.title, check.fix].map(as_markdown);
            let spec = if check.draft { "Draft spec" } else { "Spec" };
            expected += &format!(
                "\n### `{}`\n\n{title}. [{spec}]({}).\n\nTo fix: {fix}\n",
                check.id, check.spec
            );
        }
    }
    assert_current("checks.md", &expected);
}

#[test]
fn the_item_reference_is_current() {
    let mut expected = "# The items of every rubric\n\nThis page is generated from the rubrics: `UPDATE_DOCS=1 cargo test --workspace reference`.\n\
        A weight counts against the others of its group. Assumed is what the method does not give, and crawlsight chose; all of\n\
        `readiness` is its own choice. A row with no item is about the whole rubric or group. [Checks](../checks.md) says what each check asks.\n\n\
        | Rubric | Group | Item | Weight | Checks | Assumed |\n|---|---|---|---|---|---|\n"
        .to_owned();
    for rubric in Rubric::all().iter().map(|rubric| rubric.score(&[], &[])) {
        let mut row = |cells: [&str; 5]| {
            let cells = cells.map(|cell| as_markdown(cell).replace('|', "\\|"));
            expected += &format!("| `{}` | {} |\n", rubric.id, cells.join(" | "));
        };
        rubric.assumed.iter().for_each(|assumed| row(["", "", "", "", assumed]));
        for group in
            rubric.groups.iter().filter(|it| rubric.items.iter().all(|item| item.name != it.name))
        {
            group.assumed.iter().for_each(|assumed| row([&group.name, "", "", "", assumed]));
        }
        for item in &rubric.items {
            let ids: Vec<_> = item.checks.iter().map(|id| format!("`{id}`")).collect();
            let [group, assumed] =
                [&item.group, &item.assumed].map(|it| it.as_deref().unwrap_or(""));
            row([group, &item.name, &weight(item), &ids.join(", "), assumed]);
        }
    }
    assert_current("rubrics/items.md", &expected);
}

fn weight(item: &ItemReport) -> String {
    match (item.scored, item.bonus) {
        (false, _) => "shown only".into(),
        (true, true) => format!("{}, bonus", item.weight),
        (true, false) => item.weight.to_string(),
    }
}

fn assert_current(page: &str, expected: &str) {
    let path = format!("{}/../../docs/{page}", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, expected).unwrap();
    }
    assert_eq!(std::fs::read_to_string(path).unwrap(), expected);
}

/// Keeps tags outside code spans from being taken for HTML.
fn as_markdown(text: &str) -> String {
    let parts = text
        .split('`')
        .enumerate()
        .map(|(nth, part)| if nth % 2 == 0 { part.replace('<', "\\<") } else { part.to_owned() });
    parts.collect::<Vec<_>>().join("`")
}
