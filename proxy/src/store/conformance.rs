//! What every `Store` must do. A backend's own test calls `check`.

use std::collections::BTreeMap;
use std::sync::Arc;

use crawlsight_facts::formats::robots::Robots;

use super::backend::{Activity, Pin, Series, SourceReply, Store, StoreError, Version, Write};
use crate::model::finding::{Key, PathId};
use crate::model::traffic::{
    Batch, Column, Group, LastServed, Level, Measure, Period, Query, Span,
};

const ALL: usize = usize::MAX;

/// `open` gives the database of that name, which is empty the first time.
pub fn check(open: impl Fn(&str) -> Box<dyn Store>) {
    let connect = |name: &str| {
        let store = open(name);
        store.connect().unwrap();
        store
    };
    let cases = [
        findings,
        pins,
        robots,
        activity,
        notes,
        entries,
        attachments,
        pruned_entries,
        replies,
        batches,
        traffic,
    ];
    for (number, case) in cases.iter().enumerate() {
        let store = connect(&number.to_string());
        case(&*store);
        store.close().unwrap();
    }
    let store = connect("reopened");
    apply(&*store, [note("a", "kept", "1")]);
    store.connect().and(store.erase_deleted()).and(store.close()).unwrap();
    assert_eq!(connect("reopened").notes("a", ALL).unwrap(), ["1"]);
}

pub fn apply(store: &dyn Store, batch: impl IntoIterator<Item = Write>) {
    store.apply(&batch.into_iter().map(Arc::new).collect::<Vec<_>>()).unwrap();
}

pub fn note(site: &str, name: &str, json: &str) -> Write {
    Write::Note { site: site.into(), name: name.into(), json: json.into() }
}

fn series(site: &str, kind: &'static str) -> Series {
    Series { site: site.into(), kind }
}

fn entry(site: &str, kind: &'static str, id: u64, state: &'static str, gzip: Option<u8>) -> Write {
    let gzip = gzip.map(|byte| [0, byte].into());
    Write::Entry { of: series(site, kind), id, state, json: format!("\"{id} {state}\""), gzip }
}

pub fn refused() -> Write {
    entry("a", "grade", u64::MAX, "done", None)
}

fn findings(store: &dyn Store) {
    let key = |check: &str, agent: &str, id| Key {
        check: check.into(),
        agent: agent.into(),
        path_id: PathId(id),
    };
    let save = |site: &str, key, last_seen: u64| Write::Finding {
        site: site.into(),
        key,
        last_seen,
        json: last_seen.to_string(),
    };
    let all = |site| {
        let mut all = store.findings(site, ALL).unwrap();
        all.sort();
        all
    };
    let first = || key("c", "x", u64::MAX);
    let keys =
        [first(), first(), key("d", "x", u64::MAX), key("c", "y", u64::MAX), key("c", "x", 1)];
    apply(store, keys.into_iter().zip(1..).map(|(key, time)| save("a", key, time)));
    apply(store, [save("b", first(), 3)]);
    assert_eq!(all("a"), ["2", "3", "4", "5"]);
    assert_eq!(store.findings("a", 2).unwrap().len(), 2);
    apply(store, [Write::DeleteFinding { site: "a".into(), key: first() }]);
    assert_eq!([all("a"), all("b")].concat(), ["3", "4", "5", "3"]);
    apply(store, [Write::Prune { before: 4 }]);
    assert_eq!([all("a"), all("b")].concat(), ["4", "5"]);
}

fn rules(time: u64) -> Arc<Robots> {
    Arc::new(Robots::parse(format!("User-agent: *\nDisallow: /é'{time}\n# \0\n").as_bytes()))
}

/// Checks that the text is the one that was written with this time.
fn time_of(time: u64, robots: &Robots) -> u64 {
    assert_eq!(robots.source(), rules(time).source());
    time
}

fn pins(store: &dyn Store) {
    let pin = |at| Pin { at, robots: rules(at) };
    let first = |site: &str, at| Write::FirstPin { site: site.into(), pin: pin(at) };
    let read = |site| store.pin(site).unwrap().map(|it| time_of(it.at, &it.robots));
    apply(store, [first("a", 1), first("a", 2), first("b", 3)]);
    apply(store, [Write::Pin { site: "b".into(), pin: pin(4) }, Write::Prune { before: 9 }]);
    assert_eq!(["a", "b", "c"].map(read), [Some(1), Some(4), None]);
}

fn robots(store: &dyn Store) {
    let add = |site: &str, first_seen| {
        let version = Version { first_seen, robots: rules(first_seen) };
        Write::Robots { site: site.into(), version, most: 3 }
    };
    let read = |site, most| -> Vec<u64> {
        let versions = store.robots_history(site, most).unwrap();
        versions.iter().map(|it| time_of(it.first_seen, &it.robots)).collect()
    };
    apply(store, [add("b", 1), add("a", 2), add("a", 3), add("a", 4), add("a", 5)]);
    assert_eq!([read("a", ALL), read("a", 1)].concat(), [5, 4, 3, 5]);
    apply(store, [Write::Prune { before: 5 }]);
    assert_eq!([read("a", ALL), read("b", ALL)].concat(), [5, 4, 1]);
    apply(store, [add("a", 0)]);
    assert_eq!(read("a", ALL), [0, 5, 4], "the clock was set back");
}

