//! Keeps the server's stream open, and passes its notifications to the MCP client.

use std::{convert::Infallible, time::Duration};

use reqwest::Response;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};

use super::{stdio::ToClient, upstream::Upstream};
use crate::{base::Code, runner::backoff::Backoff};

/// The server sends a comment every 15 s, so a stream that is silent for this long is dead.
const LONGEST_SILENCE: Duration = Duration::from_secs(40);
/// After a stream that lasted this long, the back-off starts afresh.
const HEALTHY_STREAM: Duration = Duration::from_secs(10);
/// Refused keys count against this machine's address, so one is not tried more often than this.
const REFUSED_KEY_PAUSE: Duration = Duration::from_secs(30);

pub async fn relay(upstream: &Upstream, to_client: &ToClient) -> Infallible {
    let connection = &upstream.connection;
    let mut backoff = Backoff::new();
    let mut is_reconnecting = false;
    loop {
        let client = connection.client();
        match upstream.open_stream().await {
            Ok(stream) => {
                if is_reconnecting {
                    // The grant may have changed while no stream was open.
                    let method = "notifications/tools/list_changed";
                    let message = json!({"jsonrpc": "2.0", "method": method});
                    to_client.send(message.to_string()).await;
                }
                let start = Instant::now();
                relay_events(stream, to_client).await;
                if start.elapsed() > HEALTHY_STREAM {
                    backoff = Backoff::new();
                }
            }
            // A todo token has no stream.
            Err(error) if error.code() == Some(Code::MethodNotAllowed) => {
                return std::future::pending().await;
            }
            Err(error) => {
                connection.note_outage(&error);
                if error.code() == Some(Code::Unauthorized) {
                    connection
                        .wait_for_new_key(&client, REFUSED_KEY_PAUSE)
                        .await;
                }
            }
        }
        is_reconnecting = true;
        backoff.pause().await;
    }
}

/// Passes on each event until the stream ends. The server writes an event's data on one line.
async fn relay_events(mut stream: Response, to_client: &ToClient) {
    let mut buffer = Vec::new();
    while let Ok(Ok(Some(chunk))) = timeout(LONGEST_SILENCE, stream.chunk()).await {
        buffer.extend(chunk);
        while let Some(end) = buffer.iter().position(|byte| *byte == b'\n') {
            let line: Vec<u8> = buffer.drain(..=end).collect();
            if let Some(data) = line.strip_prefix(b"data:")
                && let Ok(message) = serde_json::from_slice::<Value>(data)
            {
                to_client.send(message.to_string()).await;
            }
        }
    }
}
