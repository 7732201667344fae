//! Finding prices in text.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::text::pattern;

const CODES: &str = "USD|EUR|GBP|JPY|CNY|RMB|INR|CAD|AUD|NZD|CHF|SEK|NOK|DKK|PLN|CZK|HUF|RON|BRL|MXN\
    |ZAR|KRW|RUB|TRY|AED|SAR|ILS|NIS|SGD|HKD|TWD|THB|IDR|MYR|UAH";
const UNITS_BEFORE: &str = r"Rs\.?|Rp\.?|RM|kr\.?|Fr\.";
const UNITS_AFTER: &str = "[Ee]uros?|dollars?|kr|zł|Kč|Ft|lei|TL|руб|грн|лв";
const UNSPACED_UNITS: &str = "円|元|원|บาท|ש\"ח|ريال|درهم";

static PRICE: LazyLock<Regex> = LazyLock::new(|| {
    let gap = r"[ \x1f]{0,2}";
    let seam = r"(?: ?\x1f ?)?";
    let number = format!(r"[0-9]+(?:{seam}[.,'’]{seam}[0-9]+)*");
    let spaced = r"[0-9]{1,3}(?: [0-9]{3})+(?:[.,][0-9]+)?";
    let before = format!(
        r"(?:(?-u:\b)(?:US|CA|AU|NZ|HK|NT|MX|[ACRS])\$|\p{{Sc}}|(?-u:\b)(?:{CODES}|{UNITS_BEFORE}))"
    );
    let after = format!(r"(?:\p{{Sc}}|{CODES}|{UNITS_AFTER}|{UNSPACED_UNITS})");
    pattern(&format!(r"{before}{gap}{number}|(?:{spaced}|{number})(?:[.,]-)?{gap}{after}"))
});

/// In order, and without overlaps.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut prices = Vec::new();
    if !text.bytes().any(|byte| byte.is_ascii_digit()) {
        return prices;
    }
    let mut from = 0;
    while let Some(found) = PRICE.find_at(text, from) {
        from = found.end();
        let Some((offset, last)) = found.as_str().char_indices().next_back() else { break };
        let rest = text.get(from..).unwrap_or_default();
        let is_spaced_unit = last.is_lowercase() || last.is_uppercase();
        if is_spaced_unit && rest.starts_with(char::is_alphabetic) {
            continue;
        }
        // In "pack of 2 $10" the sign belongs to the second number.
        let next = rest.trim_start_matches(crate::page::SEAM);
        let stands_apart = found.as_str()[..offset].ends_with([' ', crate::page::SEAM]);
        if matches!(last, '$' | '£' | '¥' | '₹' | '€')
            && stands_apart
            && (if last == '€' { rest } else { next }).starts_with(|c: char| c.is_ascii_digit())
        {
            from = found.start() + offset;
        } else {
            prices.push(found.range());
        }
    }
    prices
}

/// The amount in one spelling: `1,299.50`, `1.299,5` and `1 299,50` are all `1299.5`.
pub fn amount(price: &str) -> String {
    let number = price.trim_matches(|c: char| !c.is_ascii_digit());
    let digits = |text: &str| text.chars().filter(char::is_ascii_digit).collect::<String>();
    match number.rsplit_once(['.', ',']).map(|(whole, cents)| (digits(whole), digits(cents))) {
        Some((whole, cents)) if cents.len() <= 2 => {
            format!("{whole}.{}", cents.trim_end_matches('0')).trim_end_matches('.').to_owned()
        }
        _ => digits(number),
    }
}

pub fn currency(price: &str) -> String {
    price.chars().filter(|c| !c.is_ascii_digit() && !" \x1f.,'’-".contains(*c)).collect()
}
