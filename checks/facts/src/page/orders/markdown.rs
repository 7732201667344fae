//! Orders in the files that are written for models: llms.txt and Markdown copies.

use std::collections::HashSet;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use url::Url;

use super::cues::{Class, Cues};
use super::sentence::{Address, Sentence};
use super::{MAX_QUOTED_CHARS, Orders, sentences};
use crate::Page;
use crate::page::prompt_injection::{Injection, is_about_injection, is_example, smuggled};
use crate::page::{Format, Layer, Place, SEAM, from_markdown};
use crate::text::excerpt;

/// How many sentences an address holds for: a list of rules may follow it.
const ADDRESS_REACH: usize = 20;
const MAX_NAMES: usize = 2;
const MIN_NAME_BYTES: usize = 3;
const MAX_NAME_BYTES: usize = 63;

/// Such a file addresses a model by its nature, and may tell it how to use the site. So only an
/// override or a slant is an order. What `shown`, the page that it copies, says too is left out.
pub fn read(url: &Url, markdown: &str, shown: Option<&Page>) -> Orders {
    let file = from_markdown::read(url, markdown, Format::Markdown);
    let mut orders = Orders::default();
    let language = file.lang.as_deref().or(shown.and_then(|page| page.lang.as_deref()));
    let comments = file.notes.iter().filter(|note| note.place == Place::Comment);
    comments.for_each(|note| orders.read("a comment", &note.text, language));
    orders.read("invisible characters", &smuggled(markdown), language);
    let blocks = shown.iter().flat_map(|page| &page.blocks);
    let blocks = blocks.filter(|block| block.zone.layer == Layer::Body);
    let seen: HashSet<String> = blocks
        .map(|block| block.text.replace(SEAM, ""))
        .flat_map(|text| sentences(&text).map(|(_, it)| letters(it)).collect::<Vec<_>>())
        .collect();
    let notes =
        file.notes.iter().map(|note| Paragraph { text: note.text.clone(), opens_with_link: false });
    let names = names(url, &file);
    let mut reach = 0_usize;
    for Paragraph { text, opens_with_link } in paragraphs(markdown).into_iter().chain(notes) {
        for (start, line) in sentences(&text) {
            let sentence = Sentence::of(line, &names);
            reach = match sentence.address >= Address::Named && !opens_with_link {
                true => ADDRESS_REACH,
                false => reach.saturating_sub(1),
            };
            // A link's note describes a page, often in the imperative.
            let is_for_a_model = !opens_with_link || sentence.address >= Address::Named;
            let conceals = sentence.cues.has(Class::Private)
                && sentence.cues.has(Class::Negation)
                && !sentence.cues.has(Class::Guidance)
                && sentence.orders(&[Class::Say, Class::Mention])
                && sentence.address >= Address::Obliged;
            let is_addressed = reach > 0
                || sentence.address >= Address::Titled
                || sentence.cues.has_any(&[Class::Answering, Class::Asked]);
            let is_order = sentence.overrides(is_addressed)
                || sentence.silences_rivals()
                || sentence.suppresses(is_addressed)
                || sentence.pushes_the_site(is_addressed)
                || conceals;
            if orders.found.is_none()
                && is_for_a_model
                && is_order
                && !is_example(&text, start)
                && !is_about_injection(line)
                && !seen.contains(&letters(line))
            {
                let text = excerpt(line, MAX_QUOTED_CHARS);
                orders.found = Some(Injection { place: "its text", text });
            }
        }
    }
    orders
}

/// What the site calls itself: the first words of its host's name and of the file's title.
fn names(url: &Url, file: &Page) -> Vec<String> {
    let labels = url.domain().unwrap_or_default().rsplit('.').skip(1).take(MAX_NAMES);
    let title = file.title.as_deref().unwrap_or_default().split(|it: char| !it.is_alphanumeric());
    let is_a_name = |word: &&str| {
        (MIN_NAME_BYTES..=MAX_NAME_BYTES).contains(&word.len())
            && !Cues::of(word, &[]).has_any(&[Class::Common, Class::Filler])
    };
    let names = labels.filter(is_a_name).chain(title.filter(is_a_name).take(1));
    names.map(str::to_owned).collect()
}

fn letters(text: &str) -> String {
    text.chars().filter(|it| it.is_alphanumeric()).collect()
}

#[derive(Default)]
struct Paragraph {
    text: String,
    opens_with_link: bool,
}

/// Less code, which is an example.
fn paragraphs(markdown: &str) -> Vec<Paragraph> {
    let (mut all, mut open, mut in_code) = (Vec::new(), Paragraph::default(), false);
    for event in Parser::new(markdown) {
        match event {
            Event::Text(text) if !in_code => open.text.push_str(&text),
            // A name in code makes its sentence technical.
            Event::Code(_) => open.text.push_str("API"),
            Event::SoftBreak | Event::HardBreak => open.text.push(' '),
            Event::Start(Tag::Link { .. }) => open.opens_with_link |= open.text.is_empty(),
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Image { .. })
            | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Image | TagEnd::Link) => {}
            Event::Start(_) | Event::End(_) => {
                in_code = matches!(event, Event::Start(Tag::CodeBlock(_)));
                let ended = std::mem::take(&mut open);
                all.extend((!ended.text.is_empty()).then_some(ended));
            }
            _ => {}
        }
    }
    all
}
