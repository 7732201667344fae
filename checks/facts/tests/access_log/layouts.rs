//! Formats that the owner describes.

use crawlsight_facts::formats::access_log::{Layout, Reader};

use crate::COMBINED;

/// The client, host, method, target, status and User-Agent.
fn read(layout: &Layout, log: &str) -> String {
    let (mut reader, mut read) = (Reader::default(), String::new());
    reader.set_layout(layout);
    reader.feed(format!("{log}\n").as_bytes(), |line| {
        let it = line.entry.expect(log).expect(log);
        let (host, target) = (it.host.unwrap_or("-".into()), it.target.expect(log));
        let client = it.client.expect(log);
        read = format!("{client} {host} {} {target} {} {}", it.method, it.status, it.user_agent);
    });
    read
}

#[test]
fn a_pasted_log_format_is_read() {
    for (format, line) in [
        (
            "log_format timed escape=default '$remote_addr $host [$time_local] ' # it's ours\n \
             '\"$request\" $upstream_addr $status \"$http_user_agent\"';",
            r#"192.0.2.1 shop.example [10/Oct/2026:13:55:36 -0700] "GET /a?b HTTP/1.1" 10.0.0.1:80, 10.0.0.2:80 403 "A \x22B\x22""#,
        ),
        (
            "$time_local $request $status ${remote_addr} $http_host $http_user_agent",
            r#"10/Oct/2026:13:55:36 -0700 GET /a?b HTTP/1.1 403 192.0.2.1 shop.example A "B""#,
        ),
        (
            "$msec|$remote_addr|$request_method|$scheme://$host$uri$is_args$args|$status|$http_user_agent|",
            r#"1791665736.1|192.0.2.1|GET|https://shop.example/a?b|403|A "B"|"#,
        ),
        (
            r#"{"a":"$remote_addr","u":"$http_user_agent","t":$msec,"h":"$host","r":"$request","s":$status}"#,
            r#"{"a":"192.0.2.1","u":"A \"B\"","t":1791665736.1,"h":"shop.example","r":"GET /a?b HTTP/1.1","s":403}"#,
        ),
    ] {
        let layout = Layout::new(Some(format), [].into_iter()).unwrap();
        for log in [line.to_owned(), serde_json::json!({"log": line}).to_string()] {
            assert_eq!(
                read(&layout, &log),
                r#"192.0.2.1 shop.example GET /a?b 403 A "B""#,
                "{format}"
            );
        }
        assert_eq!(read(&layout, COMBINED), "203.0.113.7 - GET /a?b=c 200 GPTBot/1.2");
    }
}

#[test]
fn named_fields_and_columns_are_read() {
    let fields = [("user_agent", "req.browser"), ("address", "who"), ("status", "result")];
    let line = r#"{"ts":1791665736,"who":"192.0.2.1","ip":"10.0.0.1","status":"done","result":403,"method":"GET","path":"/a","req":{"browser":"A"}}"#;
    assert_eq!(
        read(&Layout::new(None, fields.into_iter()).unwrap(), line),
        "192.0.2.1 - GET /a 403 A"
    );

    let names = "#Fields: timestamp c-ip sc-status cs-method cs-host cs-uri-stem cs-user-agent";
    let line = "1791665736.1\t192.0.2.1\t403\tGET\tshop.example\t/a?b\tA%20B";
    let layout = Layout::new(Some(names), [].into_iter()).unwrap();
    assert_eq!(read(&layout, line), "192.0.2.1 shop.example GET /a?b 403 A B");
}

#[test]
fn a_layout_that_cannot_work_says_why() {
    let error = Layout::new(Some("$msec $request $status"), [].into_iter()).unwrap_err();
    assert!(error.contains("$http_user_agent"), "{error}");
    let error = Layout::new(None, [("ua", "x")].into_iter()).unwrap_err();
    assert!(error.contains("user_agent"), "{error}");
}
