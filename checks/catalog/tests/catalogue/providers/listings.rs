//! The MCP registry, skills.sh, ChatGPT's apps and Wikidata.

use crawlsight_catalog::Mark::{Fail, NotApplicable, Partial, Pass, Unmeasured};
use crawlsight_survey::crawl::capability::Capability;
use serde_json::{Value, json};

use super::authority::WIKIDATA;
use super::{Client, json_reply, query};
use crate::site::{Case, Request, Response, Site, page};

const APP: &str = "https://chatgpt.com/apps/acme-lamps/asdk_app_1";
const HEAD: &str =
    "---\nname: order\ndescription: Use it when the user wants to order a lamp or a part.\n---\n";

/// The site's server is on the second page.
const MCP_REGISTRY: Client = Client {
    source: "mcp_registry",
    base: "",
    settings: "",
    check: "mcp-registry-listed",
    site: acme,
    key_in: Client::BEARER,
    knowing: |request| match &*query(request, "cursor") {
        "" => servers(request, json!({"name": "example.shopping/lamps"}), "active", "a/b:1"),
        "a/b:1" => servers(request, json!({"name": "example.shop/lamps"}), "active", ""),
        _ => json_reply(400, &json!({"detail": "Invalid cursor"})),
    },
    empty: (|_| json_reply(200, &json!({"servers": [], "metadata": {"count": 0}})), Fail),
};

const SKILLS: Client = Client {
    source: "skills_sh",
    check: "skills-sh-listed",
    knowing: |request| skills(request, &["AcmeLamps/skills"], &[good_skill()]),
    empty: (|request| skills(request, &[], &[]), Fail),
    ..MCP_REGISTRY
};

/// Acme Lamps, which serves developers, has an MCP server, and links to its GitHub account.
pub fn acme() -> Site {
    acme_with(&link("https://github.com/AcmeLamps"))
}

pub fn acme_with(body: &str) -> Site {
    let own = json!({"@context": "https://schema.org", "@type": "Organization",
        "name": "Acme Lamps", "url": "https://shop.example/", "knowsAbout": "desk lamps",
        "sameAs": "https://github.com/brassworks"});
    let head = format!("<script type=\"application/ld+json\">{own}</script>");
    let mut site =
        Site::new().html("/", page(&head, &format!("<h1>Lamps</h1><p>Brass.</p>{body}")));
    site.hints.stated = vec![(Capability::Developers, true), (Capability::McpServer, true)];
    site
}

pub fn link(url: &str) -> String {
    format!("<a href=\"{url}\">More</a>")
}

/// With one line under `[site.brand]`.
pub fn claiming(site: Site, line: &str) -> Site {
    site.set(&format!("[[site]]\norigin = 'https://shop.example'\nbrand.{line}"))
}

/// The search matches a part of the name.
fn servers(request: &Request, server: Value, status: &str, cursor: &str) -> Response {
    assert!(request.path.starts_with("/v0.1/servers?") && query(request, "version") == "latest");
    let is_match = server["name"].as_str().unwrap().contains(&query(request, "search"));
    let meta = json!({"io.modelcontextprotocol.registry/official": {"status": status}});
    let listed = Vec::from_iter(is_match.then(|| json!({"server": server, "_meta": meta})));
    json_reply(200, &json!({"servers": listed, "metadata": {"nextCursor": cursor}}))
}

fn good_skill() -> String {
    format!("{HEAD}{}", "Ask for the size, then the finish, and confirm the price. ".repeat(6))
}

/// The nth source has the nth file.
fn skills(request: &Request, sources: &[&str], files: &[String]) -> Response {
    if request.path.starts_with("/api/search?q=") {
        let skill = |source| json!({"id": format!("{source}/order"), "source": source});
        return json_reply(200, &json!({"skills": sources.iter().map(skill).collect::<Value>()}));
    }
    let nth = sources.iter().position(|it| request.path == format!("/api/download/{it}/order"));
    match nth.and_then(|nth| files.get(nth)) {
        Some(text) => json_reply(200, &json!({"files": [{"path": "SKILL.md", "contents": text}]})),
        None => Response::new(404, &[], "Not found"),
    }
}

