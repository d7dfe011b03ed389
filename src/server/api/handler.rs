//! The routes with their types erased, so that one function can serve them all.

use std::sync::LazyLock;

use axum::http::StatusCode;
use futures_util::future::BoxFuture;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::request::ApiRequest;
use crate::{
    access::OwnerPermit,
    api::{Object, Route, Spec, Visitor, routes},
    base::Result,
    node::Node,
    server::{arguments, operation::Rendered},
};

/// A handler for each route, in the order of the table.
pub static HANDLERS: LazyLock<Vec<Box<dyn Handler>>> = LazyLock::new(|| {
    let mut handlers = Vec::new();
    routes::visit_all(&mut handlers);
    handlers
});

pub trait Handler: Send + Sync {
    fn spec(&self) -> &Spec;

    fn arguments_schema(&self) -> &Value;

    fn output_schema(&self, generator: &mut SchemaGenerator) -> Schema;

    /// Whether the route ever answers 201.
    fn can_create(&self) -> bool;

    /// Authorizes the operator for the route's object, reads the arguments, and runs the operation.
    fn run(
        &self,
        node: Node,
        operator: OwnerPermit,
        request: ApiRequest,
    ) -> BoxFuture<'_, Result<Success>>;
}

pub struct Success {
    pub status: StatusCode,
    pub body: Rendered,
}

struct RouteHandler<T: Object, A, O> {
    route: Route<T, A, O>,
    arguments_schema: LazyLock<Value>,
}

impl<T, A, O> Handler for RouteHandler<T, A, O>
where
    T: Object,
    A: DeserializeOwned + Send + 'static,
    O: Serialize + JsonSchema + Send + 'static,
{
    fn spec(&self) -> &Spec {
        &self.route.spec
    }

    fn arguments_schema(&self) -> &Value {
        &self.arguments_schema
    }

    fn output_schema(&self, generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<O>()
    }

    fn can_create(&self) -> bool {
        self.route.has_created.is_some()
    }

    fn run(
        &self,
        node: Node,
        operator: OwnerPermit,
        request: ApiRequest,
    ) -> BoxFuture<'_, Result<Success>> {
        Box::pin(async move {
            let permit = T::authorize(node, operator, request.first_parameter()).await?;
            let arguments = request.arguments(self.route.method, &self.arguments_schema)?;
            let output = (self.route.operation)(node, permit, arguments).await?;
            let status = match self.route.has_created {
                Some(has_created) if has_created(&output) => StatusCode::CREATED,
                _ => StatusCode::OK,
            };
            let body = Rendered::new(output);
            Ok(Success { status, body })
        })
    }
}

impl Visitor for Vec<Box<dyn Handler>> {
    fn visit<T, A, O>(&mut self, route: Route<T, A, O>)
    where
        T: Object,
        A: DeserializeOwned + JsonSchema + Send + 'static,
        O: Serialize + JsonSchema + Send + 'static,
    {
        self.push(Box::new(RouteHandler {
            route,
            arguments_schema: LazyLock::new(arguments::schema::<A>),
        }));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        access::Privilege,
        api::{Method, Segment},
    };

    /// The client fills a path from the arguments, and from an endpoint's reference.
    #[test]
    fn each_path_parameter_is_an_endpoints_reference_or_a_field_of_the_arguments() {
        for handler in HANDLERS.iter() {
            let spec = handler.spec();
            let fields = &handler.arguments_schema()["properties"];
            for segment in spec.segments() {
                if let Segment::Parameter(name) = segment {
                    let is_field = fields.get(name).is_some();
                    assert_ne!(name == "ref", is_field, "{name} in {}", spec.path);
                }
            }
        }
    }

    #[test]
    fn only_a_get_or_a_trial_is_open_to_one_who_may_only_read() {
        let trials = [
            routes::PLAN_FLEET.path,
            routes::PREVIEW_RULES.path,
            routes::TEST_RULES.path,
        ];
        for handler in HANDLERS.iter() {
            let spec = handler.spec();
            if spec.privilege == Privilege::Read && spec.method != Method::Get {
                assert!(trials.contains(&spec.path), "{}", spec.path);
            }
        }
    }
}
