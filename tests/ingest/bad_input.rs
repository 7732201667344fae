//! What is refused, and what that leaves alone.

use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::{
    TOKEN, address, answer, counted, gzip, logpush, now, post, push, receiving, source, start,
};
use crate::harness::{GPTBOT, Origin, PERSON, Proxy, Setup, Visitor, client};

async fn begin(proxy: &Proxy, length: usize, part: &str) -> TcpStream {
    let mut stream = TcpStream::connect(address(proxy)).await.unwrap();
    let request = format!(
        "POST /ingest/shop HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: {length}\r\n\r\n{part}"
    );
    stream.write_all(request.as_bytes()).await.unwrap();
    stream
}

async fn status_on(stream: &mut TcpStream) -> String {
    let mut start = [0; 12];
    stream.read_exact(&mut start).await.unwrap();
    String::from_utf8_lossy(&start[9..]).into_owned()
}

#[tokio::test]
async fn no_line_enters_without_the_token_and_no_token_is_logged() {
    let (_origin, proxy) = start("").await;
    let wrong = "a-wrong-s3cret-of-a-sender";
    for request in [
        post(&proxy),
        post(&proxy).bearer_auth(wrong),
        post(&proxy).bearer_auth(&TOKEN[1..]),
        post(&proxy).header("authorization", "Bearer "),
        post(&proxy).basic_auth("", Some("")),
        post(&proxy).header("x-amz-firehose-access-key", wrong),
        post(&proxy).header("x-vercel-signature", ""),
        post(&proxy).header("x-vercel-signature", "0".repeat(40)),
    ] {
        assert_eq!(answer(request.body(logpush(GPTBOT, "/", 403))).await.0, 401);
    }
    let elsewhere = client().post(format!("http://{}/ingest/blog", address(&proxy)));
    assert_eq!(answer(elsewhere.bearer_auth(TOKEN)).await.0, 404);
    assert_eq!(proxy.metric("log_lines_total", &[]).await, 0.0);
    assert_eq!(proxy.metric("ingest_batches_total", &["result=unauthorized"]).await, 8.0);
    let shown = [source(&proxy).await, proxy.json("settings").await].map(|it| it.to_string());
    assert!(shown[0].contains("the token is missing or wrong"), "{}", shown[0]);
    assert!(!(shown.concat() + &proxy.log()).contains("s3cret"));
}

#[tokio::test]
async fn bad_records_are_counted_and_the_rest_taken() {
    let (_origin, proxy) = start("").await;
    let good = || logpush(GPTBOT, "/p/1", 200);
    let batch = [
        good(),
        "junk\n".into(),
        good()[..50].into(),
        "\n".into(),
        "x".repeat(200_000),
        "\n".into(),
        good(),
    ];
    assert_eq!(
        push(&proxy, batch.concat()).await,
        (200, json!({"lines": 5, "bad": 3, "repeated": false}))
    );
    assert_eq!(
        (counted(&proxy).await, proxy.metric("log_lines_total", &["result=bad"]).await),
        (2.0, 3.0)
    );
}

#[tokio::test]
async fn a_batch_that_is_too_large_cut_or_stalled_adds_nothing() {
    let origin = Origin::healthy().await;
    let setup =
        Setup { rest: "[timeouts]\nclient = '500ms'".into(), ..receiving("max_batch = '1MiB'") };
    let proxy = Proxy::start(&origin.url(), setup).await;
    let line = logpush(GPTBOT, "/p/1", 200);
    let large = line.repeat(8000);
    let pieces = [Ok::<_, std::io::Error>(large.clone())];
    let chunked = reqwest::Body::wrap_stream(futures::stream::iter(pieces));
    for body in [large.clone().into(), chunked, gzip(&large).into()] {
        assert_eq!(push(&proxy, body).await.0, 413);
    }
    assert_eq!(status_on(&mut begin(&proxy, 1 << 40, "").await).await, "413");
    assert!(source(&proxy).await["fault"].to_string().contains("max_batch"));

    let whole = gzip(line.repeat(2000));
    assert_eq!(push(&proxy, whole[..whole.len() - 9].to_vec()).await.0, 400);
    assert_eq!(status_on(&mut begin(&proxy, 9999, &line).await).await, "408");
    let brotli = post(&proxy).bearer_auth(TOKEN).header("content-encoding", "br");
    assert_eq!(answer(brotli.body("x")).await.0, 415);
    assert_eq!(proxy.metric("log_lines_total", &[]).await, 0.0);

    // Too large to stay in memory.
    assert_eq!(push(&proxy, line.repeat(2000)).await.0, 200);
    assert_eq!((counted(&proxy).await, &source(&proxy).await["fault"]), (2000.0, &json!(null)));
}

