//! Moving an endpoint's webhooks, schedules and unfinished todos to another.

use askama::Template;

use super::{
    choices,
    confirm::Question,
    done::Done,
    visit::{Page, Visit},
};
use crate::{
    api::routes,
    base::{json::Nothing, text::count},
    endpoints::{
        EndpointRow,
        transfer::{Move, Moved},
    },
};

#[derive(Template)]
#[template(path = "move.html")]
struct MoveForm<'a> {
    visit: &'a Visit,
    endpoint: EndpointRow,
    others: Vec<EndpointRow>,
}

pub async fn show(visit: Visit) -> Page {
    visit.require(routes::MOVE_ENDPOINT)?;
    let endpoint = visit.call(routes::GET_ENDPOINT, Nothing {}).await?;
    let mut others = choices::active_endpoints(&visit).await?;
    others.retain(|other| other.id != endpoint.id);
    visit.render(&MoveForm {
        visit: &visit,
        endpoint,
        others,
    })
}

#[derive(Template)]
#[template(path = "moved.html")]
struct MoveReport<'a> {
    visit: &'a Visit,
    summary: String,
    moved: Moved,
}

pub async fn start(visit: Visit) -> Page {
    let permit = visit.permit(routes::MOVE_ENDPOINT).await?;
    let to = match choices::chosen_endpoint(&visit) {
        Ok(to) => to,
        Err(error) => return show(visit.with_error(error)).await,
    };
    if !visit.is_confirmed() {
        let from = &permit.endpoint().slug;
        return visit.ask(Question {
            heading: format!("Move the work of {from} to {to}?"),
            lead: "Whoever has the new endpoint’s key can read and work all of it. A worker that \
                   has claimed one of these todos loses its lease.",
            button: "Move the work",
            cancel: Some(format!("/endpoints/{from}/move")),
            ..Question::default()
        });
    }

    let moved = match visit.call(routes::MOVE_ENDPOINT, Move { to }).await {
        Ok(moved) => moved,
        Err(error) => return show(visit.with_error(error)).await,
    };
    let summary = summarize(&moved);
    if moved.leftovers.is_empty() {
        return visit.redirect(Done::new(summary), &format!("/endpoints/{}", moved.to));
    }
    // A redirect would lose the list of what is still to be seen to.
    visit.show_once(&MoveReport {
        visit: &visit,
        summary,
        moved,
    })
}

fn summarize(moved: &Moved) -> String {
    format!(
        "Moved {}, {}, {} and {} from {} to {}, and released {}.",
        count(moved.todos, "todo"),
        count(moved.webhooks, "webhook"),
        count(moved.routes, "route"),
        count(moved.schedules, "schedule"),
        moved.from,
        moved.to,
        count(moved.leases_released, "lease"),
    )
}
