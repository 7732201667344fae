//! The request path. Bytes pass unchanged, and nothing here waits for the audit.
//!
//! Pingora's sessions parse and frame HTTP on both sides, and `relay` joins them. Its `ProxyHttp`
//! loop is not used: that costs two channels, a task and two more system calls a request, and
//! cannot put a deadline on a request's head or on an HTTP/2 upload.

mod client;
mod early;
mod exchange;
mod faults;
mod forwarded;
mod head;
mod headers;
mod http1;
mod http2;
mod listener;
mod maintenance;
mod metrics;
mod origin;
mod proxy_header;
mod referrals;
mod relay;
mod room;
mod socket;
mod state;
mod tap;
mod timer;
mod tls;
mod tunnel;
mod wire;

pub use listener::{Socket, serve};
pub use maintenance::renew_certificates;
pub use state::{Gateway, Loaded, Outputs, SiteOutputs};
pub use tls::acceptor as tls_acceptor;
