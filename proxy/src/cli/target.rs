//! URLs as people type them.

use crawlsight_facts::text::excerpt;
use url::{Host, Url};

use crate::util::failure::Failure;

/// With no scheme, a name is taken for https, and an address, `localhost` or a port for http.
pub fn parse(text: &str) -> Result<Url, Failure> {
    let text = text.trim();
    let refuse = |why: &str| {
        Failure::usage(format!("{:?} {why}. Write it as https://example.com/", excerpt(text, 200)))
    };
    let has_scheme = text.contains("://");
    let written = if has_scheme { text.to_owned() } else { format!("http://{text}") };
    let mut url =
        Url::parse(&written).map_err(|error| refuse(&format!("is not a URL: {error}")))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(refuse("is neither http nor https"));
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err(Failure::usage(
            "the URL holds a user name or password, and agents have none. Leave them out",
        ));
    }
    let is_name = matches!(url.host(), Some(Host::Domain(name)) if name != "localhost");
    if !has_scheme && (url.port() == Some(443) || (is_name && url.port().is_none())) {
        url.set_scheme("https").map_err(|()| refuse("is not a URL"))?;
    }
    url.set_fragment(None);
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_scheme_is_guessed() {
        for (typed, meant) in [
            ("example.com", "https://example.com/"),
            ("localhost:3000/docs", "http://localhost:3000/docs"),
            ("127.0.0.1:3000", "http://127.0.0.1:3000/"),
            (" HTTP://Example.com/#top ", "http://example.com/"),
        ] {
            assert_eq!(parse(typed).unwrap().as_str(), meant);
        }
        assert!(parse("ftp://example.com").is_err());
    }
}
