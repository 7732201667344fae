//! An operator's side of verification, on loopback: its feed, its DNS and its signing key.

use std::net::{IpAddr, SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use hickory_resolver::proto::op::{Message, ResponseCode};
use hickory_resolver::proto::rr::rdata::PTR;
use hickory_resolver::proto::rr::{Name, RData, Record};
use http::{HeaderMap, StatusCode};
use parking_lot::Mutex;
use ring::digest::{SHA256, digest};
use ring::signature::{Ed25519KeyPair, KeyPair};

pub fn feed_of(range: &str) -> String {
    format!(
        r#"{{"creationTime": "2026-01-01T00:00:00", "prefixes": [{{"ipv4Prefix": "{range}"}}]}}"#
    )
}

/// Gives one reply at every path.
pub struct Publisher {
    pub url: String,
    state: Arc<Mutex<Published>>,
    server: tokio::task::AbortHandle,
}

#[derive(Default)]
struct Published {
    reply: (StatusCode, String),
    /// The path and User-Agent of each request.
    requests: Vec<(String, String)>,
}

impl Publisher {
    pub async fn start(body: &str) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        let url = format!("http://{}", listener.local_addr().expect("it is bound"));
        let reply = (StatusCode::OK, body.to_owned());
        let state = Arc::new(Mutex::new(Published { reply, requests: Vec::new() }));
        let shared = Arc::clone(&state);
        let answer = async move |uri: http::Uri, headers: HeaderMap| {
            let agent = headers.get("user-agent").and_then(|value| value.to_str().ok());
            let mut state = shared.lock();
            state.requests.push((uri.path().into(), agent.unwrap_or_default().into()));
            state.reply.clone()
        };
        let server = axum::serve(listener, axum::Router::new().fallback(answer));
        Self { url, state, server: tokio::spawn(server.into_future()).abort_handle() }
    }

    pub fn publish(&self, status: u16, body: &str) {
        self.state.lock().reply = (StatusCode::from_u16(status).expect("a status"), body.into());
    }

    pub fn requests(&self) -> Vec<(String, String)> {
        self.state.lock().requests.clone()
    }
}

impl Drop for Publisher {
    fn drop(&mut self) {
        self.server.abort();
    }
}

/// A DNS server. A name that it was told nothing about does not exist.
pub struct Resolver {
    pub address: SocketAddr,
    zone: Arc<Mutex<Zone>>,
}

#[derive(Default)]
struct Zone {
    records: Vec<Record>,
    /// With no code, a query for the name goes unanswered.
    faults: Vec<(Name, Option<ResponseCode>)>,
    asked: Vec<String>,
}

impl Resolver {
    pub fn start() -> Self {
        let socket = UdpSocket::bind("127.0.0.1:0").expect("a free port");
        socket.set_read_timeout(Some(Duration::from_millis(200))).expect("a timeout");
        let resolver = Self { address: socket.local_addr().expect("bound"), zone: Arc::default() };
        let zone = Arc::downgrade(&resolver.zone);
        std::thread::spawn(move || {
            let mut packet = [0; 1500];
            while let Some(zone) = zone.upgrade() {
                if let Ok((length, client)) = socket.recv_from(&mut packet)
                    && let Some(reply) = zone.lock().answer(&packet[..length])
                {
                    let _ = socket.send_to(&reply, client);
                }
            }
        });
        resolver
    }

    /// Points `address` at `name`, and `name` at `leads_to`.
    pub fn name(&self, address: &str, name: &str, leads_to: &str) {
        let name = Name::from_ascii(format!("{name}.")).expect("a name");
        let forward = RData::from(leads_to.parse::<IpAddr>().expect("an address"));
        self.zone.lock().records.extend([
            Record::from_rdata(name_of(address), 60, RData::PTR(PTR(name.clone()))),
            Record::from_rdata(name, 60, forward),
        ]);
    }

    pub fn ignore(&self, address_or_name: &str) {
        self.zone.lock().faults.push((name_of(address_or_name), None));
    }

    pub fn fail(&self, address_or_name: &str) {
        self.zone.lock().faults.push((name_of(address_or_name), Some(ResponseCode::ServFail)));
    }

    pub fn asked(&self) -> Vec<String> {
        self.zone.lock().asked.clone()
    }
}

fn name_of(text: &str) -> Name {
    let as_name = |_| Name::from_ascii(format!("{text}.")).expect("a name");
    text.parse::<IpAddr>().map_or_else(as_name, Name::from)
}

impl Zone {
    fn answer(&mut self, packet: &[u8]) -> Option<Vec<u8>> {
        let mut message = Message::from_vec(packet).ok()?.into_response();
        let query = message.queries.first()?.clone();
        self.asked.push(query.name().to_string());
        let named = || self.records.iter().filter(|record| record.name == *query.name());
        message.metadata.recursion_available = true;
        match self.faults.iter().find(|(name, _)| name == query.name()) {
            Some((_, code)) => message.metadata.response_code = (*code)?,
            None if named().next().is_none() => {
                message.metadata.response_code = ResponseCode::NXDomain;
            }
            None => message
                .answers
                .extend(named().filter(|one| one.record_type() == query.query_type()).cloned()),
        }
        message.to_vec().ok()
    }
}

pub struct SigningKey(Ed25519KeyPair);

impl SigningKey {
    pub fn new(seed: u8) -> Self {
        Self(Ed25519KeyPair::from_seed_unchecked(&[seed; 32]).expect("any seed makes a key"))
    }

    pub fn jwk(&self) -> String {
        let x = URL_SAFE_NO_PAD.encode(self.0.public_key());
        format!(r#"{{"crv":"Ed25519","kty":"OKP","x":"{x}"}}"#)
    }

    pub fn directory(&self) -> String {
        format!(r#"{{"keys": [{}]}}"#, self.jwk())
    }

    /// The Signature-Input and Signature headers over components and their values.
    pub fn sign(&self, covered: &[(&str, &str)], parameters: &str) -> [(&'static str, String); 2] {
        let id = URL_SAFE_NO_PAD.encode(digest(&SHA256, self.jwk().as_bytes()));
        let names: Vec<_> = covered.iter().map(|(name, _)| *name).collect();
        let input = format!(r#"({});keyid="{id}"{parameters};tag="web-bot-auth""#, names.join(" "));
        let lines: String =
            covered.iter().map(|(name, value)| format!("{name}: {value}\n")).collect();
        let signature = self.0.sign(format!("{lines}\"@signature-params\": {input}").as_bytes());
        [
            ("signature-input", format!("sig={input}")),
            ("signature", format!("sig=:{}:", STANDARD.encode(signature))),
        ]
    }

    /// The three headers of an ordinary signed request.
    pub fn headers(
        &self,
        signer: &str,
        host: &str,
        parameters: &str,
    ) -> Vec<(&'static str, String)> {
        let agent = format!("\"{signer}\"");
        let covered = [("\"@authority\"", host), ("\"signature-agent\"", &agent)];
        let mut headers = Vec::from(self.sign(&covered, parameters));
        headers.push(("signature-agent", agent));
        headers
    }
}

/// The `created` and `expires` parameters, in seconds from now.
pub fn valid(from: i64, to: i64) -> String {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).expect("after 1970").as_secs() as i64;
    format!(";created={};expires={}", now + from, now + to)
}
