//! All that the site has written for those who would call its API.

use crawlsight_facts::Gap;
use crawlsight_facts::page::{language, words};
use crawlsight_facts::text::words::sentences;
use crawlsight_survey::Survey;
use crawlsight_survey::topics::api::Api;
use url::Url;

use crate::checks::api::readable;

const MAX_SENTENCES: usize = 3000;
/// Shorter lines are mostly code.
const LEAST_PROSE_WORDS: usize = 8;
const MAX_SAMPLED_LINES: usize = 50;

/// The docs, the description's introduction and auth.md, then the home page and llms.txt.
pub fn texts(survey: &Survey) -> Vec<(&Url, &str)> {
    let api = survey.derived::<Api>();
    let guides = |is_docs| {
        let guides = api.docs.guides.iter().filter(move |guide| guide.is_docs == is_docs);
        guides.map(|guide| (&guide.reply.url, guide.text.as_str()))
    };
    let described = api
        .rest
        .described
        .iter()
        .filter_map(|it| Some((&it.resource.url, it.file.as_ref().ok()?.prose.as_str())));
    let auth_md = api.sign_in.guide().map(|(resource, file)| (&resource.url, file.text.as_str()));
    guides(true).chain(described).chain(auth_md).chain(guides(false)).collect()
}

/// The sentences that hold one of these lower-case marks, each with its place.
pub fn mentioning<'a>(survey: &'a Survey, marks: &[&str]) -> Vec<(&'a Url, &'a str)> {
    let all = texts(survey).into_iter().flat_map(|(url, text)| {
        sentences(text).take(MAX_SENTENCES).map(move |sentence| (url, sentence))
    });
    let has_mark = |sentence: &str| {
        let sentence = sentence.to_ascii_lowercase();
        marks.iter().any(|mark| sentence.contains(mark))
    };
    all.filter(|(_, sentence)| has_mark(sentence)).take(MAX_SENTENCES).collect()
}

/// Passes if something that was not found is known not to be in the docs that were looked for.
pub fn all_read(survey: &Survey) -> Result<(), Gap> {
    let api = survey.derived::<Api>();
    api.docs.gap.clone().map_or(Ok(()), Err)?;
    api.rest.described.iter().try_for_each(readable)?;
    let prose = texts(survey).into_iter().flat_map(|(_, text)| text.lines());
    let prose =
        prose.filter(|line| words::count(line) >= LEAST_PROSE_WORDS).take(MAX_SAMPLED_LINES);
    language::require_english(&prose.collect::<Vec<_>>().join(" "), "what an API's docs say")
}
