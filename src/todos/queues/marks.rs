//! TRANSITIONAL: this file goes, with the table `marks`, once nothing uses it.

use std::collections::HashMap;

use crate::{
    base::{EndpointId, Result, Time},
    db::{Reader, Tx},
    todos::store::clocks,
};

pub struct Marks(HashMap<EndpointId, HashMap<String, Time>>);

impl Marks {
    pub(super) async fn load(reader: &Reader) -> Result<Self> {
        let mut marks: HashMap<EndpointId, HashMap<_, _>> = HashMap::new();
        for (id, name, at) in reader
            .all("SELECT endpoint_id, name, at FROM marks", &[])
            .await?
        {
            marks.entry(id).or_default().insert(name, at);
        }
        Ok(Self(marks))
    }

    pub fn get(&self, endpoint: &EndpointId, name: &str) -> Option<Time> {
        self.0.get(endpoint)?.get(name).copied()
    }
}

pub async fn set(tx: &Tx, endpoint: &EndpointId, name: &str, at: Time) -> Result<()> {
    let set = "INSERT INTO marks (endpoint_id, name, at) VALUES ($1, $2, $3)
        ON CONFLICT (endpoint_id, name) DO UPDATE SET at = $3";
    tx.execute(set, &[endpoint, &name, &at]).await.map(drop)
}

pub async fn restart_clock(
    tx: &Tx,
    endpoint: &EndpointId,
    _: Option<&str>,
    at: Time,
) -> Result<()> {
    clocks::restart_endpoint(tx, endpoint, at).await
}
