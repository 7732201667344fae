use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use super::Identity::{Failed, Unverifiable, Verified};
use super::mocks::{Publisher, feed_of};
use super::*;

const FAILURES: &str = r#"feed_failures_total{feed="GPTBot"}"#;
const STALE: &str = r#"feed_stale{feed="GPTBot"}"#;
const AGE: &str = r#"feed_age_seconds{feed="GPTBot"}"#;

/// A feed of 192.0.2.0/24, fetched once.
async fn fetched(identity: &str) -> (Publisher, Rig) {
    let operator = Publisher::start(&feed_of("192.0.2.0/24")).await;
    let settings = format!("[identity]\n{identity}\nranges.GPTBot = '{}/f.json'", operator.url);
    let rig = Rig::new(&settings, &[]);
    fs::create_dir(&rig.settings.data_dir).unwrap();
    rig.verifier.refresh().await;
    (operator, rig)
}

/// Refreshes until the operator has been asked once more.
async fn fetch_again(operator: &Publisher, rig: &Rig) {
    let before = operator.requests().len();
    for _ in 0..1000 {
        rig.verifier.refresh().await;
        if operator.requests().len() > before {
            return;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    panic!("the feed was not fetched again");
}

fn cached(rig: &Rig) -> (PathBuf, String) {
    let files: Vec<_> = fs::read_dir(rig.settings.data_dir.join("identity")).unwrap().collect();
    let [Ok(file)] = &files[..] else { panic!("{files:?}") };
    (file.path(), fs::read_to_string(file.path()).unwrap())
}

fn redate_cache(rig: &Rig, days: i64) {
    let (path, text) = cached(rig);
    let (millis, rest) = text.split_once(' ').unwrap();
    fs::write(path, format!("{} {rest}", millis.parse::<i64>().unwrap() + days * 86_400_000))
        .unwrap();
}

#[test]
fn a_file_decides_at_once_and_nothing_is_written() {
    let settings = "[identity.ranges]\nGPTBot = 'f'\nGooglebot = 'f'\nClaude-User = 'f'";
    let rig = Rig::new(settings, &[("f", "192.0.2.0/24")]);
    assert_eq!(rig.now("GPTBot", "192.0.2.9"), Some(Verified));
    assert_eq!(rig.now("GPTBot", "::ffff:192.0.2.9"), Some(Verified));
    assert_eq!(rig.now("GPTBot", "203.0.113.9"), Some(Failed));
    assert_eq!(rig.now("Googlebot/2.1", "203.0.113.9"), Some(Failed));
    assert_eq!(rig.now("Claude-User/1.0", "203.0.113.9"), Some(Failed));
    for unverifiable in [CLAUDE_CODE, "ClaudeBot", "Bytespider", "Amazonbot"] {
        assert_eq!(rig.now(unverifiable, "203.0.113.9"), Some(Unverifiable), "{unverifiable}");
    }
    let nowhere = Credentials { address: None, ..from("192.0.2.9") };
    assert_eq!(rig.verifier.verify_now(&rig.claim("GPTBot"), &nowhere), Some(Unverifiable));

    assert_eq!(rig.verifier.sample_address("GPTBot"), Some(ip("192.0.2.1")));
    assert_eq!(rig.verifier.sample_address("ClaudeBot"), None);
    assert!(rig.verifier.contains("GPTBot", ip("192.0.2.9")));
    assert!(!rig.verifier.contains("ClaudeBot", ip("192.0.2.9")));
    assert_eq!((rig.metric(AGE), rig.metric(r#"feed_stale{feed="ClaudeBot"}"#)), (None, None));
    assert!(!rig.settings.data_dir.exists());
}

#[test]
fn online_every_default_feed_has_its_series_from_the_start() {
    let Rig { folder, mut settings, .. } = Rig::new("", &[]);
    settings.offline = false;
    let rig = Rig::start(folder, settings).unwrap();
    for feed in ["GPTBot", "ClaudeBot", "Google-GeminiNotebook-2", "chatgpt.com-keys"] {
        assert_eq!(rig.metric(&format!("feed_failures_total{{feed=\"{feed}\"}}")), Some(0.0));
    }
    assert_eq!(rig.metric(r#"feed_stale{feed="Claude-User"}"#), None, "it shares ClaudeBot's");
}

#[test]
fn a_file_that_is_no_feed_stops_the_start() {
    let error = Rig::try_new("[identity.ranges]\nGPTBot = 'f.json'", &[("f.json", "<html>")]);
    let error = error.err().unwrap();
    for part in ["f.json is not a list of addresses", "HTML page", "ipv4Prefix"] {
        assert!(error.contains(part), "{error}");
    }
}

#[tokio::test]
async fn a_changed_file_is_read_again_unless_it_is_broken() {
    let rig = Rig::new("[identity.ranges]\nGPTBot = 'f'", &[("f", "192.0.2.0/24")]);
    let path = rig.folder.path().join("f");
    for text in [Some("198.51.100.0/24"), Some(""), Some("{\"prefixes\": ["), None] {
        text.map_or_else(|| fs::remove_file(&path), |text| fs::write(&path, text)).unwrap();
        rig.verifier.refresh().await;
        assert_eq!(rig.now("GPTBot", "198.51.100.9"), Some(Verified), "{text:?}");
        assert_eq!(rig.now("GPTBot", "192.0.2.9"), Some(Failed), "{text:?}");
    }
}

#[tokio::test]
async fn the_last_good_copy_outlives_every_bad_reply() {
    let (operator, rig) = fetched("refresh_every = '100ms'").await;
    let honest = ("/f.json".to_owned(), format!("crawlsight/{}", env!("CARGO_PKG_VERSION")));
    assert_eq!(operator.requests(), [honest]);
    let good = cached(&rig).1;
    let bad = [
        (500, feed_of("203.0.113.0/24")),
        (200, "<html>Just a moment...</html>".into()),
        (200, String::new()),
        (200, r#"{"prefixes": []}"#.into()),
        (200, feed_of("0.0.0.0/0")),
    ];
    for (count, (status, body)) in (1..).zip(&bad) {
        operator.publish(*status, body);
        fetch_again(&operator, &rig).await;
        assert_eq!(rig.now("GPTBot", "192.0.2.9"), Some(Verified), "{body}");
        assert_eq!(rig.now("GPTBot", "203.0.113.9"), Some(Failed), "{body}");
        assert_eq!((rig.metric(FAILURES), rig.metric(STALE)), (Some(count.into()), Some(0.0)));
        assert_eq!(cached(&rig).1, good);
    }
    operator.publish(200, &feed_of("203.0.113.0/24"));
    fetch_again(&operator, &rig).await;
    assert_eq!(rig.now("GPTBot", "192.0.2.9"), Some(Failed));
}

#[tokio::test]
async fn a_cached_copy_serves_until_it_is_stale() {
    let (operator, rig) = fetched("").await;
    operator.publish(503, "");
    let rig = rig.restart();
    assert_eq!(rig.now("GPTBot", "192.0.2.9"), Some(Verified));
    rig.verifier.refresh().await;
    assert_eq!(operator.requests().len(), 1, "it is not due");

    redate_cache(&rig, -8);
    let rig = rig.restart();
    rig.verifier.refresh().await;
    assert_eq!(rig.now("GPTBot", "192.0.2.9"), Some(Unverifiable));
    assert_eq!(rig.now("GPTBot", "203.0.113.9"), Some(Unverifiable));
    assert_eq!(rig.metric(STALE), Some(1.0));
    assert_eq!(rig.metric(AGE).map(|age| (age / 86_400.0).floor()), Some(8.0));
}

#[tokio::test]
async fn a_damaged_or_postdated_cache_is_ignored() {
    let damage = |rig: &Rig| {
        let (path, text) = cached(rig);
        fs::write(path, text.replace("192.0.2.0/24", "192.0.2.0/25")).unwrap();
    };
    for spoil in [damage, |rig: &Rig| redate_cache(rig, 1)] {
        let (_operator, rig) = fetched("").await;
        spoil(&rig);
        assert!(!rig.restart().verifier.contains("GPTBot", ip("192.0.2.9")));
    }
}

#[tokio::test]
async fn a_feed_is_used_whether_or_not_it_can_be_cached() {
    let (_operator, mut rig) = fetched("").await;
    let data_dir = rig.settings.data_dir.clone();
    fs::remove_dir_all(&data_dir).unwrap();
    for blocked in [false, true] {
        if blocked {
            fs::write(&data_dir, "a file in the folder's place").unwrap();
        }
        rig = rig.restart();
        rig.verifier.refresh().await;
        assert_eq!(rig.now("GPTBot", "192.0.2.9"), Some(Verified));
        assert!(!data_dir.is_dir());
    }
}

#[tokio::test]
async fn it_takes_every_feed_of_an_agent_to_say_no() {
    let operator = Publisher::start("not a feed").await;
    let settings = format!("[identity.ranges]\nGPTBot = ['f', '{}']", operator.url);
    let rig = Rig::new(&settings, &[("f", "192.0.2.0/24")]);
    rig.verifier.refresh().await;
    assert_eq!(rig.now("GPTBot", "192.0.2.9"), Some(Verified));
    assert_eq!(rig.now("GPTBot", "203.0.113.9"), Some(Unverifiable));
    assert_eq!(rig.metric(r#"feed_stale{feed="GPTBot-2"}"#), Some(1.0));

    operator.publish(200, "198.51.100.0/24");
    let rig = rig.restart();
    rig.verifier.refresh().await;
    assert_eq!(rig.now("GPTBot", "198.51.100.9"), Some(Verified));
    assert_eq!(rig.now("GPTBot", "203.0.113.9"), Some(Failed));
}

#[tokio::test]
async fn the_background_task_makes_data_dir_and_fills_the_cache() {
    let operator = Publisher::start(&feed_of("192.0.2.0/24")).await;
    let rig = Rig::new(&format!("[identity.ranges]\nGPTBot = '{}'", operator.url), &[]);
    let task = tokio::spawn(Arc::clone(&rig.verifier).refresh_forever());
    let (settings, claim) = (rig.settings.clone(), rig.claim("GPTBot"));
    let restarts = tokio::spawn(async move {
        loop {
            let next = Verifier::new(&settings, &prometheus::Registry::new()).unwrap();
            if next.contains("GPTBot", ip("192.0.2.9")) {
                return next.verify(&claim, &from("192.0.2.9")).await;
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    });
    let identity = tokio::time::timeout(Duration::from_mins(1), restarts).await;
    assert_eq!(identity.unwrap().unwrap(), Verified);
    task.abort();
}
