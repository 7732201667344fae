mod checkout;
mod corpus;
mod documents;
mod endpoints;
mod payments;
pub mod samples;

use crate::site::Case;

pub fn cases() -> Vec<Case> {
    [checkout::cases, documents::cases, endpoints::cases, payments::cases]
        .iter()
        .flat_map(|cases| cases())
        .collect()
}
