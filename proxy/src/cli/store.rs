//! `crawlsight store`

use std::path::PathBuf;

use crawlsight_config::Overrides;

use super::say;
use crate::store::{BackupError, StoreFile, back_up};
use crate::util::failure::{Exit, Failure};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// The settings file that `serve` uses
    #[arg(long, value_name = "FILE", global = true)]
    config: Option<PathBuf>,
    /// The data directory that `serve` uses [default: data]
    #[arg(long, value_name = "DIR", global = true)]
    data_dir: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Copy the store to one file. It is safe while `serve` runs
    Backup {
        /// Where the copy goes. An earlier backup there is replaced
        file: PathBuf,
    },
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let flags = Overrides { data_dir: args.data_dir.clone(), ..Overrides::default() };
    let folder = super::load_settings(args.config.as_deref(), flags)?.data_dir;
    let store = StoreFile::in_folder(&folder);
    if let Err(error) = store.path().metadata() {
        return Err(Failure::usage(format!(
            "there is no store to read in {}: {error}. Pass the --config or --data-dir that `serve` uses, as its user",
            folder.display()
        )));
    }
    let Action::Backup { file } = &args.action;
    back_up(&store, file).map_err(|error| match error {
        BackupError::Store(_) => Failure::unmeasured(error),
        _ => Failure::usage(error),
    })?;
    say(format!("Copied {} to {}", store.path().display(), file.display()));
    Ok(Exit::Good)
}
