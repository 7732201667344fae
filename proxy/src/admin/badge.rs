//! A site's score as an SVG badge.

use askama::Template;
use axum::extract::Path;
use axum::response::IntoResponse;
use http::header::CONTENT_TYPE;

use super::context::AdminContext;
use super::problem::ApiResult;
use crate::grading::report::score::Tone;

/// Of 11-pixel Verdana, on average. Each text is stretched to fit.
const CHARACTER_WIDTH: usize = 7;
const PADDING: usize = 6;

#[derive(Template)]
#[template(path = "admin/badge.svg", escape = "html")]
struct Badge {
    fields: Vec<Field>,
    width: usize,
    label: String,
}

struct Field {
    text: String,
    colour: &'static str,
    left: usize,
    width: usize,
}

pub async fn badge(context: AdminContext, Path(site): Path<String>) -> ApiResult {
    let site = context.site(Some(&site))?;
    let latest = site.grades.history.finished(1).pop();
    let score = latest.as_ref().and_then(|grade| grade.score);
    let colour = match Tone::of_percent(score) {
        Tone::Good => "#157a42",
        Tone::Middling => "#9a6200",
        Tone::Bad => "#c22d2d",
        Tone::Neutral => "#6b7482",
    };
    let letter = latest.and_then(|grade| grade.letter).unwrap_or_default();
    let standing = score.map_or("not graded".to_owned(), |score| format!("{score}/100 {letter}"));
    let claim = site.prober.is_claimed().then(|| ("claimed".to_owned(), "#1a5bc4"));
    let mut width = 0;
    let field = |(text, colour): (String, _)| {
        let left = width;
        width += text.len() * CHARACTER_WIDTH + 2 * PADDING;
        Field { text, colour, left, width: width - left }
    };
    let texts = [("agent readiness".to_owned(), "#3b4350"), (standing, colour)];
    let fields: Vec<_> = texts.into_iter().chain(claim).map(field).collect();
    let label = fields.iter().map(|field| &*field.text).collect::<Vec<_>>().join(", ");
    Ok(([(CONTENT_TYPE, "image/svg+xml")], Badge { fields, width, label }.render()?)
        .into_response())
}
