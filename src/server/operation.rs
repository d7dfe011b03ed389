//! An operation with its types erased: JSON in, JSON out, and the schema of what goes in.

use std::{any::Any, sync::LazyLock};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::arguments;
use crate::{
    base::{Result, json},
    node::Node,
};

/// An `async fn(Node, P, Arguments) -> Result<Output>`, where `P` is the permit that it needs.
pub trait Function<P, Arguments, Output>: Copy + Send + Sync + 'static {
    fn call(
        self,
        node: Node,
        permit: P,
        arguments: Arguments,
    ) -> impl Future<Output = Result<Output>> + Send + 'static;
}

impl<P, Arguments, Output, F, Running> Function<P, Arguments, Output> for F
where
    F: Fn(Node, P, Arguments) -> Running + Copy + Send + Sync + 'static,
    Running: Future<Output = Result<Output>> + Send + 'static,
{
    fn call(
        self,
        node: Node,
        permit: P,
        arguments: Arguments,
    ) -> impl Future<Output = Result<Output>> + Send + 'static {
        self(node, permit, arguments)
    }
}

type Running = BoxFuture<'static, Result<Rendered>>;

pub struct Operation<P> {
    schema: LazyLock<Value>,
    run: Box<dyn Fn(Node, P, Value) -> Running + Send + Sync>,
}

impl<P: Send + 'static> Operation<P> {
    pub fn new<A, O>(function: impl Function<P, A, O>) -> Self
    where
        A: DeserializeOwned + JsonSchema + 'static,
        O: Serialize + Send + 'static,
    {
        let run = move |node, permit, arguments| -> Running {
            Box::pin(async move {
                let running = function.call(node, permit, arguments::decode(arguments)?);
                Ok(Rendered::new(running.await?))
            })
        };
        Self {
            schema: LazyLock::new(arguments::schema::<A>),
            run: Box::new(run),
        }
    }

    pub fn schema(&self) -> &Value {
        &self.schema
    }

    /// Runs the operation on `arguments` that have been through [`arguments::conform`].
    pub fn run(&self, node: Node, permit: P, arguments: Value) -> Running {
        (self.run)(node, permit, arguments)
    }
}

/// An operation's output as JSON.
pub struct Rendered {
    pub json: String,
    /// The output is kept until the JSON has been sent, because a large one holds a reservation
    /// in the body budget.
    pub output: Box<dyn Any + Send>,
}

impl Rendered {
    pub fn new(output: impl Serialize + Send + 'static) -> Self {
        Self {
            json: json::text(&output),
            output: Box::new(output),
        }
    }

    pub fn into_bytes(self) -> Bytes {
        Bytes::from_owner(self)
    }
}

impl AsRef<[u8]> for Rendered {
    fn as_ref(&self) -> &[u8] {
        self.json.as_bytes()
    }
}
