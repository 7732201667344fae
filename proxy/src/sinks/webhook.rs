//! Tells webhooks when a finding opens or closes. A message stays in the store until it is sent.

use std::sync::Arc;
use std::time::Duration;

use crawlsight_config::{Settings, Webhook, WebhookFormat};
use futures::future::OptionFuture;
use http::header::CONTENT_TYPE;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::runtime::Handle;
use tokio::sync::mpsc::{Receiver, Sender, channel};

use url::Url;

use super::incidents::News;
use crate::identity::is_loopback;
use crate::model::finding::{Confidence, Finding};
use crate::model::incident::Incident;
use crate::store::{SiteStore, StoreHandle, Term, new_name};
use crate::util::failure::Failure;
use crate::util::metrics::{Counters, Metrics};

const MAX_WAITING: usize = 4096;
/// With the pause doubling from the first, the last attempt comes about eight minutes late.
const ATTEMPTS: u32 = 11;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// One deploy may open several incidents, and a channel should get them as one message.
const GATHERING: Duration = Duration::from_secs(1);
const MAX_LINES: usize = 10;

/// This is also the stored form, so a field may be added only with a default.
#[derive(Serialize, Deserialize)]
struct Message {
    name: String,
    json: Value,
    line: String,
    /// Among replicas, it is sent only while this lasts. The next leader finds it in the store.
    #[serde(skip)]
    term: Option<Arc<Term>>,
}

/// A finding has opened or closed.
pub struct Announcement<'a> {
    pub is_open: bool,
    pub site: &'a str,
    pub finding: &'a Finding,
    pub why: &'a str,
    pub incident: &'a Incident,
    pub news: News,
}

pub struct Webhooks {
    queues: Vec<Queue>,
    workers: Mutex<Vec<WebhookSender>>,
    page_url: Option<Url>,
    deliveries: Counters,
}

struct Queue {
    sender: Sender<Message>,
    unsent: SiteStore,
    webhook: Webhook,
}

struct WebhookSender {
    webhook: Webhook,
    client: reqwest::Client,
    waiting: Receiver<Message>,
    unsent: SiteStore,
    deliveries: Counters,
}

impl Webhooks {
    /// With `resumes`, what an earlier process left unsent goes first.
    pub fn new(
        settings: &Settings,
        metrics: &Metrics,
        store: &Arc<StoreHandle>,
        resumes: bool,
    ) -> Result<Arc<Self>, Failure> {
        let help = "Webhook messages. `result` is delivered, failed (after every retry) or dropped (never sent).";
        let deliveries = metrics.counter("webhook_deliveries_total", help, &["result"]);
        deliveries.start(["delivered", "failed", "dropped"]);
        let (mut queues, mut workers) = (Vec::new(), Vec::new());
        for webhook in &settings.webhooks {
            let is_local = is_loopback(&webhook.url);
            if settings.offline && !is_local {
                tracing::warn!(
                    "the webhook at {} is off, because crawlsight is offline",
                    host_of(webhook)
                );
                continue;
            }
            let mut builder = reqwest::Client::builder().timeout(settings.timeouts.fetch);
            if is_local {
                builder = builder.no_proxy();
                if webhook.url.scheme() == "http" {
                    // The machine may have no authorities to read.
                    builder = builder.tls_certs_only([]);
                }
            }
            let client = builder
                .redirect(reqwest::redirect::Policy::none())
                .user_agent(concat!("crawlsight/", env!("CARGO_PKG_VERSION")))
                .build()
                .map_err(|error| {
                    Failure::usage(format!("cannot set up the webhook client: {error}. It needs the system's certificate authorities, so install ca-certificates"))
                })?;
            let (sender, waiting) = channel(MAX_WAITING);
            let unsent = SiteStore::of_webhook(store, &webhook.url);
            for message in unsent.notes(if resumes { MAX_WAITING } else { 0 }) {
                sender.try_send(message).ok();
            }
            queues.push(Queue { sender, unsent: unsent.clone(), webhook: webhook.clone() });
            workers.push(WebhookSender {
                webhook: webhook.clone(),
                client,
                waiting,
                unsent,
                deliveries: deliveries.clone(),
            });
        }
        Ok(Arc::new(Self {
            queues,
            workers: Mutex::new(workers),
            page_url: settings.access.page_url.clone(),
            deliveries,
        }))
    }

    pub fn start(&self, runtime: &Handle) {
        for worker in self.workers.lock().drain(..) {
            runtime.spawn(worker.run());
        }
    }

    /// Sends what a site's last leader has left unsent.
    pub fn resume(&self, site: &str, term: &Arc<Term>) {
        for Queue { sender, unsent, .. } in &self.queues {
            let all = unsent.notes::<Message>(MAX_WAITING).into_iter();
            for message in all.filter(|message| message.json["finding"]["site"] == site) {
                sender.try_send(Message { term: Some(term.clone()), ..message }).ok();
            }
        }
    }

