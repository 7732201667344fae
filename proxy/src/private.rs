//! Keeps crawlsight's files from the machine's other users.

use std::fs::{DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;

/// In the data directory: the key that marks crawlsight's own fetches.
pub const KEY_FILE: &str = "mark.key";
pub const FILE_MODE: u32 = 0o600;
const FOLDER_MODE: u32 = 0o700;
const GROUP_AND_OTHERS: u32 = 0o077;

/// The folders above it get the usual mode, since they may come to hold other things.
pub fn create_folder(folder: &Path) -> io::Result<()> {
    folder.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    DirBuilder::new().recursive(true).mode(FOLDER_MODE).create(folder)
}

/// Takes away the access of all but the owner. A device, a pipe or a missing file is left alone.
/// It goes by path, since closing a descriptor would drop the process's locks on a database.
pub fn restrict(path: &Path) -> io::Result<()> {
    let found = path.metadata().ok().filter(|found| found.is_file() || found.is_dir());
    match found.map(|found| found.permissions().mode()) {
        Some(mode) if mode & GROUP_AND_OTHERS != 0 => {
            std::fs::set_permissions(path, Permissions::from_mode(mode & !GROUP_AND_OTHERS))
        }
        _ => Ok(()),
    }
}

pub fn restrict_or_warn(path: &Path) {
    if let Err(error) = restrict(path) {
        tracing::warn!(
            "cannot keep other users from {}: {error}. Make crawlsight's user its owner",
            path.display()
        );
    }
}
