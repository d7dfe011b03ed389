//! Retrying, releasing or canceling many of an endpoint's todos at once.

use askama::Template;
use strum::VariantArray;

use super::{
    confirm::Question,
    done::Done,
    visit::{Page, Visit},
};
use crate::{
    api::routes,
    base::{Error, Result, Surface, json::Nothing, text::count},
    endpoints::EndpointRow,
    todos::manage::{Action, Bulk},
};

/// An action, and the todos that it takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, VariantArray)]
#[strum(serialize_all = "snake_case")]
enum Choice {
    RetryDead,
    RetryWaiting,
    ReleaseClaimed,
    CancelDead,
    CancelUnfinished,
}

impl Choice {
    fn label(self) -> &'static str {
        match self {
            Self::RetryDead => "Retry the dead letters",
            Self::RetryWaiting => "Retry now the todos that wait for a retry",
            Self::ReleaseClaimed => "Take the claimed todos from their workers",
            Self::CancelDead => "Cancel the dead letters",
            Self::CancelUnfinished => "Cancel every todo that is not done",
        }
    }

    fn request(self, queue: Option<String>) -> Bulk {
        let action = match self {
            Self::RetryDead | Self::RetryWaiting => Action::Retry,
            Self::ReleaseClaimed => Action::Release,
            Self::CancelDead | Self::CancelUnfinished => Action::Cancel,
        };
        Bulk {
            action,
            queue,
            dead: matches!(
                self,
                Self::RetryDead | Self::CancelDead | Self::CancelUnfinished
            ),
            pending: matches!(self, Self::RetryWaiting | Self::CancelUnfinished),
            claimed: matches!(self, Self::ReleaseClaimed | Self::CancelUnfinished),
            done_since: None,
            dry_run: false,
            cursor: None,
        }
    }
}

#[derive(Template)]
#[template(path = "bulk.html")]
struct BulkForm<'a> {
    visit: &'a Visit,
    endpoint: EndpointRow,
    choices: &'static [Choice],
}

impl BulkForm<'_> {
    fn is_chosen(&self, choice: &Choice) -> bool {
        self.visit.fields.one("choice") == choice.to_string()
    }
}

pub async fn show(visit: Visit) -> Page {
    visit.require(routes::BULK_TODOS)?;
    let endpoint = visit.call(routes::GET_ENDPOINT, Nothing {}).await?;
    visit.render(&BulkForm {
        visit: &visit,
        endpoint,
        choices: Choice::VARIANTS,
    })
}

pub async fn run(visit: Visit) -> Page {
    let permit = visit.permit(routes::BULK_TODOS).await?;
    let slug = &permit.endpoint().slug;
    let Ok(choice) = visit.fields.one("choice").parse::<Choice>() else {
        return show(visit.with_error(Error::invalid("choose what to do"))).await;
    };
    let request = choice.request(visit.field("queue"));
    if visit.is_confirmed() {
        let outcome = run_to_end(&visit, request).await;
        return visit
            .conclude(outcome, &format!("/endpoints/{slug}"), show)
            .await;
    }

    let dry_run = Bulk {
        dry_run: true,
        ..request.clone()
    };
    let matching = match visit.call(routes::BULK_TODOS, dry_run).await {
        Ok(counted) if counted.count > 0 => counted.count,
        Ok(_) => return show(visit.with_error(Error::conflict("there is no such todo"))).await,
        Err(error) => return show(visit.with_error(error)).await,
    };
    let queue = request.queue.unwrap_or_else(|| "all of them".into());
    visit.ask(Question {
        heading: format!("{} of {slug}?", choice.label()),
        lead: "This takes every such todo that there is when you confirm.",
        facts: vec![
            ("Queue".into(), queue),
            ("Right now".into(), count(matching, "todo")),
        ],
        button: "Go ahead",
        destructive: request.action != Action::Retry,
        cancel: Some(format!("/endpoints/{slug}/bulk")),
        ..Question::default()
    })
}

async fn run_to_end(visit: &Visit, mut request: Bulk) -> Result<Done> {
    let verb = match request.action {
        Action::Retry => "Retried",
        Action::Release => "Released",
        Action::Cancel => "Canceled",
    };
    let mut total = 0;
    loop {
        let batch = match visit.call(routes::BULK_TODOS, request.clone()).await {
            Ok(batch) => batch,
            Err(error) if total == 0 => return Err(error),
            Err(error) => {
                let todos = count(total, "todo");
                return Ok(Done::warning(format!(
                    "{verb} {todos}, and then stopped: {}",
                    error.wording(Surface::Page)
                )));
            }
        };
        total += batch.count;
        request.cursor = batch.next_cursor;
        if request.cursor.is_none() {
            return Ok(Done::new(format!("{verb} {}.", count(total, "todo"))));
        }
    }
}
