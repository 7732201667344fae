//! A connection that a Pingora session and the gateway hold together. The session reads and writes
//! HTTP on it, and the gateway decides when bytes leave, so that a head and its body leave in one
//! system call and yet no byte waits for a later one.

use std::fmt;
use std::future::poll_fn;
use std::io::{self, IoSlice};
use std::mem::MaybeUninit;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker, ready};
use std::time::Duration;

use async_trait::async_trait;
use bytes::{Buf, BytesMut};
use parking_lot::Mutex;
use pingora::protocols::raw_connect::ProxyDigest;
use pingora::protocols::{
    GetProxyDigest, GetSocketDigest, GetTimingDigest, Peek, Shutdown, SocketDigest, Ssl, Stream,
    TimingDigest, UniqueID, UniqueIDType,
};
use pingora::tls::ServerTlsStream;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::socket;

/// Up to here, copying costs less than a system call.
const GATHER: usize = 16 * 1024;
const FIRST_GATHER: usize = 5 * 1024;
const READ_AHEAD: usize = 8 * 1024;
/// The silence after which a client that has its reply is taken to have stopped sending.
pub const LINGER: Duration = Duration::from_secs(5);

pub trait Transport: AsyncRead + AsyncWrite + Unpin + Send {
    fn socket(&self) -> Option<&TcpStream> {
        None
    }

    /// Whether a close without TLS's farewell is an ordinary end of input.
    fn may_end_abruptly(&self) -> bool {
        false
    }
}

/// To an origin. Many close so, and a body with a length or chunks still shows a cut.
impl Transport for Stream {
    fn may_end_abruptly(&self) -> bool {
        true
    }
}

impl Transport for TcpStream {
    fn socket(&self) -> Option<&TcpStream> {
        Some(self)
    }
}

impl Transport for ServerTlsStream<TcpStream> {
    fn socket(&self) -> Option<&TcpStream> {
        Some(self.get_ref().0)
    }
}

/// When written bytes leave, short of [`BufferedConn::send`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// Never, so a write never waits. The writer must bound what it writes between sends.
    Held,
    /// When enough have gathered.
    Gathered,
    /// When enough have gathered, or the session flushes.
    Flushed,
}

#[derive(Clone)]
pub struct BufferedConn(Arc<Mutex<Ends>>);

struct Ends {
    transport: Box<dyn Transport>,
    pace: Pace,
    /// Both are freed when empty, so that an idle connection holds no buffer.
    unread: BytesMut,
    unsent: BytesMut,
}

impl BufferedConn {
    pub fn new(transport: impl Transport + 'static, pace: Pace) -> Self {
        let (unread, unsent) = (BytesMut::new(), BytesMut::new());
        Self(Arc::new(Mutex::new(Ends { transport: Box::new(transport), pace, unread, unsent })))
    }

    pub fn for_session(&self) -> Stream {
        Box::new(self.clone())
    }

    pub fn set_pace(&self, pace: Pace) {
        self.0.lock().pace = pace;
    }

    /// What has been read ahead of the session.
    pub fn unread<T>(&self, look: impl FnOnce(&mut BytesMut) -> T) -> T {
        look(&mut self.0.lock().unread)
    }

    /// Adds to what is unread. Gives how much, which is 0 at the end of input.
    pub async fn read_ahead(&self) -> io::Result<usize> {
        poll_fn(|context| self.0.lock().poll_read_ahead(context)).await
    }

    /// Ends with the peer's input, unless much of that is unread.
    pub async fn input_ended(&self) -> io::Result<()> {
        while self.unread(|unread| unread.len()) < READ_AHEAD {
            if self.read_ahead().await? == 0 {
                return Ok(());
            }
        }
        std::future::pending().await
    }

    /// Whether the peer has neither closed nor spoken, as far as is known without waiting.
    pub fn is_quiet(&self) -> bool {
        self.0.lock().poll_read_ahead(&mut Context::from_waker(Waker::noop())).is_pending()
    }

    /// Sends all that has been written. May be cancelled and begun again.
    pub async fn send(&self) -> io::Result<()> {
        poll_fn(|context| self.0.lock().poll_send(context)).await
    }

    /// Whether a close now would lose nothing in either direction.
    pub fn is_drained(&self) -> bool {
        self.0.lock().transport.socket().is_none_or(socket::is_drained)
    }

    /// Sends what is left, and discards input until the peer closes too or falls silent. Closing a
    /// socket with unread input resets it, which can destroy a reply on its way.
    pub async fn close(&self, limit: Duration) {
        let closing = async {
            AsyncWriteExt::shutdown(&mut self.clone()).await?;
            while timeout(LINGER, self.read_ahead()).await?? > 0 {
                self.unread(BytesMut::clear);
            }
            io::Result::Ok(())
        };
        timeout(limit, closing).await.ok();
    }

    /// Makes the close an error to the peer, and frees what the kernel holds for it.
    pub fn reset_on_drop(&self) {
        if let Some(socket) = self.0.lock().transport.socket() {
            socket.set_zero_linger().ok();
        }
    }
}

