//! Lets a request that has had its reply make way for visitors while its upload lingers.

use tokio::sync::watch;

use super::wire::BufferedConn;
use crate::util::connections::{Connections, Slot};

/// What a request holds of the two limits.
#[derive(Clone, Copy)]
pub struct Room<'a> {
    /// The uploads that go on after their reply. Each is a request in flight, which may be evicted.
    pub uploads: &'a Connections,
    pub place: Place<'a>,
}

#[derive(Clone, Copy)]
pub enum Place<'a> {
    Connection(&'a Slot, &'a BufferedConn),
    /// Counts the idle streams of an HTTP/2 connection, which is idle when all of them are.
    Stream(&'a watch::Sender<usize>),
}

struct IdleStream<'a>(&'a watch::Sender<usize>);

impl Place<'_> {
    /// Does `work` without keeping the connection busy. None if that is evicted first.
    pub async fn while_idle<T>(self, work: impl Future<Output = T>) -> Option<T> {
        match self {
            Self::Connection(slot, wire) => {
                let done = slot.while_idle(work, || wire.is_drained()).await?;
                slot.set_busy();
                Some(done)
            }
            Self::Stream(idle) => {
                idle.send_modify(|count| *count += 1);
                let _idle = IdleStream(idle);
                Some(work.await)
            }
        }
    }
}

impl Drop for IdleStream<'_> {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}
