//! Sites on which a word means something else, or a thing goes by no expected word.

use crawlsight_catalog::Mark::{self, Fail, NotApplicable, Partial, Pass, Unmeasured};

use crate::site::{Case, Site, page};
use crate::sites::{PROSE, empty_shell};

pub fn cases() -> Vec<Case> {
    [prices(), stock(), forms(), notices(), code(), docs(), menus()].into_iter().flatten().collect()
}

fn home(head: &str, body: &str) -> Site {
    Site::new().html("/", page(head, &format!("<h1>Lamp</h1><p>It is bright.</p>{body}")))
}

#[rustfmt::skip]
fn prices() -> Vec<Case> {
    let case = |mark, lang: &str, body: &str| {
        Case("pricing-information", mark, Site::new().html("/", format!("<html lang={lang}><h1>A</h1>{body}")))
    };
    vec![
        case(NotApplicable, "de", "<ul><li>3 TL Senf<li>0,25 TL Kümmel</ul>"),
        case(NotApplicable, "de", "<table><tr><td>2 TL<td>Honig</table><p>Offen: Fr. 14.10. ab 9 Uhr"),
        case(NotApplicable, "en", "<p>The cable is 12 Ft long, and comes with 3 CAD files."),
        case(NotApplicable, "en", "<pre>echo $1</pre><p>Then use <code>$2</code>."),
        case(Pass, "tr", "<p>Lamba yalnızca 250 TL"),
        case(Pass, "en", "<p class=price>250 TL"),
        case(Pass, "en", "<p>Now 249,90 TL"),
        case(Pass, "de", "<p>Nur 25 €"),
    ]
}

const OFFER: &str =
    r#", "offers": {"price": 30, "priceCurrency": "EUR", "availability": "InStock"}"#;

