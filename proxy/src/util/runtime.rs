//! Starts the threads that run async code.

use tokio::runtime::{Builder, Runtime};
use tokio::sync::oneshot;

use super::failure::Failure;

/// Threads whose work is cut off when this is dropped.
pub struct Detached {
    _stop: oneshot::Sender<()>,
}

pub fn start(name: &str, threads: usize) -> Result<Runtime, Failure> {
    let built =
        Builder::new_multi_thread().worker_threads(threads).thread_name(name).enable_all().build();
    built.map_err(|error| cannot_start(name, &error))
}

/// For work that never blocks its thread. One thread then needs no scheduler that shares out tasks,
/// which saves up to a tenth of a request's cost.
pub fn detach(
    name: &str,
    threads: usize,
    work: impl Future<Output = ()> + Send + 'static,
) -> Result<Detached, Failure> {
    let failed = |error| cannot_start(name, &error);
    let runtime = match threads {
        1 => Builder::new_current_thread().enable_all().build().map_err(failed)?,
        _ => start(name, threads)?,
    };
    runtime.spawn(work);
    let (stop, stopped) = oneshot::channel();
    let run = move || {
        runtime.block_on(stopped).ok();
        runtime.shutdown_background();
    };
    std::thread::Builder::new().name(name.into()).spawn(run).map_err(failed)?;
    Ok(Detached { _stop: stop })
}

fn cannot_start(name: &str, error: &std::io::Error) -> Failure {
    Failure::unmeasured(format!("cannot start the {name} threads: {error}"))
}

pub fn block_on<T>(work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    let threads = start("fetch", 1)?;
    let result = threads.block_on(work);
    // A lookup that hangs must not hold up the exit.
    threads.shutdown_background();
    result
}
