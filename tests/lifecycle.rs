//! How findings open without a replay, close, and outlive the process, and how policy bears on them.

use axum::response::Response;

use crate::harness::{
    GPTBOT, MISTRAL, Origin, Proxy, Seen, Setup, article, eventually, html, page, reply, run,
    sitemap,
};
use crate::incidents::refuse_ai;

/// Goes by the crawler's socket, as far as a replay can tell.
fn refuse_the_real_one(seen: &Seen) -> Option<Response> {
    refuse_ai(seen).filter(|_| !seen.is_own())
}

fn robots(text: &'static str) -> impl Fn(&Seen) -> Option<Response> {
    move |seen| (seen.path == "/robots.txt").then(|| reply(200, &[], text))
}

fn stored_bytes(proxy: &Proxy) -> String {
    let files = std::fs::read_dir(proxy.file("data"))
        .unwrap()
        .map(|entry| std::fs::read(entry.unwrap().path()).unwrap_or_default());
    String::from_utf8_lossy(&files.collect::<Vec<_>>().concat()).into_owned()
}

#[tokio::test]
async fn only_the_same_path_closes_a_finding() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::start(&origin.url(), Setup::without_watch()).await;
    origin.deploy(|seen| refuse_ai(seen).filter(|_| seen.path == "/pricing"));
    proxy.visit(GPTBOT, "/pricing").await;
    proxy.finding("agent-access", "GPTBot", "confirmed").await;
    origin.roll_back();
    proxy.visit(GPTBOT, "/p/1").await;
    proxy.visit(crate::harness::IMPOSTOR, "/pricing").await;
    proxy.audited(3).await;
    assert_eq!(proxy.findings().await.len(), 1);
    proxy.visit(GPTBOT, "/pricing").await;
    proxy.all_closed().await;
    assert_eq!(proxy.log().matches("finding closed").count(), 1);
}

#[tokio::test]
async fn a_recheck_closes_what_a_replay_reproduced() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::before(&origin).await;
    origin.deploy(|seen| match &*seen.path {
        "/p/1" => refuse_ai(seen),
        "/p/2" => seen.is_ai().then(|| html(page("", &article("$39.00")))),
        _ => None,
    });
    proxy.visit(GPTBOT, "/p/1").await;
    proxy.visit(GPTBOT, "/p/2").await;
    proxy.reaches("findings_open", &["confidence=confirmed"], 2.0).await;
    proxy.reaches("fetches_total", &["class=recheck"], 12.0).await;
    assert!(!proxy.log().contains("finding closed"), "{}", proxy.log());
    origin.roll_back();
    proxy.all_closed().await;
}

#[tokio::test]
async fn a_refusal_that_no_replay_meets_opens_and_closes_by_traffic_alone() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::before(&origin).await;
    proxy.visit(GPTBOT, "/").await;
    origin.deploy(refuse_the_real_one);
    for _ in 0..3 {
        proxy.visit(GPTBOT, "/").await;
    }
    proxy.finding("agent-access", "GPTBot", "confirmed").await;
    proxy.rounds(7).await;
    assert_eq!(proxy.findings().await.len(), 1, "{}", proxy.log());
    origin.roll_back();
    proxy.visit(GPTBOT, "/").await;
    proxy.all_closed().await;
}

#[tokio::test]
async fn refusals_on_many_paths_open_a_finding_which_expires() {
    for folder in ["/p", "/unlisted"] {
        let origin = Origin::with(refuse_the_real_one).await;
        let mut setup = Setup::default();
        setup.audit += "\nfindings_expire = \"3s\"";
        let proxy = Proxy::start(&origin.url(), setup).await;
        for nth in 0..10 {
            proxy.visit(GPTBOT, &format!("{folder}/{nth}")).await;
        }
        eventually("it has expired", async || proxy.log().contains("has expired")).await;
        assert!(proxy.log().contains("served on none"));
    }
}

#[tokio::test]
async fn a_lasting_429_for_agents_is_a_refusal() {
    let origin = Origin::with(|seen| seen.is_ai().then(|| reply(429, &[], "Slow down"))).await;
    let proxy = Proxy::before(&origin).await;
    assert!(proxy.finding("agent-access", "GPTBot", "suspected").await.reason.contains("429"));
}

