use crate::support::{SHOP, html};

const SCRIPT: &str = "<script src=/app.js></script>";

fn is_shell(markup: &str) -> bool {
    html(markup).page().expect("a page").is_empty_shell()
}

#[test]
fn a_page_that_waits_for_its_script_is_a_shell() {
    for body in [
        "",
        "<div id=root></div>",
        "<div id=whatever></div>",
        "<app-root>Loading...</app-root>",
        "<div class=spinner></div>",
        "<div id=app><img src=logo.svg alt=Acme><p>Loading your dashboard, please wait.</p></div>",
        "<div id=app>Wird geladen</div>",
        "<h1>Acme</h1><div id=__next></div>",
        "<noscript>You need to enable JavaScript to run this app.</noscript><div id=root></div>",
        "<p>This site requires JavaScript.</p><div id=root></div>",
        "<nav><a href=/>Home</a><a href=/a>About</a></nav><main></main><footer>Acme, 1 High St.</footer>",
        "<div><a href=/>Home</a> | <a href=/a>About</a></div><div id=app></div><p>© 2026 Acme.</p>",
        "<div style='display: none'>The app failed to start. Try again.</div><div id=app></div>",
        "<noscript><meta http-equiv=refresh content='0;url=/nojs'></noscript><div id=app></div>",
    ] {
        assert!(is_shell(&format!("<title>Acme</title><body>{body}{SCRIPT}")), "{body}");
    }
}

#[test]
fn a_short_static_page_is_no_shell() {
    let article = "A crawler reads all of this without a script. ".repeat(30);
    for body in [
        "<h1>Pricing</h1><p>Pro is $10.</p>",
        "<h1>Pricing</h1><p>Pro is $10.</p><div id=chat-root></div>",
        "<header><h1>Pricing</h1><p>Pro is $10.</p></header>",
        "<h1>Coming soon</h1>",
        "<h1>Loading docks</h1>",
        "<p>Hello</p>",
        "<div id=app></div><p style='backface-visibility: hidden'>Pro is $10.</p>",
        "<img src=comic.png>",
        "<form><input name=q></form>",
        "<meta http-equiv=refresh content='0; url=/new'>",
        "<ul><li><a href=/a>First post</a><li><a href=/b>Second post</a></ul>",
        &format!("<div id=app></div><noscript>{article}</noscript>"),
        &format!("<div id=app></div><div hidden>{article}</div>"),
        SHOP,
    ] {
        assert!(!is_shell(&format!("{body}{SCRIPT}")), "{body}");
    }
}

#[test]
fn an_empty_page_without_code_is_no_shell() {
    assert!(!is_shell("<div id=root></div>"));
    assert!(!is_shell("<div id=root></div><script type=application/ld+json>{}</script>"));
}

#[test]
fn a_large_template_is_a_shell_only_with_a_mount_point() {
    let menu = format!("<nav>{}</nav>{SCRIPT}", "<a href=/a>Some page</a> ".repeat(60));
    assert!(!is_shell(&format!("{menu}<div class=clearfix></div>")));
    assert!(is_shell(&format!("{menu}<div id=content></div>")));
}
