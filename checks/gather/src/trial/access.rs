//! Tells a refusal of the agent from bad luck and from a refusal of everyone.

use crawlsight_facts::outcome::Outcome;
use crawlsight_facts::parity::Side::{self, Agent, Browser};
use crawlsight_facts::trial::Access;
use crawlsight_facts::{Answer, Refusal, Treatment};

use super::Copies;

/// The turns after the first copy of each side. They do not alternate, or one bad server of two
/// behind a balancer would always fall to the same side.
const TURNS: [Side; 14] = [
    Browser, Agent, Agent, Browser, Agent, Browser, Browser, Agent, Browser, Agent, Agent, Browser,
    Browser, Agent,
];
/// A rule refuses every time, and chance hardly imitates one. Errors do come by chance, and get
/// all the turns.
const TURNS_FOR_A_RULE: usize = 5;

pub(super) async fn reproduce(copies: &mut Copies<'_>, refusal: &Refusal) -> Access {
    if let Some(ending) = ending_for_control(&copies.control().await, refusal) {
        return ending;
    }
    if let Some(cause) = copies.request.known.refusal {
        return Access::Refused(refusal.clone(), cause);
    }
    if refusal.outcome == Outcome::RateLimited {
        return Access::RateLimited(refusal.clone());
    }
    let refused_alike =
        |answer: &Answer| answer.refusal().is_some_and(|again| again.outcome == refusal.outcome);
    let turns = if refusal.may_be_passing() { TURNS.len() } else { TURNS_FOR_A_RULE };
    for side in &TURNS[..turns] {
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
