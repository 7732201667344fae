//! Tells a refusal of the agent from bad luck and from a refusal of everyone.

use crawlsight_facts::parity::Side::{self, Agent, Browser};
use crawlsight_facts::parity::trial::Access;
use crawlsight_facts::{Answer, Refusal, Treatment};

use super::{Copies, TURNS};

/// Enough where the site is known to refuse other agents in the same way.
const TURNS_FOR_A_FAMILIAR_RULE: usize = 5;
/// Each of the agent's turns takes a whole timeout, and holds one of the origin's workers.
const TURNS_FOR_A_HANG: [Side; 4] = [Browser, Agent, Browser, Browser];

pub(super) async fn reproduce(
    copies: &mut Copies<'_>,
    first: &Answer,
    refusal: &Refusal,
) -> Access {
    if let Some(ending) = ending_for_control(&copies.control().await, refusal) {
        return ending;
    }
    if let Some(cause) = copies.request.known.refusal {
        return Access::Refused(refusal.clone(), cause);
    }
    if first.asks_to_wait() {
        return Access::RateLimited(refusal.clone());
    }
    let refused_alike =
        |answer: &Answer| answer.refusal().is_some_and(|again| again.outcome == refusal.outcome);
    if !copies.try_from_elsewhere(refused_alike).await && refusal.status == Some(503) {
        // This is how nginx limits an address, and replays would keep the crawler locked out.
        return Access::NotReproduced(refusal.clone());
    }
    let turns = if refusal.is_timeout() {
        &TURNS_FOR_A_HANG[..]
    } else if copies.request.known.refuses_others && !refusal.may_be_passing() {
        &TURNS[..TURNS_FOR_A_FAMILIAR_RULE]
    } else {
        &TURNS[..]
    };
    for side in turns {
        let ending = match side {
            Browser => ending_for_control(&copies.distant_browser().await, refusal),
            Agent => {
                let replay = copies.agent().await;
                (!refused_alike(&replay)).then(|| Access::NotReproduced(refusal.clone()))
            }
        };
        if let Some(ending) = ending {
            return ending;
        }
    }
    Access::Refused(refusal.clone(), copies.cause(refused_alike).await)
}

fn ending_for_control(control: &Answer, refusal: &Refusal) -> Option<Access> {
    match &control.treatment {
        Treatment::Admitted(_) => None,
        Treatment::Refused(_) => Some(Access::RefusedToAll(refusal.clone())),
        Treatment::Unknown(gap) => Some(Access::Unknown(gap.clone())),
    }
}
