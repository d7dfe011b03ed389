//! Which repositories each endpoint's todos can have as their origin.
//!
//! Origins reach an endpoint from the linked webhooks that feed it, from its schedules, and from
//! every endpoint that may hand work to it. The operator can also push one, which is not foreseen.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    access::Endpoint,
    base::{EndpointId, OwnerId, Result},
    connections::RepoPattern,
    db::Reader,
    schedules,
    webhooks::store::{links, routes},
};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Repository {
    pub connection: String,
    pub repo: RepoPattern,
}

impl Repository {
    /// Whether some repository is both this and `other`, either of which may have a `*`.
    pub fn overlaps(&self, other: &Self) -> bool {
        let covers = |wide: &RepoPattern, narrow: &RepoPattern| {
            wide.is_same_as(narrow) || narrow.exact().is_some_and(|repo| wide.matches(repo))
        };
        self.connection == other.connection
            && (covers(&self.repo, &other.repo) || covers(&other.repo, &self.repo))
    }
}

impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.connection, self.repo)
    }
}

#[derive(Debug, Default)]
pub struct Repositories(BTreeMap<EndpointId, BTreeSet<Repository>>);

impl Repositories {
    /// `endpoints` are all of the owner's.
    pub async fn load(reader: &Reader, owner: &OwnerId, endpoints: &[Endpoint]) -> Result<Self> {
        let mut all = Self::default();
        for webhook in links::of_owner(reader, owner).await? {
            let Some(link) = &webhook.link else { continue };
            for target in routes::targets(reader, &webhook.id).await? {
                for repo in &link.repos {
                    all.add(&target.id, &link.connection, repo.clone());
                }
            }
        }
        for schedule in schedules::of_owner(reader, owner).await? {
            if let Some(origin) = &schedule.origin {
                let repo = RepoPattern::parse(&origin.repo)?;
                all.add(&schedule.endpoint_id, &origin.connection, repo);
            }
        }
        while all.follow_handoffs(endpoints) {}
        Ok(all)
    }

    pub fn of(&self, endpoint: &EndpointId) -> impl Iterator<Item = &Repository> {
        self.0.get(endpoint).into_iter().flatten()
    }

    /// Returns whether the endpoint lacked it.
    fn add(&mut self, endpoint: &EndpointId, connection: &str, repo: RepoPattern) -> bool {
        let repository = Repository {
            connection: connection.to_owned(),
            repo,
        };
        self.0
            .entry(endpoint.clone())
            .or_default()
            .insert(repository)
    }

    /// Takes each endpoint's repositories one hand-off further, and returns whether any were new.
    fn follow_handoffs(&mut self, endpoints: &[Endpoint]) -> bool {
        let mut has_grown = false;
        for from in endpoints.iter().filter(|endpoint| endpoint.is_active()) {
            let passed: Vec<Repository> = self.of(&from.id).cloned().collect();
            if passed.is_empty() {
                continue;
            }
            let is_target = |to: &&Endpoint| from.terms.handoff_to.contains(&to.slug);
            for to in endpoints.iter().filter(is_target) {
                for Repository { connection, repo } in &passed {
                    has_grown |= self.add(&to.id, connection, repo.clone());
                }
            }
        }
        has_grown
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repository(connection: &str, repo: &str) -> Repository {
        Repository {
            connection: connection.into(),
            repo: RepoPattern::parse(repo).unwrap(),
        }
    }

    #[test]
    fn repositories_overlap_by_name_or_by_owner_on_one_connection() {
        let app = repository("github", "acme/app");
        for (other, expected) in [
            (repository("github", "Acme/App"), true),
            (repository("github", "acme/*"), true),
            (repository("github", "acme/site"), false),
            (repository("github", "other/*"), false),
            (repository("gitea", "acme/app"), false),
        ] {
            assert_eq!(app.overlaps(&other), expected, "{other}");
            assert_eq!(other.overlaps(&app), expected, "{other}");
        }
    }
}
