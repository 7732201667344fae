//! The listening sockets, which outlive the process in an upgrade.

use std::net::{SocketAddr, TcpListener};

use crate::util::failure::Failure;

#[derive(Default)]
pub struct Sockets {
    /// A copy of each socket in use, to hand on.
    pub(super) held: Vec<Named>,
    /// From the process before this one, until they are claimed.
    inherited: Vec<Named>,
    is_upgrade: bool,
}

pub(super) struct Named {
    /// The setting that asked for it.
    pub key: String,
    pub listener: TcpListener,
}

impl Sockets {
    pub(super) fn inherit(inherited: Vec<Named>) -> Self {
        Self { held: Vec::new(), inherited, is_upgrade: true }
    }

    /// `key` is the setting that names the address.
    pub fn bind(
        &mut self,
        address: SocketAddr,
        key: &str,
    ) -> Result<(TcpListener, SocketAddr), Failure> {
        let inherited = self.inherited.iter().enumerate().find_map(|(place, named)| {
            let bound = named.listener.local_addr().ok()?;
            let is_any_port = address.port() == 0 && named.key == key && bound.ip() == address.ip();
            (bound == address || is_any_port).then_some((place, bound))
        });
        let (listener, bound) = match inherited {
            Some((place, bound)) => (self.inherited.remove(place).listener, bound),
            None => bind(address, key)?,
        };
        let copy = listener.try_clone().map_err(|error| {
            Failure::unmeasured(format!("cannot keep the socket for {address}: {error}"))
        })?;
        self.held.push(Named { key: key.to_owned(), listener: copy });
        Ok((listener, bound))
    }

    /// Gives whether this process took over from another.
    pub(super) fn close_unclaimed(&mut self) -> bool {
        self.inherited.clear();
        self.is_upgrade
    }
}

/// `key` is the setting that names the address.
pub fn bind(address: SocketAddr, key: &str) -> Result<(TcpListener, SocketAddr), Failure> {
    let bound = TcpListener::bind(address).and_then(|socket| {
        socket.set_nonblocking(true)?;
        let address = socket.local_addr()?;
        Ok((socket, address))
    });
    bound.map_err(|error| {
        let flag =
            if ["listen", "admin"].contains(&key) { format!("--{key} or ") } else { "".into() };
        let remedy = match error.kind() {
            std::io::ErrorKind::PermissionDenied => "Grant CAP_NET_BIND_SERVICE, or choose a port",
            std::io::ErrorKind::AddrNotAvailable => "Choose an address of this machine",
            _ => "Free the port, or choose another",
        };
        Failure::usage(format!(
            "cannot listen on {address}: {error}. {remedy} with {flag}`{key}` in the settings"
        ))
    })
}