fn activity(store: &dyn Store) {
    let seen = |last_seen| Activity { last_seen, last_success: Some(1), last_block: None };
    let blocked = Activity { last_seen: 5, last_success: None, last_block: Some(4) };
    let save = |site: &str, agent: &str, activity| Write::Activity {
        site: site.into(),
        agent: agent.into(),
        activity,
    };
    apply(store, [save("a", "x", seen(2)), save("a", "y", seen(4)), save("a", "x", blocked)]);
    apply(store, [save("b", "x", seen(6))]);
    assert_eq!([ALL, 1].map(|most| store.activity("a", most).unwrap().len()), [2, 1]);
    apply(store, [Write::Prune { before: 5 }]);
    assert_eq!(store.activity("a", ALL).unwrap(), [("x".into(), blocked)]);
    assert_eq!(store.activity("b", ALL).unwrap(), [("x".into(), seen(6))]);
}

fn notes(store: &dyn Store) {
    let all = |site| store.notes(site, ALL).unwrap();
    apply(store, [note("a 1", "m", "0"), note("a 1", "Z", "1"), note("a 1", "m", "2")]);
    apply(store, [note("a 1", "n", "3"), note("ba 1", "m", "4"), note("ba 1", "n", "5")]);
    assert_eq!([all("a 1"), store.notes("a 1", 1).unwrap()].concat(), ["1", "2", "3", "1"]);
    apply(store, [Write::DeleteNote { site: "ba 1".into(), name: "n".into() }]);
    apply(store, [Write::PruneNotes { site_prefix: "a ", before: "n".into() }]);
    assert_eq!([all("a 1"), all("ba 1")].concat(), ["3", "4"]);
    let keys = [("a 1", "m"), ("a 1", "n"), ("ba 1", "m")];
    let notes = keys.map(|(site, name)| store.note(site, name).unwrap());
    assert_eq!(notes, [None, Some("3".into()), Some("4".into())]);
}

