//! The TLS listener, and https origins.

use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};

use super::pki::{Authority, Issued, tls_address};
use super::raw::{GET, OK, Script, read_rest, read_until, say};
use crate::harness::{GPTBOT, Origin, PERSON, Proxy, Setup, eventually, run};

/// Each certificate is in a file of its own: 0.pem, 1.pem and so on.
pub fn serving(certificates: &[&Issued]) -> Setup {
    let mut setup =
        Setup { rest: "[tls]\nlisten = \"127.0.0.1:0\"\n".into(), ..Setup::without_watch() };
    for (nth, issued) in certificates.iter().enumerate() {
        setup.rest += &format!("[[tls.certificate]]\nchain = \"{nth}.pem\"\n");
        setup.files.push((format!("{nth}.pem"), issued.pem()));
    }
    setup
}

async fn is_served(authority: &Authority, proxy: &Proxy, name: &str, issued: &Issued) -> bool {
    let stream = authority.connect(proxy, name, "http/1.1").await.unwrap();
    stream.get_ref().1.peer_certificates().unwrap()[0] == *issued.certificate.der()
}

#[tokio::test]
async fn the_certificate_is_chosen_by_name_and_the_origin_hears_of_https() {
    let authority = Authority::new();
    let [first, any, www] =
        ["127.0.0.1", "*.shop.example", "www.shop.example"].map(|name| authority.issue(name, 2090));
    let setup = Setup { top: "listen = \"none\"".into(), ..serving(&[&first, &any, &www]) };
    let (mut script, proxy) = Script::behind(setup).await;
    for (name, issued) in
        [("127.0.0.1", &first), ("a.shop.example", &any), ("WWW.shop.example", &www)]
    {
        assert!(is_served(&authority, &proxy, name, issued).await, "{name}");
    }
    let too_deep = authority.connect(&proxy, "a.b.shop.example", "h2").await.unwrap_err();
    assert!(too_deep.to_string().contains("127.0.0.1"), "{too_deep}");

    let mut client = authority.connect(&proxy, "www.shop.example", "http/1.1").await.unwrap();
    say(
        &mut client,
        "GET / HTTP/1.1\r\nHost: a\r\nX-Forwarded-Proto: http\r\nConnection: close\r\n\r\n",
    )
    .await;
    let (mut origin, head) = script.next().await;
    assert!(
        head.contains("X-Forwarded-Proto: https\r\n") && head.contains("For: 127.0.0.1"),
        "{head}"
    );
    say(&mut origin, OK).await;
    assert!(read_rest(&mut client).await.ends_with("done"));
}

#[tokio::test]
async fn a_renewed_certificate_is_served_with_no_signal_and_a_broken_one_is_not() {
    let authority = Authority::new();
    let [old, new] = [2090, 2100].map(|year| authority.issue("shop.example", year));
    let (mut script, proxy) = Script::behind(serving(&[&old])).await;
    let mut open = authority.connect(&proxy, "shop.example", "http/1.1").await.unwrap();
    let is_current = async || proxy.metric("tls_certificate_current", &[]).await == 1.0;
    assert!(is_current().await);

    std::fs::write(proxy.file("0.pem"), new.certificate.pem() + &old.key.serialize_pem()).unwrap();
    eventually("the mismatch shows", async || !is_current().await).await;
    eventually("it is logged", async || proxy.log().contains("is not that of")).await;
    assert!(is_served(&authority, &proxy, "shop.example", &old).await);

    std::fs::write(proxy.file("next"), new.pem()).unwrap();
    std::fs::rename(proxy.file("next"), proxy.file("0.pem")).unwrap();
    eventually("it is in use", is_current).await;
    assert!(is_served(&authority, &proxy, "shop.example", &new).await);
    assert_eq!(
        proxy.metric("tls_certificate_expiry_timestamp_seconds", &[]).await,
        4_102_444_800.0
    );

    say(&mut open, GET).await;
    say(&mut script.next().await.0, OK).await;
    read_until(&mut open, "done").await;
}