#[tokio::test]
async fn findings_the_pin_and_last_seen_times_survive_kill_9() {
    let origin = Origin::healthy().await;
    let mut proxy = Proxy::before(&origin).await;
    proxy.visit(GPTBOT, "/p/1").await;
    let no_training = robots("User-agent: CCBot\nDisallow: /\n");
    origin.deploy(move |seen| no_training(seen).or_else(|| refuse_the_real_one(seen)));
    for _ in 0..3 {
        proxy.visit(GPTBOT, "/p/1").await;
    }
    proxy.finding("robots-policy", "CCBot", "confirmed").await;
    let before = proxy.finding("agent-access", "GPTBot", "confirmed").await;
    let last_block = proxy.metric("agent_last_block_timestamp_seconds", &["agent=GPTBot"]).await;
    let store = rusqlite::Connection::open(proxy.file("data/crawlsight.db")).unwrap();
    let stored =
        "SELECT (SELECT count(*) FROM findings) = 2 AND (SELECT last_block FROM activity) IS ?1";
    eventually("all is stored", async || {
        store.query_row(stored, [last_block as i64], |row| row.get(0)).unwrap()
    })
    .await;

    proxy.restart().await;
    proxy.rounds(2).await;
    assert_eq!(
        proxy.finding("agent-access", "GPTBot", "confirmed").await.first_seen,
        before.first_seen
    );
    assert_eq!(
        proxy.metric("findings_open", &["confidence=confirmed"]).await,
        2.0,
        "the bad file became the policy"
    );
    assert_eq!(
        proxy.metric("agent_last_block_timestamp_seconds", &["agent=GPTBot"]).await,
        last_block
    );
    assert!(!proxy.log().contains("finding opened"));

    // The rules changed before the restart, and CCBot's day of grace still runs.
    proxy.visit(crate::harness::Visitor { user_agent: "CCBot/2.0", ..MISTRAL }, "/p/2").await;
    proxy.audited(1).await;
    assert_eq!(proxy.metric("findings_open", &["check=robots-obeyed"]).await, 0.0);
}

#[tokio::test]
async fn the_store_keeps_a_listed_url_and_no_strangers_address() {
    let listed = |seen: &Seen| {
        (seen.path == "/sitemap.xml").then(|| sitemap(["/p/1?id=v4lue".to_owned()].into_iter()))
    };
    let origin = Origin::with(move |seen| {
        listed(seen).or_else(|| refuse_ai(seen).filter(|_| seen.path.contains('?')))
    })
    .await;
    let mut proxy = Proxy::before(&origin).await;
    proxy.visit(MISTRAL, "/p/1?id=v4lue").await;
    assert_eq!(
        proxy.finding("agent-access", "MistralAI-User", "suspected").await.path,
        "/p/1?id=v4lue"
    );
    eventually("it is stored", async || stored_bytes(&proxy).contains("/p/1?id=v4lue")).await;
    assert!(!stored_bytes(&proxy).contains(MISTRAL.address));

    proxy.kill();
    origin.deploy(listed);
    proxy.restart().await;
    eventually("a recheck finds the URL again", async || {
        proxy.log().contains("a recheck found it fixed")
    })
    .await;
}

#[tokio::test]
async fn a_store_that_cannot_be_used_is_left_alone_and_stops_nothing() {
    let origin = Origin::with(refuse_ai).await;
    let mut proxy = Proxy::before(&origin).await;
    let path = proxy.file("data/crawlsight.db");
    let damage = |proxy: &Proxy| {
        std::fs::remove_dir_all(proxy.file("data")).unwrap();
        std::fs::create_dir(proxy.file("data")).unwrap();
        std::fs::write(
            proxy.file("data/crawlsight.db"),
            "not a database, and long enough to be looked at",
        )
        .unwrap();
    };
    let from_the_future = |proxy: &Proxy| {
        rusqlite::Connection::open(proxy.file("data/crawlsight.db"))
            .unwrap()
            .pragma_update(None, "user_version", 99)
            .unwrap()
    };
    for (spoil, words) in [(from_the_future as fn(&Proxy), "newer crawlsight"), (damage, "damaged")]
    {
        proxy.kill();
        spoil(&proxy);
        let before = std::fs::read(&path).unwrap();
        proxy.restart().await;
        proxy.finding("agent-access", "GPTBot", "suspected").await;
        assert_eq!(proxy.visit(crate::harness::PERSON, "/").await, 200);
        assert!(
            proxy.log().contains(words) && proxy.log().contains("crawlsight.db"),
            "{}",
            proxy.log()
        );
        assert_eq!(proxy.metric("store_healthy", &[]).await, 0.0);
        assert!(std::fs::read(&path).unwrap() == before);
    }
}

