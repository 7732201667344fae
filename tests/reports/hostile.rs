//! A site's words stay words in every format.

use pulldown_cmark::{Event, Options, Parser, Tag};

use super::{assert_says, grade, validate, xml_elements};
use crate::harness::{Origin, article, html, page, reply};

const WORDS: &str = "\u{1b}[2J \u{9b}2J \u{1b}]8;;x\u{7} \u{1} \u{ffff} \u{202e} <script>evil()</script> \
    \"><img src=x onerror=evil()> ]]> </details> [evil](http://evil.example) ` ``` | @evil &lt;";

/// It has the words in a page that only agents get, in a title, in robots.txt and in llms.txt.
async fn report(flags: &[&str]) -> String {
    let origin = Origin::with(|seen| {
        let text = WORDS.replace('&', "&amp;").replace('<', "&lt;");
        match &*seen.path {
            "/robots.txt" => Some(reply(200, &[], format!("User-agent: *\nDisallow: /{WORDS}\n"))),
            "/llms.txt" => {
                Some(reply(200, &[], format!("# {WORDS}\n\n> {WORDS}\n\n- [{WORDS}](/x)")))
            }
            _ if !seen.is_page() => None,
            _ if seen.is_ai() => {
                Some(html(page("", &format!("{}<p>Now {text} please.</p>", article("$49.00")))))
            }
            _ => Some(html(
                page("", &article("$49.00")).replace("lang=\"en\"", &format!("lang='{text}'")),
            )),
        }
    })
    .await;
    let ran = grade(&origin, flags).await;
    assert_eq!((ran.status, &*ran.stderr), (0, ""));
    let acts = |c: char| (c.is_control() && c != '\n') || c == '\u{202e}';
    assert!(!ran.stdout.contains(acts), "{:?}", ran.stdout);
    ran.stdout
}

#[tokio::test]
async fn on_a_terminal() {
    for flags in [&[][..], &["--verbose"]] {
        assert_says(&report(flags).await, &["<script>evil()</script>", "\u{fffd}[2J"]);
    }
}

#[tokio::test]
async fn in_json() {
    let json = report(&["--format", "json"]).await;
    assert_says(&json, &["<script>evil()</script>"]);
    validate(&serde_json::from_str(&json).unwrap()).unwrap();
}

#[tokio::test]
async fn in_markdown() {
    let markdown = report(&["--format", "markdown", "--verbose"]).await;
    let mut code = String::new();
    for event in Parser::new_ext(&markdown, Options::all()) {
        match event {
            Event::Code(text) => code += &text,
            Event::Text(text) => {
                let active = ["@evil", "evil.example", "evil()", "[evil", "`"];
                assert!(!active.iter().any(|part| text.contains(part)), "{text}");
            }
            Event::Html(html) => {
                let ours = ["<details>", "</details>"].contains(&html.trim());
                assert!(
                    ours || (html.starts_with("<summary>") && !html.contains("evil")),
                    "{html}"
                );
            }
            Event::Start(Tag::Link { dest_url, .. }) => assert!(!dest_url.contains("evil")),
            Event::InlineHtml(_) | Event::Start(Tag::Image { .. } | Tag::CodeBlock(_)) => {
                panic!("{event:?}")
            }
            _ => {}
        }
    }
    assert_says(
        &code,
        &["<script>evil()</script>", "[evil](http://evil.example) ` ``` | @evil &lt"],
    );
}

#[tokio::test]
async fn in_html() {
    let html = report(&["--format", "html"]).await;
    assert_says(&html, &["&#60;script&#62;evil()", "default-src 'none'; style-src 'sha256-"]);
    for tag in html.split('<').skip(1).map(|rest| rest.split('>').next().unwrap()) {
        let loads = ["script", "img", "link", "iframe"].iter().any(|name| tag.starts_with(name));
        assert!(!loads && !tag.contains("evil") && !tag.contains(" style="), "<{tag}>");
    }
    assert_eq!(html.matches("<details").count(), html.matches("</details>").count());
}

#[tokio::test]
async fn in_junit() {
    let elements = xml_elements(&report(&["--format", "junit"]).await);
    let ours = ["testsuites", "testsuite", "testcase", "failure", "skipped", "system-out"];
    assert!(elements.iter().all(|element| ours.contains(&element.name.as_str())));
    let messages: String =
        elements.iter().filter_map(|it| it.attributes.get("message").cloned()).collect();
    assert_says(&messages, &["<script>evil()</script> \"><img src=x onerror=evil()> ]]>"]);
}
