//! The writes that have not reached the disk, in order. A later write of a row replaces an earlier
//! one, so a long outage costs memory by the rows changed and not by its length.

use std::collections::BTreeMap;
use std::sync::Arc;

use rusqlite::Connection;

const MAX_BYTES: usize = 32 << 20;
/// What a write is taken to cost beside its text.
const OVERHEAD_BYTES: usize = 512;

pub type Apply = Arc<dyn Fn(&Connection) -> rusqlite::Result<()> + Send + Sync>;

/// What a write changes. Past the bound, writes are given up in this order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Row {
    Reply(String),
    Pruning(String),
    Attachment(u64),
    History(u64),
    /// By site and name, as are the next four.
    Robots(Arc<str>, String),
    Finding(Arc<str>, String),
    Activity(Arc<str>, String),
    Note(Arc<str>, String),
    LogPosition(Arc<str>, String),
    Pin(Arc<str>),
}

pub struct Write {
    row: Row,
    bytes: usize,
    /// What a read of the row gives in the meantime.
    json: Option<Arc<str>>,
    apply: Apply,
}

/// A write's place in the order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(u64);

#[derive(Default)]
pub struct Pending {
    queue: BTreeMap<Ticket, Write>,
    /// Leaves out a write that has been begun, since that one must not be replaced.
    tickets: BTreeMap<Row, Ticket>,
    last: Ticket,
    bytes: usize,
    pub given_up: u64,
}

impl Write {
    /// `apply` runs in a transaction, and again after a failure.
    pub fn new(
        row: Row,
        apply: impl Fn(&Connection) -> rusqlite::Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { row, bytes: OVERHEAD_BYTES, json: None, apply: Arc::new(apply) }
    }

    pub fn holding(self, bytes: usize) -> Self {
        Self { bytes: self.bytes + bytes, ..self }
    }

    pub fn readable_as(self, json: Arc<str>) -> Self {
        let bytes = json.len();
        Self { json: Some(json), ..self.holding(bytes) }
    }
}

impl Pending {
    pub fn push(&mut self, write: Write) -> Ticket {
        let ticket = *self.tickets.entry(write.row.clone()).or_insert_with(|| {
            self.last.0 += 1;
            self.last
        });
        self.remove(ticket);
        self.bytes += write.bytes;
        self.queue.insert(ticket, write);
        while self.bytes > MAX_BYTES
            && let Some((_, least_needed)) = self.tickets.pop_first()
        {
            self.remove(least_needed);
            self.given_up += 1;
        }
        ticket
    }

    /// The oldest write. It stays until it is removed.
    pub fn begin(&mut self) -> Option<(Ticket, Apply)> {
        let (ticket, write) = self.queue.first_key_value()?;
        if self.tickets.get(&write.row) == Some(ticket) {
            self.tickets.remove(&write.row);
        }
        Some((*ticket, write.apply.clone()))
    }

    pub fn remove(&mut self, ticket: Ticket) {
        self.bytes -= self.queue.remove(&ticket).map_or(0, |write| write.bytes);
    }

    pub fn json_of(&self, row: &Row) -> Option<Arc<str>> {
        let waiting = self.tickets.get(row).and_then(|ticket| self.queue.get(ticket));
        let begun = || self.queue.values().next().filter(|write| write.row == *row);
        waiting.or_else(begun)?.json.clone()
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

    fn write(row: Row, json: &str) -> Write {
        Write::new(row, |_| Ok(())).readable_as(json.into())
    }

    #[test]
    fn a_write_replaces_one_that_waits_and_follows_one_that_has_begun() {
        let (mut pending, row) = (Pending::default(), Row::History(1));
        let first = pending.push(write(row.clone(), "1"));
        assert_eq!(pending.push(write(row.clone(), "2")), first);
        pending.begin();
        assert_eq!(pending.json_of(&row).as_deref(), Some("2"));
        let second = pending.push(write(row.clone(), "3"));
        pending.remove(first);
        assert!(pending.contains(second) && !pending.has_any_through(first));
        assert_eq!(pending.json_of(&row).as_deref(), Some("3"));
    }

    #[test]
    fn past_the_bound_the_oldest_history_goes_before_the_pin() {
        let mut pending = Pending::default();
        let pin = pending.push(write(Row::Pin("shop".into()), ""));
        let grades: Vec<_> =
            (0..40).map(|id| pending.push(write(Row::History(id), "").holding(1 << 20))).collect();
        assert!(pending.bytes <= MAX_BYTES && pending.given_up == 9);
        assert!(pending.contains(pin) && !pending.contains(grades[8]));
        assert!(pending.contains(grades[9]));
    }
}
