//! Hands the listening sockets to a new process, which runs the program that is now on disk.
//!
//! The two talk over a socket pair that is the new one's standard input. The old one sends the
//! sockets and their keys, and serves on until the new one answers with a byte. Releases must be
//! able to upgrade to each other, so this exchange is fixed.

use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::{Child, Command};
use std::time::Duration;

use rustix::io::{FdFlags, fcntl_setfd};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};

use super::sockets::Named;
use super::{Server, Sockets};
use crate::util::failure::Failure;

const MARK: &str = "CRAWLSIGHT_UPGRADE";
const MAX_SOCKETS: usize = 64;
const PATIENCE: Duration = Duration::from_secs(30);

/// The process that this one replaces.
pub struct Predecessor(UnixStream);

impl Server {
    /// Gives the new process's id once it serves. After a failure this one is as it was.
    pub fn upgrade(&self) -> Option<u32> {
        let components = self.components();
        // The new process reads the logs' positions and the findings from the store.
        components.logs.stop();
        components.audit.sites.iter().for_each(|site| site.grader.hand_over_grade());
        let stored = components.audit.flush().then_some(()).ok_or_else(|| {
            "the new process would miss changes that wait for the store. An earlier line names its fault".to_owned()
        });
        stored
            .and_then(|()| start_successor(&self.sockets))
            .inspect_err(|cause| {
                tracing::error!("the upgrade failed, and this process serves on: {cause}");
                components.logs.start(self.audit.handle());
                self.metrics.failed_upgrades.inc();
            })
            .ok()
    }
}

fn start_successor(sockets: &Sockets) -> Result<u32, String> {
    if std::process::id() == 1 {
        return Err("a container ends with its first process. Replace the container instead".into());
    }
    let mut arguments = std::env::args_os();
    // The name that it was started by, so that a link which now leads elsewhere is followed.
    let program = arguments.next().unwrap_or_default();
    let cannot_start = |error| format!("cannot start {}: {error}", program.display());
    let (mut ours, theirs) = UnixStream::pair().map_err(cannot_start)?;
    send(sockets, &ours).map_err(cannot_start)?;
    let child = Command::new(&program)
        .args(arguments)
        .env(MARK, "1")
        .stdin(OwnedFd::from(theirs))
        .spawn()
        .map_err(cannot_start)?;
    match ours.set_read_timeout(Some(PATIENCE)).and_then(|()| ours.read_exact(&mut [0])) {
        Ok(()) => Ok(child.id()),
        Err(error) => Err(end(child, &error)),
    }
}

/// Says what became of a process that never answered.
fn end(mut child: Child, error: &io::Error) -> String {
    // One that has closed its end is exiting, and has words of its own to write first.
    let is_silent = matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut);
    for _ in 0..if is_silent { 0 } else { 200 } {
        if let Ok(Some(status)) = child.try_wait() {
            return format!("the new process ended with {status}. Try `crawlsight config check`");
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    child.kill().and_then(|()| child.wait()).ok();
    format!("the new process did not start to serve within {} seconds", PATIENCE.as_secs())
}

fn send(sockets: &Sockets, channel: &UnixStream) -> io::Result<()> {
    let keys: Vec<_> = sockets.held.iter().map(|named| named.key.as_str()).collect();
    let descriptors: Vec<_> = sockets.held.iter().map(|named| named.listener.as_fd()).collect();
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_SOCKETS))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if !control.push(SendAncillaryMessage::ScmRights(&descriptors)) {
        return Err(io::Error::other("there are too many listeners"));
    }
    sendmsg(
        channel,
        &[IoSlice::new(keys.join("\n").as_bytes())],
        &mut control,
        SendFlags::empty(),
    )?;
    Ok(())
}

impl Predecessor {
    /// None unless an upgrade started this process.
    pub fn meet() -> Result<Option<(Self, Sockets)>, Failure> {
        if std::env::var_os(MARK).is_none() {
            return Ok(None);
        }
        Self::receive().map(Some).map_err(|error| {
            Failure::usage(format!(
                "cannot take over the listeners: {error}. Unset {MARK}, which only an upgrade may set"
            ))
        })
    }

    fn receive() -> io::Result<(Self, Sockets)> {
        let channel = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_SOCKETS))];
        let (mut control, mut keys) = (RecvAncillaryBuffer::new(&mut space), [0; 4096]);
        let read =
            recvmsg(&channel, &mut [IoSliceMut::new(&mut keys)], &mut control, RecvFlags::empty())?;
        let descriptors = control.drain().flat_map(|message| match message {
            RecvAncillaryMessage::ScmRights(descriptors) => descriptors.collect(),
            _ => Vec::new(),
        });
        let mut inherited = Vec::new();
        for (key, socket) in String::from_utf8_lossy(&keys[..read.bytes]).lines().zip(descriptors) {
            fcntl_setfd(&socket, FdFlags::CLOEXEC)?;
            inherited.push(Named { key: key.to_owned(), listener: socket.into() });
        }
        Ok((Self(channel), Sockets::inherit(inherited)))
    }

    /// Says that this process serves.
    pub fn relieve(mut self) {
        self.0.write_all(b"!").ok();
    }
}
