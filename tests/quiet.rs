//! What looks like a fault and is none.

use std::sync::atomic::{AtomicUsize, Ordering};

use axum::response::Response;
use xxhash_rust::xxh3::xxh3_64;

use crate::harness::{
    GPTBOT, IMPOSTOR, MISTRAL, Origin, Proxy, Seen, Setup, article, html, page, reply,
};
use crate::incidents::{SHELL, refuse_ai};

/// Deploys `release` under the proxy, sends two agents over ten pages, and expects no finding.
async fn stays_quiet(
    setup: Setup,
    release: impl Fn(&Seen) -> Option<Response> + Send + Sync + 'static,
) -> Proxy {
    let origin = Origin::healthy().await;
    let proxy = Proxy::start(&origin.url(), setup).await;
    origin.deploy(release);
    for path in ["/".into()].into_iter().chain((0..9).map(|nth| format!("/p/{nth}"))) {
        proxy.visit(GPTBOT, &path).await;
        proxy.visit(MISTRAL, &path).await;
    }
    proxy.audited(20).await;
    proxy.assert_quiet().await;
    proxy
}

/// Also asserts that every page was compared, since a skipped page is quiet too.
async fn compares_equal(body: impl Fn(&Seen) -> String + Send + Sync + 'static) {
    let proxy =
        stays_quiet(Setup::default(), move |seen| seen.is_page().then(|| html(body(seen)))).await;
    assert_eq!(
        proxy.metric("live_checks_total", &["check=content-parity", "result=pass"]).await,
        20.0
    );
}

fn in_arm(is_second: bool) -> String {
    let (pitch, price) = if is_second {
        ("Order today and read in better light.", "$45.00")
    } else {
        ("A good lamp lasts a lifetime.", "$49.00")
    };
    page("", &format!("<h2>{pitch}</h2>{}", article(price)))
}

#[tokio::test]
async fn a_firewall_against_impostors_confirms_nothing_even_after_a_restart() {
    let origin = Origin::healthy().await;
    let mut proxy = Proxy::before(&origin).await;
    // It goes by something that a replay does not have.
    origin.deploy(|seen| {
        refuse_ai(seen).filter(|_| seen.is_own() || seen.address() != GPTBOT.address)
    });
    proxy.finding("agent-access", "GPTBot", "suspected").await;
    assert_eq!(proxy.visit(IMPOSTOR, "/").await, 403);
    assert_eq!(proxy.visit(GPTBOT, "/pricing").await, 200);
    crate::harness::eventually("the probes are overruled", async || {
        proxy.metric("findings_open", &["agent=GPTBot"]).await == 0.0
    })
    .await;
    proxy.rounds(7).await;
    assert_eq!(proxy.metric("findings_open", &["agent=GPTBot"]).await, 0.0, "{}", proxy.log());
    assert!(!proxy.log().contains("confidence=confirmed"), "{}", proxy.log());

    proxy.restart().await;
    proxy.rounds(7).await;
    assert_eq!(proxy.metric("findings_open", &["agent=GPTBot"]).await, 0.0, "{}", proxy.log());
}

#[tokio::test]
async fn training_crawlers_may_be_denied_or_charged() {
    let is_training =
        |seen: &Seen| ["GPTBot", "ClaudeBot", "CCBot"].iter().any(|name| seen.is_from(name));
    stays_quiet(Setup::default(), move |seen| {
        is_training(seen).then(|| reply(402, &[("crawler-price", "USD 0.01")], ""))
    })
    .await;

    for policy in ["", "policy = { training = \"deny\" }"] {
        let origin = Origin::with(move |seen| match &*seen.path {
            "/robots.txt" => Some(reply(
                200,
                &[],
                "User-agent: GPTBot\nUser-agent: ClaudeBot\nUser-agent: CCBot\nDisallow: /\n",
            )),
            _ => is_training(seen).then(|| reply(403, &[], "Forbidden")),
        });
        let origin = origin.await;
        let proxy = Proxy::start(&origin.url(), Setup::site(policy)).await;
        proxy.visit(GPTBOT, "/robots.txt").await;
        proxy.assert_quiet().await;
        assert_eq!(origin.count(|seen| seen.is_own() && is_training(seen)), 0);
    }
}

