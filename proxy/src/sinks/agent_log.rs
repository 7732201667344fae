//! The optional access log of agents' requests, one JSON object a line.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crawlsight_facts::text::excerpt;
use serde_json::json;

use super::Sink;
use super::record::names::Named;
use crate::model::observation::{AgentRequest, Via};
use crate::util::address::network_of;
use crate::util::failure::Failure;
use crate::util::mask::{Inventory, mask_target};
use crate::util::non_blocking::NonBlockingWriter;
use crate::util::{logging, private};

const MAX_TEXT: usize = 2048;
const PATIENCE_AT_EXIT: Duration = Duration::from_secs(1);

pub struct AgentLog(NonBlockingWriter);

impl AgentLog {
    /// `-` is standard output.
    pub fn start(path: &Path) -> Result<Self, Failure> {
        let dropped = logging::DROPPED.as_ref().map_err(Failure::unmeasured)?;
        if path.is_file() && path != Path::new("-") {
            private::restrict_or_warn(path);
        }
        let mut file =
            LogFile { path: path.to_owned(), file: None, is_failing: false, is_cut: false };
        NonBlockingWriter::start("agent-log", dropped.with_label_values(&["agent"]), move |it| {
            file.write(it)
        })
        .map(Self)
        .map_err(|error| Failure::unmeasured(format!("cannot start the agent log: {error}")))
    }

    pub fn flush(&self) {
        self.0.flush(PATIENCE_AT_EXIT);
    }
}

/// Writes the requests that the proxy sees of one site.
pub struct SiteLog {
    pub log: Arc<AgentLog>,
    pub site: String,
    pub inventory: Arc<dyn Inventory + Send + Sync>,
}

impl Sink for SiteLog {
    /// It says no more of a visitor than the store would.
    fn request(&self, request: &AgentRequest, _: &Named) {
        let AgentRequest { head, via: Via::Proxy, identity, answer, .. } = request else { return };
        let shown = |address| if request.is_verified() { address } else { network_of(address) };
        let line = json!({
            "time": humantime::format_rfc3339_millis(request.at()).to_string(),
            "site": self.site,
            "agent": request.token(),
            "purpose": head.claim.agent.purpose.label(),
            "identity": identity.label(),
            "outcome": answer.outcome().label(),
            "status": answer.status(),
            "method": excerpt(head.method.as_str(), MAX_TEXT),
            "host": excerpt(head.url.host_str().unwrap_or_default(), MAX_TEXT),
            "path": excerpt(&mask_target(request.path(), &*self.inventory), MAX_TEXT),
            "address": head.credentials.address.map(shown),
            "user_agent": excerpt(&head.persona.user_agent, MAX_TEXT),
        });
        self.log.0.push(format!("{line}\n").as_bytes());
    }
}

struct LogFile {
    path: PathBuf,
    file: Option<File>,
    is_failing: bool,
    /// A full disk may have left half a line.
    is_cut: bool,
}

impl LogFile {
    fn write(&mut self, lines: &[u8]) -> bool {
        let written = self.append(lines);
        if let (Err(cause), false) = (&written, self.is_failing) {
            tracing::error!(
                "cannot write the agent log {}: {cause}. Check `agent_log`, its permissions and the free space",
                self.path.display()
            );
        }
        self.is_failing = written.is_err();
        written.is_ok()
    }

    fn append(&mut self, lines: &[u8]) -> io::Result<()> {
        if self.path == Path::new("-") {
            return io::stdout().write_all(lines);
        }
        let id = |found: io::Result<std::fs::Metadata>| found.ok().map(|it| (it.dev(), it.ino()));
        // A rotation needs no signal.
        let mut file = match self.file.take() {
            Some(file) if id(file.metadata()) == id(self.path.metadata()) => file,
            _ => {
                let mut options = OpenOptions::new();
                let file =
                    options.append(true).create(true).mode(private::FILE_MODE).open(&self.path)?;
                // What rotates the log may have made the new file.
                private::restrict_or_warn(&self.path);
                file
            }
        };
        let length = file.metadata()?.len();
        if self.is_cut && length > 0 {
            file.write_all(b"\n")?;
        }
        let written = file.write_all(lines);
        self.is_cut = written.is_err() && file.metadata()?.len() > length;
        self.file = Some(file);
        written
    }
}
