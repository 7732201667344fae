//! What a view's inline modules and style sheets import.

use crawlsight_facts::page::tree::Tree;
use crawlsight_facts::text::LazyRegex;
use regex::Regex;
use serde_json::Value;

/// One import, after any comments. Only those that open a module are read, since further down the
/// same words may be in a string.
static MODULE_IMPORT: LazyRegex = LazyRegex::new(
    r#"^(?:[\s;]|//[^\n]*\n|/\*(?:[^*]|\*+[^*/])*\*+/)*(?:import|export)\s*(?:[^"'`;()=]*?from\s*)?["']([^"'\n]+)["']"#,
);
/// A browser too reads only those that open a sheet.
static SHEET_IMPORT: LazyRegex = LazyRegex::new(
    r#"(?i)^(?:\s|/\*(?:[^*]|\*+[^*/])*\*+/|@(?:charset|layer)[^;{]*;)*@import\s*(?:url\(\s*)?(?:["']([^"'\n]+)["']|([^"'\s)]+))[^;]*;?"#,
);

/// The references as written, or as the import map gives them.
pub(super) fn imports(tree: &Tree) -> Vec<String> {
    let of_type = |wanted: &'static str| {
        let scripts = tree.typed_scripts.iter().filter(move |(kind, _)| kind == wanted);
        scripts.map(|(_, code)| code.as_str())
    };
    let map: Value =
        of_type("importmap").find_map(|it| serde_json::from_str(it).ok()).unwrap_or_default();
    let located = |name: &str| {
        let is_address = name.starts_with(['.', '/']) || name.contains(':');
        map["imports"][name].as_str().or(is_address.then_some(name)).map(str::to_owned)
    };
    let modules = of_type("module").flat_map(|code| opening(&MODULE_IMPORT, code));
    let sheets = tree.styles.iter().flat_map(|sheet| opening(&SHEET_IMPORT, sheet));
    modules.filter_map(located).chain(sheets.map(str::to_owned)).collect()
}

fn opening<'a>(pattern: &'a Regex, code: &'a str) -> impl Iterator<Item = &'a str> {
    const MAX_BYTES: usize = 8192;
    let mut rest = &code[..code.floor_char_boundary(MAX_BYTES)];
    std::iter::from_fn(move || {
        let found = pattern.captures(rest)?;
        rest = &rest[found.get(0)?.end()..];
        Some(found.get(1).or(found.get(2))?.as_str())
    })
}
