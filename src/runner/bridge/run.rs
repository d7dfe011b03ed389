//! Joins the parts of the bridge, and runs them until the MCP client leaves.

use std::io;

use tokio::sync::Notify;

use super::{notifications, requests::Requests, stdio, upstream::Upstream};
use crate::{
    client::{ClientError, ClientResult},
    runner::connection::Connection,
};

pub async fn bridge(connection: Connection) -> ClientResult<()> {
    let (to_client, writing) = stdio::output();
    // This owns `to_client`, so the writing ends once the relaying has.
    let relaying = async move {
        let upstream = Upstream::new(connection);
        let initialized = Notify::new();
        let requests = Requests::new(&upstream, &to_client, &initialized);
        let notifying = async {
            initialized.notified().await;
            notifications::relay(&upstream, &to_client).await
        };
        tokio::select! {
            () = requests.serve(stdio::lines()) => Ok(()),
            never = notifying => match never {},
        }
    };
    match tokio::try_join!(relaying, writing) {
        Ok(_) => Ok(()),
        // A client leaves by closing either of its pipes.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        Err(error) => Err(ClientError::refused(format!(
            "cannot write to standard output: {error}"
        ))),
    }
}
