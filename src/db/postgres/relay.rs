//! Carries signals between nodes over LISTEN and NOTIFY.
//!
//! NOTIFY takes a database-wide lock at commit, so signals go out after their transaction, several
//! to a message.

use std::{collections::HashSet, time::Duration};

use deadpool_postgres::Pool;
use futures_util::{StreamExt, stream::poll_fn};
use tokio::{
    sync::mpsc,
    time::{sleep, timeout},
};
use tokio_postgres::{AsyncMessage, Config, NoTls};

use super::{Failure, PATIENCE};
use crate::{
    base::{json, random_hex},
    db::{OnSignal, Signal},
};

/// Keeps a message under PostgreSQL's 8,000 bytes.
const SIGNALS_PER_MESSAGE: usize = 150;
const GATHER: Duration = Duration::from_millis(10);

pub struct Relay {
    outgoing: mpsc::Sender<Signal>,
    on_signal: OnSignal,
}

impl Relay {
    pub fn start(config: Config, pool: Pool, on_signal: OnSignal) -> Self {
        let (outgoing, queue) = mpsc::channel(8192);
        let (node, heard) = (random_hex::<8>(), on_signal.clone());
        tokio::spawn(publish(pool, node.clone(), queue));
        tokio::spawn(async move {
            loop {
                let Err(e) = listen(&config, &node, &heard).await;
                tracing::warn!("not hearing other nodes: {e}");
                sleep(Duration::from_secs(1)).await;
            }
        });
        Self { outgoing, on_signal }
    }

    pub fn send(&self, signal: &Signal) {
        (self.on_signal)(signal);
        let _ = self.outgoing.try_send(signal.clone());
    }
}

async fn publish(pool: Pool, node: String, mut queue: mpsc::Receiver<Signal>) {
    let mut gathered = Vec::new();
    while queue.recv_many(&mut gathered, SIGNALS_PER_MESSAGE).await > 0 {
        let message = json::text(&(&node, gathered.drain(..).collect::<HashSet<_>>()));
        let notify = async {
            let client = pool.get().await?;
            let statement = client.prepare_cached("SELECT pg_notify('switchboard', $1)").await?;
            Ok::<_, Failure>(client.execute(&statement, &[&message]).await?)
        };
        if !matches!(timeout(PATIENCE, notify).await, Ok(Ok(_))) {
            tracing::debug!("a wake-up did not reach the other nodes");
        }
        if queue.len() < SIGNALS_PER_MESSAGE {
            sleep(GATHER).await;
        }
    }
}

async fn listen(config: &Config, node: &str, on_signal: &OnSignal) -> Result<std::convert::Infallible, Failure> {
    let (client, mut connection) = timeout(PATIENCE, config.connect(NoTls)).await??;
    let hear = async {
        let mut messages = poll_fn(|cx| connection.poll_message(cx));
        loop {
            if let AsyncMessage::Notification(heard) = messages.next().await.ok_or("the connection closed")??
                && let Ok((sender, signals)) = serde_json::from_str::<(String, Vec<Signal>)>(heard.payload())
                && sender != node
            {
                signals.iter().for_each(&**on_signal);
            }
        }
    };
    let keep_alive = async {
        timeout(PATIENCE, client.batch_execute("LISTEN switchboard")).await??;
        on_signal(&Signal::Resync);
        loop {
            sleep(PATIENCE).await;
            timeout(PATIENCE, client.batch_execute("SELECT 1")).await??;
        }
    };
    tokio::select! { lost = hear => lost, lost = keep_alive => lost }
}
