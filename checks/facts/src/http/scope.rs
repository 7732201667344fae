//! Which URLs are a site's own.

use url::{Position, Url};

/// A site's root, and the other hosts under which its content names it.
#[derive(Clone, Debug)]
pub struct Scope {
    pub root: Url,
    /// The folder that the site is in, with both slashes. Mostly `/`.
    pub home: String,
    pub aliases: Vec<String>,
    /// The configured origin that requests go to, whatever their URL says.
    pub origin: Option<Url>,
}

impl Scope {
    pub fn new(root: &Url) -> Self {
        Self { root: under(root, "/"), home: "/".into(), aliases: Vec::new(), origin: None }
    }

    /// The site's URL for a path and query.
    pub fn url(&self, path: &str) -> Url {
        under(&self.root, path)
    }

    /// The URL of a file that a site keeps beside its home page, such as `/llms.txt`.
    pub fn beside_home(&self, path: &str) -> Url {
        self.url(&format!("{}{path}", self.home.trim_end_matches('/')))
    }

    pub fn is_home(&self, path: &str) -> bool {
        is_folder(&self.home, path)
    }

    /// Whether a path on the site's host is in the site's folder.
    pub fn holds(&self, path: &str) -> bool {
        is_within(&self.home, path)
    }

    /// The graded site's URL for one of its own, whatever host, scheme and port that one names.
    pub fn own(&self, url: &Url) -> Option<Url> {
        let host = url.host_str().filter(|_| matches!(url.scheme(), "http" | "https"))?;
        let mut names =
            self.root.host_str().into_iter().chain(self.aliases.iter().map(String::as_str));
        names.any(|name| is_same_site(name, host)).then(|| self.url(path_of(url)))
    }

    /// Where to fetch a URL that the site's content gives: on the graded site if it is its own.
    pub fn locate(&self, url: &Url) -> Url {
        self.own(url).unwrap_or_else(|| url.clone())
    }
}

/// Whether a path names a folder, with or without its closing slash.
pub fn is_folder(folder: &str, path: &str) -> bool {
    path == folder || folder.strip_suffix('/') == Some(path)
}

pub fn is_within(folder: &str, path: &str) -> bool {
    path.starts_with(folder) || is_folder(folder, path)
}

/// Unlike `Url::join`, a path that starts with `//` cannot name another host.
pub fn under(base: &Url, path_and_query: &str) -> Url {
    let mut url = base.clone();
    let (path, query) = match path_and_query.split_once('?') {
        Some((path, query)) => (path, Some(query)),
        None => (path_and_query, None),
    };
    url.set_path(path);
    url.set_query(query);
    url.set_fragment(None);
    url
}

/// Whether two hosts are the same but for `www.`, letter case or a trailing dot.
pub fn is_same_site(one: &str, other: &str) -> bool {
    fn bare(host: &str) -> &str {
        let host = host.trim_end_matches('.');
        host.split_at_checked(4)
            .filter(|(www, _)| www.eq_ignore_ascii_case("www."))
            .map_or(host, |(_, rest)| rest)
    }
    bare(one).eq_ignore_ascii_case(bare(other))
}

/// The path and query, which is all that tells one of a site's URLs from another.
pub fn path_of(url: &Url) -> &str {
    &url[Position::BeforePath..Position::AfterQuery]
}

pub fn without_fragment(mut url: Url) -> Url {
    url.set_fragment(None);
    url
}
