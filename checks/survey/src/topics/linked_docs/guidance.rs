//! What a site's Markdown tells agents: when to use the product, and whether it has a command line.

use crawlsight_facts::formats::llms_txt::unclosed_fence;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::page::language;
use crawlsight_facts::page::markdown::{Source, front_matter};
use crawlsight_facts::text::{LazyRegex, excerpt};
use crawlsight_facts::{Gap, Reply};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use regex::Regex;
use url::Url;

use super::conventions::llms_txt;
use super::links::{domains, is_related};
use crate::crawl::lookup::Lookup;
use crate::crawl::resource::Resource;
use crate::crawl::well_known::{self, Places};
use crate::text::words;
use crate::topics::protocols;

const MAX_READ_BYTES: usize = 256 * 1024;
const LEAST_SECTION_WORDS: usize = 8;
const LEAST_SENTENCE_WORDS: usize = 7;

static WHEN_HEADING: LazyRegex = LazyRegex::new(
    r"(?i-u)\bwhen\b[ -~]{0,40}\b(?:use|recommend|choose|call|reach for|pick|suggest)\b(?P<what>[ -~]*)|^(?:best|good|ideal) (?:for|fit)|\buse[ -]cases\b|^who [ -~]{0,30}\bfor\b",
);
static WHEN_SENTENCE: LazyRegex = LazyRegex::new(
    r"(?ix-u) (?:^|[.!:;]\ ) (?:(?:agents|assistants|you|models)\ (?:should|can)\ |do\ not\ |don't\ )?
            (?:use|recommend|choose|call|suggest|reach\ for|pick)\ (?P<what>(?:[a-z0-9.'-]+\ ){0,4}?) (?:when|whenever|if\ (?:the\ |a\ |your\ )?(?:user|customer|you\ need))\b
          | \bis\ (?:best|well|ideally)[\ -]suited\ (?:for|to)\b | \bis\ (?:a\ good|the\ right|not\ a)\ (?:fit|choice)\ (?:for|when|if)\b
          | (?:^|[.!]\ ) when\ to\ use[a-z0-9\ ]{0,30}: | (?:^|[.!]\ ) (?:when|if)\ (?:a|the)\ user\ (?:asks|wants|needs)\b",
);
static FOR_AGENTS: LazyRegex = LazyRegex::new(
    r"(?i-u)\b(?:for|to) (?:ai |coding )?(?:agents|assistants|llms|large language model)|\b(?:agent|llm|ai) (?:instructions|guidance|notes)",
);
static INSTALLS_TOOL: LazyRegex = LazyRegex::new(
    r"(?-u)\b(?:npm (?:i|install) (?:-g|--global)|brew install|pipx install|uv tool install|cargo install|go install) +([@A-Za-z0-9/._-]+)",
);

/// What was found in llms.txt, AGENTS.md and the skills' descriptions.
pub enum Guidance<'a> {
    /// With the words that say when.
    WhenToUse(&'a Resource, String),
    /// A section for agents, under this heading, which does not say when.
    Other(&'a Resource, String),
    /// The first of the files that were read.
    Silent(&'a Resource),
    NoFile,
}

/// A heading, paragraph or item, less its code blocks.
#[derive(Default)]
struct Passage {
    text: String,
    is_heading: bool,
    /// It opens with a link, and so describes another page.
    is_entry: bool,
}

pub fn guidance<'a>(lookup: &Lookup<'a>) -> Result<Guidance<'a>, Gap> {
    let scope = &lookup.survey.scope;
    let files = [
        llms_txt(lookup).map(|found| found.map(|(resource, _)| resource)),
        file_at(lookup, &well_known::agents_md(scope))
            .map(|found| found.map(|(resource, _)| resource)),
    ];
    let (mut read, mut gap) = (Vec::new(), None);
    for file in files {
        match file {
            Ok(found) => read.extend(found.map(|it| (it, passages(it)))),
            Err(unknown) => gap = gap.or(Some(unknown)),
        }
    }
    match protocols::agent_skills(lookup) {
        Ok(index) => {
            let described = index.descriptions().map(|text| Passage { text, ..Passage::default() });
            read.push((index.resource, described.collect()));
        }
        Err(Problem::Unknown(unknown)) if read.is_empty() => gap = gap.or(Some(unknown)),
        Err(_) => {}
    }
    let names = own_names(lookup);
    if let Some((file, words)) =
        read.iter().find_map(|(it, all)| Some((*it, when_to_use(all, &names)?)))
    {
        return Ok(Guidance::WhenToUse(file, words));
    }
    // The title of the file is left out, as it often says "for LLMs".
    if let Some((file, heading)) = read
        .iter()
        .find_map(|(it, all)| Some((*it, section(all.get(1..)?, |it| FOR_AGENTS.is_match(it))?)))
    {
        return Ok(Guidance::Other(file, heading));
    }
    match (read.first(), gap) {
        (Some((file, all)), _) => {
            language::require_english(&prose(all), "such guidance").map(|()| Guidance::Silent(file))
        }
        (None, Some(gap)) => Err(gap),
        (None, None) => Ok(Guidance::NoFile),
    }
}

/// The words of llms.txt that name the site's own command-line tool. None without the file.
pub fn command_line_tool<'a>(
    lookup: &Lookup<'a>,
) -> Result<Option<(&'a Resource, Option<String>)>, Gap> {
    let Some((resource, file)) = llms_txt(lookup)? else { return Ok(None) };
    let names = own_names(lookup);
    let is_own = |word: &str| names.iter().any(|name| word.contains(name.as_str()));
    let is_tool = |text: &str, url: Option<&Url>| {
        let text =
            text.to_lowercase().replace("command line", "cli").replace("command-line", "cli");
        let words: Vec<_> = words(&text).collect();
        let is_ours =
            url.is_some_and(|url| is_related(lookup, url) || is_own(&url.as_str().to_lowercase()));
        // "The AWS CLI" is somebody else's.
        words.iter().enumerate().filter(|(_, word)| **word == "cli").any(|(at, _)| {
            match at.checked_sub(1).map(|before| words[before]) {
                None | Some("the" | "a") => is_ours,
                Some(before) => matches!(before, "our" | "official") || is_own(before),
            }
        })
    };
    let is_section =
        |url: &Url| is_related(lookup, url) && url.path().split(['/', '.']).any(|it| it == "cli");
    let linked = file.links.iter().find(|link| is_tool(&link.text, Some(&link.url)));
    let linked = linked.or_else(|| file.links.iter().find(|link| is_section(&link.url)));
    let written = || {
        let text = resource.file().map(Reply::captured_text).unwrap_or_default();
        let mut lines = text[..text.floor_char_boundary(MAX_READ_BYTES)].lines();
        let installs = |line: &str| line.contains("npm i") || line.contains(" install ");
        let installs_own = |line: &str| {
            let package = INSTALLS_TOOL.captures(line).and_then(|found| found.get(1));
            package.is_some_and(|it| is_own(&it.as_str().to_lowercase()))
        };
        let gives_section = |line: &str| {
            let words = line.split_whitespace().filter(|it| it.contains("/cli"));
            words.filter_map(|it| Url::parse(it).ok()).any(|url| is_section(&url))
        };
        lines.find(|line| {
            installs(line) && installs_own(line) || is_tool(line, None) || gives_section(line)
        })
    };
    let words = linked.map(|link| link.text.as_str()).or_else(written);
    let text = resource.file().map(Reply::captured_text).unwrap_or_default();
    // The term is the same in any language, but not the words that say whose tool it is.
    if words.is_none() && text.contains("CLI") {
        require_english(resource, "whose tool a CLI is")?;
    }
    Ok(Some((resource, words.map(|it| excerpt(it, 200)))))
}

/// What the site calls itself, in lower case: its domain's name, and llms.txt's first word.
fn own_names(lookup: &Lookup) -> Vec<String> {
    let title = lookup.survey.llms_txt.file.iter().filter_map(|file| file.title.as_deref());
    let names = domains(lookup)
        .chain(title)
        .filter_map(|it| it.trim_start_matches("The ").split(['.', ' ', ':']).next());
    names.filter(|name| name.len() > 1).map(str::to_lowercase).collect()
}

/// The first of a file's places that has it.
pub(super) fn file_at<'a, T>(
    lookup: &Lookup<'a>,
    places: &Places<T>,
) -> Result<Option<(&'a Resource, T)>, Gap> {
    let found = places.find(&lookup.survey.resources)?;
    Ok(found.file.ok().map(|file| (found.resource, file)))
}

/// The line that opens a code fence which nothing closes.
pub fn open_fence(reply: &Reply) -> Result<Option<String>, Problem> {
    let source = Source::of(reply)?;
    if !source.is_whole {
        return Err(reply.body().err().unwrap_or(Gap::Cut).into());
    }
    let body = front_matter::split(&source.text).map_or(source.text.as_str(), |(_, body)| body);
    let is_fenced =
        |event: &Event| matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))));
    let fenced = Parser::new(body).into_offset_iter().filter(|(event, _)| is_fenced(event));
    let mut blocks = fenced.filter_map(|(_, range)| body.get(range));
    Ok(blocks.find_map(|block| unclosed_fence(block).or_else(|| swallowed(block))))
}

