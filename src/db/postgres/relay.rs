//! Carries signals between nodes over LISTEN and NOTIFY.
//!
//! NOTIFY takes a database-wide lock at commit, so signals go out after their transaction, several
//! to a message.

use std::{collections::HashSet, sync::Arc, time::Duration};

use deadpool_postgres::Pool;
use futures_util::{StreamExt, stream::poll_fn};
use tokio::{
    sync::{Notify, mpsc},
    time::{sleep, timeout},
};
use tokio_postgres::{AsyncMessage, Client};

use super::{
    connect::{Connector, DEADLINE},
    errors::{BoxError, describe, failure},
};
use crate::{
    base::{Error, Result, json, random_hex},
    db::{
        outage::unavailable,
        signal::{OnSignal, Signal},
    },
};

const LISTEN: &str = "LISTEN switchboard";
/// Keeps a message under PostgreSQL's 8,000 bytes.
const SIGNALS_PER_MESSAGE: usize = 150;
/// How long signals gather before the next message, unless there are enough for one already.
const GATHER: Duration = Duration::from_millis(10);
const RECONNECT_PAUSE: Duration = Duration::from_millis(500);
const QUEUED_SIGNALS: usize = 8192;

/// Checks that a notification from `other` reaches a new connection.
///
/// A pooler in transaction mode fails this check, and nothing else reveals one until it is under
/// load. So this runs before any statement is prepared.
pub async fn require_listen(connector: &Connector, other: &Client) -> Result<()> {
    let (client, mut connection) = connector.dial_or_explain().await?;
    let channel = format!("switchboard_{}", random_hex::<8>());
    let receive = async {
        let mut messages = poll_fn(|cx| connection.poll_message(cx));
        while let Some(message) = messages.next().await {
            if let AsyncMessage::Notification(_) = message.map_err(failure)? {
                return Ok(());
            }
        }
        Err(unavailable("the connection closed"))
    };
    let notify = async {
        client
            .batch_execute(&format!("LISTEN {channel}"))
            .await
            .map_err(failure)?;
        other
            .batch_execute(&format!("NOTIFY {channel}"))
            .await
            .map_err(failure)?;
        sleep(DEADLINE).await;
        Err(Error::invalid(
            "LISTEN hears nothing through this database URL, as behind a pooler such as PgBouncer in transaction mode. \
             Nodes need it to wake each other, and they keep prepared statements; \
             connect to PostgreSQL directly, or set pool_mode = session",
        ))
    };
    tokio::select! { biased; heard = receive => heard, unheard = notify => unheard }
}

pub struct Relay {
    /// Notified when the database has stopped answering the relay's own connection.
    pub connection_lost: Arc<Notify>,
    outgoing: mpsc::Sender<Signal>,
    on_signal: OnSignal,
}

impl Relay {
    pub fn start(connector: Connector, pool: Pool, on_signal: OnSignal) -> Self {
        let (outgoing, queue) = mpsc::channel(QUEUED_SIGNALS);
        let connection_lost = Arc::new(Notify::new());
        let lost = connection_lost.clone();
        let mut connection = SignalConnection {
            node: random_hex::<8>(),
            on_signal: on_signal.clone(),
            queue,
            unsent: Vec::new(),
        };
        tokio::spawn(async move {
            while let Err(e) = connection.serve(&connector).await {
                tracing::warn!("not hearing other nodes: {}", describe(&*e));
                // After a failover the idle connections are as dead as this one, and each would cost a request.
                pool.retain(|_, _| false);
                lost.notify_waiters();
                sleep(RECONNECT_PAUSE).await;
            }
        });
        Self {
            outgoing,
            on_signal,
            connection_lost,
        }
    }

    pub fn send(&self, signal: &Signal) {
        (self.on_signal)(signal);
        let _ = self.outgoing.try_send(signal.clone());
    }
}

/// Carries signals both ways on a connection of its own, so that they never wait for the pool.
struct SignalConnection {
    node: String,
    on_signal: OnSignal,
    queue: mpsc::Receiver<Signal>,
    /// Kept until they have gone, over this connection or the next.
    unsent: Vec<Signal>,
}

impl SignalConnection {
    /// Ends when the connection is lost, or the relay is dropped.
    async fn serve(&mut self, connector: &Connector) -> Result<(), BoxError> {
        let Self {
            node,
            on_signal,
            queue,
            unsent,
        } = self;
        let (client, mut connection) = timeout(DEADLINE, connector.dial()).await??;
        let receive = async {
            let mut messages = poll_fn(|cx| connection.poll_message(cx));
            loop {
                if let AsyncMessage::Notification(heard) =
                    messages.next().await.ok_or("the connection closed")??
                    && let Ok((sender, signals)) =
                        serde_json::from_str::<(String, Vec<Signal>)>(heard.payload())
                    && sender != *node
                {
                    signals.iter().for_each(&**on_signal);
                }
            }
        };
        let send = async {
            timeout(DEADLINE, client.batch_execute(LISTEN)).await??;
            on_signal(&Signal::Resync);
            loop {
                if unsent.is_empty()
                    && timeout(DEADLINE, queue.recv_many(unsent, SIGNALS_PER_MESSAGE)).await
                        == Ok(0)
                {
                    return Ok(());
                }
                // The queue has been full, so a signal may have been turned away.
                if queue.capacity() <= SIGNALS_PER_MESSAGE {
                    unsent.push(Signal::Resync);
                }
                timeout(DEADLINE, client.batch_execute(&script(node, unsent))).await??;
                unsent.clear();
                if queue.len() < SIGNALS_PER_MESSAGE {
                    sleep(GATHER).await;
                }
            }
        };
        tokio::select! { lost = receive => lost, ended = send => ended }
    }
}

/// The statements that send `signals`. Listening again changes nothing, so with no signals they
/// still show that the connection is alive. A signal holds only the server's own ids.
fn script(node: &str, signals: &[Signal]) -> String {
    if signals.is_empty() {
        return LISTEN.into();
    }
    let distinct: HashSet<&Signal> = signals.iter().collect();
    let payload = json::text(&(node, distinct)).replace('\'', "''");
    format!("{LISTEN}; NOTIFY switchboard, '{payload}'")
}