#[tokio::test]
async fn stalled_senders_hold_up_neither_visitors_nor_other_senders() {
    let (origin, mut setup) = (Origin::healthy().await, receiving(""));
    setup.top = setup.top.replace("none", "127.0.0.1:0");
    let proxy = Proxy::start(&origin.url(), setup).await;
    let mut stalled = Vec::new();
    for _ in 0..12 {
        stalled.push(begin(&proxy, 9999, "half a line").await);
    }
    assert_eq!(push(&proxy, logpush(GPTBOT, "/p/1", 200)).await.0, 200);
    assert_eq!(proxy.visit(PERSON, "/").await, 200);
}

#[tokio::test]
async fn a_source_says_what_it_lacks_and_a_masked_address_is_no_impostor() {
    let (_origin, proxy) = start("").await;
    assert!(source(&proxy).await["last_line"].is_null());
    let line = |Visitor { address, user_agent }| {
        let request = json!({"StartUTC": now(), "ClientHost": address, "RequestPath": "/", "DownstreamStatus": 403, "Duration": 5, "request_User-Agent": user_agent});
        request.to_string()
    };
    let lacking = async || {
        let lacks = source(&proxy).await["lacks"].take();
        let fields =
            lacks.as_array().unwrap().iter().map(|it| it["field"].as_str().unwrap().to_owned());
        (fields.collect::<Vec<_>>().join(" "), lacks.to_string())
    };
    push(&proxy, line(Visitor { address: "198.51.100.0", user_agent: "" }).repeat(20)).await;
    let (fields, advice) = lacking().await;
    assert_eq!(fields, "user_agent address referrer");
    for text in [advice, proxy.log(), proxy.admin_text("/").await] {
        assert!(text.contains("--accesslog.fields.headers.names.User-Agent=keep"), "{text}");
    }
    for address in ["198.51.100.0", "2001:db8:1:2::", "0.0.0.0"] {
        push(&proxy, line(Visitor { address, ..GPTBOT })).await;
    }
    assert_eq!(proxy.metric("agent_requests_total", &["identity=unverifiable"]).await, 3.0);
    push(&proxy, line(GPTBOT)).await;
    assert_eq!(lacking().await.0, "referrer");
    let source = source(&proxy).await;
    assert_eq!([&source["source"], &source["formats"][0]], ["pushed", "traefik"]);
    assert!(source["last_line"].is_string() && source["silent"] == false, "{source}");
}

#[tokio::test]
async fn only_a_batch_that_was_taken_gets_200_and_one_odd_byte_loses_no_line() {
    let (_origin, proxy) = start("").await;
    let url = format!("http://{}/ingest/shop", address(&proxy));
    for method in [http::Method::PATCH, http::Method::GET] {
        let request = client().request(method, &url).bearer_auth(TOKEN);
        assert_eq!(answer(request.body(logpush(GPTBOT, "/", 200))).await.0, 405);
    }
    let record = |path| json!({"body": {"stringValue": logpush(GPTBOT, path, 200)}});
    let records = ["/caf~", "/p/1"].map(record);
    let body = json!({"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]});
    let body: Vec<_> =
        body.to_string().bytes().map(|it| if it == b'~' { 0xe9 } else { it }).collect();
    let request = client().post(format!("{url}/v1/logs")).bearer_auth(TOKEN);
    assert_eq!(answer(request.body(body)).await.0, 200);
    assert_eq!(counted(&proxy).await, 2.0);
}

#[tokio::test]
async fn the_lines_of_a_zones_other_hosts_are_left_out() {
    let origin = Origin::healthy().await;
    let mut setup = receiving("");
    setup.site = format!("public_url = 'http://shop.localhost:1'\n{}", setup.site);
    let proxy = Proxy::start(&origin.url(), setup).await;
    let on = |host| {
        logpush(GPTBOT, "/", 200).replacen('{', &format!("{{\"ClientRequestHost\":\"{host}\","), 1)
    };
    push(
        &proxy,
        ["shop.localhost", "www.shop.localhost", "staging.shop.localhost"].map(on).concat(),
    )
    .await;
    assert_eq!(counted(&proxy).await, 2.0);
}
