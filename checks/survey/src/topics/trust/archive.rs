//! The files of a `.tar.gz` or `.zip`, read in memory and within a cap.

use std::io::{Cursor, Read};

use bytes::Bytes;
use crawlsight_facts::http::body::gunzip_file;
use crawlsight_facts::{Capture, Gap};
use zip::ZipReadOptions;
use zip::read::Config;
use zip::unstable::read::ZipIterable;

const MAX_BYTES: usize = 8 << 20;
const MAX_FILES: usize = 1000;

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
    let mut files = Files::new();
    for entry in tar::Archive::new(&tar[..]).entries().ok()? {
        let entry = entry.ok()?;
        let kind = entry.header().entry_type();
        if kind.is_file() || kind.is_contiguous() {
            let start = usize::try_from(entry.raw_file_position()).ok()?;
            let content = tar.get(start..)?.get(..usize::try_from(entry.size()).ok()?)?;
            let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            files.push((path, tar.slice_ref(content)));
        }
        if files.len() > MAX_FILES {
            return None;
        }
    }
    Some(files)
}

/// Not by `ZipArchive`, which keeps one entry of each name, so that a second could hide the first.
fn unzip(zip: &[u8]) -> Option<Files> {
    let archive = ZipIterable::try_new(Cursor::new(zip), Config::default()).ok();
    let mut archive = archive.filter(|archive| archive.len() <= MAX_FILES)?;
    let mut entries = archive.files_with_cloned_reader(ZipReadOptions::default()).ok()?;
    let (mut files, mut room) = (Files::new(), MAX_BYTES);
    // Entries may overlap, so what is read needs a bound as well as what it inflates to.
    let mut unread = zip.len() as u64;
    while let Some(entry) = entries.next() {
        let entry = entry.ok()?;
        unread = unread.checked_sub(entry.compressed_size())?;
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        let mut content = Vec::new();
        room = room.checked_sub(entry.take(room as u64 + 1).read_to_end(&mut content).ok()?)?;
        if !name.ends_with('/') {
            files.push((name, content.into()));
        }
    }
    Some(files)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use zip::ZipWriter;
    use zip::write::SimpleFileOptions;

    use super::*;

    fn zipped(names: impl IntoIterator<Item = impl ToString>, content: &[u8]) -> Vec<u8> {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for name in names {
            zip.start_file(name.to_string(), SimpleFileOptions::default()).unwrap();
            zip.write_all(content).unwrap();
        }
        zip.finish().unwrap().into_inner()
    }

    fn tarred(count: usize) -> Bytes {
        let mut tar = tar::Builder::new(Vec::new());
        for name in 0..count {
            let mut header = tar::Header::new_gnu();
            header.set_size(2);
            tar.append_data(&mut header, name.to_string(), &b"hi"[..]).unwrap();
        }
        tar.into_inner().unwrap().into()
    }

    #[test]
    fn an_archive_is_read_up_to_its_caps_and_no_further() {
        for (over, is_read) in [(0, true), (1, false)] {
            assert_eq!(untar(&tarred(MAX_FILES + over)).is_some(), is_read);
            assert_eq!(unzip(&zipped(0..MAX_FILES + over, b"")).is_some(), is_read);
            assert_eq!(unzip(&zipped(0..2, &vec![0; MAX_BYTES / 2 + over])).is_some(), is_read);
        }
    }

    #[test]
    fn a_tar_that_ends_inside_a_file_is_not_read() {
        assert_eq!(untar(&tarred(1).slice(..513)), None);
    }

    #[test]
    fn two_entries_of_one_name_are_both_read() {
        let mut zip = zipped(["run-1.sh", "run-2.sh"], b"echo");
        for at in memchr::memmem::find_iter(&zip, "run-2").collect::<Vec<_>>() {
            zip[at + 4] = b'1';
        }
        let file = ("run-1.sh".to_owned(), Bytes::from("echo"));
        assert_eq!(unzip(&zip), Some(vec![file.clone(), file]));
    }
}
