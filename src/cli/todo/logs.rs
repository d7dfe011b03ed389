//! `todo logs`.

use std::time::Duration;

use tokio::time::sleep;

use crate::{
    api::routes,
    cli::{Failure, Global, Outcome, answer::Answer, api::Api, out},
    todos::runs::{GetLogs, Logs},
};

const POLL_INTERVAL: Duration = Duration::from_millis(300);

#[derive(clap::Args)]
pub struct LogsFlags {
    id: String,
    /// The attempt, by its SEQ in `todo get` [default: the latest]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(1..))]
    attempt: Option<i64>,
    /// Keep printing until the run ends, and wait for it if it has not begun
    #[arg(short, long)]
    follow: bool,
}

impl LogsFlags {
    pub async fn run(self, global: Global) -> Outcome {
        let api = Api::connect(global).await?;
        let request = GetLogs {
            tail: None,
            id: self.id.into(),
            attempt: self.attempt,
            offset: None,
        };
        if self.follow {
            return follow(&api, request).await;
        }
        api.send(routes::GET_LOGS, &request).await?.show(print_log)
    }
}

fn print_log(logs: &Logs) {
    match logs.attempt {
        None => out::warn("The todo has never been claimed."),
        Some(seq) if logs.text.is_empty() => out::warn(&format!("Attempt {seq} has no log.")),
        Some(_) => out::write_stdout(&logs.text),
    }
}

async fn follow(api: &Api, mut request: GetLogs) -> Outcome {
    let mut answer = api.send(routes::GET_LOGS, &request).await?;
    loop {
        let logs = &answer.value;
        if !logs.text.is_empty() || logs.finished {
            answer.show(|logs| out::write_stdout(&logs.text))?;
        }
        if logs.finished || out::has_write_failed() {
            return Ok(());
        }
        request.attempt = logs.attempt;
        request.offset = Some(logs.next_offset);
        answer = next_answer(api, &request).await?;
    }
}

/// Waits out an outage of the server, as the run does.
async fn next_answer(api: &Api, request: &GetLogs) -> Outcome<Answer<Logs>> {
    let mut has_warned = false;
    loop {
        sleep(POLL_INTERVAL).await;
        match api.send(routes::GET_LOGS, request).await {
            Err(Failure::Unreachable(cause)) if !has_warned => {
                out::warn(&format!("Will keep trying: {cause}"));
                has_warned = true;
            }
            Err(Failure::Unreachable(_)) => {}
            answer => return answer,
        }
    }
}
