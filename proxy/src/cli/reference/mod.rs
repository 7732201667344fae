//! The tests that write the reference pages of the commands and the alerts.

mod alerts;
mod commands;
