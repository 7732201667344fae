//! Starts a worker, and answers it until it ends.

use std::io;
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use crawlsight_catalog::{Comparison, Traffic};
use crawlsight_config::{Settings, Written};
use crawlsight_gather::providers::Cache;
use serde::Serialize;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout, Command};
use tokio::task::block_in_place;

use super::messages::{FromWorker, Graded, Job, Task};
use super::{COMMAND, memory_limit};
use crate::grading::PEERS_TIME_BUDGET;

/// Several times the report of the largest sample.
const MAX_LINE: u64 = 64 << 20;
/// For judging what was fetched, once the time budgets have run out.
const TIME_TO_JUDGE: Duration = Duration::from_mins(2);
/// For a worker that has closed its output to give its exit status.
const TIME_TO_EXIT: Duration = Duration::from_secs(1);

/// The part that `serve` has in a site's grade while it runs. Each method may block.
pub trait Listener: Sync {
    fn glanced(&self, glance: &Comparison);

    /// Asked once all pages are in.
    fn traffic(&self) -> Traffic;

    fn cache(&self) -> &dyn Cache;
}

/// The error says why there is no report. Dropping the future closes the worker's input, which
/// ends it.
pub async fn grade(
    settings: &Settings,
    task: Task,
    listener: Option<&dyn Listener>,
) -> Result<Box<Graded>, String> {
    let limit = TIME_TO_JUDGE.saturating_add(match task {
        Task::Site(_) => settings.grade.time_budget.saturating_add(settings.sources.time_budget),
        Task::Peer(_) => PEERS_TIME_BUDGET,
    });
    let mut child = start().map_err(|error| {
        format!("its process did not start: {error}. Check the limits on processes and open files")
    })?;
    let (mut input, output) =
        child.stdin.take().zip(child.stdout.take()).ok_or("it has no pipes")?;
    let job = Job { settings: Written::clone(&settings.written), task };
    let ended = match tokio::time::timeout(limit, talk(job, &mut input, output, listener)).await {
        Ok(Ok(ended)) => ended,
        Ok(Err(error)) => Err(match tokio::time::timeout(TIME_TO_EXIT, child.wait()).await {
            Ok(Ok(status)) => cause_of_death(status, settings),
            _ => format!("its process could not be understood: {error}"),
        }),
        Err(_) => Err(format!(
            "its process had not ended after {}, and was stopped",
            humantime::format_duration(limit)
        )),
    };
    child.kill().await.ok();
    ended
}

fn start() -> io::Result<tokio::process::Child> {
    // The file on disk may have been replaced by another release, whose messages differ.
    let running = PathBuf::from("/proc/self/exe");
    let program = if running.exists() { running } else { std::env::current_exe()? };
    let mut command = Command::new(program);
    // In a group of its own, a Ctrl-C reaches `serve` alone, which then ends the worker.
    command.arg0("crawlsight").arg(COMMAND).process_group(0);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()
}

async fn talk(
    job: Job,
    input: &mut ChildStdin,
    output: ChildStdout,
    listener: Option<&dyn Listener>,
) -> io::Result<Result<Box<Graded>, String>> {
    send(input, job).await?;
    let mut output = BufReader::new(output);
    loop {
        let mut line = Vec::new();
        (&mut output).take(MAX_LINE).read_until(b'\n', &mut line).await?;
        match serde_json::from_slice(&line)? {
            FromWorker::Ended(ended) => return Ok(ended),
            FromWorker::Glance(glance) => {
                block_in_place(|| listener.inspect(|it| it.glanced(&glance)));
            }
            FromWorker::AskTraffic => {
                let traffic = block_in_place(|| listener.map(|it| it.traffic()));
                send(input, traffic.unwrap_or_default()).await?;
            }
            FromWorker::AskCache(key) => {
                send(input, block_in_place(|| listener?.cache().get(&key))).await?;
            }
            FromWorker::Cache(key, entry) => {
                block_in_place(|| listener.map(|it| it.cache().put(&key, entry)));
            }
        }
    }
}

async fn send(input: &mut ChildStdin, message: impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(&message)?;
    line.push(b'\n');
    input.write_all(&line).await
}

fn cause_of_death(status: ExitStatus, settings: &Settings) -> String {
    match status.code() {
        Some(memory_limit::EXIT_STATUS) => format!(
            "it needed more than {} MiB of memory, and was stopped. The limit grows with `[audit] max_body`",
            memory_limit::of(settings) >> 20
        ),
        Some(_) => format!("its process crashed ({status}), which is a bug in crawlsight"),
        None => format!("its process was ended ({status}). The system may be short of memory"),
    }
}
