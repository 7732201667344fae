//! Real files and Google's robots.txt test suite, from the folder that `CRAWLSIGHT_CORPUS` names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crawlsight_facts::formats::llms_txt::LlmsTxt;
use crawlsight_facts::formats::robots::{Robots, RobotsFile};
use crawlsight_facts::formats::sitemap::Sitemap;
use crawlsight_facts::outcome::{self, Outcome};

use crate::support::{ok, reply};

/// Standard cases in which Google's parser departs from RFC 9309: name and reason.
const DEPARTURES: &[(&str, &str)] = &[
    ("correctness/non-ascii-paths/2.2", UNESCAPED),
    ("correctness/non-ascii-paths/3.2", UNESCAPED),
    (
        "correctness/non-ascii-paths/4.1",
        "the RFC decodes escapes of unreserved characters; Google does not",
    ),
    ("stress/327748/1.6", OWN_PATH),
    ("stress/369883/1.6", OWN_PATH),
    ("stress/369883/1.7", DIGIT),
    ("stress/369883/1.8", DIGIT),
    ("stress/369883/1.9", DIGIT),
    ("stress/369883/1.10", DIGIT),
    ("stress/860237/1.10", OWN_PATH),
];
const UNESCAPED: &str = "the RFC escapes non-ASCII octets in the URL too; Google only in the rule";
const OWN_PATH: &str = "the RFC always allows /robots.txt; Google applies the rules to it";
const DIGIT: &str = "Google cuts the token AB42bot at its first digit and reads AB";

fn folder(name: &str) -> PathBuf {
    Path::new(&std::env::var_os("CRAWLSIGHT_CORPUS").expect("CRAWLSIGHT_CORPUS is set")).join(name)
}

