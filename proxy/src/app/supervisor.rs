//! What the process tells whoever runs it: systemd's notifications and the PID file.

use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::path::Path;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::util::failure::Failure;

/// Sends `state` to the socket in NOTIFY_SOCKET, if there is one.
pub fn notify(state: &str) {
    let Some(name) = std::env::var_os("NOTIFY_SOCKET") else { return };
    let send = || {
        let address = match name.as_bytes() {
            #[cfg(target_os = "linux")]
            [b'@', name @ ..] => {
                <SocketAddr as std::os::linux::net::SocketAddrExt>::from_abstract_name(name)?
            }
            _ => SocketAddr::from_pathname(&name)?,
        };
        let socket = UnixDatagram::unbound()?;
        socket.set_write_timeout(Some(Duration::from_secs(5)))?;
        socket.send_to_addr(state.as_bytes(), &address)
    };
    if let Err(error) = send() {
        tracing::warn!("cannot tell the service manager {state}: {error}. Check NOTIFY_SOCKET");
    }
}

/// In one step, so that a reader sees the old id or the new.
pub fn write_pid(path: &Path) -> Result<(), Failure> {
    let write = || {
        let mut file = tempfile::Builder::new()
            .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644))
            .tempfile_in(path.parent().unwrap_or(Path::new("")))?;
        writeln!(file, "{}", std::process::id())?;
        Ok::<_, io::Error>(file.persist(path)?)
    };
    let is_other = path.symlink_metadata().is_ok_and(|found| !found.is_file());
    let written = if is_other { Err(io::Error::other("it is not a plain file")) } else { write() };
    written.map(drop).map_err(|error| {
        Failure::usage(format!("cannot write {}: {error}. Check `pid_file`", path.display()))
    })
}

/// Leaves a file that another process has written since.
pub fn remove_pid(path: &Path) {
    if std::fs::read_to_string(path).is_ok_and(|id| id.trim() == std::process::id().to_string()) {
        std::fs::remove_file(path).ok();
    }
}

/// The usual soft limit of 1,024 is about 500 proxied requests.
pub fn raise_file_limit() {
    let maximum = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }).ok();
}
