//! The demands for payment that a grade saw, worked out once for all the checks that read them.

use crawlsight_facts::Reply;
use crawlsight_facts::outcome::file::Problem;
use url::Url;

use super::api::Api;
use super::protocols::{Demand, Payments, Review, mpp, mpp_demand, x402, x402_demand};
use crate::Survey;
use crate::crawl::lookup::Lookup;
use crate::crawl::resource::Resource;
use crate::crawl::survey::FromSurvey;

#[derive(Clone, Debug)]
pub struct PaymentDemands {
    pub x402: DemandState,
    pub mpp: DemandState,
}

/// As [`Payments`], and borrowing nothing.
#[derive(Clone, Debug)]
pub enum DemandState {
    Demanded { url: Url, status: u16, envelope: Box<Review>, terms: Box<Review> },
    Unkept(Box<Resource>, String),
    Unseen(Problem),
}

impl PaymentDemands {
    /// What one reply demands.
    pub fn of_reply(reply: &Reply) -> Self {
        let unseen = || DemandState::Unseen(Problem::Absent("the reply has none".into()));
        let charge = |demand: Option<Demand>| demand.map_or_else(unseen, DemandState::demanded);
        Self { x402: charge(x402_demand(reply)), mpp: charge(mpp_demand(reply)) }
    }
}

impl DemandState {
    fn of(payments: Payments) -> Self {
        match payments {
            Payments::Demanded(demand) => Self::demanded(*demand),
            Payments::Unkept(resource, how) => Self::Unkept(Box::new(resource.clone()), how),
            Payments::Unseen(problem) => Self::Unseen(problem),
        }
    }

    fn demanded(Demand { reply, envelope, terms }: Demand) -> Self {
        Self::Demanded {
            url: reply.url.clone(),
            status: reply.status,
            envelope: envelope.into(),
            terms: terms.into(),
        }
    }
}

impl FromSurvey for PaymentDemands {
    fn read(survey: &Survey) -> Self {
        let (lookup, hints) = (Lookup::of(survey), &survey.derived::<Api>().hints);
        Self {
            x402: DemandState::of(x402(&lookup, hints, &survey.pages)),
            mpp: DemandState::of(mpp(&lookup, hints, &survey.pages)),
        }
    }
}
