//! The files and logs that have a format of their own, one a module.

pub mod access_log;
pub mod ai_txt;
pub mod graphql;
pub mod host_list;
pub mod ip_ranges;
pub mod llms_txt;
pub mod openapi;
pub mod robots;
pub mod sitemap;
