//! The five signals of authority.

use std::time::SystemTime;

use crawlsight_catalog::Mark::{Fail, NotApplicable, Partial, Pass, Unmeasured};
use serde_json::{Value, json};

use super::{Client, json_reply, query};
use crate::agentexchange::group;
use crate::site::{Case, Request, Response, Site};

pub const PAGE_RANK: Client = Client {
    source: "open_pagerank",
    base: "/v1",
    settings: "",
    check: "open-pagerank",
    site: Site::new,
    key_in: Client::BEARER,
    knowing: |request| page_rank(request, json!(6.5)),
    empty: (|request| page_rank(request, Value::Null), Fail),
};

pub const WIKIDATA: Client = Client {
    source: "wikidata",
    base: "/w/api.php",
    check: "wikipedia-presence",
    knowing: wikidata,
    empty: (|_| json_reply(200, &json!({"batchcomplete": "", "query": {"search": []}})), Fail),
    ..PAGE_RANK
};

pub const TRANCO: Client = Client {
    source: "tranco",
    base: "/api/",
    check: "tranco-rank",
    knowing: |request| {
        let day = |date, rank| json!({"date": date, "rank": rank});
        let days = [day("2026-03-01", 900), day("2026-03-03", 1000), day("2026-03-02", 1100)];
        only_at(request, "/api/ranks/domain/shop.example", &json!({"ranks": days}))
    },
    empty: (|_| json_reply(200, &json!({"ranks": []})), Fail),
    ..PAGE_RANK
};

pub const WAYBACK: Client = Client {
    source: "wayback",
    base: "",
    check: "wayback-first-seen",
    knowing: |request| {
        let path = "/cdx/search/cdx?url=shop.example&output=json&fl=timestamp&limit=1";
        only_at(request, path, &json!([["timestamp"], ["19990126045828"]]))
    },
    empty: (|_| json_reply(200, &json!([])), Fail),
    ..PAGE_RANK
};

pub const RDAP: Client = Client {
    source: "rdap",
    base: "/rdap/dns.json",
    check: "domain-age",
    knowing: |request| {
        rdap(request, &[("expiration", "2031-01-01"), ("registration", "1998-09-15")])
    },
    empty: (|request| rdap(request, &[("last changed", "2020-01-01")]), Unmeasured),
    ..PAGE_RANK
};

pub const ALL: [Client; 5] = [PAGE_RANK, WIKIDATA, TRANCO, WAYBACK, RDAP];

fn only_at(request: &Request, path: &str, body: &Value) -> Response {
    if request.path == path {
        json_reply(200, body)
    } else {
        Response::new(400, &[], "Bad request")
    }
}

fn page_rank(request: &Request, rank: Value) -> Response {
    let message: Value = serde_json::from_str(&request.body).unwrap();
    let row =
        json!({"domain": message["domains"][0], "found": !rank.is_null(), "open_page_rank": rank});
    only_at(request, "/v1/domains/bulk", &json!({"as_of": "2026-03-01", "results": [row]}))
}

/// The item with articles is on the second page.
fn wikidata(request: &Request) -> Response {
    let link = |title| json!({"title": title, "badges": []});
    let is_ours = query(request, "srsearch").contains("P856=http://www.shop.example/");
    let body = match (&*query(request, "action"), &*query(request, "sroffset")) {
        ("query", _) if !is_ours => json!({"query": {"search": []}}),
        ("query", "0") => {
            json!({"continue": {"sroffset": 50}, "query": {"search": [{"title": "Q1"}]}})
        }
        ("query", "50") => json!({"query": {"search": [{"title": "Q2"}, {"title": "Q3"}]}}),
        ("wbgetentities", _) if query(request, "ids") == "Q1|Q2|Q3" => json!({"entities": {
            "Q1": {"sitelinks": []},
            "Q2": {"sitelinks": {
                "commonswiki": link("Category:Acme"), "dewiki": link("Acme GmbH"),
                "enwiki": link("Acme"), "enwikiquote": link("Acme"), "zh_yuewiki": link("Acme"),
            }},
            "Q3": {"missing": ""},
        }}),
        _ => json!({"error": {"code": "badvalue", "info": "Unrecognized value"}}),
    };
    json_reply(200, &body)
}

