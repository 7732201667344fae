//! Saves a grade's fetches, and answers from them later. A recording is JSON lines: a header, and
//! then one line a fetch.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;
use std::io::{BufRead, Read, Write};
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use crawlsight_facts::outcome::exchange::Request;
use crawlsight_facts::{Answer, Capture, Gap, Persona, Reply};
use http::header::CONTENT_ENCODING;
use http::{HeaderMap, HeaderName, HeaderValue};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::{Canned, CannedExchanges};

const FORMAT: u32 = 1;
const MAX_BYTES: u64 = 2 << 30;
const MAX_LINE: u64 = 64 << 20;
/// A cookie may be a session, and no check reads one.
const SECRET_HEADER: &str = "set-cookie";

/// How the grade was asked for, as far as its fetches depend on that.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    pub crawlsight_recording: u32,
    pub url: Url,
    pub is_private: bool,
    pub offline: bool,
    pub pages: usize,
    pub extra_pages: Vec<String>,
    pub aliases: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Exchange {
    url: Url,
    persona: Persona,
    /// None for a plain GET.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    request: Option<Request>,
    /// None when there was no reply.
    status: Option<u16>,
    headers: Vec<(String, String)>,
    /// Base64, with its content coding undone.
    body: String,
    gap: Option<Gap>,
    first_byte_ms: Option<u64>,
}

#[derive(Debug, thiserror::Error)]
pub enum RecordingError {
    #[error("{0}")]
    Io(#[from] std::io::Error),
    #[error("it is not a recording. Make one with `crawlsight grade URL --record FILE`")]
    NotARecording,
    #[error("it is in format {0}, from a newer crawlsight. Upgrade to read it")]
    Newer(u32),
    #[error("line {0} is cut or damaged. Record the grade again")]
    Damaged(usize),
}

pub struct Recorder(Mutex<std::io::Result<Box<dyn Write + Send>>>);

impl Header {
    pub fn new(url: Url) -> Self {
        let (extra_pages, aliases) = (Vec::new(), Vec::new());
        Self {
            crawlsight_recording: FORMAT,
            url,
            is_private: false,
            offline: false,
            pages: 0,
            extra_pages,
            aliases,
        }
    }
}

impl Recorder {
    pub fn new(file: impl Write + Send + 'static, header: &Header) -> Arc<Self> {
        let recorder = Self(Mutex::new(Ok(Box::new(file))));
        recorder.write(header);
        Arc::new(recorder)
    }

    /// Gives the first fault in writing, if there was one.
    pub fn finish(&self) -> std::io::Result<()> {
        std::mem::replace(&mut *self.0.lock(), Ok(Box::new(std::io::sink())))?.flush()
    }

    pub(crate) fn record(
        &self,
        url: &Url,
        persona: &Persona,
        request: Option<&Request>,
        answer: &Answer,
    ) {
        let reply = answer.reply.as_ref().ok();
        let headers = reply.iter().flat_map(|reply| &reply.headers);
        let kept =
            headers.filter(|(name, _)| **name != CONTENT_ENCODING && **name != SECRET_HEADER);
        self.write(&Exchange {
            url: url.clone(),
            persona: persona.clone(),
            request: request.cloned(),
            status: answer.status(),
            headers: kept
                .map(|(name, value)| {
                    (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into())
                })
                .collect(),
            body: reply
                .map(|reply| BASE64_STANDARD.encode(&reply.captured().bytes))
                .unwrap_or_default(),
            gap: answer
                .reply
                .as_ref()
                .map_or_else(|gap| Some(gap.clone()), |reply| reply.captured().gap.clone()),
            first_byte_ms: answer.first_byte.map(|wait| wait.as_millis() as u64),
        });
    }

    fn write(&self, line: &impl Serialize) {
        let mut state = self.0.lock();
        let Ok(file) = &mut *state else { return };
        if let Err(error) = serde_json::to_writer(&mut *file, line)
            .map_err(Into::into)
            .and_then(|()| file.write_all(b"\n"))
        {
            *state = Err(error);
        }
    }
}

/// Reads a recording's plain GETs.
pub fn replay(file: impl BufRead) -> Result<(Header, Canned), RecordingError> {
    replay_all(file).map(|(header, canned, _)| (header, canned))
}

/// Reads a recording. A request that was made several times gets its answers in their order.
pub fn replay_all(file: impl BufRead) -> Result<(Header, Canned, CannedExchanges), RecordingError> {
    let mut file = file.take(MAX_BYTES);
    let mut line = Vec::new();
    let mut next = |line: &mut Vec<u8>| {
        line.clear();
        (&mut file).take(MAX_LINE).read_until(b'\n', line).map(|read| read > 0)
    };
    next(&mut line)?;
    let first: serde_json::Value =
        serde_json::from_slice(line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&line))
            .unwrap_or_default();
    match first["crawlsight_recording"].as_u64() {
        Some(format) if format > FORMAT.into() => return Err(RecordingError::Newer(format as u32)),
        _ => {}
    }
    let header: Header =
        serde_json::from_value(first).map_err(|_| RecordingError::NotARecording)?;

    let (mut answers, mut exchanges) = (Answers::new(), Answers::new());
    for number in 2.. {
        if !next(&mut line)? {
            break;
        }
        if !line.trim_ascii().is_empty() {
            let exchange: Exchange =
                serde_json::from_slice(&line).map_err(|_| RecordingError::Damaged(number))?;
            let url = exchange.url.clone();
            let queue = match &exchange.request {
                Some(request) => exchanges.entry((url, request.clone())).or_default(),
                None => answers.entry((url, exchange.persona.clone())).or_default(),
            };
            queue.push_back(exchange);
        }
    }
    Ok((header, Arc::new(in_order(answers)), Arc::new(in_order(exchanges))))
}

type Answers<How> = HashMap<(Url, How), VecDeque<Exchange>>;

fn in_order<How: Clone + Eq + Hash>(answers: Answers<How>) -> impl Fn(&Url, &How) -> Answer {
    let answers = Mutex::new(answers);
    move |url, how| {
        let mut answers = answers.lock();
        let Some(queue) = answers.get_mut(&(url.clone(), how.clone())) else {
            return Answer::new(Err(not_recorded()));
        };
        let answer = queue[0].answer();
        // The last one answers any further asking.
        if queue.len() > 1 {
            queue.pop_front();
        }
        answer
    }
}

pub(crate) fn not_recorded() -> Gap {
    Gap::NotFetched("it is not in the recording".into())
}

impl Exchange {
    fn answer(&self) -> Answer {
        let header = |(name, value): &(String, String)| {
            Some((
                HeaderName::try_from(name).ok()?,
                HeaderValue::from_bytes(value.as_bytes()).ok()?,
            ))
        };
        let headers: HeaderMap = self.headers.iter().take(1000).filter_map(header).collect();
        let reply = match (self.status, BASE64_STANDARD.decode(&self.body)) {
            (Some(status), Ok(bytes)) => Ok(Reply::new(
                self.url.clone(),
                status,
                headers,
                Capture { bytes: bytes.into(), gap: self.gap.clone() },
            )),
            _ => {
                Err(self.gap.clone().unwrap_or(Gap::Unreadable("its recording is damaged".into())))
            }
        };
        Answer { first_byte: self.first_byte_ms.map(Duration::from_millis), ..Answer::new(reply) }
    }
}
