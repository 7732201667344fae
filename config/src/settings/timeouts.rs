//! `[timeouts]`

use std::time::Duration;

use crate::reader::values::{days, duration};
use crate::reader::{Loaded, Node, table};

table! {
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Timeouts: Default in "[timeouts]" {
        /// Connecting to the origin.
        pub connect: Duration = "5s" => timeout,
        /// Silence from the origin.
        pub origin: Duration = "60s" => timeout,
        /// Silence from the client, and the whole of a TLS handshake or of a request's head.
        pub client: Duration = "60s" => timeout,
        /// Silence on a WebSocket, an event stream, a gRPC call or another
        /// [stream](reference/proxy.md#streams-and-uploads).
        pub stream: Duration = "1h" => timeout,
        /// An idle connection between requests.
        pub keep_alive: Duration = "75s" => timeout,
        /// One of crawlsight's own fetches.
        pub fetch: Duration = "15s" => timeout,
        /// Requests in flight after a signal to stop. May be `"0s"`.
        pub shutdown: Duration = "10s" => |it| duration(it, Duration::ZERO..=days(30)),
    }
}

fn timeout(node: &Node) -> Loaded<Duration> {
    duration(node, Duration::from_millis(1)..=days(30))
}
