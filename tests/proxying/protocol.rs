//! HTTP/1 on the wire: what is changed on the way, and what must not be.

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::raw::{GET, OK, Script, ask, read_head, read_rest, read_until, say, soon, wired};
use crate::harness::Setup;

#[tokio::test]
async fn the_fields_of_one_hop_go_no_further_either_way() {
    let (mut script, proxy) = Script::proxied("").await;
    let request = "GET / HTTP/1.1\r\nHost: shop.example\r\nConnection: X-Hop, Host, X-Forwarded-For, Upgrade\r\n\
        X-Hop: 1\r\nKeep-Alive: 9\r\nTE: gzip\r\nUpgrade: h2c\r\nHTTP2-Settings: A\r\nProxy-Connection: close\r\n\
        Proxy-Authorization: Basic eA==\r\nX-Forwarded-For: 192.0.2.1\r\nx-oDD-case: kept\r\n\r\n";
    let mut client = ask(&proxy, request).await;
    let (mut origin, head) = script.next().await;
    let mut lines: Vec<_> = head.trim().lines().skip(1).collect();
    lines.sort_unstable();
    let forwarded = ["X-Forwarded-For: 192.0.2.1, 127.0.0.1", "X-Forwarded-Proto: http"];
    assert_eq!(lines, ["Host: shop.example", forwarded[0], forwarded[1], "x-oDD-case: kept"]);

    let reply = "HTTP/1.1 200 Fine\r\nConnection: x-a\r\nConnection: X-B , keep-alive\r\nX-A: 1\r\nX-B: 2\r\n\
        Keep-Alive: timeout=5\r\nUpgrade: h2\r\nTrailer: X-Sum\r\nx-oDD-case: kept\r\n\
        Transfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\nX-Sum: 1\r\n\r\n";
    say(&mut origin, reply).await;
    let head = read_until(&mut client, "\r\n\r\n").await;
    let mut lines: Vec<_> = head.trim().lines().filter(|line| !line.starts_with("Date")).collect();
    lines.sort_unstable();
    let chunked = "Transfer-Encoding: chunked";
    assert_eq!(lines, ["Connection: keep-alive", "HTTP/1.1 200 Fine", chunked, "x-oDD-case: kept"]);
    assert_eq!(read_until(&mut client, "0\r\n\r\n").await, "2\r\nhi\r\n0\r\n\r\n");
}

#[tokio::test]
async fn a_stranger_cannot_name_its_own_address_in_any_spelling() {
    let untrusting = Setup { top: "listen = \"127.0.0.1:0\"".into(), ..Setup::without_watch() };
    let (mut script, proxy) = Script::behind(untrusting).await;
    let names = [
        "X-Forwarded-For",
        "x_forwarded_for",
        "X-Real_IP",
        "Forwarded",
        "X-Forwarded-Host",
        "X-Forwarded-Ssl",
        "X-Forwarded-Scheme",
        "X-Forwarded-Protocol",
        "X-Forwarded-Prefix",
    ];
    let claims = names.map(|name| format!("{name}: 192.0.2.1\r\n")).concat();
    let _client =
        ask(&proxy, format!("GET / HTTP/1.1\r\nHost: a\r\nMy_Own: 1\r\n{claims}\r\n")).await;
    let (_, head) = script.next().await;
    assert!(!head.contains("192.0.2.1") && head.contains("My_Own: 1"), "{head}");
}

