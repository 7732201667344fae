//! Counts verified agents' refusals, for the faults that a replay cannot show: it has neither the
//! crawler's socket nor its signature, and some URLs must not be fetched twice.

use std::time::{Duration, SystemTime};

use ahash::HashMap;
use crawlsight_facts::Refusal;
use crawlsight_facts::outcome::Outcome;

use crate::model::finding::{Finding, PathId, directories_of, is_incidental};

/// Refusals in a row on one path.
const REPEATS: u32 = 3;
const REPEATS_OF_PASSING_FAULTS: u32 = 5;
/// Paths refused in a row, when most are known to be open to people, and when nothing is known.
const MANY_OPEN_PATHS: usize = 5;
const MANY_UNKNOWN_PATHS: usize = 8;
/// How long having been served anywhere speaks against a block of the whole site.
const RECENTLY: Duration = Duration::from_secs(24 * 3600);
const LONGER_THAN_A_BURST: Duration = Duration::from_secs(600);
pub const LOGS_ROUND_BY: Duration = Duration::from_secs(1);
const MAX_REFUSED_PATHS: usize = 256;
pub const MAX_DEPTH: usize = 4;
const MAX_SERVED_PATHS: usize = 20_000;
/// First path segments that sites close to everyone.
const PRIVATE_FOLDERS: [&str; 12] = [
    "admin",
    "wp-admin",
    "account",
    "api",
    "private",
    "internal",
    "dashboard",
    "cart",
    "checkout",
    "cgi-bin",
    "user",
    "members",
];

/// By token, so bounded by the registry.
#[derive(Default)]
pub struct RefusalStreaks(HashMap<String, Tally>);

#[derive(Debug, PartialEq, Eq)]
pub enum Pattern {
    /// So many times in a row on one path.
    Repeated(u32),
    /// On so many paths, and served on none in between. With the deepest directory that holds all
    /// those of the last one's folder.
    Everywhere(usize, PathId),
}

#[derive(Default)]
struct Tally {
    served: HashMap<PathId, SystemTime>,
    last_served: Option<SystemTime>,
    refused: HashMap<PathId, Record>,
    last_refused: Option<SystemTime>,
    /// No fewer than the paths refused since `last_served`. It spares most requests a count of those.
    lately_refused: usize,
    /// The folder whose rule last seemed to be lifted, and when.
    lifted: Option<(PathId, SystemTime)>,
    turns: Turns,
}

struct Record {
    outcome: Outcome,
    /// Outermost first.
    directories: Vec<PathId>,
    count: u32,
    first: SystemTime,
    last: SystemTime,
    /// Whether a browser was admitted here, if one has asked.
    control: Option<bool>,
    turns: Turns,
    looks_private: bool,
    /// A 503 is how some servers limit a rate.
    may_be_a_limit: bool,
    /// Logs come late and in batches, so no browser can take turns with their lines.
    is_logged: bool,
    /// A log has shown a browser served here since the first refusal.
    is_open_in_log: bool,
    /// It is from before a restart, which has lost the paths that had no finding.
    is_restored: bool,
}

/// What a log says of browsers on the path of a logged refusal.
pub struct LoggedControl {
    pub is_served: Option<bool>,
    pub is_public: bool,
    pub by_edge: bool,
}

/// Counts refusals that came after a browser was admitted. An outage cannot do that twice.
#[derive(Default)]
struct Turns {
    count: u32,
    control_at: Option<SystemTime>,
}

impl Turns {
    fn refused(&mut self, at: SystemTime) {
        self.count += u32::from(self.control_at.take_if(|control| *control < at).is_some());
    }
}

impl RefusalStreaks {
    /// Takes up when an agent was last served before a restart.
    pub fn restore(&mut self, token: &str, last_served: SystemTime) {
        self.0.entry(token.to_owned()).or_default().last_served = Some(last_served);
    }

    /// Takes up the refusals that an open finding stands for. They were many.
    pub fn restore_refused(&mut self, finding: &Finding, outcome: Outcome) {
        let (token, path) = (&finding.key.agent, finding.target());
        if self.last(token, path).is_none() {
            let refusal =
                Refusal { outcome, status: None, vendor: None, sign: None, refuser: None };
            self.refused(
                token,
                path,
                &refusal,
                SystemTime::UNIX_EPOCH + Duration::from_secs(finding.last_seen),
            );
            let record = self.0.get_mut(token).and_then(|it| it.refused.get_mut(&PathId::of(path)));
            record.into_iter().for_each(|record| record.is_restored = true);
        }
    }

