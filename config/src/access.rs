//! Who may use the admin listener, and how often.

use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Access {
    pub viewer_token_file: Option<PathBuf>,
    pub admin_token_file: Option<PathBuf>,
    /// The names under which a proxy in front serves the admin listener.
    pub hosts: Vec<String>,
    /// For each site. Deploy markers have as many again.
    pub grades_per_hour: usize,
}

impl Default for Access {
    fn default() -> Self {
        Self {
            viewer_token_file: None,
            admin_token_file: None,
            hosts: Vec::new(),
            grades_per_hour: 30,
        }
    }
}
