//! Sites as a grade would have gathered them.

use crawlsight_catalog::checks::access::edge_parity;
use crawlsight_catalog::checks::robots::obeyed;
use crawlsight_catalog::{CheckReport, Context, Intent, Report, Traffic, Vantage, Verdict};
use crawlsight_config::{Policy, Registry};
use crawlsight_facts::llms_txt::LlmsTxt;
use crawlsight_facts::parity::{Difference, Field};
use crawlsight_facts::robots::{Robots, RobotsFile};
use crawlsight_facts::sitemap::Sitemap;
use crawlsight_facts::survey::{Located, Visit};
use crawlsight_facts::trial::{Access, Cause, Content};
use crawlsight_facts::{Answer, Capture, Gap, Persona, Reply, Survey, Trial};
use http::HeaderMap;
use url::Url;

const HEAD: &str = r#"<meta property=og:title content=Lamp><meta property=og:description content="A lamp.">
<script type="application/ld+json">{"@graph": [{"@type": "Product"}]}</script>"#;
const OPEN: &str = "User-agent: *\nDisallow: /private\n";

pub struct Site {
    pub survey: Survey,
    pub traffic: Traffic,
    pub policy: Policy,
    pub pinned: Option<Robots>,
    pub vantage: Vantage,
}

pub fn url(path: &str) -> Url {
    format!("http://shop.example{path}").parse().unwrap()
}

fn reply(path: &str, status: u16, body: &str) -> Reply {
    Reply::new(url(path), status, HeaderMap::new(), Capture::whole(body.to_owned()))
}

fn page(head: &str) -> Answer {
    Answer::new(Ok(reply(
        "/",
        200,
        &format!("<!doctype html><title>Lamp</title>{head}<h1>Lamp</h1><p>It is bright.</p>"),
    )))
}

fn robots(status: u16, body: &str) -> Located<RobotsFile> {
    Located { url: url("/robots.txt"), file: RobotsFile::read(&reply("/robots.txt", status, body)) }
}

impl Site {
    pub fn healthy() -> Self {
        let sitemap = reply(
            "/sitemap.xml",
            200,
            "<urlset><url><loc>http://shop.example/</loc></url></urlset>",
        );
        let trial = Trial {
            url: url("/"),
            token: "OAI-SearchBot".into(),
            persona: Persona::default(),
            agent: page(HEAD),
            browser: Some(page(HEAD)),
            access: Access::Admitted,
            content: Ok(Content::Same),
        };
        let survey = Survey {
            robots: robots(200, OPEN),
            sitemaps: vec![Located { url: url("/sitemap.xml"), file: Sitemap::read(&sitemap) }],
            llms_txt: Located {
                url: url("/llms.txt"),
                file: LlmsTxt::read(&reply("/llms.txt", 200, "# Shop\n\n- [Home](/)\n")),
            },
            pages: vec![Visit {
                path: "/".into(),
                url: url("/"),
                is_key: true,
                answer: page(HEAD),
            }],
            trials: vec![trial],
        };
        let pinned = Some(Robots::parse(OPEN.as_bytes()));
        let site = Self {
            survey,
            traffic: Traffic::default(),
            policy: Policy::default(),
            pinned,
            vantage: Vantage::Origin,
        };
        site.with_traffic("/", OPEN)
    }

    pub fn failing(check: &str) -> Self {
        let mut site = Self::healthy();
        let Survey { trials, pages, sitemaps, llms_txt, .. } = &mut site.survey;
        match check {
            "agent-access" => return site.refusing(403),
            "content-parity" => {
                let difference = Difference {
                    field: Field::Price,
                    agent: Some("$39".into()),
                    browser: Some("$49".into()),
                };
                trials[0].content = Ok(Content::Differs(vec![difference], Cause::UserAgent));
            }
            "content-without-js" => {
                trials[0].content = Ok(Content::Shell { for_browsers_too: true })
            }
            "edge-parity" => return site.with_traffic("/", "User-agent: GPTBot\nDisallow: /\n"),
            "robots-obeyed" => return site.with_traffic("/private", OPEN),
            "robots-policy" => return site.with_robots("User-agent: *\nDisallow: /\n"),
            "robots-health" => site.survey.robots = robots(503, ""),
            "indexable" => pages[0].answer = page("<meta name=robots content=noindex>"),
            "json-ld" | "open-graph" => {
                pages[0].answer = page("<script type=application/ld+json>{</script>")
            }
            "sitemap" => sitemaps[0].file = Sitemap::read(&reply("/sitemap.xml", 404, "")),
            "llms-txt" => {
                llms_txt.file =
                    LlmsTxt::read(&reply("/llms.txt", 200, "<!doctype html><html><p>Welcome"))
            }
            _ => panic!("{check} has no failing fixture"),
        }
        site
    }

    pub fn unreadable() -> Self {
        let mut site = Self::healthy();
        let trial = Trial {
            agent: Answer::new(Err(Gap::Cut)),
            access: Access::Unknown(Gap::Cut),
            content: Err(Gap::Cut),
            ..site.survey.trials.remove(0)
        };
        site.survey = Survey { trials: vec![trial], ..Survey::unmeasured(&url("/"), Gap::Cut) };
        site.survey.pages[0].answer = Answer::new(Ok(Reply::new(
            url("/"),
            200,
            HeaderMap::new(),
            Capture::partial("<html>", Gap::Cut),
        )));
        site
    }

    pub fn refusing(mut self, status: u16) -> Self {
        let trial = &mut self.survey.trials[0];
        trial.agent = Answer::new(Ok(reply("/", status, "")));
        trial.access = Access::Refused(trial.agent.refusal().unwrap().clone(), Cause::UserAgent);
        self
    }

    pub fn with_robots(mut self, text: &str) -> Self {
        self.survey.robots = robots(200, text);
        self
    }

    /// Runs the two checks that need a monitor, on a fetch by GPTBot and on the public robots.txt.
    fn with_traffic(mut self, fetched: &str, public: &str) -> Self {
        self.traffic = self.in_context(|context| {
            let gptbot = context.intent.registry.get("GPTBot").unwrap();
            let obedience =
                obeyed::judge(gptbot, &url(fetched), &[&Robots::parse(OPEN.as_bytes())], context)
                    .unwrap();
            let at_edge = edge_parity::robots_departures(&robots(200, public), context).unwrap();
            let all = at_edge
                .into_iter()
                .map(|departure| ("edge-parity".into(), departure.judgement))
                .chain([("robots-obeyed".into(), obedience)]);
            Traffic {
                judged: ["edge-parity".into(), "robots-obeyed".into()].into(),
                failures: all.filter(|(_, judgement)| judgement.verdict == Verdict::Fail).collect(),
            }
        });
        self
    }

    pub fn report(&self) -> Report {
        self.in_context(|context| {
            Report::new("http://shop.example/", &self.survey, &self.traffic, context)
        })
    }

    pub fn check(&self, id: &str) -> CheckReport {
        self.report().checks.into_iter().find(|check| check.id == id).unwrap()
    }

    fn in_context<T>(&self, then: impl FnOnce(&Context) -> T) -> T {
        static REGISTRY: std::sync::LazyLock<Registry> =
            std::sync::LazyLock::new(Registry::built_in);
        let intent = Intent {
            registry: &REGISTRY,
            policy: &self.policy,
            pinned: self.pinned.as_ref(),
            current: &self.survey.robots.file,
        };
        then(&Context {
            intent,
            key_paths: &["/".into()],
            vantage: self.vantage,
            curl: &|url, _| format!("curl {url}"),
        })
    }
}
