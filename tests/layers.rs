//! The shape of each crate's source, unit tests included:
//!
//! 1. A top-level module imports only modules before it in the crate's order.
//! 2. At any depth, no circle of imports among siblings takes in a folder. Plain files of one folder
//!    may import each other, and a folder's `mod.rs` is one unit with what it holds.
//! 3. No type has inherent `impl` blocks in more than two files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

/// In `a < b, c`, both `b` and `c` may import `a`, and neither may import the other.
const ORDERS: [(&str, &str); 6] = [
    ("config", "reader < agents < policy < settings"),
    ("checks/facts", "text < http < outcome < page < parity < formats"),
    ("checks/survey", "text < wire < mcp, providers < crawl < topics < capabilities < uptime"),
    ("checks/catalog", "check < checks < scoring < report"),
    ("checks/gather", "fetch < compare, providers < crawl"),
    (
        "proxy",
        "util < model < store, identity < sources, sinks, grading < audit < admin < app < cli < main",
    ),
];

const MAX_IMPL_FILES: usize = 2;

/// Re-exports are followed this far, since globs may form a loop.
const MAX_HOPS: usize = 8;

/// A path such as `a::b::C`, in parts.
type Name = Vec<String>;

fn child(parent: &[String], last: &str) -> Name {
    [parent, &[last.to_owned()]].concat()
}

/// Comments and literals match outside the group, and so give no token.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let raw = (0..4).map(|n| format!(r#"[bc]?r{0}"(?s:.*?)"{0}"#, "#".repeat(n)));
    let raw = raw.collect::<Vec<_>>().join("|");
    let skipped = r#"//.*|/\*(?s:.*?)\*/|"(?s:\\.|[^"\\])*"|'(?:\\.[^']*|[^'\\])'"#;
    Regex::new(&format!(r"{raw}|{skipped}|((?:r#|')?\w+|::|->|\S)")).unwrap()
});

fn is_word(token: &str) -> bool {
    token.starts_with(|first: char| first.is_alphabetic() || first == '_')
}

/// A path as it is written, and where.
struct Mention {
    module: Name,
    path: Name,
    file: String,
    line: usize,
}

#[derive(Default)]
struct Scope {
    items: BTreeSet<String>,
    imports: BTreeMap<String, Name>,
    globs: Vec<Name>,
}

#[derive(Default)]
struct Source {
    scopes: BTreeMap<Name, Scope>,
    folders: BTreeSet<Name>,
    mentions: Vec<Mention>,
    impls: Vec<Mention>,
}

