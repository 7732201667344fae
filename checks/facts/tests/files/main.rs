//! The files and replies that crawlers meet: robots.txt, sitemaps, llms.txt and block pages.

mod corpus;
mod support;