    pub fn served(&mut self, token: &str, path: &str, at: SystemTime) {
        let tally = self.0.entry(token.to_owned()).or_default();
        if tally.served.len() >= MAX_SERVED_PATHS {
            // Hashes are even, so this forgets about half.
            let bit = rand::random_range(0..64);
            tally.served.retain(|id, _| id.0 >> bit & 1 == 0);
        }
        let last = tally.served.entry(PathId::of(path)).or_insert(at);
        *last = at.max(*last);
        tally.refused.remove(&PathId::of(path));
        if !is_incidental(path) {
            tally.served.extend(
                directories_of(path).take(MAX_DEPTH).map(|it| (within(PathId::of(it)), at)),
            );
            tally.last_served = tally.last_served.max(Some(at));
            tally.turns = Turns::default();
            if tally.last_served >= tally.last_refused {
                tally.lately_refused = 0;
            }
        }
    }

    /// Ends the streaks that a request would end if it was served, and takes it as no proof of that.
    pub fn interrupt(&mut self, token: &str, path: &str, at: SystemTime) {
        let Some(tally) = self.0.get_mut(token) else { return };
        tally.refused.remove(&PathId::of(path));
        if !is_incidental(path) {
            (tally.last_served, tally.turns) = (tally.last_served.max(Some(at)), Turns::default());
        }
    }

    /// Forgets the refusals that one rule for a folder must have made, if the agent is now served
    /// there, and gives that folder. A crawler may not come back to each of them for weeks.
    pub fn take_lifted(&mut self, token: &str, path: &str, at: SystemTime) -> Option<PathId> {
        let tally = self.0.get_mut(token).filter(|_| path != "/" && !is_incidental(path))?;
        let own: Vec<_> = directories_of(path).take(MAX_DEPTH).map(PathId::of).collect();
        let is_near = |record: &Record| {
            let served = || tally.served.get(&within(*record.directories.last()?));
            matches!(record.outcome, Outcome::Blocked | Outcome::Challenged)
                && record.directories.first() == own.first()
                && record.last <= at
                && served().is_none_or(|served| *served <= record.first)
        };
        let near: Vec<_> = tally.refused.iter().filter(|(_, record)| is_near(record)).collect();
        let holds_all = |id: &&PathId| near.iter().all(|(_, it)| it.directories.contains(id));
        let folder =
            near.first().and_then(|(_, one)| one.directories.iter().rfind(holds_all)).copied();
        // The last time, this may have been a page that the rule spares.
        let is_telling = |folder: &PathId| {
            tally.lifted.is_none_or(|(last, _)| last != *folder)
                || tally.refused.contains_key(&PathId::of(path))
        };
        let is_many = near.len() >= MANY_OPEN_PATHS
            || near.iter().filter(|(_, it)| it.is_restored).count() > 1;
        let folder = folder.filter(|it| is_many && own.contains(it) && is_telling(it))?;
        let lifted: Vec<_> = near.iter().map(|(id, _)| **id).collect();
        tally.lifted = Some((folder, at));
        tally.refused.retain(|id, _| !lifted.contains(id));
        Some(folder)
    }

    pub fn last(&self, token: &str, path: &str) -> Option<SystemTime> {
        Some(self.0.get(token)?.refused.get(&PathId::of(path))?.last)
    }

