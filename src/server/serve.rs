//! A server's life, from start to stop.

use std::time::Duration;

use tokio::{
    signal::unix::{SignalKind, signal},
    time::timeout,
};

use super::{duties, http, logging, router::router, startup};
use crate::{
    accounts::{self, local::LocalLogin},
    audit,
    base::{Error, Result},
    node::{Node, Settings},
};

const TIME_FOR_LAST_FLUSH: Duration = Duration::from_millis(800);

/// Serves until SIGTERM or SIGINT. `on_ready` is called once requests are being taken.
pub async fn serve(settings: Settings, on_ready: impl FnOnce(Node)) -> Result<()> {
    let mut told_to_stop = Box::pin(stop_signal()?);
    logging::start(&settings);
    // Start-up can wait long for another node's migration.
    let started = tokio::select! {
        started = startup::start(settings) => started?,
        () = &mut told_to_stop => return Ok(()),
    };
    let node = started.node;
    accounts::start(node).await?;
    LocalLogin::set_up(node, &started.data_dir).await?;
    duties::start(node);
    tokio::spawn(async move {
        told_to_stop.await;
        node.stop();
    });

    let router = router(node);
    on_ready(node);
    http::listen(node, started.listener, router).await;

    let _ = timeout(TIME_FOR_LAST_FLUSH, audit::flush(node)).await;
    node.db.close();
    Ok(())
}

/// Catches the signals from now on, and returns a future that resolves at the first.
fn stop_signal() -> Result<impl Future<Output = ()>> {
    let mut terminate = signal(SignalKind::terminate()).map_err(Error::internal)?;
    let mut interrupt = signal(SignalKind::interrupt()).map_err(Error::internal)?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}
