//! Texts on their way in and replies on their way out, whose memory a slow client holds.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use tokio::sync::Semaphore;

use super::crew::{Share, share_of};
use super::limits::{
    ALL_LARGE_REPLIES_BYTES, ALL_TEXTS_BYTES, CLIENT_TIMEOUT, MAX_TEXT_BYTES, SMALL_REPLY_BYTES,
};
use super::reply::{Refusal, Reply};

/// Bytes that count against a limit for as long as they live.
pub struct Counted {
    bytes: Bytes,
    _share: Share,
}

impl AsRef<[u8]> for Counted {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

pub struct Transfers {
    texts: Arc<Semaphore>,
    replies: Arc<Semaphore>,
}

impl Transfers {
    pub fn new() -> Self {
        Self {
            texts: Arc::new(Semaphore::new(ALL_TEXTS_BYTES)),
            replies: Arc::new(Semaphore::new(ALL_LARGE_REPLIES_BYTES)),
        }
    }

    /// Leaves `body` with the kernel until there is room for it.
    pub async fn receive(&self, body: Body) -> Result<Counted, Refusal> {
        let stated = body.size_hint().upper().unwrap_or(u64::MAX);
        let room = stated.min(MAX_TEXT_BYTES as u64) as usize;
        let _share = share_of(&self.texts, room, CLIENT_TIMEOUT).await?;
        let bytes = tokio::time::timeout(CLIENT_TIMEOUT, copy(body, room)).await;
        let bytes = bytes.map_err(|_| Refusal::SlowClient)??.into();
        Ok(Counted { bytes, _share })
    }

    /// `reply`, if there is room to hold it until the client has read it.
    pub async fn send(&self, mut reply: Reply) -> Result<Reply, Refusal> {
        if reply.body.len() > SMALL_REPLY_BYTES {
            let _share = share_of(&self.replies, reply.body.len(), Duration::ZERO).await?;
            let bytes = reply.body;
            reply.body = Bytes::from_owner(Counted { bytes, _share });
        }
        Ok(reply)
    }
}

/// Collecting the frames would cost far more than their bytes where each has only a few.
async fn copy(mut body: Body, room: usize) -> Result<Vec<u8>, Refusal> {
    let mut bytes = Vec::with_capacity(room);
    while let Some(frame) = poll_fn(|context| Pin::new(&mut body).poll_frame(context)).await {
        let data = frame
            .map_err(Refusal::bad_request)?
            .into_data()
            .unwrap_or_default();
        if bytes.len() + data.len() > room {
            return Err(Refusal::TextTooLong);
        }
        bytes.extend_from_slice(&data);
    }
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_replies_take_room_until_they_are_dropped_and_small_ones_take_none() {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .build()
            .unwrap();
        let transfers = Transfers::new();
        let send = |len| runtime.block_on(transfers.send(Reply::new("text/plain", vec![0; len])));
        let unread = send(ALL_LARGE_REPLIES_BYTES).unwrap();
        assert!(matches!(send(SMALL_REPLY_BYTES + 1), Err(Refusal::Busy)));
        assert!(send(SMALL_REPLY_BYTES).is_ok());
        drop(unread);
        assert!(send(SMALL_REPLY_BYTES + 1).is_ok());
    }
}