impl Source {
    fn read_folder(&mut self, folder: &Path, shown: &str, module: &[String]) {
        self.folders.insert(module.to_vec());
        let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|e| e.unwrap().path()).collect();
        paths.sort();
        for path in paths {
            let name = path.file_name().unwrap().to_str().unwrap();
            let shown = format!("{shown}/{name}");
            if path.is_dir() {
                self.read_folder(&path, &shown, &child(module, name));
            } else if let Some(stem) = name.strip_suffix(".rs") {
                let is_own = stem == "mod" || module.is_empty() && ["lib", "main"].contains(&stem);
                let module = if is_own { module.to_vec() } else { child(module, stem) };
                self.read_file(&fs::read_to_string(&path).unwrap(), &shown, module);
            }
        }
    }

    fn read_file(&mut self, text: &str, file: &str, mut module: Name) {
        let found = TOKEN.captures_iter(text).filter_map(|found| found.get(1));
        let (tokens, starts): (Vec<_>, Vec<_>) = found.map(|t| (t.as_str(), t.start())).unzip();
        let line_ends: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
        // For each open brace, whether it opened a module.
        let mut braces = Vec::new();
        let mut rest = &tokens[..];
        self.scopes.entry(module.clone()).or_default();
        while !rest.is_empty() {
            let at = tokens.len() - rest.len();
            let before = &tokens[..at];
            let line = 1 + line_ends.partition_point(|&end| end < starts[at]);
            let mention = |path| Mention { module: module.clone(), path, file: file.into(), line };
            let scope = self.scopes.get_mut(&module).unwrap();
            match rest {
                ["use", ..] => {
                    rest = &rest[1..];
                    for (path, name) in use_tree(&mut rest, &[]) {
                        if name == "*" {
                            scope.globs.push(path.clone());
                        } else {
                            scope.imports.insert(name, path.clone());
                        }
                        self.mentions.push(mention(path));
                    }
                    continue;
                }
                [first, "::", ..] if is_word(first) => {
                    self.mentions.push(mention(path(&mut rest)));
                    continue;
                }
                ["impl", header @ ..] if matches!(before, [] | [.., "}" | "{" | ";" | "]"]) => {
                    self.impls.extend(inherent_type(header).map(mention));
                }
                ["struct" | "enum" | "trait" | "type" | "fn" | "const" | "static", name, ..] => {
                    scope.items.insert((*name).to_owned());
                }
                ["{", ..] => {
                    braces.push(matches!(before, [.., "mod", _]));
                    if let [.., "mod", name] = before {
                        module.push((*name).to_owned());
                        self.scopes.entry(module.clone()).or_default();
                    }
                }
                ["}", ..] if braces.pop().unwrap() => drop(module.pop()),
                _ => {}
            }
            rest = &rest[1..];
        }
        assert!(braces.is_empty(), "{file} was misread: its braces do not pair");
    }

    /// Where `path`, written in `module`, leads: a module, or an item of one. `None` outside the crate.
    fn resolve(&self, module: &[String], path: &[String], hops: usize) -> Option<Name> {
        let mut found = module.to_vec();
        for part in path {
            let Some(scope) = self.scopes.get(&found) else { break };
            let inside = child(&found, part);
            let onward = |path: &[String]| self.resolve(&found, path, hops.checked_sub(1)?);
            found = match part.as_str() {
                "crate" => Vec::new(),
                "self" => continue,
                "super" => found.split_last()?.1.to_vec(),
                _ if self.scopes.contains_key(&inside) => inside,
                _ if scope.imports.contains_key(part) => onward(&scope.imports[part])?,
                _ if scope.items.contains(part) => inside,
                _ => {
                    let mut globs = scope.globs.iter().filter(|glob| glob.first() != Some(part));
                    globs.find_map(|glob| onward(&child(glob, part)))?
                }
            };
        }
        Some(found)
    }

    /// Each mention with each module or item that it leads through, re-exports followed.
    fn imports(&self) -> Vec<(&Mention, Name)> {
        let mut imports = Vec::new();
        for mention in &self.mentions {
            let steps = (1..=mention.path.len()).map(|length| &mention.path[..length]);
            let steps = steps.filter_map(|path| self.resolve(&mention.module, path, MAX_HOPS));
            // The root is on the way to everything, and counts only for items of its own.
            imports.extend(steps.filter(|to| !to.is_empty()).map(|to| (mention, to)));
        }
        imports
    }

    fn against_order(&self, order: &str) -> BTreeSet<String> {
        let layers = order.split(" < ").enumerate();
        let ranks: BTreeMap<_, _> =
            layers.flat_map(|(rank, layer)| layer.split(", ").map(move |m| (m, rank))).collect();
        let modules: BTreeSet<_> = self.scopes.keys().filter_map(|m| Some(&**m.first()?)).collect();
        let unnamed = modules.iter().filter(|module| !ranks.contains_key(*module));
        let absent = ranks.keys().filter(|name| !modules.contains(*name) && **name != "main");
        let mut faults: BTreeSet<_> =
            unnamed.map(|m| format!("`{m}` is not in the order")).collect();
        faults.extend(absent.map(|name| format!("`{name}` is in the order, and is no module")));
        for (Mention { module, file, line, .. }, target) in self.imports() {
            let (Some(from), to) = (module.first(), &*target[0]) else { continue };
            let is_below = match (ranks.get(&**from), ranks.get(to)) {
                (Some(from), Some(to)) => to < from,
                _ => modules.contains(to),
            };
            if from != to && !is_below {
                faults.insert(format!("{file}:{line}: `{from}` may not import `{to}`"));
            }
        }
        faults
    }

    fn circles(&self) -> BTreeSet<String> {
        // An import joins the two siblings at which its ends part.
        let mut edges = BTreeMap::<Name, BTreeMap<Name, &Mention>>::new();
        for (mention, to) in self.imports() {
            if let Some(fork) = mention.module.iter().zip(&to).position(|(a, b)| a != b) {
                let from = edges.entry(mention.module[..=fork].to_vec()).or_default();
                from.entry(to[..=fork].to_vec()).or_insert(mention);
            }
        }
        let reached_from = |start: &Name| {
            let (mut reached, mut next) = (BTreeSet::new(), vec![start.clone()]);
            while let Some(module) = next.pop() {
                let onward = edges.get(&module).into_iter().flat_map(BTreeMap::keys);
                next.extend(onward.filter(|to| reached.insert(*to)).cloned());
            }
            reached
        };
        let mut faults = BTreeSet::new();
        for folder in &self.folders {
            let mut circle = reached_from(folder);
            circle.retain(|module| reached_from(module).contains(folder));
            let mut steps = String::new();
            for from in &circle {
                for (to, at) in edges[*from].iter().filter(|(to, _)| circle.contains(to)) {
                    let (from, to) = (from.join("::"), to.join("::"));
                    steps += &format!("\n    {from} -> {to} ({}:{})", at.file, at.line);
                }
            }
            faults.extend((!circle.is_empty()).then(|| format!("a circle of imports:{steps}")));
        }
        faults
    }

    fn spread_types(&self) -> BTreeSet<String> {
        let mut files = BTreeMap::<Name, BTreeSet<&str>>::new();
        for block in &self.impls {
            if let Some(name) = self.resolve(&block.module, &block.path, MAX_HOPS) {
                files.entry(name).or_default().insert(&block.file);
            }
        }
        let spread = files.into_iter().filter(|(_, files)| files.len() > MAX_IMPL_FILES);
        spread
            .map(|(name, files)| format!("`{}` has methods in {files:?}", name.join("::")))
            .collect()
    }
}

