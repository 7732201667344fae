use std::io::Write;

use super::load::Load;
use super::{by_signal, logs, reload};
use crate::harness::{GPTBOT, MISTRAL, Origin, PERSON, Proxy, Setup, eventually, html};
use crate::incidents::refuse_ai;

/// Open files and threads.
#[cfg(target_os = "linux")]
fn holdings(proxy: &Proxy) -> [usize; 2] {
    ["fd", "task"]
        .map(|kind| std::fs::read_dir(format!("/proc/{}/{kind}", proxy.id())).unwrap().count())
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_hundred_reloads_lose_no_request_or_count_and_leak_nothing() {
    let origin = Origin::healthy().await;
    let mut setup = by_signal();
    setup.audit = "fetches_per_second = 20\nwatch_every = \"1h\"".into();
    let proxy = Proxy::start(&origin.url(), setup.clone()).await;
    let load = Load::on(&proxy.url);
    load.runs_for(20).await;
    let sitemaps = || origin.count(|seen| seen.path == "/sitemap.xml");
    let (before, sitemaps_before) = (holdings(&proxy), sitemaps());
    for nth in 0..100 {
        let mut next = setup.clone();
        match nth % 4 {
            0 => next.site = "key_paths = [\"/\", \"/pricing\"]".into(),
            1 => next.top += "\nagent_log = \"agents.log\"",
            2 => next.rest = "[timeouts]\nfetch = \"20s\"".into(),
            _ => {}
        }
        reload(&proxy, &next.text(&origin.url())).await;
    }
    let (all, by_agents) = load.end().await;
    proxy.audited(by_agents).await;
    assert_eq!(proxy.metric("config_reloads_total", &["result=applied"]).await, 100.0);
    assert_eq!(proxy.metric("requests_total", &[]).await, f64::from(all));
    assert_eq!(proxy.metric("agent_requests_total", &[]).await, f64::from(by_agents));
    assert_eq!(proxy.metric("audit_dropped_total", &[]).await, 0.0);
    assert_eq!(sitemaps(), sitemaps_before);
    eventually("no more is held than before", async || {
        holdings(&proxy).iter().zip(before).all(|(now, before)| *now <= before + 10)
    })
    .await;
    assert!(!proxy.log().contains("finding opened"), "{}", proxy.log());
}

#[tokio::test]
async fn a_site_whose_settings_are_the_same_is_not_fetched_from_again() {
    let (origin, other) = (Origin::healthy().await, Origin::healthy().await);
    let mut setup = by_signal();
    let proxy = Proxy::start(&origin.url(), setup.clone()).await;
    let fetched = origin.seen().len();
    reload(&proxy, &format!("# A comment.\n{}", setup.text(&origin.url()))).await;
    setup.rest =
        format!("[[site]]\nname = \"b\"\nhosts = \"b.example\"\norigin = \"{}\"", other.url());
    reload(&proxy, &setup.text(&origin.url())).await;
    proxy.reaches("probes_total", &["site=b"], 3.0).await;
    assert_eq!(origin.seen().len(), fetched);

    reload(&proxy, &by_signal().text(&origin.url())).await;
    assert!(!proxy.admin_text("/metrics").await.contains("site=\"b\""));
}

#[tokio::test]
async fn reloads_do_not_refill_the_budget() {
    let origin = Origin::healthy().await;
    let setup = |rate| Setup { audit: format!("fetches_per_second = {rate}"), ..by_signal() };
    let proxy = Proxy::start(&origin.url(), setup("0.001")).await;
    for rate in ["0.002", "0.001"].repeat(5) {
        reload(&proxy, &setup(rate).text(&origin.url())).await;
    }
    assert_eq!(proxy.metric("fetches_total", &[]).await, 2.0);
    reload(&proxy, &setup("500").text(&origin.url())).await;
    proxy.reaches("probes_total", &[], 1.0).await;
}

#[tokio::test]
async fn findings_keep_their_queries_and_count_once_until_a_waiver_comes() {
    let origin = Origin::with(|seen| refuse_ai(seen).filter(|_| seen.path.contains('?'))).await;
    let mut setup = Setup { site: "key_paths = [\"/p/1?id=7\"]".into(), ..by_signal() };
    let proxy = Proxy::start(&origin.url(), setup.clone()).await;
    proxy.visit(GPTBOT, "/p/1?id=7").await;
    proxy.finding("agent-access", "GPTBot", "confirmed").await;
    setup.audit += "\nqueue = 100";
    reload(&proxy, &setup.text(&origin.url())).await;
    assert_eq!(proxy.finding("agent-access", "GPTBot", "confirmed").await.path, "/p/1?id=7");
    assert_eq!(proxy.metric("findings_open", &["confidence=confirmed"]).await, 1.0);

    setup.site +=
        "\nwaiver = [{ check = \"agent-access\", reason = \"known\", expires = 2999-01-01 }]";
    reload(&proxy, &setup.text(&origin.url())).await;
    assert_eq!(proxy.metric("findings_open", &[]).await, 0.0);
}

#[tokio::test]
async fn a_request_that_spans_a_reload_is_audited() {
    let (end, ended) = tokio::sync::watch::channel(false);
    let origin = Origin::with(move |seen| {
        let mut ended = ended.clone();
        let body = async move { ended.wait_for(|ended| *ended).await.map(|_| "<p>Late.") };
        let body = axum::body::Body::from_stream(futures::stream::once(body));
        (seen.path == "/slow").then(|| html(body))
    })
    .await;
    let proxy = Proxy::start(&origin.url(), by_signal()).await;
    let reply = proxy.get(MISTRAL, "/slow").send().await.unwrap();
    let first =
        format!("[[site]]\nname = \"b\"\nhosts = \"b\"\norigin = \"{}\"\n[[site]]", origin.url());
    reload(&proxy, &by_signal().text(&origin.url()).replace("[[site]]", &first)).await;
    end.send_replace(true);
    assert_eq!(reply.text().await.unwrap(), "<p>Late.");
    proxy.reaches("agent_requests_total", &["site=shop", "outcome=served"], 1.0).await;
}

#[tokio::test]
async fn a_saved_file_is_taken_up_however_it_is_saved() {
    let (origin, moved) = (Origin::healthy().await, Origin::healthy().await);
    let setup = Setup::without_watch();
    let proxy = Proxy::start(&origin.url(), setup.clone()).await;
    let (file, draft) = (proxy.file("settings.toml"), proxy.file("draft"));
    let hash = async || {
        let text = proxy.admin_text("/metrics").await;
        text.lines().filter(|line| line.starts_with("crawlsight_config_info")).collect::<String>()
    };
    let first_hash = hash().await;

    std::fs::write(&file, "lisen = 1").unwrap();
    proxy.reaches("config_reloads_total", &["result=refused"], 1.0).await;
    assert_eq!(proxy.metric("config_last_reload_successful", &[]).await, 0.0);
    assert_eq!((proxy.visit(PERSON, "/").await, hash().await), (200, first_hash.clone()));

    std::fs::write(&draft, setup.text(&moved.url())).unwrap();
    std::fs::rename(&draft, &file).unwrap();
    proxy.reaches("config_last_reload_successful", &[], 1.0).await;
    proxy.visit(PERSON, "/p/7").await;
    assert_eq!(moved.count(|seen| seen.path == "/p/7" && !seen.is_own()), 1);
    assert_ne!(hash().await, first_hash);

    // As Kubernetes updates a ConfigMap.
    std::fs::write(proxy.file("next"), setup.text(&origin.url())).unwrap();
    std::os::unix::fs::symlink("next", &draft).unwrap();
    std::fs::rename(&draft, &file).unwrap();
    eventually("the first settings are back", async || hash().await == first_hash).await;
}

#[tokio::test]
async fn settings_that_cannot_be_put_in_force_stop_nothing() {
    let origin = Origin::healthy().await;
    let mut setup = Setup::default();
    setup.files.push(("ca.pem".into(), "-----BEGIN CERTIFICATE-----\nAAAA\n".into()));
    let proxy = Proxy::start(&origin.url(), setup.clone()).await;
    let text = setup.text(&origin.url());
    reload(&proxy, &text.replace("threads = 1", "threads = 2")).await;
    logs(&proxy, "`threads` changes only with a restart").await;
    reload(&proxy, &Setup::site("origin_ca = \"ca.pem\"").text("https://127.0.0.1:1")).await;
    reload(&proxy, &text.replace("gptbot.json", "ca.pem")).await;
    assert!(!proxy.log().contains("settings reloaded"), "{}", proxy.log());
    origin.deploy(refuse_ai);
    proxy.finding("agent-access", "GPTBot", "suspected").await;
}

#[tokio::test]
async fn a_followed_log_is_counted_on_through_a_reload() {
    let origin = Origin::healthy().await;
    let setup = Setup { site: "log = [{ path = \"access.log\" }]".into(), ..by_signal() };
    let proxy = Proxy::start(&origin.url(), setup.clone()).await;
    let mut log = std::fs::File::create(proxy.file("access.log")).unwrap();
    for lines in 1..=3 {
        let line =
            "192.0.2.1 - - [10/Oct/2026:13:55:36 +0000] \"GET / HTTP/1.1\" 200 1 \"-\" \"curl\"\n";
        log.write_all(line.as_bytes()).unwrap();
        proxy.reaches("log_lines_total", &[], lines.into()).await;
        reload(&proxy, &setup.text(&origin.url())).await;
        assert_eq!(proxy.metric("requests_total", &[]).await, f64::from(lines));
    }
}

#[tokio::test]
async fn only_the_named_replica_grades() {
    let origin = Origin::healthy().await;
    let naming = |grader: &str| Setup {
        top: format!("{}\nreplica = \"web-2.example\"\ngrader = \"{grader}\"", by_signal().top),
        grade: "fetches_per_second = 500\npages = 1".into(),
        ..Setup::default()
    };
    let proxy = Proxy::start(&origin.url(), naming("web-1")).await;
    proxy.rounds(2).await;
    assert!(proxy.api("grades").await.is_empty());
    assert!(proxy.admin_text("/metrics").await.contains("crawlsight_grader{site=\"shop\"} 0"));

    reload(&proxy, &naming("WEB-2").text(&origin.url())).await;
    proxy.reaches("grades_total", &["state=finished"], 1.0).await;
    assert_eq!(proxy.metric("grader", &[]).await, 1.0);

    reload(&proxy, &naming("web-1").text(&origin.url())).await;
    let metrics = proxy.admin_text("/metrics").await;
    assert!(!metrics.contains("grade_score_ratio") && !metrics.contains("grade_age_seconds"));
}
