//! The structure of real llms.txt files and pages, against counts that were made another way.

use crawlsight_facts::formats::llms_txt::LlmsTxt;
use crawlsight_facts::formats::openapi::OpenApi;
use crawlsight_facts::outcome::file::Problem;
use crawlsight_facts::page::markdown::Document;

use crate::corpus::files;
use crate::support::{ok, reply};

/// Headings, code blocks, external scripts and hreflang links, as Python's `html.parser` finds them.
const PAGES: &[(&str, [usize; 4])] = &[
    ("article-bbc-1", [34, 0, 57, 2]),
    ("article-folha", [33, 0, 10, 0]),
    ("article-gitlab-blog", [12, 0, 16, 1]),
    ("article-hukumusume", [0, 0, 2, 0]),
    ("article-ietf-1", [0, 0, 0, 0]),
    ("article-lemonde-1", [11, 0, 4, 0]),
    ("article-lwn-1", [10, 0, 1, 0]),
    ("article-medium-1", [13, 0, 2, 0]),
    ("article-mozilla-1", [12, 0, 4, 85]),
    ("article-nytimes-3", [15, 0, 3, 1]),
    ("article-pixnet", [47, 0, 68, 0]),
    ("article-qq", [8, 0, 28, 0]),
    ("article-v8-blog", [11, 10, 3, 0]),
    ("article-wikipedia", [51, 0, 1, 0]),
    ("enc-8859_1_es", [11, 0, 0, 0]),
    ("enc-big5", [27, 0, 12, 0]),
    ("enc-broken-utf8-maescot", [14, 0, 8, 0]),
    ("enc-euc_jp", [42, 0, 24, 0]),
    ("enc-euc_kr", [15, 0, 9, 0]),
    ("enc-gb18030", [0, 0, 3, 0]),
    ("enc-gb2312-xinhua", [0, 0, 10, 0]),
    ("enc-shift_jis", [0, 0, 1, 0]),
    ("enc-utf8_bom", [42, 0, 7, 0]),
    ("enc-windows-1252-autopresse", [27, 0, 17, 0]),
    ("event-songkick", [8, 0, 4, 0]),
    ("product-argos-co-uk", [9, 0, 103, 0]),
    ("product-currys-ie", [13, 0, 20, 2]),
    ("product-ebay-com", [29, 0, 14, 0]),
    ("product-getit-co-il", [130, 0, 54, 0]),
    ("product-gomaji-com", [23, 0, 34, 0]),
    ("product-manchester-craigslist-org", [2, 0, 3, 0]),
    ("product-nay-sk", [27, 0, 9, 0]),
    ("product-otto-de", [13, 0, 30, 0]),
    ("product-smartprix-com", [8, 0, 10, 1]),
    ("product-strumentimusicali-net", [15, 0, 13, 0]),
    ("product-tmon-co-kr", [74, 0, 13, 0]),
    ("product-zara-com", [14, 0, 18, 2]),
    ("rdfa-assabah-arabic", [8, 0, 11, 0]),
    ("rdfa-fairkom", [34, 0, 1, 1]),
    ("spa-account-line-biz", [2, 0, 2, 0]),
    ("spa-acquisitiongateway-gov", [0, 0, 5, 0]),
    ("spa-ads-taboola-com", [0, 0, 2, 0]),
    ("spa-app-ausha-co", [0, 0, 3, 0]),
];

#[test]
#[ignore = "needs the corpus"]
fn real_llms_files_have_the_structure_that_their_lines_show() {
    let mut wrong = Vec::new();
    for (name, bytes) in files("llms-txt") {
        let text = String::from_utf8_lossy(&bytes);
        let (file, document) =
            (LlmsTxt::read(&ok(&bytes)).unwrap(), Document::read(&ok(&bytes)).unwrap());
        let mut in_code = false;
        let lines = text.lines().map(str::trim).filter(|line| {
            in_code ^= line.starts_with("```");
            !in_code
        });
        let lines: Vec<&str> = lines.collect();
        let is_bare = |line: &&&str| {
            let prose: String = line.split('`').step_by(2).collect();
            line.starts_with("- ") && prose.contains("https://") && !prose.contains("](")
        };
        let sections = lines.iter().filter(|line| line.starts_with("## ")).count();
        let expected = [sections, sections, lines.iter().filter(is_bare).count()];
        let headings = document.headings.iter().filter(|heading| heading.level == 2).count();
        let got = [file.sections.len(), headings, file.stray_links.len()];
        let links: usize = lines.iter().map(|line| line.matches("](http").count()).sum();
        if got != expected || file.open_fence.is_some() || file.links.len() < links {
            wrong.push(format!(
                "{name}: {got:?}, not {expected:?}; {} of {links} links; {:?} {:?}",
                file.links.len(),
                file.open_fence,
                file.stray_links.first()
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[ignore = "needs the corpus"]
fn real_pages_have_the_outline_that_another_parser_finds() {
    let (mut compared, mut wrong) = (0, Vec::new());
    for (name, bytes) in files("pages") {
        let Some(name) = name.strip_suffix(".html") else { continue };
        let reply = reply(200, &[("content-type", "text/html")], bytes);
        assert!(matches!(Document::read(&reply), Err(Problem::Absent(_))), "{name}");
        assert!(matches!(OpenApi::read(&reply), Err(Problem::Absent(_))), "{name}");
        let page = reply.page().unwrap();
        if page.has_empty_root != name.starts_with("spa-") {
            wrong.push(format!("{name}: has_empty_root is wrong"));
        }
        let Some((_, expected)) = PAGES.iter().find(|(known, _)| *known == name) else { continue };
        let translations = page.web_links.iter().filter(|link| link.hreflang.is_some()).count();
        let got =
            [page.headings.len(), page.code_blocks.len(), page.external_scripts, translations];
        if got != *expected {
            wrong.push(format!("{name}: {got:?}, not {expected:?}"));
        }
        compared += 1;
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert_eq!(compared, PAGES.len());
}
