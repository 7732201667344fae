//! The writes that have not reached the disk, in order. A later write of a row replaces an earlier
//! one, so a long outage costs memory by the rows changed and not by its length.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::backend::Write;

const MAX_BYTES: usize = 32 << 20;
/// What a write is taken to cost beside its text.
const OVERHEAD_BYTES: usize = 512;
const GROUP_BYTES: usize = 256;
pub const MAX_BATCH: usize = 256;
/// A batch ends with the write that takes it past this.
const BATCH_BYTES: usize = 1 << 20;

/// What a write changes. Past the bound, writes are given up in this order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Row {
    Reply(String),
    Message(Ticket),
    Pruning(String),
    Attachment(u64),
    History(u64),
    /// No batch replaces another.
    Traffic(Ticket),
    /// Nor does a version.
    Robots(Arc<str>, Ticket),
    /// By site and name, as are the next three.
    Finding(Arc<str>, String),
    Activity(Arc<str>, String),
    Note(Arc<str>, String),
    LogPosition(Arc<str>, String),
    Pin(Arc<str>),
    /// A resignation, a reply or a receipt that is given back.
    Fleet(Ticket),
}

struct Queued {
    row: Row,
    bytes: usize,
    write: Arc<Write>,
}

/// A write's place in the order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(u64);

#[derive(Default)]
pub struct Pending {
    queue: BTreeMap<Ticket, Queued>,
    /// Leaves out a write that has been begun, since that one must not be replaced.
    tickets: BTreeMap<Row, Ticket>,
    last: Ticket,
    bytes: usize,
    pub given_up: u64,
}

impl Row {
    /// With the bytes that the write holds.
    fn of(write: &Write, last: Ticket) -> (Self, usize) {
        match write {
            Write::Finding { site, key, json, .. } => {
                (Row::Finding(site.clone(), key.id()), json.len())
            }
            Write::DeleteFinding { site, key } => (Row::Finding(site.clone(), key.id()), 0),
            Write::Pin { site, pin } | Write::FirstPin { site, pin } => {
                (Row::Pin(site.clone()), pin.robots.source().len())
            }
            Write::Robots { site, version, .. } => {
                (Row::Robots(site.clone(), last), version.robots.source().len())
            }
            Write::Activity { site, agent, .. } => (Row::Activity(site.clone(), agent.clone()), 0),
            Write::LogPosition { site, path, json } => {
                (Row::LogPosition(site.clone(), path.clone()), json.len())
            }
            Write::Note { site, name, json } => (Row::Note(site.clone(), name.clone()), json.len()),
            Write::DeleteNote { site, name } => (Row::Note(site.clone(), name.clone()), 0),
            Write::Entry { id, json, gzip, .. } => {
                (Row::History(*id), json.len() + gzip.as_deref().map_or(0, <[u8]>::len))
            }
            Write::ReplaceAttachment { id, gzip } => (Row::Attachment(*id), gzip.len()),
            Write::DeleteEntry { id, .. } => (Row::History(*id), 0),
            Write::SourceReply { key, reply } => (Row::Reply(key.clone()), reply.body.len()),
            Write::Traffic { batch, .. } => (Row::Traffic(last), batch.groups.len() * GROUP_BYTES),
            Write::PruneTraffic { .. } => (Row::Pruning("traffic".into()), 0),
            Write::Prune { .. } => (Row::Pruning("all sites".into()), 0),
            Write::PruneNotes { site_prefix, .. } => {
                (Row::Pruning(format!("notes {site_prefix}")), 0)
            }
            Write::PruneEntries { of, .. } => (Row::Pruning(format!("{} {}", of.kind, of.site)), 0),
            Write::PruneOtherSites { .. } => (Row::Pruning("other sites".into()), 0),
            Write::Fenced { write, .. } => Self::of(write, last),
            Write::Message { body, .. } => (Row::Message(last), body.len()),
            Write::Resign(_) | Write::Reply { .. } | Write::DeleteReceipt { .. } => {
                (Row::Fleet(last), 0)
            }
        }
    }
}

