//! What notify hooks are told about todos.

use super::Todo;
use crate::{access::Endpoint, base::Result, db::Tx};

pub async fn created(_: &Tx, _: &Endpoint, _: &Todo) -> Result<()> {
    Ok(())
}

pub async fn requeued(_: &Tx, _: &Endpoint, _: &Todo) -> Result<()> {
    Ok(())
}

pub async fn dead_lettered(_: &Tx, _: &Endpoint, _: &Todo) -> Result<()> {
    Ok(())
}
