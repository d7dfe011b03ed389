//! The operator's `todo retry`, `todo cancel` and `todo release --endpoint`.

use indicatif::ProgressBar;
use serde::Serialize;
use serde_json::{Value, json};

use super::show;
use crate::{
    access::View,
    base::{
        Code, Error, Span,
        json::{self, Nothing},
        text::{count, quoted},
    },
    cli::{
        Failure, Global, Outcome,
        api::{Answer, Api},
        out::{self, Consent, say},
        terms,
    },
    endpoints::EndpointRow,
    todos::{
        Detail, PayloadOptions, Row,
        manage::{Action, Bulk, Bulked},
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
    /// Its waiting todos; `retry` takes those that wait for a retry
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
    /// One todo of an endpoint, or else all its leases.
    pub fn leases(
        id: Option<String>,
        endpoint: String,
        queue: Option<String>,
        consent: Consent,
    ) -> Self {
        let (ids, endpoint) = (Vec::from_iter(id), Some(endpoint));
        Self {
            ids,
            endpoint,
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
        let Self {
            ids,
            endpoint,
            queue,
            dead,
            pending,
            claimed,
            done_since,
            dry_run,
            consent,
        } = self;
        let Some(endpoint) = endpoint.as_ref().filter(|_| ids.is_empty()) else {
            return each(
                &Api::connect(global).await?,
                action,
                &ids,
                endpoint.as_deref(),
            )
            .await;
        };
        let bulk = Bulk {
            action,
            queue,
            dead,
            pending,
            claimed,
            done_since,
            dry_run,
            cursor: None,
        };
        if bulk.states().is_err() {
            let flags = if action == Action::Retry {
                "--done-since"
            } else {
                "--claimed"
            };
            return Err(Failure::Usage(format!(
                "say which todos to {action}: ids, or --dead, --pending or {flags}"
            )));
        }
        many(&Api::connect(global).await?, endpoint, bulk, consent).await
    }
}

/// A todo, as long as it is this endpoint's.
pub async fn get(
    api: &Api,
    endpoint: &str,
    id: &str,
    query: &impl Serialize,
) -> Outcome<Answer<Detail>> {
    let endpoint = api
        .get::<EndpointRow>(&["endpoints", endpoint], &Nothing {})
        .await?
        .value;
    let todo = api.get::<Detail>(&["todos", id], query).await?;
    if todo.value.endpoint_id != endpoint.id {
        let other = &todo.value.endpoint_id;
        return Err(Error::not_found(format!(
            "no todo {} on {}; it is on {other}",
            quoted(id),
            endpoint.slug
        ))
        .into());
    }
    Ok(todo)
}

/// Goes on past a todo that refuses, and fails at the end.
async fn each(api: &Api, action: Action, ids: &[String], endpoint: Option<&str>) -> Outcome {
    let one = async |id: &str| {
        if let Some(endpoint) = endpoint {
            get(
                api,
                endpoint,
                id,
                &PayloadOptions {
                    payload_fields: None,
                    payload_view: Some(View::None),
                },
            )
            .await?;
        }
        api.post::<Row>(&["todos", id, &action.to_string()], &Nothing {})
            .await
    };
    let tell = |row: &Row| say!("{} {}; it is {}.", done(action), row.id, show::state(row));
    if let [id] = ids {
        return one(id).await?.show(tell);
    }
    let (mut todos, mut refused) = (Vec::new(), Vec::<Value>::new());
    for id in ids {
        match one(id).await {
            Ok(row) if api.global.json => todos.push(row.json),
            Ok(row) => tell(&row.value),
            Err(Failure::Refused(e))
                if matches!(e.code, Code::NotFound | Code::Conflict | Code::Forbidden) =>
            {
                out::warn(&format!("error: {}: {e}", quoted(id)));
                refused.push(json!({"id": id, "code": e.code, "error": e.message()}));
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

async fn many(api: &Api, endpoint: &str, mut bulk: Bulk, consent: Consent) -> Outcome {
    let (path, action) = (["endpoints", endpoint, "todos", "bulk"], bulk.action);
    let counted = api
        .post::<Bulked>(
            &path,
            &Bulk {
                dry_run: true,
                ..bulk.clone()
            },
        )
        .await?;
    let (expected, place) = (counted.value.count, out::line(endpoint));
    if bulk.dry_run {
        return counted.show(|_| {
            say!(
                "This would {action} {} on {place}.",
                count(expected, "todo")
            )
        });
    }
    if expected > 0 {
        consent.ask(&format!(
            "This will {action} {} on {place}. Go on?",
            count(expected, "todo")
        ))?;
    }
    let (progress, mut total) = (
        ProgressBar::new(expected as u64),
        Bulked {
            count: 0,
            dry_run: false,
            ..counted.value
        },
    );
    // With none to ask about, none is touched: not even one that has come since.
    let mut more = expected > 0;
    while more {
        let step = api.post::<Bulked>(&path, &bulk).await.inspect_err(|_| {
            progress.finish_and_clear();
            out::warn(&format!(
                "Stopped after at least {}; run it again for the rest.",
                count(total.count, "todo")
            ));
        })?;
        total.count += step.value.count;
        progress.set_position(total.count as u64);
        (more, bulk.cursor) = (step.value.next_cursor.is_some(), step.value.next_cursor);
    }
    progress.finish_and_clear();
    Answer::of(json::value(&total), api.global)?.show(|total: &Bulked| {
        say!(
            "{} {} on {place}.",
            done(action),
            count(total.count, "todo")
        )
    })
}

fn done(action: Action) -> &'static str {
    match action {
        Action::Retry => "Retried",
        Action::Release => "Released",
        Action::Cancel => "Canceled",
    }
}
