//! The routes of the listener for pushed logs.

use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use axum::Router;
use axum::body::{Body, HttpBody};
use axum::extract::{Path, Request, State};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use http::header::{ALLOW, CONTENT_ENCODING, RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use ring::digest::{SHA256, digest};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout_at};

use super::Receiver;
use super::batch::Batch;
use super::envelope::{Envelope, Taken};
use super::inbox::Inbox;
use super::refusal::Refusal;
use super::token::Signature;

const CODINGS: [&str; 4] = ["identity", "gzip", "x-gzip", "zstd"];
/// Some senders never try again, so a batch waits this long for each step before it gets a 503.
const PATIENCE: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(20);
/// Of a batch that has only a signature to show, since anyone can send one.
const MAX_SIGNED_BYTES: usize = 8 << 20;
const CROWDED: Refusal = Refusal::Busy("too many others are waiting");

/// What outlasts a reload.
struct Listener {
    current: Arc<ArcSwap<Receiver>>,
    /// One batch is read at a time, so that no flood takes more than a core.
    reading: Arc<Semaphore>,
    /// Strangers can offer signatures, so those are checked in a turn of their own.
    checking: Arc<Semaphore>,
}

type Shared = State<Arc<Listener>>;

pub fn router(current: Arc<ArcSwap<Receiver>>) -> Router {
    let [reading, checking] = [1, 1].map(|turns| Arc::new(Semaphore::new(turns)));
    Router::new()
        .route("/ingest/{site}", any(to_site))
        .route("/ingest/{site}/", any(to_site))
        .route("/ingest/{site}/v1/logs", any(to_site))
        .route("/v1/logs", any(to_owner_of_token))
        .route("/.well-known/fastly/logging/challenge", any(fastly_challenge))
        .route("/healthz", any(async || "ok\n"))
        .fallback(async || reply(&Envelope::None, &Err(Refusal::NoSite)))
        .with_state(Arc::new(Listener { current, reading, checking }))
}

async fn to_site(State(listener): Shared, Path(site): Path<String>, request: Request) -> Response {
    let inbox = listener.current.load().inbox(&site);
    listener.answer(inbox.ok_or(Refusal::NoSite), request).await
}

/// The path that OTLP clients use when they are given only a host.
async fn to_owner_of_token(State(listener): Shared, request: Request) -> Response {
    let receiver = listener.current.load_full();
    let owners: Vec<_> =
        receiver.inboxes.iter().filter(|it| it.token.is_in(request.headers())).collect();
    let inbox = match owners[..] {
        [only] => Ok(only.clone()),
        [] => Err(Refusal::Unauthorized),
        _ => Err(Refusal::NoSite),
    };
    listener.answer(inbox, request).await
}

/// Fastly sends to a host only if this names the service, by its hash, or has a star.
async fn fastly_challenge(State(listener): Shared) -> String {
    let receiver = listener.current.load();
    let ids = receiver.inboxes.iter().flat_map(|inbox| &inbox.settings.fastly_services);
    let hash = |id: &String| {
        digest(&SHA256, id.as_bytes())
            .as_ref()
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect::<String>()
    };
    let lines: String = ids.map(|id| hash(id) + "\n").collect();
    if lines.is_empty() { "*\n".into() } else { lines }
}

impl Listener {
    async fn answer(&self, inbox: Result<Arc<Inbox>, Refusal>, request: Request) -> Response {
        let (head, body) = request.into_parts();
        let envelope = Envelope::of(&head);
        let inbox = match inbox {
            Ok(inbox) => inbox,
            Err(refusal) => return reply(&envelope, &Err(refusal)),
        };
        let ended = match head.method {
            Method::POST | Method::PUT => {
                let ended = self.take(&inbox, &head.headers, &envelope, body).await;
                inbox.note(&ended, inbox.token.is_in(&head.headers));
                ended
            }
            // A sender's health check.
            Method::GET | Method::HEAD if body.is_end_stream() => Ok(Taken::default()),
            _ => {
                return (
                    StatusCode::METHOD_NOT_ALLOWED,
                    [(ALLOW, "POST, PUT")],
                    "POST the batch\n",
                )
                    .into_response();
            }
        };
        let mut response = reply(&envelope, &ended);
        if let Some(Ok(code)) = inbox.settings.vercel_verify.as_deref().map(HeaderValue::from_str) {
            response.headers_mut().insert("x-vercel-verify", code);
        }
        response
    }

