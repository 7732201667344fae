//! The formats of balancers, CDNs and hosts, and what is wrapped around them.

use std::time::{Duration, UNIX_EPOCH};

use crawlsight_facts::formats::access_log::{Ending, Flaw, Format};
use crawlsight_facts::outcome::Outcome;
use serde_json::json;

use crate::{CADDY, CLOUDFLARE, CLOUDFRONT, COMBINED, each_line, entry, flaw, last};

const ALB: &str = r#"h2 2026-10-10T20:55:36.250000Z app/shop/50dc 203.0.113.7:2817 10.0.0.1:80 0.000 0.125 0.000 200 200 34 512 "GET https://shop.example:443/a?b=c HTTP/2.0" "Bot (+https://b.example)" TLS_AES TLSv1.3 arn:group "Root=1-58" "shop.example" "arn:cert" 7 2026-10-10T20:55:36.000000Z "waf,forward" "-" "-""#;
const GOOGLE: &str = r#"{"httpRequest":{"requestMethod":"GET","requestUrl":"https://shop.example/a?b=c","status":200,"responseSize":"512","userAgent":"Bot (+https://b.example)","remoteIp":"203.0.113.7","referer":"https://r.example/","latency":"0.250s"},"jsonPayload":{"statusDetails":"response_sent_by_backend"},"timestamp":"2026-10-10T20:55:36.1Z"}"#;
const TRAEFIK: &str = r#"{"ClientAddr":"10.0.0.2:35368","ClientHost":"192.0.2.1, 203.0.113.7","DownstreamContentSize":512,"DownstreamStatus":200,"Duration":250000000,"OriginStatus":200,"RequestHost":"shop.example","RequestMethod":"GET","RequestPath":"/a?b=c","RouterName":"web@file","StartUTC":"2026-10-10T20:55:36.4Z","level":"info","msg":"","request_Referer":"https://r.example/","request_User-Agent":"Bot (+https://b.example)"}"#;
const TRAEFIK_CLF: &str = r#"203.0.113.7 - - [10/Oct/2026:20:55:36 +0000] "GET /a?b=c HTTP/1.1" 200 512 "https://r.example/" "Bot (+https://b.example)" 1 "web@file" "http://10.0.0.1:80" 250ms"#;
const ENVOY: &str = r#"[2026-10-10T20:55:36.310Z] "GET /a?b=c HTTP/1.1" 200 - 0 512 250 2 "192.0.2.1,203.0.113.7" "Bot (+https://b.example)" "id" "shop.example" "10.0.0.1:80""#;
const ISTIO: &str = r#"[2026-10-10T20:55:36.310Z] "GET /a?b=c HTTP/1.1" 200 - via_upstream - "-" 0 512 250 2 "203.0.113.7" "Bot (+https://b.example)" "id" "shop.example" "10.0.0.1:80" outbound|80||shop 10.0.0.2:1 10.0.0.2:80 10.0.0.3:2 - default"#;
const ENVOY_JSON: &str = r#"{"start_time":"2026-10-10T20:55:36.310Z","method":"GET","path":"/a?b=c","response_code":200,"response_flags":"-","bytes_sent":512,"duration":250,"x_forwarded_for":"203.0.113.7","user_agent":"Bot (+https://b.example)","authority":"shop.example"}"#;
const HAPROXY: &str = r#"Oct 10 20:55:36 lb haproxy[17]: 203.0.113.7:52264 [10/Oct/2026:20:55:36.476] web~ app/a 0/0/0/125/250 200 512 - - ---- 1/1/0/0/0 0/0 {https://r.example/|Bot (+https://b.example)|shop.example} {text/html} "GET /a?b=c HTTP/1.1""#;
const HAPROXY_CLF: &str = r#"203.0.113.7 - - [10/Oct/2026:20:55:36 +0000] "GET /a?b=c HTTP/1.1" 200 512 "" "" 55412 188 "web" "app" "a" 0 0 0 125 250 ---- 1 1 0 0 0 0 0 "" "" "" "Bot (+https://b.example)" "#;
const INGRESS: &str = r#"203.0.113.7 - - [10/Oct/2026:20:55:36 +0000] "GET /a?b=c HTTP/1.1" 200 512 "https://r.example/" "Bot (+https://b.example)" 90 0.250 [shop-80] [] 10.0.0.1:80 512 0.249 200 1f2e"#;
const AKAMAI: &str = r#"{"reqTimeSec":"1791665736.1","cliIP":"203.0.113.7","reqHost":"shop.example","reqMethod":"GET","reqPath":"a","queryStr":"b=c","statusCode":"200","UA":"Bot+(%2Bhttps://b.example)","referer":"https%3A%2F%2Fr.example%2F","bytes":"512","turnAroundTimeMSec":"250","securityRules":"-"}"#;
const BUNNY: &str = "HIT|200|1791665736123|512|390|203.0.113.7|https://r.example/|https://shop.example/a?b=c|WA|Bot (+https://b.example)|322b|GB";
const IIS: &str = "2026-10-10 20:55:36 10.0.0.1 GET /a b=c 443 - 203.0.113.7 Bot+(+https://b.example) https://r.example/ 200 0 0 250";
const VERCEL: &str = r#"{"id":"1","deploymentId":"dpl_1","source":"lambda","host":"x.vercel.app","path":"/[slug]","requestId":"r1","message":"hello","timestamp":1,"proxy":{"timestamp":1791665736123,"method":"GET","host":"shop.example","path":"/a?b=c","userAgent":["Bot (+https://b.example)"],"referer":"https://r.example/","clientIp":"203.0.113.7","statusCode":200,"responseByteSize":512}}"#;
const NETLIFY: &str = r#"{"log_type":"traffic","timestamp":"2026-10-10T20:55:36Z","method":"GET","url":"https://shop.example/a?b=c","status_code":200,"response_size":512,"client_ip":"203.0.113.7","user_agent":"Bot (+https://b.example)","site_id":"s"}"#;
const NGINX_JSON: &str = r#"{"uri":"/index.php","time_iso8601":"2026-10-10T20:55:36+00:00","remote_addr":"203.0.113.7","request":"GET /a?b=c HTTP/1.1","status":"200","upstream_status":"502","body_bytes_sent":"512","request_time":"0.250","host":"shop.example","http_referer":"https://r.example/","http_user_agent":"Bot (+https://b.example)"}"#;
const ELASTIC: &str = r#"{"@timestamp":"2026-10-10T20:55:36Z","source":{"ip":"203.0.113.7"},"host":{"name":"web-1"},"url":{"path":"/a","query":"b=c"},"http":{"request":{"method":"GET"},"response":{"status_code":200}},"user_agent":{"original":"Bot (+https://b.example)"},"message":"done"}"#;

