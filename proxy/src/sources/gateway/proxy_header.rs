//! The PROXY protocol's header, in which a TCP balancer names the client ahead of all else.

use std::io::{self, ErrorKind};
use std::net::IpAddr;

use ppp::{v1, v2};
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;

const MAX_V1_BYTES: usize = 107;
/// With the length of the rest in its last two bytes.
const V2_FIXED_BYTES: usize = 16;
const V2_LOCAL: u8 = 0x20;
/// Enough to tell the two versions from each other, and from a request.
const TELLING_BYTES: usize = 5;

/// Reads the header and not a byte more. `None` for a connection of the balancer's own.
pub async fn read(stream: &mut TcpStream) -> io::Result<Option<IpAddr>> {
    let mut header = Vec::with_capacity(MAX_V1_BYTES);
    read_more(stream, &mut header, TELLING_BYTES).await?;
    if header == v1::PROTOCOL_PREFIX.as_bytes() {
        read_line(stream, &mut header).await?;
        return Ok(match v1::Header::try_from(&header[..]).map_err(malformed)?.addresses {
            v1::Addresses::Tcp4(pair) => Some(pair.source_address.into()),
            v1::Addresses::Tcp6(pair) => Some(pair.source_address.into()),
            v1::Addresses::Unknown => None,
        });
    }
    if v2::PROTOCOL_PREFIX.starts_with(&header) {
        read_more(stream, &mut header, V2_FIXED_BYTES - TELLING_BYTES).await?;
    }
    if let Some(&[_, _, high, low]) = header.strip_prefix(v2::PROTOCOL_PREFIX) {
        read_more(stream, &mut header, u16::from_be_bytes([high, low]).into()).await?;
    }
    // The rest of such a header is to be ignored, whatever family it names.
    if header.strip_prefix(v2::PROTOCOL_PREFIX).is_some_and(|rest| rest.first() == Some(&V2_LOCAL))
    {
        return Ok(None);
    }
    let header = v2::Header::try_from(&header[..]).map_err(malformed)?;
    Ok(match (header.command, header.addresses) {
        (v2::Command::Proxy, v2::Addresses::IPv4(pair)) => Some(pair.source_address.into()),
        (v2::Command::Proxy, v2::Addresses::IPv6(pair)) => Some(pair.source_address.into()),
        _ => None,
    })
}

async fn read_more(stream: &mut TcpStream, header: &mut Vec<u8>, count: usize) -> io::Result<()> {
    let start = header.len();
    header.resize(start + count, 0);
    stream.read_exact(&mut header[start..]).await.map(drop)
}

async fn read_line(stream: &mut TcpStream, header: &mut Vec<u8>) -> io::Result<()> {
    let mut ahead = [0; MAX_V1_BYTES];
    while header.len() < MAX_V1_BYTES && !header.ends_with(b"\n") {
        let count = stream.peek(&mut ahead[header.len()..]).await?;
        let line_end = memchr::memchr(b'\n', &ahead[header.len()..][..count]);
        // At the end of the stream, the read of one byte fails.
        read_more(stream, header, line_end.map_or(count.max(1), |at| at + 1)).await?;
    }
    Ok(())
}

fn malformed(_: impl std::error::Error) -> io::Error {
    ErrorKind::InvalidData.into()
}
