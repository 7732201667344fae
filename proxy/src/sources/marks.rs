//! Tells crawlsight's own fetches from requests that only claim to be.

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::num::NonZeroU32;
use std::path::Path;
use std::sync::{Arc, Once};

use crawlsight_config::Settings;
use crawlsight_facts::formats::access_log::Entry;
use crawlsight_gather::fetch::mark::{MARK_HEADER, Mark, MarkKey};
use parking_lot::Mutex;
use pingora::http::RequestHeader;
use ring::pbkdf2;

use crate::store::Fleet;
use crate::util::clock;
use crate::util::private::{self, KEY_FILE};
use crate::util::tokens::{ADMIN_TOKEN_VARIABLE, read_token};

/// Marks are public, and must not make the admin token cheap to guess.
const ITERATIONS: NonZeroU32 = NonZeroU32::new(20_000).expect("it is not zero");
/// The stored key, the token's, and those of the tokens before it.
const MAX_KEYS: usize = 4;
/// How far a request's time may lie from its mark's, in seconds. Replicas' clocks differ a little,
/// and a log has another machine's time of the request's end.
const WINDOW_AT_THE_PROXY: u64 = 60;
const WINDOW_IN_A_LOG: u64 = 300;
/// Only true marks are remembered, and this is over an hour of them.
const MAX_USED: usize = 100_000;

/// The keys whose marks are ours. The first signs. Replicas that share a store know each other's too.
#[derive(Clone)]
pub struct Keys(Vec<MarkKey>, Option<Arc<Fleet>>);

/// Accepts each mark once. Every place that sees a request has a reader of its own.
#[derive(Clone)]
pub struct MarkReader {
    keys: Keys,
    used: Arc<Mutex<BTreeSet<Mark>>>,
    /// An earlier process may have accepted any mark from before this time.
    since: u64,
}

impl Keys {
    /// For `serve`, which makes the stored key if there is none.
    pub fn create(settings: &Settings, before: Option<&Self>, fleet: Option<&Arc<Fleet>>) -> Self {
        let file = settings.data_dir.join(KEY_FILE);
        if fleet.is_some() {
            private::create_folder(&settings.data_dir).ok();
        }
        if read_key(&file).is_err()
            && let Err(error) = write_key(&settings.data_dir, &file)
        {
            tracing::warn!(
                "cannot write {}: {error}. After a restart, logs will count earlier probes as traffic. Check `data_dir`",
                file.display()
            );
        }
        let keys = Self(Self::load(settings, before).0, fleet.cloned());
        fleet.inspect(|fleet| fleet.set_own_mark_key(keys.signing().secret()));
        keys
    }

    /// For a command, which writes nothing.
    pub fn read(settings: &Settings) -> Self {
        Self::load(settings, None)
    }

    /// Replicas share the admin token, and so recognise each other's fetches.
    fn load(settings: &Settings, before: Option<&Self>) -> Self {
        let token = read_token(settings.access.admin_token_file.as_deref(), ADMIN_TOKEN_VARIABLE);
        let shared = token.ok().flatten().map(|token| key_of_token(&token));
        let own = read_key(&settings.data_dir.join(KEY_FILE)).ok();
        let earlier = before.into_iter().flat_map(|before| before.0.iter().cloned());
        let mut keys: Vec<MarkKey> = Vec::new();
        for key in shared.into_iter().chain(own).chain(earlier) {
            if keys.len() < MAX_KEYS && !keys.contains(&key) {
                keys.push(key);
            }
        }
        Self(if keys.is_empty() { vec![MarkKey::random()] } else { keys }, None)
    }

    pub fn signing(&self) -> MarkKey {
        self.0[0].clone()
    }

    fn made(&self, mark: &Mark, target: &str) -> bool {
        let is_of_fleet =
            |fleet: &Fleet| fleet.mark_keys().iter().any(|it| MarkKey::new(*it).made(mark, target));
        self.0.iter().any(|key| key.made(mark, target))
            || self.1.as_deref().is_some_and(is_of_fleet)
    }
}

impl MarkReader {
    pub fn new(keys: Keys) -> Self {
        Self { keys, used: Arc::default(), since: clock::now() }
    }

    /// The same reader after a reload.
    pub fn with_keys(&self, keys: Keys) -> Self {
        Self { keys, used: self.used.clone(), since: self.since }
    }

    pub fn keys(&self) -> &Keys {
        &self.keys
    }

    pub fn is_own_request(&self, request: &RequestHeader) -> bool {
        let mark = request.headers.get(MARK_HEADER).and_then(|it| Mark::parse(it.to_str().ok()?));
        mark.is_some_and(|mark| {
            !mark.is_for_origin
                && mark.made_at >= self.since
                && mark.made_at.abs_diff(clock::now()) <= WINDOW_AT_THE_PROXY
                && self.accept(mark, request.uri.path())
        })
    }

    pub fn is_own_line(&self, entry: &Entry) -> bool {
        let in_header = || Mark::parse(entry.header(MARK_HEADER.as_str())?);
        let mark = Mark::in_user_agent(&entry.user_agent).or_else(in_header);
        mark.zip(entry.target.as_deref()).is_some_and(|(mark, target)| {
            mark.made_at.abs_diff(clock::seconds(entry.time)) <= WINDOW_IN_A_LOG
                && self.accept(mark, target)
        })
    }

    fn accept(&self, mark: Mark, target: &str) -> bool {
        if !self.keys.made(&mark, target) {
            static WARNING: Once = Once::new();
            WARNING.call_once(|| {
                tracing::warn!(
                    "a request has a mark that this crawlsight did not make, and counts as traffic. If it is from one of yours, give both the same admin token or `data_dir`"
                )
            });
            return false;
        }
        let mut used = self.used.lock();
        if used.len() >= MAX_USED {
            used.pop_first();
        }
        used.insert(mark)
    }
}

fn key_of_token(token: &str) -> MarkKey {
    let mut secret = [0; 32];
    let salt = b"crawlsight marks";
    pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, ITERATIONS, salt, token.as_bytes(), &mut secret);
    MarkKey::new(secret)
}

fn read_key(file: &Path) -> io::Result<MarkKey> {
    let mut secret = [0; 32];
    std::fs::File::open(file)?.read_exact(&mut secret)?;
    Ok(MarkKey::new(secret))
}

/// A temporary file is for its owner alone, and the key appears whole or not at all.
fn write_key(folder: &Path, file: &Path) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::with_prefix_in(KEY_FILE, folder)?;
    draft.write_all(&MarkKey::random().secret())?;
    draft.as_file().sync_all()?;
    draft.persist(file)?;
    Ok(())
}
