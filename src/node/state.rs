//! The node itself.

use std::{net::SocketAddr, sync::Arc};

use tokio::{sync::watch, time::Instant};

use super::{
    body_budget::BodyBudget, caches::Caches, counters::Counters, disk::Disk, rate::Rates,
    settings::Settings, waiters::Waiters, work::Work,
};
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
    pub started_at: Instant,
    pub db: Db,
    pub vault: Vault,
    pub waiters: Arc<Waiters>,
    pub counters: Counters,
    pub body_budget: BodyBudget,
    pub work: Work,
    pub rates: Rates,
    pub rules: rules::Pool,
    caches: Caches,
    is_stopping: watch::Sender<bool>,
}

impl State {
    pub fn start(
        settings: Settings,
        addr: SocketAddr,
        db: Db,
        vault: Vault,
        waiters: Arc<Waiters>,
    ) -> Node {
        let state = Self {
            rates: Rates::new(&settings),
            settings,
            addr,
            started_at: Instant::now(),
            db,
            vault,
            waiters,
            counters: Counters::default(),
            body_budget: BodyBudget::default(),
            work: Work::default(),
            rules: rules::Pool::new(),
            caches: Caches::default(),
            is_stopping: watch::Sender::new(false),
        };
        Box::leak(Box::new(state))
    }

    /// This node's one value of type `T`, made on first use. A module keeps its state here, under
    /// a type of its own.
    pub fn cache<T: Default + Send + Sync + 'static>(&self) -> &T {
        self.caches.get()
    }

    pub fn disk(&self) -> Disk<'_> {
        Disk {
            db: &self.db,
            reserve_mib: self.settings.disk_reserve_mib,
        }
    }

    /// The address that clients use, with no final slash.
    pub fn base_url(&self) -> String {
        match &self.settings.base_url {
            Some(url) => url.clone(),
            None => self.local_url(),
        }
    }

    /// The address that reaches this process from its own machine.
    pub fn local_url(&self) -> String {
        if self.addr.ip().is_unspecified() {
            format!("http://127.0.0.1:{}", self.addr.port())
        } else {
            format!("http://{}", self.addr)
        }
    }

    pub fn mcp_url(&self, slug: &str) -> String {
        format!("{}/mcp/{slug}", self.base_url())
    }

    pub fn ingest_url(&self, token: &Secret) -> Secret {
        let base = match &self.settings.ingest_base_url {
            Some(url) => url.clone(),
            None => self.base_url(),
        };
        format!("{base}/webhooks/w/{}", token.expose()).into()
    }

    pub fn stop(&self) {
        self.is_stopping.send_replace(true);
    }

    /// Resolves once the server has been told to stop.
    pub async fn stopping(&self) {
        let mut is_stopping = self.is_stopping.subscribe();
        // Waiting fails only when the sender is dropped, and `self` holds it.
        let _ = is_stopping.wait_for(|is_stopping| *is_stopping).await;
    }
}
