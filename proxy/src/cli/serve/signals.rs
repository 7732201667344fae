//! The signals that the process answers.

use futures::future::select_all;
use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::util::failure::Failure;

/// Of several that are pending, the first here is answered first.
const MEANINGS: [(SignalKind, Event); 5] = [
    (SignalKind::terminate(), Event::Stop),
    (SignalKind::interrupt(), Event::Stop),
    (SignalKind::quit(), Event::Stop),
    (SignalKind::user_defined2(), Event::Upgrade),
    (SignalKind::hangup(), Event::Reload),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Event {
    Stop,
    Upgrade,
    Reload,
    /// No signal came before the work ended.
    Done,
}

pub struct Signals {
    caught: Vec<Signal>,
    runtime: Runtime,
}

impl Signals {
    pub fn catch() -> Result<Self, Failure> {
        let caught = Builder::new_current_thread().enable_all().build().and_then(|runtime| {
            let inside = runtime.enter();
            // Either would end the process: a write past the limit on a file's size, and the signal
            // that rotation scripts send to other servers. A handler stays once it is set.
            for harmless in [rustix::process::Signal::XFSZ, rustix::process::Signal::USR1] {
                drop(signal(SignalKind::from_raw(harmless.as_raw()))?);
            }
            let caught =
                MEANINGS.iter().map(|(kind, _)| signal(*kind)).collect::<Result<_, _>>()?;
            drop(inside);
            Ok(Self { caught, runtime })
        });
        caught.map_err(|error| Failure::unmeasured(format!("cannot listen for signals: {error}")))
    }

    /// Runs `work` until it ends or a signal comes.
    pub fn next(&mut self, work: impl Future<Output = ()>) -> Event {
        let any = select_all(self.caught.iter_mut().map(|signal| Box::pin(signal.recv())));
        self.runtime.block_on(async {
            tokio::select! {
                biased;
                (_, nth, _) = any => MEANINGS[nth].1,
                () = work => Event::Done,
            }
        })
    }
}
