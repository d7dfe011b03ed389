//! Making connections.

use std::time::Duration;

use futures_util::future::{BoxFuture, join};
use tokio::{task::JoinHandle, time::timeout};
use tokio_postgres::{
    Client, Config, Socket, config::SslMode as DriverSslMode, tls::MakeTlsConnect,
};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{
    errors::describe,
    tls::{self, SYSTEM_ROOTS, SslMode},
    url::ParsedUrl,
};
use crate::base::{Code, Result, Secret};

/// How long a request waits on a stalled database before its caller is told to retry.
pub const DEADLINE: Duration = Duration::from_secs(5);

/// `statement_timeout` ends a statement that has been given up on. A backend that waits for a lock
/// does not notice that its client has left, and such backends would use up every connection.
/// `idle_in_transaction_session_timeout` frees the locks of a node that was cut off during a job.
const TIMEOUTS: &str =
    "SET statement_timeout = 5000; SET idle_in_transaction_session_timeout = 15000";

/// lz4 is several times as fast as the default. A server that was built without it refuses this,
/// which does no harm.
const COMPRESSION: &str = "SET default_toast_compression = lz4";

type Connection =
    tokio_postgres::Connection<Socket, <MakeRustlsConnect as MakeTlsConnect<Socket>>::Stream>;

#[derive(Clone)]
pub struct Connector {
    config: Config,
    /// What to try if that fails, for the modes that try both with TLS and without.
    fallback: Option<Config>,
    tls: MakeRustlsConnect,
}

impl Connector {
    pub fn new(url: &Secret) -> Result<Self> {
        let mut url = ParsedUrl::parse(url)?;
        if url.config.get_application_name().is_none() {
            url.config.application_name("switchboard");
        }
        // The driver starts TLS only with a host that has a name.
        if url.config.get_hosts().is_empty() {
            for address in url.config.get_hostaddrs().to_vec() {
                url.config.host(address.to_string());
            }
        }

        let root_cert = url.ssl_root_cert.as_deref();
        let mode = match url.ssl_mode {
            _ if url.is_unix_socket() => SslMode::Disable,
            Some(mode) => mode,
            None if root_cert == Some(SYSTEM_ROOTS) => SslMode::VerifyFull,
            None => SslMode::Prefer,
        };
        let (first, fallback) = match mode {
            SslMode::Disable => (DriverSslMode::Disable, None),
            SslMode::Allow => (DriverSslMode::Disable, Some(DriverSslMode::Require)),
            SslMode::Prefer => (DriverSslMode::Prefer, Some(DriverSslMode::Disable)),
            SslMode::Require | SslMode::VerifyCa | SslMode::VerifyFull => {
                (DriverSslMode::Require, None)
            }
        };
        let config_for = |mode| {
            let mut config = url.config.clone();
            config.ssl_mode(mode);
            config
        };
        Ok(Self {
            config: config_for(first),
            fallback: fallback.map(config_for),
            tls: tls::connector(mode, root_cert)?,
        })
    }

    /// Connects. The connection does nothing until it is polled.
    pub async fn dial(&self) -> Result<(Client, Connection), tokio_postgres::Error> {
        let outcome = self.config.connect(self.tls.clone()).await;
        if outcome.is_err()
            && let Some(fallback) = &self.fallback
            && let Ok(connected) = fallback.connect(self.tls.clone()).await
        {
            return Ok(connected);
        }
        outcome
    }

    /// Like [`Self::dial`], with an error for a person who is waiting to be told what is wrong.
    pub async fn dial_or_explain(&self) -> Result<(Client, Connection)> {
        let cause = match timeout(2 * DEADLINE, self.dial()).await {
            Ok(Ok(connected)) => return Ok(connected),
            Ok(Err(error)) => describe(&error),
            Err(_) => "no answer in time".into(),
        };
        Err(Code::Unavailable.because(format!(
            "cannot reach PostgreSQL: {cause}; check the database URL"
        )))
    }

    /// A client outside the pool.
    pub async fn client(&self) -> Result<Client> {
        let (client, connection) = self.dial_or_explain().await?;
        tokio::spawn(connection);
        Ok(client)
    }
}

impl deadpool_postgres::Connect for Connector {
    fn connect(
        &self,
        _: &Config,
    ) -> BoxFuture<'_, Result<(Client, JoinHandle<()>), tokio_postgres::Error>> {
        Box::pin(async {
            let (client, mut connection) = self.dial().await?;
            let set_up = join(
                client.batch_execute(TIMEOUTS),
                client.batch_execute(COMPRESSION),
            );
            // No task polls the connection yet, so a caller that gives up closes the socket.
            tokio::select! {
                (timeouts, _compression) = set_up => timeouts?,
                closed = &mut connection => closed?,
            }
            let task = tokio::spawn(async {
                let _ = connection.await;
            });
            Ok((client, task))
        })
    }
}