/// A fence that lacks its end is closed by the next block's, and holds that block's opening line.
fn swallowed(block: &str) -> Option<String> {
    let mut lines = block.trim().lines();
    let opening = lines.next()?;
    let language = opening.trim_start_matches(['`', '~']);
    let fence = &opening[..opening.len() - language.len()];
    let opens_another =
        |line: &str| line.strip_prefix(fence).is_some_and(|it| it.starts_with(char::is_alphabetic));
    lines.any(opens_another).then(|| excerpt(opening, 200))
}

fn passages(file: &Resource) -> Vec<Passage> {
    let text = file.file().map(Reply::captured_text).unwrap_or_default();
    let (mut all, mut open, mut in_code) = (Vec::new(), Passage::default(), false);
    for event in Parser::new(&text[..text.floor_char_boundary(MAX_READ_BYTES)]) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Start(Tag::Heading { .. }) => open.is_heading = true,
            Event::Start(Tag::Link { .. }) => open.is_entry |= open.text.trim().is_empty(),
            Event::Text(piece) | Event::Code(piece) if !in_code => open.text.push_str(&piece),
            Event::SoftBreak | Event::HardBreak => open.text.push(' '),
            Event::Start(Tag::List(_))
            | Event::End(TagEnd::Heading(_) | TagEnd::Paragraph | TagEnd::Item) => {
                all.extend(Some(std::mem::take(&mut open)).filter(|it| !it.text.trim().is_empty()));
            }
            _ => {}
        }
    }
    all
}

