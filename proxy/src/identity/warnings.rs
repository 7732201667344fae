//! Notices when no agent can be verified, because confirmed alerts are then dead.

use std::net::IpAddr;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use prometheus::{IntGauge, IntGaugeVec, Opts, Registry};

use super::Identity;

const SEVERAL_OPERATORS: usize = 3;
const RUN_LENGTH: u64 = 20;
const MANY_REQUESTS: u64 = 100;
/// For this long after an address verified, a run from one address is taken for a scanner's.
const PROOF_LASTS: Duration = Duration::from_hours(6);

/// One agent request.
pub struct Sighting<'a> {
    pub operator: &'a str,
    pub address: Option<IpAddr>,
    pub identity: Identity,
    /// Its agent has ranges or names, and is meant to come from them.
    pub checkable: bool,
    /// A signature could have verified it, whatever its address.
    pub may_sign: bool,
}

pub struct Warnings(Mutex<State>);

struct State {
    one_address: Warning,
    none_verified: Warning,
    run: Run,
    address_verified: Option<Instant>,
    any_verified: bool,
    unverified: u64,
}

/// The latest requests that all came from one address.
#[derive(Default)]
struct Run {
    address: Option<IpAddr>,
    length: u64,
    operators: Vec<String>,
}

struct Warning {
    gauge: IntGauge,
    logged: bool,
}

impl Warning {
    /// Whether it is raised for the first time.
    fn set(&mut self, raised: bool) -> bool {
        self.gauge.set(raised.into());
        raised && !std::mem::replace(&mut self.logged, true)
    }
}

impl Warnings {
    pub fn new(registry: &Registry) -> prometheus::Result<Self> {
        let help = "1 when traffic suggests that agents cannot be verified. `kind` is one_address (all seem to come from one address) or none_verified (none of 100 requests was verified).";
        let gauges = IntGaugeVec::new(Opts::new("crawlsight_identity_warning", help), &["kind"])?;
        registry.register(Box::new(gauges.clone()))?;
        let warning = |kind| Warning { gauge: gauges.with_label_values(&[kind]), logged: false };
        Ok(Self(Mutex::new(State {
            one_address: warning("one_address"),
            none_verified: warning("none_verified"),
            run: Run::default(),
            address_verified: None,
            any_verified: false,
            unverified: 0,
        })))
    }

    pub fn note(&self, sighting: &Sighting, is_listed: impl Fn(IpAddr) -> bool) {
        let mut state = self.0.lock();
        state.count_unverified(sighting);
        if let Some(address) = sighting.address {
            state.extend_run(sighting, address, is_listed);
        }
    }
}

impl State {
    fn count_unverified(&mut self, sighting: &Sighting) {
        self.any_verified |= sighting.identity == Identity::Verified;
        self.unverified += u64::from(sighting.checkable);
        if self.none_verified.set(!self.any_verified && self.unverified >= MANY_REQUESTS) {
            tracing::warn!(
                "none of {MANY_REQUESTS} requests from agents with known addresses was verified, \
                 so no finding about them can be confirmed. Behind a CDN or load balancer, set \
                 trusted_proxies. If feeds cannot be fetched, name files in [identity.ranges]"
            );
        }
    }

    fn extend_run(
        &mut self,
        sighting: &Sighting,
        address: IpAddr,
        is_listed: impl Fn(IpAddr) -> bool,
    ) {
        if sighting.identity == Identity::Verified && !sighting.may_sign {
            self.address_verified = Some(Instant::now());
        }
        let run = &mut self.run;
        if run.address.replace(address) != Some(address) {
            run.length = 0;
            run.operators.clear();
        }
        run.length += 1;
        if sighting.checkable
            && run.operators.len() < SEVERAL_OPERATORS
            && !run.operators.iter().any(|seen| seen == sighting.operator)
        {
            run.operators.push(sighting.operator.to_owned());
        }
        let is_proxy = run.length >= RUN_LENGTH
            && run.operators.len() >= SEVERAL_OPERATORS
            && self.address_verified.is_none_or(|when| when.elapsed() > PROOF_LASTS)
            && !is_listed(address);
        if self.one_address.set(is_proxy) {
            tracing::warn!(
                "the agents of {} all seem to come from {address}, so none can be verified by \
                 address. If that is your CDN or load balancer, add it to trusted_proxies, and \
                 set client_address_header if it sends no X-Forwarded-For",
                run.operators.join(", ")
            );
        }
    }
}
