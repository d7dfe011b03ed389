//! The boxes of one island, with their words and the ids of the boxes that they lead to.

use url::form_urlencoded;

use super::{
    choice::{Choice, Light},
    islands,
};
use crate::{
    access::EndpointState,
    base::Span,
    endpoints::map::{Consequence, FleetMap, MappedEndpoint, MappedWebhook},
    links::Repository,
    schedules::ScheduleRow,
    server::web::format,
    todos::queues::QueueRow,
    webhooks::RuleAction,
};

/// All that the picture is drawn from.
pub struct Fleet {
    pub map: FleetMap,
    pub schedules: Vec<ScheduleRow>,
    pub queues: Vec<QueueRow>,
    pub choice: Choice,
}

pub struct Island<'a> {
    pub ways_in: Vec<WayIn>,
    pub endpoints: Vec<EndpointBox<'a>>,
    pub repositories: Vec<RepositoryBox<'a>>,
}

/// A webhook or a schedule.
pub struct WayIn {
    pub id: String,
    pub link: String,
    pub name: String,
    pub about: String,
    /// A schedule has no deliveries.
    pub delivered: Option<i64>,
    pub quarantined: i64,
    pub light: Light,
    pub branches: Vec<Branch>,
}

/// A rule, or what happens when there is none.
pub struct Branch {
    pub name: String,
    /// A rule that has no name goes by its expression.
    pub is_expression: bool,
    /// Only a rule's matches are counted.
    pub matches: Option<i64>,
    pub outcome: String,
    /// It names a queue that none of its targets has.
    pub is_dead_end: bool,
    pub leads_to: String,
}

pub struct EndpointBox<'a> {
    pub id: String,
    pub row: &'a MappedEndpoint,
    pub is_active: bool,
    pub queues: Vec<&'a QueueRow>,
    pub light: Light,
    pub powers: Vec<&'static str>,
    /// Names, where `hands_to` has ids.
    pub handoffs: String,
    pub hands_to: String,
    pub leads_to: String,
}

pub struct RepositoryBox<'a> {
    pub id: String,
    pub row: &'a Repository,
    /// The names of the endpoints that act in it.
    pub actors: String,
    pub light: Light,
}