/// Takes `a::b::c` from the front, with a last `::` if there is one.
fn path(tokens: &mut &[&str]) -> Name {
    let mut parts = Vec::new();
    while let Some(part) = tokens.first().filter(|token| is_word(token)) {
        parts.push((*part).to_owned());
        *tokens = &tokens[1..];
        let ["::", rest @ ..] = tokens else { break };
        *tokens = rest;
    }
    parts
}

/// Takes what follows `use` from the front, and gives each path with the name that it gets.
fn use_tree(tokens: &mut &[&str], prefix: &[String]) -> Vec<(Name, String)> {
    let mut path = [prefix, &path(tokens)].concat();
    path.pop_if(|last| last == "self" && !prefix.is_empty());
    match *tokens {
        ["{", ..] => {
            let mut leaves = Vec::new();
            while let ["{" | ",", rest @ ..] = *tokens {
                *tokens = rest;
                if rest[0] != "}" {
                    leaves.extend(use_tree(tokens, &path));
                }
            }
            *tokens = &tokens[1..];
            leaves
        }
        ["as", name, rest @ ..] | [name @ "*", rest @ ..] => {
            *tokens = rest;
            vec![(path, (*name).to_owned())]
        }
        _ => path.last().map(|name| (path.clone(), name.clone())).into_iter().collect(),
    }
}

