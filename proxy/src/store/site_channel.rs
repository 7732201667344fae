//! What replicas tell each other about one site, through the database.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::backend::{Result, StoreError, Topic, Write};
use super::fleet::Fleet;
use super::lease::{LEASE, Lease};
use super::{StoreHandle, Ticket};

/// Long enough for a dead leader to be replaced.
const WAIT_FOR_A_LEADER: Duration = LEASE.saturating_add(Duration::from_secs(18));
const POLL: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub struct SiteChannel {
    pub lease: Arc<Lease>,
    pub(super) fleet: Arc<Fleet>,
    pub(super) store: Arc<StoreHandle>,
    pub(super) site: Arc<str>,
}

/// By replica, the last of its broadcasts that has been read.
#[derive(Default)]
pub struct Cursor(HashMap<i64, i64>);

/// A pushed batch that this replica is the one to count.
pub struct Receipt {
    hash: u64,
    attempt: i64,
}

impl SiteChannel {
    /// Never waits for the database.
    pub fn send(&self, topic: Topic, body: Vec<u8>) -> Option<Ticket> {
        let (site, sender) = (self.site.clone(), self.fleet.members.id);
        self.store.write(Write::Message { site, topic, sender, body })
    }

    pub fn is_pending(&self, ticket: Ticket) -> bool {
        self.store.is_pending(ticket)
    }

    /// The oldest evidence that has been sent to the leader, if this is the leader.
    pub fn take_evidence(&self) -> Vec<Vec<u8>> {
        self.ask(|| self.fleet.messages.take_evidence(&self.site)).unwrap_or_default()
    }

    /// The sightings that other replicas have sent since the last call.
    pub fn sightings(&self, Cursor(last): &mut Cursor) -> Result<Vec<Vec<u8>>> {
        let rows = self.ask(|| self.fleet.messages.sightings(&self.site, last))?;
        last.extend(rows.iter().map(|(sender, id, _)| (*sender, *id)));
        Ok(rows.into_iter().map(|(_, _, body)| body).collect())
    }

    /// Has the leader carry out a command, once at most, and waits for its reply.
    pub fn command(&self, json: &str) -> Result<String> {
        let messages = &self.fleet.messages;
        let id = self.ask(|| messages.send_command(&self.site, json, WAIT_FOR_A_LEADER))?;
        let deadline = Instant::now() + WAIT_FOR_A_LEADER + LEASE;
        loop {
            match self.ask(|| messages.reply_to(id)) {
                Ok((Some(reply), _)) => return Ok(reply),
                Ok((None, true)) => break Err("no replica leads the site just now. Try again"),
                _ if Instant::now() > deadline => {
                    break Err(
                        "the leading replica did not answer. Look at the history, and try again",
                    );
                }
                _ => std::thread::sleep(POLL),
            }
        }
        .map_err(|why| StoreError::Unavailable(why.into()))
    }

    /// Carries out the commands that wait, if this is the leader.
    pub fn answer_commands(&self, carry_out: impl Fn(&str) -> String) {
        let commands = self.ask(|| self.fleet.messages.take_commands(&self.site));
        for (id, json) in commands.unwrap_or_default() {
            let reply = carry_out(&json);
            self.store.write(Write::Reply { id, reply });
        }
    }

    /// None if a replica has taken the batch already.
    pub fn take_batch(&self, hash: u64) -> Result<Option<Receipt>> {
        let receipt = Receipt { hash, attempt: rand::random() };
        match self.ask(|| self.fleet.messages.take_batch(&self.site, hash, receipt.attempt)) {
            Ok(is_first) => Ok(is_first.then_some(receipt)),
            Err(error) => {
                // The database may have noted it all the same.
                self.give_back(receipt);
                Err(error)
            }
        }
    }

    /// For a batch that was not counted after all.
    pub fn give_back(&self, Receipt { hash, attempt }: Receipt) {
        self.store.write(Write::DeleteReceipt { site: self.site.clone(), hash, attempt });
    }

    /// What each other replica has said of this site in [`Fleet::set_counts`], as JSON.
    pub fn others_counts(&self, name: &str) -> Vec<String> {
        self.ask(|| self.fleet.members.counts(name)).unwrap_or_default()
    }

    /// Gives up the lease, after the writes that wait.
    pub fn resign(&self) {
        self.lease.follow(false);
        if let Some(term) = self.lease.standing().term.filter(|term| !term.is_over()) {
            term.end();
            self.store
                .write(Write::Fenced { term, write: Box::new(Write::Resign(self.site.clone())) });
        }
    }

    fn ask<T>(&self, ask: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.fleet.is_in_touch() { ask() } else { Err(StoreError::out_of_touch()) }
    }
}
