//! Access logs: each format, and the stream of lines beneath them.

mod formats;
mod layouts;
mod stream;
mod vendors;

use crawlsight_facts::formats::access_log::{Entry, Flaw, Line, Reader};

const COMBINED: &str = r#"203.0.113.7 - - [10/Oct/2026:13:55:36 -0700] "GET /a?b=c HTTP/1.1" 200 2326 "-" "GPTBot/1.2""#;
const CADDY: &str = r#"{"level":"info","ts":1791665736.52,"logger":"http.log.access.log0","msg":"handled request","request":{"remote_ip":"203.0.113.7","remote_port":"41342","client_ip":"203.0.113.7","proto":"HTTP/2.0","method":"GET","host":"shop.example","uri":"/a?b=c","headers":{"User-Agent":["GPTBot/1.2"],"X-Forwarded-For":["10.0.0.1","10.0.0.2"]}},"duration":0.0009,"size":10,"status":200,"resp_headers":{}}"#;
const CLOUDFLARE: &str = r#"{"ClientIP":"203.0.113.7","ClientRequestHost":"shop.example","ClientRequestMethod":"GET","ClientRequestURI":"/a?b=c","ClientRequestUserAgent":"GPTBot/1.2","EdgeResponseStatus":200,"EdgeStartTimestamp":1791665736123456789,"RayID":"8a1"}"#;
const CLOUDFRONT: &str = "2026-10-10\t20:55:36\tFRA56-P1\t4096\t203.0.113.7\tGET\td1.cloudfront.net\t/a\t200\t-\tGPTBot/1.2\tb=c\t-\tMiss\tid==\tshop.example\thttps\t228\t0.086\t-";

fn each_line(log: &[u8], piece: usize, mut each: impl FnMut(Line)) {
    let mut reader = Reader::default();
    log.chunks(piece).for_each(|bytes| reader.feed(bytes, &mut each));
    reader.finish(each);
}

/// Gives `look` what the last line of `log` reads as.
fn last<T>(log: &str, look: impl Fn(Result<Option<Entry>, Flaw>) -> T) -> T {
    let mut seen = None;
    each_line(log.as_bytes(), usize::MAX, |line| seen = Some(look(line.entry)));
    seen.expect("the log has a line")
}

fn entry<T>(log: &str, look: impl Fn(Entry) -> T) -> T {
    let request = |read: Result<Option<Entry>, Flaw>| read.ok().flatten().map(&look);
    last(log, request).unwrap_or_else(|| panic!("{:?} for {log}", flaw(log)))
}

fn flaw(log: &str) -> Option<Flaw> {
    last(log, |read| read.err())
}
