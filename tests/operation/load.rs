//! FixedRate load from clients that never retry, so that every lost request shows.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use crate::harness::{GPTBOT, PERSON, Visitor, article, eventually, page};

const PAUSE: Duration = Duration::from_millis(10);

/// One HTTP/1.1 connection.
pub struct Connection(BufReader<TcpStream>);

pub struct Load {
    tally: Arc<Tally>,
    clients: Vec<JoinHandle<Result<(), String>>>,
}

#[derive(Default)]
struct Tally {
    is_over: AtomicBool,
    by_people: AtomicU32,
    by_agents: AtomicU32,
}

impl Connection {
    pub fn open(url: &str) -> std::io::Result<Self> {
        let stream = TcpStream::connect(url.trim_start_matches("http://"))?;
        stream.set_read_timeout(Some(Duration::from_secs(60)))?;
        Ok(Self(BufReader::new(stream)))
    }

    /// Fails unless the healthy page comes whole. Gives whether the connection may be used again.
    pub fn get(&mut self, who: Visitor, path: &str) -> std::io::Result<bool> {
        let Visitor { user_agent, address } = who;
        let request = format!(
            "GET {path} HTTP/1.1\r\nHost: localhost\r\nUser-Agent: {user_agent}\r\nX-Forwarded-For: {address}\r\n\r\n"
        );
        self.0.get_mut().write_all(request.as_bytes())?;
        let mut head = String::new();
        while self.0.read_line(&mut head)? > 2 {}
        if !head.starts_with("HTTP/1.1 200") {
            return Err(std::io::Error::other(format!("{path} got {head:?}")));
        }
        let expected = page("", &article("$49.00"));
        let mut body = vec![0; expected.len()];
        self.0.read_exact(&mut body)?;
        assert_eq!(body, expected.as_bytes());
        Ok(!head.to_ascii_lowercase().contains("connection: close"))
    }
}

impl Load {
    /// A person and an agent, each once with keep-alive and once without.
    pub fn on(url: &str) -> Self {
        let tally = Arc::new(Tally::default());
        let clients = [(false, false), (false, true), (true, false), (true, true)].map(|kind| {
            let (url, tally) = (url.to_owned(), tally.clone());
            std::thread::spawn(move || {
                let ended = visit(&url, kind, &tally).map_err(|error| format!("{kind:?}: {error}"));
                tally.is_over.store(true, Ordering::Relaxed);
                ended
            })
        });
        Self { tally, clients: clients.into() }
    }

    /// Waits for so many more answers to agents, or for a failure.
    pub async fn runs_for(&self, requests: u32) {
        let done = || self.tally.by_agents.load(Ordering::Relaxed);
        let enough = done() + requests;
        let is_over = || self.tally.is_over.load(Ordering::Relaxed);
        eventually("the load has run", async || done() >= enough || is_over()).await;
    }

    /// Asserts that no request failed. Gives how many there were: in all, and from agents.
    pub async fn end(mut self) -> (u32, u32) {
        self.runs_for(20).await;
        self.tally.is_over.store(true, Ordering::Relaxed);
        for client in std::mem::take(&mut self.clients) {
            tokio::task::spawn_blocking(|| client.join()).await.unwrap().unwrap().unwrap();
        }
        let agents = self.tally.by_agents.load(Ordering::Relaxed);
        (agents + self.tally.by_people.load(Ordering::Relaxed), agents)
    }
}

impl Drop for Load {
    fn drop(&mut self) {
        self.tally.is_over.store(true, Ordering::Relaxed);
    }
}

fn visit(url: &str, (is_agent, keeps_alive): (bool, bool), tally: &Tally) -> std::io::Result<()> {
    let (who, done) =
        if is_agent { (GPTBOT, &tally.by_agents) } else { (PERSON, &tally.by_people) };
    let mut kept = None;
    for nth in (0..30).cycle().take_while(|_| !tally.is_over.load(Ordering::Relaxed)) {
        let mut connection = kept.take().map_or_else(|| Connection::open(url), Ok)?;
        // With the connection open, which is when a stop could close it unannounced.
        std::thread::sleep(PAUSE);
        let is_open = connection.get(who, &format!("/p/{nth}"))?;
        kept = (is_open && keeps_alive).then_some(connection);
        done.fetch_add(1, Ordering::Relaxed);
    }
    Ok(())
}
