//! Content-Signal, ai.txt, declared sitemaps, takedown notices and the census.

use crawlsight_catalog::Mark::{Fail, NotApplicable, Partial, Pass, Unmeasured};
use crawlsight_config::{PathRule, Stance, Stances};
use crawlsight_facts::formats::host_list::HostList;

use crate::site::{Case, Response, Site, page};

pub const FULL_NOTICE: &str = "<h1>Removal of intimate images</h1><p>Under the TAKE IT DOWN Act you \
    may send a request to abuse@shop.example, with your signature and a statement of good faith. \
    We remove the image and known identical copies within <b>48</b> hours.</p>";

pub fn listed_in(mut site: Site, hosts: &str) -> Site {
    site.options.host_list = Some(HostList::parse(hosts.as_bytes()));
    site
}

fn signalling(signal: &str, [training, search, user]: [Option<Stance>; 3]) -> Site {
    let mut site =
        Site::new().robots(&format!("User-agent: *\nContent-Signal: {signal}\nAllow: /"));
    site.policy.site_wide = Stances { training, search, user, ..Stances::default() };
    site
}

fn linking(label: &str, path: &str) -> Site {
    let footer = format!(r#"<h1>Lamp</h1><footer><a href="{path}">{label}</a></footer>"#);
    Site::new().html("/", page("", &footer))
}

fn signals() -> Vec<Case> {
    let (allow, deny, ignore) = (Some(Stance::Allow), Some(Stance::Deny), Some(Stance::Ignore));
    let mut by_path =
        signalling("ai-train=yes", [None; 3]).sitemap(["/paid/a"]).html("/paid/a", "A");
    let stances = Stances { training: deny, ..Stances::default() };
    by_path.policy.paths.push(PathRule { path: "/paid/*".parse().unwrap(), stances });
    let mut one_refused = signalling("", [allow, None, None]).robots(
        "User-agent: GPTBot\nContent-Signal: ai-train=no\nDisallow: /\n\n\
         User-agent: *\nContent-Signal: ai-train=yes\n",
    );
    let contradicted = one_refused.clone();
    one_refused.policy.site_wide.agents.insert("GPTBot".into(), Stance::Deny);
    [
        (NotApplicable, Site::new()),
        (NotApplicable, signalling("use=reference", [deny; 3])),
        (Unmeasured, Site::new().reply("/robots.txt", 503, &[], "")),
        (Pass, signalling("search=no, ai-input=no, ai-train=no", [None; 3])),
        (Pass, signalling("search=yes, ai-train=no", [deny, allow, deny])),
        (Pass, signalling("search=no, ai-input=yes, ai-train=no", [ignore; 3])),
        (Pass, one_refused),
        (Fail, contradicted),
        (Fail, by_path),
        (Fail, signalling("ai-train=yes", [deny, None, None])),
        (Fail, signalling("AI-Train = No", [allow, None, None])),
        (Fail, signalling("search=no", [None, allow, None])),
        (Fail, signalling("search=yes", [None, deny, None])),
        (Fail, signalling("ai-input=no", [None, None, allow])),
        (Fail, signalling("ai-input=yes", [None, None, deny])),
    ]
    .map(|(mark, site)| Case("content-signal", mark, site))
    .into()
}

fn takedowns() -> Vec<Case> {
    let notice = |text: &str| page("", &format!("<main>{text}</main>"));
    let news = page("", "<p>A report on the Take It Down Act: removal within 48 hours.</p>");
    let headline = "/news/what-the-take-it-down-act-means-for-you";
    let footer = page("", r#"<p>Contact us.</p><footer><a href="/x">DMCA notice</a></footer>"#);
    [
        (NotApplicable, Site::new()),
        (NotApplicable, Site::new().html("/terms", footer)),
        (
            NotApplicable,
            linking("What the Take It Down Act means for you", headline).html(headline, &*news),
        ),
        (NotApplicable, Site::new().on(move |_| Some(Response::html(&*news)))),
        (Unmeasured, Site::new().reply("/takedown", 403, &[], "Forbidden")),
        (Pass, Site::new().html("/takedown", notice(FULL_NOTICE))),
        (Pass, linking("Report abuse", "/help/17").html("/help/17", notice(FULL_NOTICE))),
        (
            Pass,
            linking("Legal", "/policies")
                .html("/policies", notice(r#"<a href="/policies/ncii">Images</a>"#))
                .html("/policies/ncii", notice(FULL_NOTICE)),
        ),
        (Partial, Site::new().html("/dmca", notice("<p>Send DMCA notices to a@shop.example.</p>"))),
        (Fail, Site::new().html("/terms", notice("<p>We act on takedown requests.</p>"))),
    ]
    .map(|(mark, site)| Case("takedown-notice", mark, site))
    .into()
}

pub fn cases() -> Vec<Case> {
    let ai_txt = |body: &str| Site::new().file("/ai.txt", "text/plain", body);
    let host_list = |hosts| listed_in(Site::new(), hosts);
    let mut cases = vec![
        Case("ai-txt", Pass, ai_txt("User-Agent: *\r\nDisallow: *.jpg\r\n")),
        Case("ai-txt", Partial, ai_txt("Agents are welcome here.")),
        Case("ai-txt", Fail, ai_txt("")),
        Case("ai-txt", NotApplicable, ai_txt(&page("", "Lamp"))),
        Case("ai-txt", Unmeasured, Site::new().reply("/ai.txt", 403, &[], "Forbidden")),
        Case(
            "sitemap-declared",
            Pass,
            Site::new().sitemap(["/"]).robots("Sitemap: https://shop.example/sitemap.xml"),
        ),
        Case("sitemap-declared", Partial, Site::new().sitemap(["/"])),
        Case("sitemap-declared", Fail, Site::new().html("/sitemap.xml", page("", "Lamp"))),
        Case("census-listed", Unmeasured, Site::new()),
        Case("census-listed", Unmeasured, host_list("# nothing yet\n")),
        Case("census-listed", Unmeasured, host_list(r#"["shop.example""#)),
        Case("census-listed", Unmeasured, host_list("<html>shop.example</html>")),
        Case("census-listed", Fail, host_list("# shop.example\na.shop.example\nmyshop.example\n")),
        Case(
            "census-listed",
            Fail,
            host_list(r#"{"url": "shop.example", "hosts": ["a.example"]}"#),
        ),
    ];
    let listings = [
        "\u{feff}shop.example\r\nother.example\r\n",
        "# hosts\n\n  WWW.Shop.Example.  # since May\n",
        "host,tools\nhttps://www.shop.example:8443/mcp,3",
        "\u{feff}[\"a.example\", \"shop.example\"]",
        r#"{"hosts": [{"host": "shop.example", "tools": 3}]}"#,
        r#"{"hosts": {"shop.example": {"tools": 3}}}"#,
    ];
    cases.extend(listings.map(|hosts| Case("census-listed", Pass, host_list(hosts))));
    cases.into_iter().chain(signals()).chain(takedowns()).collect()
}

#[test]
fn a_contradiction_cites_its_line_once() {
    let check =
        signalling("ai-train=yes", [Some(Stance::Deny), None, None]).check("content-signal");
    assert!(check.reason.ends_with("ai-train=yes for /, which the policy denies"), "{check:?}");
    assert_eq!(check.evidence.iter().map(|it| it.line).collect::<Vec<_>>(), [Some(2)]);
}

#[test]
fn few_legal_pages_are_fetched_however_many_are_linked() {
    let links = |under: &str| -> String {
        (0..500).map(|nth| format!(r#"<a href="{under}/{nth}">Report abuse</a>"#)).collect()
    };
    let mut site = Site::new().html("/", page("", &links("/abuse"))).on(move |request| {
        request.path.starts_with("/abuse").then(|| Response::html(page("", &links(&request.path))))
    });
    site.pages = 1;
    site.report();
    let asked = site.asked.lock().unwrap();
    assert_eq!(asked.iter().filter(|request| request.path.starts_with("/abuse")).count(), 6 + 3);
}
