//! Whether a fleet file manages what a page is about.
//!
//! Every visit asks this of the object in its path, and the frame shows the answer. So no page or
//! question that edits an object can leave it out.

use axum::http::Uri;

use crate::{
    access::{OwnerPermit, Privilege},
    base::{Code, Result, json::Nothing},
    fleet::{self, Kind, ManagedObject},
    links,
    node::Node,
    server::signin::Session,
};

/// The kind of object that a path's parameter names, if a fleet file can have that kind.
pub fn kind_in_path(uri: &Uri) -> Option<Kind> {
    let section = uri.path().split('/').nth(1)?;
    section.strip_suffix('s')?.parse().ok()
}

/// Returns the fleet file's record of the object that `reference` names, as a path would.
pub async fn find(
    node: Node,
    session: &Session,
    kind: Kind,
    reference: &str,
) -> Result<Option<ManagedObject>> {
    let operator = session.authorize(Privilege::Read)?;
    let listed = fleet::list_managed(node, operator.clone(), Nothing {}).await?;
    let mut objects = listed.objects;
    objects.retain(|object| object.kind == kind);
    if objects.is_empty() {
        return Ok(None);
    }
    let Some(id) = id_of(node, operator, kind, reference).await? else {
        return Ok(None);
    };
    Ok(objects.into_iter().find(|object| object.id == id))
}

/// A path names an endpoint by its slug or name, and a connection by its name.
async fn id_of(
    node: Node,
    operator: OwnerPermit,
    kind: Kind,
    reference: &str,
) -> Result<Option<String>> {
    match kind {
        Kind::Endpoint => match operator.for_endpoint(node, reference).await {
            Ok(permit) => Ok(Some(permit.endpoint().id.to_string())),
            Err(error) if error.code == Code::NotFound => Ok(None),
            Err(error) => Err(error),
        },
        Kind::Connection => {
            let listed = links::list_connections(node, operator, Nothing {}).await?;
            let found = listed.connections.iter().find(|row| row.name == reference);
            Ok(found.map(|row| row.id.to_string()))
        }
        Kind::Webhook | Kind::Hook | Kind::Schedule => Ok(Some(reference.into())),
    }
}
