//! Running each job on a pooled connection.

use deadpool_postgres::{Manager, ManagerConfig, Pool, QueueMode, Runtime};
use tokio::{sync::Semaphore, time::timeout};
use tokio_postgres::{Client, Config, SimpleQueryMessage};

use super::{
    connect::{Connector, DEADLINE},
    errors::failure,
    link::Link,
    relay::{self, Relay},
};
use crate::{
    base::{Error, Result, Secret},
    db::{
        outage::unavailable,
        reader::{Connection, Reader},
        signal::OnSignal,
        tx::{Ending, Tx},
    },
};

pub struct Postgres {
    pool: Pool,
    relay: Relay,
    /// Searches and reports may be slow, so they get half of the pool at most.
    reports: Semaphore,
}

impl Postgres {
    pub async fn open(url: &Secret, connections: usize, on_signal: OnSignal) -> Result<Self> {
        let connector = Connector::new(url)?;
        let client = connector.client().await?;
        let checks = async {
            require_utf8(&client).await?;
            relay::require_listen(&connector, &client).await
        };
        timeout(4 * DEADLINE, checks)
            .await
            .map_err(|_| unavailable("no answer in time"))??;

        let manager =
            Manager::from_connect(Config::new(), connector.clone(), ManagerConfig::default());
        let pool = Pool::builder(manager)
            .max_size(connections)
            // The connection that was used last has the warmest caches.
            .queue_mode(QueueMode::Lifo)
            .runtime(Runtime::Tokio1)
            .build()
            .map_err(Error::internal)?;
        Ok(Self {
            relay: Relay::start(connector, pool.clone(), on_signal),
            pool,
            reports: Semaphore::new(connections / 2),
        })
    }

    pub async fn read<T>(&self, job: impl AsyncFnOnce(&Reader) -> Result<T>) -> Result<T> {
        let _turn = timeout(DEADLINE, self.reports.acquire())
            .await
            .map_err(|_| unavailable("no connection in time"))?;
        self.read_by_key(job).await
    }

    pub async fn read_by_key<T>(&self, job: impl AsyncFnOnce(&Reader) -> Result<T>) -> Result<T> {
        let link = self.link().await?;
        job(&Reader::new(Connection::Postgres(Box::new(link)))).await
    }

    pub async fn write<T>(&self, job: impl AsyncFnOnce(&Tx) -> Result<T>) -> Result<T> {
        let link = self.link().await?.begin();
        let mut tx = Tx::new(Connection::Postgres(Box::new(link)));
        let result = job(&tx).await;
        let outcome = tx.finish(result);
        let Connection::Postgres(link) = &mut tx.reader.connection else {
            unreachable!("the transaction was given a PostgreSQL connection")
        };
        match outcome {
            Ok((value, Ending::Commit(effects))) => {
                link.commit().await?;
                effects.run(|signal| self.relay.send(signal));
                Ok(value)
            }
            Ok((value, Ending::RollBack)) => {
                link.roll_back().await;
                Ok(value)
            }
            Err(error) => {
                link.roll_back().await;
                Err(error)
            }
        }
    }

    async fn link(&self) -> Result<Link> {
        Link::take(&self.pool, self.relay.connection_lost.clone()).await
    }
}

/// Any other encoding would refuse some deliveries, and only once they came.
pub async fn require_utf8(client: &Client) -> Result<()> {
    let messages = client
        .simple_query("SHOW server_encoding")
        .await
        .map_err(failure)?;
    for message in messages {
        if let SimpleQueryMessage::Row(row) = message
            && let Some(encoding) = row.get(0)
            && !matches!(encoding, "UTF8" | "SQL_ASCII")
        {
            return Err(Error::invalid(format!(
                "the database's encoding is {encoding}; create it with ENCODING 'UTF8'"
            )));
        }
    }
    Ok(())
}
