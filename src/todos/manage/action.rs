//! The three things that the operator can do to a todo.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    access::Endpoint,
    base::{Result, Time},
    todos::{life::Outcome, todo::Todo},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Action {
    Retry,
    Release,
    Cancel,
}

impl Action {
    /// Refuses a retry in a queue that the endpoint has dropped, where nobody would see the todo.
    ///
    /// A retry on an endpoint that has ended is allowed, so that work which a thief marked as done
    /// can follow a move.
    pub(super) fn check(self, endpoint: &Endpoint, queue: &str) -> Result<()> {
        if self == Self::Retry {
            endpoint.queue(Some(queue))?;
        }
        Ok(())
    }

    pub(super) fn apply_to(self, todo: &mut Todo, now: Time) -> Result<()> {
        match self {
            Self::Retry => {
                todo.life.retry(now)?;
                todo.new_result = Some(Value::Null);
            }
            Self::Release => todo.life.interrupt(now, Outcome::Released)?,
            Self::Cancel => {
                todo.life.cancel(now)?;
                todo.new_result = Some(json!({"canceled": true}));
            }
        }
        Ok(())
    }
}
