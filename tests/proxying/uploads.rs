//! Replies that come before the upload has ended.

use std::process::Stdio;

use tokio::io::AsyncReadExt;

use super::http2::{post, speak, whole};
use super::pki::{Authority, tls_address};
use super::raw::{Script, ask, read_head, read_rest, read_until, say, soon};
use super::tls::serving;
use crate::harness::Proxy;

fn early(status: u16) -> String {
    format!("HTTP/1.1 {status} Early\r\nContent-Length: 5\r\n\r\nearly")
}

/// Sends more than any window holds, which a reset would stop.
async fn keeps_sending(body: &mut h2::SendStream<bytes::Bytes>) {
    let large = vec![0; 2 << 20].into();
    soon(pingora::protocols::http::v2::write_body(body, large, true, None)).await.unwrap();
}

#[tokio::test]
async fn naming_a_streams_type_does_not_excuse_a_silent_upload() {
    let (_script, proxy) = Script::proxied("[timeouts]\nclient = \"1s\"\norigin = \"1s\"").await;
    let head = "POST / HTTP/1.1\r\nHost: a\r\nContent-Type: application/x-ndjson\r\n";
    for (rest, status) in [
        ("Content-Length: 100\r\n\r\n{}", 408),
        ("Transfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n", 408),
        ("Content-Length: 100\r\nExpect: 100-continue\r\n\r\n", 504),
    ] {
        let reply = read_head(&mut ask(&proxy, format!("{head}{rest}")).await).await;
        assert!(reply.starts_with(&format!("http/1.1 {status}")), "{rest}: {reply}");
    }
    let request = http::Request::post("http://a/").header("content-type", "application/grpc");
    let request = request.header("content-length", 100).body(()).unwrap();
    let (reply, _body) = speak(ask(&proxy, "").await).await.send_request(request, false).unwrap();
    assert_eq!(soon(reply).await.unwrap().status(), 408);
}

#[tokio::test]
async fn an_http_2_upload_is_not_reset_under_an_early_reply() {
    let (mut script, proxy) = Script::proxied("").await;
    let mut client = speak(ask(&proxy, "").await).await;
    for status in [413, 401, 307, 500] {
        let (reply, mut body) = post(&mut client);
        say(&mut script.next().await.0, early(status)).await;
        let mut reply = soon(reply).await.unwrap();
        assert_eq!(reply.status(), status);
        assert_eq!(whole(reply.body_mut()).await.unwrap(), b"early");
        keeps_sending(&mut body).await;
    }
    let (reply, mut body) = post(&mut client);
    drop(script.next().await);
    assert_eq!(soon(reply).await.unwrap().status(), 502);
    keeps_sending(&mut body).await;
}

#[tokio::test]
async fn a_client_that_reads_only_after_a_slow_upload_gets_the_early_reply() {
    let (mut script, proxy) = Script::proxied("[timeouts]\norigin = \"1s\"").await;
    let mut client = ask(&proxy, "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n").await;
    say(&mut script.next().await.0, early(413)).await;
    for _ in 0..4 {
        // The clock.
        read_rest(&mut ask(&proxy, "GET / HTTP/1.1\r\nHost: a\r\n\r\n").await).await;
        say(&mut client, "a").await;
    }
    say(&mut client, "whole").await;
    assert!(read_rest(&mut client).await.ends_with("early"));
}

#[tokio::test]
async fn an_upload_that_the_origin_accepts_early_still_reaches_it_whole() {
    let (mut script, proxy) = Script::proxied("").await;
    let mut client = ask(&proxy, "PUT / HTTP/1.1\r\nHost: a\r\nContent-Length: 6\r\n\r\none").await;
    let (mut origin, _) = script.next().await;
    say(&mut origin, early(202)).await;
    read_until(&mut client, "early").await;
    say(&mut client, "two").await;
    assert_eq!(read_until(&mut origin, "two").await, "onetwo");
    assert_eq!(read_rest(&mut client).await, "");

    let (reply, mut body) = post(&mut speak(ask(&proxy, "").await).await);
    read_head(&mut origin).await;
    say(&mut origin, early(200)).await;
    whole(soon(reply).await.unwrap().body_mut()).await.unwrap();
    body.send_data("tea".into(), true).unwrap();
    assert_eq!(read_until(&mut origin, "0\r\n\r\n").await, "3\r\ntea\r\n0\r\n\r\n");
}

#[tokio::test]
async fn a_client_that_ends_its_upload_short_at_an_errors_head_gets_the_whole_reply() {
    let (mut script, proxy) = Script::proxied("").await;
    let mut client = speak(ask(&proxy, "").await).await;
    let request = http::Request::put("http://shop.example/").header("content-length", 999);
    let (reply, mut body) = client.send_request(request.body(()).unwrap(), false).unwrap();
    let (mut origin, _) = script.next().await;
    say(&mut origin, early(413).replace("\nearly", "\n")).await;
    body.send_data("tea".into(), false).unwrap();
    read_until(&mut origin, "tea").await;
    say(&mut origin, "early").await;
    let mut reply = soon(reply).await.unwrap();
    body.send_data("".into(), true).ok();
    assert_eq!(whole(reply.body_mut()).await.unwrap(), b"early");
}

/// What curl prints: the body and the status, or its error.
async fn curl(proxy: &Proxy, arguments: &[&str]) -> String {
    let mut curl = tokio::process::Command::new("curl");
    curl.args(["-q", "-ksS", "--http2", "--noproxy", "*", "--stderr", "-", "-w", " %{http_code}"]);
    curl.args(arguments).arg(format!("https://{}/", tls_address(proxy)));
    let running = curl.current_dir(&proxy.folder).stdin(Stdio::null()).kill_on_drop(true).output();
    String::from_utf8(soon(running).await.unwrap().stdout).unwrap()
}

#[tokio::test]
#[ignore = "needs curl"]
async fn curl_gets_early_replies_and_a_204_with_a_length_over_http_2() {
    let issued = Authority::new().issue("shop.example", 2090);
    let (mut script, proxy) = Script::behind(serving(&[&issued])).await;
    std::fs::write(proxy.file("upload"), vec![0; 20 << 20]).unwrap();
    for (nth, status) in [413, 401, 307, 503, 202, 200].repeat(5).into_iter().enumerate() {
        let refusing = async {
            let (mut origin, reply) = (script.next().await.0, early(status));
            let (head, body) = reply.split_at(reply.len() - nth % 5);
            origin.set_nodelay(true).unwrap();
            say(&mut origin, head).await;
            // So that the rest of the reply comes apart from its head.
            soon(origin.read_exact(&mut vec![0; 50_000])).await.ok();
            say(&mut origin, body).await;
            soon(tokio::io::copy(&mut origin.take(19 << 20), &mut tokio::io::sink())).await.ok();
        };
        let (printed, ()) = tokio::join!(curl(&proxy, &["-T", "upload"]), refusing);
        assert_eq!(printed, format!("early {status}"));
    }
    let empty = "HTTP/1.1 204 No\r\nContent-Length: 5\r\n\r\n";
    let answering = async { say(&mut script.next().await.0, empty).await };
    assert_eq!(tokio::join!(curl(&proxy, &[]), answering).0, " 204");
}
