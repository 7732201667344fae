//! Replies through the proxy equal direct ones. `CRAWLSIGHT_PYTHON` names a Python that has httpbin.

use std::collections::BTreeMap;
use std::process::Stdio;

use bytes::Bytes;
use http::{HeaderValue, Method};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use super::pki::{Authority, tls_address};
use super::raw::soon;
use super::tls::serving;
use crate::harness::{GPTBOT, PERSON, Proxy, Setup, client};

const SERVER: &str = "
from httpbin import app
from werkzeug.serving import make_server
server = make_server('127.0.0.1', 0, app, threaded=True)
print(server.port, flush=True)
server.serve_forever()";
/// Those that docs/reference/proxy.md lists as changed in a reply.
const CHANGED: [&str; 3] = ["connection", "date", "transfer-encoding"];
const FORM: (&str, &str) = ("content-type", "application/x-www-form-urlencoded");

/// A method and target, and a header to add.
const CASES: &[(&str, Option<(&str, &str)>)] = &[
    ("GET /get?a=1&a=2&b=%20%C3%A9&show_env=1", None),
    ("HEAD /get", None),
    ("OPTIONS /robots.txt", None),
    ("POST /post", Some(FORM)),
    ("PUT /put", Some(("content-type", "application/octet-stream"))),
    ("PATCH /patch", Some(FORM)),
    ("DELETE /delete", None),
    ("GET /anything/a%2Fb/;c//d", Some(("x-custom", "one, \"two\""))),
    ("GET /headers?show_env=1", Some(("cookie", "a=1; b=2"))),
    ("GET /ip", None),
    ("GET /user-agent", None),
    ("GET /status/204", None),
    ("GET /status/304", None),
    ("GET /status/401", None),
    ("GET /status/402", None),
    ("GET /status/418", None),
    ("GET /status/503", None),
    ("GET /response-headers?X-A=1&X-A=2&Link=%3C/a%3E", None),
    ("GET /cookies/set?a=1&b=2", None),
    ("GET /cookies", Some(("cookie", "a=1; b=2"))),
    ("GET /redirect/2", None),
    ("GET /absolute-redirect/1", None),
    ("GET /basic-auth/a/b", None),
    ("GET /basic-auth/a/b", Some(("authorization", "Basic YTpi"))),
    ("GET /bearer", Some(("authorization", "Bearer token"))),
    ("GET /etag/x", Some(("if-none-match", "\"x\""))),
    ("GET /etag/x", Some(("if-match", "\"y\""))),
    ("GET /cache/60", None),
    ("GET /range/5000", Some(("range", "bytes=100-2999"))),
    ("GET /range/10", Some(("range", "bytes=50-60"))),
    ("GET /gzip", None),
    ("GET /deflate", None),
    ("GET /brotli", None),
    ("GET /encoding/utf8", None),
    ("GET /html", None),
    ("GET /xml", None),
    ("GET /image/png", None),
    ("GET /bytes/0", None),
    ("GET /bytes/102400?seed=1", None),
    ("GET /stream-bytes/102400?seed=1&chunk_size=999", None),
    ("GET /stream/20", None),
    ("GET /drip?duration=0.05&numbytes=5&delay=0", None),
    ("GET /absent", None),
];

#[derive(Debug, PartialEq)]
struct Got {
    status: u16,
    headers: BTreeMap<String, Vec<HeaderValue>>,
    body: Bytes,
}

async fn fetch(request: reqwest::RequestBuilder) -> Got {
    let reply = request.send().await.unwrap();
    let mut headers: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (name, value) in
        reply.headers().iter().filter(|(name, _)| !CHANGED.contains(&name.as_str()))
    {
        headers.entry(name.to_string()).or_default().push(value.clone());
    }
    let (status, mut body) = (reply.status().as_u16(), reply.bytes().await.unwrap().to_vec());
    if body.starts_with(b"\x1f\x8b") {
        // The time of compression.
        body[4..8].fill(0);
    }
    Got { status, headers, body: body.into() }
}

#[tokio::test]
#[ignore = "needs httpbin"]
async fn replies_through_the_proxy_equal_direct_ones() {
    let python = std::env::var("CRAWLSIGHT_PYTHON").expect("CRAWLSIGHT_PYTHON is not set");
    let mut command = Command::new(python);
    command.args(["-c", SERVER]).stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true);
    let mut server = command.spawn().unwrap();
    let port = soon(BufReader::new(server.stdout.take().unwrap()).lines().next_line()).await;
    let direct = format!("http://127.0.0.1:{}", port.unwrap().expect("httpbin did not start"));

    let authority = Authority::new();
    let setup = serving(&[&authority.issue("shop.example", 2090)]);
    let proxy =
        Proxy::start(&direct, Setup { top: "listen = \"127.0.0.1:0\"".into(), ..setup }).await;
    let root = reqwest::Certificate::from_pem(authority.pem().as_bytes()).unwrap();
    let secure = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
    let secure = secure.tls_certs_only([root]).resolve("shop.example", tls_address(&proxy));
    let ways = [
        (client(), proxy.url.as_str(), "http"),
        (secure.http2_prior_knowledge().build().unwrap(), "https://shop.example", "https"),
    ];
    let mut agents_requests = 0;
    for (line, header) in CASES {
        let (method, target) = line.split_once(' ').unwrap();
        let method: Method = method.parse().unwrap();
        for ((through, base, scheme), who) in
            ways.iter().flat_map(|way| [(way, PERSON), (way, GPTBOT)])
        {
            let request = |client: &reqwest::Client, base: &str| {
                let mut request = client.request(method.clone(), format!("{base}{target}"));
                if base.starts_with("http:") {
                    request = request.header("host", "shop.example");
                }
                if method.as_str().starts_with('P') {
                    request = request.body(format!("a=1&b={}", "é".repeat(40_000)));
                }
                let added = header.iter().copied().chain([("user-agent", who.user_agent)]);
                added.fold(request, |request, (name, value)| request.header(name, value))
            };
            // The two request headers that the proxy adds.
            let expected = request(&ways[0].0, &direct).header("x-forwarded-for", "127.0.0.1");
            let expected = fetch(expected.header("x-forwarded-proto", *scheme)).await;
            assert_eq!(fetch(request(through, base)).await, expected, "{line} over {scheme}");
            agents_requests += u32::from(who.address == GPTBOT.address);
        }
    }
    proxy.audited(agents_requests).await;
    assert_eq!(proxy.metric("proxy_errors_total", &[]).await, 0.0);
}
