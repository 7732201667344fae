use http::Method;
use serde_json::json;

use super::{counts, rows};
use crate::harness::{
    GPTBOT, IMPOSTOR, MISTRAL, Origin, PERSON, Proxy, Setup, eventually, reply, run,
};

#[tokio::test]
async fn counts_equal_the_requests_sent_across_a_reload_and_a_restart() {
    let origin = Origin::healthy().await;
    let mut proxy = Proxy::start(&origin.url(), Setup::without_watch()).await;
    let mut bytes = 0;
    for round in 0..3 {
        for path in ["/p/1", "/p/1?utm_source=a", "/p/2", "/pricng"] {
            bytes += proxy.get(GPTBOT, path).send().await.unwrap().bytes().await.unwrap().len();
        }
        for who in [MISTRAL, IMPOSTOR, PERSON] {
            proxy.visit(who, "/p/1").await;
        }
        if round == 0 {
            let text = std::fs::read_to_string(proxy.file("settings.toml")).unwrap();
            std::fs::write(proxy.file("settings.toml"), text.replace("\"1h\"", "\"2h\"")).unwrap();
            proxy.signal("HUP");
            proxy.reaches("config_reloads_total", &["result=applied"], 1.0).await;
        } else if round == 1 {
            proxy.signal("TERM");
            assert_eq!(proxy.exit_status().await, Some(0));
            proxy.restart().await;
        }
    }
    assert_eq!(
        rows(&proxy, "agent", "", 15).await,
        counts(&[("GPTBot", 12), ("MistralAI-User", 3)])
    );
    assert_eq!(
        rows(&proxy, "path", "", 15).await,
        counts(&[("/p/1", 9), ("/p/2", 3), ("/pricng", 3)])
    );
    assert_eq!(
        rows(&proxy, "section", "&agent=gptbot", 12).await,
        counts(&[("/p/*", 9), ("/*", 3)])
    );
    assert_eq!(
        rows(&proxy, "outcome", "&since=1h", 15).await,
        counts(&[("served", 12), ("not_found", 3)])
    );
    assert_eq!(rows(&proxy, "path", "&identity=failed", 3).await, counts(&[("/p/1", 3)]));
    rows(&proxy, "hour", "&path=/p/2", 3).await;
    rows(&proxy, "day", "&until=2d", 0).await;

    let gptbot = &proxy.json("traffic?by=agent&since=1d&compare=true").await["rows"][0];
    assert_eq!([&gptbot["bytes"], &gptbot["html"], &gptbot["previous_requests"]], [bytes, 9, 0]);
    assert!(gptbot["p50_ms"].as_u64().unwrap() <= gptbot["p95_ms"].as_u64().unwrap());
    assert_eq!(
        proxy.json("dead-ends").await["rows"],
        json!([{"path": "/pricng", "requests": 3, "likely": "/pricing"}])
    );
    let csv = proxy.admin_text("/api/v1/dead-ends?format=csv").await;
    assert_eq!(csv, "path,requests,likely\n/pricng,3,/pricing\n");
    assert!(proxy.admin_text("/api/v1/coverage?format=csv").await.contains("\n/p/3\n"));
    let coverage = proxy.json("coverage?agent=GPTBot").await;
    let never = coverage["never"].as_array().unwrap();
    assert_eq!([&coverage["fetched"], &coverage["listed"]], [2, never.len() + 2]);
    assert!(never.contains(&"/p/3".into()) && !never.contains(&"/p/1".into()), "{coverage}");

    assert_eq!(
        proxy.metric("agent_response_bytes_total", &["agent=GPTBot"]).await,
        bytes as f64 / 3.0
    );
    assert_eq!(proxy.metric("agent_first_byte_seconds_count", &["purpose=training"]).await, 4.0);
    assert_eq!(proxy.metric("proxy_first_byte_seconds_count", &["class=2xx"]).await, 6.0);
    assert_eq!(proxy.metric("proxy_first_byte_seconds_count", &["class=4xx"]).await, 1.0);
}

