//! Bytes to facts. Everything that crawlsight parses is parsed here, with no I/O and no clock.

pub mod access_log;
pub mod answer;
pub mod body;
pub mod directives;
pub mod file;
pub mod gap;
pub mod language;
pub mod llms_txt;
pub mod markdown;
pub mod openapi;
pub mod outcome;
pub mod page;
pub mod parity;
pub mod places;
pub mod protocols;
pub mod ranges;
pub mod reply;
pub mod resource;
pub mod robots;
pub mod scope;
pub mod sitemap;
mod sniff;
pub mod survey;
pub mod text;
pub mod trial;
pub mod web_link;
mod yaml;

pub use answer::{Answer, Persona, Refusal, Treatment};
pub use body::Capture;
pub use gap::Gap;
pub use page::Page;
pub use reply::Reply;
pub use survey::Survey;
pub use trial::Trial;