    pub fn refused(&mut self, token: &str, path: &str, refusal: &Refusal, at: SystemTime) {
        let tally = self.0.entry(token.to_owned()).or_default();
        if tally.refused.len() >= MAX_REFUSED_PATHS
            && let Some(oldest) =
                tally.refused.iter().min_by_key(|(_, record)| record.last).map(|(id, _)| *id)
        {
            tally.refused.remove(&oldest);
        }
        let fresh = || Record {
            outcome: refusal.outcome,
            directories: directories_of(path).take(MAX_DEPTH).map(PathId::of).collect(),
            count: 0,
            first: at,
            last: at,
            is_logged: false,
            is_open_in_log: false,
            is_restored: false,
            control: None,
            turns: Turns::default(),
            looks_private: looks_private(path, refusal),
            may_be_a_limit: refusal.status == Some(503),
        };
        let record = tally.refused.entry(PathId::of(path)).or_insert_with(fresh);
        if record.outcome != refusal.outcome {
            *record = fresh();
        }
        record.count += 1;
        record.last = at;
        record.turns.refused(at);
        tally.turns.refused(at);
        tally.last_refused = tally.last_refused.max(Some(at));
        tally.lately_refused = tally.lately_refused.saturating_add(1);
    }

    /// Notes how a browser fared on a path.
    pub fn control(&mut self, path: &str, is_admitted: bool, at: SystemTime) {
        for tally in self.0.values_mut() {
            let Some(record) = tally.refused.get_mut(&PathId::of(path)) else { continue };
            // An edge may refuse our address and still serve people.
            if !is_admitted && record.is_open_in_log {
                continue;
            }
            record.control = Some(is_admitted);
            if is_admitted {
                record.turns.control_at.get_or_insert(at);
                tally.turns.control_at.get_or_insert(at);
            } else {
                (record.count, record.turns) = (0, Turns::default());
            }
        }
    }

    /// Follows `refused` for a log's line.
    pub fn logged(&mut self, token: &str, path: &str, control: LoggedControl) {
        let Some(tally) = self.0.get_mut(token) else { return };
        let Some(record) = tally.refused.get_mut(&PathId::of(path)) else { return };
        record.is_logged = true;
        // A log does not show who was signed in. A members' page refuses an agent that is served
        // elsewhere meanwhile, and it is the origin that refuses it.
        let may_be_for_members = !control.is_public
            && (record.looks_private
                || (!control.by_edge && tally.last_served > Some(record.first)));
        match control.is_served {
            Some(true) => record.control = (!may_be_for_members).then_some(true),
            Some(false) => {
                (record.control, record.count, record.turns) = (Some(false), 0, Turns::default())
            }
            None => {}
        }
    }

    /// A logged browser was served. Between an agent's errors, that rules out an outage.
    pub fn browser_logged(&mut self, path: &str, at: SystemTime) {
        for tally in self.0.values_mut() {
            let Some(record) = tally.refused.get_mut(&PathId::of(path)) else { continue };
            record.is_open_in_log |= record.first <= at;
            if matches!(record.outcome, Outcome::Error | Outcome::RateLimited)
                && !record.looks_private
                && record.last < at
            {
                record.turns.control_at.get_or_insert(at);
                tally.turns.control_at.get_or_insert(at);
            }
        }
    }

    /// Whether the opposite has happened since a request that a log reports late.
    pub fn is_overtaken(&self, token: &str, path: &str, is_admitted: bool, at: SystemTime) -> bool {
        let opposite = self.0.get(token).and_then(|tally| match is_admitted {
            true => tally.refused.get(&PathId::of(path)).map(|record| record.last),
            false => {
                let is_around = |folder| directories_of(path).any(|it| PathId::of(it) == folder);
                let lifted =
                    tally.lifted.filter(|(folder, _)| is_around(*folder)).map(|(_, at)| at);
                tally.served.get(&PathId::of(path)).copied().max(lifted)
            }
        });
        opposite.is_some_and(|opposite| opposite >= at + LOGS_ROUND_BY)
    }

    pub fn was_served_since(&self, token: &str, path: &str, at: SystemTime) -> bool {
        self.0.get(token).and_then(|tally| tally.served.get(&PathId::of(path))) >= Some(&at)
    }

    /// What the refusals up to the last one on `path` amount to. A `burst` may meet a rate limit.
    pub fn pattern(&self, token: &str, path: &str, burst: Duration) -> Option<Pattern> {
        let tally = self.0.get(token)?;
        let record =
            tally.refused.get(&PathId::of(path)).filter(|record| record.control != Some(false))?;
        let (was_served, in_turn) =
            (tally.served.contains_key(&PathId::of(path)), record.turns.count > 0);
        let is_repeated = match record.outcome {
            Outcome::Error | Outcome::NotFound => {
                record.count >= REPEATS_OF_PASSING_FAULTS && record.turns.count >= 2
            }
            Outcome::RateLimited => {
                let has_lasted = record.last >= record.first + burst;
                record.count >= REPEATS_OF_PASSING_FAULTS && has_lasted && (was_served || in_turn)
            }
            _ => {
                let is_open_to_browsers = record.is_logged && record.control == Some(true);
                record.count >= REPEATS && (was_served || in_turn || is_open_to_browsers)
            }
        };
        if is_repeated {
            return Some(Pattern::Repeated(record.count));
        }
        tally.streak(record)
    }
}