#[tokio::test]
async fn a_question_that_cannot_be_meant_is_refused() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::start(&origin.url(), Setup::without_watch()).await;
    for (path, words) in [
        ("traffic?colour=red", "colour"),
        ("coverage?by=path", "by"),
        ("referrals?agent=GPTBot", "agent"),
        ("incidents?open=1", "open"),
        ("incidents?state=old", "open or closed"),
        ("traffic?by=week", "section"),
        ("traffic?since=tuesday", "such as 30d"),
        ("traffic?agent=nobody", "no agent"),
        ("traffic?outcome=fine", "served"),
        ("traffic?limit=0", "1 to"),
        ("traffic?since=1d&until=2d", "earlier"),
    ] {
        let (status, body) = proxy.ask(Method::GET, path, json!(null)).await;
        assert!(status == 400 && body["error"].as_str().unwrap().contains(words), "{path}: {body}");
    }
}

#[tokio::test]
async fn a_trap_folds_into_its_section_and_nothing_personal_is_kept() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::start(&origin.url(), Setup::without_watch()).await;
    proxy.visit(GPTBOT, "/find?email=ada@mail.example").await;
    proxy.visit(GPTBOT, "/a,b;=cmd()").await;
    proxy.visit(IMPOSTOR, "/impostors-own").await;
    proxy.get(GPTBOT, "/orders/ada").header("cookie", "a=1").send().await.unwrap();
    for nth in 0..1200 {
        proxy.visit(GPTBOT, &format!("/p/day/{nth}")).await;
    }
    proxy.visit(GPTBOT, "/p/7").await;
    let all = rows(&proxy, "path", "&limit=5000&identity=verified,failed", 1205).await;
    assert_eq!(all[..2], counts(&[("/p/*", 202), ("/*", 2)]));
    assert!(all.contains(&("/p/7".into(), 1)) && all.contains(&("/find".into(), 1)));
    assert_eq!(proxy.metric("agent_rare_path_requests_total", &[]).await, 202.0);

    let csv = proxy.admin_text("/api/v1/traffic?by=path&limit=5000&format=csv").await;
    assert!(csv.starts_with("path,requests,bytes,p50_ms,p95_ms,"), "{csv}");
    assert!(csv.contains("\n\"/a,b%3B=…\",1,") && !csv.contains("ada"), "{csv}");
}

#[tokio::test]
async fn referrals_are_counted_and_a_proposed_robots_txt_is_tried_on_them() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::start(&origin.url(), Setup::without_watch()).await;
    let sent = [
        ("/p/1", "https://chatgpt.com/"),
        ("/p/1?utm_source=chatgpt.com", ""),
        ("/orders/ada", "https://chatgpt.com/"),
        ("/pricing", "https://www.perplexity.ai/"),
        ("/logo.png", "https://claude.ai/"),
        ("/p/1", "https://search.example/"),
    ];
    for (path, referer) in sent {
        proxy
            .get(PERSON, path)
            .header("referer", referer)
            .send()
            .await
            .unwrap()
            .bytes()
            .await
            .unwrap();
    }
    let checker = crate::harness::Visitor { user_agent: "curl/8.5.0", ..PERSON };
    proxy.visit(checker, "/p/1?utm_source=chatgpt.com").await;
    for _ in 0..6 {
        proxy.visit(GPTBOT, "/p/2").await;
    }
    rows(&proxy, "agent", "", 6).await;
    let expected = json!([
        {"assistant": "ChatGPT", "visits": 3, "crawls": 6, "crawls_per_visit": 2.0,
         "pages": [{"path": "/p/1", "visits": 2}, {"path": "/*", "visits": 1}]},
        {"assistant": "Perplexity", "visits": 1, "crawls": 0, "crawls_per_visit": 0.0,
         "pages": [{"path": "/pricing", "visits": 1}]},
    ]);
    eventually("they are stored", async || proxy.json("referrals").await["rows"] == expected).await;
    assert_eq!(proxy.metric("referrals_total", &["assistant=ChatGPT"]).await, 3.0);

    let try_file = async |text: &str, format| {
        let file = proxy.file("proposed.txt");
        std::fs::write(&file, text).unwrap();
        let file = file.to_str().unwrap();
        run(&["policy", "try", file, "--admin", &proxy.admin, "--site", "shop", "--format", format])
            .await
    };
    let ran = try_file("\u{feff}User-agent: *\r\nDisallow: /p/\r\n", "text").await;
    assert_eq!(ran.status, 1, "{}", ran.stderr);
    for words in
        ["GPTBot: ", "and 6 requests, against", "Disallow: /p/", "ChatGPT referred 2 visits"]
    {
        assert!(ran.stdout.contains(words), "{}", ran.stdout);
    }
    assert!(!ran.stdout.contains("Perplexity referred"), "{}", ran.stdout);
    let ran = try_file("User-agent: *\nDisallow: /drafts/\n", "json").await;
    let trial: serde_json::Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!((ran.status, &trial["agents"]), (0, &json!([])));
    let ran = try_file("User-agent: *\nDisallow: /*?\n", "text").await;
    assert!(
        ran.stdout.contains("Unmeasured: the requests that \"Disallow: /*?\""),
        "{}",
        ran.stdout
    );
    let csv = proxy.admin_text("/api/v1/referrals?format=csv").await;
    assert!(csv.starts_with("assistant,visits,crawls,crawls_per_visit\nChatGPT,3,6,2\n"), "{csv}");
    assert_eq!(try_file("<!doctype html><html><p>Hello", "text").await.status, 2);
}

