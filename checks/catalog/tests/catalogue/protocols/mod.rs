mod corpus;
mod documents;
mod endpoints;
mod payments;
mod samples;

use crate::site::Case;

pub fn cases() -> Vec<Case> {
    [documents::cases, endpoints::cases, payments::cases].iter().flat_map(|cases| cases()).collect()
}
