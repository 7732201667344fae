//! Asks for a URL as a browser does: along its redirects, with the cookies that they set.

use std::collections::BTreeMap;
use std::time::Duration;

use crawlsight_facts::http::side_effects::has_effect;
use crawlsight_facts::{Answer, Persona};
use crawlsight_gather::Fetcher;
use crawlsight_gather::fetch::personas::browser;
use http::header::SET_COOKIE;
use url::Url;

const MAX_REDIRECTS: usize = 5;
const MAX_COOKIES: usize = 20;
const MAX_COOKIE_BYTES: usize = 4096;

/// The last answer, with the wait for all of them. The cookies are forgotten afterwards.
pub async fn visit(fetcher: &Fetcher, url: &Url, agent: &Persona, follows: bool) -> Answer {
    let persona = browser(0, agent.language.as_deref());
    let (mut url, mut cookies) = (url.clone(), BTreeMap::new());
    let (mut answer, mut waited) = (fetcher.get(&url, &persona).await, Duration::ZERO);
    for _ in 0..if follows { MAX_REDIRECTS } else { 0 } {
        let Ok(reply) = answer.admitted() else { break };
        let stays = |next: &Url| next.host() == url.host() && !has_effect(next);
        let Some(next) = reply.redirect_target().filter(stays) else { break };
        let set = reply.headers.get_all(SET_COOKIE).iter().filter_map(|it| it.to_str().ok());
        let pairs = set.filter_map(|line| line.split(';').next());
        for pair in pairs.filter(|pair| pair.len() <= MAX_COOKIE_BYTES).take(MAX_COOKIES) {
            let name = pair.split('=').next().unwrap_or_default();
            cookies.insert(name.trim().to_owned(), pair.trim().to_owned());
        }
        waited += answer.first_byte.unwrap_or_default();
        url = next;
        let cookie = cookies.values().map(String::as_str).collect::<Vec<_>>().join("; ");
        answer = match cookie.is_empty() {
            true => fetcher.get(&url, &persona).await,
            false => fetcher.get_with(&url, &persona, ("cookie", &cookie)).await,
        };
    }
    Answer { first_byte: answer.first_byte.map(|last| waited + last), ..answer }
}
