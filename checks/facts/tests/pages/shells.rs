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
        "<main><input type=search><div id=app></div></main>",
        "<div id=app><img src=logo.svg alt=Acme><p>Loading your dashboard, please wait.</p></div>",
        "<div id=app>Wird geladen</div>",
        "<div id=root></div><div id=comments><p>Comments are closed for this post.</p></div>",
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

const MOUNT: &str = "<div id=app></div><script src=/post.js></script>";
const COMMENT_FORM: &str = "<div id=respond class=comment-respond><h3>Leave a reply</h3><form>
    <p>Your address will not be shown. Fields with a star are needed.</p>
    <label>Name</label><input name=author><textarea></textarea><input type=submit></form></div>";

/// Posts as themes lay them out, with `{}` for the text.
fn themes() -> Vec<String> {
    let posts = [
        // WordPress, with a block theme, a classic one and one from before `<main>`.
        "<main><figure><img src=cover.jpg></figure><h1>Mending a kettle</h1>
        <div class='entry-content wp-block-post-content'>{}</div>
        <div><p>Posted</p><div><time>4 May 2026</time></div><p>in</p><a href=/c>Repairs</a>
        <p>by</p><p>Ada</p></div><div><a href=/1>Older: Descaling</a> <a href=/3>Newer: Lids</a></div>
        <div class=wp-block-comments><p>Thank you, this saved mine.</p>{form}</div></main>",
        "<main><article><header><h1>Mending a kettle</h1></header><div class=entry-content>{}</div>
        <footer>Published 4 May 2026.</footer><div class=author-bio><p>Ada has mended kettles
        since 1987.</p></div></article><div class=comments-area>{form}</div></main>",
        "<div id=content><h1>Mending a kettle</h1><div class=entry-meta>Posted on 4 May 2026</div>
        <div class=entry-content>{}</div><div class=entry-utility>Filed under Repairs.</div>{form}</div>",
        // Drupal, Ghost, Joomla and Shopify.
        "<main><article><h1>Mending a kettle</h1><div class=node__content>
        <div class='field field--name-body'>{}</div></div><p>Submitted on 4 May 2026</p></article></main>",
        "<main><article><header><h1>Mending a kettle</h1><p>It takes ten minutes.</p></header>
        <section class=gh-content>{}</section></article></main>",
        "<h1>Mending a kettle</h1><dl><dd>Hits: 412</dd></dl><div itemprop=articleBody>{}</div>",
        "<main><h1>Mending a kettle</h1><p>4 May 2026</p><div class=rte>{}</div></main>",
        // No container has a telling name.
        "<article><h1>Mending a kettle</h1><p>By Ada on <time>4 May 2026</time></p><div>{}</div></article>{form}",
    ];
    let page = |post: &str| {
        let post = post.replace("{form}", COMMENT_FORM);
        format!(
            "<nav><a href=/>Home</a></nav>{post}<footer>Made with care in 2026.</footer>{SCRIPT}"
        )
    };
    posts.map(page).into()
}

#[test]
fn a_post_whose_text_is_left_to_a_script_is_a_shell() {
    for theme in themes() {
        for text in [
            MOUNT,
            "<div id=post-root><p>Loading…</p></div>",
            "<div class=react-root></div>",
            "<app-root></app-root><noscript>Please enable JavaScript.</noscript>",
        ] {
            assert!(is_shell(&theme.replace("{}", text)), "{text} in {theme}");
        }
    }
}

#[test]
fn a_post_with_content_of_any_kind_is_no_shell() {
    for theme in themes() {
        for text in [
            &format!("<p>Unscrew the base.</p>{MOUNT}"),
            &format!("{MOUNT}<noscript>{}</noscript>", "<p>Unscrew the base.</p>".repeat(60)),
            &format!("<p>Open from 9 to 5</p>{MOUNT}"),
            &format!("<form><label>Email</label><input name=email></form>{MOUNT}"),
            &format!("<iframe src=https://video.example/1></iframe>{MOUNT}"),
            &format!("<img src=comic.png>{MOUNT}"),
            "<div id=app><p>Unscrew the base.</p></div>",
            "<div id=map></div><script src=/map.js></script>",
            "<div id=video-player-root></div>",
            "<div id=app><p>本日休業</p></div>",
            "<lite-youtube videoid=1></lite-youtube>",
        ] {
            assert!(!is_shell(&theme.replace("{}", text)), "{text} in {theme}");
        }
    }
}

