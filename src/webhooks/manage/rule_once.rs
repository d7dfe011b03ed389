//! Plays the option `once` through for deliveries that rules are tried on, storing nothing.

use std::collections::HashMap;

use crate::{
    base::{EventId, Result},
    db::Reader,
    events::Disposition,
    webhooks::{
        routing::{
            once::Once,
            ruling::{Ruling, TracedDecision},
            trace::Outcome,
        },
        store,
    },
};

/// What one set of rules makes of one delivery.
#[derive(Clone)]
pub struct Judged {
    pub event_id: EventId,
    pub ruling: Ruling,
    pub decided: TracedDecision,
}

/// Turns each decision whose once key an earlier delivery would have taken into a drop, as intake
/// does. `deliveries` come newest first.
pub async fn drop_repeats(reader: &Reader, deliveries: &mut [Judged]) -> Result<()> {
    let tried: Vec<EventId> = deliveries.iter().map(|judged| judged.event_id).collect();
    let mut takers: HashMap<Vec<u8>, Ruling> = HashMap::new();
    for judged in deliveries.iter_mut().rev() {
        takers.retain(|_, taker| !frees_key(&judged.ruling, taker));
        let Some(hash) = &judged.ruling.once_hash else {
            continue;
        };
        if judged.decided.decision.disposition != Disposition::Routed {
            continue;
        }
        // The stored keys stand for the deliveries that are too old to be tried.
        let stored_taker = store::once_keys::taken_by(reader, hash).await?;
        let was_taken_earlier =
            stored_taker.is_some_and(|taker| taker < judged.event_id && !tried.contains(&taker));
        if was_taken_earlier || takers.contains_key(hash) {
            judged.decided.decision.disposition = Disposition::Dropped;
            judged.decided.decision.endpoints = None;
            judged.decided.trace.outcome = Some(Outcome::Repeat);
        } else {
            takers.insert(hash.clone(), judged.ruling.clone());
        }
    }
    Ok(())
}

/// Whether `later` cancels the todo of `taker`, which is taken to be unfinished, and so frees its key.
fn frees_key(later: &Ruling, taker: &Ruling) -> bool {
    let action = &taker.trace.action;
    let Some(subject) = later.subject_to_cancel() else {
        return false;
    };
    let covers_queue = match (&later.trace.action.queues, &action.queue) {
        (Some(queues), Some(queue)) => queues.contains(queue),
        _ => true,
    };
    action.once == Once::Subject && taker.subject.as_deref() == Some(subject) && covers_queue
}
