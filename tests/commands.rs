//! The command line: usage, `robots`, `demo`, and the admin routes' promises.

use crate::harness::{Origin, Proxy, Setup, reply, run};

#[tokio::test]
async fn a_settings_mistake_names_file_line_key_and_suggestion() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("site.toml");
    std::fs::write(&path, "[[site]]\r\norigin = \"http://127.0.0.1:1\"\r\nkey_path = [\"/\"]\r\n")
        .unwrap();
    let ran = run(&["serve", "--offline", "--config", path.to_str().unwrap()]).await;
    assert_eq!(ran.status, 2);
    assert!(
        ran.stderr.contains("site.toml:3") && ran.stderr.contains("`key_paths`"),
        "{}",
        ran.stderr
    );
}

#[tokio::test]
async fn a_port_in_use_is_named() {
    let taken = Origin::healthy().await;
    let address = taken.address.to_string();
    for (listen, admin) in [(&*address, "127.0.0.1:0"), ("127.0.0.1:0", &*address)] {
        let ran = run(&[
            "serve",
            "--offline",
            "--origin",
            "http://127.0.0.1:1",
            "--listen",
            listen,
            "--admin",
            admin,
        ])
        .await;
        assert!(ran.status == 2 && ran.stderr.contains(&address), "{}", ran.stderr);
    }
}

#[tokio::test]
async fn wrong_usage_is_exit_2_and_says_what_to_do() {
    let cases: [(&[&str], &str); 4] = [
        (&["serve", "--offline"], "--origin"),
        (&["grade", "ftp://127.0.0.1/", "--offline"], "https://"),
        (&["grade", "http://127.0.0.1:1", "--offline", "--rubric", "best"], "readiness"),
        (&["robots", "no-such-file.txt", "--agent", "GPTBot", "/"], "no-such-file.txt"),
    ];
    for (arguments, words) in cases {
        let ran = run(arguments).await;
        assert!(ran.status == 2 && ran.stderr.contains(words), "{arguments:?}: {}", ran.stderr);
    }
}

#[tokio::test]
async fn robots_gives_the_verdict_the_line_and_the_content_signal() {
    let text = "User-agent: *\r\nDisallow: /\r\n\r\nuser-agent: gptbot\r\nContent-Signal: ai-train=no\r\nDisallow: /cart\r\n";
    let file = tempfile::NamedTempFile::new().unwrap();
    let utf16: Vec<u8> =
        "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    std::fs::write(&file, utf16).unwrap();
    let origin =
        Origin::with(move |seen| (seen.path == "/robots.txt").then(|| reply(200, &[], text))).await;
    for source in [file.path().to_str().unwrap(), &origin.url()] {
        let refused =
            run(&["robots", source, "--agent", "GPTBot", "https://shop.example/cart?id=1"]).await;
        assert!(
            refused.status == 1 && refused.stdout.starts_with("disallowed by line 6"),
            "{}",
            refused.stdout
        );
        let allowed = run(&["robots", source, "--agent", "GPTBot", "/"]).await;
        assert!(
            allowed.status == 0
                && allowed.stdout.starts_with("allowed ")
                && allowed.stdout.contains("ai-train=no")
        );
    }
}

#[tokio::test]
async fn robots_reads_a_status_as_a_crawler_does() {
    for (status, exit, word) in [(404, 0, "allowed "), (503, 1, "disallowed ")] {
        let origin = Origin::with(move |_| Some(reply(status, &[], ""))).await;
        let ran = run(&["robots", &origin.url(), "--offline", "--agent", "GPTBot", "/"]).await;
        assert!(ran.status == exit && ran.stdout.starts_with(word), "{}", ran.stdout);
    }
}

#[tokio::test]
async fn the_demo_finds_its_bad_deploy() {
    let ran = run(&["demo", "--linger", "0s"]).await;
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    for words in [
        "simulated",
        "/api/v1/findings",
        " 0 findings",
        "agent-access",
        "content-parity",
        "robots-policy",
        "indexable",
        "page-status",
    ] {
        assert!(ran.stdout.contains(words), "{words}: {}", ran.stdout);
    }
}

#[tokio::test]
async fn the_contracts_families_exist_from_the_start_and_stay_few() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::start(
        &origin.url(),
        Setup { grade: "fetches_per_second = 500".into(), ..Setup::default() },
    )
    .await;
    assert_eq!(proxy.admin_text("/healthz").await, "ok\n");
    proxy.reaches("grades_total", &["state=finished"], 1.0).await;
    let text = proxy.admin_text("/metrics").await;
    for family in [
        "agent_requests_total",
        "findings_open",
        "live_checks_total",
        "check_score",
        "grade_score_ratio",
        "audit_dropped_total",
    ] {
        assert!(text.contains(&format!("\ncrawlsight_{family}{{")), "{family}");
    }

    // Busier than ordinary: every agent in the registry comes, and is served, redirected and not found.
    origin.deploy(|seen| (seen.path == "/moved").then(|| reply(301, &[("location", "/")], "")));
    let registry = crawlsight_config::Registry::built_in();
    for agent in registry.agents() {
        for path in ["/", "/moved", "/missing"] {
            let user_agent = agent.user_agent.clone().unwrap_or(format!("{}/1.0", agent.token));
            crate::harness::client()
                .get(format!("{}{path}", proxy.url))
                .header("user-agent", user_agent)
                .send()
                .await
                .unwrap();
        }
    }
    proxy.audited(400).await;
    let text = proxy.admin_text("/metrics").await;
    let series = text.lines().filter(|line| !line.starts_with('#')).count();
    println!("{series} series");
    assert!(series <= 3000, "{series}");
    let documented = include_str!("../docs/metrics.md");
    for family in
        text.lines().filter_map(|line| line.strip_prefix("# TYPE crawlsight_")?.split(' ').next())
    {
        assert!(documented.contains(&format!("{family}`")), "{family} is not in docs/metrics.md");
    }
}
