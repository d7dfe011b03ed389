//! What the server answered: typed for people, and as it came for `--json`.

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, value::RawValue};

use super::{
    failure::{Failure, Outcome},
    global::Global,
    out::{self, ShownOnce},
};
use crate::base::json;

pub struct Answer<T> {
    pub value: T,
    /// What `--json` prints. A command may add to it or take from it.
    pub json: Value,
    /// The answer's own text, in which no number has been rounded.
    text: Box<RawValue>,
    global: Global,
}

impl<T: DeserializeOwned> Answer<T> {
    pub fn parse(text: Box<RawValue>, global: Global) -> Outcome<Self> {
        let unknown_shape = |_| {
            Failure::refused("the answer has an unknown shape; use the server's version of the CLI")
        };
        Ok(Self {
            value: serde_json::from_str(text.get()).map_err(unknown_shape)?,
            json: serde_json::from_str(text.get()).map_err(unknown_shape)?,
            text,
            global,
        })
    }

    /// An answer that the command has put together itself.
    pub fn of(json: impl Serialize, global: Global) -> Outcome<Self> {
        let text = RawValue::from_string(json::text(&json)).map_err(Failure::refused)?;
        Self::parse(text, global)
    }

    /// The answer as it came.
    pub fn text(&self) -> &RawValue {
        &self.text
    }

    /// Prints the answer as JSON under `--json`, and otherwise through `for_people`.
    pub fn show(&self, for_people: impl FnOnce(&T)) -> Outcome {
        if let Some(secret) = ShownOnce::find_in(&self.json) {
            out::must_show(secret);
        }
        if !self.global.json {
            for_people(&self.value);
        } else if self.is_json_edited() {
            out::json(&self.json);
        } else {
            out::json(&self.text);
        }
        Ok(())
    }

    fn is_json_edited(&self) -> bool {
        let original = serde_json::from_str::<Value>(self.text.get());
        !original.is_ok_and(|original| original == self.json)
    }
}
