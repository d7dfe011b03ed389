//! One todo's part of a story.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::standing::standing;
use crate::{
    access::{Endpoint, OwnerPermit},
    actions::ListedAction,
    audit::{self, HistoryEntry},
    base::{EndpointId, Result, Time},
    db::Reader,
    node::Node,
    todos::{
        self, Course, ShownState, Todo,
        queues::{self, ListQueues, QueueRow},
    },
};

/// A hijacked agent can be refused every verb in every hour, so only the latest entries are read.
const MOST_HISTORY_ENTRIES: i64 = 200;

/// What history calls the operator's actions on one todo.
const INTERVENTIONS: [&str; 3] = ["retry", "release", "cancel"];

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct TodoStory {
    #[serde(flatten)]
    pub course: Course,
    /// The endpoint's slug.
    pub endpoint: String,
    /// Where the todo stands and why, as a sentence.
    pub standing: String,
    /// All that its attempts staged, whether it was sent or not, oldest first.
    pub actions: Vec<ListedAction>,
    /// The verbs that its agent was refused, oldest first.
    pub refusals: Vec<Refusal>,
    /// When an operator retried, released or canceled it, oldest first.
    pub interventions: Vec<HistoryEntry>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "RefusedVerb")]
pub struct Refusal {
    pub verb: String,
    pub count: i64,
    pub at: Time,
}

impl Refusal {
    /// What a gateway blocked is in history as a refusal too, but each attempt lists that itself.
    fn of(entry: &HistoryEntry) -> Option<Self> {
        if entry.action == todos::runs::BLOCKED_ACTION {
            return None;
        }
        Some(Self {
            verb: entry.action.strip_prefix("refused:")?.to_owned(),
            count: entry.count.unwrap_or(1),
            at: entry.at,
        })
    }
}

/// The endpoints that a story has met, so that each is read once.
#[derive(Default)]
pub(super) struct Endpoints(HashMap<EndpointId, Endpoint>);

impl Endpoints {
    async fn load(&mut self, reader: &Reader, id: &EndpointId) -> Result<&Endpoint> {
        if !self.0.contains_key(id) {
            self.0.insert(id.clone(), Endpoint::load(reader, id).await?);
        }
        Ok(&self.0[id])
    }
}

impl TodoStory {
    /// A ready todo's `standing` is left for [`explain_waits`] to finish.
    pub(super) async fn load(
        reader: &Reader,
        endpoints: &mut Endpoints,
        todo: Todo,
    ) -> Result<Self> {
        let id = todo.head.id.clone();
        let mut actions = Vec::new();
        for action in todos::actions::store::rows::of_todo(reader, &id).await? {
            let stager = endpoints.load(reader, &action.endpoint_id).await?;
            actions.push(ListedAction::of(action, stager));
        }

        let mut refusals = Vec::new();
        let mut interventions = Vec::new();
        let newest_first = audit::entries_of_todo(reader, &id, MOST_HISTORY_ENTRIES).await?;
        for entry in newest_first.into_iter().rev() {
            if INTERVENTIONS.contains(&entry.action.as_str()) {
                interventions.push(entry);
            } else {
                refusals.extend(Refusal::of(&entry));
            }
        }

        let endpoint = endpoints.load(reader, &todo.head.endpoint_id).await?;
        let course = Course::of(todo, endpoint);
        Ok(Self {
            endpoint: endpoint.slug.clone(),
            standing: standing(&course, endpoint, None),
            course,
            actions,
            refusals,
            interventions,
        })
    }

    fn is_ready(&self) -> bool {
        let row = &self.course.row;
        row.state == ShownState::Pending && row.waiting_for.is_none()
    }
}

/// Says of each ready todo why nobody has claimed it, which the state of its queue tells.
pub(super) async fn explain_waits(
    node: Node,
    operator: &OwnerPermit,
    endpoints: &Endpoints,
    mut todos: Vec<&mut TodoStory>,
) -> Result<()> {
    todos.retain(|todo| todo.is_ready());
    if todos.is_empty() {
        return Ok(());
    }
    let queues = queues::list(node, operator.clone(), ListQueues::default()).await?;
    for todo in todos {
        let is_its_queue = |queue: &&QueueRow| {
            queue.endpoint == todo.endpoint && queue.queue == todo.course.row.queue
        };
        let queue = queues.queues.iter().find(is_its_queue);
        let endpoint = &endpoints.0[&todo.course.endpoint_id];
        todo.standing = standing(&todo.course, endpoint, queue);
    }
    Ok(())
}
