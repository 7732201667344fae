use crawlsight_facts::page::Format;
use crawlsight_facts::{Capture, Gap, Page};
use serde_json::json;

use crate::support::{HTML, SHOP, html, reply, reply_of, typed};

fn page(markup: &str) -> Page {
    html(markup).page().expect("a page").clone()
}

fn links(page: &Page) -> Vec<(&str, &str, bool)> {
    page.links.iter().map(|link| (link.url.as_str(), link.text.as_str(), link.nofollow)).collect()
}

#[test]
fn careless_markup_reads_like_clean_markup() {
    let page = page(
        "<HTML LANG=de><TITLE>\n Tee &amp; <b>Kaffee</TITLE><BODY><P>eins<P>zwei\
         <META NAME=Description CONTENT='Hei&szlig;'><Meta Property=OG:Title Content=Tee>\
         <meta property=og:title content=later><LINK REL='Alternate CANONICAL' HREF=tee#top>\
         <BASE HREF=/de/><base href=/other/><title>later</title>",
    );
    assert_eq!(page.lang.as_deref(), Some("de"));
    assert_eq!(page.title.as_deref(), Some("Tee & <b>Kaffee"));
    assert_eq!(page.description.as_deref(), Some("Heiß"));
    assert_eq!(page.meta("DESCRIPTION"), Some("Heiß"));
    assert_eq!(page.open_graph["og:title"], "Tee");
    assert_eq!(page.canonical.as_ref().unwrap().as_str(), "https://shop.example/de/tee");
    assert_eq!(page.words(), 2);
}

#[test]
fn links_are_absolute_and_end_where_a_browser_ends_them() {
    let page = page(
        "<ul><li><a href='a?x=1&amp;y=2&copy=3#part' rel='ugc NoFollow'>One <b>more</b>\
         <li><a href=//cdn.example/b>Two</ul>after <a href=mailto:a@shop.example>mail</a>\
         <a href='javascript:go()'>go</a><a name=top>top</a>",
    );
    let first = ("https://shop.example/shop/a?x=1&y=2&copy=3", "One more", true);
    assert_eq!(links(&page), [first, ("https://cdn.example/b", "Two", false)]);
}

#[test]
fn what_no_reader_sees_is_not_read() {
    let page = page(
        "<svg><title>Icon</title><style/></svg><title>Real</title><!-- <a href=/a>a</a> -->\
         <template><p>one <a href=/b>two</a><meta name=description content=x></template>\
         <script>let a = '<a href=/c>three</a>'</script><style>p {}</style><iframe>x</iframe>four",
    );
    assert_eq!(page.title.as_deref(), Some("Real"));
    assert_eq!((page.words(), page.links.len(), page.description), (1, 0, None));
}

#[test]
fn noscript_and_declared_shadow_roots_are_read_as_markup() {
    let page = page(
        "<noscript><p>one <a href=/plain>two</a></p></noscript>\
         <template shadowrootmode=open><p>three</p></template>",
    );
    assert_eq!(links(&page), [("https://shop.example/plain", "two", false)]);
    assert_eq!(page.words(), 3);
}

#[test]
fn json_ld_is_read_through_wrappers_and_raw_line_breaks() {
    for script in [
        "{\"a\": \"x\\ny\"}",
        "{\"a\": \"x\ny\"};",
        "//<![CDATA[\n{\"a\": \"x\\ny\"}\n//]]>",
        "/* <![CDATA[ */ {\"a\": \"x\\ny\"} /* ]]> */",
        "<!--\n{\"a\": \"x\\ny\"}\n-->",
    ] {
        let page = page(&format!("<script type='Application/LD+JSON; x=y'>{script}</script>"));
        assert_eq!(page.json_ld, [Ok(json!({"a": "x\ny"}))], "{script}");
    }
    let script = |text| format!("<script type=application/ld+json>{text}</script>");
    let page = page(&["{oops", "", "[1]"].map(script).concat());
    assert_eq!(page.json_ld.iter().map(Result::is_ok).collect::<Vec<_>>(), [false, false, true]);
}