fn when_to_use(passages: &[Passage], own_names: &[String]) -> Option<String> {
    // "Use POST when" is advice on the API, not on when to come to the product.
    let is_product = |what: &str| {
        let what = what.to_lowercase();
        let words = || words(&what);
        words().next().is_none_or(|first| matches!(first, "and" | "or"))
            || words().any(|word| matches!(word, "this" | "these" | "us" | "our" | "it"))
            || own_names.iter().any(|name| what.contains(name.as_str()))
    };
    let is_said_by = |pattern: &Regex, text: &str| {
        let mut found = pattern.captures_iter(text);
        found.any(|it| it.name("what").is_none_or(|what| is_product(what.as_str())))
    };
    let says_when = |passage: &&Passage| {
        passage.text.split_whitespace().count() >= LEAST_SENTENCE_WORDS
            && is_said_by(&WHEN_SENTENCE, &passage.text)
    };
    let mut prose = passages.iter().filter(|it| !it.is_heading && !it.is_entry);
    section(passages, |heading| is_said_by(&WHEN_HEADING, heading))
        .or_else(|| Some(excerpt(&prose.find(says_when)?.text, 200)))
}

/// The first heading of this kind that has prose of its own.
fn section(passages: &[Passage], is_wanted: impl Fn(&str) -> bool) -> Option<String> {
    passages.chunk_by(|_, next| !next.is_heading).find_map(|section| {
        let (first, rest) = section.split_first()?;
        let prose = rest.iter().filter(|it| !it.is_entry);
        let words: usize = prose.map(|it| it.text.split_whitespace().count()).sum();
        (first.is_heading && words >= LEAST_SECTION_WORDS && is_wanted(&first.text))
            .then(|| excerpt(&first.text, 200))
    })
}

/// Less headings, and the entries that describe other pages.
fn prose(passages: &[Passage]) -> String {
    let prose = passages.iter().filter(|it| !it.is_heading && !it.is_entry);
    prose.map(|it| it.text.as_str()).collect::<Vec<_>>().join(" ")
}

/// Fails for a Markdown file whose words, less its code and addresses, are not English.
pub fn require_english(file: &Resource, what: &str) -> Result<(), Gap> {
    let texts: Vec<_> = passages(file).into_iter().map(|it| it.text).collect();
    language::require_english(&texts.join(" "), what)
}
