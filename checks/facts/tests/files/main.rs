//! The files and replies that crawlers meet: robots.txt, sitemaps, llms.txt and block pages.

mod body;
mod corpus;
mod corpus_readers;
mod llms_txt;
mod markdown;
mod openapi;
mod outcome;
mod properties;
mod ranges;
mod robots;
mod robots_file;
mod sitemap;
mod support;
mod text;
mod web_link;