#[test]
fn words_are_counted_in_scripts_without_spaces() {
    assert_eq!(page("<p>It's a well-known <b>f</b>act — really</p><p>yes").words(), 6);
    assert_eq!(page("<p>今日は良い天気。Rust</p>").words(), 5);
}

#[test]
fn other_charsets_are_decoded() {
    let (bytes, ..) = encoding_rs::SHIFT_JIS.encode("<meta charset=shift_jis><title>日本</title>");
    let utf16: Vec<u8> =
        "\u{feff}<title>日本</title>".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for body in [bytes.into_owned(), utf16] {
        assert_eq!(typed("text/html", body).page().unwrap().title.as_deref(), Some("日本"));
    }
}

#[test]
fn markdown_and_text_are_pages() {
    let markdown = "---\ndescription: \"Hot\"\n---\n# The *kettles*\n\nSee [our range](/range#a).";
    let link = ("link", "</a>; rel=next, </kettles>; rel=\"canonical\"");
    let reply = reply(200, &[("content-type", "text/markdown"), link], markdown);
    let page = reply.page().unwrap();
    assert_eq!((page.format, page.words()), (Format::Markdown, 5));
    assert_eq!(page.title.as_deref(), Some("The kettles"));
    assert_eq!(page.description.as_deref(), Some("Hot"));
    assert_eq!(page.canonical.as_ref().unwrap().path(), "/kettles");
    assert_eq!(links(page), [("https://shop.example/range", "our range", false)]);

    let reply = typed("text/plain", "one two\nthree");
    let page = reply.page().unwrap();
    assert_eq!((page.format, page.words()), (Format::Text, 3));
}

#[test]
fn a_missing_or_default_label_is_sniffed() {
    assert_eq!(reply(200, &[], SHOP).page().unwrap().format, Format::Html);
    assert_eq!(html("# Kettles\n\nThey boil.").page().unwrap().format, Format::Markdown);
}

#[test]
fn what_is_no_whole_page_gives_its_gap() {
    let cut = reply_of(200, &[HTML], Capture::partial(SHOP, Gap::Cut));
    assert_eq!(cut.page(), Err(Gap::Cut));
    assert_eq!(reply(304, &[HTML], "").page(), Err(Gap::NoBody));
    for reply in [typed("image/png", "x"), typed("application/json", "{}"), reply(200, &[], "{}")] {
        assert!(matches!(reply.page(), Err(Gap::NotAPage(_))));
    }
    let binary: Vec<u8> = (0..=255).collect();
    for reply in
        [html(b"\x1f\x8b\x08abc"), html(binary), html("%PDF-1.7"), typed("text/plain", SHOP)]
    {
        assert!(matches!(reply.page(), Err(Gap::Mislabelled(_))));
    }
}

#[test]
fn the_digest_is_of_the_decoded_body() {
    let packed = zstd::encode_all(SHOP.as_bytes(), 1).unwrap();
    assert_eq!(reply(200, &[("content-encoding", "zstd")], packed).digest(), html(SHOP).digest());
    assert_ne!(html("a").digest(), html("b").digest());
}

#[test]
fn paywalls_are_declared_in_three_ways() {
    let json_ld = |value: &str| {
        format!(
            "<script type=application/ld+json>{{\"hasPart\": [{{\"isAccessibleForFree\": {value}}}]}}</script>"
        )
    };
    assert!(page(&json_ld("false")).declares_paywall());
    assert!(page(&json_ld("\"False\"")).declares_paywall());
    assert!(page("<meta itemprop=isAccessibleForFree content=false>").declares_paywall());
    assert!(page("<meta property=article:content_tier content=locked>").declares_paywall());
    assert!(!page(&json_ld("true")).declares_paywall());
    assert!(!page("<p>Subscribe to get past the paywall.").declares_paywall());
}

#[test]
fn deep_nesting_loses_no_text() {
    let page = page(&format!("{}deep{}", "<div><b>".repeat(50_000), "<i>x</i> ".repeat(50_000)));
    assert_eq!(page.words(), 50_000);
}