fn read(path: &Path) -> Vec<u8> {
    std::fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

pub fn files(name: &str) -> Vec<(String, Vec<u8>)> {
    let entries = std::fs::read_dir(folder(name)).expect("the folder exists").flatten();
    let files: Vec<_> = entries
        .map(|entry| (entry.file_name().to_string_lossy().into_owned(), read(&entry.path())))
        .filter(|(name, _)| name != "SOURCES.md" && !name.ends_with(".tsv"))
        .collect();
    assert!(files.len() > 10, "{name} holds only {} files", files.len());
    files
}

fn unbase64(text: &str) -> Vec<u8> {
    let alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let sextets: Vec<usize> = text.chars().filter_map(|digit| alphabet.find(digit)).collect();
    let bytes = |group: &[usize]| {
        let bits = group.iter().fold(0, |bits, sextet| bits << 6 | *sextet as u32);
        (bits << (6 * (4 - group.len()))).to_be_bytes()[1..group.len()].to_vec()
    };
    sextets.chunks(4).flat_map(bytes).collect()
}

#[test]
#[ignore = "needs the corpus"]
fn googles_standard_cases_agree_but_for_the_listed_departures() {
    let cases = String::from_utf8(read(&folder("robots-spec/cases.jsonl"))).unwrap();
    let (mut standard, mut disagreeing) = (0, BTreeSet::new());
    for line in cases.lines() {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        let field = |name: &str| case[name].as_str().unwrap();
        if field("kind") != "standard" {
            continue;
        }
        standard += 1;
        let path = field("url").splitn(4, '/').nth(3).unwrap_or_default();
        let path = format!("/{path}");
        let verdict =
            Robots::parse(&unbase64(field("robots_b64"))).verdict(field("user_agent"), &path);
        if verdict.allowed != (field("expected") == "allowed") {
            println!("{} {} {path}: {verdict:?}", field("name"), field("user_agent"));
            disagreeing.insert(field("name").to_owned());
        }
    }
    assert_eq!(standard, 378);
    assert_eq!(disagreeing, DEPARTURES.iter().map(|case| case.0.to_owned()).collect());
}

#[test]
#[ignore = "needs the corpus"]
fn real_robots_files_are_rules_and_survive_storage() {
    for (name, bytes) in files("robots-real") {
        let served = reply(200, &[("content-type", "text/html")], &bytes);
        assert_eq!(outcome::read(&served).outcome, Outcome::Served, "{name}");
        let robots = match RobotsFile::read(&served) {
            RobotsFile::NotRobots { .. } if name.starts_with("odd-html") => continue,
            RobotsFile::Rules(robots) if !name.starts_with("odd-html") => robots,
            other => panic!("{name}: {other:?}"),
        };
        assert_ne!(robots.rules_digest(), Robots::default().rules_digest(), "{name}");
        let stored = Robots::parse(robots.source().as_bytes());
        assert_eq!(stored.rules_digest(), robots.rules_digest(), "{name}");
        assert_eq!(stored.verdict("GPTBot", "/"), robots.verdict("GPTBot", "/"), "{name}");
        let names_gptbot = robots.source().to_lowercase().lines().any(|line| {
            line.starts_with("user-agent") && line.split('#').next().unwrap().contains("gptbot")
        });
        assert_eq!(robots.names("GPTBot"), names_gptbot, "{name}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn real_robots_files_give_their_evident_verdicts() {
    for (name, token, path, allowed) in [
        ("nytimes.com.txt", "GPTBot", "/", false),
        ("wikipedia.org.txt", "GPTBot", "/wiki/Rust", true),
        ("odd-utf16-store.usps.com.txt", "GPTBot", "/store/ajax/cart", false),
        ("odd-cr-only-cdbaby.com.txt", "GPTBot", "/Cart/1", false),
        ("odd-cr-only-cdbaby.com.txt", "GPTBot", "/", true),
        ("odd-nbsp-www.wsop.com.txt", "MJ12bot", "/download/", true),
        ("odd-nbsp-www.wsop.com.txt", "GPTBot", "/download/", false),
    ] {
        let robots = Robots::parse(&read(&folder("robots-real").join(name)));
        assert_eq!(robots.verdict(token, path).allowed, allowed, "{name} {token} {path}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn block_pages_are_recognised_at_any_status_and_the_traps_are_not() {
    let labels = String::from_utf8(read(&folder("challenges/labels.tsv"))).unwrap();
    let mut wrong = Vec::new();
    for row in labels.lines().skip(1) {
        let [name, class, vendor, ..] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("a short row: {row}")
        };
        let body = read(&folder("challenges").join(name));
        for status in [200, 202, 403, 404, 503] {
            let expected = match class {
                "challenge" => Outcome::Challenged,
                "block" => Outcome::Blocked,
                "rate-limit" => Outcome::RateLimited,
                _ => Outcome::of_status(status),
            };
            let reading = outcome::read(&reply(status, &[], &body));
            let vendor_fits = match vendor {
                _ if name.starts_with("not-") => reading.sign.is_none(),
                "generic" => reading.vendor.is_none(),
                "other" => true,
                vendor => reading.vendor == Some(vendor),
            };
            if reading.outcome != expected || !vendor_fits {
                wrong.push(format!("{name} at {status}: {reading:?}"));
            }
        }
    }
    assert!(labels.lines().count() > 30);
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
#[ignore = "needs the corpus"]
fn real_pages_are_served_whole_and_cut() {
    for (name, bytes) in files("pages") {
        assert_eq!(outcome::read(&ok(&bytes)).outcome, Outcome::Served, "{name}");
        for length in [512, 2048, 8192, 32_768] {
            let start = crate::support::cut(&bytes[..bytes.len().min(length)]);
            assert_eq!(outcome::read(&start).outcome, Outcome::Served, "{name} cut at {length}");
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn real_pages_are_no_well_known_file() {
    use crawlsight_facts::outcome::file::Problem::Absent;
    for (name, bytes) in files("pages") {
        let page = ok(bytes);
        assert!(matches!(LlmsTxt::read(&page), Err(Absent(_))), "{name}");
        assert!(matches!(Sitemap::read(&page), Err(Absent(_))), "{name}");
        assert!(matches!(RobotsFile::read(&page), RobotsFile::NotRobots { .. }), "{name}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn real_sitemaps_are_read_in_full() {
    for (name, bytes) in files("sitemaps") {
        let sitemap =
            Sitemap::read(&ok(&bytes)).unwrap_or_else(|problem| panic!("{name}: {problem}"));
        assert_eq!((sitemap.complete, &sitemap.fault), (true, &None), "{name}");
        let entries = sitemap.pages.len() + sitemap.children.len();
        match String::from_utf8(bytes) {
            Ok(xml) => assert_eq!(entries, xml.matches("<loc>").count(), "{name}"),
            Err(_) => assert!(entries > 0, "{name}"),
        }
        assert!(sitemap.pages.is_empty() || !name.contains("index"), "{name}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn real_llms_files_are_read() {
    for (name, bytes) in files("llms-txt") {
        let file = LlmsTxt::read(&ok(&bytes)).unwrap_or_else(|problem| panic!("{name}: {problem}"));
        let text = String::from_utf8_lossy(&bytes).replace('\u{feff}', "");
        assert!(file.title.is_some() || !text.starts_with("# "), "{name}");
        assert!(!file.links.is_empty() || !text.contains("](http"), "{name}");
        assert_eq!(file.bytes, bytes.len());
    }
}
