//! An in-memory site, graded through the real gatherers.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use crawlsight_catalog::{
    CheckReport, Context, Exemptions, Intent, Mark, Options, Report, RubricReport, Runner, Traffic,
    Vantage,
};
use crawlsight_config::{Agent, Policy, Registry};
use crawlsight_facts::formats::robots::{Robots, RobotsFile};
use crawlsight_facts::outcome::exchange;
use crawlsight_facts::{Answer, Capture, Gap, Persona, Reply};
use crawlsight_gather::compare::probes::Probe;
use crawlsight_gather::crawl::{Plan, Surveyor};
use crawlsight_gather::{Fetcher, FixedRate, Route};
use crawlsight_survey::crawl::hints::Hints;
use futures::StreamExt;
use url::Url;

use crate::providers::Consulting;

pub static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::built_in);

/// A check, the result that it must give, and the site on which it must.
pub struct Case(pub &'static str, pub Mark, pub Site);

type Rule = Arc<dyn Fn(&Request) -> Option<Response> + Send + Sync>;

/// At `https://shop.example`, with a plain home page. Every other path answers 404.
#[derive(Clone)]
pub struct Site {
    pub root: Url,
    /// Whether it is taken for a copy of any host that it names.
    pub is_private: bool,
    /// By path and query, or for another host or scheme by whole URL.
    files: HashMap<String, Response>,
    rules: Vec<Rule>,
    pub policy: Policy,
    /// Without one, the site's robots.txt is pinned.
    pub pinned: Option<Robots>,
    pub vantage: Vantage,
    pub options: Options,
    pub hints: Hints,
    pub traffic: Traffic,
    pub sources: Option<Consulting>,
    pub exemptions: Exemptions,
    pub pages: usize,
    pub key_path: &'static str,
    /// Every request that has been made of it or of its clones.
    pub asked: Arc<Mutex<Vec<Request>>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Request {
    /// With the query, or the whole URL for another host or scheme.
    pub path: String,
    pub user_agent: String,
    pub accept: String,
    pub method: &'static str,
    /// Empty for a plain GET. The names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: String,
}

#[derive(Clone)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    pub first_byte: Duration,
    /// With status 0, why there is no reply. Otherwise why the body is not whole.
    pub gap: Option<Gap>,
}

impl Request {
    pub fn is_agent(&self) -> bool {
        REGISTRY.by_user_agent(self.user_agent.as_bytes()).is_some()
    }
}

impl Response {
    pub fn new(status: u16, headers: &[(&str, &str)], body: impl Into<Vec<u8>>) -> Self {
        let headers =
            headers.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        Self {
            status,
            headers,
            body: body.into(),
            first_byte: Duration::from_millis(50),
            gap: None,
        }
    }

    pub fn html(body: impl Into<Vec<u8>>) -> Self {
        Self::new(200, &[("content-type", "text/html; charset=utf-8")], body)
    }

    fn answer(self, url: &Url) -> Answer {
        let headers = self
            .headers
            .iter()
            .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
            .collect();
        let reply = match self.gap {
            Some(gap) if self.status == 0 => Err(gap),
            gap => Ok(Reply::new(
                url.clone(),
                self.status,
                headers,
                Capture { bytes: self.body.into(), gap },
            )),
        };
        Answer { first_byte: Some(self.first_byte), ..Answer::new(reply) }
    }
}

/// A page with a title, `head` and `body`.
pub fn page(head: &str, body: &str) -> String {
    format!("<!doctype html><html><head><title>Lamp</title>{head}</head><body>{body}</body></html>")
}

impl Site {
    pub fn new() -> Self {
        let site = Self {
            root: "https://shop.example/".parse().unwrap(),
            is_private: false,
            files: HashMap::new(),
            rules: Vec::new(),
            policy: Policy::default(),
            pinned: None,
            vantage: Vantage::Origin,
            options: Options::default(),
            hints: Hints::default(),
            traffic: Traffic::default(),
            sources: None,
            exemptions: Exemptions::default(),
            pages: 25,
            key_path: "/",
            asked: Arc::default(),
        };
        site.html("/", page("", "<h1>Lamp</h1><p>It is bright.</p>"))
    }

    pub fn reply(
        mut self,
        path: &str,
        status: u16,
        headers: &[(&str, &str)],
        body: impl Into<Vec<u8>>,
    ) -> Self {
        self.files.insert(path.into(), Response::new(status, headers, body));
        self
    }

    pub fn file(self, path: &str, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        self.reply(path, 200, &[("content-type", content_type)], body)
    }

    pub fn html(self, path: &str, body: impl Into<Vec<u8>>) -> Self {
        self.file(path, "text/html; charset=utf-8", body)
    }

    pub fn robots(self, text: &str) -> Self {
        self.file("/robots.txt", "text/plain", text)
    }

    pub fn sitemap<Path: std::fmt::Display>(self, paths: impl IntoIterator<Item = Path>) -> Self {
        let urls: String = paths
            .into_iter()
            .map(|path| format!("<url><loc>https://shop.example{path}</loc></url>"))
            .collect();
        self.file("/sitemap.xml", "application/xml", format!("<urlset>{urls}</urlset>"))
    }

    /// A rule goes before the files and before earlier rules. None leaves the request to them.
    pub fn on(
        mut self,
        rule: impl Fn(&Request) -> Option<Response> + Send + Sync + 'static,
    ) -> Self {
        self.rules.push(Arc::new(rule));
        self
    }

    pub fn check(&self, id: &str) -> CheckReport {
        self.report().check(id).unwrap_or_else(|| panic!("there is no check {id}")).clone()
    }

    pub fn rubric(&self, id: &str) -> RubricReport {
        self.report().rubric(id).unwrap().clone()
    }

    pub fn report(&self) -> Report {
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .unwrap()
            .block_on(self.grade())
    }

    /// Calls `then` with the context in which this site would be judged, given its robots.txt.
    pub fn in_context<T>(&self, current: &RobotsFile, then: impl FnOnce(Context) -> T) -> T {
        let todays = Intent::pinnable(current);
        let intent = Intent {
            registry: &REGISTRY,
            policy: &self.policy,
            pinned: self.pinned.as_ref().or(todays.as_deref()),
            current,
        };
        then(Context {
            intent,
            key_paths: &[self.key_path.into()],
            vantage: self.vantage,
            options: &self.options,
            curl: &|url, _| format!("curl {url}"),
        })
    }

    async fn grade(&self) -> Report {
        let (site, same_site) = (self.clone(), self.clone());
        let options = crawlsight_gather::Options {
            timeout: Duration::MAX,
            max_body: usize::MAX,
            offline: false,
            authorities: None,
        };
        let pace = Arc::new(FixedRate::new(None, Duration::from_secs(3600)));
        let fetcher = Fetcher::canned(
            Arc::new(move |url, persona| site.answer(url, persona, None)),
            Route::direct(&self.root, self.is_private),
            &options,
            pace,
        )
        .exchanging(Arc::new(move |url, sent| {
            same_site.answer(url, &Persona::default(), Some(sent))
        }));
        let probes = REGISTRY
            .agents()
            .iter()
            .filter(|agent| agent.probe)
            .map(|agent| Probe::new(agent.clone(), None, |_| false));
        let wanted = |robots: &RobotsFile, agent: &Agent, path: &str| {
            self.in_context(robots, |context| context.intent.wants(agent, path))
        };
        let key_paths = [self.key_path.to_owned()];
        let plan = Plan {
            key_paths: &key_paths,
            extra_pages: &[],
            pages: self.pages,
            in_flight: 4,
            behind_cache: false,
            probes: probes.collect(),
            wanted: &wanted,
        };
        let surveyor = Surveyor::new(&fetcher, plan).hinted(self.hints.clone());
        let survey = surveyor.gather().await;
        if let Some(sources) = &self.sources {
            sources.consult(&survey).await;
        }
        let further: Vec<_> = surveyor.further_pages(&survey).collect().await;
        self.in_context(&survey.robots.file, |context| {
            let mut runner = Runner::exempting(&survey, context, &self.exemptions);
            further.iter().for_each(|(page, resources)| runner.add(page, resources));
            runner.finish(self.root.as_str(), &self.traffic, Vec::new())
        })
    }

    fn answer(&self, url: &Url, persona: &Persona, sent: Option<&exchange::Request>) -> Answer {
        let path = if url.origin() == self.root.origin() {
            crawlsight_facts::http::scope::path_of(url)
        } else {
            url.as_str()
        };
        let headers = sent.map(|sent| sent.headers.clone()).unwrap_or_default();
        let accept = headers.iter().find(|(name, _)| name == "accept").map(|(_, value)| value);
        let request = Request {
            path: path.into(),
            user_agent: persona.user_agent.clone(),
            accept: accept.or(persona.accept.as_ref()).cloned().unwrap_or_default(),
            method: sent.map_or("GET", |sent| sent.method.as_str()),
            body: sent.and_then(|sent| sent.body.clone()).unwrap_or_default(),
            headers,
        };
        self.asked.lock().unwrap().push(request.clone());
        let response = self
            .rules
            .iter()
            .rev()
            .find_map(|rule| rule(&request))
            .or_else(|| self.files.get(path).cloned());
        response.unwrap_or_else(|| Response::new(404, &[], "Not found")).answer(url)
    }
}