impl Tally {
    fn streak(&self, latest: &Record) -> Option<Pattern> {
        if self.lately_refused < MANY_OPEN_PATHS {
            return None;
        }
        let is_stale = |served: SystemTime| {
            latest.last.duration_since(served).is_ok_and(|since| since > RECENTLY)
        };
        let served_on_none = self.last_served.is_none_or(is_stale);
        let is_open = |id: &PathId, record: &Record| {
            record.control == Some(true) || self.served.contains_key(id)
        };
        let counts = |record: &Record| match record.outcome {
            Outcome::NotFound => false,
            Outcome::Error => {
                record.control == Some(true)
                    && self.turns.count >= 2
                    && (!record.may_be_a_limit || served_on_none)
            }
            // A burst of crawling meets a rate limit on many paths, and that is what it is for.
            Outcome::RateLimited => served_on_none,
            _ => record.control.unwrap_or(!record.looks_private),
        };
        let since_served =
            self.refused.iter().filter(|(_, record)| Some(record.last) > self.last_served);
        let counted: Vec<_> = since_served.filter(|(_, record)| counts(record)).collect();
        let open = counted.iter().filter(|(id, record)| is_open(id, record)).count();
        let is_many =
            open >= MANY_OPEN_PATHS || (counted.len() >= MANY_UNKNOWN_PATHS && served_on_none);
        let has_lasted = counted.iter().any(|(_, record)| {
            latest.last.duration_since(record.first).is_ok_and(|since| since >= LONGER_THAN_A_BURST)
        });
        let is_a_burst =
            (latest.outcome == Outcome::RateLimited || latest.may_be_a_limit) && !has_lasted;
        let folder = latest.directories.first()?;
        let alike = || counted.iter().filter(|(_, it)| it.directories.first() == Some(folder));
        let holds_all = |id: &&PathId| {
            alike().count() > 1 && alike().all(|(_, record)| record.directories.contains(id))
        };
        let scope = latest.directories.iter().rfind(holds_all).unwrap_or(folder);
        let pattern = Pattern::Everywhere(counted.len(), *scope);
        (counts(latest) && is_many && !is_a_burst).then_some(pattern)
    }
}

/// Stands for any page in a directory, apart from the directory's own page.
fn within(directory: PathId) -> PathId {
    PathId(!directory.0)
}

