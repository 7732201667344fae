//! What agents cost the site, and whom assistants send it.

use crawlsight_config::{Purpose, Registry};

use crate::model::observation::AgentRequest;
use crate::model::referral::ASSISTANTS;
use crate::util::metrics::{Counters, Histograms, Metrics};

pub struct RecordMetrics {
    pub referrals: Counters,
    first_byte: Histograms,
    bytes: Counters,
    unlisted: Counters,
}

impl RecordMetrics {
    #[rustfmt::skip]
    pub fn new(site: &Metrics, registry: &Registry) -> Self {
        let new = Self {
            referrals: site.counter("referrals_total", "People's visits that an assistant referred. It is a lower bound, since many visits name no referrer.", &["assistant"]),
            first_byte: site.histogram("agent_first_byte_seconds", "How long agents waited for a reply to begin, or until they gave up. It leaves impostors out.", &["purpose"]),
            bytes: site.counter("agent_response_bytes_total", "Bytes of the bodies sent to the agent. It leaves impostors out.", &["agent"]),
            unlisted: site.counter("agent_rare_path_requests_total", "Requests for unlisted paths too rare to be recorded singly, after the day's first thousand such paths. A crawler trap raises it. It leaves impostors out.", &["agent"]),
        };
        let majors = || registry.agents().iter().filter(|it| it.major && !it.robots_only).map(|it| &*it.token);
        new.referrals.start(ASSISTANTS.iter().map(|it| it.name));
        new.first_byte.start(Purpose::ALL.map(Purpose::label));
        new.bytes.start(majors());
        new.unlisted.start(majors());
        new
    }

    pub fn count(&self, AgentRequest { head, cost, .. }: &AgentRequest, is_rare: bool) {
        let agent = &head.claim.agent;
        self.bytes.with(&[&agent.token]).inc_by(cost.bytes);
        if let Some(waited) = cost.waited {
            self.first_byte.with(&[agent.purpose.label()]).observe(waited.as_secs_f64());
        }
        if is_rare {
            self.unlisted.with(&[&agent.token]).inc();
        }
    }
}
