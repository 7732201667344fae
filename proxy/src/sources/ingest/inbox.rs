//! Reads one site's batches into its audit.

use std::sync::Arc;

use crawlsight_config::Ingest;
use crawlsight_facts::formats::access_log::{Flaw, Line, Reader};
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use xxhash_rust::xxh3::xxh3_64;

use super::batch::{Batch, DAMAGED};
use super::envelope::{Envelope, Piece, Taken};
use super::receipts::Receipts;
use super::refusal::Refusal;
use super::token::Token;
use super::unproved::UnprovedUploads;
use crate::sources::log_file::input::LogInput;
use crate::sources::log_file::{CHUNK_BYTES, Gate, LogForwarder, Record};
use crate::util::metrics::Counters;

/// The batches that may be on their way at once.
const MAX_UPLOADS: usize = 16;
/// Records of an envelope that are handed on together.
const GATHERED: usize = 256;

pub struct Inbox {
    pub settings: Ingest,
    pub token: Token,
    pub input: Arc<LogInput>,
    pub uploads: Arc<Semaphore>,
    pub signed_uploads: Arc<UnprovedUploads>,
    forwarder: Arc<LogForwarder>,
    gate: Gate,
    /// Shared with the same site under earlier settings, as the uploads are.
    memory: Arc<Mutex<Memory>>,
    batches: Counters,
}

struct Memory {
    receipts: Receipts,
    reader: Reader,
}

/// The lines of one batch, on their way to the forwarder.
struct Reading<'a> {
    inbox: &'a Inbox,
    audit: &'a Handle,
    records: Vec<Record>,
    taken: Taken,
}

impl Inbox {
    /// None for a site with no `[site.ingest]`.
    pub fn new(
        token: Token,
        forwarder: Arc<LogForwarder>,
        gate: Gate,
        before: Option<&Self>,
    ) -> Option<Self> {
        let site = &forwarder.site;
        let help = "Batches of log lines that were pushed. `result` is taken, repeated, unauthorized, too_large, unreadable or busy.";
        let batches = site.metrics.counter("ingest_batches_total", help, &["result"]);
        batches.start(["taken", "repeated"].into_iter().chain(Refusal::LABELS));
        let stored = || {
            Mutex::new(Memory {
                receipts: Receipts::stored(&site.store),
                reader: Reader::default(),
            })
        };
        Some(Self {
            settings: site.own_settings().ingest.clone()?,
            input: forwarder.inputs.iter().find(|input| input.is_pushed())?.clone(),
            uploads: before
                .map_or_else(|| Semaphore::new(MAX_UPLOADS).into(), |it| it.uploads.clone()),
            signed_uploads: before.map(|it| it.signed_uploads.clone()).unwrap_or_default(),
            memory: before.map_or_else(|| Arc::new(stored()), |it| it.memory.clone()),
            token,
            forwarder,
            gate,
            batches,
        })
    }

    /// False during a start, a reload, an upgrade and a stop.
    pub fn is_open(&self) -> bool {
        self.gate.try_read().is_some_and(|audit| audit.is_some())
            && self.forwarder.site.intake.is_ready()
    }

    /// Blocks until the lines have been judged. `None` if the inbox has closed.
    pub fn take(&self, batch: &mut Batch, envelope: &Envelope) -> Option<Result<Taken, Refusal>> {
        // A stop waits for this lock, and then stores all that has been taken.
        let gate = self.gate.read();
        Some(self.read(batch, envelope, gate.as_ref()?))
    }

