//! Answers the browser's requests through the grade's own fetcher, or not at all.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crawlsight_facts::http::side_effects::acts;
use crawlsight_facts::text::excerpt;
use crawlsight_facts::{Gap, Reply};
use crawlsight_survey::crawl::resource::Variant;
use crawlsight_survey::crawl::survey::Visit;
use parking_lot::Mutex;
use serde_json::{Value, json};
use url::Url;

use crate::crawl::gatherers::Gathering;
use crate::fetch::fetcher::Reach;
use crate::fetch::personas::browser;

const MAX_FETCHES: usize = 80;
#[rustfmt::skip]
const KEPT_HEADERS: [&str; 4] = [
    "content-type", "content-security-policy", "access-control-allow-origin", "access-control-allow-credentials",
];
/// In these a script called `cart.js` is a file, not an action.
const ASSET_FOLDERS: [&str; 7] = ["assets", "static", "js", "dist", "chunks", "_next", "_nuxt"];

/// That of one page.
pub struct Traffic<'a> {
    site: &'a Gathering<'a>,
    page: &'a Visit,
    may_run_foreign_scripts: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    is_open: bool,
    fetches: usize,
    saw_entry_point: bool,
    /// Why a script was not run, for the first such by its address.
    unrun: Option<(String, String)>,
}

impl<'a> Traffic<'a> {
    pub fn new(site: &'a Gathering<'a>, page: &'a Visit, may_run_foreign_scripts: bool) -> Self {
        Self { site, page, may_run_foreign_scripts, state: Mutex::default() }
    }

    /// Gives the address to open.
    pub fn begin(&self) -> &str {
        let mut state = self.state.lock();
        (state.is_open, state.fetches) = (false, 0);
        self.page.url.as_str()
    }

    pub fn saw_entry_point(&self) -> bool {
        self.state.lock().saw_entry_point
    }

    /// Why the page may have tools that it could not register.
    pub fn gap(&self) -> Option<Gap> {
        let (script, why) = self.state.lock().unrun.clone()?;
        Some(Gap::Withheld(format!("the script {script} was not run: {why}")))
    }

    /// The command that answers a paused request.
    pub async fn answer(&self, paused: Value) -> (&'static str, Value) {
        let (request, kind) =
            (&paused["request"], paused["resourceType"].as_str().unwrap_or_default());
        let url = request["url"].as_str().and_then(|it| Url::parse(it).ok());
        let url =
            url.filter(|_| request["method"] == "GET").map(|it| self.site.survey.scope.locate(&it));
        let response = match (kind, url) {
            // The page is the one that was graded. No other document is opened, in it or in its place.
            ("Document", Some(_)) if !std::mem::replace(&mut self.state.lock().is_open, true) => {
                self.page.answer.served().ok().and_then(|reply| self.response(reply).ok())
            }
            // Some apps start only once their styles have come.
            ("Stylesheet", Some(_)) => {
                let headers = [
                    header("content-type", "text/css"),
                    header("access-control-allow-origin", "*"),
                ];
                Some(json!({"responseCode": 200, "responseHeaders": headers, "body": ""}))
            }
            ("Script", Some(url)) => self.script(&url).await,
            ("XHR" | "Fetch", Some(url)) if self.site.survey.own(&url).is_some() && !acts(&url) => {
                self.fetch(&url, Variant::Json).await.ok()
            }
            _ => None,
        };
        let (command, mut params) = match response {
            Some(response) => ("Fetch.fulfillRequest", response),
            None => ("Fetch.failRequest", json!({"errorReason": "Aborted"})),
        };
        params["requestId"] = paused["requestId"].clone();
        (command, params)
    }

    async fn script(&self, url: &Url) -> Option<Value> {
        let is_asset = url.path().split('/').any(|it| ASSET_FOLDERS.contains(&it))
            && url.path().ends_with("js");
        let fetched = if acts(url) && !is_asset {
            Err(Gap::Withheld("its address looks like an action".into()))
        } else if !self.may_run_foreign_scripts && self.site.survey.own(url).is_none() {
            Err(Gap::Withheld("it is another host's, and the browser has no sandbox".into()))
        } else {
            self.fetch(url, Variant::Glance).await
        };
        let note = |gap: &Gap| {
            let name =
                excerpt(&format!("{}{}", url.host_str().unwrap_or_default(), url.path()), 120);
            let unrun = &mut self.state.lock().unrun;
            *unrun = unrun.take().into_iter().chain([(name, gap.to_string())]).min();
        };
        fetched.inspect_err(note).ok()
    }

    /// `asking` gives only the Accept header.
    async fn fetch(&self, url: &Url, asking: Variant) -> Result<Value, Gap> {
        let count = {
            let mut state = self.state.lock();
            state.fetches += 1;
            state.fetches
        };
        if count > MAX_FETCHES {
            return Err(Gap::Withheld(format!("the page asks for more than {MAX_FETCHES} files")));
        }
        let mut persona = browser(0, None);
        persona.accept = asking.accept().map(str::to_owned);
        let answer =
            self.site.fetcher.follow_redirects(url, &persona, Reach::Anywhere).await.answer;
        // What a visitor's browser would not find hides no tool.
        if !matches!(answer.status(), Some(401 | 404 | 410)) {
            answer.served()?;
        }
        self.response(answer.reply.as_ref().map_err(Gap::clone)?)
    }

    fn response(&self, reply: &Reply) -> Result<Value, Gap> {
        let body = reply.body()?;
        self.state.lock().saw_entry_point |= String::from_utf8_lossy(body).contains("modelContext");
        let headers: Vec<_> = KEPT_HEADERS
            .iter()
            .filter_map(|name| Some(header(name, reply.header(*name)?)))
            .collect();
        Ok(
            json!({"responseCode": reply.status, "responseHeaders": headers, "body": STANDARD.encode(body)}),
        )
    }
}

fn header(name: &str, value: &str) -> Value {
    json!({"name": name, "value": value})
}
