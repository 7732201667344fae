//! A check that looks for words holds in a site's language, or is unmeasured there.

use crawlsight_catalog::Mark::{Fail, NotApplicable, Partial, Pass, Unmeasured};
use crawlsight_config::SiteType;

use crate::site::{Case, Site, page};
use crate::sites::PROSE;

const GERMAN: &str = "Jede Lampe wird in unserer Werkstatt von Hand gebaut und vor dem Versand noch \
    einmal geprüft, damit sie viele Jahre lang zuverlässig leuchtet.";
const FINNISH: &str = "Jokainen valaisin tehdään käsin omassa pajassamme, ja se tarkastetaan vielä \
    kerran ennen lähettämistä, jotta se kestäisi käytössä monta vuotta.";
const RUSSIAN: &str = "Каждую лампу мы собираем вручную в нашей мастерской и ещё раз проверяем \
    перед отправкой, чтобы она служила вам долгие годы.";
const JAPANESE: &str = "ランプは工房で一つずつ手作りし、発送の前にもう一度検査しています。";

/// It declares no language, so only its text tells.
fn site(prose: &str, body: &str) -> Site {
    Site::new().html("/", page("", &format!("<h1>Lamp</h1><p>{prose}</p>{body}")))
}

fn markdown(path: &str, text: &str) -> Site {
    Site::new().file(path, "text/markdown", format!("# Lamp\n\n{text}\n"))
}

fn api(prose: &str) -> Site {
    let description = serde_json::json!({
        "openapi": "3.1.0",
        "info": {"title": "Lamps", "version": "1", "description": prose},
        "components": {"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
        "paths": {"/v1/lamps": {"post": {}}},
    });
    site(prose, "").file("/openapi.json", "application/json", description.to_string())
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    let linking = |prose, labels: &[&str]| {
        let links: String = labels.iter().enumerate().map(|(nth, it)| format!("<a href=/{nth}>{it}</a> ")).collect();
        let inner = |nth| page("", &format!("<p>{nth}. {prose}</p>{links}"));
        (0..labels.len()).fold(site(prose, &links), |site, nth| site.html(&format!("/{nth}"), inner(nth)))
    };
    let shop = |prose| {
        let mut shop = site(prose, "");
        shop.options.site_type = Some(SiteType::Shop);
        shop
    };
    let tool = "<form toolname=lampen_suchen tooldescription='Sucht im Lager nach passenden Lampen.'></form>";
    let tooled = |prose| shop(prose).html("/", page("", &format!("<p>{prose}</p>{tool}")));
    let described = |text: &str| Site::new().html("/", page(&format!("<meta name=description content={text}>"), "Lamp"));
    let mut cases = vec![
        Case("trust-pages", Pass, linking(RUSSIAN, &["О компании", "Контакты", "Политика конфиденциальности"])),
        Case("trust-pages", Pass, linking("", &["Hakkımızda", "İletişim", "Gizlilik Politikası"])),
        Case("trust-pages", Fail, site(GERMAN, "")),
        Case("trust-pages", Unmeasured, site(FINNISH, "")),
        Case("glossary-link", Pass, linking(JAPANESE, &["用語集"])),
        Case("glossary-link", Pass, linking("", &["Glossaire"])),
        Case("glossary-link", Pass, site(GERMAN, "<a href=/glossar/>Lampen-ABC</a>").html("/glossar/", page("", "<a href=/glossar/>Glossar</a>"))),
        Case("trust-pages", Pass, site(GERMAN, "<a href=#wir>Über uns</a><a href=/#kontakt>Schreiben</a><a href=#d>Datenschutz</a><p id=wir>A<p id=kontakt>B<p id=d>C")),
        Case("trust-pages", Fail, site(GERMAN, "<a href=#wir>Über uns</a><a href=#>Kontakt</a>")),
        Case("glossary-link", Fail, site(RUSSIAN, "")),
        Case("glossary-link", Unmeasured, site(FINNISH, "")),
        Case("product-pages", Fail, shop(GERMAN)),
        Case("product-pages", Unmeasured, shop(FINNISH)),
        Case("takedown-notice", Unmeasured, linking(GERMAN, &["Nutzungsbedingungen"])),
        Case("takedown-notice", NotApplicable, site(GERMAN, "")),
        Case("webmcp-quality", Pass, tooled(GERMAN)),
        Case("webmcp-quality", Partial, tooled(PROSE)),
        Case("webmcp-coverage", Unmeasured, tooled(GERMAN)),
        Case("webmcp-coverage", Fail, tooled(PROSE)),
        Case("meta-description", Pass, described(JAPANESE)),
        Case("rest-versioning", Partial, api(PROSE)),
        Case("api-sandbox", Fail, api(PROSE)),
        Case("api-onboarding", Fail, api(PROSE)),
        Case("agents-md-sections", Fail, markdown("/AGENTS.md", PROSE)),
    ];
    for prose in [GERMAN, FINNISH, RUSSIAN, &JAPANESE.repeat(2)] {
        cases.extend(["rest-versioning", "api-sandbox", "api-onboarding"].map(|id| Case(id, Unmeasured, api(prose))));
        let signing_in = api(prose).file("/auth.md", "text/markdown", format!("# Lamp\n\n{prose}"));
        cases.extend(["auth-md", "auth-md-structure"].map(|id| Case(id, Unmeasured, signing_in.clone())));
        cases.push(Case("agents-md-sections", Unmeasured, markdown("/AGENTS.md", prose)));
        cases.push(Case("when-to-use", Unmeasured, markdown("/AGENTS.md", prose)));
    }
    cases
}
