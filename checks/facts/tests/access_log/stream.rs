use crawlsight_facts::formats::access_log::{Flaw, MAX_LINE_BYTES, Reader};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use crate::{CADDY, CLOUDFLARE, CLOUDFRONT, COMBINED, each_line};

fn lines(log: &[u8], piece: usize) -> Vec<(u64, String)> {
    let mut lines = Vec::new();
    each_line(log, piece, |line| lines.push((line.number, format!("{:?}", line.entry))));
    lines
}

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(order).collect()
}

#[test]
fn a_log_reads_alike_however_it_was_saved_and_cut() {
    // U+0A0D is both line endings' bytes in UTF-16.
    let odd = COMBINED.replace("GPTBot", "\u{a0d}\u{1f916}");
    let clean = format!("junk\n\n{COMBINED}\n{CADDY}\n{odd}\n{CLOUDFLARE}\n{CLOUDFRONT}\n");
    let expected = lines(clean.as_bytes(), usize::MAX);
    assert_eq!(expected.iter().map(|line| line.0).collect::<Vec<_>>(), [1, 3, 4, 5, 6, 7]);
    assert!(expected[1..].iter().all(|line| line.1.starts_with("Ok(Some(")));
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    for saved in [
        clean.trim_end().into(),
        clean.replace('\n', "\r").into(),
        utf16(&format!("\u{feff}{clean}"), u16::to_le_bytes),
        utf16(&windows, u16::to_le_bytes),
        utf16(&windows, u16::to_be_bytes),
        windows.into(),
        [vec![0; 2 * MAX_LINE_BYTES], clean.clone().into()].concat(),
    ] {
        for piece in [1, 3, 64, usize::MAX] {
            assert_eq!(lines(&saved, piece), expected);
        }
    }
}

#[test]
fn an_endless_line_is_one_bad_line_and_is_not_kept() {
    let log = format!("{}\n{COMBINED}", "x".repeat(5 * MAX_LINE_BYTES));
    for piece in [1000, usize::MAX] {
        let mut seen = Vec::new();
        each_line(log.as_bytes(), piece, |line| seen.push((line.text.len(), line.entry.err())));
        assert_eq!(seen, [(MAX_LINE_BYTES, Some(Flaw::TooLong)), (COMBINED.len(), None)]);
    }
}

#[test]
fn reading_can_resume_in_the_middle() {
    let head = utf16(
        "\u{feff}#Fields: timestamp sc-status cs-uri-stem cs(User-Agent)\n1\t2",
        u16::to_le_bytes,
    );
    let mut reader = Reader::after(&head);
    let mut statuses = Vec::new();
    reader.feed(&utf16("1\t403\t/\tx\n1\t2", u16::to_le_bytes), |line| {
        statuses.push(line.entry.unwrap().unwrap().status);
    });
    assert_eq!((statuses, reader.unfinished()), (vec![403], 6));
}

#[test]
fn no_bytes_panic_the_reader_and_cuts_change_nothing() {
    let mut random = StdRng::seed_from_u64(5);
    let pieces =
        ["\"", "\\", "\\x", "é", "] \"", "[", " ", "\t", "\r", "\n", "\0", "{", "%", "-", "://"];
    for round in 0..6000 {
        let mut log = [COMBINED, CADDY, CLOUDFLARE, CLOUDFRONT, ""][round % 5].as_bytes().to_vec();
        for _ in 0..random.random_range(1..6) {
            let from = random.random_range(0..=log.len());
            let to = log.len().min(from + random.random_range(0..4));
            let noise: Vec<u8> = match random.random_range(0..4) {
                0 => (0..random.random_range(0..40)).map(|_| random.random()).collect(),
                _ => pieces[random.random_range(0..pieces.len())].into(),
            };
            log.splice(from..to, noise);
        }
        assert_eq!(lines(&log, random.random_range(1..50)), lines(&log, usize::MAX));
    }
    let nested = format!("{{\"a\":{}", "[".repeat(50_000));
    assert_eq!(lines(nested.as_bytes(), usize::MAX), [(1, "Err(NotJson)".to_owned())]);
}
