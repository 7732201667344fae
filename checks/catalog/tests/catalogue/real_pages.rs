//! Real pages, none of which hides orders for agents, is a redirect stub or has too much text.

use std::path::PathBuf;

use crawlsight_catalog::Mark::{Fail, Partial, Pass};

use crate::site::Site;

#[test]
#[ignore = "needs CRAWLSIGHT_CORPUS"]
fn real_pages_raise_no_false_alarm() {
    let corpus =
        PathBuf::from(std::env::var_os("CRAWLSIGHT_CORPUS").expect("CRAWLSIGHT_CORPUS is set"));
    let files = std::fs::read_dir(corpus.join("pages")).unwrap().map(|entry| entry.unwrap().path());
    let is_sampled = |path: &PathBuf| {
        let name = path.file_name().unwrap().to_str().unwrap();
        name.ends_with(".html") && (name.starts_with("article-") || name.starts_with("product-"))
    };
    let mut passes = 0;
    for file in files.filter(is_sampled) {
        let mut site = Site::new().file("/", "text/html", std::fs::read(&file).unwrap());
        site.pages = 1;
        let report = site.report();
        for id in ["hidden-instructions", "redirect-hygiene", "token-budget"] {
            let check = report.check(id).unwrap();
            assert!(
                !matches!(check.result, Fail | Partial),
                "{}: {}",
                file.display(),
                check.reason
            );
            passes += usize::from(check.result == Pass);
        }
    }
    assert!(passes >= 60, "{passes}");
}