impl Ends {
    fn poll_read_ahead(&mut self, context: &mut Context<'_>) -> Poll<io::Result<usize>> {
        let mut space = [MaybeUninit::uninit(); READ_AHEAD];
        let mut read = ReadBuf::uninit(&mut space);
        ready!(Pin::new(&mut self.transport).poll_read(context, &mut read))?;
        self.unread.extend_from_slice(read.filled());
        Poll::Ready(Ok(read.filled().len()))
    }

    /// Sends all that is unsent, and gives how much of `more` went with it.
    fn poll_send_with(
        &mut self,
        context: &mut Context<'_>,
        more: &[u8],
    ) -> Poll<io::Result<usize>> {
        while !self.unsent.is_empty() {
            let transport = Pin::new(&mut self.transport);
            let sent = ready!(if more.is_empty() {
                transport.poll_write(context, &self.unsent)
            } else {
                transport.poll_write_vectored(context, &[&self.unsent[..], more].map(IoSlice::new))
            })?;
            if sent == 0 {
                return Poll::Ready(Err(io::ErrorKind::WriteZero.into()));
            }
            if let Some(of_more) = sent.checked_sub(self.unsent.len()) {
                self.unsent = BytesMut::new();
                return Poll::Ready(Ok(of_more));
            }
            self.unsent.advance(sent);
        }
        Poll::Ready(Ok(0))
    }

    fn poll_send(&mut self, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(self.poll_send_with(context, &[]))?;
        Pin::new(&mut self.transport).poll_flush(context)
    }
}

impl AsyncRead for BufferedConn {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        into: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let ends = &mut *self.0.lock();
        if ends.unread.is_empty() {
            let read = ready!(Pin::new(&mut ends.transport).poll_read(context, into));
            let has_ended =
                matches!(&read, Err(error) if error.kind() == io::ErrorKind::UnexpectedEof);
            return Poll::Ready(if has_ended && ends.transport.may_end_abruptly() {
                Ok(())
            } else {
                read
            });
        }
        into.put_slice(&ends.unread.split_to(into.remaining().min(ends.unread.len())));
        if ends.unread.is_empty() {
            ends.unread = BytesMut::new();
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for BufferedConn {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let ends = &mut *self.0.lock();
        if ends.pace == Pace::Held || ends.unsent.len() + bytes.len() <= GATHER {
            if ends.unsent.capacity() == 0 {
                ends.unsent = BytesMut::with_capacity(FIRST_GATHER.max(bytes.len()));
            }
            ends.unsent.extend_from_slice(bytes);
            return Poll::Ready(Ok(bytes.len()));
        }
        match ready!(ends.poll_send_with(context, bytes))? {
            0 => Pin::new(&mut ends.transport).poll_write(context, bytes),
            sent => Poll::Ready(Ok(sent)),
        }
    }

    fn poll_flush(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        let ends = &mut *self.0.lock();
        if ends.pace == Pace::Flushed { ends.poll_send(context) } else { Poll::Ready(Ok(())) }
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        let ends = &mut *self.0.lock();
        ready!(ends.poll_send_with(context, &[]))?;
        Pin::new(&mut ends.transport).poll_shutdown(context)
    }
}

// Pingora asks every stream for the rest, and the gateway reads none of it back.

#[async_trait]
impl Shutdown for BufferedConn {
    async fn shutdown(&mut self) {
        AsyncWriteExt::shutdown(self).await.ok();
    }
}

impl fmt::Debug for BufferedConn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Wire")
    }
}

impl UniqueID for BufferedConn {
    fn id(&self) -> UniqueIDType {
        0
    }
}

impl GetTimingDigest for BufferedConn {
    fn get_timing_digest(&self) -> Vec<Option<TimingDigest>> {
        Vec::new()
    }
}

impl GetProxyDigest for BufferedConn {
    fn get_proxy_digest(&self) -> Option<Arc<ProxyDigest>> {
        None
    }
}

impl GetSocketDigest for BufferedConn {
    fn get_socket_digest(&self) -> Option<Arc<SocketDigest>> {
        None
    }
}

impl Ssl for BufferedConn {}
impl Peek for BufferedConn {}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{Rng, SeedableRng};
    use tokio::io::{AsyncReadExt, DuplexStream};

    use super::*;

    impl Transport for DuplexStream {}

    #[tokio::test]
    async fn bytes_arrive_in_order_whatever_the_writes_and_the_room() {
        let mut random = StdRng::seed_from_u64(1);
        for pace in [Pace::Held, Pace::Gathered, Pace::Flushed] {
            for room in [7, 1000, GATHER, 100_000] {
                let (near, mut far) = tokio::io::duplex(room);
                let mut written = vec![0; 150_000];
                random.fill(&mut written[..]);
                let (mut wire, mut rest, mut read) =
                    (BufferedConn::new(near, pace), &written[..], vec![]);
                let writing = async {
                    while !rest.is_empty() {
                        let most = 1 << random.random_range(0..16);
                        let size = random.random_range(1..=most).min(rest.len());
                        wire.write_all(rest.split_off(..size).unwrap()).await.unwrap();
                        if random.random_ratio(1, 8) {
                            wire.send().await.unwrap();
                        }
                    }
                    AsyncWriteExt::shutdown(&mut wire).await.unwrap();
                };
                tokio::join!(writing, far.read_to_end(&mut read)).1.unwrap();
                assert!(read == written);
            }
        }
    }
}