#[tokio::test]
async fn a_log_is_recorded_by_its_own_times_and_shows_how_long_an_agent_waits() {
    let origin = Origin::healthy().await;
    let site = "log = [{ path = \"edge.log\", written_by = \"edge\" }]".into();
    let files = vec![("edge.log".into(), String::new())];
    let proxy = Proxy::start(&origin.url(), Setup { site, files, ..Setup::without_watch() }).await;
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let line = |days_ago: u64,
                who: crate::harness::Visitor,
                path: &str,
                status: u16,
                seconds: f64| {
        let headers = json!({"User-Agent": [who.user_agent], "Referer": ["https://claude.ai/"]});
        let request =
            json!({"client_ip": who.address, "method": "GET", "uri": path, "headers": headers});
        json!({"ts": now - days_ago * 86_400, "request": request, "status": status, "duration": seconds, "size": 100})
    };
    let mut lines = vec![line(20, GPTBOT, "/p/1", 200, 0.1), line(3, GPTBOT, "/p/2", 200, 0.1)];
    lines.extend([0; 3].map(|_| line(0, GPTBOT, "/p/3", 499, 4.0)));
    lines.push(line(0, PERSON, "/p/1", 200, 0.1));
    let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
    let mut log = std::fs::OpenOptions::new().append(true).open(proxy.file("edge.log")).unwrap();
    std::io::Write::write_all(&mut log, text.as_bytes()).unwrap();

    let days = rows(&proxy, "day", "", 5).await;
    assert_eq!(days.iter().map(|(_, requests)| *requests).collect::<Vec<_>>(), [1, 1, 3]);
    rows(&proxy, "path", "&since=7d", 4).await;
    assert_eq!(proxy.json("coverage?since=7d").await["fetched"], 1);
    let patience = &proxy.json("patience").await["rows"][0];
    assert!(patience["waits_ms"].as_u64().unwrap().abs_diff(4000) < 400, "{patience}");
    assert_eq!(patience["slower_pages"].as_array().unwrap().len(), 1, "{patience}");
    assert_eq!(patience["slower_pages"][0]["path"], "/p/3");
    assert_eq!(proxy.json("traffic").await["rows"][0]["bytes"], 500);
    eventually("the visit is stored", async || {
        proxy.json("referrals").await["rows"][0]["visits"] == 1
    })
    .await;

    let (log, settings) = (proxy.file("edge.log"), proxy.file("settings.toml"));
    let report = async |more: &[&str]| {
        let (log, settings) = (log.to_str().unwrap(), settings.to_str().unwrap());
        let ran =
            run(&[&["logs", log, "--config", settings, "--format", "json"], more].concat()).await;
        assert_eq!(ran.status, 0, "{}", ran.stderr);
        serde_json::from_str::<serde_json::Value>(&ran.stdout).unwrap()["traffic"].take()
    };
    let whole = report(&[]).await;
    for (key, route) in [
        ("agents", "traffic?by=agent"),
        ("sections", "traffic?by=section"),
        ("paths", "traffic?by=path"),
        ("days", "traffic?by=day"),
        ("referrals", "referrals"),
        ("patience", "patience"),
    ] {
        assert_eq!(whole[key], proxy.json(route).await["rows"], "{key}");
    }
    assert_eq!(whole["coverage"]["fetched"], 2);
    let recent = &report(&["--since", "2d"]).await["agents"][0];
    assert_eq!([&recent["requests"], &recent["previous_requests"]], [3, 1]);
    assert_eq!(report(&["--until", "2d"]).await["agents"][0]["requests"], 2);
    assert_eq!(report(&["--agent", "claudebot"]).await["agents"], json!([]));
}

