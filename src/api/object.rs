//! What a route acts on, which decides the permit that its operation is given.

use crate::{
    access::{OwnerPermit, Permit, Seen},
    base::{Result, Version},
    node::Node,
};

/// What the first parameter of a route's path leads to.
pub trait Object: 'static {
    type Permit: Send;

    /// Narrows the operator's permit to the object that `parameter` names.
    fn authorize(
        node: Node,
        operator: OwnerPermit,
        parameter: &str,
    ) -> impl Future<Output = Result<Self::Permit>> + Send;

    /// Has changes refused unless the object still has `version`, if it is of a kind that has one.
    fn having_seen(permit: Self::Permit, _: Version) -> Self::Permit {
        permit
    }
}

/// An object of routes whose path parameters are all fields of their arguments.
pub trait NamedInArguments: Object {}

/// Everything of the operator's owner. The operation itself looks up any id in the path.
pub enum Owner {}

/// The endpoint whose slug, id or name is the path's `{ref}`.
pub enum Endpoint {}

/// The endpoint that has the todo which the path names.
pub enum Todo {}

/// The endpoint that has the webhook which the path names.
pub enum Webhook {}

/// The endpoint that has the notify hook which the path names.
pub enum Hook {}

/// The endpoint that has the schedule which the path names.
pub enum Schedule {}

/// The endpoint that staged the action which the path names.
pub enum Action {}

impl NamedInArguments for Owner {}
impl NamedInArguments for Todo {}
impl NamedInArguments for Webhook {}
impl NamedInArguments for Hook {}
impl NamedInArguments for Schedule {}
impl NamedInArguments for Action {}

impl Object for Owner {
    type Permit = OwnerPermit;

    async fn authorize(_: Node, operator: OwnerPermit, _: &str) -> Result<OwnerPermit> {
        Ok(operator)
    }
}

impl Object for Endpoint {
    type Permit = Permit;

    async fn authorize(node: Node, operator: OwnerPermit, reference: &str) -> Result<Permit> {
        operator.for_endpoint(node, reference).await
    }

    fn having_seen(permit: Permit, version: Version) -> Permit {
        permit.having_seen(Seen::Endpoint(version))
    }
}

impl Object for Todo {
    type Permit = Permit;

    async fn authorize(node: Node, operator: OwnerPermit, id: &str) -> Result<Permit> {
        operator.for_todo(node, id).await
    }
}

impl Object for Webhook {
    type Permit = Permit;

    async fn authorize(node: Node, operator: OwnerPermit, id: &str) -> Result<Permit> {
        operator.for_webhook(node, id).await
    }

    fn having_seen(permit: Permit, version: Version) -> Permit {
        permit.having_seen(Seen::Webhook(version))
    }
}

impl Object for Hook {
    type Permit = Permit;

    async fn authorize(node: Node, operator: OwnerPermit, id: &str) -> Result<Permit> {
        operator.for_hook(node, id).await
    }
}

impl Object for Schedule {
    type Permit = Permit;

    async fn authorize(node: Node, operator: OwnerPermit, id: &str) -> Result<Permit> {
        operator.for_schedule(node, id).await
    }
}

impl Object for Action {
    type Permit = Permit;

    async fn authorize(node: Node, operator: OwnerPermit, id: &str) -> Result<Permit> {
        operator.for_action(node, id).await
    }
}
