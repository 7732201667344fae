//! Notices when the settings file, or a file that it names, is no longer what was loaded.
//!
//! It asks by path each time, so an editor's rename and a swapped symbolic link count too.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crawlsight_config::Settings;

use super::Args;
use crate::util::failure::Failure;

const POLL: Duration = Duration::from_millis(500);

/// Device, inode, length and the time of the last change. None for what is missing or no file.
type Stamp = Option<(u64, u64, u64, i64, i64)>;

#[derive(Default)]
pub struct Changes {
    loaded: Vec<(PathBuf, Stamp)>,
}

impl Changes {
    /// Loads the settings. Good or bad, they are what later looks compare with.
    pub fn load(&mut self, args: &Args) -> Result<Settings, Failure> {
        let stamped = |path: &Path| (path.to_owned(), stamp(path));
        self.loaded = args.config.as_deref().map(stamped).into_iter().collect();
        let settings = args.settings()?;
        self.loaded.extend(settings.files().map(stamped));
        settings.check_files()?;
        Ok(settings)
    }

    /// Ends when a change has stood for two looks, so that a file is not read half written.
    pub async fn settled(&self, is_watching: bool) {
        if !is_watching || self.loaded.is_empty() {
            return std::future::pending().await;
        }
        let mut last = Vec::new();
        loop {
            tokio::time::sleep(POLL).await;
            let now: Vec<Stamp> = self.loaded.iter().map(|(path, _)| stamp(path)).collect();
            if now == last && !now.iter().eq(self.loaded.iter().map(|(_, stamp)| stamp)) {
                return;
            }
            last = now;
        }
    }
}

fn stamp(path: &Path) -> Stamp {
    let found = path.metadata().ok().filter(std::fs::Metadata::is_file)?;
    Some((found.dev(), found.ino(), found.len(), found.ctime(), found.ctime_nsec()))
}