#[tokio::test]
async fn a_log_gives_the_times_of_each_block_and_coverage_of_a_saved_sitemap() {
    let folder = tempfile::tempdir().unwrap();
    let line = |(time, path, status)| {
        let agent = GPTBOT.user_agent;
        format!(
            "- - - [03/Mar/2026:{time}:00 +0000] \"GET {path} HTTP/1.1\" {status} 9 \"-\" \"{agent}\"\n"
        )
    };
    let lines = [
        ("09:00", "/docs/a", 200),
        ("10:05", "/docs/a", 403),
        ("11:00", "/", 200),
        ("12:30", "/docs/b", 403),
        ("14:00", "/docs/a", 200),
        ("15:00", "/doc/b", 404),
    ];
    let files = [
        ("access.log", lines.map(line).concat()),
        (
            "pages.txt",
            ["", "docs/a", "docs/b"].map(|it| format!("https://shop.example/{it}\n")).concat(),
        ),
    ];
    let [log, sitemap] = files.map(|(name, text)| {
        std::fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name).to_str().unwrap().to_owned()
    });
    let ran = run(&["logs", &log, "--sitemap", &sitemap, "--offline"]).await;
    let text = ran.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    for words in [
        "2 GPTBot 2026-03-03T10:05:00Z 2026-03-03T12:30:00Z 2026-03-03T14:00:00Z blocked /docs/*",
        "1 /doc/b /docs/b",
        "Coverage: 2 of 3 listed pages",
        "not fetched: /docs/b",
    ] {
        assert!(text.contains(words), "{words}\n{}{}", ran.stdout, ran.stderr);
    }
    assert_eq!(run(&["logs", &log, "--since", "1d", "--until", "2d"]).await.status, 2);
}

#[tokio::test]
async fn nothing_is_said_of_listed_pages_until_the_sitemap_has_once_been_read() {
    let origin = Origin::healthy().await;
    let mut proxy = Proxy::before(&origin).await;
    assert!(proxy.json("coverage").await["listed"].as_u64() > Some(1));
    proxy.signal("TERM");
    assert_eq!(proxy.exit_status().await, Some(0));
    origin.deploy(|seen| (seen.path == "/sitemap.xml").then(|| reply(503, &[], "Busy")));
    proxy.restart().await;
    let file = proxy.file("proposed.txt");
    std::fs::write(&file, "User-agent: *\nDisallow: /p/\n").unwrap();
    let try_it = async |proxy: &Proxy| {
        run(&["policy", "try", file.to_str().unwrap(), "--admin", &proxy.admin]).await.status
    };
    assert_eq!(try_it(&proxy).await, 1, "the stored list stands in");

    proxy.kill();
    std::fs::remove_dir_all(proxy.file("data")).unwrap();
    let robots = format!(
        "User-agent: *\nDisallow: /private\nSitemap: {}/sitemap.xml\n",
        origin.url().trim_end_matches('/')
    );
    origin.deploy(move |seen| match &*seen.path {
        "/robots.txt" => Some(reply(200, &[], robots.clone())),
        "/sitemap.xml" => Some(reply(503, &[], "Busy")),
        _ => None,
    });
    proxy.restart().await;
    assert_eq!(try_it(&proxy).await, 3);
    assert_eq!(proxy.ask(Method::GET, "coverage", json!(null)).await.0, 503);
    origin.roll_back();
    eventually("it is read again", async || try_it(&proxy).await == 1).await;
}
