//! The skills that a site's index lists, fetched and read.

use crawlsight_facts::Gap;
use crawlsight_facts::outcome::file::{Problem, is_page};
use crawlsight_facts::page::markdown::front_matter;
use crawlsight_facts::page::prompt_injection::is_about_injection;
use crawlsight_facts::page::yaml;
use crawlsight_facts::text::excerpt;
use serde_json::Value;
use url::Url;

use super::archive::{Files, unpack};
use super::{Flag, commands, obfuscation, prompt_injection, sha256};
use crate::Survey;
use crate::crawl::lookup::Lookup;
use crate::crawl::resource::{Resource, Variant};
use crate::crawl::survey::FromSurvey;
use crate::topics::protocols::{self, Document, resolve};

const MAX_FETCHED: usize = 25;
const MAX_LISTED: usize = 500;
const MAX_FRONT_MATTER_BYTES: usize = 64 * 1024;
const MAIN_FILE: &str = "SKILL.md";
const PROSE: [&str; 6] = [".txt", ".md", ".mdx", ".markdown", ".rst", ".adoc"];
const SAMPLES: [&str; 9] =
    ["test", "fixture", "eval", "example", "sample", "payload", "attack", "injection", "jailbreak"];

#[derive(Clone, Debug)]
pub struct Skills {
    pub index: Resource,
    pub listed: Vec<Skill>,
    /// Whether the index lists more than these.
    pub is_cut: bool,
}

#[derive(Clone, Debug)]
pub struct Skill {
    /// This and the next two are as the index gives them.
    pub name: String,
    pub description: String,
    pub stated_digest: Option<String>,
    pub resource: Option<Resource>,
    /// Of the bytes that were served.
    pub digest: Result<String, Gap>,
    pub content: Result<SkillContent, Gap>,
}

#[derive(Clone, Debug)]
pub struct SkillContent {
    /// Of its files alone, so that packing them again changes nothing.
    pub digest: String,
    /// Each with its file's path, which is safe to show.
    pub flags: Vec<(String, Flag)>,
}

impl FromSurvey for Result<Skills, Problem> {
    fn read(survey: &Survey) -> Self {
        skills(&Lookup::of(survey))
    }
}

impl Skills {
    pub fn of(survey: &Survey) -> Result<&Self, Problem> {
        survey.derived::<Result<Self, Problem>>().as_ref().map_err(Clone::clone)
    }
}

pub(crate) fn want_skills(lookup: &Lookup) {
    let Ok(index) = protocols::agent_skills(lookup) else { return };
    for entry in entries(&index).take(MAX_FETCHED) {
        let _ = artifact(lookup, &index.resource.url, entry);
    }
}

fn skills(lookup: &Lookup) -> Result<Skills, Problem> {
    let index = protocols::agent_skills(lookup)?;
    if !index.json()["skills"].is_array() {
        return Err(Gap::Unreadable("the skills index has no list of skills".into()).into());
    }
    let listed = entries(&index).take(MAX_LISTED).enumerate().map(|(nth, entry)| {
        let unread = || Gap::NotFetched(format!("only the first {MAX_FETCHED} skills are read"));
        let fetched = (nth < MAX_FETCHED).then(|| artifact(lookup, &index.resource.url, entry));
        Skill::read(entry, fetched.unwrap_or_else(|| Err(unread())))
    });
    let is_cut = entries(&index).nth(MAX_LISTED).is_some();
    Ok(Skills { index: index.resource.clone(), listed: listed.collect(), is_cut })
}

fn artifact<'a>(lookup: &Lookup<'a>, index: &Url, entry: &Value) -> Result<&'a Resource, Gap> {
    let implied = entry["name"].as_str().map(|name| format!("./{name}/{MAIN_FILE}"));
    let url = entry["url"].as_str().or(implied.as_deref()).and_then(|it| resolve(index, it));
    lookup.get(&url.ok_or(Gap::NotFetched("the index gives it no URL".into()))?, Variant::Json)
}

