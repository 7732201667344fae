//! The command that repeats a fetch.

use crawlsight_facts::Persona;
use crawlsight_facts::text::excerpt;
use url::Url;

use crate::Route;
use crate::fetch::personas::browser;

const MAX_ARGUMENT: usize = 2048;

impl Route {
    /// A shell line that asks for `url` as `persona`, or as a browser.
    pub fn curl(&self, url: &Url, persona: Option<&Persona>) -> String {
        let anyone = Persona { accept: None, ..browser(0, None) };
        let persona = persona.unwrap_or(&anyone);
        let user_agent =
            Some(&persona.user_agent).filter(|own| !own.is_empty()).unwrap_or(&anyone.user_agent);
        let to_origin = self.is_to_origin() && (self.is_own(url) || self.takes_any_host());
        let (target, host) = if to_origin { self.destination(url) } else { (url.clone(), None) };
        let address = persona.address.filter(|_| to_origin).map(|address| address.to_string());
        let headers = [
            ("Host", host.as_deref()),
            ("Accept", persona.accept.as_deref().filter(|accept| *accept != "*/*")),
            ("Accept-Language", persona.language.as_deref()),
            ("X-Forwarded-For", address.as_deref()),
            ("X-Forwarded-Proto", (url.scheme() != target.scheme()).then(|| url.scheme())),
        ];
        let mut line = format!("curl -gsi -A {}", quoted(user_agent));
        for (name, value) in headers {
            if let Some(value) = value {
                line += &format!(" -H {}", quoted(&format!("{name}: {value}")));
            }
        }
        format!("{line} {}", quoted(target.as_str()))
    }
}

fn quoted(text: &str) -> String {
    format!("'{}'", excerpt(text, MAX_ARGUMENT).replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_cannot_write_shell_commands() {
        let url: Url = "http://127.0.0.1:3000/it's".parse().unwrap();
        let persona =
            Persona { user_agent: "GPTBot'; echo $(id)\n\u{1b}[2J".into(), ..Persona::default() };
        assert_eq!(
            Route::direct(&url, true).curl(&url, Some(&persona)),
            "curl -gsi -A 'GPTBot'\\''; echo $(id) \u{fffd}[2J' 'http://127.0.0.1:3000/it'\\''s'"
        );
    }
}
