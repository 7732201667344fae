use crawlsight_facts::Gap;
use crawlsight_facts::formats::llms_txt::LlmsTxt;
use crawlsight_facts::outcome::file::Problem;

use crate::support::{cut, gzip, ok, reply, served_spellings};

const FILE: &str = "> Full text: llms-full.txt\n\n# The *Café*\n\n> Coffee,\n> roasted here.\n\n\
    ## Docs\n\n- [The `menu`](menu.md): prices\n- [Mail](mailto:a@shop.example) <a@shop.example>\n\n\
    ```\n# no title\n[no link](/x)\n```\n\n## Optional\n\n- [Blog](https://blog.example/)\n";

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    for bytes in served_spellings(FILE) {
        let file = LlmsTxt::read(&reply(200, &[("content-type", "text/html")], &bytes)).unwrap();
        assert_eq!(file.title.as_deref(), Some("The Café"));
        assert_eq!(file.summary.as_deref(), Some("Coffee, roasted here."));
        assert_eq!(file.sections, ["Docs", "Optional"]);
        let links: Vec<_> =
            file.links.iter().map(|link| (&*link.text, link.url.as_str())).collect();
        assert_eq!(
            links,
            [("The menu", "https://shop.example/a/menu.md"), ("Blog", "https://blog.example/")]
        );
        assert_eq!(file.bytes, bytes.len());
    }
}

#[test]
fn unusual_files_are_still_files() {
    for (body, title) in [
        ("---\nname: x\n---\n# Shop", Some("Shop")),
        ("<SYSTEM>All the docs</SYSTEM>\n\n# Shop", Some("Shop")),
        ("<div align=center>\n\n# Shop\n\n</div>", Some("Shop")),
        ("# 404 Media\n\n> News.", Some("404 Media")),
        (
            "# Shop\n\nAI crawlers are not allowed to train on this.\n\n- [Terms](/terms)",
            Some("Shop"),
        ),
        ("We sell coffee.", None),
    ] {
        assert_eq!(LlmsTxt::read(&ok(body)).unwrap().title.as_deref(), title);
    }
}

#[test]
fn a_catch_all_is_absent_whatever_its_media_type() {
    for body in [
        "\u{feff}\n<!-- built --><!DOCTYPE HTML>\n\n# Shop",
        "<div id=\"root\"></div><script src=a.js></script>",
        "<my-app></my-app>",
        "Notice: oops in index.php\n<!doctype html><html><h1>Shop</h1></html>",
        "{\"error\":\"not found\"}",
        "Not found",
        "404",
        "404 page not found\n",
        "Cannot GET /llms.txt",
        "The requested URL was not found on this server.",
        "# Page not found\n\nTry [the docs](/docs).",
    ] {
        let read = LlmsTxt::read(&reply(200, &[("content-type", "text/plain")], body));
        assert!(matches!(read, Err(Problem::Absent(_))), "{body}: {read:?}");
    }
}

#[test]
fn an_empty_or_binary_file_is_malformed() {
    for body in [b" \n".to_vec(), gzip(FILE)] {
        assert!(matches!(LlmsTxt::read(&ok(body)), Err(Problem::Malformed(_))));
    }
}

#[test]
fn a_refusal_or_a_cut_file_is_unknown() {
    assert_eq!(LlmsTxt::read(&cut(FILE)), Err(Problem::Unknown(Gap::Cut)));
    for refusal in [
        reply(403, &[], FILE),
        ok("AI crawlers are not allowed."),
        reply(302, &[("location", "/login")], ""),
    ] {
        assert!(matches!(LlmsTxt::read(&refusal), Err(Problem::Unknown(Gap::Withheld(_)))));
    }
}

#[test]
fn urls_that_are_not_written_as_links_are_stray() {
    for (line, is_stray) in [
        ("- Menu: https://shop.example/menu", true),
        ("- <https://shop.example/menu>", true),
        ("- [Menu] (https://shop.example/menu)", true),
        ("[Menu](/our menu.md)", true),
        ("- [Menu](https://shop.example/menu", true),
        ("- [Menu]()", true),
        ("- **Menu**: [all](/menu), once at https://old.example", false),
        ("- Call `https://api.shop.example` with a[0](x)", false),
        ("We live at https://shop.example", false),
        ("```\n- [Menu] (https://shop.example/menu)\n```", false),
    ] {
        let file = LlmsTxt::read(&ok(format!("# Shop\n\n{line}\n"))).unwrap();
        assert_eq!(file.stray_links, Vec::from_iter(is_stray.then_some(line)));
    }
    let nested = LlmsTxt::read(&ok("- https://shop.example/a\n  - https://shop.example/a/b"));
    assert_eq!(nested.unwrap().stray_links.len(), 2);
}

#[test]
fn a_fence_is_open_until_one_as_long_closes_it() {
    for (code, open) in [
        ("```sh\nls", Some("```sh")),
        ("````\n```\n", Some("````")),
        ("~~~\n```", Some("~~~")),
        ("```", Some("```")),
        ("```\n````", None),
        ("- Item\n  ```\n  ls\n  ```", None),
        ("> ```\n> ls\n> ```", None),
    ] {
        let file = LlmsTxt::read(&ok(format!("# Shop\n\n{code}"))).unwrap();
        assert_eq!(file.open_fence.as_deref(), open, "{code}");
    }
}
