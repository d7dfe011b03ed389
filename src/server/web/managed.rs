//! Whether a fleet file manages what a page is about.
//!
//! Every visit asks this of the object in its path, and the frame shows the answer. So no page or
//! question that edits an object can leave it out.

use super::visit::Visit;
use crate::{
    api::routes,
    base::{Code, Result, json::Nothing},
    fleet::{Kind, ManagedObject},
};

/// Returns the fleet file's record of the object in the path, if it has one.
pub async fn of_path(visit: &Visit) -> Result<Option<ManagedObject>> {
    let Some(kind) = kind_in_path(visit) else {
        return Ok(None);
    };
    let mut objects = list(visit, kind).await?;
    if objects.is_empty() {
        return Ok(None);
    }
    let Some(id) = id_in_path(visit, kind).await? else {
        return Ok(None);
    };
    objects.retain(|object| object.id == id);
    Ok(objects.pop())
}

/// The same, for a page that edits an object which its path does not name.
pub async fn find(visit: &Visit, kind: Kind, id: &str) -> Result<Option<ManagedObject>> {
    let objects = list(visit, kind).await?;
    Ok(objects.into_iter().find(|object| object.id == id))
}

async fn list(visit: &Visit, kind: Kind) -> Result<Vec<ManagedObject>> {
    let mut objects = visit.call(routes::LIST_MANAGED, Nothing {}).await?.objects;
    objects.retain(|object| object.kind == kind);
    Ok(objects)
}

fn kind_in_path(visit: &Visit) -> Option<Kind> {
    if visit.path_parameter.is_empty() {
        return None;
    }
    let section = visit.uri.path().split('/').nth(1)?;
    section.strip_suffix('s')?.parse().ok()
}

/// A path names an endpoint by its slug or name, and a connection by its name.
async fn id_in_path(visit: &Visit, kind: Kind) -> Result<Option<String>> {
    match kind {
        Kind::Endpoint => match visit.permit(routes::GET_ENDPOINT).await {
            Ok(permit) => Ok(Some(permit.endpoint().id.to_string())),
            Err(error) if error.code == Code::NotFound => Ok(None),
            Err(error) => Err(error),
        },
        Kind::Connection => {
            let listed = visit.call(routes::LIST_CONNECTIONS, Nothing {}).await?;
            let mut connections = listed.connections.iter();
            let found = connections.find(|row| row.name == visit.path_parameter);
            Ok(found.map(|row| row.id.to_string()))
        }
        Kind::Webhook | Kind::Hook | Kind::Schedule => Ok(Some(visit.path_parameter.clone())),
    }
}
