//! What the kernel holds for a connection, of which the runtime may know nothing.

use rustix::net::{RecvFlags, recv};
use tokio::net::TcpStream;

/// Whether a close now would lose nothing in either direction.
pub fn is_drained(socket: &TcpStream) -> bool {
    let unread = recv(socket, &mut [0; 1], RecvFlags::PEEK | RecvFlags::DONTWAIT);
    !matches!(unread, Ok((1.., _))) && !has_unsent(socket)
}

/// The end of a reply can wait here for a slow reader, and any byte from it after a close would
/// discard that. Under a low-water mark of one byte, a socket is writable only when all has left.
#[cfg(target_os = "linux")]
fn has_unsent(socket: &TcpStream) -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};

    let options = socket2::SockRef::from(socket);
    options.set_tcp_notsent_lowat(1).ok();
    let ready = poll(&mut [PollFd::new(socket, PollFlags::OUT)], Some(&Timespec::default()));
    // Zero is the system's default.
    options.set_tcp_notsent_lowat(0).ok();
    ready == Ok(0)
}

#[cfg(not(target_os = "linux"))]
fn has_unsent(_: &TcpStream) -> bool {
    false
}