    /// Only the replica that leads the site sends any.
    pub fn send(&self, site: &SiteStore, announcement: &Announcement) {
        let term = site.lease().and_then(|lease| lease.term());
        if site.lease().is_some() && term.is_none() {
            return;
        }
        let link = self.page_url.as_ref().map(|page| {
            let (origin, folder) = (page.origin().ascii_serialization(), page.path());
            format!(
                "{origin}{}/incidents/{}",
                folder.trim_end_matches('/'),
                announcement.incident.id
            )
        });
        for Queue { sender, unsent, webhook } in &self.queues {
            let Some(message) = announcement.message_for(webhook, link.as_deref()) else {
                continue;
            };
            match sender.try_reserve() {
                Ok(place) => {
                    unsent.fenced_like(site).queue_note(&message.name, &message);
                    place.send(Message { term: term.clone(), ..message });
                }
                Err(_) => self.deliveries.with(&["dropped"]).inc(),
            }
        }
    }
}

impl Announcement<'_> {
    /// A program hears of each finding. A channel hears of an incident as it opens and as it closes.
    fn message_for(&self, webhook: &Webhook, link: Option<&str>) -> Option<Message> {
        let Self { site, finding, why, incident, news, .. } = *self;
        let takes = |confidence| webhook.suspected || confidence == Confidence::Confirmed;
        let is_wanted = match (webhook.format, news) {
            (WebhookFormat::Json, _) => takes(finding.confidence),
            (_, News::Opened | News::Closed) => takes(incident.confidence),
            (_, News::ConfirmedAtOnce) => !webhook.suspected,
            (_, News::Confirmed) => true,
            (_, News::None) => false,
        };
        is_wanted.then(|| {
            let word = if self.is_open { "opened" } else { "closed" };
            // It leaves the machine, so it says no more than the store would.
            let finding = finding.for_keeping().to_json(site, Some(incident.id));
            let lasted = incident.closed.map(|closed| Duration::from_secs(closed.0.saturating_sub(incident.opened.0)));
            let lasted = lasted.map(|it| format!(", after {}", humantime::format_duration(it)));
            let line = format!(
                "{word}: {} ({}) on {site}, {} {}{}: {}{}",
                incident.check,
                incident.confidence.label(),
                incident.agents().join(", "),
                incident.scope(),
                lasted.unwrap_or_default(),
                incident.why_closed.as_ref().unwrap_or(&incident.reason),
                link.map(|link| format!(" {link}")).unwrap_or_default(),
            );
            let json = json!({"event": word, "why": why, "finding": finding, "incident": incident.to_json(site), "url": link});
            Message { name: new_name(), json, line, term: None }
        })
    }
}

impl WebhookSender {
    /// One message at a time, so that a close never overtakes its open.
    async fn run(mut self) {
        while let Some(first) = self.waiting.recv().await {
            let mut messages = vec![first];
            if self.webhook.format == WebhookFormat::Slack {
                tokio::time::sleep(GATHERING).await;
                messages
                    .extend(std::iter::from_fn(|| self.waiting.try_recv().ok()).take(MAX_WAITING));
            }
            // The next leader must find the incident, or it would announce it again.
            if messages[0].term.is_some() && self.unsent.is_healthy() {
                tokio::task::block_in_place(|| self.unsent.flush());
            }
            let result = match self.deliver(&mut messages).await {
                Ok(()) if messages.is_empty() => continue,
                Ok(()) => "delivered",
                Err(cause) => {
                    tracing::error!(
                        "the webhook at {} missed a message: {cause}. Check its `url`",
                        host_of(&self.webhook)
                    );
                    "failed"
                }
            };
            messages.iter().for_each(|message| self.unsent.delete_note(&message.name));
            self.deliveries.with(&[result]).inc();
        }
    }

    /// Takes out of `messages` those that have become another replica's to send.
    async fn deliver(&self, messages: &mut Vec<Message>) -> Result<(), String> {
        let mut attempt = 0;
        loop {
            for message in std::mem::take(messages) {
                let holds =
                    OptionFuture::from(message.term.as_deref().map(Term::still_holds)).await;
                messages.extend((holds != Some(false)).then_some(message));
            }
            let body = match (self.webhook.format, &messages[..]) {
                (_, []) => return Ok(()),
                (WebhookFormat::Json, [first, ..]) => first.json.to_string(),
                (WebhookFormat::Slack, all) => slack(all).to_string(),
            };
            let post =
                self.client.post(self.webhook.url.clone()).header(CONTENT_TYPE, "application/json");
            let (cause, may_pass) = match post.body(body).send().await.map(|reply| reply.status()) {
                Ok(status) if status.is_success() => return Ok(()),
                Ok(status) => {
                    (format!("it answers {status}"), matches!(status.as_u16(), 408 | 429 | 500..))
                }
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
fn slack(messages: &[Message]) -> Value {
    let lines: Vec<_> = messages.iter().map(|message| &*message.line).collect();
    let mut text = format!("crawlsight\n{}", lines[..lines.len().min(MAX_LINES)].join("\n"));
    if lines.len() > MAX_LINES {
        text += &format!("\nand {} more, listed at /api/v1/incidents", lines.len() - MAX_LINES);
    }
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    json!({"text": text, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false})
}

/// The rest of a webhook's URL is often its secret.
fn host_of(webhook: &Webhook) -> &str {
    webhook.url.host_str().unwrap_or_default()
}
