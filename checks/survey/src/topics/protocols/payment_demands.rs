//! The demands for payment that a grade saw, worked out once for all the checks that read them.

use crawlsight_facts::Reply;
use crawlsight_facts::outcome::file::Problem;
use url::Url;

use super::mpp::{self, mpp};
use super::x402::{self, x402};
use super::{Demand, Payments, Review};
use crate::Survey;
use crate::crawl::lookup::Lookup;
use crate::crawl::resource::Resource;
use crate::crawl::survey::FromSurvey;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Charges {
    pub x402: Charge,
    pub mpp: Charge,
}

/// As [`Payments`], and borrowing nothing.
#[derive(Clone, Debug)]
pub enum Charge {
    Demanded { url: Url, status: u16, envelope: Box<Review>, terms: Box<Review> },
    Unkept(Box<Resource>, String),
    Unseen(Problem),
}

impl Charges {
    /// What one reply demands.
    pub fn of_reply(reply: &Reply) -> Self {
        let unseen = || Charge::Unseen(Problem::Absent("the reply has none".into()));
        let charge = |demand: Option<Demand>| demand.map_or_else(unseen, Charge::demanded);
        Self { x402: charge(x402::read(reply)), mpp: charge(mpp::read(reply)) }
    }
}

impl Charge {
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

impl FromSurvey for Charges {
    fn read(survey: &Survey) -> Self {
        let lookup = Lookup::of(survey);
        Self {
            x402: Charge::of(x402(&lookup, &survey.pages)),
            mpp: Charge::of(mpp(&lookup, &survey.pages)),
        }
    }
}