#[tokio::test]
async fn accepting_todays_robots_file_moves_the_pin() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::before(&origin).await;
    let settings = proxy.file("settings.toml");
    let policy =
        async |action| run(&["policy", action, "--config", settings.to_str().unwrap()]).await;
    let stance = |table: &str| {
        table
            .lines()
            .find(|line| line.contains("GPTBot"))
            .unwrap()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    };

    origin.deploy(robots("User-agent: *\nDisallow: /\n"));
    let refused = policy("accept").await;
    assert!(refused.status == 1 && refused.stderr.contains("disallows everything"));

    origin.deploy(robots("User-agent: GPTBot\nDisallow: /\n"));
    proxy.finding("robots-policy", "GPTBot", "confirmed").await;
    assert_eq!(stance(&policy("show").await.stdout), "GPTBot training allow pinned /");
    assert_eq!(stance(&policy("accept").await.stdout), "GPTBot training deny pinned /");
    proxy.all_closed().await;
}

#[tokio::test]
async fn nothing_is_pinned_from_a_file_that_disallows_everything() {
    let origin = Origin::with(robots("User-agent: *\nDisallow: /\n")).await;
    let proxy = Proxy::start(&origin.url(), Setup::site("hosts = ['shop.example']")).await;
    proxy.finding("robots-policy", "OAI-SearchBot", "confirmed").await;
    origin.roll_back();
    proxy.all_closed().await;
    proxy.reaches("agent_policy", &["agent=GPTBot"], 1.0).await;
}

#[tokio::test]
async fn policy_by_agent_and_path_and_waivers_narrow_the_findings() {
    let waiver = |path, expires| {
        format!(
            "[[site.waiver]]\ncheck = \"agent-access\"\npath = \"{path}\"\nreason = \"known\"\nexpires = {expires}\n"
        )
    };
    let site = "policy = { agents = { MistralAI-User = \"deny\" }, paths = [{ path = \"/p/1$\", training = \"ignore\" }] }\n".to_owned()
        + &waiver("/p/2$", "2999-01-01")
        + &waiver("/p/3$", "2001-01-01");
    fn robots(seen: &crate::harness::Seen) -> Option<axum::response::Response> {
        (seen.path == "/robots.txt")
            .then(|| reply(200, &[], "User-agent: MistralAI-User\nDisallow: /\n"))
    }
    let origin = Origin::with(robots).await;
    let proxy = Proxy::start(&origin.url(), Setup { site, ..Setup::without_watch() }).await;
    origin.deploy(|seen| robots(seen).or(refuse_ai(seen).filter(|_| seen.path.starts_with("/p/"))));
    for path in ["/p/1", "/p/2", "/p/3"] {
        proxy.visit(GPTBOT, path).await;
    }
    proxy.visit(MISTRAL, "/p/4").await;
    proxy.audited(4).await;
    let open = proxy.findings().await;
    let open: Vec<_> =
        open.iter().map(|finding| (&*finding.check, &*finding.agent, &*finding.path)).collect();
    assert_eq!(
        open,
        [("agent-access", "GPTBot", "/p/3"), ("robots-obeyed", "MistralAI-User", "/p/4")]
    );
}

#[tokio::test]
async fn a_reload_takes_good_settings_and_keeps_the_old_ones_for_bad() {
    let origin = Origin::with(refuse_ai).await;
    let proxy = Proxy::before(&origin).await;
    proxy.finding("agent-access", "GPTBot", "suspected").await;

    std::fs::write(proxy.file("settings.toml"), "lisen = 1").unwrap();
    proxy.signal("HUP");
    eventually("the reload fails", async || {
        proxy.metric("config_last_reload_successful", &[]).await == 0.0
    })
    .await;
    assert!(proxy.log().contains("settings.toml:1"));
    assert_eq!(proxy.visit(crate::harness::PERSON, "/").await, 200);

    std::fs::write(
        proxy.file("settings.toml"),
        Setup::site("policy = { all = \"ignore\" }").text(&origin.url()),
    )
    .unwrap();
    proxy.signal("HUP");
    proxy.reaches("config_last_reload_successful", &[], 1.0).await;
    proxy.all_closed().await;
    assert_eq!(proxy.visit(crate::harness::PERSON, "/").await, 200);
}

#[tokio::test]
async fn with_no_proxy_listener_the_watch_and_grades_still_run() {
    let origin = Origin::with(refuse_ai).await;
    let setup = Setup {
        top: "listen = \"none\"".into(),
        grade: "fetches_per_second = 500".into(),
        ..Setup::default()
    };
    let proxy = Proxy::start(&origin.url(), setup).await;
    assert_eq!(proxy.url, "");
    proxy.finding("agent-access", "GPTBot", "suspected").await;
    proxy.reaches("grades_total", &["state=finished"], 1.0).await;
}