    async fn take(
        &self,
        inbox: &Arc<Inbox>,
        headers: &HeaderMap,
        envelope: &Envelope,
        body: Body,
    ) -> Result<Taken, Refusal> {
        let signature = match inbox.token.is_in(headers) {
            true => None,
            false => Some(Signature::in_headers(headers).ok_or(Refusal::Unauthorized)?),
        };
        let is_known = |coding: &HeaderValue| {
            CODINGS.iter().any(|it| coding.as_bytes().eq_ignore_ascii_case(it.as_bytes()))
        };
        let coding = headers
            .get(CONTENT_ENCODING)
            .is_none_or(is_known)
            .then_some(())
            .ok_or(Refusal::UnknownCoding);
        let settings = self.current.load().settings.clone();
        let most = if signature.is_some() { MAX_SIGNED_BYTES } else { usize::MAX };
        let receive = Batch::receive(
            body,
            inbox.settings.max_batch.min(most),
            &settings.data_dir,
            settings.timeouts.client,
        );
        let Some(signature) = signature else {
            coding?;
            let _place = turn_at(&inbox.uploads).await?;
            return self.read(&inbox.input.site, receive.await?, envelope).await;
        };
        let prove = async {
            let (mut batch, signer) = (receive.await?, inbox.clone());
            let check = move || batch.is_signed_with(&signer.token, signature).then_some(batch);
            in_turn(&self.checking, check).await?.ok_or(Refusal::Unauthorized)
        };
        let batch = inbox.signed_uploads.run(prove).await.ok_or(CROWDED)??;
        coding?;
        self.read(&inbox.input.site, batch, envelope).await
    }

    /// Under the settings in force, which may have changed during the upload.
    async fn read(
        &self,
        site: &str,
        mut batch: Batch,
        envelope: &Envelope,
    ) -> Result<Taken, Refusal> {
        let deadline = Instant::now() + PATIENCE;
        while Instant::now() < deadline {
            let inbox = self.current.load().inbox(site).ok_or(Refusal::NoSite)?;
            if inbox.is_open() {
                let envelope = envelope.clone();
                match in_turn(&self.reading, move || (inbox.take(&mut batch, &envelope), batch))
                    .await?
                {
                    (Some(ended), _) => return ended,
                    (None, unread) => batch = unread,
                }
            }
            if self.current.load().is_retired() {
                break;
            }
            tokio::time::sleep(POLL).await;
        }
        Err(Refusal::Busy("crawlsight is starting or stopping"))
    }
}

async fn turn_at(places: &Arc<Semaphore>) -> Result<OwnedSemaphorePermit, Refusal> {
    let waited = timeout_at(Instant::now() + PATIENCE, places.clone().acquire_owned()).await;
    waited.ok().and_then(Result::ok).ok_or(CROWDED)
}

/// The work goes on to its end, and keeps its turn, even if the sender leaves.
async fn in_turn<T: Send + 'static>(
    turns: &Arc<Semaphore>,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Refusal> {
    let turn = turn_at(turns).await?;
    let done = tokio::task::spawn_blocking(move || (work(), drop(turn)).0);
    done.await.map_err(|_| Refusal::Busy("reading it failed, which is a bug in crawlsight"))
}

fn reply(envelope: &Envelope, ended: &Result<Taken, Refusal>) -> Response {
    let mut response = envelope.reply(ended);
    if let Err(refusal) = ended {
        *response.status_mut() = refusal.status();
        let header = match refusal {
            Refusal::Busy(_) => Some((RETRY_AFTER, "5")),
            Refusal::Unauthorized => Some((WWW_AUTHENTICATE, "Bearer")),
            _ => None,
        };
        response
            .headers_mut()
            .extend(header.map(|(name, value)| (name, HeaderValue::from_static(value))));
    }
    response
}
