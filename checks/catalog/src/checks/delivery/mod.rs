//! How pages are served: scheme, status, redirects and headers.

mod https;
mod media_type;
pub mod redirects;
mod robots_header;
pub mod status;

use crate::Check;

pub const CHECKS: &[&Check] =
    &[&https::CHECK, &status::CHECK, &redirects::CHECK, &media_type::CHECK, &robots_header::CHECK];
