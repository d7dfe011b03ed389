//! TRANSITIONAL: this file goes, with the table `marks`, once nothing uses it.

use crate::{
    base::{EndpointId, Result, Time},
    db::Tx,
};

pub async fn set(tx: &Tx, endpoint: &EndpointId, name: &str, at: Time) -> Result<()> {
    let set = "INSERT INTO marks (endpoint_id, name, at) VALUES ($1, $2, $3)
        ON CONFLICT (endpoint_id, name) DO UPDATE SET at = $3";
    tx.execute(set, &[endpoint, &name, &at]).await.map(drop)
}