fn entries(store: &dyn Store) {
    let read = |state, before, most| {
        store.entries(&series("a", "grade"), state, before, most).unwrap().concat()
    };
    assert_eq!(store.highest_entry_id().unwrap(), None);
    apply(store, [3, 1, 2].map(|id| entry("a", "grade", id, "new", None)));
    apply(store, [entry("a", "deploy", 4, "new", None), entry("b", "grade", 1 << 60, "new", None)]);
    apply(store, [entry("a", "grade", 2, "done", None)]);
    assert_eq!(read(None, u64::MAX, ALL), r#""3 new""2 done""1 new""#);
    assert_eq!(read(Some("new"), u64::MAX, 2), r#""3 new""1 new""#);
    assert_eq!(read(None, 3, 1), r#""2 done""#);
    apply(store, [Write::DeleteEntry { of: series("a", "grade"), id: 3 }]);
    assert_eq!(read(None, u64::MAX, ALL), r#""2 done""1 new""#);
    assert_eq!(store.highest_entry_id().unwrap(), Some(1 << 60));
}

fn attachments(store: &dyn Store) {
    let put = |id, gzip| entry("a", "grade", id, "done", gzip);
    apply(store, [1, 2, 3, 4].map(|id| put(id, Some(1))));
    apply(
        store,
        [
            put(1, None),
            put(2, Some(2)),
            Write::DeleteEntry { of: series("a", "grade"), id: 4 },
            put(5, None),
        ],
    );
    apply(store, [3, 4, 5].map(|id| Write::ReplaceAttachment { id, gzip: [0, 255].into() }));
    let all = [1, 2, 3, 4, 5].map(|id| store.attachment(id).unwrap());
    assert_eq!(all, [Some(vec![0, 1]), Some(vec![0, 2]), Some(vec![0, 255]), None, None]);
}

fn pruned_entries(store: &dyn Store) {
    let owners = [("a", "deploy"), ("b", "grade"), ("b", "grade")];
    let owners = owners.into_iter().chain([("a", "grade"); 5]);
    apply(store, owners.zip(1..).map(|((site, kind), id)| entry(site, kind, id, "done", Some(1))));
    let left_after = |write| -> Vec<u64> {
        apply(store, [write]);
        let left: Vec<u64> = (1..9).filter(|id| store.attachment(*id).unwrap().is_some()).collect();
        let all = [series("a", "deploy"), series("b", "grade"), series("a", "grade")];
        let rows = all.iter().flat_map(|of| store.entries(of, None, u64::MAX, ALL).unwrap());
        assert_eq!(rows.count(), left.len());
        left
    };
    let prune = |most, through_id, spared| Write::PruneEntries {
        of: series("a", "grade"),
        most,
        through_id,
        spared,
    };
    assert_eq!(left_after(prune(3, 0, vec![4])), [1, 2, 3, 4, 6, 7, 8]);
    assert_eq!(left_after(prune(9, 6, vec![])), [1, 2, 3, 7, 8]);
    let others = Write::PruneOtherSites { in_use: vec!["a".into()], before_id: 3 };
    assert_eq!(left_after(others), [1, 3, 7, 8]);
}

fn replies(store: &dyn Store) {
    let reply =
        |stored| SourceReply { status: 404, body: "é\0".into(), stored, expires: stored + 5 };
    let put = |key: &str, stored| Write::SourceReply { key: key.into(), reply: reply(stored) };
    apply(store, [put("x", 1), put("y", 1), put("y", 2), put("z", 6)]);
    let all = ["x", "y", "z"].map(|key| store.source_reply(key).unwrap());
    assert_eq!(all, [None, Some(reply(2)), Some(reply(6))]);
}

fn batches(store: &dyn Store) {
    apply(store, [note("a", "m", "1")]);
    let batch = [note("a", "m", "2"), refused(), note("a", "n", "3")].map(Arc::new);
    assert!(matches!(store.apply(&batch), Err(StoreError::Refused(_))));
    apply(store, [note("a", "o", "4")]);
    assert_eq!(store.notes("a", ALL).unwrap(), ["1", "4"]);
}

fn traffic(store: &dyn Store) {
    const DAY: u64 = 24 * 3600;
    let visits = |site: &str, day: u64, path: &str, requests| {
        let (path, agent): (Arc<str>, Arc<str>) = (path.into(), "GPTBot".into());
        let (hour, section) = (day * DAY + 3600, Some("/*".into()));
        let served =
            [((agent.clone(), path.clone()), LastServed { at: hour * 1000, verified_at: 0 })];
        let group = Group { hour, path, section, agent, identity: "verified", outcome: "served" };
        let mut measure = Measure { requests, bytes: 10, waited_ms: 64, ..Measure::default() };
        measure.times.note(64.0);
        Write::Traffic {
            site: site.into(),
            batch: Batch {
                groups: [(group, measure)].into_iter().collect(),
                served: served.into_iter().collect(),
            },
        }
    };
    let read = |query: Query| {
        let rows = store.traffic("a", &query).unwrap().into_iter();
        let mut rows: Vec<_> = rows
            .map(|it| (it.keys.concat(), it.measure.requests, it.measure.times.count()))
            .collect();
        rows.sort();
        rows
    };
    let paths = || Query::new(Level::Path, Span::covering(0, None, 500 * DAY), &[Column::Name]);
    apply(
        store,
        [visits("a", 1, "/old", 1), visits("a", 499, "/x", 2), visits("b", 499, "/x", 50)],
    );
    apply(store, [visits("a", 499, "/x", 3), visits("a", 450, "/x", 4)]);
    assert_eq!(read(paths()), [("/old".into(), 1, 1), ("/x".into(), 9, 3)]);
    assert_eq!(read(Query { most_names: Some(1), ..paths() }), [("/x".into(), 9, 3)]);
    assert_eq!(read(paths().with(Column::Name, ["/x"])), [("/x".into(), 9, 3)]);
    assert_eq!(read(paths().with(Column::Agent, ["nobody"])), []);
    assert_eq!(read(paths().with(Column::Agent, ["'\0"])), []);
    assert_eq!(read(Query { most_names: Some(1), least_wait: Some(64), ..paths() }).len(), 1);
    assert_eq!(read(Query { most_names: Some(1), least_wait: Some(200), ..paths() }), []);
    let by_day = Query { per: Some(Period::Day), ..paths().with(Column::Name, ["/x"]) };
    let days = store.traffic("a", &by_day).unwrap().into_iter();
    let days: BTreeMap<_, _> = days.map(|it| (it.start / DAY, it.measure.bytes)).collect();
    assert_eq!(days, [(450, 10), (499, 20)].into());
    // Longer than an index of PostgreSQL's can hold.
    let long: String = (0..2000u64).map(|it| format!("/{}", it.wrapping_pow(7) % 997)).collect();
    apply(store, [visits("c", 499, &long, 1)]);
    assert_eq!(store.traffic("c", &paths()).unwrap()[0].keys, [long]);
    assert_eq!(store.last_served("a", Some(&["nobody".into()]), None).unwrap(), []);
    assert_eq!(store.last_served("a", None, Some(&["/none".into()])).unwrap(), []);

    apply(store, [Write::PruneTraffic { now: 500 * DAY }]);
    assert_eq!(read(paths()), [("/x".into(), 9, 3)]);
    assert_eq!(
        read(Query::new(Level::Site, vec![Span::hours(0, None)], &[])),
        [(String::new(), 5, 2)]
    );
    let last = LastServed { at: (499 * DAY + 3600) * 1000, verified_at: 0 };
    assert_eq!(store.last_served("a", None, None).unwrap(), [("/x".into(), last)]);
    assert_eq!(store.last_served("a", None, Some(&["/x".into()])).unwrap(), [("/x".into(), last)]);
}
