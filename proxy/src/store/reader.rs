//! The connection that reads go through.

use rusqlite::Connection;

use super::StoreFile;

pub enum Reader {
    Open(Connection),
    /// The disk has no room for what SQLite keeps beside an open file.
    Waiting(StoreFile),
    Closed,
}

impl Reader {
    pub fn read<T: Default>(
        &self,
        read: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<T> {
        match self {
            Self::Open(database) => read(database),
            Self::Waiting(file) => read(&file.open_alone()?),
            Self::Closed => Ok(T::default()),
        }
    }
}
