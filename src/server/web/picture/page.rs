//! The picture's page: which endpoints it draws, and what it says of the chosen one.

use askama::Template;

use super::{
    boxes::{Fleet, Island},
    choice::{Choice, Light},
    islands,
};
use crate::{
    access::EndpointState,
    api::routes,
    base::{Result, json::Nothing, page, text},
    endpoints::{
        exposure::{Exposure, ShowExposure},
        map::MappedEndpoint,
    },
    schedules::ListSchedules,
    server::web::{
        format,
        visit::{Page, Visit},
    },
    todos::queues::ListQueues,
};

#[derive(Template)]
#[template(path = "picture.html")]
struct Picture<'a> {
    visit: &'a Visit,
    fleet: &'a Fleet,
    islands: Vec<Island<'a>>,
    /// How many endpoints the fleet has to draw, whatever the search and the page.
    drawable: usize,
    next_cursor: Option<String>,
}

impl Picture<'_> {
    /// The link of an endpoint's box, which chooses it, or undoes that. It stays at the box.
    fn link_to_toggle(&self, slug: &str) -> String {
        let is_chosen = self.fleet.choice.of_endpoint(slug) == Light::Own;
        let value = if is_chosen { "" } else { slug };
        let link = self.visit.link_with("endpoint", value);
        format!("{link}#choose:{slug}")
    }

    /// Each kind of thing that the key could touch, with the first few of that kind.
    fn touched(&self, exposure: &Exposure) -> Vec<(&'static str, String)> {
        let repositories = exposure.repositories.iter();
        let repos: Vec<String> = repositories.map(|one| one.repo.to_string()).collect();
        let mut touched = vec![
            ("Feed", format::some_endpoints(&exposure.feeds)),
            ("Read", format::some_endpoints(&exposure.reads)),
            ("Act in", format::some_of(&repos)),
        ];
        touched.retain(|(_, names)| !names.is_empty());
        if !exposure.webhooks.is_empty() {
            let webhooks = text::count(exposure.webhooks.len(), "webhook");
            touched.push(("Reach", format!("{webhooks} of its own")));
        }
        touched
    }
}

pub async fn show(visit: Visit) -> Page {
    let fleet = load(&visit).await?;

    let mut endpoints = islands::in_order_of_flow(&fleet.map);
    let light = |endpoint: &MappedEndpoint| fleet.choice.of_endpoint(&endpoint.slug);
    endpoints.retain(|endpoint| endpoint.state == EndpointState::Active || light(endpoint).is_on());
    let drawable = endpoints.len();
    // A search hides nothing that is lit, or the key would look safer than it is.
    endpoints.retain(|endpoint| light(endpoint).is_on() || is_found(&visit, &fleet, endpoint));

    let mut endpoints = islands::split(&fleet.map, &endpoints).concat();
    if endpoints.len() as i64 > page::limit(None) {
        // What is lit comes first, so that the first page has it.
        endpoints.sort_by_key(|endpoint| light(endpoint));
    }
    let next_cursor = visit.keep_one_page(&mut endpoints);

    let islands = islands::split(&fleet.map, &endpoints);
    visit.render(&Picture {
        visit: &visit,
        fleet: &fleet,
        islands: islands.iter().map(|island| fleet.island(island)).collect(),
        drawable,
        next_cursor,
    })
}

async fn load(visit: &Visit) -> Result<Fleet> {
    let mut exposure = None;
    if let Some(chosen) = visit.field("endpoint") {
        let asked = visit.call_on(routes::GET_EXPOSURE, &chosen, ShowExposure::default());
        exposure = Some(asked.await?);
    }
    let map = visit.call(routes::MAP_FLEET, Nothing {}).await?;
    let schedules = visit
        .call(routes::LIST_SCHEDULES, ListSchedules::default())
        .await?;
    let queues = visit
        .call(routes::LIST_QUEUES, ListQueues::default())
        .await?;
    Ok(Fleet {
        map,
        schedules: schedules.schedules,
        queues: queues.queues,
        choice: Choice(exposure),
    })
}

/// Whether the search names the endpoint, one of its queues or one of its repositories.
fn is_found(visit: &Visit, fleet: &Fleet, endpoint: &MappedEndpoint) -> bool {
    if visit.field("q").is_none() {
        return true;
    }
    let repositories = endpoint.repositories.iter();
    let repos: Vec<String> = repositories.map(ToString::to_string).collect();
    let queues = fleet.queues.iter();
    let queues = queues.filter(|queue| queue.endpoint == endpoint.slug);

    let mut texts = vec![endpoint.slug.as_str(), endpoint.agent_name.as_str()];
    texts.extend(queues.map(|queue| queue.queue.as_str()));
    texts.extend(repos.iter().map(String::as_str));
    visit.matches_search(&texts)
}
