//! What a site is called and what it offers.

use serde::{Deserialize, Serialize};

use super::Domain;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Brand {
    pub domain: Domain,
    pub name: String,
    pub aliases: Vec<String>,
    /// What it is or sells, such as "auto dealer". The most telling comes first.
    pub categories: Vec<String>,
    pub description: Option<String>,
    pub location: Option<String>,
}

impl Brand {
    pub fn named(name: &str, domain: Domain) -> Self {
        let (aliases, categories) = (Vec::new(), Vec::new());
        Self { domain, name: name.into(), aliases, categories, description: None, location: None }
    }
}
