//! The demands for payment that a grade saw, worked out once for all the checks that read them.

use crawlsight_facts::Reply;
use crawlsight_facts::outcome::file::Problem;

use super::api::Api;
use super::protocols::{Demand, Payments, mpp, mpp_demand, x402, x402_demand};
use crate::Survey;
use crate::crawl::lookup::Lookup;
use crate::crawl::survey::FromSurvey;

#[derive(Clone, Debug)]
pub struct PaymentDemands {
    pub x402: Payments,
    pub mpp: Payments,
}

impl PaymentDemands {
    /// What one reply demands.
    pub fn of_reply(reply: &Reply) -> Self {
        let charge = |demand: Option<Demand>| match demand {
            Some(demand) => Payments::Demanded(Box::new(demand)),
            None => Payments::Unseen(Problem::Absent("the reply has none".into())),
        };
        Self { x402: charge(x402_demand(reply)), mpp: charge(mpp_demand(reply)) }
    }
}

impl FromSurvey for PaymentDemands {
    fn read(survey: &Survey) -> Self {
        let (lookup, hints) = (Lookup::of(survey), &survey.derived::<Api>().hints);
        Self { x402: x402(&lookup, hints, &survey.pages), mpp: mpp(&lookup, hints, &survey.pages) }
    }
}
