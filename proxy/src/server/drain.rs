//! The time between the last new connection and the end of the process.

use std::time::{Duration, Instant};

use tokio::runtime::Runtime;

use super::{Server, Sockets};
use crate::webhook;

const POLL: Duration = Duration::from_millis(10);
/// For a connection that has been accepted and is not counted yet.
const SETTLING: Duration = Duration::from_millis(100);
/// After a stop, how long an idle connection may take to bring one more request.
const LAST_CALL: Duration = Duration::from_millis(500);
/// How long a stop waits for webhooks alone. It is short, as a restart refuses visitors meanwhile.
const WEBHOOKS: Duration = Duration::from_secs(2);

pub struct Drain {
    server: Server,
    /// When a request was last under way.
    busy_at: Instant,
    last_call: Duration,
    deadline: Instant,
}

impl Server {
    pub fn drain(mut self) -> Drain {
        self.sockets = Sockets::default();
        self.stop_proxy.send_replace(true);
        self.deployment().stop();
        let now = Instant::now();
        let deadline = now + self.deployment().monitor.settings.timeouts.shutdown;
        Drain { server: self, busy_at: now, last_call: LAST_CALL, deadline }
    }

    /// Nothing waits for a process that has a successor, so it takes its time.
    pub fn make_way(self) -> Drain {
        self.stop_admin.send_replace(true);
        let timeouts = self.deployment().monitor.settings.timeouts.clone();
        Drain {
            last_call: timeouts.shutdown.max(LAST_CALL),
            deadline: Instant::now() + timeouts.stream.max(timeouts.shutdown),
            ..self.drain()
        }
    }
}

impl Drain {
    pub async fn wait(&mut self) {
        while !self.is_over() {
            tokio::time::sleep(POLL).await;
        }
    }

    /// Leaves no more time than a stop does.
    pub fn hurry(&mut self) {
        let shutdown = self.server.deployment().monitor.settings.timeouts.shutdown;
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
        let deployment = self.server.deployment();
        let cut = deployment.monitor.metrics.in_flight.get();
        if cut > 0 {
            tracing::warn!("{cut} requests had not ended, and are cut off");
        }
        let unsent = webhook::unsent();
        if unsent > 0 {
            tracing::warn!(
                "{unsent} webhook messages were not delivered in time. Open findings are at /api/v1/findings"
            );
        }
        let Server { listeners, audit, .. } = self.server;
        listeners.into_iter().chain([audit]).for_each(Runtime::shutdown_background);
        deployment.monitor.close();
    }

    fn is_over(&mut self) -> bool {
        let now = Instant::now();
        if self.server.deployment().monitor.metrics.in_flight.get() > 0 {
            self.busy_at = now;
        }
        let quiet = match (webhook::unsent() > 0, self.server.connections.are_open()) {
            (true, _) => self.last_call.max(WEBHOOKS),
            (false, true) => self.last_call,
            (false, false) => SETTLING,
        };
        now >= self.deadline.min(self.busy_at + quiet)
    }
}
