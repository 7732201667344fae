//! The XML formats, read as a stream so that a fault loses only what follows it.

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::{Entry, MAX_ENTRIES, Sitemap};
use crate::http::sniff::{self, Shape};
use crate::outcome::file::Problem;
use crate::text::excerpt;

const ROOTS: &[&str] = &["urlset", "sitemapindex", "rss", "feed", "rdf"];
const MAX_DEPTH: usize = 32;
const MAX_NAME_BYTES: usize = 128;
/// Four times what the protocol allows a URL.
const MAX_VALUE_BYTES: usize = 8 * 1024;

/// A file that is not whole is bound to end abruptly, which is then no fault of the site's.
pub(super) fn read(text: &str, is_whole: bool) -> Result<Sitemap, Problem> {
    let start = root_offset(text).ok_or_else(|| {
        Problem::Malformed("the XML has no urlset, sitemapindex, rss or feed element".into())
    })?;
    let mut reader = Reader::from_str(&text[start..]);
    reader.config_mut().allow_dangling_amp = true;
    reader.config_mut().check_end_names = false;
    reader.config_mut().expand_empty_elements = true;
    let mut walk = Walk::default();
    if sniff::shape(text) != Shape::Xml {
        walk.sitemap.fault = Some("line 1: other text comes before the XML".into());
    }
    loop {
        let offset = start + reader.buffer_position() as usize;
        let step = match reader.read_event() {
            Ok(Event::Eof) | Err(_) if !is_whole => Step::Stop,
            Ok(event) => walk.step(event),
            Err(error) => Step::Broken(error.to_string()),
        };
        if let Step::Flawed(fault) | Step::Broken(fault) = &step {
            walk.sitemap.fault.get_or_insert_with(|| {
                let before = text.as_bytes().get(..offset).unwrap_or_default();
                let line = memchr::memchr_iter(b'\n', before).count() + 1;
                format!("line {line}: {}", excerpt(fault, 120))
            });
        }
        if matches!(step, Step::Stop | Step::Broken(_)) {
            break;
        }
    }
    match walk.sitemap {
        Sitemap { complete: false, fault: Some(fault), pages, children }
            if pages.is_empty() && children.is_empty() =>
        {
            Err(Problem::Malformed(format!("the XML is not well-formed at {fault}")))
        }
        sitemap => Ok(sitemap),
    }
}

/// Where the root element starts. Comments and stray output, such as a warning, may come first.
fn root_offset(text: &str) -> Option<usize> {
    let mut offset = 0;
    loop {
        offset += text[offset..].find('<')? + 1;
        let rest = &text[offset..];
        if rest.starts_with("!--") {
            offset += rest.find("-->")?;
            continue;
        }
        let name = rest.split(|end: char| end.is_whitespace() || "</>".contains(end)).next()?;
        let local = name.rsplit(':').next()?;
        if ROOTS.iter().any(|root| root.eq_ignore_ascii_case(local)) {
            return Some(offset - 1);
        }
    }
}

enum Step {
    Next,
    Stop,
    /// Not well-formed, though the meaning is clear.
    Flawed(String),
    Broken(String),
}

#[derive(Default)]
struct Walk {
    sitemap: Sitemap,
    /// The open elements' names in lower case, prefixes included.
    open: Vec<String>,
    record: Option<Record>,
    value: String,
}

/// A `url`, `sitemap`, `item` or `entry` element that is still open.
#[derive(Default)]
struct Record {
    depth: usize,
    /// Fields share it, which tells `loc` from `image:loc`.
    prefix: String,
    loc: Option<String>,
    lastmod: Option<String>,
}

impl Walk {
    fn step(&mut self, event: Event) -> Step {
        match event {
            Event::Start(tag) => self.start(&tag),
            Event::End(tag) => self.end(&tag.name().into_inner().to_ascii_lowercase()),
            Event::CData(text) => self.push(&text),
            Event::Text(text) => {
                self.push(&text);
                if text.contains('&') { bare_ampersand() } else { Step::Next }
            }
            Event::GeneralRef(name) => {
                let written = format!("&{};", &*name);
                match quick_xml::escape::unescape(&written) {
                    Ok(character) => self.push(&character),
                    Err(_) => {
                        self.push(&written);
                        bare_ampersand()
                    }
                }
            }
            Event::Eof => Step::Broken(format!("the file ends inside <{}>", self.innermost())),
            _ => Step::Next,
        }
    }

    fn start(&mut self, tag: &BytesStart) -> Step {
        if self.open.len() == MAX_DEPTH {
            return Step::Broken("elements are nested too deeply".into());
        }
        let name = tag.name().into_inner().to_ascii_lowercase();
        if name.len() > MAX_NAME_BYTES {
            return Step::Broken("an element's name is too long".into());
        }
        let (prefix, local) = split(&name);
        let (depth, parent) = (self.open.len(), split(self.innermost()).1);
        if let ("urlset" | "sitemapindex", "url" | "sitemap")
        | ("channel" | "rdf", "item")
        | ("feed", "entry") = (parent, local)
        {
            self.record = Some(Record { depth, prefix: prefix.to_owned(), ..Record::default() });
        } else if (parent, local) == ("entry", "link")
            && let Some(record) = &mut self.record
            && attribute(tag, "rel").is_none_or(|rel| rel == "alternate")
        {
            record.loc = record.loc.take().or_else(|| attribute(tag, "href"));
        }
        self.value.clear();
        self.open.push(name);
        Step::Next
    }

    fn end(&mut self, name: &str) -> Step {
        if self.innermost() != name {
            return Step::Broken(format!("</{name}> does not close <{}>", self.innermost()));
        }
        self.open.pop();
        let (depth, (prefix, local)) = (self.open.len(), split(name));
        if let Some(record) = self.record.take_if(|record| record.depth == depth) {
            let Some(loc) = record.loc else { return Step::Next };
            if self.sitemap.len() == MAX_ENTRIES {
                return Step::Stop;
            }
            match local {
                "sitemap" => self.sitemap.children.push(loc),
                _ => self.sitemap.pages.push(Entry { loc, lastmod: record.lastmod }),
            }
        } else if let Some(record) = &mut self.record
            && (record.depth + 1, record.prefix.as_str()) == (depth, prefix)
        {
            let value = Some(self.value.trim())
                .filter(|value| (1..=MAX_VALUE_BYTES).contains(&value.len()))
                .map(str::to_owned);
            match local {
                "loc" | "link" => record.loc = record.loc.take().or(value),
                "lastmod" | "pubdate" | "updated" => record.lastmod = value,
                _ => {}
            }
        }
        self.sitemap.complete = depth == 0;
        if depth == 0 { Step::Stop } else { Step::Next }
    }

    fn push(&mut self, text: &str) -> Step {
        self.value.push_str(text);
        Step::Next
    }

    fn innermost(&self) -> &str {
        self.open.last().map_or("", String::as_str)
    }
}

fn bare_ampersand() -> Step {
    Step::Flawed("an & starts no XML entity; write it as &amp;".into())
}

fn split(name: &str) -> (&str, &str) {
    name.split_once(':').unwrap_or(("", name))
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let mut attributes = tag.html_attributes();
    // The check for repeated names is quadratic.
    attributes.with_checks(false);
    let found = attributes.map_while(Result::ok).find(|found| found.key.into_inner() == name)?;
    Some(htmlize::unescape_attribute(found.value.trim()).into_owned())
        .filter(|value| !value.is_empty())
}
