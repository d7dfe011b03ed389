//! The MCP client's side of the bridge: one message on each line.

use std::io;

use futures_util::{Stream, stream};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Stdin},
    sync::mpsc,
};

use crate::runner::json_line::json_line;

/// This is above the server's own limit, so that clients usually see the server's refusal.
const LONGEST_MESSAGE: u64 = 8 << 20;
const MOST_QUEUED_MESSAGES: usize = 64;

pub struct ToClient(mpsc::Sender<String>);

impl ToClient {
    pub async fn send(&self, message: String) {
        // This fails only when the writing has ended, which ends the bridge.
        let _ = self.0.send(message).await;
    }
}

/// A way to send messages, and the future that writes them until that is dropped.
pub fn output() -> (ToClient, impl Future<Output = io::Result<()>>) {
    let (sender, mut messages) = mpsc::channel::<String>(MOST_QUEUED_MESSAGES);
    let writing = async move {
        let mut stdout = tokio::io::stdout();
        while let Some(message) = messages.recv().await {
            stdout.write_all(json_line(&message).as_bytes()).await?;
            stdout.flush().await?;
        }
        Ok(())
    };
    (ToClient(sender), writing)
}

/// The lines of standard input, each cut at [`LONGEST_MESSAGE`].
pub fn lines() -> impl Stream<Item = Vec<u8>> {
    let stdin = BufReader::new(tokio::io::stdin());
    stream::unfold(stdin, async |mut stdin| {
        let line = read_part(&mut stdin).await?;
        if !line.ends_with(b"\n") {
            skip_rest_of_line(&mut stdin).await;
        }
        Some((line, stdin))
    })
}

/// Reads up to a line break or the limit. Returns `None` at the end of the input.
async fn read_part(stdin: &mut BufReader<Stdin>) -> Option<Vec<u8>> {
    let mut part = Vec::new();
    let mut limited = stdin.take(LONGEST_MESSAGE);
    match limited.read_until(b'\n', &mut part).await {
        Ok(0) | Err(_) => None,
        Ok(_) => Some(part),
    }
}

async fn skip_rest_of_line(stdin: &mut BufReader<Stdin>) {
    while let Some(part) = read_part(stdin).await {
        if part.ends_with(b"\n") {
            return;
        }
    }
}
