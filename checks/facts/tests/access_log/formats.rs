use std::time::UNIX_EPOCH;

use crawlsight_facts::formats::access_log::{Ending, Flaw, Format};
use crawlsight_facts::outcome::Outcome;

use crate::{CADDY, CLOUDFLARE, CLOUDFRONT, COMBINED, entry, flaw, last};

const TIME: u64 = 1_791_665_736;
const CLOUDFRONT_JSON: &str = r#"{"timestamp(ms)":"1791665736000","c-ip":"203.0.113.7","cs-method":"GET","cs-uri-stem":"/a","cs-uri-query":"b=c","sc-status":"200","cs(User-Agent)":"GPTBot/1.2","x-host-header":"shop.example"}"#;

fn seconds(log: &str) -> u64 {
    entry(log, |entry| entry.time.duration_since(UNIX_EPOCH).expect("after 1970").as_secs())
}

fn text(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "none".to_owned(), |value| value.to_string())
}

fn user_agent(log: &str) -> String {
    entry(log, |entry| entry.user_agent.into_owned())
}

fn records_no_request(log: &str) -> bool {
    last(log, |read| read == Ok(None))
}

#[test]
fn every_format_gives_the_same_request() {
    for (log, format, host) in [
        (COMBINED, Format::Combined, "none"),
        (CADDY, Format::Caddy, "shop.example"),
        (CLOUDFLARE, Format::Cloudflare, "shop.example"),
        (CLOUDFRONT, Format::CloudFront, "shop.example"),
        (CLOUDFRONT_JSON, Format::CloudFront, "shop.example"),
    ] {
        assert_eq!(seconds(log), TIME, "{log}");
        entry(log, |entry| {
            assert_eq!((entry.format, entry.ending), (format, Ending::Answered(Outcome::Served)));
            assert_eq!([entry.method, entry.user_agent], ["GET", "GPTBot/1.2"]);
            let read = [text(entry.client), text(entry.host), text(entry.target)];
            assert_eq!(read, ["203.0.113.7", host, "/a?b=c"]);
        });
    }
}

