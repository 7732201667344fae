//! What a grade holds of a site, and where it looks first.

pub mod browsed;
pub mod capability;
pub mod hints;
pub mod lookup;
pub mod notices;
pub mod resource;
pub mod survey;
pub mod well_known;
