//! A mock of each sender, written from its vendor's documentation.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ring::{digest, hmac};
use serde_json::{Value, json};

use super::{
    TOKEN, address, answer, counted, gzip, incident, logpush, now, post, push, source, start,
};
use crate::harness::{GPTBOT, PERSON, Visitor, client};

fn hex(bytes: impl AsRef<[u8]>) -> String {
    bytes.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

fn combined(Visitor { address, user_agent }: Visitor, target: &str) -> String {
    format!(
        "{address} - - [10/Oct/2020:13:55:36 +0000] \"GET {target} HTTP/1.1\" 200 9 \"-\" \"{user_agent}\""
    )
}

#[tokio::test]
async fn cloudflare_tries_the_destination_and_its_rule_is_named() {
    let (_origin, proxy) = start("").await;
    let send = async |body: &str| {
        let request = post(&proxy).bearer_auth(TOKEN).header("content-encoding", "gzip");
        answer(request.body(gzip(body))).await
    };
    for trial in [r#"{"content":"tests"}"#, "test", ""] {
        let (status, taken) = send(trial).await;
        assert_eq!((status, &taken["bad"]), (200, &json!(0)), "{trial}");
    }
    let batch: String = (0..3).map(|_| logpush(GPTBOT, "/pricing", 403)).collect();
    assert_eq!(send(&batch).await, (200, json!({"lines": 3, "bad": 0, "repeated": false})));
    assert_eq!(send(&batch).await, (200, json!({"lines": 0, "bad": 0, "repeated": true})));
    assert_eq!(counted(&proxy).await, 3.0);
    let reason = incident(&proxy).await["reason"].to_string();
    for words in [
        "7bd01eeccb6b420fa0be30264603a5cb",
        "Block AI bots",
        "Cloudflare dashboard",
        "custom rules",
    ] {
        assert!(reason.contains(words), "{reason}");
    }
}

#[tokio::test]
async fn vercel_signs_its_batches_and_repeats_its_requests() {
    let (_origin, proxy) = start("vercel_verify = 'team-code'").await;
    let sign = |key: &str, body: &[u8]| {
        hex(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, key.as_bytes()), body))
    };
    let send = async |body: &[u8], signature: String| {
        let request = post(&proxy).header("x-vercel-signature", signature).body(body.to_vec());
        let reply = request.send().await.unwrap();
        assert_eq!(reply.headers()["x-vercel-verify"], "team-code");
        reply.status().as_u16()
    };
    let record = |id: u32, request: &str| {
        let seen = json!({
            "timestamp": now() * 1000, "method": "GET", "host": "shop.example", "path": "/pricing",
            "userAgent": [GPTBOT.user_agent], "clientIp": GPTBOT.address, "statusCode": 403,
            "wafAction": "deny", "wafRuleId": "rule_ai",
        });
        json!({"id": id, "deploymentId": "dpl_1", "source": "firewall", "requestId": request, "proxy": seen})
    };
    assert_eq!(send(b"", sign(TOKEN, b"")).await, 200);
    let array = json!([record(1, "a"), record(2, "a")]).to_string().into_bytes();
    assert_eq!(send(&array, sign("another-teams-secret", &array)).await, 401);
    assert_eq!(send(&array, sign(TOKEN, b"another body")).await, 401);
    assert_eq!(counted(&proxy).await, 0.0);
    assert_eq!(send(&array, sign(TOKEN, &array)).await, 200);

    let lines = format!("{}\n{}\n", record(3, "a"), record(4, "b"));
    assert_eq!(send(&gzip(&lines), sign(TOKEN, lines.as_bytes())).await, 200);
    let zipped = gzip(record(5, "c").to_string());
    assert_eq!(send(&zipped, sign(TOKEN, &zipped)).await, 200);
    assert_eq!(counted(&proxy).await, 3.0);
    let reason = incident(&proxy).await["reason"].to_string();
    assert!(reason.contains("rule_ai") && reason.contains("Vercel dashboard"), "{reason}");
}