pub fn looks_private(path: &str, refusal: &Refusal) -> bool {
    let folder = path.split(['/', '?']).nth(1).unwrap_or_default().to_ascii_lowercase();
    let asks_for_login = refusal.status == Some(401) || refusal.outcome == Outcome::Redirected;
    asks_for_login || folder.starts_with('.') || PRIVATE_FOLDERS.contains(&folder.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A tally with a clock that ticks at each step.
    #[derive(Default)]
    struct Story(RefusalStreaks, u64);

    impl Story {
        fn tick(&mut self) -> SystemTime {
            self.1 += 1;
            SystemTime::UNIX_EPOCH + Duration::from_secs(self.1)
        }

        fn served(&mut self, path: &str) {
            let at = self.tick();
            self.0.served("GPTBot", path, at);
        }

        fn control(&mut self, path: &str, is_admitted: bool) {
            let at = self.tick();
            self.0.control(path, is_admitted, at);
        }

        fn refused(&mut self, path: &str, status: u16) -> Option<Pattern> {
            let refusal = Refusal {
                outcome: Outcome::of_status(status),
                status: Some(status),
                vendor: None,
                sign: None,
                refuser: None,
            };
            let at = self.tick();
            self.0.refused("GPTBot", path, &refusal, at);
            self.0.pattern("GPTBot", path, Duration::from_secs(90))
        }

        fn refused_under(&mut self, folder: &str, status: u16) -> Option<Pattern> {
            (0..20).find_map(|nth| self.refused(&format!("{folder}/{nth}"), status))
        }
    }

    #[test]
    fn three_refusals_where_it_was_served_are_a_pattern() {
        let mut story = Story::default();
        story.served("/a");
        let got: Vec<_> = (0..3).map(|_| story.refused("/a", 403)).collect();
        assert_eq!(got, [None, None, Some(Pattern::Repeated(3))]);
    }

    #[test]
    fn a_path_that_was_never_open_is_no_pattern() {
        let mut story = Story::default();
        assert_eq!((0..20).find_map(|_| story.refused("/secret", 403)), None);
        assert_eq!(story.refused_under("/admin", 403), None);
        assert_eq!(story.refused_under("/gone", 404), None);
    }

    #[test]
    fn a_path_closed_to_browsers_too_is_no_pattern() {
        let mut story = Story::default();
        story.served("/a");
        story.refused("/a", 403);
        story.control("/a", false);
        assert_eq!((0..20).find_map(|_| story.refused("/a", 403)), None);
    }

    #[test]
    fn many_paths_are_a_pattern_only_while_none_is_served() {
        assert_eq!(
            Story::default().refused_under("/p", 403),
            Some(Pattern::Everywhere(8, PathId::of("/p/")))
        );
        let mut story = Story::default();
        story.served("/");
        assert_eq!(story.refused_under("/p", 403), None);
    }

    #[test]
    fn a_burst_of_errors_in_a_restart_is_no_pattern() {
        let mut story = Story::default();
        story.served("/p/1");
        assert_eq!((0..20).find_map(|_| story.refused("/p/1", 502)), None);
        assert_eq!(story.refused_under("/p", 502), None);
        (0..20).for_each(|nth| story.control(&format!("/p/{nth}"), true));
        assert_eq!(story.0.pattern("GPTBot", "/p/1", Duration::ZERO), None);
    }

    #[test]
    fn errors_in_turn_with_a_served_browser_are_a_pattern() {
        let mut story = Story::default();
        let found = (0..20).find_map(|_| {
            story.control("/a", true);
            story.refused("/a", 502)
        });
        assert_eq!(found, Some(Pattern::Repeated(5)));
    }

    #[test]
    fn a_rate_limit_on_many_paths_is_a_pattern_only_once_it_has_lasted() {
        let mut story = Story::default();
        assert_eq!(story.refused_under("/p", 429), None);
        story.1 += 600;
        assert_eq!(story.refused("/q", 429), Some(Pattern::Everywhere(21, PathId::of("/"))));
    }

    #[test]
    fn a_served_sitemap_or_icon_does_not_hide_a_block_of_every_page() {
        let mut story = Story::default();
        let found = (0..20).find_map(|nth| {
            story.served(["/sitemap.xml", "/favicon.ico", "/robots.txt"][nth % 3]);
            story.refused(&format!("/p/{nth}"), 403)
        });
        assert_eq!(found, Some(Pattern::Everywhere(8, PathId::of("/p/"))));
    }

    #[test]
    fn an_occasional_rate_limit_is_no_pattern() {
        let mut story = Story::default();
        for _ in 0..20 {
            story.served("/a");
            assert_eq!(story.refused("/a", 429), None);
        }
        assert_eq!(story.refused_under("/p", 429), None);
    }

    #[test]
    fn a_folders_rule_is_lifted_only_by_a_page_of_that_folder() {
        let refusal = Refusal {
            outcome: Outcome::Blocked,
            status: Some(403),
            vendor: None,
            sign: None,
            refuser: None,
        };
        let mut story = Story::default();
        for nth in 0..5 {
            let at = story.tick();
            story.0.refused("GPTBot", &format!("/docs/api/{nth}"), &refusal, at);
        }
        let at = story.tick();
        for (path, lifted) in [
            ("/", None),
            ("/docs/guide/1", None),
            ("/docs/api/a.png", None),
            ("/docs/api/9", Some("/docs/api/")),
        ] {
            assert_eq!(story.0.take_lifted("GPTBot", path, at), lifted.map(PathId::of), "{path}");
        }
    }
}