/// How it ended, and what is named for that.
fn blame(line: &str) -> (Outcome, Option<String>) {
    entry(line, |it| {
        let named = it.refuser.map(|refuser| refuser.rule.unwrap_or_else(|| "no rule".into()));
        (it.ending.outcome(), named)
    })
}

#[test]
fn every_format_gives_the_same_request() {
    use Format::*;
    // With which of the host, the referrer, the bytes and the time it has.
    for (line, format, has) in [
        (ALB, Alb, "h bt"),
        (GOOGLE, GoogleCloud, "hrbt"),
        (TRAEFIK, Traefik, "hrbt"),
        (TRAEFIK_CLF, Traefik, " rbt"),
        (ENVOY, Envoy, "h bt"),
        (ISTIO, Envoy, "h bt"),
        (ENVOY_JSON, Envoy, "h bt"),
        (HAPROXY, HaProxy, "hrbt"),
        (HAPROXY_CLF, HaProxy, "  bt"),
        (INGRESS, IngressNginx, " rbt"),
        (AKAMAI, Akamai, "hrbt"),
        (BUNNY, Bunny, "hrb "),
        (IIS, Iis, " r t"),
        (VERCEL, Vercel, "hrb "),
        (NETLIFY, Netlify, "h b "),
        (NGINX_JSON, Json, "hrbt"),
        (ELASTIC, Json, "    "),
    ] {
        entry(line, |it| {
            let time = UNIX_EPOCH + Duration::from_secs(1_791_665_736);
            assert_eq!((it.format, it.time, it.status), (format, time, 200), "{line}");
            assert_eq!(it.client, Some([203, 0, 113, 7].into()), "{line}");
            assert_eq!(it.target.as_deref(), Some("/a?b=c"), "{line}");
            assert_eq!(it.user_agent, "Bot (+https://b.example)", "{line}");
            assert_eq!(it.method, if format == Bunny { "" } else { "GET" }, "{line}");
            let host = it.host.as_deref().map(|host| host.trim_end_matches(":443"));
            assert_eq!(host, has.contains('h').then_some("shop.example"), "{line}");
            assert_eq!(
                it.referer.as_deref(),
                has.contains('r').then_some("https://r.example/"),
                "{line}"
            );
            assert_eq!(it.bytes, has.contains('b').then_some(512), "{line}");
            assert_eq!(it.took, has.contains('t').then_some(Duration::from_millis(250)), "{line}");
        });
        // No cut of it panics, or reads as another format's request.
        for (end, _) in line.char_indices().skip(1) {
            each_line(&line.as_bytes()[..end], usize::MAX, |cut| {
                assert!(
                    cut.entry.ok().flatten().is_none_or(|it| it.status == 200 || format == Iis),
                    "{}",
                    cut.text
                );
            });
        }
    }
    assert!(Format::all().enumerate().all(|(place, format)| format as usize == place));
}