#[tokio::test]
async fn firehose_carries_both_of_cloudfronts_logs_and_gets_its_own_replies() {
    let columns = "#Fields: timestamp c-ip sc-status cs-method cs-uri-stem cs-user-agent";
    let (_origin, proxy) = start(&format!("line_format = '{columns}'")).await;
    let user_agent = GPTBOT.user_agent.replace(' ', "%20");
    let real_time = format!("{}.123\t{}\t200\tGET\t/p/1\t{user_agent}\n", now(), GPTBOT.address);
    let standard = json!({
        "timestamp": now().to_string(), "c-ip": GPTBOT.address, "cs-method": "GET",
        "cs-uri-stem": "/p/2", "sc-status": "202", "cs(User-Agent)": user_agent,
        "x-edge-result-type": "Error",
    });
    let data = |text: &str| json!({"data": BASE64_STANDARD.encode(text)});
    let records =
        json!([data(&real_time), {"data": "no base64"}, data(""), data(&standard.to_string())]);
    let send = async |id: &str, key: &str, attempt: u64| {
        let body =
            json!({"requestId": id, "timestamp": now() * 1000 + attempt, "records": records});
        let request = post(&proxy)
            .header("x-amz-firehose-protocol-version", "1.0")
            .header("x-amz-firehose-request-id", id)
            .header("x-amz-firehose-access-key", key)
            .header("content-encoding", "gzip");
        let reply = request.body(gzip(body.to_string())).send().await.unwrap();
        assert_eq!(reply.headers()["content-type"], "application/json");
        assert!(reply.headers().contains_key("content-length"));
        let status = reply.status().as_u16();
        let reply: Value = serde_json::from_slice(&reply.bytes().await.unwrap()).unwrap();
        assert!(reply["requestId"] == id && reply["timestamp"].is_u64(), "{reply}");
        (status, reply["errorMessage"].is_string())
    };
    assert_eq!(send("one", "another-streams-key", 0).await, (401, true));
    for (id, attempt, total) in [("one", 1, 2.0), ("one", 2, 2.0), ("two", 2, 4.0)] {
        assert_eq!(send(id, TOKEN, attempt).await, (200, false));
        assert_eq!(counted(&proxy).await, total);
    }
    assert_eq!(proxy.metric("agent_requests_total", &["outcome=challenged"]).await, 2.0);
    assert_eq!(source(&proxy).await["bad"], 2);
}

#[tokio::test]
async fn fastly_is_let_in_by_its_challenge() {
    let hashed = format!("{}\n", hex(digest::digest(&digest::SHA256, b"service1")));
    for (setting, expected) in [("", "*\n"), ("fastly_services = ['service1']", &hashed)] {
        let (_origin, proxy) = start(setting).await;
        let url = format!("http://{}/.well-known/fastly/logging/challenge", address(&proxy));
        assert_eq!(client().get(url).send().await.unwrap().text().await.unwrap(), expected);
        let line = json!({
            "timestamp": now(), "client_ip": GPTBOT.address, "host": "shop.example", "method": "GET",
            "url": "/p/1", "status": 200, "user_agent": GPTBOT.user_agent, "time_to_first_byte": "0.012",
        });
        let classic = format!("<134>2026-10-10T20:55:36Z cache-fra1 crawlsight[1]: {line}\n");
        for body in [format!("{line}\n"), format!("[{line}]"), classic] {
            assert_eq!(push(&proxy, body).await.0, 200);
        }
        assert_eq!(counted(&proxy).await, 3.0);
    }
}

#[tokio::test]
async fn netlify_gives_its_token_in_the_url_or_as_a_bare_value() {
    let (_origin, proxy) = start("").await;
    let batch = |path: &str| {
        let traffic = json!({
            "log_type": "traffic", "timestamp": now(), "method": "GET", "url": path, "status_code": 200,
            "client_ip": GPTBOT.address, "user_agent": GPTBOT.user_agent, "site_id": "s",
        });
        json!([traffic, {"log_type": "functions", "site_id": "s", "log_message": "Hello"}])
            .to_string()
    };
    let in_url = client().post(format!("http://netlify:{TOKEN}@{}/ingest/shop", address(&proxy)));
    let bare = post(&proxy).header("authorization", TOKEN);
    for request in [in_url.body(batch("/p/1")), bare.body(batch("/p/2"))] {
        assert_eq!(answer(request).await, (200, json!({"lines": 2, "bad": 0, "repeated": false})));
    }
    assert_eq!(counted(&proxy).await, 2.0);
}

