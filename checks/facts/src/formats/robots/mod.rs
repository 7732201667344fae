//! robots.txt by RFC 9309, with the rule and line behind each verdict.

mod fetched;
mod lines;
mod pattern;
mod signal;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use xxhash_rust::xxh3::xxh3_64_with_seed;

pub use self::fetched::RobotsFile;
use self::lines::Line;
use self::pattern::{Pattern, normalise};
pub use self::signal::ContentSignal;
use self::signal::ScopedSignal;
use crate::text::excerpt;

const EVERYONE: &str = "*";
const MAX_RULE_CHARS: usize = 200;
/// The path bytes that one verdict may search, over all rules. Without it a huge file and a huge
/// URL would cost their product.
const SEARCH_BUDGET: usize = 128 * 1024 * 1024;

/// A parsed robots.txt. The default allows everything.
#[derive(Clone, Debug, Default)]
pub struct Robots {
    source: String,
    groups: Vec<Group>,
    /// Tokens in lower case, each with the groups that name it.
    agents: BTreeMap<String, BTreeSet<usize>>,
    /// What stands before the first `User-agent` line. Only its signals count.
    preamble: Group,
    sitemaps: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub allowed: bool,
    /// The rule that decided, if any matched.
    pub rule: Option<Rule>,
    /// A group names this token, as against `*` or none.
    pub named: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    pub line: u32,
    /// As written, without its comment, and safe to show.
    pub text: String,
}

impl Rule {
    /// As it follows a sentence: ` (line 3: Disallow: /)`.
    pub fn cited(&self) -> String {
        format!(" (line {}: {})", self.line, self.text)
    }
}

#[derive(Clone, Debug, Default)]
struct Group {
    rules: Vec<PathRule>,
    signals: Vec<ScopedSignal>,
    /// A rule has been read, so the next `User-agent` line starts another group.
    closed: bool,
}

#[derive(Clone, Debug)]
struct PathRule {
    allows: bool,
    pattern: Pattern,
    shown: Rule,
}

impl PathRule {
    /// The longest pattern wins, then Allow, then the earliest line.
    fn rank(&self) -> (usize, bool, Reverse<u32>) {
        (self.pattern.as_str().len(), self.allows, Reverse(self.shown.line))
    }
}

impl Robots {
    pub fn parse(bytes: &[u8]) -> Self {
        let source = lines::decode(bytes);
        let mut robots = Self::default();
        for line in lines::split(&source) {
            match line.key.to_ascii_lowercase().as_str() {
                "user-agent" => robots.add_agent(line.value),
                "allow" => robots.add_rule(true, &line),
                "disallow" => robots.add_rule(false, &line),
                "content-signal" => {
                    robots
                        .last_group()
                        .signals
                        .extend(ScopedSignal::parse(line.value, line.number));
                }
                "sitemap" if !line.value.is_empty() => robots.sitemaps.push(line.value.to_owned()),
                _ => {}
            }
        }
        let mut seen = BTreeSet::new();
        robots.sitemaps.retain(|sitemap| seen.insert(sitemap.clone()));
        Self { source, ..robots }
    }

    /// Whether the agent with this product token may fetch a path, and why.
    pub fn verdict(&self, token: &str, path_and_query: &str) -> Verdict {
        let named = self.names(token);
        let path = comparable(path_and_query);
        if path == "/robots.txt" {
            return Verdict { allowed: true, rule: None, named };
        }
        let reach = reach(self.groups_for(token).map(|group| group.rules.len()).sum());
        let rule = self
            .groups_for(token)
            .flat_map(|group| &group.rules)
            .filter(|rule| rule.pattern.matches(&path, reach))
            .max_by_key(|rule| rule.rank());
        let allowed = rule.is_none_or(|rule| rule.allows);
        Verdict { allowed, rule: rule.map(|rule| rule.shown.clone()), named }
    }

    /// Whether a group names this token.
    pub fn names(&self, token: &str) -> bool {
        self.groups_naming(token).is_some()
    }

    /// The values of the `Sitemap` lines, as written and without repeats.
    pub fn sitemaps(&self) -> &[String] {
        &self.sitemaps
    }

