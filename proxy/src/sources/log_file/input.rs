//! One source of a site's lines, a file or a sender, and what has come from it.

use std::collections::{BTreeSet, VecDeque};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use crawlsight_config::{LogLayout, LogSource, Settings};
use crawlsight_facts::formats::access_log::{Entry, Flaw, Format, Layout};
use parking_lot::Mutex;

use super::visitor::client_address;
use crate::sources::marks::MarkReader;
use crate::util::address::is_masked;
use crate::util::failure::Failure;

/// The name of the source that a site's senders share.
pub const PUSHED: &str = "pushed";
/// As in the alert `CrawlsightLogSourceSilent`, for senders.
const SILENT_AFTER: Duration = Duration::from_hours(2);
/// So many requests with no User-Agent are not chance.
const WARN_AFTER: u64 = 20;
const MAX_OWN_ADDRESSES: usize = 64;

pub struct LogInput {
    pub site: String,
    /// A file's path, or [`PUSHED`].
    pub name: String,
    pub written_by: LogSource,
    pub layout: Layout,
    pub marks: MarkReader,
    /// Shared with the same source under earlier settings.
    pub status: Arc<Mutex<Status>>,
}

/// Since the process began.
#[derive(Clone)]
pub struct Status {
    began: Instant,
    /// When a line last came.
    pub last_line: Option<SystemTime>,
    pub newest_request: Option<SystemTime>,
    pub requests: u64,
    /// Those of the requests that were for no host of the site, or crawlsight's own.
    pub left_out: u64,
    pub bad: u64,
    pub last_flaw: Option<Flaw>,
    /// Why the file could not be read or the last batch was refused, until that is over.
    pub fault: Option<String>,
    pub formats: BTreeSet<Format>,
    /// Where crawlsight's latest probes have come from.
    own_addresses: VecDeque<IpAddr>,
    /// Whether any request has had each of [`Lack::ALL`].
    has: [bool; Lack::ALL.len()],
}

/// What no line of a source has had.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lack {
    UserAgent,
    Address,
    Referrer,
    Timing,
}

/// Refuses a `line_format` or `fields` that no line could be read by.
pub fn check_layouts(settings: &Settings) -> Result<(), Failure> {
    for site in &settings.sites {
        for layout in site.log_layouts() {
            layout_of(layout).map_err(|why| {
                Failure::usage(format!(
                    "a log of site {:?} cannot be read by its `line_format` or `fields`: {why}",
                    site.name
                ))
            })?;
        }
    }
    Ok(())
}

pub fn layout_of(LogLayout { line_format, fields }: &LogLayout) -> Result<Layout, String> {
    Layout::new(line_format.as_deref(), fields.iter().map(|(meaning, name)| (&**meaning, &**name)))
}

impl LogInput {
    pub fn is_pushed(&self) -> bool {
        self.name == PUSHED
    }

    /// A noun phrase, such as "the edge's log, cdn.log".
    pub fn describe(&self) -> String {
        let writer = self.written_by.label();
        match self.is_pushed() {
            true => format!("the {writer}'s pushed log"),
            false => {
                format!("the {writer}'s log, {}", self.name.rsplit('/').next().unwrap_or_default())
            }
        }
    }

    pub(super) fn note_request(&self, entry: &Entry, is_left_out: bool, settings: &Settings) {
        let mut status = self.status.lock();
        status.requests += 1;
        status.left_out += u64::from(is_left_out);
        status.newest_request = status.newest_request.max(Some(entry.time));
        status.formats.insert(entry.format);
        for (has, lack) in status.has.iter_mut().zip(Lack::ALL) {
            *has = *has || !lack.is_of(entry, settings);
        }
        if status.requests == WARN_AFTER && !status.has[Lack::UserAgent as usize] {
            let advice = entry.format.user_agent_advice();
            tracing::warn!(site = %self.site, "{} has no User-Agent, so it shows no agent. {advice}", self.describe());
        }
    }

    pub(super) fn note_own_address(&self, address: IpAddr) {
        let own = &mut self.status.lock().own_addresses;
        own.retain(|known| *known != address);
        own.push_front(address);
        own.truncate(MAX_OWN_ADDRESSES);
    }

    /// True of any address until a probe has been logged.
    pub(super) fn may_be_own(&self, address: IpAddr) -> bool {
        let own = &self.status.lock().own_addresses;
        own.is_empty() || own.contains(&address)
    }

    pub(super) fn note_flaw(&self, flaw: Flaw) {
        let mut status = self.status.lock();
        status.bad += 1;
        if status.last_flaw.replace(flaw).is_none() {
            tracing::warn!(site = %self.site, "a line of {} is bad, because {flaw}. `crawlsight logs` shows such lines", self.describe());
        }
    }

    /// Gives whether the fault is new.
    pub fn set_fault(&self, fault: Option<String>) -> bool {
        let mut status = self.status.lock();
        let is_new = fault.is_some() && fault != status.fault;
        status.fault = fault;
        is_new
    }
}

impl Default for Status {
    fn default() -> Self {
        Self {
            began: Instant::now(),
            last_line: None,
            newest_request: None,
            requests: 0,
            left_out: 0,
            bad: 0,
            last_flaw: None,
            fault: None,
            formats: BTreeSet::new(),
            own_addresses: VecDeque::new(),
            has: Default::default(),
        }
    }
}

impl Status {
    /// Since the last line, or since reading began.
    pub fn silence(&self) -> Duration {
        self.last_line.map_or_else(|| self.began.elapsed(), |at| at.elapsed().unwrap_or_default())
    }

    pub fn is_silent(&self) -> bool {
        self.silence() > SILENT_AFTER
    }

    /// Each with what follows from it and what to do, as sentences.
    pub fn lacks(&self) -> Vec<(Lack, String)> {
        let format = match (self.formats.first(), self.last_flaw) {
            (Some(format), _) => *format,
            (None, Some(Flaw::NoUserAgent(format))) => {
                return vec![(Lack::UserAgent, Lack::UserAgent.advice(format))];
            }
            (None, _) => return Vec::new(),
        };
        let lacking = Lack::ALL.into_iter().filter(|lack| !self.has[*lack as usize]);
        lacking.map(|lack| (lack, lack.advice(format))).collect()
    }
}

impl Lack {
    pub const ALL: [Self; 4] = [Self::UserAgent, Self::Address, Self::Referrer, Self::Timing];

    pub fn label(self) -> &'static str {
        match self {
            Self::UserAgent => "user_agent",
            Self::Address => "address",
            Self::Referrer => "referrer",
            Self::Timing => "timing",
        }
    }

    fn is_of(self, entry: &Entry, settings: &Settings) -> bool {
        match self {
            Self::UserAgent => entry.user_agent.is_empty(),
            Self::Address => client_address(entry, settings).is_none_or(is_masked),
            Self::Referrer => entry.referer.is_none(),
            Self::Timing => entry.first_byte.or(entry.took).is_none(),
        }
    }

    fn advice(self, format: Format) -> String {
        match self {
            Self::UserAgent => {
                format!("No line has a User-Agent, so no agent is seen. {}.", format.user_agent_advice())
            }
            Self::Address => "No line has the client's whole address, so no crawler is verified and no finding confirmed. Turn off the masking of addresses, or log the address behind the proxy.".into(),
            Self::Referrer => "No line has a referrer, so assistants' referrals are counted only by `utm_source`.".into(),
            Self::Timing => "No line says how long a reply took, so response times will not be shown.".into(),
        }
    }
}
