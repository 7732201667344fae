//! Pages, their robots directives, and the comparison of two copies.

mod accuracy;
mod changes;
mod directives;
mod entities;
mod harmless;
mod one_pass;
mod orders;
mod ordinary;
mod outline;
mod properties;
mod reading;
mod rendition_links;
mod rendition_losses;
mod renditions;
mod shells;
mod storefronts;
mod support;
mod trials;
mod unseen;
mod weight;
