//! Refusals that wait until the leader has heard what the agent got at other replicas meanwhile.
//! Judged at once, those at one replica would seem to have come in a row.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::audit::site_state::key_pages::HEAD_BYTES;
use crate::model::observation::{AgentRequest, Heard, Via};

/// Another replica's evidence has come by then.
const WAIT: Duration = Duration::from_secs(3);
const MAX_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct HeldRefusals(Mutex<Held>);

#[derive(Default)]
struct Held {
    /// With when each is due.
    requests: Vec<(Instant, AgentRequest)>,
    bytes: usize,
}

impl HeldRefusals {
    /// Gives back a request that need not wait, or for which there is no room.
    pub fn hold(&self, mut request: AgentRequest) -> Option<AgentRequest> {
        let is_counted = request.is_verified() && matches!(request.via, Via::Proxy);
        if !is_counted || request.answer.refusal().is_none() {
            return Some(request);
        }
        let held = &mut *self.0.lock();
        if held.bytes + weight_of(&request) > MAX_BYTES {
            return Some(request);
        }
        if request.heard == Heard::Directly {
            request.heard = Heard::InSample;
        }
        let due = Instant::now() + WAIT.saturating_sub(request.at().elapsed().unwrap_or_default());
        held.bytes += weight_of(&request);
        held.requests.push((due, request));
        None
    }

    /// Oldest first.
    pub fn take_due(&self) -> Vec<AgentRequest> {
        let (held, now) = (&mut *self.0.lock(), Instant::now());
        let due = held.requests.extract_if(.., |(due, _)| *due <= now);
        let mut due: Vec<_> = due.map(|(_, request)| request).collect();
        held.bytes -= due.iter().map(weight_of).sum::<usize>();
        due.sort_by_key(AgentRequest::at);
        due
    }
}

fn weight_of(request: &AgentRequest) -> usize {
    HEAD_BYTES + request.answer.reply.as_ref().map_or(0, |reply| reply.length())
}