/// A length-delimited field of a protobuf message.
fn field(number: u8, bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut field = vec![number << 3 | 2];
    prost::encode_length_delimiter(bytes.as_ref().len(), &mut field).unwrap();
    [field, bytes.as_ref().to_vec()].concat()
}

#[tokio::test]
async fn otlp_is_read_by_its_attributes_or_its_body_and_hears_of_bad_records() {
    let (_origin, proxy) = start("").await;
    let attributes = [
        ("http.request.method", "GET"),
        ("url.path", "/p/1"),
        ("client.address", GPTBOT.address),
        ("user_agent.original", GPTBOT.user_agent),
    ];
    let (line, nanos) = (combined(GPTBOT, "/p/2"), now() * 1_000_000_000);

    let mut pairs =
        attributes.map(|(key, text)| json!({"key": key, "value": {"stringValue": text}})).to_vec();
    pairs.push(json!({"key": "http.response.status_code", "value": {"intValue": "200"}}));
    let records = json!([
        {"timeUnixNano": nanos.to_string(), "attributes": pairs, "unknown": [1]},
        {"body": {"stringValue": "no request"}},
        {"body": {"stringValue": line}},
    ]);
    let body = json!({"resourceLogs": [{"resource": {}, "scopeLogs": [{"logRecords": records}]}]});
    let request = client().post(format!("http://{}/v1/logs", address(&proxy))).bearer_auth(TOKEN);
    let (status, reply) = answer(request.body(body.to_string())).await;
    assert_eq!((status, &reply["partialSuccess"]["rejectedLogRecords"]), (200, &json!("1")));
    assert_eq!(counted(&proxy).await, 2.0);

    let pair = |key, value: Vec<u8>| field(6, [field(1, key), field(2, value)].concat());
    let mut first = [&[1 << 3 | 1][..], &nanos.to_le_bytes()].concat();
    first.extend(attributes.iter().flat_map(|(key, text)| pair(*key, field(1, text))));
    first.extend(pair("http.response.status_code", vec![3 << 3, 0xc8, 0x01]));
    let records = [field(1, "scope"), field(2, first), field(2, field(5, field(1, &line)))];
    let body = field(1, [field(1, "resource"), field(2, records.concat())].concat());
    let send = async |body: Vec<u8>| {
        let request =
            post(&proxy).bearer_auth(TOKEN).header("content-type", "application/x-protobuf");
        let reply = request.body(body).send().await.unwrap();
        assert_eq!(reply.headers()["content-type"], "application/x-protobuf");
        (reply.status().as_u16(), reply.bytes().await.unwrap().is_empty())
    };
    assert_eq!(send(body[..40].to_vec()).await, (400, false));
    for _attempt in 0..2 {
        assert_eq!(send(gzip(&body)).await, (200, true));
        assert_eq!(counted(&proxy).await, 4.0);
    }
}

#[tokio::test]
async fn vector_and_fluent_bit_send_lines_in_any_of_their_forms() {
    let (_origin, proxy) = start("written_by = 'origin'").await;
    let health = client().head(format!("http://{}/ingest/shop", address(&proxy)));
    assert_eq!(answer(health).await.0, 200);
    let [agent, person] = [GPTBOT, PERSON].map(|who| combined(who, "/p/1"));
    let wrapped =
        |key: &str| [&agent, &person].map(|line| json!({key: line, "date": 1.5}).to_string());
    let bodies = [
        format!("{agent}\n{person}").into_bytes(),
        gzip(format!("[{}]", wrapped("message").join(","))),
        wrapped("log").concat().into_bytes(),
        zstd::encode_all(wrapped("log").join("\n").as_bytes(), 3).unwrap(),
    ];
    for body in bodies {
        let pieces = body.chunks(50).map(|piece| Ok::<_, std::io::Error>(piece.to_vec()));
        let chunked = reqwest::Body::wrap_stream(futures::stream::iter(pieces.collect::<Vec<_>>()));
        let request = post(&proxy).basic_auth("shipper", Some(TOKEN)).body(chunked);
        assert_eq!(answer(request).await, (200, json!({"lines": 2, "bad": 0, "repeated": false})));
    }
    assert_eq!((counted(&proxy).await, proxy.metric("requests_total", &[]).await), (4.0, 8.0));
}