fn entries<'a>(index: &'a Document) -> impl Iterator<Item = &'a Value> {
    index.json()["skills"].as_array().into_iter().flatten()
}

impl Skill {
    fn read(entry: &Value, resource: Result<&Resource, Gap>) -> Self {
        let [name, description] =
            ["name", "description"].map(|key| entry[key].as_str().unwrap_or_default().to_owned());
        let body = resource.clone().and_then(|resource| match resource.file() {
            Ok(reply) if is_page(reply) => Err(Gap::Withheld("it is an HTML page".into())),
            Ok(reply) => reply.body(),
            Err(Problem::Unknown(gap)) => Err(gap),
            Err(other) => Err(Gap::Withheld(other.to_string())),
        });
        let files = body.clone().and_then(|body| {
            let is_packed =
                body.starts_with(b"PK\x03") || crawlsight_facts::http::body::looks_compressed(body);
            match is_packed || entry["type"] == "archive" {
                true => unpack(body),
                false => Ok(vec![(MAIN_FILE.to_owned(), body.clone())]),
            }
        });
        Self {
            stated_digest: entry["digest"].as_str().map(str::to_owned),
            resource: resource.ok().cloned(),
            digest: body.map(|body| sha256(body)),
            content: files.map(|files| SkillContent::read(&description, &files)),
            name,
            description,
        }
    }
}

impl SkillContent {
    fn read(description: &str, files: &Files) -> Self {
        let described = super::flag_in_description(description);
        let mut flags: Vec<_> = described.map(|it| ("the index".into(), it)).into_iter().collect();
        let mut listing = String::new();
        for (path, bytes) in files {
            listing += &format!("{} {path}\n", sha256(bytes));
            // Images, fonts and compiled programs.
            if bytes.contains(&0) && !path.ends_with(".md") {
                continue;
            }
            let found = flags_in(path, &String::from_utf8_lossy(bytes));
            flags.extend(found.into_iter().map(|flag| (excerpt(path, 80), flag)));
        }
        Self { digest: sha256(listing.as_bytes()), flags }
    }
}

fn flags_in(path: &str, text: &str) -> Vec<Flag> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    // A security skill's reference pages are full of attackers' commands.
    let is_reference = path.ends_with(".md") && !path.ends_with(MAIN_FILE);
    let mut flags = match is_reference && is_about_injection(&text) {
        true => vec![obfuscation::invisible(&text)],
        false => {
            let finders =
                [obfuscation::find, commands::download, commands::unguarded, commands::carried_off];
            finders.map(|find| find(&text)).to_vec()
        }
    };
    if path.ends_with(".md") {
        let (_, block, body) = front_matter::locate(&text).unwrap_or(("", "", &text));
        flags.push(prompt_injection::in_markdown(body));
        if path.ends_with(MAIN_FILE) && block.len() <= MAX_FRONT_MATTER_BYTES {
            let keys = yaml::parse(block).unwrap_or_else(|_| loosely(block));
            flags.push(commands::granted(&keys));
            flags.push(keys["description"].as_str().and_then(super::flag_in_description));
        }
    } else if !holds_samples(path, &text) {
        let is_prose = PROSE.iter().any(|ending| path.to_lowercase().ends_with(ending));
        flags.push(if is_prose {
            prompt_injection::in_markdown(&text)
        } else {
            prompt_injection::in_text(&text)
        });
    }
    flags.into_iter().flatten().collect()
}

/// A scanner's rules and a test's inputs list orders that nobody is to follow.
fn holds_samples(path: &str, text: &str) -> bool {
    let path = path.to_lowercase();
    let mut words = path.split(|it: char| !it.is_ascii_alphabetic());
    words.any(|word| SAMPLES.contains(&word.trim_end_matches('s'))) || is_about_injection(text)
}

/// Agents take front matter that is not YAML, as when a description has a colon in it.
fn loosely(block: &str) -> Value {
    block.lines().filter_map(|line| line.split_once(": ")).collect()
}
