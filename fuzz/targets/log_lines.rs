//! The first byte says in what pieces the rest, an access log, arrives.

#![no_main]

use crawlsight_facts::formats::access_log::{Line, Reader};

fn lines(log: &[u8], piece: usize) -> Vec<String> {
    let (mut reader, mut lines) = (Reader::default(), Vec::new());
    let mut keep = |line: Line| lines.push(format!("{line:?}"));
    log.chunks(piece).for_each(|bytes| reader.feed(bytes, &mut keep));
    assert!(reader.unfinished() <= log.len() as u64);
    reader.finish(&mut keep);
    lines
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((piece, log)) = bytes.split_first() else { return };
    assert_eq!(lines(log, usize::from(*piece % 32) + 1), lines(log, usize::MAX));
    Reader::after(log).feed(log, |_| {});
});
