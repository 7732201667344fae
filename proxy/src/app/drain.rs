//! The time between the last new connection and the end of the process.

use std::time::{Duration, Instant};

use tokio::runtime::Runtime;

use super::{Server, Sockets};

const POLL: Duration = Duration::from_millis(10);
/// For a connection that has been accepted and is not counted yet.
const SETTLING: Duration = Duration::from_millis(100);
/// After a stop, how long an idle connection may take to bring one more request.
const LAST_CALL: Duration = Duration::from_millis(500);

pub struct Drain {
    server: Server,
    /// When a request was last under way.
    busy_at: Instant,
    last_call: Duration,
    deadline: Instant,
}

impl Drain {
    pub fn stop(mut server: Server) -> Self {
        // A pushed batch is read to its end, and visitors are served meanwhile.
        server.components().logs.stop();
        server.sockets = Sockets::default();
        server.stop_proxy.send_replace(true);
        server.components().stop();
        let now = Instant::now();
        let deadline = now + server.components().audit.settings.timeouts.shutdown;
        Self { server, busy_at: now, last_call: LAST_CALL, deadline }
    }

    /// Nothing waits for a process that has a successor, so it takes its time.
    pub fn make_way(server: Server) -> Self {
        server.stop_admin.send_replace(true);
        let timeouts = server.components().audit.settings.timeouts.clone();
        Self {
            last_call: timeouts.shutdown.max(LAST_CALL),
            deadline: Instant::now() + timeouts.stream.max(timeouts.shutdown),
            ..Self::stop(server)
        }
    }

    pub async fn wait(&mut self) {
        while !self.is_over() {
            tokio::time::sleep(POLL).await;
        }
    }

    /// Leaves no more time than a stop does.
    pub fn hurry(&mut self) {
        let shutdown = self.server.components().audit.settings.timeouts.shutdown;
        self.deadline = self.deadline.min(Instant::now() + shutdown);
        self.last_call = LAST_CALL;
    }

    pub fn cut_short(&mut self) {
        self.deadline = Instant::now();
    }

    pub fn finish(mut self) {
        while !self.is_over() {
            std::thread::sleep(POLL);
        }
        let components = self.server.components();
        let cut = components.services.in_flight.count();
        if cut > 0 {
            tracing::warn!("{cut} requests had not ended, and are cut off");
        }
        let Server { proxy, listeners, audit, .. } = self.server;
        drop(proxy);
        listeners.into_iter().chain([audit]).for_each(Runtime::shutdown_background);
        components.close();
    }

    fn is_over(&mut self) -> bool {
        let now = Instant::now();
        if self.server.components().services.in_flight.count() > 0 {
            self.busy_at = now;
        }
        let quiet = if self.server.connections.are_open() { self.last_call } else { SETTLING };
        now >= self.deadline.min(self.busy_at + quiet)
    }
}