#[tokio::test]
async fn a_request_that_could_be_read_in_two_ways_never_reaches_the_origin() {
    let (script, proxy) = Script::proxied("").await;
    let cases = [
        ("GET / HTTP/1.1\r\n", 400),
        ("GET / HTTP/1.1\r\nHost: a\r\nHost: b\r\n", 400),
        ("GET / HTTP/1.1\r\nHost: a/b\r\n", 400),
        ("GET / HTTP/1.1\r\nHost: a b\r\n", 400),
        ("GET http://a/ HTTP/1.1\r\nHost: b\r\n", 400),
        ("GET pricing HTTP/1.1\r\nHost: a\r\n", 400),
        ("GET / HTTP/1.1\r\nHost: a\r\nA : b\r\n", 400),
        ("GET / HTTP/1.1\r\nHost: a\r\nA: b\r\n c\r\n", 400),
        ("GET / HTTP/3.0\r\nHost: a\r\n", 400),
        ("POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 1\r\nContent-Length: 2\r\n", 400),
        ("POST / HTTP/1.1\r\nHost: a\r\nContent-Length: +1\r\n", 400),
        ("POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n", 400),
        ("POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked, identity\r\n", 400),
        ("POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: gzip, chunked\r\n", 501),
        ("CONNECT a:443 HTTP/1.1\r\nHost: a:443\r\n", 405),
    ];
    for (head, status) in cases {
        let reply = read_rest(&mut ask(&proxy, format!("{head}\r\n{GET}")).await).await;
        assert!(reply.starts_with(&format!("HTTP/1.1 {status} ")), "{head}: {reply}");
        assert_eq!(reply.matches("HTTP/1.1").count(), 1, "{head}: {reply}");
    }
    assert!(script.has_no_more());
    let refused = proxy.metric("proxy_refused_total", &["reason=bad_request"]).await;
    assert_eq!(refused, cases.len() as f64);
}

#[tokio::test]
async fn a_body_with_two_framings_goes_on_with_one_and_ends_the_connection() {
    let (mut script, proxy) = Script::proxied("").await;
    let head =
        "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 3\r\nTransfer-Encoding: chunked\r\n\r\n";
    let mut client = ask(&proxy, format!("{head}2;x=y\r\nhi\r\n0\r\nA: b\r\n\r\n{GET}")).await;
    let (mut origin, head) = script.next().await;
    assert!(head.contains("chunked") && !head.contains("Content-Length"), "{head}");
    assert_eq!(read_until(&mut origin, "0\r\n\r\n").await, "2\r\nhi\r\n0\r\n\r\n");
    say(&mut origin, OK).await;
    assert_eq!(read_rest(&mut client).await.matches("HTTP/1.1").count(), 1);
}

#[tokio::test]
async fn targets_arrive_as_they_were_sent_or_mean_the_same() {
    let (mut script, proxy) = Script::proxied("").await;
    let cases: [(&[u8], &str); 7] = [
        (b"GET /a/../b//c%2f%FF?x=%zz&y=`|^{}[]", "GET /a/../b//c%2f%FF?x=%zz&y=`|^{}[]"),
        ("GET /é?é".as_bytes(), "GET /é?é"),
        (b"GET /caf\xe9?\xff", "GET /caf%E9?%FF"),
        (b"GET /<a>`?q=\"<b>\"", "GET /%3Ca%3E%60?q=%22%3Cb%3E%22"),
        (b"GET http://shop.example/a?b", "GET /a?b"),
        (b"GET http://shop.example", "GET /"),
        (b"OPTIONS *", "OPTIONS *"),
    ];
    for (sent, seen) in cases {
        let _client =
            ask(&proxy, [sent, b" HTTP/1.1\r\nHost: shop.example\r\n\r\n"].concat()).await;
        let (_, head) = script.next().await;
        assert_eq!(head.lines().next().unwrap(), format!("{seen} HTTP/1.1"));
    }
    let _client = ask(&proxy, "GET http://shop.example/ HTTP/1.0\r\n\r\n").await;
    assert!(script.next().await.1.contains("Host: shop.example\r\n"));
}

#[tokio::test]
async fn an_http_1_0_client_gets_no_chunks_or_hints_and_may_keep_its_connection() {
    let request = "GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n";
    let (_proxy, mut client, mut origin) = wired(Setup::without_watch(), request).await;
    say(&mut origin, format!("HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n{OK}")).await;
    let first = read_until(&mut client, "done").await;
    assert!(first.starts_with("HTTP/1.1 200") && first.contains("keep-alive"), "{first}");

    say(&mut client, request).await;
    assert!(read_head(&mut origin).await.starts_with("get / http/1.1"));
    say(
        &mut origin,
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n",
    )
    .await;
    let second = read_rest(&mut client).await;
    assert!(second.ends_with("\r\n\r\nhello") && !second.contains("chunked"), "{second}");
    assert!(second.contains("Connection: close"), "{second}");
}

