//! `crawlsight policy`

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use crawlsight_catalog::Intent;
use crawlsight_catalog::checks::robots::{judged_agents, rules_of};
use crawlsight_config::{Overrides, Settings, Site};
use crawlsight_facts::Gap;
use crawlsight_facts::formats::robots::RobotsFile;
use crawlsight_gather::crawl::files;
use crawlsight_gather::{Fetcher, FixedRate, Route};

use super::{policy_try, say};
use crate::audit::site_state::watched_host::LearntHost;
use crate::grading;
use crate::store::{Address, Pin, SiteStore, StoreHandle};
use crate::util::clock;
use crate::util::failure::{Exit, Failure};
use crate::util::runtime::block_on;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// The settings file that `serve` uses
    #[arg(long, value_name = "FILE", global = true)]
    config: Option<PathBuf>,
    /// The origin, if `serve` was given one as a flag
    #[arg(long, value_name = "URL", global = true)]
    origin: Option<String>,
    /// The data directory that `serve` uses [default: data]
    #[arg(long, value_name = "DIR", global = true)]
    data_dir: Option<PathBuf>,
    /// Which site, if there are several
    #[arg(long, value_name = "NAME", global = true)]
    site: Option<String>,
    /// Contact nothing but the origin
    #[arg(long, global = true)]
    offline: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show what is intended for each agent on the key paths, and where that intent comes from (the default)
    Show,
    /// Accept the origin's current robots.txt as what you intend. A running `serve` takes it up at its next check
    Accept,
    /// Replay a proposed robots.txt over the traffic that a running `serve` has recorded
    Try(policy_try::Args),
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    if let Some(Action::Try(trial)) = &args.action {
        let named =
            args.config.as_deref().map(|it| super::load_settings(Some(it), Overrides::default()));
        return policy_try::run(trial, named.transpose()?.map(|settings| settings.admin));
    }
    let flags = Overrides {
        origin: args.origin.clone(),
        data_dir: args.data_dir.clone(),
        offline: args.offline,
        ..Overrides::default()
    };
    let settings = super::load_settings(args.config.as_deref(), flags)?;
    let sites = chosen(&settings, args)?;
    let store = open_store(&settings)?;
    for site in sites {
        let site_store = SiteStore::new(&store, site);
        if let Some(Action::Accept) = args.action {
            site_store.save_pin(&block_on(todays(site, &settings, &site_store))?);
            if !store.flush() {
                return Err(Failure::unmeasured(
                    "the pin could not be stored. Check the store's permissions and free space",
                ));
            }
        }
        show(site, &settings, site_store.pin());
    }
    Ok(Exit::Good)
}

fn open_store(settings: &Settings) -> Result<Arc<StoreHandle>, Failure> {
    if let Some(address) = Address::of(settings)? {
        return StoreHandle::connect(address).map_err(Failure::unmeasured);
    }
    if !StoreHandle::exists_in(&settings.data_dir) {
        return Err(Failure::usage(format!(
            "there is no store in {}. Pass the --data-dir that `serve` uses, after it has run once",
            settings.data_dir.display()
        )));
    }
    StoreHandle::open(&settings.data_dir).map_err(Failure::usage)
}

fn chosen<'a>(settings: &'a Settings, args: &Args) -> Result<Vec<&'a Site>, Failure> {
    let names =
        || settings.sites.iter().map(|site| site.name.as_str()).collect::<Vec<_>>().join(", ");
    let sites: Vec<_> = settings
        .sites
        .iter()
        .filter(|site| args.site.as_ref().is_none_or(|name| *name == site.name))
        .collect();
    match (sites.len(), &args.action) {
        (0, _) if settings.sites.is_empty() => {
            Err(Failure::usage("there is no site. Pass the --config or --origin that `serve` uses"))
        }
        (0, _) => Err(Failure::usage(format!("--site names no site. Choose from: {}", names()))),
        (2.., Some(Action::Accept)) => {
            Err(Failure::usage(format!("say which site with --site. Choose from: {}", names())))
        }
        _ => Ok(sites),
    }
}

async fn todays(site: &Site, settings: &Settings, store: &SiteStore) -> Result<Pin, Failure> {
    let pace = Arc::new(FixedRate::new(None, Duration::from_secs(120)));
    let fetcher = Fetcher::new(
        Route::to_upstream(site, &settings.upstream(site)),
        &grading::options(settings, Some(site)),
        pace,
    )?;
    LearntHost::stored(store, site).root.inspect(|root| fetcher.route().move_to(root));
    let file = files::robots(&fetcher).await.0.file;
    let robots = Intent::pinnable(&file).ok_or_else(|| match (rules_of(&file), &file) {
        (Err(gap), _) => Failure::unmeasured(format!("nothing was pinned: {gap}. Fix robots.txt first")),
        (_, RobotsFile::Absent { status }) => Failure::unmeasured(format!("nothing was pinned: robots.txt answers {status}. Fix it first")),
        _ => Failure { exit: Exit::Failed, message: "nothing was pinned: robots.txt disallows everything. If you mean that, declare `deny` in `policy`".into() },
    })?;
    Ok(Pin { at: clock::now(), robots })
}

fn show(site: &Site, settings: &Settings, pin: Option<Pin>) {
    say(match &pin {
        Some(pin) => format!("{}: robots.txt was pinned at {}", site.name, clock::rfc3339(pin.at)),
        None => format!("{}: no robots.txt has been pinned", site.name),
    });
    let current = RobotsFile::Unknown(Gap::NotFetched("it is not needed".into()));
    let pinned = pin.as_ref().map(|pin| &*pin.robots);
    let intent =
        Intent { registry: &settings.registry, policy: &site.policy, pinned, current: &current };
    say(format!("  {:<22} {:<9} {:<7} {:<9} path", "agent", "purpose", "stance", "basis"));
    for agent in judged_agents(&intent) {
        for path in &site.key_paths {
            let wish = intent.wish(agent, path);
            let (purpose, stance, basis) =
                (agent.purpose.label(), wish.stance.label(), wish.basis.label());
            say(format!("  {:<22} {purpose:<9} {stance:<7} {basis:<9} {path}", agent.token));
        }
    }
    for waiver in &site.waivers {
        let state = if waiver.expires > SystemTime::now() { "until" } else { "expired at" };
        let path = waiver.path.as_ref().map_or("any path".to_owned(), ToString::to_string);
        let (agent, expires) = (
            waiver.agent.as_deref().unwrap_or("any agent"),
            clock::rfc3339(clock::seconds(waiver.expires)),
        );
        say(format!(
            "  waiver of {} for {agent} on {path}, {state} {expires}: {}",
            waiver.check, waiver.reason
        ));
    }
}
