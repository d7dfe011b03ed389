//! What one running server holds: its settings, its database, and memory that may be lost at any moment.

mod bulk;
mod guesses;
mod hub;
mod rate;
mod settings;
mod tally;

use std::{net::SocketAddr, sync::Arc};

pub use bulk::{Bulk, Room};
pub use guesses::{Guesses, clocks_agree};
pub use hub::{Hub, Interest, Seat};
pub use rate::Rates;
pub use settings::{LogFormat, Settings, data_dir};
pub use tally::{Counted, Refusal, Stat, Tally};
use tokio::sync::watch;

use crate::{
    base::{Secret, Vault},
    db::Db,
    rules,
};

/// A process has one node, for as long as it runs, so jobs and tasks simply copy the reference.
pub type Node = &'static State;

pub struct State {
    pub settings: Settings,
    /// Where the server listens, with the port that it really got.
    pub addr: SocketAddr,
    pub db: Db,
    pub vault: Vault,
    pub hub: Arc<Hub>,
    pub tally: Tally,
    pub bulk: Bulk,
    pub rates: Rates,
    pub rules: rules::Pool,
    stopping: watch::Sender<bool>,
}

impl State {
    pub fn start(
        settings: Settings,
        addr: SocketAddr,
        db: Db,
        vault: Vault,
        hub: Arc<Hub>,
    ) -> Node {
        let (rates, rules, stopping) = (
            Rates::new(&settings),
            rules::Pool::new(),
            watch::Sender::new(false),
        );
        let (tally, bulk) = Default::default();
        Box::leak(Box::new(Self {
            settings,
            addr,
            db,
            vault,
            hub,
            tally,
            bulk,
            rates,
            rules,
            stopping,
        }))
    }

    /// The address that clients use, with no final slash.
    pub fn base_url(&self) -> String {
        self.settings
            .base_url
            .clone()
            .unwrap_or_else(|| self.local_url())
    }

    /// The address that reaches this process from its own machine.
    pub fn local_url(&self) -> String {
        match self.addr.ip().is_unspecified() {
            true => format!("http://127.0.0.1:{}", self.addr.port()),
            false => format!("http://{}", self.addr),
        }
    }

    pub fn mcp_url(&self, slug: &str) -> String {
        format!("{}/mcp/{slug}", self.base_url())
    }

    pub fn ingest_url(&self, token: &Secret) -> Secret {
        let base = self
            .settings
            .ingest_base_url
            .clone()
            .unwrap_or_else(|| self.base_url());
        format!("{base}/webhooks/w/{}", token.expose()).into()
    }

    pub fn stop(&self) {
        self.stopping.send_replace(true);
    }

    /// Resolves once the server has been told to stop.
    pub async fn stopping(&self) {
        let _ = self
            .stopping
            .subscribe()
            .wait_for(|stopping| *stopping)
            .await;
    }
}