    pub fn note(&self, ended: &Result<Taken, Refusal>, has_token: bool) {
        let result = match ended {
            Ok(taken) if taken.is_repeat => "repeated",
            Ok(_) => "taken",
            Err(refusal) => refusal.label(),
        };
        self.batches.with(&[result]).inc();
        let fault = ended.as_ref().err().map(|refusal| format!("a batch was refused: {refusal}"));
        // Anyone can cause these, so they are shown only while no line comes, and hide no other.
        if ended.is_err() && !has_token {
            let status = self.input.status.lock();
            if status.fault.is_some() || (status.last_line.is_some() && !status.is_silent()) {
                return;
            }
        }
        if self.input.set_fault(fault.clone()) {
            tracing::warn!(site = %self.input.site, "{}", fault.unwrap_or_default());
        }
    }

    fn read(
        &self,
        batch: &mut Batch,
        envelope: &Envelope,
        audit: &Handle,
    ) -> Result<Taken, Refusal> {
        let store = &self.forwarder.site.store;
        if !store.is_healthy() {
            return Err(Refusal::Busy("the store cannot be written"));
        }
        let content = batch.inspect()?;
        let hash = match envelope {
            // Its retries have a new time in them.
            Envelope::Firehose(id) if !id.is_empty() => xxh3_64(id.as_bytes()),
            _ => content,
        };
        let Memory { receipts, reader } = &mut *self.memory.lock();
        let repeat = Taken { is_repeat: true, ..Taken::default() };
        let Some(channel) = store.channel() else {
            if receipts.has(hash) {
                return Ok(repeat);
            }
            let taken = self.unpack(batch, envelope, audit, reader)?;
            if taken.lines > 0 {
                receipts.add(hash, store);
            }
            return Ok(taken);
        };
        let receipt =
            channel.take_batch(hash).map_err(|_| Refusal::Busy("the database does not answer"))?;
        let Some(receipt) = receipt else { return Ok(repeat) };
        let read = self.unpack(batch, envelope, audit, reader);
        if !read.as_ref().is_ok_and(|taken| taken.lines > 0) {
            channel.give_back(receipt);
        }
        read
    }

    fn unpack(
        &self,
        batch: &mut Batch,
        envelope: &Envelope,
        audit: &Handle,
        reader: &mut Reader,
    ) -> Result<Taken, Refusal> {
        reader.set_layout(&self.input.layout);
        let mut reading =
            Reading { inbox: self, audit, records: Vec::new(), taken: Taken::default() };
        let body = batch.open().map_err(|_| DAMAGED)?;
        let unpacked = envelope.unpack(body, &mut |piece| reading.add(piece, reader));
        reader.finish(|line| reading.add_line(&line));
        match unpacked {
            Ok(()) => {}
            Err(_) if reading.taken.lines == 0 => {
                return Err(Refusal::Unreadable(
                    "it is not the message that its headers or its path name",
                ));
            }
            // The sender must not try again with the lines that came before the damage.
            Err(_) => reading.add(Piece::Bad, reader),
        }
        reading.hand_on();
        Ok(reading.taken)
    }
}

impl Reading<'_> {
    fn add(&mut self, piece: Piece, reader: &mut Reader) {
        match piece {
            Piece::Part(bytes) => {
                reader.feed(bytes, |line| self.add_line(&line));
                self.hand_on();
            }
            Piece::Record(bytes) => {
                for part in bytes.chunks(CHUNK_BYTES) {
                    reader.feed(part, |line| self.add_line(&line));
                    if self.records.len() >= GATHERED {
                        self.hand_on();
                    }
                }
                reader.finish(|line| self.add_line(&line));
            }
            Piece::Bad => {
                self.add_line(&Line { number: 0, text: "", entry: Err(Flaw::Unreadable("record")) })
            }
        }
    }

    fn add_line(&mut self, line: &Line) {
        self.taken.lines += 1;
        self.taken.bad += u64::from(line.entry.is_err());
        self.records.extend(self.inbox.forwarder.read(line, &self.inbox.input));
    }

    fn hand_on(&mut self) {
        let Inbox { forwarder, input, .. } = self.inbox;
        self.audit.block_on(forwarder.feed(std::mem::take(&mut self.records), input.written_by));
    }
}
