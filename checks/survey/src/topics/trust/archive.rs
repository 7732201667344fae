//! The files of a `.tar.gz` or `.zip`, read in memory and within a cap.

use std::io::Read;

use bytes::Bytes;
use crawlsight_facts::http::body::gunzip_file;
use crawlsight_facts::{Capture, Gap};
use flate2::bufread::DeflateDecoder;

const MAX_BYTES: usize = 8 << 20;
const MAX_FILES: usize = 1000;
const BLOCK: usize = 512;

/// Each file's path and content.
pub(super) type Files = Vec<(String, Bytes)>;

pub(super) fn unpack(archive: &Bytes) -> Result<Files, Gap> {
    let files = if archive.starts_with(b"PK") {
        unzip(archive)
    } else {
        let Capture { bytes, gap } = gunzip_file(Capture::whole(archive.clone()), MAX_BYTES);
        gap.map_or(Ok(()), Err)?;
        untar(&bytes)
    };
    let mut files = files.ok_or_else(|| {
        let limits = format!("{MAX_FILES} files and {} MiB", MAX_BYTES >> 20);
        Gap::Unreadable(format!("it is not a .tar.gz or .zip of at most {limits}"))
    })?;
    files.iter_mut().for_each(|(path, _)| *path = path.trim_start_matches("./").to_owned());
    files.sort();
    Ok(files)
}

fn untar(tar: &Bytes) -> Option<Files> {
    let text = |field: &[u8]| {
        String::from_utf8_lossy(field.split(|byte| *byte == 0).next().unwrap_or(field)).into_owned()
    };
    let (mut files, mut at) = (Files::new(), 0);
    while at < tar.len() {
        let header = tar.get(at..at + BLOCK)?;
        if header.iter().all(|byte| *byte == 0) {
            break;
        }
        let size = usize::from_str_radix(text(&header[124..136]).trim(), 8).ok()?;
        let end = (at + BLOCK).checked_add(size).filter(|end| *end <= tar.len())?;
        if matches!(header[156], 0 | b'0' | b'7') {
            let is_posix = header[257..].starts_with(b"ustar\0");
            let folder = if is_posix { text(&header[345..500]) } else { String::new() };
            let slash = if folder.is_empty() { "" } else { "/" };
            files.push((folder + slash + &text(&header[..100]), tar.slice(at + BLOCK..end)));
        }
        if files.len() > MAX_FILES {
            return None;
        }
        at = end.next_multiple_of(BLOCK);
    }
    Some(files)
}

/// By the central directory, since a streamed entry does not have its size in front.
fn unzip(zip: &[u8]) -> Option<Files> {
    let number = |at: usize, width: usize| {
        let bytes = zip.get(at..at + width)?;
        Some(bytes.iter().rev().fold(0, |sum, byte| sum << 8 | usize::from(*byte)))
    };
    let end = memchr::memmem::rfind(zip, b"PK\x05\x06")?;
    let count = number(end + 10, 2).filter(|count| *count <= MAX_FILES)?;
    let (mut files, mut at, mut room) = (Files::new(), number(end + 16, 4)?, MAX_BYTES);
    // Entries may overlap, so what is read needs a bound as well as what it inflates to.
    let mut unread = zip.len();
    for _ in 0..count {
        zip.get(at..)?.strip_prefix(b"PK\x01\x02")?;
        let (name_length, local) = (number(at + 28, 2)?, number(at + 42, 4)?);
        let name = String::from_utf8_lossy(zip.get(at + 46..at + 46 + name_length)?);
        let start = local + 30 + number(local + 26, 2)? + number(local + 28, 2)?;
        let packed = zip.get(start..start + number(at + 20, 4)?)?;
        unread = unread.checked_sub(packed.len())?;
        let reader: Box<dyn Read> = match number(at + 10, 2)? {
            0 => Box::new(packed),
            8 => Box::new(DeflateDecoder::new(packed)),
            _ => return None,
        };
        let mut content = Vec::new();
        room = room.checked_sub(reader.take(room as u64 + 1).read_to_end(&mut content).ok()?)?;
        if !name.ends_with('/') {
            files.push((name.into_owned(), content.into()));
        }
        at += 46 + name_length + number(at + 30, 2)? + number(at + 32, 2)?;
    }
    Some(files)
}
