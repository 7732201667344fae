//! Tells webhooks when a finding opens or closes.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use crawlsight_config::{Settings, Webhook, WebhookFormat};
use http::header::CONTENT_TYPE;
use parking_lot::Mutex;
use prometheus::IntCounterVec;
use serde_json::{Value, json};
use tokio::runtime::Handle;
use tokio::sync::mpsc::{Receiver, Sender, channel};

use crate::failure::Failure;
use crate::findings::{Confidence, Finding, mask_queries};
use crate::identity::is_loopback;

const MAX_WAITING: usize = 4096;
/// With the pause doubling from the first, the last attempt comes about eight minutes late.
const ATTEMPTS: u32 = 11;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// One deploy opens many findings, and a channel should get them as one message.
const GATHERING: Duration = Duration::from_secs(1);
const MAX_LINES: usize = 10;

/// Of the whole process, since a courier outlives the settings that it was made under.
static UNSENT: AtomicUsize = AtomicUsize::new(0);

/// The messages that are waiting or being delivered.
pub fn unsent() -> usize {
    UNSENT.load(Ordering::Relaxed)
}

#[derive(Clone, Copy, Debug)]
pub enum Event {
    Opened,
    Closed,
}

struct Message {
    json: Value,
    line: String,
}

pub struct Webhooks {
    queues: Vec<(Sender<Message>, bool)>,
    couriers: Mutex<Vec<Courier>>,
    deliveries: IntCounterVec,
}

struct Courier {
    webhook: Webhook,
    client: reqwest::Client,
    waiting: Receiver<Message>,
    deliveries: IntCounterVec,
}

impl Webhooks {
    pub fn new(settings: &Settings, deliveries: IntCounterVec) -> Result<Arc<Self>, Failure> {
        for result in ["delivered", "failed", "dropped"] {
            deliveries.with_label_values(&[result]);
        }
        let (mut queues, mut couriers) = (Vec::new(), Vec::new());
        for webhook in &settings.webhooks {
            let is_local = is_loopback(&webhook.url);
            if settings.offline && !is_local {
                tracing::warn!(
                    "the webhook at {} is off, because crawlsight is offline",
                    host_of(webhook)
                );
                continue;
            }
            let builder = reqwest::Client::builder().timeout(settings.timeouts.fetch);
            let client = if is_local { builder.no_proxy() } else { builder }
                .redirect(reqwest::redirect::Policy::none())
                .user_agent(concat!("crawlsight/", env!("CARGO_PKG_VERSION")))
                .build()
                .map_err(|error| {
                    Failure::usage(format!("cannot set up the webhook client: {error}"))
                })?;
            let (queue, waiting) = channel(MAX_WAITING);
            queues.push((queue, webhook.suspected));
            couriers.push(Courier {
                webhook: webhook.clone(),
                client,
                waiting,
                deliveries: deliveries.clone(),
            });
        }
        Ok(Arc::new(Self { queues, couriers: Mutex::new(couriers), deliveries }))
    }

    pub fn start(&self, runtime: &Handle) {
        for courier in self.couriers.lock().drain(..) {
            runtime.spawn(courier.run());
        }
    }

    pub fn send(&self, event: Event, site: &str, finding: &Finding, why: &str) {
        let word = match event {
            Event::Opened => "opened",
            Event::Closed => "closed",
        };
        for (queue, takes_suspected) in &self.queues {
            if !takes_suspected && finding.confidence == Confidence::Suspected {
                continue;
            }
            let (key, confidence) = (&finding.key, finding.confidence.label());
            // It leaves the machine, so it says no more than the store would.
            let (finding, why) = (finding.for_keeping(), mask_queries(why));
            let message = Message {
                json: json!({"event": word, "why": why, "finding": finding.to_json(site)}),
                line: format!(
                    "{word}: {} ({confidence}) on {site}, {} {}: {why}",
                    key.check, key.agent, finding.path
                ),
            };
            UNSENT.fetch_add(1, Ordering::Relaxed);
            if queue.try_send(message).is_err() {
                UNSENT.fetch_sub(1, Ordering::Relaxed);
                self.deliveries.with_label_values(&["dropped"]).inc();
            }
        }
    }
}

impl Courier {
    /// One message at a time, so that a close never overtakes its open.
    async fn run(mut self) {
        while let Some(first) = self.waiting.recv().await {
            let mut count = 1;
            let body = match self.webhook.format {
                WebhookFormat::Json => first.json,
                WebhookFormat::Slack => {
                    tokio::time::sleep(GATHERING).await;
                    let more =
                        std::iter::from_fn(|| self.waiting.try_recv().ok()).take(MAX_WAITING);
                    slack(
                        &std::iter::once(first)
                            .chain(more.inspect(|_| count += 1))
                            .map(|message| message.line)
                            .collect::<Vec<_>>(),
                    )
                }
            };
            let result = match self.deliver(body.to_string()).await {
                Ok(()) => "delivered",
                Err(cause) => {
                    tracing::error!(
                        "the webhook at {} missed a message: {cause}. Check its `url`",
                        host_of(&self.webhook)
                    );
                    "failed"
                }
            };
            self.deliveries.with_label_values(&[result]).inc();
            UNSENT.fetch_sub(count, Ordering::Relaxed);
        }
    }

    async fn deliver(&self, body: String) -> Result<(), String> {
        let mut attempt = 0;
        loop {
            let post =
                self.client.post(self.webhook.url.clone()).header(CONTENT_TYPE, "application/json");
            let (cause, may_pass) =
                match post.body(body.clone()).send().await.map(|reply| reply.status()) {
                    Ok(status) if status.is_success() => return Ok(()),
                    Ok(status) => (
                        format!("it answers {status}"),
                        matches!(status.as_u16(), 408 | 429 | 500..),
                    ),
                    Err(error) => (error.without_url().to_string(), true),
                };
            attempt += 1;
            if !may_pass || attempt == ATTEMPTS {
                return Err(cause);
            }
            tokio::time::sleep(FIRST_PAUSE * 2u32.pow(attempt - 1)).await;
        }
    }
}

/// The site's words must not mention a channel or make a link.
fn slack(lines: &[String]) -> Value {
    let mut text = format!("crawlsight\n{}", lines[..lines.len().min(MAX_LINES)].join("\n"));
    if lines.len() > MAX_LINES {
        text += &format!(
            "\nand {} more, listed at /api/v1/findings while they are open",
            lines.len() - MAX_LINES
        );
    }
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    json!({"text": text, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false})
}

/// The rest of a webhook's URL is often its secret.
fn host_of(webhook: &Webhook) -> &str {
    webhook.url.host_str().unwrap_or_default()
}