#[test]
fn a_listing_or_an_offer_beside_a_mount_point_is_no_shell() {
    let teaser =
        |n| format!("<article><h2><a href=/{n}>Post</a></h2><time>{n} May</time></article>");
    let story = "<p>The page builder put this paragraph outside of the theme's container.</p>";
    for main in [
        format!("{}{}{MOUNT}", teaser(1), teaser(2)),
        format!("<h1>Pro</h1><p>$20</p><div class=rte>{MOUNT}</div>"),
        format!("{}<div class=entry-content>{MOUNT}</div>", story.repeat(3)),
        format!("<h1>Ada</h1><div class=author-bio>Ada mends kettles.</div>{MOUNT}"),
    ] {
        assert!(!is_shell(&format!("<main>{main}</main>")), "{main}");
    }
}

#[test]
fn a_mount_point_that_the_server_filled_is_no_shell() {
    let replies =
        "<div class=comment><p>Vinegar takes the scale off in an hour.</p></div>".repeat(25);
    for main in [
        &format!("<div id=app><h1>How do I descale it?</h1>{replies}</div>"),
        &format!(
            "<div id=app><h1>How do I descale it?</h1>{replies}<div id=votes-root></div></div>"
        ),
        &format!("<div id=app><div class='post comments-open'><h1>Scale</h1>{replies}</div></div>"),
        "<section id=testing-your-app><h1>Testing your app</h1><a href=/a>Unit tests</a></section>",
        "<div id=app><h1>Contact</h1><p>Ring us</p><a href=tel:+441234>01234</a></div>",
        "<div id=app><article><h1>Shut today</h1><time>9 June</time><p>Back soon</p></article></div>",
    ] {
        assert!(!is_shell(&format!("<main>{main}</main>{SCRIPT}")), "{main}");
    }
}

fn post(cover: &str, text: &str) -> String {
    format!(
        "<main><h1>Kettles</h1><div class=entry-meta>9 June 2026</div>{cover}
        <div class=entry-content>{text}</div>{COMMENT_FORM}</main>{SCRIPT}"
    )
}

#[test]
fn a_text_that_is_only_the_sites_script_or_a_loader_is_a_shell() {
    for text in [
        "<script src=/post.js></script>",
        "<p><script src=https://shop.example/post.js></script></p>",
        "<div id=post-loader>Loading…</div>",
        "<div id=platform-app></div>",
        "<div id=blog-root></div><script src=/assets/4f2a.js></script>",
        "<div id=app><svg class=spinner></svg></div>",
    ] {
        assert!(is_shell(&post("", text)), "{text}");
    }
}

#[test]
fn a_drawing_an_embed_or_a_photo_is_no_shell() {
    for text in [
        "",
        "<div id=app><svg><circle r=9 /></svg></div>",
        "<div id=app><canvas></canvas></div>",
        "<script src=https://gist.example/1.js></script>",
        "<div id=tweet-root></div><script src=//social.example/1.js></script>",
        "<div id=tweet-loader>Loading…</div>",
        "<script src=/js/player.js></script>",
        "<script src=/app/js/asciinema.js></script>",
        "<div id=calculator></div><script src=/sums.js></script>",
        "<div id=contactform-root></div>",
    ] {
        assert!(!is_shell(&post("", text)), "{text}");
    }
    let photo = "<figure><img src=dawn.jpg></figure>";
    for text in ["<div id=likes-root></div>", "<script src=/likes.js></script>"] {
        assert!(!is_shell(&post(photo, text)), "{text}");
    }
    assert!(is_shell(&post(photo, MOUNT)));
}

#[test]
fn a_short_thread_beside_empty_widgets_is_no_shell() {
    let page = |comment: &str| {
        format!(
            "<main><h1>Noisy kettle?</h1><div id=score-app></div>
        <ul><li class=comment><p>{comment}</p></ul><div id=answer-root></div></main>{SCRIPT}"
        )
    };
    assert!(!is_shell(&page("Mine hums until I descale it.")));
    assert!(is_shell(&page("Loading the replies...")));
}

#[test]
fn a_download_or_a_plug_in_is_no_shell() {
    for text in [
        "<a href=/manual.pdf>Get the manual</a><div id=stars-root></div>",
        "<div id=episode-root></div><script src=/plugins/episode.js></script>",
    ] {
        let dated = post("", text);
        assert!(!is_shell(&dated), "{text}");
        assert!(
            !is_shell(&format!(
                "<main><h1>Kettles</h1><div class=entry-content>{text}</div></main>{SCRIPT}"
            )),
            "{text}"
        );
    }
}

#[test]
fn a_root_is_not_empty_in_a_post_with_media_of_its_own() {
    let has_empty_root = |text| html(post("", text)).page().expect("a page").has_empty_root;
    assert!(has_empty_root(MOUNT));
    assert!(!has_empty_root("<div id=app><svg><circle r=9 /></svg></div>"));
    assert!(!has_empty_root("<iframe src=/film></iframe><div id=app></div>"));
}
