//! `crawlsight store`

use std::path::{Path, PathBuf};

use crawlsight_config::{DatabaseUrl, Overrides, Settings};

use super::say;
use crate::store::{Address, BackupError, Export, Imported, StoreFile, back_up, import};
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
    /// Add the SQLite store to a PostgreSQL database. Run it once for each replica's store
    Copy {
        /// The database, such as postgres://crawlsight@db:5432/crawlsight
        #[arg(long, value_name = "URL")]
        to: String,
        /// A file with its password [default: that of [store], the URL's, or $CRAWLSIGHT_STORE_PASSWORD]
        #[arg(long, value_name = "FILE")]
        password_file: Option<PathBuf>,
    },
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let flags = Overrides { data_dir: args.data_dir.clone(), ..Overrides::default() };
    let settings = super::load_settings(args.config.as_deref(), flags)?;
    if settings.store.url.is_some() && matches!(args.action, Action::Backup { .. }) {
        return Err(Failure::usage(
            "the store is in PostgreSQL. Back it up with `pg_dump --schema crawlsight --no-unlogged-table-data`",
        ));
    }
    let folder = &settings.data_dir;
    let store = StoreFile::in_folder(folder);
    if let Err(error) = store.path().metadata() {
        return Err(Failure::usage(format!(
            "there is no store to read in {}: {error}. Pass the --config or --data-dir that `serve` uses, as its user",
            folder.display()
        )));
    }
    match &args.action {
        Action::Backup { file } => {
            back_up(&store, file).map_err(failure_of)?;
            say(format!("Copied {} to {}", store.path().display(), file.display()));
        }
        Action::Copy { to, password_file } => {
            copy(&store, to, password_file.as_deref(), &settings)?
        }
    }
    Ok(Exit::Good)
}

fn copy(
    store: &StoreFile,
    to: &str,
    password_file: Option<&Path>,
    settings: &Settings,
) -> Result<(), Failure> {
    // Not left to clap, whose error would repeat the password.
    let url: DatabaseUrl = to.parse().map_err(|why| Failure::usage(format!("--to {why}")))?;
    let address = Address::read(&url, password_file.or(settings.store.password_file.as_deref()))?;
    let (database, export) = (address.shown.clone(), Export::of(store).map_err(failure_of)?);
    let Imported { findings, entries, requests, renumbered, other_pins, is_repeat } =
        import(&export, address)
            .map_err(|error| Failure::unmeasured(format!("{error}. Nothing was copied")))?;
    say(format!("Copied {} to the database {database}:", store.path().display()));
    let entries = entries.into_iter().map(|(kind, count)| (format!("{kind}s"), count));
    for (what, count) in [("open findings".into(), findings), ("agent requests".into(), requests)]
        .into_iter()
        .chain(entries)
    {
        say(format!("  {what}: {count}"));
    }
    if is_repeat {
        say("This store had been copied before. Only what is new was added.");
    }
    if renumbered > 0 {
        say(format!("{renumbered} entries have new ids, since another store's had the same."));
    }
    for site in other_pins {
        say(format!(
            "{site} already had another robots.txt pinned, which stays. `crawlsight policy` shows it."
        ));
    }
    Ok(())
}

fn failure_of(error: BackupError) -> Failure {
    match error {
        BackupError::Store(_) => Failure::unmeasured(error),
        _ => Failure::usage(error),
    }
}