/// The type that follows `impl`, unless the block implements a trait.
fn inherent_type(header: &[&str]) -> Option<Name> {
    let mut depth = 0;
    let header = header.iter().copied().take_while(|token| !["{", "where"].contains(token));
    let outside_generics = header.filter(|&token| {
        depth += i32::from(token == "<") - i32::from(token == ">");
        depth == 0 && !["dyn", ">"].contains(&token)
    });
    let header: Vec<_> = outside_generics.collect();
    (!header.contains(&"for")).then(|| path(&mut &header[..]))
}

fn faults(root: &Path, folder: &str, order: &str) -> Vec<String> {
    let mut source = Source::default();
    let src = format!("{folder}/src");
    source.read_folder(&root.join(&src), &src, &[]);
    [source.against_order(order), source.circles(), source.spread_types()]
        .into_iter()
        .flatten()
        .collect()
}

fn assert_in_shape(folder: &str) {
    let (_, order) = ORDERS.iter().find(|(name, _)| *name == folder).unwrap();
    let faults = faults(&Path::new(env!("CARGO_MANIFEST_DIR")).join(".."), folder, order);
    assert!(faults.is_empty(), "{folder} ({order}):\n{}", faults.join("\n"));
}

#[test]
fn config_is_in_shape() {
    assert_in_shape("config");
}

#[test]
fn facts_is_in_shape() {
    assert_in_shape("checks/facts");
}

#[test]
fn survey_is_in_shape() {
    assert_in_shape("checks/survey");
}

#[test]
fn catalog_is_in_shape() {
    assert_in_shape("checks/catalog");
}

#[test]
fn gather_is_in_shape() {
    assert_in_shape("checks/gather");
}

#[test]
fn proxy_is_in_shape() {
    assert_in_shape("proxy");
}

/// The faults of a small crate in good shape, once each text is added to its file.
fn faults_with(added: &[(&str, &str)]) -> String {
    let sound = [
        ("lib.rs", "pub use top::Top; pub use right::*; fn helper() {}"),
        (
            "low.rs",
            "pub struct Low; impl Low {} // crate::top\nconst A: &str = r#\"\" crate::top\"#;",
        ),
        ("left.rs", "use crate::low::Low; impl Low {}"),
        ("right.rs", "pub struct Right; struct Low; impl Low {} impl Eq for crate::low::Low {}"),
        ("top/mod.rs", "pub use file::File; pub struct Top;"),
        ("top/file.rs", "use super::{Top, inner::Inner, other}; pub struct File;"),
        ("top/other.rs", "use super::file;"),
        ("top/inner/mod.rs", "pub struct Inner;"),
    ];
    let root = tempfile::tempdir().unwrap();
    for (file, text) in sound.iter().chain(added) {
        let path = root.path().join("c/src").join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, fs::read_to_string(&path).unwrap_or_default() + text).unwrap();
    }
    faults(root.path(), "c", "low < left, right < top").join("\n")
}

#[test]
fn each_kind_of_fault_is_found() {
    assert_eq!(faults_with(&[]), "");
    for (file, text, fault) in [
        ("low.rs", "use crate::top::Top;", "c/src/low.rs:2: `low` may not import `top`"),
        ("low.rs", "use super::{low, top::{self as t}};", "`low` may not import `top`"),
        ("low.rs", "fn f() { g!('\"', crate::Top::new()) }", "`low` may not import `top`"),
        ("low.rs", "mod tests { use super::super::left::*; }", "`low` may not import `left`"),
        ("low.rs", "use crate::helper;", "`low` may not import `helper`"),
        ("left.rs", "use crate::Right;", "`left` may not import `right`"),
        ("new.rs", "", "`new` is not in the order"),
        ("top/inner/deep.rs", "use crate::top::File;", "top::inner -> top::file"),
        ("top/inner/mod.rs", "use super::other;", "top::other -> top::file"),
        ("top/file.rs", "use crate::low::Low as L; impl<T: Fn() -> u8> L<T> {}", "`low::Low` has"),
    ] {
        let faults = faults_with(&[(file, text)]);
        assert!(faults.contains(fault), "{text} in {file} gave: {faults}");
    }
}
