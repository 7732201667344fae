//! The uploads that have only a signature to show. Anyone can begin one and stall, so a new one
//! takes the place of the oldest.

use std::collections::VecDeque;

use parking_lot::Mutex;
use tokio::sync::oneshot;

const MAX_UPLOADS: usize = 8;

#[derive(Default)]
pub struct UnprovedUploads(Mutex<VecDeque<oneshot::Sender<()>>>);

impl UnprovedUploads {
    /// None if it has had to make way.
    pub async fn run<T>(&self, upload: impl Future<Output = T>) -> Option<T> {
        let (place, lost) = oneshot::channel();
        {
            let mut places = self.0.lock();
            places.retain(|place| !place.is_closed());
            places.push_front(place);
            places.truncate(MAX_UPLOADS);
        }
        tokio::select! {
            biased;
            ended = upload => Some(ended),
            _ = lost => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;
    use futures::future::{pending, ready};

    use super::*;

    #[test]
    fn stalled_uploads_make_way_for_a_new_one() {
        let uploads = UnprovedUploads::default();
        let mut stalled: Vec<_> =
            (0..MAX_UPLOADS).map(|_| uploads.run(pending::<()>()).boxed()).collect();
        assert!(stalled.iter_mut().all(|upload| upload.now_or_never().is_none()));
        assert_eq!(uploads.run(ready(7)).now_or_never(), Some(Some(7)));
        let ended = Vec::from_iter(stalled.iter_mut().map(|upload| upload.now_or_never()));
        assert_eq!((ended[0], ended.iter().flatten().count()), (Some(None), 1));
    }
}
