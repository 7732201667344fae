//! `[access]`: who may use the admin listener, and how often.

use std::path::PathBuf;

use url::Url;

use crate::reader::{table, values};

table! {
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Access: Default in "[access]" {
        /// A file with the [token](admin.md#tokens) that may read.
        #[key(unset = "`$CRAWLSIGHT_VIEWER_TOKEN`, or none", example = "viewer.token")]
        pub viewer_token_file: Option<PathBuf> => |it| it.file(),
        /// A file with the token that may also start grades, mark deploys, dispute, delete and
        /// pause.
        #[key(unset = "`$CRAWLSIGHT_ADMIN_TOKEN`, or none", example = "admin.token")]
        pub admin_token_file: Option<PathBuf> => |it| it.file(),
        /// The names under which a proxy in front serves the admin listener. They need a token.
        #[key(example = ["crawlsight.internal"])]
        pub hosts: Vec<String> => |it| it.each(50, |it| it.parsed(values::host)),
        /// Where people open the web page. Webhooks link to its incidents.
        #[key(example = "https://crawlsight.internal/")]
        pub page_url: Option<Url> => |it| it.parsed(values::http_url),
        /// How often a site's grade may be asked for, 1 to 10,000. Deploy markers have as many
        /// again.
        pub grades_per_hour: usize = 30 => |it| it.count(1..=10_000),
    }
}
