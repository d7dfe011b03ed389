//! An operation with its types erased: JSON in, JSON out, and the schema of what goes in.

use std::{any::Any, sync::LazyLock};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{
    Value,
    value::{RawValue, to_raw_value},
};

use super::arguments;
use crate::{access::Permit, base::Result, node::Node};

type Running = BoxFuture<'static, Result<Rendered>>;

pub struct Operation {
    schema: LazyLock<Value>,
    run: Box<dyn Fn(Node, Permit, Value) -> Running + Send + Sync>,
}

impl Operation {
    pub fn new<Arguments, Output, F>(function: fn(Node, Permit, Arguments) -> F) -> Self
    where
        Arguments: DeserializeOwned + JsonSchema + 'static,
        Output: Serialize + Send + 'static,
        F: Future<Output = Result<Output>> + Send + 'static,
    {
        let run = move |node, permit, arguments| -> Running {
            Box::pin(async move {
                let running = function(node, permit, arguments::decode(arguments)?);
                Ok(Rendered::new(running.await?))
            })
        };
        Self {
            schema: LazyLock::new(arguments::schema::<Arguments>),
            run: Box::new(run),
        }
    }

    pub fn schema(&self) -> &Value {
        &self.schema
    }

    /// Runs the operation on `arguments` that have been through [`arguments::conform`].
    pub fn run(&self, node: Node, permit: Permit, arguments: Value) -> Running {
        (self.run)(node, permit, arguments)
    }
}

/// An operation's output as JSON.
pub struct Rendered {
    json: Box<RawValue>,
    /// The output is kept until the JSON has been sent, because a large one holds a reservation
    /// in the body budget.
    output: Box<dyn Any + Send>,
}

impl Rendered {
    pub fn new(output: impl Serialize + Send + 'static) -> Self {
        Self {
            json: to_raw_value(&output).expect("our types have only string keys"),
            output: Box::new(output),
        }
    }

    pub fn json(&self) -> &RawValue {
        &self.json
    }

    pub fn into_bytes(self) -> Bytes {
        Bytes::from_owner(ReservedText {
            text: self.json.into(),
            _output: self.output,
        })
    }

    /// Returns the bytes of `message`, which embeds this JSON. The output's reservation lasts until
    /// they have been sent.
    pub fn into_bytes_within(self, message: String) -> Bytes {
        Bytes::from_owner(ReservedText {
            text: message.into_boxed_str(),
            _output: self.output,
        })
    }
}

/// Text that is being sent, with the output that holds its reservation.
struct ReservedText {
    text: Box<str>,
    _output: Box<dyn Any + Send>,
}

impl AsRef<[u8]> for ReservedText {
    fn as_ref(&self) -> &[u8] {
        self.text.as_bytes()
    }
}
