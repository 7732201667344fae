//! `crawlsight config`

use crate::harness::{Origin, Proxy, Setup, run};

#[tokio::test]
async fn init_writes_settings_that_check_accepts_and_replaces_nothing_unasked() {
    let folder = tempfile::tempdir().unwrap();
    let file = format!("{}/site.toml", folder.path().display());
    assert_eq!(run(&["config", "init", &file]).await.status, 0);
    let again = run(&["config", "init", &file, "--origin", "http://127.0.0.1:8080"]).await;
    assert!(again.status == 2 && again.stderr.contains("--force"));
    assert_eq!(run(&["config", "init", "-"]).await.stdout, std::fs::read_to_string(&file).unwrap());

    for origin in ["http://127.0.0.1:8080", "http://localhost:9464", "https://[::1]:8443"] {
        assert_eq!(run(&["config", "init", &file, "--origin", origin, "--force"]).await.status, 0);
        let checked = run(&["config", "check", &file]).await;
        assert_eq!((checked.status, &*checked.stderr), (0, ""));
        assert!(checked.stdout.contains(origin), "{}", checked.stdout);
    }
    assert_eq!(run(&["config", "init", "-", "--origin", "ftp://a"]).await.status, 2);

    let text = std::fs::read_to_string(&file).unwrap();
    let is_setting = |line: &&str| line.contains(" = ") || line.starts_with('[');
    let lines = text.lines().map(|line| line.strip_prefix("# ").filter(is_setting).unwrap_or(line));
    std::fs::write(&file, lines.collect::<Vec<_>>().join("\n")).unwrap();
    assert_eq!(run(&["config", "check", "--config", &file]).await.stderr, "");
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);
}

#[tokio::test]
async fn each_setup_gives_settings_that_check_accepts_with_no_warning() {
    let named = ["--host", "Shop.Example"];
    let both = ["--host", "shop.example", "--origin", "http://127.0.0.1:9465"];
    for (setup, key) in [
        ("proxy", "trusted_proxies ="),
        ("behind-cdn", "client_address_header ="),
        ("logs", "\n[[site.log]]"),
        ("pushed-logs", "\n[site.ingest]"),
        ("replicas", "\n[store]"),
    ] {
        for flags in [&[][..], &named, &both] {
            let folder = tempfile::tempdir().unwrap();
            let file = format!("{}/site.toml", folder.path().display());
            let init = [&["config", "init", "--setup", setup], flags].concat();
            let printed = run(&init).await;
            assert!(printed.stdout.contains(key), "{}", printed.stdout);
            assert!(printed.stderr.contains("crawlsight serve --config"), "{}", printed.stderr);

            let to_file = [&init[..], &["--output", &file]].concat();
            assert_eq!(run(&to_file).await.status, 0);
            assert_eq!(std::fs::read_to_string(&file).unwrap(), printed.stdout);
            assert_eq!(run(&to_file).await.status, 2);
            let checked = run(&["config", "check", &file]).await;
            assert_eq!((checked.status, &*checked.stderr), (0, ""), "{setup}");
            assert_eq!(checked.stdout.contains("main: shop.example"), !flags.is_empty());
        }
    }
    for host in ["https://shop.example", "a\"b", "*.shop.example", ""] {
        assert_eq!(run(&["config", "init", "--setup", "proxy", "--host", host]).await.status, 2);
    }
}

#[tokio::test]
async fn monitoring_writes_every_shipped_file_and_keeps_edits() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("new/monitoring");
    let write = ["monitoring", "write", out.to_str().unwrap()];
    assert_eq!(run(&write).await.status, 0);
    let shipped = concat!(env!("CARGO_MANIFEST_DIR"), "/../dashboards");
    for pattern in ["*.yml", "*.tmpl", "rules/*.yml", "grafana/*", "provisioning/*/*"] {
        let files: Vec<_> = glob::glob(&format!("{shipped}/{pattern}")).unwrap().collect();
        assert!(!files.is_empty(), "{pattern}");
        for file in files.into_iter().map(Result::unwrap) {
            let written = std::fs::read(out.join(file.strip_prefix(shipped).unwrap())).ok();
            assert!(written == std::fs::read(&file).ok(), "{} is not written", file.display());
        }
    }

    assert!(out.join("docs/alerts.md").exists());

    let edited = out.join("alertmanager.yml");
    let rules = out.join("rules/load.yml");
    let is_mine = |file| std::fs::read_to_string(file).unwrap() == "mine";
    [&edited, &rules].into_iter().for_each(|file| std::fs::write(file, "mine").unwrap());
    assert!(run(&write).await.stdout.contains("as they are: rules/load.yml. "));
    assert!(is_mine(&edited) && is_mine(&rules));
    run(&[&write[..], &["--force"]].concat()).await;
    assert!(is_mine(&edited) && !is_mine(&rules) && out.join("alertmanager.yml.new").exists());
    assert_eq!(run(&["monitoring", "write", edited.to_str().unwrap()]).await.status, 2);
}

#[tokio::test]
async fn check_refuses_what_serve_would_and_gives_the_running_hash() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::start(&origin.url(), super::by_signal()).await;
    let check = async |text: String| {
        std::fs::write(proxy.file("next.toml"), text).unwrap();
        run(&["config", "check", proxy.file("next.toml").to_str().unwrap()]).await
    };
    let good = super::by_signal().text(&origin.url());
    let said = check(good.clone()).await.stdout;
    let hash = said.split_once("hash is ").unwrap().1.split('.').next().unwrap();
    assert_eq!(proxy.metric("config_info", &[&format!("hash={hash}")]).await, 1.0);

    for (text, words) in [
        (good.replace("watch_every", "watch"), "did you mean `watch_every`"),
        (good.replace("gptbot.json", "missing.json"), "cannot read"),
        (good.replace("gptbot.json", "log"), "is not a list of addresses"),
        (Setup::site("origin_ca = \"log\"").text("https://127.0.0.1:1"), "log"),
        (format!("agent_log = \"no/agents.log\"\n{good}"), "cannot write"),
        (format!("grader = \"a, b\"\n{good}"), "grader"),
        (String::new(), "no site"),
    ] {
        let refused = check(text).await;
        assert!(
            refused.status == 2 && refused.stderr.contains(words),
            "{words}: {}",
            refused.stderr
        );
    }
    let doubtful = good.replace("\"data\"", "\"log/data\"").replace("127.0.0.1/32", "0.0.0.0/0");
    let warned = check(doubtful).await;
    assert_eq!((warned.status, warned.stderr.matches("warning: ").count()), (0, 2));
}