impl Pending {
    pub fn push(&mut self, write: Write) -> Ticket {
        let (row, bytes) = Row::of(&write, self.last);
        let queued = Queued { row, bytes: OVERHEAD_BYTES + bytes, write: Arc::new(write) };
        let ticket = *self.tickets.entry(queued.row.clone()).or_insert_with(|| {
            self.last.0 += 1;
            self.last
        });
        self.remove(ticket);
        self.bytes += queued.bytes;
        self.queue.insert(ticket, queued);
        while self.bytes > MAX_BYTES
            && let Some((_, least_needed)) = self.tickets.pop_first()
        {
            self.remove(least_needed);
            self.given_up += 1;
        }
        ticket
    }

    /// The oldest writes, `most` at most. They stay until they are removed.
    pub fn begin(&mut self, most: usize) -> (Vec<Ticket>, Vec<Arc<Write>>) {
        let mut bytes = 0;
        let batch = self.queue.iter().take(most.min(MAX_BATCH)).map_while(|(ticket, queued)| {
            if bytes > BATCH_BYTES {
                return None;
            }
            bytes += queued.bytes;
            if self.tickets.get(&queued.row) == Some(ticket) {
                self.tickets.remove(&queued.row);
            }
            Some((*ticket, queued.write.clone()))
        });
        batch.unzip()
    }

    pub fn remove(&mut self, ticket: Ticket) {
        self.bytes -= self.queue.remove(&ticket).map_or(0, |queued| queued.bytes);
    }

    /// What a read of a note or a log position gives in the meantime.
    pub fn json_of(&self, row: &Row) -> Option<String> {
        let waiting = self.tickets.get(row).and_then(|ticket| self.queue.get(ticket));
        let begun = || self.queue.values().take(MAX_BATCH).rfind(|it| it.row == *row);
        match waiting.or_else(begun)?.write.unfenced() {
            Write::Note { json, .. } | Write::LogPosition { json, .. } => Some(json.clone()),
            _ => None,
        }
    }

    pub fn contains(&self, ticket: Ticket) -> bool {
        self.queue.contains_key(&ticket)
    }

    pub fn has_any_through(&self, ticket: Ticket) -> bool {
        self.queue.range(..=ticket).next().is_some()
    }

    pub fn last(&self) -> Ticket {
        self.last
    }

    pub fn count(&self) -> usize {
        self.queue.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::backend::{Pin, Series};
    use crate::store::conformance::note;

    #[test]
    fn a_write_replaces_one_that_waits_and_follows_one_that_has_begun() {
        let (mut pending, row) = (Pending::default(), Row::Note("shop".into(), "n".into()));
        pending.push(note("shop", "other", "0"));
        let first = pending.push(note("shop", "n", "1"));
        assert_eq!(pending.push(note("shop", "n", "2")), first);
        let (begun, _) = pending.begin(MAX_BATCH);
        assert_eq!(pending.json_of(&row).as_deref(), Some("2"));
        let second = pending.push(note("shop", "n", "3"));
        pending.begin(MAX_BATCH);
        assert_eq!(pending.json_of(&row).as_deref(), Some("3"));
        begun.into_iter().for_each(|ticket| pending.remove(ticket));
        assert!(pending.contains(second) && !pending.has_any_through(first));
        assert_eq!(pending.json_of(&row).as_deref(), Some("3"));
    }

    #[test]
    fn past_the_bound_the_oldest_history_goes_before_the_pin() {
        let mut pending = Pending::default();
        let robots = Arc::new(crawlsight_facts::formats::robots::Robots::parse(b""));
        let pin = pending.push(Write::Pin { site: "shop".into(), pin: Pin { at: 0, robots } });
        let grade = |id| {
            let of = Series { site: "shop".into(), kind: "grade" };
            Write::Entry { of, id, state: "done", json: " ".repeat(1 << 20), gzip: None }
        };
        let grades: Vec<_> = (0..40).map(|id| pending.push(grade(id))).collect();
        assert!(pending.bytes <= MAX_BYTES && pending.given_up == 9);
        assert!(pending.contains(pin) && !pending.contains(grades[8]));
        assert!(pending.contains(grades[9]));
        assert_eq!(pending.begin(MAX_BATCH).0, [pin, grades[9]]);
    }
}
