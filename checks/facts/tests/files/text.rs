use crawlsight_facts::text::{decode, excerpt};
use encoding_rs::{BIG5, EUC_KR, GB18030, KOI8_R, SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};

use crate::support::served_spellings;

#[test]
fn a_charset_is_read_from_the_header_or_from_the_document() {
    for (encoding, words) in [
        (SHIFT_JIS, "価格"),
        (EUC_KR, "가격"),
        (BIG5, "價格"),
        (GB18030, "价格"),
        (KOI8_R, "цена"),
        (WINDOWS_1252, "café €5"),
    ] {
        let name = encoding.name();
        assert_eq!(decode(&encoding.encode(words).0, Some(name)), words);
        for declaration in [
            format!("<META CHARSET={name}>"),
            format!("<meta http-equiv='Content-Type' content='text/html; charset={name}'>"),
            format!("<?xml version=\"1.0\" encoding=\"{name}\"?>"),
            format!("<!-- <meta charset=utf-8> --><meta charset=bogus><meta charset=\"{name}\"/>"),
        ] {
            let page = declaration + words;
            assert_eq!(decode(&encoding.encode(&page).0, Some("nonsense")), page);
        }
    }
}

#[test]
fn a_byte_order_mark_beats_the_header_which_beats_the_document() {
    for bytes in &served_spellings("<p>café")[3..] {
        assert_eq!(decode(bytes, Some("iso-8859-1")), "<p>café");
    }
    assert_eq!(
        decode("<meta charset=koi8-r>é".as_bytes(), Some("UTF-8")),
        "<meta charset=koi8-r>é"
    );
}

#[test]
fn declarations_that_cannot_be_true_are_read_as_browsers_read_them() {
    assert_eq!(decode("<meta charset=utf-16>é".as_bytes(), None), "<meta charset=utf-16>é");
    assert!(decode(b"<meta charset=x-user-defined>\xe9", None).ends_with('é'));
    assert!(decode("<!-- <meta charset=koi8-r> é".as_bytes(), None).ends_with('é'));
}

#[test]
fn an_undeclared_charset_is_guessed_however_late_it_shows() {
    let words = "Доставка по всей стране занимает от двух до пяти рабочих дней.";
    for padding in [0, 100_000] {
        let page = " ".repeat(padding) + words;
        assert_eq!(decode(&WINDOWS_1251.encode(&page).0, None).trim(), words);
    }
}

#[test]
fn utf8_cut_inside_a_character_is_still_utf8() {
    assert_eq!(decode(&"café €".as_bytes()[..8], None), "café \u{fffd}");
}

#[test]
fn an_excerpt_is_one_safe_line() {
    assert_eq!(excerpt("  a\r\n\tb\u{a0} c\u{2028}", 20), "a b c");
    assert_eq!(excerpt("\u{1b}[2J\u{202e}x\u{200f}\0", 20), "\u{fffd}[2J\u{fffd}x\u{fffd}\u{fffd}");
}

#[test]
fn an_excerpt_keeps_to_its_length_ellipsis_included() {
    assert_eq!(excerpt("héllo ", 5), "héllo");
    assert_eq!(excerpt("héllo!", 5), "héll…");
    assert_eq!(excerpt("abc def", 5), "abc…");
    assert_eq!(excerpt("abc", 0), "");
}