impl Fleet {
    pub fn island<'a>(&'a self, endpoints: &[&'a MappedEndpoint]) -> Island<'a> {
        let is_here = |slug: &String| endpoints.iter().any(|endpoint| endpoint.slug == *slug);
        let mut ways_in = Vec::new();
        for webhook in &self.map.webhooks {
            if islands::endpoints_of(webhook).any(is_here) {
                ways_in.push(self.webhook(webhook));
            }
        }
        for schedule in &self.schedules {
            if is_here(&schedule.endpoint) {
                ways_in.push(self.schedule(schedule));
            }
        }

        let mut repositories: Vec<RepositoryBox> = Vec::new();
        for endpoint in endpoints.iter().copied() {
            for repository in &endpoint.repositories {
                if !repositories.iter().any(|drawn| drawn.row == repository) {
                    repositories.push(self.repository(repository, endpoints));
                }
            }
        }
        Island {
            ways_in,
            endpoints: endpoints.iter().map(|row| self.endpoint(row)).collect(),
            repositories,
        }
    }

    fn webhook(&self, webhook: &MappedWebhook) -> WayIn {
        let mut branches = Vec::new();
        for rule in &webhook.rules {
            branches.push(Branch {
                is_expression: rule.name.is_none(),
                matches: Some(rule.matches),
                ..Branch::of(rule.name.as_ref().unwrap_or(&rule.expr), &rule.then)
            });
        }
        let rest = if branches.is_empty() {
            "Every delivery"
        } else {
            "Anything else"
        };
        branches.push(Branch::of(rest, &webhook.otherwise));

        let name = match &webhook.name {
            Some(name) => name.clone(),
            None => format!("{} webhook", webhook.source_type),
        };
        WayIn {
            id: webhook.webhook_id.to_string(),
            link: format!("/webhooks/{}", webhook.webhook_id),
            name,
            about: describe(webhook),
            delivered: Some(webhook.delivered),
            quarantined: webhook.quarantined,
            light: self.choice.of_webhook(&webhook.webhook_id),
            branches,
        }
    }

    fn schedule(&self, schedule: &ScheduleRow) -> WayIn {
        let tick = Consequence {
            action: RuleAction::to_queue(&schedule.queue),
            recipients: vec![schedule.endpoint.clone()],
        };
        let about = match schedule.next_at {
            Some(_) => format!("Schedule: {}", schedule.timing),
            None => "Schedule: stopped".into(),
        };
        WayIn {
            id: schedule.id.to_string(),
            link: format!("/schedules/{}", schedule.id),
            name: schedule.name.clone(),
            about,
            delivered: None,
            quarantined: 0,
            light: self.choice.of_schedule(),
            branches: vec![Branch::of("Every tick", &tick)],
        }
    }

    fn endpoint<'a>(&'a self, row: &'a MappedEndpoint) -> EndpointBox<'a> {
        let is_active = row.state == EndpointState::Active;
        let handoff_to: &[String] = if is_active { &row.handoff_to } else { &[] };
        let queues = self.queues.iter();
        let repository_ids: Vec<String> = row.repositories.iter().map(repository_id).collect();
        EndpointBox {
            id: endpoint_id(&row.slug),
            row,
            is_active,
            queues: queues.filter(|queue| queue.endpoint == row.slug).collect(),
            light: self.choice.of_endpoint(&row.slug),
            powers: self.choice.powers_over(&row.slug),
            handoffs: format::some_endpoints(handoff_to),
            hands_to: endpoint_ids(handoff_to),
            leads_to: repository_ids.join(" "),
        }
    }

    fn repository<'a>(
        &self,
        row: &'a Repository,
        endpoints: &[&MappedEndpoint],
    ) -> RepositoryBox<'a> {
        let actors = endpoints
            .iter()
            .filter(|endpoint| endpoint.repositories.contains(row));
        let slugs: Vec<String> = actors.map(|endpoint| endpoint.slug.clone()).collect();
        RepositoryBox {
            id: repository_id(row),
            row,
            actors: format::some_endpoints(&slugs),
            light: self.choice.of_repository(row),
        }
    }
}

impl Branch {
    fn of(name: &str, then: &Consequence) -> Self {
        let outcome = match &then.action.queue {
            Some(queue) if then.recipients.is_empty() => format!("No target has the queue {queue}"),
            Some(queue) => format!("To {queue} on {}", format::some_endpoints(&then.recipients)),
            None if then.action.cancel => "Cancels the subject's todos".into(),
            None if then.action.drop => "Dropped".into(),
            None => "Held".into(),
        };
        Self {
            name: name.into(),
            is_expression: false,
            matches: None,
            outcome,
            is_dead_end: then.action.queue.is_some() && then.recipients.is_empty(),
            leads_to: endpoint_ids(&then.recipients),
        }
    }
}

/// Says where a webhook's deliveries come from.
fn describe(webhook: &MappedWebhook) -> String {
    let Some(link) = &webhook.link else {
        return format!("Belongs to {}", format::slug_stem(&webhook.endpoint));
    };
    let repos: Vec<String> = link.repos.iter().map(ToString::to_string).collect();
    let repos = format::some_of(&repos);
    match link.poll_seconds {
        Some(seconds) => format!("Polls {repos} every {}", Span(seconds)),
        None => format!("From {repos}"),
    }
}

fn endpoint_id(slug: &str) -> String {
    format!("endpoint:{slug}")
}

fn endpoint_ids(slugs: &[String]) -> String {
    let ids: Vec<String> = slugs.iter().map(|slug| endpoint_id(slug)).collect();
    ids.join(" ")
}

/// Encoded, because ids are listed with spaces between them.
fn repository_id(repository: &Repository) -> String {
    let name = repository.to_string();
    let encoded: String = form_urlencoded::byte_serialize(name.as_bytes()).collect();
    format!("repository:{encoded}")
}
