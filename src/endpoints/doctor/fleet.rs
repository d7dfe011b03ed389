//! What all the checks share: the endpoints under examination, and what is known about them.

use std::collections::HashMap;

use super::finding::Kind;
use crate::{
    access::Endpoint,
    base::{EndpointId, OwnerId, Result, Span, Time},
    db::Reader,
    endpoints::store,
    todos::queues::Survey,
};

/// How long a refusal is reported, and how long a verb or a rule gets to prove itself.
pub(super) const WEEK: Span = Span::days(7);

pub(super) struct Fleet {
    pub owner: OwnerId,
    pub now: Time,
    pub survey: Survey,
    /// All of the owner's endpoints, oldest first. A fix may name one that is not being examined.
    pub all: Vec<Endpoint>,
    examined: HashMap<EndpointId, Endpoint>,
    widened_at: HashMap<EndpointId, Time>,
    dismissed_at: HashMap<(EndpointId, Kind, String), Time>,
}

impl Fleet {
    pub async fn load(
        reader: &Reader,
        owner: &OwnerId,
        examined: Vec<Endpoint>,
        survey: Survey,
    ) -> Result<Self> {
        let mut fleet = Self {
            owner: owner.clone(),
            now: reader.now().await?,
            survey,
            all: Endpoint::all(reader, owner).await?,
            examined: HashMap::new(),
            widened_at: HashMap::new(),
            dismissed_at: HashMap::new(),
        };
        for endpoint in examined {
            fleet.examined.insert(endpoint.id.clone(), endpoint);
        }
        for widening in store::grant_widenings(reader, owner).await? {
            fleet
                .widened_at
                .insert(widening.endpoint_id, widening.widened_at);
        }
        for dismissal in store::dismissals(reader, owner).await? {
            if let Ok(kind) = dismissal.kind.parse() {
                let key = (dismissal.endpoint_id, kind, dismissal.topic);
                fleet.dismissed_at.insert(key, dismissal.dismissed_at);
            }
        }
        Ok(fleet)
    }

    pub fn examined(&self) -> impl Iterator<Item = &Endpoint> {
        self.examined.values()
    }

    pub fn examined_and_active(&self) -> impl Iterator<Item = &Endpoint> {
        self.examined().filter(|endpoint| endpoint.is_active())
    }

    /// Finds an endpoint that is being examined.
    pub fn find(&self, id: &EndpointId) -> Option<&Endpoint> {
        self.examined.get(id)
    }

    pub fn find_active(&self, id: &EndpointId) -> Option<&Endpoint> {
        self.find(id).filter(|endpoint| endpoint.is_active())
    }

    /// When the endpoint's grant last gained a verb.
    pub fn granted_at(&self, endpoint: &Endpoint) -> Time {
        let widened_at = self.widened_at.get(&endpoint.id);
        widened_at.copied().unwrap_or(endpoint.created_at)
    }

    /// Whether the operator has dismissed all findings of this kind at or after `time`.
    pub fn is_dismissed_since(&self, endpoint: &Endpoint, kind: Kind, time: Time) -> bool {
        self.has_dismissal(endpoint, kind, "", time)
    }

    /// Whether the operator has dismissed the finding with this topic, or all of its kind.
    pub fn is_topic_dismissed_since(
        &self,
        endpoint: &Endpoint,
        kind: Kind,
        topic: &str,
        time: Time,
    ) -> bool {
        self.is_dismissed_since(endpoint, kind, time)
            || self.has_dismissal(endpoint, kind, topic, time)
    }

    fn has_dismissal(&self, endpoint: &Endpoint, kind: Kind, topic: &str, since: Time) -> bool {
        let dismissed_at = self
            .dismissed_at
            .get(&(endpoint.id.clone(), kind, topic.into()));
        dismissed_at.is_some_and(|dismissed_at| *dismissed_at >= since)
    }

    pub fn ago(&self, time: Time) -> String {
        format!("{} ago", self.now.since(time).rounded())
    }
}