pub fn cases() -> Vec<Case> {
    let server = |mark, server: Value, status: &'static str| {
        let site = MCP_REGISTRY.served_by(move |it| servers(it, server.clone(), status, ""));
        Case(MCP_REGISTRY.check, mark, site)
    };
    let at = |name: &str, url: &str| json!({"name": name, "remotes": [{"url": url}]});
    let about = |name: &str| json!({"name": name, "websiteUrl": "https://shop.example"});
    let endless = |it: &Request| servers(it, json!({"name": "com.a/shop"}), "active", "more");
    let listing = |sources: &'static [&str], files: Vec<String>| {
        SKILLS.served_by(move |request| skills(request, sources, &files))
    };
    let unsearchable =
        SKILLS.added_to(acme_with(&link("https://skills.sh/acme-lamps/skills/order")), |request| {
            match request.path.contains("search") {
                true => skills(request, &[], &[]),
                false => skills(request, &["acme-lamps/skills"], &[good_skill()]),
            }
        });
    let two = &["acmelamps/skills", "brassworks/kit"];
    let others = &["acmelamps-fans/skills", "someone/acmelamps", "myshop.example"];
    let app =
        |mark, site: Site| Case("chatgpt-app-listed", mark, site.set("[sources.chatgpt_apps]"));
    vec![
        server(Pass, json!({"name": "example.shop.api/lamps"}), "active"),
        server(Pass, json!({"name": "io.github.acmelamps/orders"}), "active"),
        server(Pass, at("ai.host/shop", "https://mcp.shop.example/mcp"), "active"),
        server(Pass, about("io.github.shop-inc/orders"), "active"),
        server(Partial, json!({"name": "example.shop/lamps"}), "deprecated"),
        server(Fail, json!({"name": "example.shop/lamps"}), "deleted"),
        server(Fail, at("example.shopping/shop", "https://shop.example.com/mcp"), "active"),
        server(Fail, about("io.github.someone/acme-lamps"), "active"),
        server(Fail, json!({"name": "io.github.shop/orders"}), "active"),
        Case(MCP_REGISTRY.check, Unmeasured, MCP_REGISTRY.served_by(endless)),
        Case(MCP_REGISTRY.check, NotApplicable, MCP_REGISTRY.added_to(Site::new(), endless)),
        Case(SKILLS.check, Pass, listing(&["shop.example"], vec![])),
        Case(SKILLS.check, Pass, unsearchable),
        Case(SKILLS.check, Fail, listing(others, vec![])),
        Case("skills-sh-quality", Pass, listing(two, vec![good_skill(); 2])),
        Case("skills-sh-quality", Partial, listing(two, vec![good_skill(), format!("{HEAD}TODO")])),
        Case("skills-sh-quality", Fail, listing(two, vec![good_skill().replace("descr", "x"); 2])),
        Case("skills-sh-quality", Unmeasured, listing(two, vec![])),
        Case("skills-sh-quality", NotApplicable, listing(others, vec![good_skill(); 3])),
        app(Pass, acme_with(&link(APP))),
        app(Pass, claiming(acme(), "listings = ['https://chatgpt.com/apps/glow/1?from=x']")),
        app(
            Pass,
            claiming(acme(), "listings = ['https://chatgpt.com/plugins/plugin_asdk_app_1f']"),
        ),
        app(Unmeasured, acme_with(&link("https://chatgpt.com/plugins/plugin_asdk_app_1f"))),
        app(Fail, claiming(acme(), "listings = ['https://chatgpt.com/plugins']")),
        app(Fail, acme()),
        app(Fail, acme_with(&link("https://chatgpt.com/apps/acme-lamps-fans/2"))),
        app(Fail, acme_with(&link("https://chatgpt.com.rival.example/apps/acme-lamps/2"))),
        app(Fail, claiming(acme(), "listings = ['https://chatgpt.com/apps/']")),
        app(Unmeasured, crate::sites::empty_shell()),
    ]
}

#[test]
fn the_mcp_registry_conforms() {
    MCP_REGISTRY.conforms();
}

#[test]
fn skills_sh_conforms() {
    SKILLS.conforms();
}

#[test]
fn an_app_is_judged_from_its_address_and_the_reason_says_so() {
    let site = acme_with(&link(APP)).set("offline = true\n[sources.chatgpt_apps]");
    let check = site.check("chatgpt-app-listed");
    assert!(
        check.result == Pass && check.reason.contains("no API, and was not asked"),
        "{check:?}"
    );
    assert_eq!(check.evidence[0].url, APP);
}

#[test]
fn another_site_does_not_borrow_the_listings_in_the_settings() {
    let mut rival = claiming(Site::new(), &format!("listings = ['{APP}']"));
    rival.root = "https://rival.example/".parse().unwrap();
    assert_eq!(rival.set("[sources.chatgpt_apps]").check("chatgpt-app-listed").result, Fail);
}

#[test]
fn a_wikidata_item_earns_half_its_article_all_and_a_namesakes_nothing() {
    for (website, sitelinks, expected) in [
        ("https://shop.example/", json!({"enwiki": {"title": "Acme Lamps"}}), Pass),
        ("https://shop.example/", json!({"commonswiki": {"title": "Acme Lamps"}}), Partial),
        ("https://shop.example.com/", json!({"enwiki": {"title": "Acme Lamps"}}), Fail),
    ] {
        let site = WIKIDATA.added_to(acme(), move |request| {
            let search = query(request, "srsearch");
            let is_match = search.split('|').any(|it| it.ends_with(&format!("P856={website}")));
            let hits = Vec::from_iter(is_match.then(|| json!({"title": "Q1"})));
            let entities = json!({"Q1": {"sitelinks": sitelinks}});
            json_reply(200, &json!({"query": {"search": hits}, "entities": entities}))
        });
        let items = site.rubric("agentrail").items;
        assert_eq!(items.iter().find(|it| it.name.contains("Wikidata")).unwrap().result, expected);
    }
}
