//! The few parts of the DevTools protocol that are needed, over a pair of pipes.

use crawlsight_facts::Gap;
use crawlsight_facts::text::excerpt;
use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};

use super::traffic::Traffic;

const MAX_MESSAGE_BYTES: usize = 16 * 1024 * 1024;

pub struct Devtools {
    commands: ChildStdin,
    replies: BufReader<ChildStdout>,
    /// The start of a message, kept while something else is seen to.
    partial: Vec<u8>,
    last_id: u64,
}

/// Answers the browser's requests while it waits for anything else.
pub struct Link<'a> {
    devtools: &'a mut Devtools,
    traffic: &'a Traffic<'a>,
    /// Each gives the command that answers one request.
    fetches: FuturesUnordered<BoxFuture<'a, (&'static str, Value)>>,
    session: Option<String>,
}

impl Devtools {
    pub fn new(commands: ChildStdin, replies: ChildStdout) -> Self {
        Self { commands, replies: BufReader::new(replies), partial: Vec::new(), last_id: 0 }
    }

    /// From here on every request of every page, frame and worker waits for an answer.
    pub async fn intercept_all(&mut self) -> Result<(), Gap> {
        let id =
            self.send("Fetch.enable", json!({"patterns": [{"urlPattern": "*"}]}), None).await?;
        loop {
            let message = self.receive().await?;
            if message["id"] == id {
                return result_of(message).map(drop);
            }
        }
    }

    pub fn serving<'a>(&'a mut self, traffic: &'a Traffic<'a>) -> Link<'a> {
        Link { devtools: self, traffic, fetches: FuturesUnordered::new(), session: None }
    }

    pub async fn send(
        &mut self,
        method: &str,
        params: Value,
        session: Option<&str>,
    ) -> Result<u64, Gap> {
        self.last_id += 1;
        let mut message = json!({"id": self.last_id, "method": method, "params": params});
        if let Some(session) = session {
            message["sessionId"] = session.into();
        }
        self.commands.write_all(format!("{message}\0").as_bytes()).await.map_err(|_| gone())?;
        Ok(self.last_id)
    }

    async fn receive(&mut self) -> Result<Value, Gap> {
        let room = MAX_MESSAGE_BYTES.saturating_sub(self.partial.len()) as u64;
        (&mut self.replies)
            .take(room)
            .read_until(0, &mut self.partial)
            .await
            .map_err(|_| gone())?;
        let message = std::mem::take(&mut self.partial);
        // A page can put a lone surrogate in a URL or a dialog, which is no reason to stop.
        Ok(serde_json::from_slice(message.strip_suffix(&[0]).ok_or_else(gone)?).unwrap_or_default())
    }
}

impl Link<'_> {
    /// To the attached page, or else to the browser.
    pub async fn call(&mut self, method: &str, params: Value) -> Result<Value, Gap> {
        let id = self.devtools.send(method, params, self.session.as_deref()).await?;
        result_of(self.until(|message| message["id"] == id).await?)
    }

    pub async fn wait_for(&mut self, event: &str) -> Result<(), Gap> {
        self.until(|message| message["method"] == event).await.map(drop)
    }

    pub async fn attach(&mut self, target: &Value) -> Result<(), Gap> {
        let attached = self
            .call("Target.attachToTarget", json!({"targetId": target, "flatten": true}))
            .await?;
        self.session = attached["sessionId"].as_str().map(str::to_owned);
        Ok(())
    }

    pub fn detach(&mut self) {
        self.session = None;
    }

    async fn until(&mut self, is_awaited: impl Fn(&Value) -> bool) -> Result<Value, Gap> {
        loop {
            let mut message = tokio::select! {
                message = self.devtools.receive() => message?,
                Some((method, params)) = self.fetches.next() => {
                    self.devtools.send(method, params, None).await?;
                    continue;
                }
            };
            if is_awaited(&message) {
                return Ok(message);
            }
            match message["method"].as_str() {
                Some("Fetch.requestPaused") => {
                    self.fetches.push(self.traffic.answer(message["params"].take()).boxed())
                }
                Some("Page.javascriptDialogOpening") => {
                    let session = self.session.as_deref();
                    self.devtools
                        .send("Page.handleJavaScriptDialog", json!({"accept": false}), session)
                        .await?;
                }
                Some("Inspector.targetCrashed") => {
                    return Err(Gap::Withheld("the page crashed the browser".into()));
                }
                _ => {}
            }
        }
    }
}

fn result_of(mut reply: Value) -> Result<Value, Gap> {
    match reply["error"]["message"].as_str() {
        Some(why) => {
            Err(Gap::Withheld(format!("the browser refused a command: {}", excerpt(why, 120))))
        }
        None => Ok(reply["result"].take()),
    }
}

fn gone() -> Gap {
    Gap::Withheld("the browser stopped answering".into())
}
