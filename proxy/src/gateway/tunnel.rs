//! A WebSocket after its handshake: bytes both ways, until a side closes or both fall silent.

use std::io;
use std::pin::pin;
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::sync::Notify;

use super::wire::Wire;

/// For the origin to end too, once the client has.
const LAST_WORDS: Duration = Duration::from_secs(5);

pub async fn join(client: &Wire, origin: &Wire, silence: Duration) {
    let moved = Notify::new();
    let mut homeward = pin!(carry(origin, client, &moved));
    let both_silent =
        async { while tokio::time::timeout(silence, moved.notified()).await.is_ok() {} };
    tokio::select! {
        onward = carry(client, origin, &moved) => if onward.is_ok() {
            tokio::time::timeout(LAST_WORDS, homeward).await.ok();
        },
        _ = &mut homeward => {}
        () = both_silent => {}
    }
}

async fn carry(from: &Wire, to: &Wire, moved: &Notify) -> io::Result<()> {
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
