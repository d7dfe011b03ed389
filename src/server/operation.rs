//! An operation with its types erased: JSON in, JSON out, and the schema of what goes in.
//! MCP tools and API routes are both lists of these.

use std::any::Any;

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

/// An `async fn(Node, Who, Arguments) -> Result<Output>`, where `Who` proves the right to call it.
pub trait Function<Who, Arguments, Output>: Copy + Send + Sync + 'static {
    fn call(
        self,
        node: Node,
        who: Who,
        arguments: Arguments,
    ) -> impl Future<Output = Result<Output>> + Send + 'static;
}

impl<Who, Arguments, Output, F, Running> Function<Who, Arguments, Output> for F
where
    F: Fn(Node, Who, Arguments) -> Running + Copy + Send + Sync + 'static,
    Running: Future<Output = Result<Output>> + Send + 'static,
{
    fn call(
        self,
        node: Node,
        who: Who,
        arguments: Arguments,
    ) -> impl Future<Output = Result<Output>> + Send + 'static {
        self(node, who, arguments)
    }
}

type Run<Who> =
    dyn Fn(Node, Who, Value) -> Result<BoxFuture<'static, Result<Rendered>>> + Send + Sync;

pub struct Operation<Who> {
    schema: std::sync::LazyLock<Value>,
    run: Box<Run<Who>>,
}

impl<Who> Operation<Who> {
    pub fn new<A, O>(function: impl Function<Who, A, O>) -> Self
    where
        Who: 'static,
        A: DeserializeOwned + JsonSchema + 'static,
        O: Serialize + Send + 'static,
    {
        let run = move |node, who, arguments| -> Result<BoxFuture<_>> {
            let running = function.call(node, who, arguments::decode(arguments)?);
            Ok(Box::pin(async {
                running.await.map(|output| Rendered {
                    json: json::text(&output),
                    output: Box::new(output),
                })
            }))
        };
        Self {
            schema: std::sync::LazyLock::new(arguments::schema::<A>),
            run: Box::new(run),
        }
    }

    pub fn schema(&self) -> &Value {
        &self.schema
    }

    /// `arguments` have been through [`arguments::conform`].
    pub fn run(
        &self,
        node: Node,
        who: Who,
        arguments: Value,
    ) -> BoxFuture<'static, Result<Rendered>> {
        (self.run)(node, who, arguments).unwrap_or_else(|e| Box::pin(async { Err(e) }))
    }
}

pub struct Rendered {
    pub json: String,
    /// Kept until the bytes have been sent, because a large one holds room under the cap.
    pub output: Box<dyn Any + Send>,
}

impl AsRef<[u8]> for Rendered {
    fn as_ref(&self) -> &[u8] {
        self.json.as_bytes()
    }
}

impl Rendered {
    pub fn into_bytes(self) -> Bytes {
        Bytes::from_owner(self)
    }
}
