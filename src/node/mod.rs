//! What one running server holds: its settings, its database, and memory that may be lost at any moment.

mod body_budget;
mod counters;
mod disk;
mod guesses;
mod rate;
mod settings;
mod waiters;

use std::{net::SocketAddr, sync::Arc};

pub use body_budget::{BodyBudget, Reservation};
pub use counters::{Counted, Counters, Refusal, Stat};
pub use disk::{Disk, DiskState};
pub use guesses::{Guesses, clocks_agree};
pub use rate::Rates;
pub use settings::{LogFormat, Settings, data_dir};
use tokio::sync::watch;
pub use waiters::{Interest, Waiter, Waiters};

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
    pub waiters: Arc<Waiters>,
    pub counters: Counters,
    pub body_budget: BodyBudget,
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
        waiters: Arc<Waiters>,
    ) -> Node {
        let (rates, rules, stopping) = (
            Rates::new(&settings),
            rules::Pool::new(),
            watch::Sender::new(false),
        );
        let (counters, body_budget) = Default::default();
        Box::leak(Box::new(Self {
            settings,
            addr,
            db,
            vault,
            waiters,
            counters,
            body_budget,
            rates,
            rules,
            stopping,
        }))
    }

    pub fn disk(&self) -> Disk<'_> {
        Disk {
            db: &self.db,
            reserve_mib: self.settings.disk_reserve_mib,
        }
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
