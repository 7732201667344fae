//! A reverse proxy that audits what AI crawlers and agents are really served.

mod admin;
mod app;
mod audit;
mod cli;
mod grading;
mod identity;
mod model;
mod sinks;
mod sources;
mod store;
mod util;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    pingora::tls::install_default_crypto_provider();
    cli::run()
}
