//! Sends one request for each of several events.

use serde::de::DeserializeOwned;
use serde_json::json;

use crate::{
    base::{Code, EventId},
    cli::{
        Failure, Outcome,
        api::{Answer, Api},
        out,
    },
};

/// An event that is refused does not stop the rest. With `--json`, the answers make one list.
pub async fn for_each_event<T: DeserializeOwned>(
    api: &Api,
    ids: &[EventId],
    send: impl AsyncFn(EventId) -> Outcome<Answer<T>>,
    print: impl Fn(&T),
) -> Outcome {
    let mut answers = Vec::new();
    let mut any_refused = false;
    for &id in ids {
        match send(id).await {
            Ok(answer) if api.global.json => answers.push(answer.json),
            Ok(answer) => print(&answer.value),
            Err(Failure::Refused(error))
                if matches!(error.code, Code::Conflict | Code::NotFound) =>
            {
                let message = error.message();
                out::warn(&format!("error: {}", out::line(&message)));
                answers.push(json!({"event_id": id, "code": error.code, "error": message}));
                any_refused = true;
            }
            Err(failure) => return Err(failure),
        }
    }
    if api.global.json {
        out::json(&answers);
    }
    if any_refused {
        return Err(Failure::Found);
    }
    Ok(())
}