#[tokio::test]
async fn an_origin_that_ends_a_body_by_closing_leaves_the_clients_connection_open() {
    let (mut script, proxy) = Script::proxied("").await;
    let mut client = ask(&proxy, GET).await;
    say(&mut script.next().await.0, "HTTP/1.0 200 OK\r\n\r\nhello").await;
    assert!(read_head(&mut client).await.starts_with("http/1.1 200"));
    assert_eq!(read_until(&mut client, "0\r\n\r\n").await, "5\r\nhello\r\n0\r\n\r\n");
    say(&mut client, GET).await;
    say(&mut script.next().await.0, OK).await;
    read_until(&mut client, "done").await;
}

#[tokio::test]
async fn a_head_and_each_small_piece_leave_before_the_next_is_sent() {
    let (_proxy, mut client, mut origin) = wired(Setup::without_watch(), GET).await;
    for piece in
        ["HTTP/1.1 103 Early Hints\r\n\r\n", "HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\n"]
    {
        say(&mut origin, piece).await;
        assert_eq!(read_until(&mut client, "\r\n\r\n").await[..12], piece[..12]);
    }
    for piece in ["one", "two"] {
        say(&mut origin, piece).await;
        assert_eq!(read_until(&mut client, piece).await, piece);
    }
}

#[tokio::test]
async fn a_100_continue_is_the_origins_and_keeps_the_connection() {
    let request = "PUT / HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nContent-Length: 3\r\n\r\n";
    let (_proxy, mut client, mut origin) = wired(Setup::without_watch(), request).await;
    say(&mut origin, "HTTP/1.1 100 Continue\r\n\r\n").await;
    assert!(read_head(&mut client).await.starts_with("http/1.1 100"));
    say(&mut client, "tea").await;
    assert_eq!(read_until(&mut origin, "tea").await, "tea");
    say(&mut origin, OK).await;
    assert!(read_until(&mut client, "done").await.contains("keep-alive"));

    say(&mut client, request).await;
    read_head(&mut origin).await;
    say(&mut origin, "HTTP/1.1 401 Who\r\nContent-Length: 0\r\n\r\n").await;
    assert!(read_rest(&mut client).await.starts_with("HTTP/1.1 401"));
    assert_eq!(read_rest(&mut origin).await, "", "it would take the next request for the body");
}

#[tokio::test]
async fn pipelined_requests_are_answered_in_order_even_after_a_half_close() {
    let (mut script, proxy) = Script::proxied("").await;
    let requests = [
        ("HEAD /0 HTTP/1.1\r\nHost: a\r\n\r\n", "\r\n\r\n", "200 OK\r\nContent-Length: 9\r\n\r\n"),
        (
            "POST /1 HTTP/1.1\r\nHost: a\r\nContent-Length: 3\r\n\r\ntea\r\n",
            "tea",
            "204 No\r\n\r\n",
        ),
        (
            "POST /2 HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n0\r\n\r\n",
            "x\r\n0\r\n\r\n",
            "304 Same\r\nContent-Length: 9\r\n\r\n",
        ),
        (
            "GET /3 HTTP/1.1\r\nHost: a\r\n\r\n",
            "\r\n\r\n",
            "201 Made\r\nContent-Length: 1\r\n\r\n!",
        ),
    ];
    let mut client = ask(&proxy, requests.map(|(request, ..)| request).concat()).await;
    client.shutdown().await.unwrap();
    let (mut origin, _) = script.next().await;
    for (nth, (request, end, reply)) in requests.into_iter().enumerate() {
        if nth > 0 {
            assert_eq!(read_until(&mut origin, end).await[..7], request[..7]);
        }
        say(&mut origin, format!("HTTP/1.1 {reply}")).await;
    }
    let replies = read_rest(&mut client).await;
    let statuses: Vec<_> = replies.split("HTTP/1.1 ").skip(1).map(|reply| &reply[..3]).collect();
    assert_eq!(statuses, ["200", "204", "304", "201"]);
    assert!(replies.ends_with('!'));
}

