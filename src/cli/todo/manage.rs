//! The operator's `todo retry`, `todo cancel` and `todo release --endpoint`.

use indicatif::ProgressBar;
use serde_json::json;

use super::{read, show};
use crate::{
    access::View,
    api::routes,
    base::{
        Code, Span,
        text::{count, quoted},
    },
    cli::{
        Failure, Global, Outcome,
        answer::Answer,
        api::Api,
        out::{self, Consent, say},
        terms,
    },
    todos::{
        GetTodo, PayloadOptions, Row,
        manage::{Action, Bulk, Bulked, One},
    },
};

#[derive(clap::Args)]
pub struct Selection {
    /// These todos. For many, give --endpoint and say which
    #[arg(value_name = "ID", required_unless_present = "endpoint")]
    #[arg(conflicts_with_all = ["queue", "dead", "pending", "claimed", "done_since", "dry_run"])]
    ids: Vec<String>,
    /// The endpoint whose todos these are
    #[arg(long, value_name = "REF")]
    endpoint: Option<String>,
    /// Only this queue
    #[arg(short, long)]
    queue: Option<String>,
    /// Its dead letters
    #[arg(long)]
    dead: bool,
    /// Its todos that wait for a retry; `cancel` also takes all pending ones
    #[arg(long)]
    pending: bool,
    /// Its todos under a lease (cancel only)
    #[arg(long)]
    claimed: bool,
    /// Its todos that became done within this time (retry only)
    #[arg(long, value_name = "DURATION", value_parser = terms::span)]
    done_since: Option<Span>,
    /// Count them, but change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    consent: Consent,
}

impl Selection {
    /// Selects one todo of an endpoint, or without an id, all that are under a lease.
    pub fn leases(
        id: Option<String>,
        endpoint: String,
        queue: Option<String>,
        consent: Consent,
    ) -> Self {
        Self {
            ids: Vec::from_iter(id),
            endpoint: Some(endpoint),
            queue,
            dead: false,
            pending: false,
            claimed: true,
            done_since: None,
            dry_run: false,
            consent,
        }
    }

    pub async fn run(self, global: Global, action: Action) -> Outcome {
        let endpoint = match self.endpoint.as_deref() {
            Some(endpoint) if self.ids.is_empty() => endpoint,
            endpoint => {
                let api = Api::connect(global).await?;
                return act_on_each(&api, action, &self.ids, endpoint).await;
            }
        };
        let bulk = Bulk {
            action,
            queue: self.queue,
            dead: self.dead,
            pending: self.pending,
            claimed: self.claimed,
            done_since: self.done_since,
            dry_run: self.dry_run,
            cursor: None,
        };
        if bulk.states().is_err() {
            let last_flag = match action {
                Action::Retry => "--done-since",
                Action::Release | Action::Cancel => "--claimed",
            };
            return Err(Failure::Usage(format!(
                "say which todos to {action}: ids, or --dead, --pending or {last_flag}"
            )));
        }
        let api = Api::connect(global).await?;
        act_in_bulk(&api, endpoint, bulk, self.consent).await
    }
}

async fn act_on_one(
    api: &Api,
    action: Action,
    id: &str,
    endpoint: Option<&str>,
) -> Outcome<Answer<Row>> {
    let one = One {
        id: id.to_owned().into(),
        if_attempts_total: None,
    };
    if endpoint.is_some() {
        let without_payload = GetTodo {
            id: one.id.clone(),
            attempts_limit: Some(0),
            payload: PayloadOptions {
                payload_fields: None,
                payload_view: Some(View::None),
            },
        };
        read::get_as_operator(api, endpoint, &without_payload).await?;
    }
    let route = match action {
        Action::Retry => routes::RETRY_TODO,
        Action::Release => routes::RELEASE_TODO,
        Action::Cancel => routes::CANCEL_TODO,
    };
    api.send(route, &one).await
}

/// Goes on past a todo that is refused, and fails at the end if any was.
async fn act_on_each(api: &Api, action: Action, ids: &[String], endpoint: Option<&str>) -> Outcome {
    let tell = |row: &Row| {
        let done = past_tense(action);
        if row.canceled {
            say!("{done} {}.", row.id);
        } else {
            say!("{done} {}; it is {}.", row.id, show::state(row));
        }
    };
    if let [id] = ids {
        return act_on_one(api, action, id, endpoint).await?.show(tell);
    }
    let mut todos = Vec::new();
    let mut refused = Vec::new();
    for id in ids {
        match act_on_one(api, action, id, endpoint).await {
            Ok(answer) if api.global.json => todos.push(answer.json),
            Ok(answer) => tell(&answer.value),
            Err(Failure::Refused(error)) if concerns_one_todo(error.code) => {
                out::warn(&format!("error: {}: {error}", quoted(id)));
                refused.push(json!({"id": id, "code": error.code, "error": error.message()}));
            }
            Err(failure) => return Err(failure),
        }
    }
    if api.global.json {
        out::json(&json!({"todos": todos, "refused": refused}));
    }
    if refused.is_empty() {
        Ok(())
    } else {
        Err(Failure::Found)
    }
}

fn concerns_one_todo(code: Code) -> bool {
    matches!(code, Code::NotFound | Code::Conflict | Code::Forbidden)
}

/// Counts, asks, and then acts.
async fn act_in_bulk(api: &Api, endpoint: &str, bulk: Bulk, consent: Consent) -> Outcome {
    let action = bulk.action;
    let place = out::line(endpoint);
    let dry_run = Bulk {
        dry_run: true,
        ..bulk.clone()
    };
    let counted = api.send_for(routes::BULK_TODOS, endpoint, &dry_run).await?;
    let expected = counted.value.count;
    let todos = count(expected, "todo");
    if bulk.dry_run {
        return counted.show(|_| say!("This would {action} {todos} on {place}."));
    }

    // With no todo to ask about, none is touched: not even one that has come since the count.
    let mut changed = 0;
    if expected > 0 {
        consent.ask(&format!("This will {action} {todos} on {place}. Go on?"))?;
        changed = send_until_done(api, endpoint, bulk, expected).await?;
    }
    let total = Bulked {
        action,
        count: changed,
        next_cursor: None,
        dry_run: false,
    };
    let todos = count(changed, "todo");
    Answer::<Bulked>::of(total, api.global)?
        .show(|_| say!("{} {todos} on {place}.", past_tense(action)))
}

/// Follows the cursor to the end, and returns how many todos were changed.
async fn send_until_done(api: &Api, endpoint: &str, mut bulk: Bulk, expected: i64) -> Outcome<i64> {
    let progress = ProgressBar::new(expected as u64);
    let mut changed = 0;
    loop {
        let step = match api.send_for(routes::BULK_TODOS, endpoint, &bulk).await {
            Ok(answer) => answer.value,
            Err(failure) => {
                progress.finish_and_clear();
                let todos = count(changed, "todo");
                out::warn(&format!(
                    "Stopped after at least {todos}; run it again for the rest."
                ));
                return Err(failure);
            }
        };
        changed += step.count;
        progress.set_position(changed as u64);
        if step.next_cursor.is_none() {
            progress.finish_and_clear();
            return Ok(changed);
        }
        bulk.cursor = step.next_cursor;
    }
}

fn past_tense(action: Action) -> &'static str {
    match action {
        Action::Retry => "Retried",
        Action::Release => "Released",
        Action::Cancel => "Canceled",
    }
}
