//! Keeps connections open through a stop, and counts them.
//!
//! Left alone, Pingora drops each connection that is between requests when it stops listening,
//! even one that was accepted a moment ago and whose request is on its way. Here each stays until
//! it has had a reply with `Connection: close`, or the process ends.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use async_trait::async_trait;
use pingora::apps::ServerApp;
use pingora::protocols::Stream;
use pingora::server::ShutdownWatch;

#[derive(Clone, Default)]
pub struct Connections(Arc<AtomicUsize>);

struct Open<'a>(&'a Connections);

pub(super) struct Draining<App> {
    app: Arc<App>,
    connections: Connections,
}

impl Connections {
    pub fn are_open(&self) -> bool {
        self.0.load(Ordering::Relaxed) > 0
    }

    fn open(&self) -> Open<'_> {
        self.0.fetch_add(1, Ordering::Relaxed);
        Open(self)
    }
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        self.0.0.fetch_sub(1, Ordering::Relaxed);
    }
}

impl<App> Draining<App> {
    pub fn new(app: App, connections: Connections) -> Self {
        Self { app: Arc::new(app), connections }
    }
}

#[async_trait]
impl<App: ServerApp + Send + Sync + 'static> ServerApp for Draining<App> {
    async fn process_new(self: &Arc<Self>, stream: Stream, stop: &ShutdownWatch) -> Option<Stream> {
        let _open = self.connections.open();
        self.app.process_new(stream, stop).await
    }
}
