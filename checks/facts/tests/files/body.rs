use crawlsight_facts::http::body;
use crawlsight_facts::{Capture, Gap};
use flate2::Compression;
use flate2::read::{DeflateEncoder, ZlibEncoder};
use http::HeaderMap;

use crate::support::{drain, gzip};

const CAP: usize = 256 * 1024;

/// Long enough that every coding has given output by half-way.
fn page() -> Vec<u8> {
    (0..20_000_u32)
        .flat_map(|n| format!("{:x} ", n.wrapping_mul(2_654_435_761)).into_bytes())
        .collect()
}

fn codings(bytes: &[u8]) -> [(&'static str, Vec<u8>); 6] {
    [
        ("gzip", gzip(bytes)),
        ("X-GZIP", gzip(bytes)),
        ("deflate", drain(ZlibEncoder::new(bytes, Compression::fast()))),
        ("deflate", drain(DeflateEncoder::new(bytes, Compression::fast()))),
        ("br", drain(brotli::CompressorReader::new(bytes, 4096, 1, 16))),
        ("zstd", zstd::encode_all(bytes, 1).expect("memory can be read")),
    ]
}

fn decode(coding: &str, wire: Capture) -> Capture {
    let header = (http::header::CONTENT_ENCODING, coding.parse().expect("a value"));
    body::decode(&HeaderMap::from_iter([header]), wire, CAP)
}

#[test]
fn every_coding_is_undone() {
    for (coding, wire) in codings(&page()) {
        assert!(decode(coding, Capture::whole(wire)) == Capture::whole(page()), "{coding}");
    }
}

#[test]
fn stacked_codings_are_undone_last_first_and_only_so_many() {
    let wire = zstd::encode_all(&gzip("hello")[..], 1).unwrap();
    assert_eq!(decode("gzip, identity, zstd", Capture::whole(wire)), Capture::whole("hello"));
    let deep = decode("gzip,gzip,gzip,gzip", Capture::whole(gzip(gzip(gzip(gzip("hello"))))));
    assert!(matches!(deep.gap, Some(Gap::Unreadable(_))));
}

#[test]
fn a_cut_body_is_never_whole_and_keeps_its_start() {
    let page = page();
    for (coding, wire) in codings(&page) {
        let read = decode(coding, Capture::whole(wire[..wire.len() * 9 / 10].to_vec()));
        assert_eq!(read.gap, Some(Gap::Cut), "{coding}");
        assert!(!read.bytes.is_empty() && page.starts_with(&read.bytes), "{coding}");
        let early = decode(coding, Capture::whole(wire[..5].to_vec()));
        assert!(early.gap.is_some(), "{coding}");
    }
}

#[test]
fn the_captures_own_gap_is_the_one_reported() {
    let wire = Capture::partial(gzip(page())[..999].to_vec(), Gap::Oversized(999));
    assert_eq!(decode("gzip", wire).gap, Some(Gap::Oversized(999)));
}

#[test]
fn plain_text_under_a_coding_is_mislabelled() {
    for coding in ["gzip", "deflate", "br", "zstd"] {
        let read = decode(coding, Capture::whole("<!doctype html><title>Shop</title><p>Hello"));
        assert!(matches!(read.gap, Some(Gap::Mislabelled(_))), "{coding}: {read:?}");
    }
}

#[test]
fn values_that_name_no_coding_are_passed_over_and_unsupported_ones_are_not() {
    assert_eq!(decode("utf-8", Capture::whole("hello")), Capture::whole("hello"));
    assert_eq!(decode("gzip", Capture::default()), Capture::default());
    assert!(matches!(decode("dcb", Capture::whole("hello")).gap, Some(Gap::Unreadable(_))));
}

#[test]
fn a_bomb_stops_at_the_cap() {
    for (coding, wire) in codings(&vec![0; 4 * CAP]) {
        let read = decode(coding, Capture::whole(wire));
        assert_eq!(
            (read.bytes.len(), read.gap),
            (CAP, Some(Gap::InflatesPastCap(CAP))),
            "{coding}"
        );
    }
    assert_eq!(decode("gzip", Capture::whole(gzip(vec![0; CAP]))).gap, None);
}

#[test]
fn brotli_with_a_window_that_browsers_refuse_is_refused() {
    let params = brotli::enc::BrotliEncoderParams {
        large_window: true,
        lgwin: 25,
        quality: 3,
        ..Default::default()
    };
    let mut wire = Vec::new();
    brotli::BrotliCompress(&mut &b"hello"[..], &mut wire, &params).unwrap();
    assert!(matches!(decode("br", Capture::whole(wire)).gap, Some(Gap::Mislabelled(_))));
}

#[test]
fn gzip_members_are_joined_and_trailing_junk_is_ignored() {
    let wire = [gzip("hel"), gzip("lo"), b"\n<!-- cached -->".to_vec()].concat();
    assert_eq!(decode("gzip", Capture::whole(wire)), Capture::whole("hello"));
}

#[test]
fn only_a_gzipped_file_is_unpacked() {
    assert_eq!(body::gunzip_file(Capture::whole(gzip("hello")), CAP), Capture::whole("hello"));
    assert_eq!(body::gunzip_file(Capture::whole("hello"), CAP), Capture::whole("hello"));
}