#[test]
fn combined_finds_the_client_and_the_virtual_host() {
    for (who, client, host) in [
        ("2001:db8::1 - -", "2001:db8::1", "none"),
        ("::ffff:192.0.2.1 - -", "192.0.2.1", "none"),
        ("shop.example:443 192.0.2.1 - -", "192.0.2.1", "shop.example:443"),
        ("10.0.0.1:80 2001:db8::1 - ann", "2001:db8::1", "10.0.0.1:80"),
        ("_ 192.0.2.1 - -", "192.0.2.1", "none"),
        ("192.0.2.1 ident -", "192.0.2.1", "none"),
        (r#"192.0.2.1 - """#, "192.0.2.1", "none"),
        ("192.0.2.1 - 66.249.66.1 - [x] y", "192.0.2.1", "none"),
        ("crawl.example.net - 66.249.66.1", "none", "none"),
        ("66.249.66.1, 192.0.2.1 - -", "192.0.2.1", "none"),
        ("web-1  | 192.0.2.1 - -", "192.0.2.1", "none"),
        ("Oct 10 13:55:36 web nginx[7]: 192.0.2.1 - -", "192.0.2.1", "none"),
    ] {
        let line = COMBINED.replace("203.0.113.7 - -", who);
        assert_eq!(entry(&line, |it| [text(it.client), text(it.host)]), [client, host], "{who}");
    }
}

#[test]
fn combined_reads_any_request_line() {
    for (request, target, host) in [
        ("-", "none", "none"),
        ("", "none", "none"),
        (r"\x16\x03\x01 /\x00", "none", "none"),
        ("OPTIONS * HTTP/1.0", "none", "none"),
        ("CONNECT other.example:443 HTTP/1.1", "none", "none"),
        ("GET /old", "/old", "none"),
        ("GET /a b HTTP/1.1", "/a%20b", "none"),
        (r"GET /caf\xC3\xA9 HTTP/2.0", "/caf%C3%A9", "none"),
        ("GET /café HTTP/2.0", "/caf%C3%A9", "none"),
        (r#"GET /\" 500 1 \"x HTTP/1.1"#, "/\"%20500%201%20\"x", "none"),
        ("GET https://other.example/x?y HTTP/1.1", "/x?y", "other.example"),
        ("GET HTTP://u@other.example:81?y HTTP/1.1", "/?y", "other.example:81"),
    ] {
        let line = COMBINED.replace("GET /a?b=c HTTP/1.1", request);
        assert_eq!(entry(&line, |it| [text(it.target), text(it.host)]), [target, host]);
        assert_eq!(entry(&line, |entry| entry.status), 200);
    }
}

#[test]
fn combined_undoes_both_servers_escapes() {
    for (logged, sent) in [
        (r#"a \"b\" c"#, r#"a "b" c"#),
        (r"a \x22b\x22 c", r#"a "b" c"#),
        (r"ends in \\", r"ends in \"),
        (r"\xZZ\tx", "\\xZZ\tx"),
        ("-", ""),
    ] {
        assert_eq!(user_agent(&COMBINED.replace("GPTBot/1.2", logged)), sent);
    }
    let in_referer = COMBINED.replace(r#""-""#, r#""x\" \"ClaudeBot""#);
    assert_eq!(user_agent(&in_referer), "GPTBot/1.2");
}

#[test]
fn combined_takes_a_forwarded_list_from_further_fields() {
    for (more, forwarded) in [
        (r#" "192.0.2.1, 2001:db8::2""#, "192.0.2.1, 2001:db8::2"),
        (r#" "shop.example" rt=0.1 "192.0.2.1""#, "192.0.2.1"),
        (r#" "-" "10.0.0.9:8080""#, "none"),
        (" 512 0.004 [shop-80] [] 10.0.0.9:80 200", "none"),
    ] {
        assert_eq!(entry(&format!("{COMBINED}{more}"), |it| text(it.forwarded_for)), forwarded);
    }
}

#[test]
fn a_hang_up_is_a_block_and_a_client_that_left_is_not() {
    let ending = |status| entry(&COMBINED.replace(" 200 ", status), |entry| entry.ending);
    assert_eq!(ending(" 444 "), Ending::Dropped);
    assert_eq!(ending(" 444 ").outcome(), Outcome::Blocked);
    assert_eq!(ending(" 499 ").outcome(), Outcome::Abandoned);
    let left = CLOUDFRONT.replace("\t200\t", "\t000\t");
    assert_eq!(entry(&left, |entry| entry.ending), Ending::Abandoned);
}

#[test]
fn times_are_read_in_every_form() {
    for form in [
        "1791665736",
        "1791665736123",
        "1791665736123456",
        "1.791665736123e18",
        r#""1791665736123456789""#,
        r#""2026-10-10T20:55:36Z""#,
        r#""2026-10-10T22:55:36.123456789+02:00""#,
        r#""2026-10-10T22:55:36.123+0200""#,
        r#""2026/10/10 20:55:36.123""#,
        r#""11/Oct/2026:02:25:36 +0530""#,
    ] {
        assert_eq!(seconds(&CLOUDFLARE.replace("1791665736123456789", form)), TIME, "{form}");
    }
    for form in ["-1", r#""31/Feb/2026:00:00:00 +0000""#, r#""9999-12-31T23:59:59-23:00""#, "1e99"]
    {
        let line = CLOUDFLARE.replace("1791665736123456789", form);
        assert_eq!(flaw(&line), Some(Flaw::Unreadable("time")), "{form}");
    }
}

#[test]
fn caddy_keeps_headers_and_skips_its_other_messages() {
    entry(CADDY, |entry| {
        assert_eq!(entry.forwarded_for.as_deref(), Some("10.0.0.1, 10.0.0.2"));
        assert_eq!(entry.header("user-agent"), Some("GPTBot/1.2"));
    });
    let old =
        CADDY.replace("client_ip", "x").replace(r#"_ip":"203.0.113.7"#, r#"_addr":"[::1]:80"#);
    assert_eq!(entry(&old, |entry| text(entry.client)), "::1");
    assert!(records_no_request(&CADDY.replace("log.access", "log.error")));
    assert!(records_no_request(
        r#"{"level":"info","ts":1.5,"msg":"serving initial configuration"}"#
    ));
}

#[test]
fn cloudflare_tells_a_challenge_from_a_block_and_the_edge_from_the_origin() {
    use Outcome::*;
    for (fields, outcome, by_edge) in [
        (r#"403,"SecurityAction":"managedChallenge","OriginResponseStatus":0"#, Challenged, true),
        (r#"403,"SecurityAction":"managed_challenge""#, Challenged, true),
        (r#"403,"SecurityAction":"","SecurityActions":["log","block"]"#, Blocked, true),
        (r#"200,"SecurityAction":"block""#, Blocked, true),
        (r#"429,"SecurityAction":"block""#, RateLimited, true),
        (r#"499,"SecurityAction":"connectionClose""#, Blocked, true),
        (r#"503,"FirewallMatchesActions":["jschallenge"]"#, Challenged, true),
        (r#"403,"WAFAction":"unknown","EdgePathingOp":"chl""#, Challenged, true),
        (r#"200,"EdgePathingOp":"chl""#, Served, false),
        (r#"200,"SecurityActions":["challenge","challengeSolved"]"#, Served, false),
        (r#"200,"SecurityActions":["block"],"OriginResponseStatus":200"#, Served, false),
        (r#"200,"SecurityActions":[],"OriginResponseStatus":0"#, Served, false),
        (r#"403,"OriginResponseStatus":200"#, Blocked, true),
        (r#"403,"OriginResponseStatus":403"#, Blocked, false),
        (r#"200,"OriginResponseStatus":503"#, Served, false),
    ] {
        let line = CLOUDFLARE.replace(":200,", &format!(":{fields},"));
        let read = entry(&line, |entry| (entry.ending.outcome(), entry.refused_by_edge));
        assert_eq!(read, (outcome, by_edge), "{fields}");
    }
    for own in [r#""WorkerSubrequest":true"#, r#""ClientRequestSource":"earlyHintsCache""#] {
        assert!(records_no_request(&CLOUDFLARE.replace(r#""RayID":"8a1""#, own)));
    }
}

#[test]
fn cloudfront_follows_its_header_and_decodes_its_values() {
    let header = "#Version: 1.0\n#Fields: sc-status cs(User-Agent) cs-uri-stem time date\n";
    for logged in ["Mozilla/5.0%20(GPTBot)", "Mozilla/5.0%2520(GPTBot)"] {
        let log = format!("{header}403\t{logged}\t/a%2520b\t20:55:36\t2026-10-10");
        assert_eq!(user_agent(&log), "Mozilla/5.0 (GPTBot)");
        assert_eq!(entry(&log, |it| (it.status, text(it.target))), (403, "/a%20b".to_owned()));
        assert_eq!(seconds(&log), TIME);
    }
    assert_eq!(flaw(&format!("{header}403\tGPTBot")), Some(Flaw::Cut));
}

#[test]
fn a_bad_line_says_what_is_wrong_with_it() {
    for (line, expected) in [
        ("hello\tworld".to_owned(), Flaw::Unrecognised),
        (r#"{"name":"package"}"#.to_owned(), Flaw::Unrecognised),
        ("{nope}".to_owned(), Flaw::NotJson),
        (CADDY[..100].to_owned(), Flaw::Cut),
        (COMBINED[..COMBINED.len() - 3].to_owned(), Flaw::Cut),
        (COMBINED.replace(" 200 ", " OK "), Flaw::Unreadable("status")),
        (COMBINED.replace(r#" "-" "GPTBot/1.2""#, ""), Flaw::NoUserAgent(Format::Combined)),
        (CLOUDFLARE.replace("UserAgent", "Referer"), Flaw::NoUserAgent(Format::Cloudflare)),
    ] {
        assert_eq!(flaw(&line), Some(expected), "{line}");
    }
}
