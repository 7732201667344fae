//! Feeds HTML through the tokenizer to the page builder.

use std::borrow::Cow;

use url::Url;

use super::Page;
use super::builder::Builder;
use super::elements::{MAX_ATTRIBUTES, StartTag};
use super::nesting::{Hints, Spaces, Stack, is_void};
use super::tokens::{Content, Token, Tokens};
use crate::Gap;

/// Deeper elements are read as part of their parent. Browsers stop nesting at 512.
pub(super) const MAX_OPEN_ELEMENTS: usize = 4095;
/// Each costs some memory even then.
const MAX_DEPTH: usize = 300_000;

pub(super) type Feed = fn(&mut Builder, &str) -> Result<(), Gap>;

pub fn read(url: &Url, html: &str) -> Result<Page, Gap> {
    read_with(feed, url, html)
}

pub(super) fn read_with(feed: Feed, url: &Url, html: &str) -> Result<Page, Gap> {
    let mut builder = Builder::default();
    feed(&mut builder, html)?;
    builder.end_document();
    // The tokenizer takes <noscript> as text, as a browser does. A crawler takes it as markup.
    for markup in builder.take_noscripts() {
        builder.start_noscript();
        feed(&mut builder, &markup)?;
        builder.end_document();
    }
    Ok(builder.finish(url))
}

fn feed(builder: &mut Builder, html: &str) -> Result<(), Gap> {
    let (mut tokens, mut tag) = (Tokens::new(html), StartTag::default());
    let (mut stack, mut spaces) = (Stack::default(), Spaces::default());
    while let Some(token) = tokens.next(spaces.is_foreign()) {
        match token {
            Token::Text(text, has_entities) => builder.text(text, has_entities),
            Token::End(name) => {
                let name = lower_case(name);
                spaces.close(&name);
                stack.close(&name, |serial| builder.close(serial));
            }
            Token::Start(name) => {
                tag.restart(lower_case(name));
                let (mut hints, mut count) = (Hints::default(), 0);
                let is_foreign = spaces.is_foreign();
                let Some(is_self_closing) = tokens.attributes(|name, value| {
                    if is_foreign {
                        hints.learn(name, value);
                    }
                    count += 1;
                    if count <= MAX_ATTRIBUTES {
                        tag.add(lower_case(name), value);
                    }
                }) else {
                    break;
                };
                let content = spaces.open(&tag.name, is_self_closing, &hints);
                tag.is_html = !spaces.is_foreign();
                let has_content = if tag.is_html { !is_void(&tag.name) } else { !is_self_closing };
                let nests = has_content && stack.depth() < MAX_OPEN_ELEMENTS;
                let serial = builder.open(&tag, nests);
                if content != Content::Markup {
                    let text = tokens.content(&tag.name, content);
                    if !text.is_empty() {
                        builder.text(text, content == Content::Raw { has_entities: true });
                    }
                }
                if has_content {
                    stack.push(std::mem::take(&mut tag.name), nests.then_some(serial));
                }
                if stack.depth().max(spaces.depth()) > MAX_DEPTH {
                    let why = format!("its elements are nested over {MAX_DEPTH} deep");
                    return Err(Gap::Unreadable(why));
                }
            }
        }
    }
    Ok(())
}

#[inline]
fn lower_case(name: &str) -> Cow<'_, str> {
    match name.bytes().any(|byte| byte.is_ascii_uppercase()) {
        true => name.to_ascii_lowercase().into(),
        false => name.into(),
    }
}