#[tokio::test]
async fn a_reply_is_heard_from_an_origin_that_has_stopped_reading_the_upload() {
    let request = "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 999999999\r\n\r\n";
    let (_proxy, mut client, mut origin) = wired(Setup::without_watch(), request).await;
    let (mut reading, mut writing) = client.split();
    let (block, stuck) = (vec![0; 1 << 20], std::time::Duration::from_millis(300));
    while tokio::time::timeout(stuck, writing.write_all(&block)).await.is_ok() {}
    say(&mut origin, "HTTP/1.1 413 Too much\r\nContent-Length: 2\r\n\r\nno").await;
    assert!(read_until(&mut reading, "\r\n\r\nno").await.contains("Connection: close"));
}

#[tokio::test]
async fn a_websocket_keeps_early_bytes_and_flows_both_ways_at_once() {
    let request =
        "GET / HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: WebSocket\r\n\r\nearly";
    let (_proxy, mut client, mut origin) = wired(Setup::without_watch(), request).await;
    say(&mut origin, "HTTP/1.1 101 Go\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\nhello")
        .await;
    assert!(read_head(&mut client).await.contains("upgrade: websocket"));
    assert_eq!(read_until(&mut client, "hello").await, "hello");
    assert_eq!(read_until(&mut origin, "early").await, "early");

    // More than the sockets hold, and the origin reads nothing until it has sent it all.
    let much: Vec<u8> = (0..=250).cycle().take(24 << 20).collect();
    let (mut at_client, mut at_origin) = (Vec::new(), Vec::new());
    let (mut reading, mut writing) = client.split();
    let sending = async {
        say(&mut writing, &much).await;
        writing.shutdown().await.unwrap();
    };
    let serving = async {
        say(&mut origin, &much).await;
        origin.read_to_end(&mut at_origin).await.unwrap();
        drop(origin);
    };
    soon(async { tokio::join!(sending, serving, reading.read_to_end(&mut at_client)) })
        .await
        .2
        .unwrap();
    assert!(at_client == much && at_origin == much);
}

#[tokio::test]
async fn a_reply_that_can_have_no_body_is_framed_as_none() {
    let (mut script, proxy) = Script::proxied("").await;
    let mut client = ask(&proxy, "").await;
    let (length, chunks) = ("content-length: 5", "transfer-encoding: chunked");
    let cases = [
        ("GET", 204, length, false),
        ("GET", 204, chunks, false),
        ("GET", 304, length, true),
        ("GET", 304, chunks, false),
        ("HEAD", 200, length, true),
        ("HEAD", 200, chunks, false),
    ];
    for (method, status, field, is_kept) in cases {
        say(&mut client, GET.replace("GET", method)).await;
        let hints = format!("HTTP/1.1 103 Hints\r\n{field}\r\n\r\n");
        let reply = format!("HTTP/1.1 {status} A\r\nConnection: close\r\n{field}\r\n\r\n");
        say(&mut script.next().await.0, hints + &reply).await;
        assert_eq!(read_head(&mut client).await, "http/1.1 103 hints\r\n\r\n");
        let head = read_head(&mut client).await;
        assert!(head.starts_with(&format!("http/1.1 {status}")), "{head}");
        assert_eq!(head.contains(field), is_kept, "{method}: {head}");
    }
}

#[tokio::test]
async fn a_body_that_follows_a_204_is_never_taken_for_the_next_reply() {
    let (mut script, proxy) = Script::proxied("").await;
    let mut client = ask(&proxy, GET.repeat(2)).await;
    let (mut origin, _) = script.next().await;
    say(&mut origin, "HTTP/1.1 204 No\r\nContent-Length: 5\r\n\r\n").await;
    assert_eq!(read_rest(&mut origin).await, "");
    say(&mut script.next().await.0, OK).await;
    read_until(&mut client, "done").await;
}

#[tokio::test]
async fn a_426_names_the_protocol_that_it_wants() {
    let (_proxy, mut client, mut origin) = wired(Setup::without_watch(), GET).await;
    let fields = "Connection: Upgrade\r\nUpgrade: websocket\r\nContent-Length: 0";
    say(&mut origin, format!("HTTP/1.1 426 Upgrade Required\r\n{fields}\r\n\r\n")).await;
    assert!(read_head(&mut client).await.contains("\r\nupgrade: websocket\r\n"));
}
