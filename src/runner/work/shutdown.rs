//! How `work` stops: first its claims, and then its commands.
//!
//! In the other order, a claim that was waiting would take the todos that the commands hand back.

use std::io;

use tokio::{
    signal::unix::{SignalKind, signal},
    sync::{Mutex, MutexGuard, watch},
};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    #[default]
    Running,
    StoppingClaims,
    StoppingCommands,
}

#[derive(Default)]
pub struct Shutdown {
    stage: watch::Sender<Stage>,
    claiming: Mutex<()>,
}

impl Shutdown {
    /// Waits until no other slot is claiming. Commands are not stopped while the guard is held.
    pub async fn turn_to_claim(&self) -> MutexGuard<'_, ()> {
        self.claiming.lock().await
    }

    pub async fn begin(&self) {
        self.advance_to(Stage::StoppingClaims);
        drop(self.turn_to_claim().await);
        self.advance_to(Stage::StoppingCommands);
    }

    pub fn has_begun(&self) -> bool {
        *self.stage.borrow() != Stage::Running
    }

    pub async fn claims_must_stop(&self) {
        self.reached(Stage::StoppingClaims).await;
    }

    pub async fn commands_must_stop(&self) {
        self.reached(Stage::StoppingCommands).await;
    }

    fn advance_to(&self, next: Stage) {
        self.stage.send_modify(|stage| *stage = next.max(*stage));
    }

    async fn reached(&self, wanted: Stage) {
        let mut stages = self.stage.subscribe();
        let _ = stages.wait_for(|stage| *stage >= wanted).await;
    }
}

/// Starts to listen for SIGINT and SIGTERM. The future ends at the first of them.
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
