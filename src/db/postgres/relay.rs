//! Carries signals between nodes over LISTEN and NOTIFY.
//!
//! NOTIFY takes a database-wide lock at commit, so signals go out after their transaction, several
//! to a message.

use std::{collections::HashSet, time::Duration};

use deadpool_postgres::Pool;
use futures_util::{StreamExt, stream::poll_fn};
use tokio::{
    sync::{Notify, mpsc},
    time::{sleep, timeout},
};
use tokio_postgres::{AsyncMessage, Client};

use super::{Connector, Failure, PATIENCE, chain, failure};
use crate::{
    base::{Error, Result, json, random_hex},
    db::{OnSignal, Signal},
};

const LISTEN: &str = "LISTEN switchboard";
/// Keeps a message under PostgreSQL's 8,000 bytes.
const SIGNALS_PER_MESSAGE: usize = 150;
const GATHER: Duration = Duration::from_millis(10);
const RETRY: Duration = Duration::from_millis(500);

/// Tells that the database has stopped answering the listener.
pub static LOST: Notify = Notify::const_new();

/// Shows that one connection hears `other`. A transaction pooler fails this, and nothing else gives
/// one away until it is under load, so this comes before any prepared statement.
pub async fn prove(connector: &Connector, other: &Client) -> Result<()> {
    let (client, mut connection) = connector.dial_or_explain().await?;
    let channel = format!("switchboard_{}", random_hex::<8>());
    let hear = async {
        let mut messages = poll_fn(|cx| connection.poll_message(cx));
        while let Some(message) = messages.next().await {
            if let AsyncMessage::Notification(_) = message.map_err(failure)? {
                return Ok(());
            }
        }
        Err(crate::db::unavailable("the connection closed"))
    };
    let call = async {
        client
            .batch_execute(&format!("LISTEN {channel}"))
            .await
            .map_err(failure)?;
        other
            .batch_execute(&format!("NOTIFY {channel}"))
            .await
            .map_err(failure)?;
        sleep(PATIENCE).await;
        Err(Error::invalid(
            "LISTEN hears nothing through this database URL, as behind a pooler such as PgBouncer in transaction mode. \
             Nodes need it to wake each other, and they keep prepared statements; \
             connect to PostgreSQL directly, or set pool_mode = session",
        ))
    };
    tokio::select! { biased; heard = hear => heard, unheard = call => unheard }
}

pub struct Relay {
    outgoing: mpsc::Sender<Signal>,
    on_signal: OnSignal,
}

impl Relay {
    pub fn start(connector: Connector, pool: Pool, on_signal: OnSignal) -> Self {
        let (outgoing, queue) = mpsc::channel(8192);
        let mut line = Line {
            node: random_hex::<8>(),
            on_signal: on_signal.clone(),
            queue,
            unsent: Vec::new(),
        };
        tokio::spawn(async move {
            while let Err(e) = line.serve(&connector).await {
                tracing::warn!("not hearing other nodes: {}", chain(&*e));
                // After a failover the idle connections are as dead as this one, and each would cost a request.
                pool.retain(|_, _| false);
                LOST.notify_waiters();
                sleep(RETRY).await;
            }
        });
        Self {
            outgoing,
            on_signal,
        }
    }

    pub fn send(&self, signal: &Signal) {
        (self.on_signal)(signal);
        let _ = self.outgoing.try_send(signal.clone());
    }
}

/// One connection of its own carries signals both ways, so they never wait for the pool.
struct Line {
    node: String,
    on_signal: OnSignal,
    queue: mpsc::Receiver<Signal>,
    /// Kept until they have gone, over this connection or the next.
    unsent: Vec<Signal>,
}

impl Line {
    /// Ends when the connection is lost, or the relay is dropped.
    async fn serve(&mut self, connector: &Connector) -> Result<(), Failure> {
        let Self {
            node,
            on_signal,
            queue,
            unsent,
        } = self;
        let (client, mut connection) = timeout(PATIENCE, connector.dial()).await??;
        let hear = async {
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
        let speak = async {
            timeout(PATIENCE, client.batch_execute(LISTEN)).await??;
            on_signal(&Signal::Resync);
            loop {
                if unsent.is_empty()
                    && timeout(PATIENCE, queue.recv_many(unsent, SIGNALS_PER_MESSAGE)).await
                        == Ok(0)
                {
                    return Ok(());
                }
                // The queue has been full, so a signal may have been turned away.
                if queue.capacity() <= SIGNALS_PER_MESSAGE {
                    unsent.push(Signal::Resync);
                }
                timeout(PATIENCE, client.batch_execute(&script(node, unsent))).await??;
                unsent.clear();
                if queue.len() < SIGNALS_PER_MESSAGE {
                    sleep(GATHER).await;
                }
            }
        };
        tokio::select! { lost = hear => lost, ended = speak => ended }
    }
}

/// Listening again changes nothing, so with no signals this is still a sign of life. They hold only our own ids.
fn script(node: &str, signals: &[Signal]) -> String {
    match HashSet::<_>::from_iter(signals) {
        none if none.is_empty() => LISTEN.into(),
        signals => format!(
            "{LISTEN}; NOTIFY switchboard, '{}'",
            json::text(&(node, signals)).replace('\'', "''")
        ),
    }
}
