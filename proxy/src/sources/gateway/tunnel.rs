//! A WebSocket after its handshake: bytes both ways, until a side closes or both fall silent.

use std::io;
use std::pin::pin;
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::sync::Notify;

use super::wire::BufferedConn;

/// For the origin to end too, once the client has.
const LAST_WORDS: Duration = Duration::from_secs(5);

pub async fn join(client: &BufferedConn, origin: &BufferedConn, silence: Duration) {
    let moved = Notify::new();
    let mut to_downstream = pin!(carry(origin, client, &moved));
    let both_silent =
        async { while tokio::time::timeout(silence, moved.notified()).await.is_ok() {} };
    tokio::select! {
        to_upstream = carry(client, origin, &moved) => if to_upstream.is_ok() {
            tokio::time::timeout(LAST_WORDS, to_downstream).await.ok();
        },
        _ = &mut to_downstream => {}
        () = both_silent => {}
    }
}

async fn carry(from: &BufferedConn, to: &BufferedConn, moved: &Notify) -> io::Result<()> {
    let mut writer = to.clone();
    loop {
        writer.write_all(&from.unread(std::mem::take)).await?;
        to.send().await?;
        moved.notify_one();
        if from.read_ahead().await? == 0 {
            return writer.shutdown().await;
        }
    }
}
