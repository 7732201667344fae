use std::fs::{self, File};
use std::io::Write;
use std::time::SystemTime;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::*;

struct Folder(tempfile::TempDir);

impl Folder {
    fn with(history: &str) -> (Self, Tail) {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.append("a.log", history);
        let tail = Tail::open(&folder.path("a.log"), None);
        (folder, tail)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn append(&self, name: &str, text: &str) {
        let mut file = File::options().create(true).append(true).open(self.path(name)).unwrap();
        file.write_all(text.as_bytes()).unwrap();
    }

    fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    fn compress(&self, name: &str) {
        let file = File::create(self.path(&format!("{name}.gz"))).unwrap();
        let mut encoder = GzEncoder::new(file, Compression::fast());
        encoder.write_all(&fs::read(self.path(name)).unwrap()).unwrap();
        encoder.finish().unwrap();
        fs::remove_file(self.path(name)).unwrap();
    }

    fn date(&self, name: &str, time: SystemTime) {
        File::open(self.path(name)).unwrap().set_modified(time).unwrap();
    }

    fn restart(&self, saved: Option<Vec<Position>>) -> Tail {
        Tail::open(&self.path("a.log"), saved.as_deref())
    }
}

fn drain(tail: &mut Tail) -> String {
    let mut lines = Vec::new();
    while tail.advance(|line| lines.push(line.text.to_owned())).unwrap() {}
    lines.join(" ")
}

#[test]
fn a_first_start_skips_history_but_not_a_line_being_written() {
    for history in [1, 100_000] {
        let (folder, mut tail) = Folder::with(&format!("{}ha", "old\n".repeat(history)));
        assert_eq!(drain(&mut tail), "");
        folder.append("a.log", "lf\nnext\nag");
        assert_eq!(drain(&mut tail), "half next");
        folder.append("a.log", "ain\n");
        assert_eq!(drain(&mut folder.restart(tail.positions())), "again");
    }
}

#[test]
fn a_log_that_comes_later_is_read_from_its_start() {
    let folder = Folder(tempfile::tempdir().unwrap());
    let mut tail = folder.restart(None);
    let saved = tail.positions();
    assert_eq!(drain(&mut tail), "");
    folder.append("a.log", "first\n");
    assert_eq!(drain(&mut tail), "first");
    assert_eq!(drain(&mut folder.restart(saved)), "first");
}

#[test]
fn a_renamed_log_is_finished_first_and_heard_until_its_writers_move() {
    let (folder, mut tail) = Folder::with("old\n");
    folder.rename("a.log", "a.log.1");
    folder.append("a.log.1", "one\n");
    assert_eq!(drain(&mut tail), "one");
    folder.append("a.log", "three\n");
    folder.append("a.log.1", "two\n");
    assert_eq!(drain(&mut tail), "two three");
    folder.append("a.log.1", "late\n");
    let saved = tail.positions();
    assert_eq!(drain(&mut tail), "late");
    assert_eq!(drain(&mut folder.restart(saved)), "late");
}

#[test]
fn truncation_is_seen_even_when_the_log_has_grown_back() {
    for (is_compressed, refill) in [(false, "new\n"), (true, "longer-than-all-before-it\n")] {
        let (folder, mut tail) = Folder::with("old\n");
        folder.append("a.log", "one\ntw");
        assert_eq!(drain(&mut tail), "one");
        folder.append("a.log", "o\n");
        fs::copy(folder.path("a.log"), folder.path("a.log.1")).unwrap();
        fs::write(folder.path("a.log"), refill).unwrap();
        if is_compressed {
            folder.compress("a.log.1");
        }
        let (saved, expected) = (tail.positions(), format!("two {}", refill.trim()));
        assert_eq!(drain(&mut tail), expected);
        assert_eq!(drain(&mut folder.restart(saved)), expected);
    }
}

#[test]
fn a_restart_catches_up_over_several_rotations() {
    let (folder, tail) = Folder::with("old\n");
    let (saved, now) = (tail.positions(), SystemTime::now());
    folder.append("a.log", "one\n");
    folder.rename("a.log", "a.log.2");
    folder.compress("a.log.2");
    for (name, text) in [("a.log.3", "ancient\n"), ("a.log.1", "two\n"), ("a-2.log", "other\n")] {
        folder.append(name, text);
    }
    folder.append("a.log", "three\n");
    folder.date("a.log.3", now - LINGER);
    folder.date("a.log.1", now + LINGER);
    folder.date("a-2.log", now + LINGER);
    assert_eq!(drain(&mut folder.restart(saved)), "one two three");
}

#[test]
fn a_log_replaced_by_a_longer_copy_is_not_read_again() {
    let (folder, mut tail) = Folder::with("old\n");
    folder.append(".a.log.tmp", "old\nnew\n");
    folder.rename(".a.log.tmp", "a.log");
    assert_eq!(drain(&mut tail), "new");
}

#[test]
fn what_cannot_be_followed_is_an_error() {
    let (folder, _) = Folder::with("old\n");
    folder.compress("a.log");
    for (name, cause) in [("a.log.gz", "compressed"), ("", "not a regular file")] {
        let error = Tail::open(&folder.path(name), None).advance(|_| {}).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
