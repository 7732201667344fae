//! Starts the threads that run async code.

use tokio::runtime::{Builder, Runtime};

use super::failure::Failure;

pub fn start(name: &str, threads: usize) -> Result<Runtime, Failure> {
    let built =
        Builder::new_multi_thread().worker_threads(threads).thread_name(name).enable_all().build();
    built.map_err(|error| Failure::unmeasured(format!("cannot start the {name} threads: {error}")))
}

pub fn block_on<T>(work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    let threads = start("fetch", 1)?;
    let result = threads.block_on(work);
    // A lookup that hangs must not hold up the exit.
    threads.shutdown_background();
    result
}
