//! The table `fleet_objects`: what an apply made or adopted, as that apply left it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::file::Kind;
use crate::{
    base::{OwnerId, Result, Time},
    db::{Reader, Tx, record, sql},
};

record! {
    #[derive(Debug, Clone, PartialEq)]
    pub struct Managed in "fleet_objects" {
        pub kind: Kind,
        pub name: String,
        pub object_id: String,
        pub spec: Value,
        /// The end that an endpoint's `ttl` led to.
        pub expires_at: Option<Time>,
        /// A keyed hash of the secret that the file last led to.
        pub secret_digest: Option<Vec<u8>>,
    }
}

record! {
    #[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
    pub struct ManagedObject in "fleet_objects" {
        pub kind: Kind,
        /// The name of its table in the file.
        pub name: String,
        pub id: String = "object_id",
    }
}

impl ManagedObject {
    /// Its table in the file, such as `endpoints.triage`.
    pub fn table(&self) -> String {
        self.kind.path(&self.name)
    }
}

pub async fn list(reader: &Reader, owner: &OwnerId) -> Result<Vec<ManagedObject>> {
    let select = sql!(
        "SELECT {} FROM fleet_objects WHERE owner_id = $1 ORDER BY kind, name",
        ManagedObject::COLUMNS
    );
    reader.all(select, &[owner]).await
}

pub async fn of_owner(reader: &Reader, owner: &OwnerId) -> Result<Vec<Managed>> {
    let select = sql!(
        "SELECT {} FROM fleet_objects WHERE owner_id = $1",
        Managed::COLUMNS
    );
    reader.all(select, &[owner]).await
}

pub async fn save(tx: &Tx, owner: &OwnerId, object: &Managed) -> Result<()> {
    let upsert = "
        INSERT INTO fleet_objects (owner_id, kind, name, object_id, spec, expires_at, secret_digest)
        VALUES ($1, $2, $3, $4, $5, $6, $7)
        ON CONFLICT (owner_id, kind, name) DO UPDATE
        SET object_id = $4, spec = $5, expires_at = $6, secret_digest = $7";
    tx.defer(
        upsert,
        &[
            owner,
            &object.kind,
            &object.name,
            &object.object_id,
            &object.spec,
            &object.expires_at,
            &object.secret_digest,
        ],
    )
    .await
}

pub async fn delete(tx: &Tx, owner: &OwnerId, object: &Managed) -> Result<()> {
    let delete = "DELETE FROM fleet_objects WHERE owner_id = $1 AND kind = $2 AND name = $3";
    tx.defer(delete, &[owner, &object.kind, &object.name]).await
}
