//! `crawlsight logs`

use std::io::Write;
use std::process::{Command, Stdio};

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{caddy, combined, logpush};
use crate::harness::{GPTBOT, IMPOSTOR, MISTRAL, Origin, PERSON, Ran, Setup, Visitor, reply, run};

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> String {
        let path = self.0.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        path.to_str().unwrap().to_owned()
    }

    fn settings(&self, origin: &Origin) -> String {
        self.write("gptbot.json", r#"{"prefixes": [{"ipv4Prefix": "203.0.113.0/28"}]}"#);
        self.write("settings.toml", Setup::site("hosts = [\"shop.example\"]").text(&origin.url()))
    }

    async fn run(&self, log: impl AsRef<[u8]>, flags: &[&str]) -> Ran {
        run(&[&["logs", &self.write("access.log", log), "--offline"], flags].concat()).await
    }

    async fn json(&self, log: impl AsRef<[u8]>, flags: &[&str]) -> Value {
        let ran = self.run(log, &[&["--format", "json"], flags].concat()).await;
        assert_eq!(ran.status, 0, "{}", ran.stderr);
        serde_json::from_str(&ran.stdout).unwrap()
    }
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[tokio::test]
async fn the_report_gives_identities_outcomes_violations_and_blocks() {
    let (folder, origin) = (Folder::new(), Origin::healthy().await);
    let log = [
        "not a line\n".to_owned(),
        combined(GPTBOT, "/", 200).replace("10/Oct", "09/Oct"),
        combined(GPTBOT, "/private/a?key=s3cret", 200),
        combined(GPTBOT, "/pricing?key=s3cret", 403),
        combined(GPTBOT, "/pricing?key=it's-s3cret", 444),
        combined(GPTBOT, "/slow", 499),
        combined(GPTBOT, "/private/elsewhere", 200).replace("GET /", "GET http://other.example/"),
        combined(IMPOSTOR, "/private/b", 403).repeat(3),
        combined(PERSON, "/private/c", 403),
    ];
    let report = folder.json(log.concat(), &["--config", &folder.settings(&origin)]).await;

    assert_eq!(
        report["lines"],
        json!({"total": 11, "agent": 9, "other": 1, "skipped": 0, "bad": 1})
    );
    assert_eq!(report["bad_lines"][0]["number"], 1);
    let gptbot = &report["agents"][0];
    assert_eq!(gptbot["identities"], json!({"verified": 6, "failed": 3, "unverifiable": 0}));
    let outcomes = &gptbot["by_identity"][0]["outcomes"];
    assert_eq!([&outcomes["served"], &outcomes["blocked"], &outcomes["abandoned"]], [3, 2, 1]);
    assert_eq!(
        [&gptbot["first_seen"], &gptbot["last_seen"]],
        ["2020-10-09T13:55:36Z", "2020-10-10T13:55:36Z"]
    );
    assert_eq!(
        report["robots"]["violations"]["top"],
        json!([{"agent": "GPTBot", "path": "/private/a?key=…", "identity": "verified", "line": 2,
                "rule": "Disallow: /private", "requests": 1}])
    );
    let blocked = &report["blocked"]["top"];
    assert_eq!([&blocked[0]["path"], &blocked[1]["path"]], ["/pricing?key=…", "/private/b"]);
    assert_eq!([&blocked[0]["requests"], &blocked[1]["requests"]], [2, 3]);
    assert!(!report.to_string().contains("s3cret"));
    assert!(!folder.0.path().join("data").exists());
}

#[tokio::test]
async fn a_forwarded_address_is_believed_only_from_a_trusted_proxy() {
    let (folder, origin) = (Folder::new(), Origin::healthy().await);
    let through = |address, forwarded: &str| {
        combined(Visitor { address, ..GPTBOT }, "/", 200)
            .replace('\n', &format!(" \"{forwarded}\"\n"))
    };
    let log = [
        through("127.0.0.1", "192.0.2.1, 203.0.113.7"),
        through("127.0.0.1", "203.0.113.7, 192.0.2.1"),
        through("192.0.2.1", "203.0.113.7"),
        through("127.0.0.1", "-"),
    ];
    let report = folder.json(log.concat(), &["--config", &folder.settings(&origin)]).await;
    assert_eq!(
        report["agents"][0]["identities"],
        json!({"verified": 1, "failed": 2, "unverifiable": 1})
    );
}

#[tokio::test]
async fn violations_are_unmeasured_without_a_readable_robots_file() {
    let (folder, origin) = (Folder::new(), Origin::with(|_| Some(reply(503, &[], "down"))).await);
    let (log, settings) = (combined(GPTBOT, "/cart", 200), folder.settings(&origin));
    for (flags, cause) in [(vec![], "no robots.txt"), (vec!["--config", &settings], "answers 503")]
    {
        let robots = folder.json(&log, &flags).await["robots"].take();
        assert_eq!(robots["result"], "unmeasured");
        let reason = robots["reason"].as_str().unwrap();
        assert!(reason.contains(cause) && reason.contains("--robots"), "{reason}");
    }
    let file = folder.write("robots.txt", "User-agent: *\nDisallow: /cart\n");
    let heedless = combined(Visitor { user_agent: "Bytespider", ..PERSON }, "/cart", 200);
    let report = folder.json(log + &heedless, &["--config", &settings, "--robots", &file]).await;
    assert_eq!(
        (&report["lines"]["agent"], &report["robots"]["violations"]["requests"]),
        (&json!(2), &json!(1))
    );
}

#[tokio::test]
async fn headers_in_a_log_reveal_markdown_clients() {
    let headers = r#""headers":{"Accept":["text/markdown"],"#;
    let log = caddy(PERSON, "/", 200).replace("\"headers\":{", headers);
    assert_eq!(Folder::new().json(log, &[]).await["agents"][0]["agent"], "markdown-client");
}

#[test]
fn standard_input_may_be_gzip_of_several_members_and_formats() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_crawlsight"));
    command.args(["logs", "-", "--offline", "--format", "json"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let members = [gzip(&caddy(MISTRAL, "/", 200)), gzip(&logpush(MISTRAL, "/", 403, 0))];
    child.stdin.take().unwrap().write_all(&members.concat()).unwrap();
    let report: Value = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(report["formats"], json!(["caddy", "cloudflare"]));
    assert_eq!(report["agents"][0]["requests"], 2);
}

#[tokio::test]
async fn a_cut_gzip_gives_what_was_read_and_says_so() {
    let whole =
        gzip(&(0..5000).map(|nth| combined(GPTBOT, &format!("/{nth}"), 200)).collect::<String>());
    let ran = Folder::new().run(&whole[..whole.len() / 2], &["--format", "json"]).await;
    let report: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!((ran.status, &report["lines"]["bad"]), (3, &json!(0)));
    assert!((1000..4000).contains(&report["lines"]["agent"].as_u64().unwrap()));
    assert!(ran.stderr.contains("cut short") && report["cut"].is_string());
}

#[tokio::test]
async fn what_is_no_log_is_an_error_and_an_empty_log_is_not() {
    let folder = Folder::new();
    let unknown = folder.run("date,path\n2026-01-01,/\n", &[]).await;
    assert_eq!((unknown.status, &*unknown.stdout), (2, ""));
    for name in ["nginx", "Apache", "Caddy", "Cloudflare", "CloudFront", "Line 1"] {
        assert!(unknown.stderr.contains(name), "{}", unknown.stderr);
    }
    let missing = run(&["logs", "no-such.log", "--offline"]).await;
    assert!(missing.status == 2 && missing.stderr.contains("no-such.log: No such file"));
    assert_eq!(folder.json("", &[]).await["agents"], json!([]));
}

#[tokio::test]
async fn text_from_a_log_cannot_command_the_terminal() {
    let log = combined(GPTBOT, "/\\x1b[2J\u{202e}", 403) + &"\u{1b}]0;x\u{7}\n".repeat(9);
    let text = Folder::new().run(log, &[]).await.stdout;
    assert!(text.contains("/%1B[2J%E2%80%AE") && text.contains("Bad lines: 9"), "{text}");
    assert!(text.contains("line 6:") && !text.contains("line 7:"), "{text}");
    assert!(!text.replace('\n', "").contains(char::is_control), "{text:?}");
}

#[tokio::test]
async fn several_files_a_folder_and_a_pattern_are_each_read_once() {
    let folder = Folder::new();
    std::fs::create_dir_all(folder.0.path().join("logs/old")).unwrap();
    let first = folder.write("logs/a.log", combined(GPTBOT, "/a", 200).trim_end());
    folder.write("logs/b.log", caddy(GPTBOT, "/b", 200) + "junk\n");
    folder.write("logs/old/c.gz", gzip(&logpush(GPTBOT, "/c", 200, 200)));
    let logs = first.trim_end_matches("/a.log");
    let (pattern, none) = (format!("{logs}/*.log"), format!("{logs}/*.txt"));
    for (files, requests) in
        [(vec![logs], 3), (vec![&pattern], 2), (vec![&first, logs, &pattern], 3)]
    {
        let ran = run(&[&["logs", "--offline", "--format", "json"], &files[..]].concat()).await;
        let report: Value = serde_json::from_str(&ran.stdout).unwrap();
        assert_eq!(report["lines"]["agent"], requests, "{files:?}");
        assert_eq!(report["bad_lines"][0]["file"], format!("{logs}/b.log"));
    }
    assert_eq!(run(&["logs", "--offline", &first, &none]).await.status, 2);
}

#[tokio::test]
async fn a_log_with_no_user_agent_gives_the_setting_that_adds_it() {
    let common = r#"192.0.2.1 - - [10/Oct/2020:13:55:36 +0000] "GET / HTTP/1.1" 403 2"#;
    let traefik = format!("{common} \"-\" \"-\" 1 \"web@file\" \"-\" 7ms\n");
    let haproxy = r#"192.0.2.1:5 [10/Oct/2020:13:55:36.476] f b/a 0/0/0/1/1 200 40 - - ---- 1/1/0/0/0 0/0 "GET / HTTP/1.1""#;
    for (log, setting) in [
        (common, "$http_user_agent"),
        (&traefik, "--accesslog.fields.headers.names.User-Agent=keep"),
        (haproxy, "capture request header User-Agent"),
    ] {
        let ran = Folder::new().run(log, &[]).await;
        assert!(ran.status == 2 && ran.stderr.contains(setting), "{log}: {}", ran.stderr);
    }
    let mixed = Folder::new().json(traefik + &combined(GPTBOT, "/", 200), &[]).await;
    assert!(mixed["warnings"][0].to_string().contains("Traefik"), "{mixed}");
}

#[tokio::test]
async fn the_owner_may_describe_the_format() {
    let folder = Folder::new();
    let format = ["--line-format", "$msec $status $request_uri $http_user_agent"];
    assert_eq!(
        folder.json("1791665736 403 /a GPTBot/1.2", &format).await["blocked"]["requests"],
        1
    );
    let line = r#"{"ts":1791665736,"status":403,"path":"/a","who":"GPTBot/1.2"}"#;
    assert_eq!(folder.json(line, &["--field", "user_agent=who"]).await["blocked"]["requests"], 1);
    let wrong = folder.run(line, &["--field", "browser=who"]).await;
    assert!(wrong.status == 2 && wrong.stderr.contains("user_agent"), "{}", wrong.stderr);
}
