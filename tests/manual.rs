//! The commands in the README and the manual.

use std::path::Path;
use std::process::Stdio;

use tokio::process::Command;

const PAGES: [(&str, &str); 8] = [
    ("README.md", include_str!("../README.md")),
    ("getting-started.md", include_str!("../docs/getting-started.md")),
    ("concepts.md", include_str!("../docs/concepts.md")),
    ("deploying.md", include_str!("../docs/deploying.md")),
    ("incidents.md", include_str!("../docs/incidents.md")),
    ("releases.md", include_str!("../docs/releases.md")),
    ("traffic.md", include_str!("../docs/traffic.md")),
    ("grades.md", include_str!("../docs/grades.md")),
];

/// How the commands start that need no server and no network.
const SELF_CONTAINED: [&str; 6] = [
    "crawlsight demo",
    "printf ",
    "crawlsight robots robots.txt ",
    "crawlsight config init ",
    "crawlsight config check ",
    "crawlsight monitoring write ",
];

/// Each command of a page, with the lines that the page shows as its output.
fn commands(page: &str) -> Vec<(&str, Vec<&str>)> {
    let mut found: Vec<(&str, Vec<&str>)> = Vec::new();
    let mut language = "";
    for line in page.lines() {
        if let Some(name) = line.strip_prefix("```") {
            language = name;
        } else if language == "sh" {
            found.push((line, Vec::new()));
        } else if language == "console" {
            match line.strip_prefix("$ ") {
                Some(command) => found.push((command, Vec::new())),
                None => found.last_mut().unwrap().1.push(line),
            }
        }
    }
    found
}

/// Runs a line with the built program first on the path. Gives its status and all its output.
async fn shell(line: &str, folder: &Path) -> (i32, String) {
    let programs = Path::new(env!("CARGO_BIN_EXE_crawlsight")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let mut command = Command::new("sh");
    command.args(["-c", line]).env("PATH", path).current_dir(folder).stdin(Stdio::null());
    // As on a machine with no certificate authorities.
    command.env("SSL_CERT_FILE", "/dev/null").env("SSL_CERT_DIR", folder);
    let output = command.kill_on_drop(true).output().await.unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), text)
}

#[tokio::test]
async fn commands_that_need_no_server_print_what_the_manual_shows() {
    let mut compared = 0;
    for (name, page) in PAGES {
        let folder = tempfile::tempdir().unwrap();
        for (command, shown) in commands(page) {
            if !SELF_CONTAINED.iter().any(|start| command.starts_with(start)) {
                continue;
            }
            let line = command.replace("crawlsight demo", "crawlsight demo --linger 0s");
            let (status, output) = shell(&line, folder.path()).await;
            assert!(status == 0 || !shown.is_empty(), "{name}: {command}\n{output}");
            if shown.contains(&"[...]") {
                // Findings open at other times, and in any order.
                let lines = shown.iter().filter(|line| **line != "[...]");
                for line in
                    lines.map(|line| line.trim_start_matches(|it| "+0123456789.s".contains(it)))
                {
                    assert!(output.contains(line), "{name}: {command} lacks {line}\n{output}");
                }
            } else if !shown.is_empty() {
                assert_eq!(output.lines().collect::<Vec<_>>(), shown, "{name}: {command}");
            }
            compared += usize::from(!shown.is_empty());
        }
    }
    assert!(compared >= 2, "only {compared} outputs were compared");
}

#[tokio::test]
async fn every_command_and_flag_in_the_manual_exists() {
    let folder = tempfile::tempdir().unwrap();
    let mut ran = 0;
    for (name, page) in PAGES {
        for (command, _) in commands(page) {
            if !command.starts_with("crawlsight ") {
                continue;
            }
            // An unknown argument is refused before `--help` is reached, and nothing is carried out.
            let call = command.split(['#', '|', '>']).next().unwrap();
            let (status, output) = shell(&format!("{call} --help"), folder.path()).await;
            assert!(status == 0 && output.contains("Usage:"), "{name}: {command}\n{output}");
            ran += 1;
        }
    }
    assert!(ran >= 20, "only {ran} commands were found");
}
