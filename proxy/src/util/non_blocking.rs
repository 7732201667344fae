//! Lines on their way to a file or a pipe. A slow reader costs lines, and never holds up a caller.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use prometheus::IntCounter;

const MAX_WAITING_BYTES: usize = 4 << 20;

/// Its thread ends once it is dropped and the last line is written.
pub struct NonBlockingWriter(Arc<Shared>);

struct Shared {
    state: Mutex<State>,
    changed: Condvar,
    dropped: IntCounter,
}

#[derive(Default)]
struct State {
    waiting: Vec<u8>,
    is_writing: bool,
    /// A wait has run out, and the writer has not caught up since.
    is_behind: bool,
    is_closed: bool,
}

impl NonBlockingWriter {
    /// `write` gets whole lines, and says whether it wrote them.
    pub fn start(
        name: &str,
        dropped: IntCounter,
        write: impl FnMut(&[u8]) -> bool + Send + 'static,
    ) -> std::io::Result<Self> {
        let shared = Arc::new(Shared { state: Mutex::default(), changed: Condvar::new(), dropped });
        let writer = shared.clone();
        std::thread::Builder::new().name(name.into()).spawn(move || writer.run(write))?;
        Ok(Self(shared))
    }

    /// `line` has its line ending.
    pub fn push(&self, line: &[u8]) {
        let mut state = self.0.state.lock();
        if state.waiting.len() + line.len() > MAX_WAITING_BYTES {
            return self.0.dropped.inc();
        }
        state.waiting.extend_from_slice(line);
        self.0.changed.notify_all();
    }

    /// As [`NonBlockingWriter::flush`], but not again for a reader that is known to be slow.
    pub fn flush_unless_behind(&self, patience: Duration) {
        if !self.0.state.lock().is_behind {
            self.flush(patience);
        }
    }

    /// Waits until every line is written, or `patience` has run out.
    pub fn flush(&self, patience: Duration) {
        let (mut state, deadline) = (self.0.state.lock(), Instant::now() + patience);
        let is_busy = |state: &mut State| state.is_writing || !state.waiting.is_empty();
        self.0.changed.wait_while_until(&mut state, is_busy, deadline);
        state.is_behind = is_busy(&mut state);
    }
}

impl Drop for NonBlockingWriter {
    fn drop(&mut self) {
        self.0.state.lock().is_closed = true;
        self.0.changed.notify_all();
    }
}

impl Shared {
    fn run(&self, mut write: impl FnMut(&[u8]) -> bool) {
        let mut state = self.state.lock();
        loop {
            self.changed.wait_while(&mut state, |now| now.waiting.is_empty() && !now.is_closed);
            let lines = std::mem::take(&mut state.waiting);
            if lines.is_empty() {
                return;
            }
            state.is_writing = true;
            if !MutexGuard::unlocked(&mut state, || write(&lines)) {
                self.dropped.inc_by(memchr::memchr_iter(b'\n', &lines).count() as u64);
            }
            state.is_writing = false;
            state.is_behind &= !state.waiting.is_empty();
            self.changed.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::sync_channel;

    use super::*;

    #[test]
    fn a_stalled_reader_costs_counted_lines_and_gets_the_rest_in_order() {
        let dropped = IntCounter::new("dropped", "Dropped.").unwrap();
        let (batches, read) = sync_channel::<Vec<u8>>(0);
        let write = move |lines: &[u8]| batches.send(lines.to_vec()).is_ok();
        let writer = NonBlockingWriter::start("test", dropped.clone(), write).unwrap();
        for nth in 0..10_000 {
            writer.push(format!("{nth:01000}\n").as_bytes());
            writer.flush_unless_behind(Duration::from_millis(10));
        }
        drop(writer);
        let text = String::from_utf8(read.iter().flatten().collect()).unwrap();
        let kept: Vec<u64> = text.lines().map(|line| line.parse().unwrap()).collect();
        assert!(dropped.get() > 0 && kept.is_sorted());
        assert_eq!(kept.len() as u64 + dropped.get(), 10_000);
    }
}
