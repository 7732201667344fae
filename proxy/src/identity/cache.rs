//! A fetched feed's last good copy on disk, so that a restart needs no network.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bytes::Bytes;
use crawlsight_config::Source;
use xxhash_rust::xxh3::xxh3_64;

use super::feed::read_file;
use crate::util::private;

/// The file holds one line, the time of the fetch in Unix milliseconds and the body's checksum,
/// and then the body.
pub struct Cache {
    data_dir: PathBuf,
    path: PathBuf,
    warned: AtomicBool,
}

impl Cache {
    pub fn new(data_dir: &Path, source: &Source) -> Self {
        let name = format!("{:016x}.feed", xxh3_64(source.to_string().as_bytes()));
        let path = data_dir.join("identity").join(name);
        Self { data_dir: data_dir.to_owned(), path, warned: AtomicBool::new(false) }
    }

    /// The body and when it was fetched. A damaged copy is as good as none.
    pub fn load(&self) -> Option<(Vec<u8>, SystemTime)> {
        let mut head = read_file(&self.path).ok()?;
        let body = head.split_off(memchr::memchr(b'\n', &head)? + 1);
        let (millis, checksum) = str::from_utf8(&head).ok()?.trim_end().split_once(' ')?;
        let fetched = UNIX_EPOCH.checked_add(Duration::from_millis(millis.parse().ok()?))?;
        // A copy from the future would never go stale.
        let is_sound = checksum.parse() == Ok(xxh3_64(&body)) && fetched <= SystemTime::now();
        is_sound.then_some((body, fetched))
    }

    pub async fn make_data_dir(&self) {
        let data_dir = self.data_dir.clone();
        let made = tokio::task::spawn_blocking(move || private::create_folder(&data_dir));
        if let Ok(Err(error)) = made.await {
            self.warn(&error);
        }
    }

    /// Does nothing without a `data_dir`, so that a one-off command leaves none behind.
    pub async fn save(&self, body: Bytes, fetched: SystemTime) {
        let (data_dir, path) = (self.data_dir.clone(), self.path.clone());
        let saved = tokio::task::spawn_blocking(move || {
            if data_dir.exists() { write(&path, &body, fetched) } else { Ok(()) }
        });
        match saved.await {
            Ok(Err(error)) => self.warn(&error),
            _ => self.warned.store(false, Ordering::Relaxed),
        }
    }

    fn warn(&self, error: &io::Error) {
        if !self.warned.swap(true, Ordering::Relaxed) {
            tracing::warn!(
                "cannot cache an identity feed at {}: {error}. It is used all the same, but a \
                 restart will have to fetch it. Check that data_dir is writable and has room",
                self.path.display()
            );
        }
    }
}

fn write(path: &Path, body: &[u8], fetched: SystemTime) -> io::Result<()> {
    path.parent().map_or(Ok(()), private::create_folder)?;
    let millis = fetched.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis();
    // One name, so that crashes leave no litter. The checksum catches two writers at once.
    let draft = path.with_extension("draft");
    let written = fs::File::create(&draft).and_then(|mut file| {
        file.write_all(format!("{millis} {}\n", xxh3_64(body)).as_bytes())?;
        file.write_all(body)?;
        file.sync_all()?;
        fs::rename(&draft, path)
    });
    written.inspect_err(|_| drop(fs::remove_file(&draft)))
}