#[tokio::test]
async fn a_certificate_that_cannot_be_used_stops_the_start() {
    let (authority, folder) = (Authority::new(), tempfile::tempdir().unwrap());
    let [one, other] = [2090, 2091].map(|year| authority.issue("shop.example", year));
    let settings = folder.path().join("settings.toml");
    std::fs::write(&settings, serving(&[&one]).text("http://127.0.0.1:9")).unwrap();
    std::fs::write(folder.path().join("gptbot.json"), r#"{"prefixes": []}"#).unwrap();
    let not_der = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n".to_owned();
    let cases = [
        (one.key.serialize_pem(), "a PEM certificate"),
        (one.certificate.pem(), "private key"),
        (one.certificate.pem() + &other.key.serialize_pem(), "is not that of"),
        (not_der + &one.key.serialize_pem(), "no valid certificate"),
    ];
    for (pem, words) in cases {
        std::fs::write(folder.path().join("0.pem"), pem).unwrap();
        for command in [&["serve"][..], &["config", "check"]] {
            let ran = run(&[command, &["--config", settings.to_str().unwrap()]].concat()).await;
            assert!(ran.status == 2 && ran.stderr.contains(words), "{}", ran.stderr);
        }
    }
}

#[tokio::test]
async fn a_handshake_that_stalls_or_is_not_tls_is_ended_and_counted() {
    let mut setup = serving(&[&Authority::new().issue("shop.example", 2090)]);
    setup.rest += "[timeouts]\nclient = \"500ms\"";
    let (_script, proxy) = Script::behind(setup).await;
    let mut stalled = TcpStream::connect(tls_address(&proxy)).await.unwrap();
    assert_eq!(read_rest(&mut stalled).await, "");
    proxy.reaches("proxy_refused_total", &["reason=slow_client"], 1.0).await;
    let mut plain = TcpStream::connect(tls_address(&proxy)).await.unwrap();
    say(&mut plain, GET).await;
    proxy.reaches("proxy_refused_total", &["reason=tls_handshake"], 1.0).await;
}

#[tokio::test]
async fn an_https_origin_is_verified_by_its_name_for_visitors_and_the_audit_alike() {
    let (origin, authority) = (Origin::healthy().await, Authority::new());
    let cases = [
        ("localhost", "localhost", "", 200),
        ("127.0.0.1", "127.0.0.1", "", 200),
        ("shop.internal", "127.0.0.1", "origin_host = \"shop.internal\"", 200),
        ("localhost", "localhost", "origin_protocol = \"http2\"", 200),
        ("other.internal", "localhost", "", 502),
    ];
    for (name, host, lines, status) in cases {
        let acceptor = authority.issue(name, 2090).acceptor(&[]);
        let socket = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (url, plain) =
            (format!("https://{host}:{}", socket.local_addr().unwrap().port()), origin.address);
        tokio::spawn(async move {
            while let Ok((stream, _)) = socket.accept().await {
                let handshake = acceptor.accept(stream);
                tokio::spawn(async move {
                    let (mut outer, mut inner) =
                        (handshake.await?, TcpStream::connect(plain).await?);
                    tokio::io::copy_bidirectional(&mut outer, &mut inner).await
                });
            }
        });
        let under = |authority: &Authority| Setup {
            files: vec![("ca.pem".into(), authority.pem())],
            ..Setup::site(&format!("origin_ca = \"ca.pem\"\n{lines}"))
        };
        let proxy = Proxy::start(&url, under(&authority)).await;
        assert_eq!(proxy.visit(GPTBOT, "/pricing").await, status, "{name} {lines}");
        if status == 200 {
            proxy.reaches("live_checks_total", &["check=content-parity", "result=pass"], 1.0).await;
        }
        if (name, lines) == ("localhost", "") {
            for setup in [Setup::default(), under(&Authority::new())] {
                let proxy = Proxy::start(&url, setup).await;
                assert_eq!(proxy.visit(PERSON, "/").await, 502);
                let names_it =
                    |line: &str| line.contains("is down") && line.contains("certificate");
                eventually("the log says why", async || proxy.log().lines().any(names_it)).await;
            }
        }
    }
}

#[tokio::test]
async fn an_https_origin_may_close_without_a_farewell_but_not_short_of_its_length() {
    let authority = Authority::new();
    let acceptor = authority.issue("127.0.0.1", 2090).acceptor(&[]);
    let socket = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://{}", socket.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((stream, _)) = socket.accept().await {
            let handshake = acceptor.accept(stream);
            tokio::spawn(async move {
                let mut stream = handshake.await.ok()?;
                let is_cut = read_until(&mut stream, "\r\n\r\n").await.contains("/cut");
                let length = if is_cut { "Content-Length: 9\r\n" } else { "" };
                say(&mut stream, format!("HTTP/1.0 200 OK\r\n{length}\r\ndone")).await;
                stream.flush().await.ok()
            });
        }
    });
    let setup = Setup {
        files: vec![("ca.pem".into(), authority.pem())],
        site: "origin_ca = \"ca.pem\"".into(),
        ..Setup::without_watch()
    };
    let proxy = Proxy::start(&url, setup).await;
    let read = async |path| proxy.get(PERSON, path).send().await?.text().await;
    assert_eq!(read("/").await.unwrap(), "done");
    assert!(read("/cut").await.is_err());
}
