//! Reading a request's body within the body budget.
//!
//! No byte is buffered before memory has been reserved for it; until then it waits in the socket.
//! A body with a length reserves that length. One without reserves in steps, as it grows.

use std::time::Duration;

use axum::body::{Body, BodyDataStream, HttpBody};
use bytes::Bytes;
use futures_util::{FutureExt, StreamExt};
use tokio::time::{Instant, timeout, timeout_at};

use super::share::Share;
use crate::{
    base::{Code, Error, Result},
    node::{BodyBudget, Node, Pool, Reservation},
};

/// The limit on MCP and API requests.
pub const LARGEST_CALL: usize = 1 << 20;
/// A body up to this size is no larger than its connection's own buffer, so it needs no
/// reservation. A heartbeat therefore never waits behind an upload.
const LARGEST_UNRESERVED: usize = 8 << 10;
const TIME_TO_ARRIVE: Duration = Duration::from_secs(30);
/// A large delivery has this long for each further [`BodyBudget::SMALL`] bytes. It is shorter than
/// the wait for a reservation, so an upload that stalls is dropped before the next one is refused.
const TIME_TO_PROGRESS: Duration = Duration::from_secs(5);
const TIME_TO_DRAIN: Duration = Duration::from_secs(5);

/// A request's body, not yet read.
pub struct Upload {
    /// The length that the client announced.
    length: Option<usize>,
    has_arrived: bool,
    received: Vec<u8>,
    /// `None` once the end has been read.
    rest: Option<BodyDataStream>,
}

impl Upload {
    pub fn new(body: Body) -> Self {
        let length = body.size_hint().exact().map(|length| length as usize);
        let mut rest = body.into_data_stream();
        let mut received = Vec::new();
        if length.is_some_and(|length| length <= LARGEST_UNRESERVED)
            && let Some(Some(Ok(chunk))) = rest.next().now_or_never()
        {
            received.extend_from_slice(&chunk);
        }
        let has_arrived = length == Some(received.len());
        Self {
            length,
            has_arrived,
            received,
            rest: if has_arrived { None } else { Some(rest) },
        }
    }

    /// Whether the whole body came with the headers. If it did not, the client chooses when it
    /// ends, so a credential that was checked before must be checked again after [`Self::read`].
    pub fn has_arrived(&self) -> bool {
        self.has_arrived
    }

    /// Reads the whole body. It counts against `share` until the returned bytes are dropped.
    pub async fn read(mut self, node: Node, share: Share<'_>, limit: usize) -> Result<Bytes> {
        let steps = match self.length {
            Some(length) if length > limit => return Err(too_large(limit)),
            Some(length) => vec![length],
            None if matches!(share, Share::Deliveries(_)) => {
                vec![LARGEST_UNRESERVED, BodyBudget::SMALL.min(limit), limit]
            }
            None => vec![LARGEST_UNRESERVED.min(limit), limit],
        };
        let deadline = Instant::now() + TIME_TO_ARRIVE;
        let mut reservation = Reservation::default();
        for size in steps {
            if size > LARGEST_UNRESERVED {
                let pool = pool_for(node, share, size);
                reservation = pool.reserve(&share.name(), size).await?;
            }
            let reading = async {
                if matches!(share, Share::Deliveries(_)) && size > BodyBudget::SMALL {
                    self.receive_steadily(size).await
                } else {
                    self.receive_past(size).await
                }
            };
            timeout_at(deadline, reading).await.map_err(|_| {
                Code::Timeout.because("the body took over 30 s to arrive; send it again")
            })??;
            if self.received.len() <= size {
                return Ok(reservation.hold(std::mem::take(&mut self.received)));
            }
        }
        Err(too_large(limit))
    }

    /// Like [`Self::receive_past`], but gives up on a client that is too slow.
    async fn receive_steadily(&mut self, size: usize) -> Result<()> {
        while self.rest.is_some() && self.received.len() <= size {
            let goal = size.min(self.received.len() + BodyBudget::SMALL);
            let progress = timeout(TIME_TO_PROGRESS, self.receive_past(goal)).await;
            progress.map_err(|_| {
                Code::Timeout.because("the body came at under 256 KiB in 5 s; send it again")
            })??;
        }
        Ok(())
    }

    /// Receives until the body ends, or until more than `size` bytes of it have come.
    async fn receive_past(&mut self, size: usize) -> Result<()> {
        if let Some(length) = self.length {
            let missing = length.saturating_sub(self.received.len());
            self.received.reserve_exact(missing);
        }
        while self.received.len() <= size
            && let Some(rest) = &mut self.rest
        {
            match rest.next().await {
                Some(Ok(chunk)) => self.received.extend_from_slice(&chunk),
                Some(Err(_)) => return Err(cut_short()),
                None => self.rest = None,
            }
        }
        Ok(())
    }

    /// TRANSITIONAL: use `read`, which counts the bytes.
    pub async fn whole(mut self, limit: usize) -> Result<Bytes> {
        if self.length.is_some_and(|length| length > limit) {
            return Err(too_large(limit));
        }
        timeout(TIME_TO_ARRIVE, self.receive_past(limit))
            .await
            .map_err(|_| Code::Timeout.because("the body took over 30 s to arrive"))??;
        if self.received.len() > limit {
            return Err(too_large(limit));
        }
        Ok(std::mem::take(&mut self.received).into())
    }
}

/// An unread body is drained for a moment. Closing a socket that has unread bytes resets the
/// connection, and the client would not see why it was refused.
impl Drop for Upload {
    fn drop(&mut self) {
        if let Some(mut rest) = self.rest.take() {
            let drain = async move { while let Some(Ok(_)) = rest.next().await {} };
            tokio::spawn(timeout(TIME_TO_DRAIN, drain));
        }
    }
}

fn pool_for(node: Node, share: Share, size: usize) -> &'static Pool {
    let budget = &node.body_budget;
    match share {
        Share::Deliveries(_) if size <= BodyBudget::SMALL => &budget.small_deliveries,
        Share::Deliveries(_) => &budget.large_deliveries,
        Share::Calls(_) | Share::Owner(_) => &budget.calls,
        Share::Anonymous(_) => &budget.anonymous,
    }
}

fn cut_short() -> Error {
    Error::invalid("the body was cut short; send it again")
}

pub fn too_large(limit: usize) -> Error {
    let size = if limit >= 1 << 20 {
        format!("{} MiB", limit >> 20)
    } else {
        format!("{} KiB", limit >> 10)
    };
    Code::TooLarge.because(format!("the body is over {size}; send less"))
}
