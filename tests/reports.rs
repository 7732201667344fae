//! Reports in every format, choosing and waiving checks, and the commands that describe them.

mod catalogue;
mod formats;
mod hostile;
mod selection;

use std::collections::BTreeMap;

use axum::response::Response;
use quick_xml::events::Event;
use serde_json::Value;

use crate::harness::{Origin, Ran, Seen, reply, run};

async fn grade(origin: &Origin, flags: &[&str]) -> Ran {
    run(&[&["grade", &origin.url(), "--offline", "--pages", "3"], flags].concat()).await
}

/// Every report that a test reads is held to the published schema.
async fn json(origin: &Origin, flags: &[&str]) -> Value {
    let ran = grade(origin, &[&["--format", "json"], flags].concat()).await;
    let report = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
    validate(&report).unwrap_or_else(|error| panic!("{error}"));
    report
}

/// Strictly: a field that the schema does not describe is an error here, though not for its users.
fn validate(report: &Value) -> Result<(), String> {
    let mut schema = serde_json::from_str(include_str!("../docs/report.schema.json")).unwrap();
    close(&mut schema);
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.add_resource("urn:crawlsight:report", schema).unwrap();
    let compiled = compiler.compile("urn:crawlsight:report", &mut schemas).unwrap();
    schemas.validate(report, compiled).map_err(|error| format!("{error:#}"))
}

fn close(schema: &mut Value) {
    let Some(object) = schema.as_object_mut() else { return };
    object.values_mut().for_each(close);
    if object.contains_key("properties") {
        object.insert("additionalProperties".into(), false.into());
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn check<'a>(report: &'a Value, id: &str) -> &'a Value {
    list(&report["checks"]).iter().find(|check| check["id"] == id).unwrap()
}

fn score(report: &Value) -> u64 {
    report["rubrics"][0]["score"].as_u64().unwrap()
}

fn without_sitemap(seen: &Seen) -> Option<Response> {
    (seen.path == "/sitemap.xml").then(|| reply(404, &[], "Not found"))
}

#[track_caller]
fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "{phrase:?} is not in:\n{text}");
    }
}

struct Element {
    name: String,
    attributes: BTreeMap<String, String>,
}

/// The elements of a document that must be well-formed XML, in order.
fn xml_elements(xml: &str) -> Vec<Element> {
    let is_forbidden = |c| matches!(c, '\0'..='\u{8}' | '\u{b}' | '\u{c}' | '\u{e}'..='\u{1f}' | '\u{fffe}' | '\u{ffff}');
    assert!(!xml.contains(is_forbidden) && !xml.contains("]]>"));
    let (mut reader, mut elements, mut depth) = (quick_xml::Reader::from_str(xml), Vec::new(), 0);
    loop {
        let event = reader.read_event().unwrap();
        depth +=
            i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
        match event {
            Event::Start(tag) | Event::Empty(tag) => {
                let attributes = tag.attributes().map(Result::unwrap).map(|attribute| {
                    let value = quick_xml::escape::unescape(&attribute.value).unwrap();
                    (attribute.key.as_ref().to_owned(), value.into_owned())
                });
                elements.push(Element {
                    name: tag.name().as_ref().to_owned(),
                    attributes: attributes.collect(),
                });
            }
            Event::Eof => break,
            _ => {}
        }
    }
    assert_eq!(depth, 0);
    elements
}