#[test]
fn a_refusal_names_its_rule_and_one_that_was_passed_on_names_none() {
    use Outcome::*;
    let cloudflare = |fields: &str| {
        CLOUDFLARE.replace(":200,", &format!(":403,\"OriginResponseStatus\":0,{fields},"))
    };
    let alb =
        |status: &str, actions| ALB.replace("200 200", status).replace("waf,forward", actions);
    let armor = r#""enforcedSecurityPolicy":{"name":"bots","priority":90,"outcome":"DENY"},"statusDetails""#;
    let vercel = |fields| VERCEL.replace(":200,", fields);
    let haproxy = |ending| HAPROXY.replace("200 512 - - ----", ending);
    let caddy = |took| CADDY.replace(":200,", ":0,").replace("0.0009", took);
    let cloudfront = |status, result| CLOUDFRONT.replace("\t200\t", status).replace("Miss", result);
    for (line, outcome, named) in [
        (
            cloudflare(
                r#""SecurityAction":"block","SecurityRuleID":"4f2a","SecurityRuleDescription":"No\nbots""#,
            ),
            Blocked,
            Some("rule 4f2a (\"No bots\")"),
        ),
        (
            cloudflare(r#""SecurityActions":["log","block"],"SecurityRuleIDs":["a","b"]"#),
            Blocked,
            Some("rule b"),
        ),
        (cloudflare(r#""WorkerSubrequestCount":0"#), Blocked, Some("no rule")),
        (cloudflare(r#""WorkerSubrequestCount":1,"SecurityAction":"""#), Blocked, None),
        (cloudfront("\t202\t", "Error"), Challenged, Some("no rule")),
        (cloudfront("\t405\t", "Error"), Challenged, Some("no rule")),
        (cloudfront("\t405\t", "Error").replace("GET", "PUT"), Error, None),
        (cloudfront("\t202\t", "Miss"), Served, None),
        (alb("403 -", "waf"), Blocked, Some("no rule")),
        (alb("202 -", "waf"), Challenged, Some("no rule")),
        (alb("403 -", "waf,fixed-response"), Blocked, Some("the listener rule of priority 7")),
        (alb("403 403", "waf,forward"), Blocked, None),
        (alb("460 -", "forward"), Abandoned, None),
        (
            GOOGLE.replace(":200", ":404").replace("\"statusDetails\"", armor),
            Blocked,
            Some("the rule of priority 90 (\"bots\")"),
        ),
        (GOOGLE.replace("\"status\":200,", ""), Abandoned, None),
        (
            vercel(r#":403,"wafAction":"deny","wafRuleId":"rule_ai","#),
            Blocked,
            Some("rule rule_ai"),
        ),
        (vercel(r#":429,"wafAction":"challenge","#), Challenged, Some("no rule")),
        (vercel(r#":200,"wafAction":"challenge","#), Served, None),
        (vercel(r#":403,"wafAction":"log","#), Blocked, None),
        (
            AKAMAI.replace("\"200\"", "\"403\"").replace("\"-\"", "\"P_1|39|3991\""),
            Blocked,
            Some("rule 3991 (\"P_1\")"),
        ),
        (
            TRAEFIK.replace("mStatus\":200", "mStatus\":403").replace(":200", ":0"),
            Blocked,
            Some("the router web@file"),
        ),
        (TRAEFIK_CLF.replace(" 200 ", " 403 "), Blocked, None),
        (haproxy("403 192 - - PR--"), Blocked, Some("the frontend web")),
        (haproxy("-1 0 - - PR--"), Blocked, Some("the frontend web")),
        (haproxy("503 0 - - CC--"), Abandoned, None),
        (haproxy("403 9 - - ----"), Blocked, None),
        (ENVOY.replace("200 -", "0 DC"), Abandoned, None),
        (caddy("0"), Blocked, Some("the directive abort")),
        (caddy("0.3"), Abandoned, None),
        (caddy("0").replacen('{', r#"{"msg":"NOP","#, 1), Served, None),
        (
            cloudflare(r#""SecurityAction":"skip","SecurityRuleID":"allow1""#),
            Blocked,
            Some("no rule"),
        ),
    ] {
        assert_eq!(blame(&line), (outcome, named.map(String::from)), "{line}");
    }
    assert!(!entry(&cloudflare(r#""WorkerSubrequestCount":1"#), |it| it.refused_by_edge));
    assert_eq!(entry(&caddy("0"), |it| it.ending), Ending::Dropped);
}

#[test]
fn cloudflare_is_timed_to_the_fraction_where_it_has_one() {
    for (start, end, millis) in [
        ("1791665736900000000", "1791665737150000000", Some(250)),
        (r#""2026-10-10T20:55:36.9Z""#, r#""2026-10-10T20:55:37.15Z""#, Some(250)),
        ("1791665736", "1791665737", None),
    ] {
        let line = CLOUDFLARE
            .replace("1791665736123456789", &format!("{start},\"EdgeEndTimestamp\":{end}"));
        assert_eq!(entry(&line, |it| it.took), millis.map(Duration::from_millis), "{line}");
    }
}

#[test]
fn a_client_cannot_write_its_own_address() {
    let forged = ENVOY.replace("192.0.2.1,203.0.113.7", "203.0.113.7\" \"Bot,192.0.2.1");
    assert_eq!(entry(&forged, |it| it.client), None);
    let forged = HAPROXY.replace("https://r.example/", "192.0.2.1");
    assert!(entry(&forged, |it| it.forwarded_for.is_none()));
    let forged =
        format!("<14>1 - - - {}", COMBINED.replace("GPTBot/1.2", &format!("x: {NGINX_JSON}")));
    assert!(last(&forged, |read| read
        .ok()
        .flatten()
        .is_none_or(|it| it.format == Format::Combined)));
}

#[test]
fn wrappers_are_taken_off() {
    let docker = |line: &str, stream| {
        json!({"log": format!("{line}\n"), "stream": stream, "time": "2020-01-01T00:00:00Z"})
            .to_string()
    };
    for line in [INGRESS, TRAEFIK, HAPROXY] {
        let cri = format!("2020-01-01T00:00:00.1Z stdout F {line}");
        let vector = json!({"message": cri, "host": "node-1", "timestamp": 1}).to_string();
        let bare = entry(line, |it| format!("{it:?}"));
        for wrapped in [docker(line, "stdout"), docker(line, "stderr"), cri, vector] {
            assert_eq!(entry(&wrapped, |it| format!("{it:?}")), bare, "{wrapped}");
        }
    }
    assert_eq!(
        entry(&format!("<134>2026-10-10T20:55:36Z cache-1 shop[9]: {NGINX_JSON}"), |it| it.status),
        200
    );
    assert!(last(&docker("reloading", "stderr"), |read| read == Ok(None)));
    assert_eq!(flaw(&docker("reloading", "stdout")), Some(Flaw::Unrecognised));
    let deep = (0..5).fold(COMBINED.to_owned(), |line, _| docker(&line, "stdout"));
    assert_eq!(flaw(&deep), Some(Flaw::Unrecognised));
}

#[test]
fn objects_are_found_in_arrays_run_together_and_spread_over_lines() {
    let odd = NGINX_JSON.replace("Bot (", r#"}{ \"], \\\\ ("#);
    let spread = serde_json::to_string_pretty(
        &[CADDY, &odd].map(|it| serde_json::from_str::<serde_json::Value>(it).unwrap()),
    );
    for (log, count) in [
        (format!("[{}]", [&*odd; 1000].join(",")), 1000),
        (format!("{CADDY}{odd} {GOOGLE}\n"), 3),
        (spread.unwrap().replace('\n', "\r\n"), 2),
        ("[]\n[ ]".to_owned(), 0),
    ] {
        for piece in [1, 7, usize::MAX] {
            let mut read = Vec::new();
            each_line(log.as_bytes(), piece, |line| read.push(line.entry.map(|it| it.is_some())));
            assert_eq!(read, vec![Ok(true); count]);
        }
    }
    let mut read = Vec::new();
    let damaged = format!("{}\n{{\n{CADDY}\n{COMBINED}", &CADDY[..70]);
    each_line(damaged.as_bytes(), 5, |line| read.push(line.entry.err()));
    assert_eq!(read, [Some(Flaw::Cut), Some(Flaw::Cut), None, None]);
}

#[test]
fn vercel_counts_each_request_once() {
    let build = r#"{"id":"2","deploymentId":"dpl_1","source":"build","message":"Compiled"}"#;
    let revalidation = VERCEL.replace("r1", "r2").replace(":200,", ":-1,");
    let log = [VERCEL, VERCEL, build, &revalidation, &VERCEL.replace("r1", "r3")].join("\n");
    let mut read = Vec::new();
    each_line(log.as_bytes(), 99, |line| read.push(line.entry.unwrap().is_some()));
    assert_eq!(read, [true, false, false, false, true]);
}

#[test]
fn iis_follows_its_header() {
    let header =
        "#Software: IIS\n#Date: 2026-10-10 20:55:36\n#Fields: date time cs-uri-stem sc-status";
    assert_eq!(
        flaw(&format!("{header}\n2026-10-10 20:55:36 /a 403")),
        Some(Flaw::NoUserAgent(Format::Iis))
    );
    let log = format!("{header} cs(User-Agent)\n2026-10-10 20:55:36 /a 403 A+(b;++http://c)");
    assert_eq!(
        entry(&log, |it| (it.status, it.user_agent.into_owned())),
        (403, "A (b; +http://c)".into())
    );
}