#[tokio::test]
async fn a_path_closed_to_everyone_is_no_finding() {
    let origin = Origin::with(|seen| {
        (seen.path.starts_with("/admin") || seen.path == "/p/1")
            .then(|| reply(403, &[], "Forbidden"))
    })
    .await;
    let proxy = Proxy::before(&origin).await;
    for nth in 0..12 {
        for path in ["/admin", &format!("/admin/{nth}"), "/p/1"] {
            assert_eq!(proxy.visit(GPTBOT, path).await, 403);
        }
    }
    proxy.audited(36).await;
    proxy.assert_quiet().await;
}

#[tokio::test]
async fn one_502_or_an_occasional_429_is_a_metric() {
    for (status, outcome) in [(502, "outcome=error"), (429, "outcome=rate_limited")] {
        let requests = AtomicUsize::new(0);
        let release = move |seen: &Seen| {
            let is_unlucky = seen.is_from("GPTBot")
                && !seen.is_own()
                && requests.fetch_add(1, Ordering::Relaxed).is_multiple_of(5);
            is_unlucky.then(|| reply(status, &[], "Try again"))
        };
        let proxy = stays_quiet(Setup::default(), release).await;
        assert_eq!(proxy.metric("agent_requests_total", &[outcome]).await, 2.0);
    }
}

#[tokio::test]
async fn one_bad_server_of_two_is_no_refusal_of_agents() {
    let requests = AtomicUsize::new(0);
    let release = move |seen: &Seen| {
        (seen.is_page() && requests.fetch_add(1, Ordering::Relaxed).is_multiple_of(2))
            .then(|| reply(502, &[], "Bad Gateway"))
    };
    stays_quiet(Setup::default(), release).await;
}

#[tokio::test]
async fn currency_may_follow_the_network() {
    for network in ["203.0.", "203.0.113."] {
        compares_equal(move |seen| {
            page(
                "",
                &article(if seen.address().starts_with(network) { "45,00 €" } else { "$49.00" }),
            )
        })
        .await;
    }
}

#[tokio::test]
async fn split_tests_may_be_keyed_on_anything() {
    compares_equal(|seen| in_arm(xxh3_64(seen.address().as_bytes()).is_multiple_of(2))).await;
    compares_equal(|seen| in_arm(xxh3_64(seen.header("user-agent").as_bytes()).is_multiple_of(2)))
        .await;
    let requests = AtomicUsize::new(0);
    compares_equal(move |_| in_arm(requests.fetch_add(1, Ordering::Relaxed).is_multiple_of(2)))
        .await;
}

#[tokio::test]
async fn nonces_clocks_and_widgets_are_noise() {
    let requests = AtomicUsize::new(0);
    compares_equal(move |seen| {
        let nth = requests.fetch_add(1, Ordering::Relaxed) as u64;
        let nonce = xxh3_64(&nth.to_le_bytes());
        let offers = [
            "Floor lamp for $120.00",
            "Wall light for $35.50",
            "Spare shade for $12.00",
            "Brass polish for $4.25",
        ];
        let (slot, who) = (nonce as usize % offers.len(), seen.header("user-agent"));
        let widget =
            format!("<aside><a href=\"/p/{slot}?ref={nonce:x}\">{}</a></aside>", offers[slot]);
        let footer = format!(
            "<footer>Served at 12:{:02}:{:02} as request {nonce:x} to {who}</footer>",
            nth / 60 % 60,
            nth % 60
        );
        page(
            &format!("<script nonce=\"{nonce}\"></script>"),
            &(article("$49.00") + &widget + &footer),
        )
    })
    .await;
}

#[tokio::test]
async fn metadata_may_sit_in_the_head_or_the_body() {
    let tags = r#"<meta name="description" content="A lamp."><link rel="canonical" href="https://shop.example/lamp">"#;
    compares_equal(move |seen| {
        if seen.is_ai() {
            page(tags, &article("$49.00"))
        } else {
            page("", &(article("$49.00") + tags))
        }
    })
    .await;
}