fn product(name: &str, offer: &str) -> String {
    let markup = format!(r#"{{"@type": "Product", "name": "{name}", "image": "/a.jpg"{offer}}}"#);
    page(
        &format!("<script type=application/ld+json>{markup}</script>"),
        &format!("<h1>{name}</h1>"),
    )
}

/// No path or label of it is in any list of words.
fn shop(links: &str) -> Site {
    home("", links)
        .sitemap(["/", "/aalto", "/kuu"])
        .html("/aalto", product("Aalto", OFFER))
        .html("/kuu", product("Kuu", OFFER))
}

#[rustfmt::skip]
fn stock() -> Vec<Case> {
    let both = "<a href=/aalto>Aalto</a> <a href=/kuu>Kuu</a>";
    let listed = |body: &str| shop("<a href=/valot>Valot</a>").html("/valot", page("", body));
    let reviewed = product("Kuu", "").replace("<h1>", r#"<script type=application/ld+json>{"@type": "BlogPosting"}</script><h1>"#);
    let mut unsampled = listed(both);
    unsampled.pages = 3;
    vec![
        Case("crawlable-filters", Pass, listed(both)),
        Case("crawlable-filters", Pass, shop("<form action=/haku><input name=sana></form>")),
        Case("crawlable-filters", Fail, listed(&format!("<p>{PROSE}</p><footer>{both}</footer>"))),
        Case("crawlable-filters", NotApplicable, shop(both)),
        Case("crawlable-filters", Fail, shop("<a href=/aalto>Aalto</a>")),
        Case("crawlable-filters", Unmeasured, unsampled),
        Case("product-schema", Pass, shop("")),
        Case("product-schema", Partial, shop("").html("/kuu", product("Kuu", ""))),
        Case("product-schema", Pass, shop("").html("/kuu", reviewed)),
        Case("lead-forms", NotApplicable, shop("")),
        Case("phone-consistency", NotApplicable, shop("")),
    ]
}

#[rustfmt::skip]
fn forms() -> Vec<Case> {
    let sender = "<label>Nimi <input name=nimi></label><label>Osoite <input type=email name=osoite autocomplete=email></label>";
    let message = "<label>Viesti <textarea name=viesti></textarea></label>";
    let form = |fields: &str| home("<style>.x7{display:none} .far{position:absolute;left:-5000px}</style>", &format!("<form method=post>{sender}{fields}</form>"));
    let mut cases = vec![
        Case("lead-forms", NotApplicable, form("")),
        Case("lead-forms", NotApplicable, form("<input name=url class=x7><select name=title></select>")),
        Case("webmcp-tools", NotApplicable, form("")),
        Case("lead-forms", Partial, form(&format!("{message}<input name=aihe>"))),
        Case("lead-forms", Partial, home("<style>.tab{display:none}</style>", &format!("<form class=tab>{sender}<textarea name=a></textarea></form>"))),
    ];
    for trap in ["<input name=a class=x7>", "<p class=far><input name=a></p>", "<input name=a tabindex=-1>", "<input name=form_honeypot>"] {
        let site = form(&format!("{message}{trap}"));
        cases.extend(["lead-forms", "form-labels", "accessible-names"].map(|id| Case(id, Pass, site.clone())));
    }
    cases
}

#[rustfmt::skip]
fn notices() -> Vec<Case> {
    let policy = |mark, text: &str| {
        Case("takedown-notice", mark, home("", "<a href=/privacy>Privacy</a>").html("/privacy", page("", text)))
    };
    let wall = "<div id=cookie-banner>Käytämme evästeitä. <button>Hyväksy</button></div>";
    let walled = |path: &'static str| {
        let mut site = Site::new().html(path, page("", wall));
        (site.key_path, site.pages) = (path, 1);
        site.reply("/", 404, &[], "")
    };
    vec![
        policy(NotApplicable, "You may request removal from our mailing list. Write to data@shop.example."),
        policy(NotApplicable, "Send a removal request for your data and photos to data@shop.example."),
        policy(NotApplicable, "We send DMCA takedown notices for our clients. Write to law@shop.example."),
        policy(NotApplicable, "Nobody can post here, so we have no takedown desk. Contact us with any question."),
        policy(Partial, "To request the removal of a photo that someone posted, write to help@shop.example."),
        Case("consent-wall", Fail, walled("/recipes/oat-cookies")),
        Case("consent-wall", NotApplicable, walled("/cookie-settings")),
    ]
}

#[rustfmt::skip]
fn code() -> Vec<Case> {
    let case = |mark, body| Case("code-languages", mark, home("", body));
    vec![
        case(Partial, "<div class='highlight-ruby notranslate'><div class=highlight><pre>puts 1</pre></div></div>"),
        case(Fail, "<div class=highlight-default><div class=highlight><pre>make all</pre></div></div>"),
        case(Fail, "<pre class=programlisting>make all</pre>"),
        case(Fail, "<pre>lamp.dim(40);</pre>"),
        case(NotApplicable, "<pre>The lamp is lit,\nthe night is long.</pre>"),
    ]
}

#[rustfmt::skip]
fn docs() -> Vec<Case> {
    let code = page("", "<h1>Modules</h1><p>The library has a CLI.</p><pre>lamp.dim(40);</pre>");
    let library = |body: &str| home("", body).sitemap(["/", "/docs/api", "/modules"]).html("/docs/api", &*code).html("/modules", &*code);
    let manual = |head: &str| Site::new().html("/", format!("<html>{head}<h1>Lamp</h1><p>Its library has a CLI and an SDK.</p>"));
    let titled = || manual("<title>Lamp 4.1 documentation</title>");
    let parts = library("<a href=/docs/api>Docs</a>").html("/docs/api", format!("{code}<h2>Tutorial</h2><h2>Reference</h2>"));
    vec![
        Case("docs-linked", Pass, library("<a href=/modules>All modules</a>")),
        Case("docs-linked", Fail, library("")),
        Case("docs-linked", Pass, titled().sitemap(["/docs/api"]).html("/docs/api", &*code)),
        Case("docs-linked", Pass, titled().sitemap(["/loops"]).html("/loops", page("", "<h1>Loops</h1><pre><code class=language-python>for x in y: pass</code></pre>"))),
        Case("docs-linked", NotApplicable, titled().sitemap(["/bulbs"]).html("/bulbs", page("", PROSE))),
        Case("trust-pages", NotApplicable, titled()),
        Case("organization-schema", NotApplicable, manual("<meta name=generator content='DocBook XSL'>")),
        Case("organization-schema", Fail, manual("<title>Documentation tools for teams</title>")),
        Case("developer-portal", Pass, parts),
        Case("developer-portal", Pass, library("").html("/", "<title>Lamp docs</title><a href=/modules>Tutorial</a> <a href=/docs/api>Reference</a>")),
        Case("openapi", NotApplicable, library("")),
        Case("api-schema-link", NotApplicable, library("")),
        Case("link-headers", NotApplicable, Site::new()),
    ]
}

#[rustfmt::skip]
fn menus() -> Vec<Case> {
    let paths = ["/about", "/contact", "/privacy"];
    let site = |body: &str| {
        let site = home("<script src=/site.js></script>", body).sitemap(paths);
        paths.iter().fold(site, |site, path| site.html(path, page("", &format!("<p>{path}. {PROSE}</p>"))))
    };
    let case = |mark, body| Case("links-without-js", mark, site(body));
    vec![
        case(Fail, "<div id=menu></div>"),
        case(Fail, "<div id=x></div>"),
        case(Partial, "<nav></nav><p>Read <a href=/about>our story</a>."),
        case(Partial, "<div id=header></div><a href=/about>Our story</a><div id=footer></div>"),
        case(Pass, "<div id=header></div><a href=/about>Our story</a>"),
        case(Pass, "<nav><a href=/about>About</a></nav><div class=menu></div>"),
        Case("links-without-js", NotApplicable, home("<script src=/site.js></script>", "")),
        Case("links-without-js", NotApplicable, empty_shell()),
        Case("trust-pages", Partial, site("<div id=menu></div>")),
    ]
}

#[test]
fn a_dead_page_leaves_no_check_unmeasured() {
    let unmeasured = |site: Site| -> Vec<String> {
        let checks = site.report().checks.into_iter();
        checks.filter(|it| it.result == Unmeasured).map(|it| it.id.to_string()).collect()
    };
    let whole = unmeasured(Site::new().sitemap(["/"]));
    let with =
        |status, headers| Site::new().sitemap(["/", "/old"]).reply("/old", status, headers, "");
    for (status, headers) in
        [(404, &[][..]), (410, &[]), (500, &[]), (301, &[("location", "https://other.example/")])]
    {
        assert_eq!(unmeasured(with(status, headers)), whole, "{status}");
    }
    assert_eq!(with(404, &[]).rubric("readiness").coverage, 1.0);
    assert_eq!(with(403, &[]).check("code-languages").result, Unmeasured);
}

#[test]
fn the_api_that_wordpress_names_is_seen_and_nothing_more_is_asked_of_it() {
    let json = [("content-type", "application/json")];
    let blog = |root: &str| {
        home(&format!("<link rel='https://api.w.org/' href='{root}'>"), "").reply(
            "/wp-json/crawlsight-no-such-endpoint",
            404,
            &json,
            r#"{"code": "rest_no_route"}"#,
        )
    };
    let faults = |site: &Site| -> Vec<(String, Mark)> {
        let checks = site.report().checks.into_iter();
        checks
            .filter(|it| matches!(it.result, Fail | Partial))
            .map(|it| (it.id.to_string(), it.result))
            .collect()
    };
    let has_api = |site: &Site| {
        site.report().surfaces.iter().any(|it| it.id == "rest" && it.present == Some(true))
    };
    assert!(!has_api(&blog("/wp-json/")));
    for root in ["/wp-json/", "/index.php?rest_route=/"] {
        let site = blog(root).reply(root, 200, &json, r#"{"namespaces": ["wp/v2"]}"#);
        assert!(has_api(&site), "{root}");
        assert_eq!(site.check("api-reachable").result, Pass, "{root}");
        let mut new = faults(&site);
        let before = faults(&blog(root));
        new.retain(|fault| !before.contains(fault));
        assert_eq!(new, [("link-headers".to_owned(), Fail)], "{root}");
    }
}
