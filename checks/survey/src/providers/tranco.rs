//! A domain's Tranco rank, from the API or from a downloaded list.

use std::io::{BufRead, BufReader, Read, Seek};

use flate2::bufread::GzDecoder;
use serde::{Deserialize, Serialize};
use zip::ZipArchive;
use zip::result::ZipError;

use super::authority::number;
use super::{Fault, ProviderReply};

/// The full list has some five million lines.
const MAX_LIST_BYTES: u64 = 512 << 20;
const MAX_LINE_BYTES: u64 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rank {
    Ranked(u64),
    Unranked,
    /// Not in a downloaded list of this many domains.
    NotAmong(u64),
}

/// The rank of the latest day. The API gives the past 30.
pub fn from_api(said: &ProviderReply) -> Result<Rank, Fault> {
    let json = said.json()?;
    let days = json["ranks"].as_array().ok_or_else(|| Fault::lacks("ranks"))?;
    let Some(latest) = days.iter().rev().max_by_key(|day| day["date"].as_str()) else {
        return Ok(Rank::Unranked);
    };
    let rank = number(&latest["rank"]).filter(|rank| *rank >= 1.0 && rank.is_finite());
    rank.map(|rank| Rank::Ranked(rank as u64)).ok_or_else(|| Fault::lacks("valid rank"))
}

/// Reads lines of `rank,domain`: plain, gzipped, or the first file of a zip.
pub fn from_list(mut file: impl BufRead + Seek, domain: &str) -> Result<Rank, String> {
    let cause = |error: std::io::Error| error.to_string();
    match file.fill_buf().map_err(cause)? {
        [0x1f, 0x8b, ..] => scan(GzDecoder::new(file), domain),
        [b'P', b'K', 3, 4, ..] => {
            let cause = |error: ZipError| error.to_string();
            scan(ZipArchive::new(file).map_err(cause)?.by_index(0).map_err(cause)?, domain)
        }
        _ => scan(file, domain),
    }
}

fn scan(file: impl Read, domain: &str) -> Result<Rank, String> {
    let mut file = BufReader::new(file.take(MAX_LIST_BYTES));
    let (mut line, mut rows) = (Vec::new(), 0);
    loop {
        line.clear();
        let read = file.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line);
        if read.map_err(|error| error.to_string())? == 0 {
            break;
        }
        match row(&line) {
            Some((rank, name)) if name.eq_ignore_ascii_case(domain) => {
                return Ok(Rank::Ranked(rank));
            }
            Some(_) => rows += 1,
            None => {}
        }
    }
    if rows == 0 { Err("it has no line of `rank,domain`".into()) } else { Ok(Rank::NotAmong(rows)) }
}

fn row(line: &[u8]) -> Option<(u64, &str)> {
    let line = std::str::from_utf8(line).ok()?.trim_start_matches('\u{feff}');
    let mut cells = line.split(',').map(|cell| cell.trim().trim_matches('"'));
    Some((cells.next()?.parse().ok().filter(|rank| *rank > 0)?, cells.next()?))
}