    /// The values of the lines with a key that is no part of RFC 9309.
    pub fn values_of<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        let lines =
            lines::split(&self.source).filter(move |line| line.key.eq_ignore_ascii_case(key));
        lines.map(|line| line.value).filter(|value| !value.is_empty())
    }

    /// The decoded text, which parses back to the same rules and lines.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The preferences that apply to a token and path. For each use the most specific line wins.
    pub fn content_signal(&self, token: &str, path: &str) -> Option<ContentSignal> {
        let path = comparable(path);
        let groups = self.groups_for(token).chain([&self.preamble]);
        let mut signals: Vec<_> = groups.flat_map(|group| &group.signals).collect();
        let reach = reach(signals.len());
        signals.retain(|scoped| scoped.scope.matches(&path, reach));
        signals.sort_by_key(|scoped| Reverse(scoped.scope.as_str().len()));
        signals.iter().map(|scoped| scoped.signal).reduce(ContentSignal::or)
    }

    /// The file's first signal, whomever it is for.
    pub fn first_signal(&self) -> Option<ContentSignal> {
        let groups = std::iter::once(&self.preamble).chain(&self.groups);
        groups.flat_map(|group| &group.signals).map(|scoped| scoped.signal).next()
    }

    /// Whether this is the staging file: `*` is refused `/`, and so is every agent named.
    pub fn disallows_all(&self) -> bool {
        let deciding: Vec<Option<&PathRule>> = self
            .groups
            .iter()
            .map(|group| {
                let matching = group.rules.iter().filter(|rule| rule.pattern.matches("/", 1));
                matching.max_by_key(|rule| rule.rank())
            })
            .collect();
        self.agents.contains_key(EVERYONE)
            && self.agents.values().all(|groups| {
                let rules = groups.iter().filter_map(|&group| deciding[group]);
                rules.max_by_key(|rule| rule.rank()).is_some_and(|rule| !rule.allows)
            })
    }

    /// A hash of which agent has which rules. Comments, order, sitemaps and signals do not count.
    pub fn rules_digest(&self) -> u64 {
        let groups: Vec<u64> = self.groups.iter().map(Group::digest).collect();
        self.agents
            .iter()
            .map(|(token, own)| {
                (token, own.iter().map(|&at| groups[at]).fold(0, u64::wrapping_add))
            })
            // A `*` group with no rules says what no group says.
            .filter(|&(token, rules)| token != EVERYONE || rules != 0)
            .map(|(token, rules)| xxh3_64_with_seed(token.as_bytes(), rules))
            .fold(0, u64::wrapping_add)
    }

    fn add_agent(&mut self, value: &str) {
        if self.groups.last().is_none_or(|group| group.closed) {
            self.groups.push(Group::default());
        }
        let value = value.to_ascii_lowercase();
        let token = Some(product_token(&value)).filter(|token| !token.is_empty());
        // Some agents go by a name with a space in it, so such a value counts whole as well.
        let spaced = (value.contains(' ') && token != Some(EVERYONE)).then_some(value.as_str());
        for name in token.into_iter().chain(spaced) {
            self.agents.entry(name.to_owned()).or_default().insert(self.groups.len() - 1);
        }
    }

    fn add_rule(&mut self, allows: bool, line: &Line) {
        let group = self.last_group();
        group.closed = true;
        if !line.value.is_empty() {
            let shown = Rule { line: line.number, text: excerpt(line.written, MAX_RULE_CHARS) };
            group.rules.push(PathRule { allows, pattern: Pattern::new(line.value), shown });
        }
    }

    fn last_group(&mut self) -> &mut Group {
        self.groups.last_mut().unwrap_or(&mut self.preamble)
    }

    fn groups_naming(&self, token: &str) -> Option<&BTreeSet<usize>> {
        let token = token.split('/').next()?.trim().to_ascii_lowercase();
        self.agents.get(&token).filter(|_| token != EVERYONE)
    }

    fn groups_for(&self, token: &str) -> impl Iterator<Item = &Group> {
        let own = self.groups_naming(token).or_else(|| self.agents.get(EVERYONE));
        own.into_iter().flatten().map(|&group| &self.groups[group])
    }
}

impl Group {
    fn digest(&self) -> u64 {
        let hash = |rule: &PathRule| {
            xxh3_64_with_seed(rule.pattern.as_str().as_bytes(), u64::from(rule.allows))
        };
        let distinct: BTreeSet<u64> = self.rules.iter().map(hash).collect();
        distinct.into_iter().fold(0, u64::wrapping_add)
    }
}

/// The name that a `User-agent` value starts with: `gptbot` of `gptbot/1.2`.
fn product_token(value: &str) -> &str {
    if value.split_whitespace().next() == Some(EVERYONE) {
        return EVERYONE;
    }
    let ends = |character: char| !character.is_ascii_alphanumeric() && !"-_.".contains(character);
    value.split(ends).next().unwrap_or_default().trim_end_matches('.')
}

fn comparable(path_and_query: &str) -> String {
    let path = normalise(path_and_query.split('#').next().unwrap_or_default());
    if path.starts_with('/') { path } else { format!("/{path}") }
}

fn reach(patterns: usize) -> usize {
    SEARCH_BUDGET / patterns.max(1)
}
