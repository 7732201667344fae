use crawlsight_facts::Gap;
use crawlsight_facts::formats::sitemap::{Entry, MAX_ENTRIES, Sitemap};
use crawlsight_facts::outcome::file::Problem;

use crate::support::{cut, gzip, ok, reply, spellings};

const FIRST: &str = "<urlset><url><loc>https://a.example/1</loc></url>\n";

fn read(body: impl AsRef<[u8]>) -> Sitemap {
    Sitemap::read(&ok(body)).expect("a sitemap")
}

fn locs(sitemap: &Sitemap) -> Vec<&str> {
    sitemap.pages.iter().map(|entry| entry.loc.as_str()).collect()
}

#[test]
fn a_sitemap_reads_the_same_however_it_was_saved() {
    let xml = "\n <?xml version=\"1.0\" encoding=\"UTF-8\"?><!-- <feed> -->\n<UrlSet><URL>\
        <image:image><image:loc>https://a.example/i.png</image:loc></image:image><image:loc>x</image:loc>\
        <Loc>\n https://a.example/é?a=1&amp;b=&#50;\n</Loc><lastmod>2026-01-02</lastmod></URL>\
        <url><loc><![CDATA[https://a.example/?c&d]]></loc><lastmod/></url><url/></UrlSet>";
    let pages = vec![
        Entry { loc: "https://a.example/é?a=1&b=2".into(), lastmod: Some("2026-01-02".into()) },
        Entry { loc: "https://a.example/?c&d".into(), lastmod: None },
    ];
    let expected = Sitemap { pages, complete: true, ..Sitemap::default() };
    for bytes in spellings(xml) {
        assert_eq!(read(&bytes), expected);
        assert_eq!(read(gzip(&bytes)), expected);
    }
    let twice = reply(200, &[("content-encoding", "gzip")], gzip(gzip(xml)));
    assert_eq!(Sitemap::read(&twice), Ok(expected));
}

#[test]
fn an_index_lists_children() {
    let index = read(
        "<s:sitemapindex xmlns:s='x'><s:sitemap><s:loc>/a.xml</s:loc></s:sitemap></s:sitemapindex>",
    );
    assert_eq!((index.children, index.pages), (vec!["/a.xml".to_owned()], vec![]));
}

#[test]
fn feeds_and_lists_are_sitemaps() {
    for body in [
        "<rss><channel><link>https://a.example/</link><item><title>Access denied</title>\
         <link>https://a.example/1</link></item></channel></rss>",
        "<feed><link href='https://a.example/'/><entry><link rel='edit' href='/e'/>\
         <link href='https://a.example/1'/></entry></feed>",
        "\r\nhttps://a.example/1\r\n",
    ] {
        let sitemap = read(body);
        assert_eq!(locs(&sitemap), ["https://a.example/1"]);
        assert_eq!((sitemap.complete, sitemap.fault), (true, None));
    }
}

#[test]
fn a_fault_is_located_and_what_came_before_is_kept() {
    for (rest, pages, complete) in [
        ("<url><loc>https://a.example/2</url></urlset>", 1, false),
        ("<url><loc>https://a.exa", 1, false),
        ("<url><loc>https://a.example/?a&b=1</loc></url></urlset>", 2, true),
        ("<url><loc>https://a.example/?a&b;</loc></url></urlset>", 2, true),
    ] {
        let sitemap = read(format!("{FIRST}{rest}"));
        assert_eq!((sitemap.pages.len(), sitemap.complete), (pages, complete), "{rest}");
        assert!(sitemap.fault.unwrap().starts_with("line 2: "), "{rest}");
    }
    let warned = read(format!("<br />\n<b>Notice</b>: oops\n{FIRST}</urlset>"));
    assert!(warned.pages.len() == 1 && warned.fault.is_some());
}

#[test]
fn a_cut_capture_is_incomplete_and_no_fault() {
    for start in
        [format!("{FIRST}<url><loc>https://a.ex"), "https://a.example/1\nhttps://a.ex".into()]
    {
        let sitemap = Sitemap::read(&cut(start)).unwrap();
        assert_eq!(locs(&sitemap), ["https://a.example/1"]);
        assert_eq!((sitemap.complete, sitemap.fault), (false, None));
    }
    assert_eq!(Sitemap::read(&cut("<urlset><ur")), Err(Problem::Unknown(Gap::Cut)));
}

#[test]
fn entries_are_capped() {
    for (count, complete) in [(MAX_ENTRIES, true), (MAX_ENTRIES + 1, false)] {
        let xml = format!("<urlset>{}</urlset>", "<url><loc>/</loc></url>".repeat(count));
        for sitemap in [read(xml), read("http://a/\n".repeat(count))] {
            assert_eq!((sitemap.pages.len(), sitemap.complete), (MAX_ENTRIES, complete));
        }
    }
}

#[test]
fn declared_entities_are_never_expanded() {
    let sitemap =
        read("<!DOCTYPE urlset [<!ENTITY a 'aaaa'>]><urlset><url><loc>/&a;</loc></url></urlset>");
    assert_eq!(locs(&sitemap), ["/&a;"]);
}

#[test]
fn a_missing_file_a_broken_file_and_a_refusal_are_told_apart() {
    let problem = |status, body| Sitemap::read(&reply(status, &[], body)).unwrap_err();
    for (status, body) in [
        (404, ""),
        (410, ""),
        (200, "<!doctype html><p>Shop"),
        (200, "<div>Shop</div>"),
        (200, "Not Found"),
        (200, "{}"),
    ] {
        assert!(matches!(problem(status, body), Problem::Absent(_)), "{status} {body}");
    }
    for body in ["", "hello", "<?xml version='1.0'?><pages/>", "<urlset><url></urlset>"] {
        assert!(matches!(problem(200, body), Problem::Malformed(_)), "{body}");
    }
    for (status, body) in [
        (401, ""),
        (403, ""),
        (429, ""),
        (500, ""),
        (301, ""),
        (200, "<title>Access denied</title>"),
    ] {
        assert!(matches!(problem(status, body), Problem::Unknown(_)), "{status} {body}");
    }
}
