//! auth.md, which tells an agent how to register and sign in.

use crawlsight_facts::Reply;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::page::markdown::{Document, Source};
use crawlsight_facts::text::excerpt;
use crawlsight_facts::text::words::{clip, url_in};
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use url::Url;

const MAX_BYTES: usize = 200_000;
const MAX_SECTIONS: usize = 500;

#[derive(Clone, Debug)]
pub struct AuthMd {
    /// Not safe to show.
    pub text: String,
    /// Each heading, safe to show, and how many words stand under it and its subheadings.
    pub sections: Vec<(String, usize)>,
}

impl AuthMd {
    pub(super) fn read(reply: &Reply) -> Result<Self, Problem> {
        Document::read(reply)?;
        reply.body()?;
        let text = clip(&Source::of(reply)?.text, MAX_BYTES).to_owned();
        let mut sections: Vec<(String, usize)> = Vec::new();
        // The sections that are open, each with its level.
        let mut open: Vec<(usize, u8)> = Vec::new();
        let mut heading: Option<String> = None;
        for event in Parser::new(&text) {
            match (event, &mut heading) {
                (Event::Start(Tag::Heading { .. }), _) => heading = Some(String::new()),
                (Event::Text(piece) | Event::Code(piece), Some(title)) => title.push_str(&piece),
                (Event::End(TagEnd::Heading(level)), _) => {
                    open.retain(|(_, above)| *above < level as u8);
                    if let Some(title) = heading.take().filter(|_| sections.len() < MAX_SECTIONS) {
                        open.push((sections.len(), level as u8));
                        sections.push((excerpt(&title, 200), 0));
                    }
                }
                (Event::Text(piece) | Event::Code(piece), None) => {
                    let count = piece.split_whitespace().count();
                    open.iter().for_each(|(at, _)| sections[*at].1 += count);
                }
                _ => {}
            }
        }
        Ok(Self { text, sections })
    }

    /// The absolute URLs in its prose, links and examples.
    pub fn urls(&self) -> impl Iterator<Item = Url> {
        self.text.split_whitespace().filter_map(url_in).take(500)
    }
}
