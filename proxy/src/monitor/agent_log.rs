//! The optional access log of agents' requests, one JSON object a line.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crawlsight_facts::Answer;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::text::excerpt;
use serde_json::json;

use super::SiteMonitor;
use crate::failure::Failure;
use crate::findings::{mask_target, network_of};
use crate::identity::Identity;
use crate::non_blocking::NonBlockingWriter;
use crate::observation::Observation;
use crate::{logging, private};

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
        let mut sink = Sink { path: path.to_owned(), file: None, is_failing: false, is_cut: false };
        NonBlockingWriter::start("agent-log", dropped.with_label_values(&["agent"]), move |it| {
            sink.write(it)
        })
        .map(Self)
        .map_err(|error| Failure::unmeasured(format!("cannot start the agent log: {error}")))
    }

    /// It says no more of a visitor than the store would.
    pub fn note(
        &self,
        site: &SiteMonitor,
        seen: &Observation,
        answer: &Answer,
        identity: Identity,
    ) {
        let address = seen.credentials.address.map(|address| match identity {
            Identity::Verified => address,
            _ => network_of(address),
        });
        let line = json!({
            "time": humantime::format_rfc3339_millis(seen.credentials.at).to_string(),
            "site": site.name(),
            "agent": seen.claim.agent.token,
            "purpose": seen.claim.agent.purpose.label(),
            "identity": identity.label(),
            "outcome": answer.outcome().label(),
            "status": answer.status(),
            "method": excerpt(seen.method.as_str(), MAX_TEXT),
            "host": excerpt(seen.url.host_str().unwrap_or_default(), MAX_TEXT),
            "path": excerpt(&mask_target(path_of(&seen.url), site), MAX_TEXT),
            "address": address,
            "user_agent": excerpt(&seen.persona.user_agent, MAX_TEXT),
        });
        self.0.push(format!("{line}\n").as_bytes());
    }

    pub fn flush(&self) {
        self.0.flush(PATIENCE_AT_EXIT);
    }
}

struct Sink {
    path: PathBuf,
    file: Option<File>,
    is_failing: bool,
    /// A full disk may have left half a line.
    is_cut: bool,
}

impl Sink {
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
