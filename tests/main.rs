//! End-to-end tests: the real binary in front of mock sites, on loopback.

// A helper that fails is a test that fails.
#![allow(clippy::unwrap_used)]

mod admin;
mod alerting;
mod api;
mod bodies;
mod browser;
mod browser_copies;
mod commands;
mod corpus;
mod deploys;
mod edge;
mod gathering;
mod grade;
mod harness;
mod hosts;
mod identity;
mod incidents;
mod ingest;
mod layers;
mod lifecycle;
mod logs;
mod manual;
mod mcp;
mod measured;
mod methods;
mod operation;
mod payments;
mod proof;
mod proxying;
mod quiet;
mod record;
mod replicas;
mod reports;
mod safety;
mod sections;
mod sources;
mod store;
mod traffic;
mod webhooks;
