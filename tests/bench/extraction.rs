//! Times page extraction against lol_html alone, on one core.
//!
//! `cargo bench -p crawlsight-facts --bench extraction -- FOLDER` reads the folder's `.html` files.

use std::hint::black_box;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use bytes::Bytes;
use crawlsight_facts::{Capture, Reply};
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue};
use lol_html::{HtmlRewriter, Settings, doc_text, element, end_tag};
use url::Url;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const ROUNDS: usize = 31;

/// Gives a number that depends on its work.
type Pass = fn(&Bytes, &Url) -> usize;

const PASSES: [(&str, Pass); 6] = [
    ("lol_html: text", text),
    ("lol_html: text, metadata, headings, links", text_and_links),
    ("lol_html: text, and every tag left unread", text_and_tags),
    ("crawlsight: the page, as parity reads it", |page, url| {
        reply(page, url).page().map_or(0, |page| page.links.len())
    }),
    ("crawlsight: and commerce, as live checks do", |page, url| {
        reply(page, url).commerce().map_or(0, |facts| facts.forms.len())
    }),
    ("crawlsight: and accessibility, as grades do", |page, url| {
        reply(page, url).accessibility().map_or(0, |facts| facts.controls.len())
    }),
];

fn main() -> ExitCode {
    let named = std::env::args().skip(1).find(|argument| !argument.starts_with("--"));
    let corpus = || Some(PathBuf::from(std::env::var_os("CRAWLSIGHT_CORPUS")?).join("pages"));
    let pages = named.map(PathBuf::from).or_else(corpus).map(read_pages).unwrap_or_default();
    let (false, Ok(url)) = (pages.is_empty(), Url::parse("https://shop.example/a/b")) else {
        eprintln!("Name a folder of .html files by its whole path, or set CRAWLSIGHT_CORPUS.");
        return ExitCode::from(2);
    };
    let megabytes = pages.iter().map(Bytes::len).sum::<usize>() as f64 / 1e6;
    let mut seconds = [0.0; PASSES.len()];
    for page in &pages {
        // The passes take turns, and each one's fastest counts, so that other programs matter little.
        let mut fastest = [f64::MAX; PASSES.len()];
        for nth in (0..PASSES.len()).cycle().take(ROUNDS * PASSES.len()) {
            let started = Instant::now();
            black_box(PASSES[nth].1(page, &url));
            fastest[nth] = fastest[nth].min(started.elapsed().as_secs_f64());
        }
        seconds.iter_mut().zip(fastest).for_each(|(total, page)| *total += page);
    }
    println!("{} pages, {megabytes:.1} MB, the fastest of {ROUNDS} rounds a page", pages.len());
    for ((name, _), total) in PASSES.iter().zip(seconds) {
        println!("{name:44}{:6.0} MB/s {:6.2} x", megabytes / total, total / seconds[0]);
    }
    ExitCode::SUCCESS
}

fn read_pages(folder: PathBuf) -> Vec<Bytes> {
    let paths = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.path());
    let pages = paths.filter(|path| path.extension().is_some_and(|end| end == "html"));
    pages.filter_map(|path| std::fs::read(path).ok()).map(Bytes::from).collect()
}

fn reply(page: &Bytes, url: &Url) -> Reply {
    let html = HeaderValue::from_static("text/html; charset=utf-8");
    let headers = HeaderMap::from_iter([(CONTENT_TYPE, html)]);
    Reply::new(url.clone(), 200, headers, Capture::whole(page.clone()))
}

fn text(page: &Bytes, _: &Url) -> usize {
    with_text(page, Settings::new())
}

fn text_and_links(page: &Bytes, _: &Url) -> usize {
    let mut values = Vec::new();
    let handler = element!("meta, link, a, h1, h2, h3, h4, h5, h6", |element| {
        values.extend(element.get_attribute("href").or_else(|| element.get_attribute("content")));
        Ok(())
    });
    with_text(page, Settings::new().append_element_content_handler(handler)) + values.len()
}

fn text_and_tags(page: &Bytes, _: &Url) -> usize {
    let handler = element!("*", |element| match element.can_have_content() {
        true => element.on_end_tag(end_tag!(|_| Ok(()))),
        false => Ok(()),
    });
    with_text(page, Settings::new().append_element_content_handler(handler))
}

fn with_text(page: &Bytes, settings: Settings) -> usize {
    let text = std::rc::Rc::new(std::cell::RefCell::new(String::new()));
    let kept = text.clone();
    let settings =
        settings.with_strict(false).append_document_content_handler(doc_text!(move |chunk| {
            kept.borrow_mut().push_str(chunk.as_str());
            Ok(())
        }));
    let mut tokenizer = HtmlRewriter::new(settings, |_: &[u8]| {});
    tokenizer.write(page).and_then(|()| tokenizer.end()).map_or(0, |()| text.borrow().len())
}
