mod apps;
mod connecting;
mod finding;
pub mod mock;
mod sign_in;
mod tools;

use crate::site::Case;

pub fn cases() -> Vec<Case> {
    let parts = [apps::cases, connecting::cases, finding::cases, sign_in::cases, tools::cases];
    parts.iter().flat_map(|cases| cases()).collect()
}