#[tokio::test]
async fn prerendering_for_every_agent_is_no_fault() {
    compares_equal(|seen| if seen.is_ai() { page("", &article("$49.00")) } else { SHELL.into() })
        .await;
}

const MARKDOWN: &str = "# Desk lamp\n\nThe arm turns in three places and stays where you leave it.\n\nThe shade is spun from one sheet of brass, and takes any common bulb.\n\nIt costs **$49.00** with delivery, and we mend it free for five years.\n";

#[tokio::test]
async fn markdown_with_the_same_content_is_no_fault() {
    let release = move |seen: &Seen| match &*seen.path {
        "/p/1" if seen.is_ai() => Some(reply(307, &[("location", "/p/1.md")], "")),
        _ => (seen.is_ai() && seen.is_page())
            .then(|| reply(200, &[("content-type", "text/markdown")], MARKDOWN)),
    };
    let proxy = stays_quiet(Setup::default(), release).await;
    assert_eq!(
        proxy.metric("live_checks_total", &["check=content-parity", "result=pass"]).await,
        20.0
    );
}

#[tokio::test]
async fn markdown_that_an_agent_asks_for_may_carry_noindex() {
    let headers = [("content-type", "text/markdown"), ("x-robots-tag", "noindex, nofollow")];
    let origin = Origin::with(move |seen| {
        seen.header("accept").contains("markdown").then(|| reply(200, &headers, MARKDOWN))
    });
    let origin = origin.await;
    let proxy = Proxy::before(&origin).await;
    let asked = proxy.get(GPTBOT, "/pricing").header("accept", "text/markdown").send().await;
    assert_eq!(asked.unwrap().text().await.unwrap(), MARKDOWN);
    proxy.reaches("live_checks_total", &["check=content-parity", "result=pass"], 1.0).await;
    proxy.assert_quiet().await;
}

#[tokio::test]
async fn an_article_about_challenges_is_served() {
    let body = article("$49.00")
        + "<p>Some visitors see “Just a moment...” or “Sorry, you have been blocked” with a Ray ID. Write to us if so.</p>\
           <script src=\"/cdn-cgi/challenge-platform/scripts/jsd/main.js\"></script><script src=\"https://js.datadome.co/tags.js\"></script>";
    let proxy =
        stays_quiet(Setup::default(), move |seen| seen.is_page().then(|| html(page("", &body))))
            .await;
    assert_eq!(proxy.metric("agent_requests_total", &["outcome=served"]).await, 20.0);
}

#[tokio::test]
async fn extension_lines_leave_a_robots_file_valid() {
    let file = "User-agent: *\nContent-Signal: search=yes, ai-train=yes\nCrawl-delay: 5\nClean-param: ref /p\nDisallow: /private\n";
    stays_quiet(Setup::default(), move |seen| {
        (seen.path == "/robots.txt").then(|| reply(200, &[], file))
    })
    .await;
}

#[tokio::test]
async fn agents_allowed_by_name_are_allowed_when_all_others_are_not() {
    let registry = crawlsight_config::Registry::built_in();
    let named: String = registry
        .agents()
        .iter()
        .filter(|agent| agent.major)
        .map(|agent| format!("User-agent: {}\n", agent.token))
        .collect();
    let file = format!("User-agent: *\nDisallow: /\n\n{named}Allow: /\n");
    stays_quiet(Setup::default(), move |seen| {
        (seen.path == "/robots.txt").then(|| reply(200, &[], file.clone()))
    })
    .await;
}

#[tokio::test]
async fn a_new_rule_gives_crawlers_a_day_to_read_it() {
    let origin = Origin::healthy().await;
    let proxy = Proxy::before(&origin).await;
    origin.deploy(|seen| {
        (seen.path == "/robots.txt")
            .then(|| reply(200, &[], "User-agent: *\nDisallow: /p/drafts/\n"))
    });
    proxy.rounds(2).await;
    proxy.visit(GPTBOT, "/p/drafts/1").await;
    proxy.audited(1).await;
    proxy.assert_quiet().await;
}