fn rdap(request: &Request, events: &[(&str, &str)]) -> Response {
    let (_, host) = request.headers.iter().find(|(name, _)| name == "host").unwrap();
    if request.path == "/rdap/dns.json" {
        let service = |ending, path| json!([[ending], [format!("http://{host}/{path}/")]]);
        return json_reply(
            200,
            &json!({"services": [service("ample", "a"), service("example", "b")]}),
        );
    }
    let event = |(action, day): &(&str, &str)| json!({"eventAction": action, "eventDate": format!("{day}T04:00:00Z")});
    let events: Vec<_> = events.iter().map(event).collect();
    only_at(
        request,
        "/b/domain/shop.example",
        &json!({"objectClassName": "domain", "events": events}),
    )
}

fn saying(client: &Client, body: Value) -> Site {
    client.served_by(move |_| json_reply(200, &body))
}

/// The first of January, at least this many whole years ago and under two more.
fn years_ago(years: u64) -> String {
    let days = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() / 86_400;
    format!("{}-01-01", 1970 + (days - 2) * 4 / 1461 - years)
}

fn registered(events: [(&'static str, String); 2]) -> Site {
    RDAP.served_by(move |request| rdap(request, &events.each_ref().map(|(it, day)| (*it, &**day))))
}

fn at(root: &str) -> Site {
    let mut site = Site::new();
    site.root = root.parse().unwrap();
    site
}

pub fn cases() -> Vec<Case> {
    let old = || ("registration", "1998-09-15".to_owned());
    let no_article = WIKIDATA.served_by(|request| match &*query(request, "action") {
        "query" => json_reply(200, &json!({"query": {"search": [{"title": "Q1"}]}})),
        _ => json_reply(200, &json!({"entities": {"Q1": {"sitelinks": {"commonswiki": {}}}}})),
    });
    let other = json!({"results": [{"domain": "other.example", "open_page_rank": 9}]});
    let paged = json!([["urlkey", "timestamp"], ["example,shop)/", "19970126045828"], [], ["key"]]);
    let mut cases = vec![
        Case("open-pagerank", Partial, PAGE_RANK.served_by(|it| page_rank(it, json!(4.99)))),
        Case("open-pagerank", Unmeasured, PAGE_RANK.served_by(|it| page_rank(it, json!(65)))),
        Case("open-pagerank", Unmeasured, saying(&PAGE_RANK, other)),
        Case("wikipedia-presence", Fail, no_article),
        Case("wikipedia-presence", Unmeasured, saying(&WIKIDATA, json!({"error": {"code": "x"}}))),
        Case("tranco-rank", Fail, saying(&TRANCO, json!({"ranks": [{"rank": 1_000_001}]}))),
        Case("tranco-rank", Unmeasured, saying(&TRANCO, json!({"ranks": [{"rank": -1}]}))),
        Case("wayback-first-seen", Pass, saying(&WAYBACK, paged)),
        Case("wayback-first-seen", Fail, saying(&WAYBACK, json!([["timestamp"]]))),
        Case(
            "wayback-first-seen",
            Unmeasured,
            saying(&WAYBACK, json!([["timestamp"], ["29990101"]])),
        ),
        Case("domain-age", Partial, registered([old(), ("reregistration", years_ago(2))])),
        Case("domain-age", Fail, registered([old(), ("reregistration", today())])),
        Case(
            "domain-age",
            Unmeasured,
            RDAP.served_by(|it| rdap(it, &[("registration", "0001-01-01")])),
        ),
        Case(
            "domain-age",
            Unmeasured,
            saying(&RDAP, json!({"services": [[["com"], ["https://a.example/"]]]})),
        ),
        Case(
            "domain-age",
            NotApplicable,
            RDAP.added_to(at("https://lamps.github.io/"), RDAP.knowing),
        ),
    ];
    for client in ALL {
        cases.push(Case(client.check, Pass, client.served_by(client.knowing)));
        cases.push(Case(client.check, client.empty.1, client.served_by(client.empty.0)));
    }
    cases
}

fn today() -> String {
    humantime::format_rfc3339(SystemTime::now()).to_string()[..10].to_owned()
}

#[test]
fn open_pagerank_conforms() {
    PAGE_RANK.conforms();
}

#[test]
fn the_older_open_pagerank_conforms() {
    fn reply(request: &Request, status: u16, rank: Value) -> Response {
        let row =
            json!({"status_code": status, "page_rank_decimal": rank, "domain": "shop.example"});
        let path = "/api/v1.0/getPageRank?domains%5B%5D=shop.example";
        only_at(request, path, &json!({"status_code": 200, "response": [row]}))
    }
    let (base, key_in) = ("/api/v1.0", ("api-opr", ""));
    let knowing = |request: &Request| reply(request, 200, json!(7.1));
    let empty = |request: &Request| reply(request, 404, json!(""));
    Client { base, key_in, knowing, empty: (empty, Fail), ..PAGE_RANK }.conforms();
}

#[test]
fn wikidata_conforms() {
    WIKIDATA.conforms();
    let reason = WIKIDATA.served_by(wikidata).check(WIKIDATA.check).reason;
    assert_eq!(reason, "Wikipedia has \"Acme\" (Q2) in 3 languages");
}

#[test]
fn tranco_conforms() {
    TRANCO.conforms();
}

#[test]
fn wayback_conforms() {
    WAYBACK.conforms();
}

#[test]
fn rdap_conforms() {
    RDAP.conforms();
}

#[test]
fn rdap_is_asked_about_the_registered_name_through_a_redirecting_server() {
    let site = at("https://docs.shop.example/").asking(("rdap", "", ""), |request| match &*request
        .path
    {
        "/domain/shop.example" => Response::new(302, &[("location", "/b/domain/shop.example")], ""),
        _ => (RDAP.knowing)(request),
    });
    assert_eq!(site.check("domain-age").reason, "shop.example was registered on 1998-09-15");
    let unknown = Site::new().asking(("rdap", "", ""), |_| Response::new(404, &[], ""));
    assert_eq!(unknown.check("domain-age").reason, "RDAP has no record of shop.example");
}

#[test]
fn a_downloaded_list_is_read_in_any_wrapping_and_offline() {
    use std::io::Write;

    use flate2::Compression;
    use flate2::write::GzEncoder;
    use zip::ZipWriter;
    use zip::write::SimpleFileOptions;

    let list = b"\xef\xbb\xbf1,big.example\r\n2,myshop.example\r\n3,Shop.example\r\n";
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    let mut zip = ZipWriter::new_stream(Vec::new());
    zip.start_file("a.csv", SimpleFileOptions::default()).unwrap();
    gzip.write_all(list).and_then(|()| zip.write_all(list)).unwrap();
    for (bytes, reason) in [
        (list.to_vec(), "has Tranco rank 3"),
        (gzip.finish().unwrap(), "has Tranco rank 3"),
        (zip.finish().unwrap().into_inner(), "has Tranco rank 3"),
        (b"rank,domain\n1,big.example".to_vec(), "not among the 1 domains"),
        (b"<html>Not found</html>".to_vec(), "`list` that cannot be used"),
        (b"PK\x03\x04".to_vec(), "`list` that cannot be used"),
    ] {
        let mut site =
            TRANCO.added_to(Site::new().set("offline = true"), TRANCO.knowing).set("list = 'top'");
        std::fs::write(site.consulting().folder.path().join("top"), bytes).unwrap();
        let check = site.check(TRANCO.check);
        assert!(check.reason.contains(reason) && site.sent().is_empty(), "{}", check.reason);
    }
}

#[test]
fn authority_has_the_methods_weights_and_leaves_readiness_alone() {
    let plain = crate::sites::docs();
    let site = ALL.iter().fold(plain.clone(), |site, client| client.added_to(site, client.knowing));
    // 30 × 0.65 + 20 × (0.5 + 0.5 × 2/29) + 20 × (1 − 3/6) + 15 + 15
    assert_eq!(group(&site.rubric("agentlayers"), "Authority"), Some(70));
    let [with, without] = [site, plain].map(|site| site.rubric("readiness"));
    assert_eq!(
        (with.score, with.coverage, with.gains),
        (without.score, without.coverage, without.gains)
    );
}
