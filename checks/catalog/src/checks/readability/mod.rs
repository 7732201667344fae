//! How easily a page's HTML is read.

mod code_languages;
mod glossary;
mod headings;
mod home_text;
pub(crate) mod site_content;
mod static_text;
mod text_share;

use crate::Check;

pub const CHECKS: &[&Check] = &[
    &static_text::CHECK,
    &home_text::CHECK,
    &site_content::CHECK,
    &headings::CHECK,
    &text_share::CHECK,
    &code_languages::CHECK,
    &glossary::CHECK,
];
