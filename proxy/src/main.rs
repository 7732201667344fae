//! A reverse proxy that audits what AI crawlers and agents are really served.

mod admin;
mod app;
mod cli;
mod clock;
mod connections;
mod demo;
mod failure;
mod findings;
mod gateway;
mod grading;
mod history;
mod identity;
mod logging;
mod logs;
mod marks;
mod metrics;
mod monitor;
mod non_blocking;
mod observation;
mod private;
mod report;
mod store;
mod tasks;
mod tokens;
mod webhook;
mod worker;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    pingora::tls::install_default_crypto_provider();
    cli::run()
}
