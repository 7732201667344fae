//! What a site declares about itself, and where it is listed.

mod ai_txt;
mod host_list;
mod sitemap_declared;
mod takedown;

pub const CHECKS: &[&crate::Check] =
    &[&sitemap_declared::CHECK, &ai_txt::CHECK, &takedown::CHECK, &host_list::CHECK];
