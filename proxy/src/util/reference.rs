//! For the tests that write the reference pages, and check that they are current.

const MARKER: &str = "<!-- docs/generate.sh writes the rest of this page. -->\n";

/// What stands above the page's marker is written by hand, and is kept.
pub fn assert_current(page: &str, generated: &str) {
    let path = format!("{}/../docs/{page}", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(&path).unwrap();
    let (preamble, _) = text.split_once(MARKER).unwrap_or_else(|| panic!("{page} lacks {MARKER}"));
    let expected = format!("{preamble}{MARKER}{generated}");
    match std::env::var_os("UPDATE_DOCS") {
        Some(_) => std::fs::write(path, expected).unwrap(),
        None => assert!(text == expected, "docs/{page} is out of date. Run docs/generate.sh"),
    }
}

/// A Markdown table after a blank line, or nothing if there are no rows.
pub fn table<const N: usize>(
    heads: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let row = |cells: [String; N]| {
        let cells = cells.map(|cell| cell.replace('|', "\\|").replace('\n', " "));
        format!("| {} |\n", cells.join(" | "))
    };
    let rows: String = rows.into_iter().map(row).collect();
    match rows.is_empty() {
        true => rows,
        false => format!("\n| {} |\n{}|\n{rows}", heads.join(" | "), "|---".repeat(N)),
    }
}

/// "`a`, `b`"
pub fn codes(words: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    words.into_iter().map(|word| format!("`{word}`")).collect::<Vec<_>>().join(", ")
}
