//! The order in which endpoints are drawn, so that wires are short and seldom cross.
//!
//! An *island* is a set of endpoints that webhooks, hand-offs or repositories join. No wire runs
//! from one island to another, so each is drawn as a band of its own.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::{
    endpoints::map::{FleetMap, MappedEndpoint, MappedWebhook},
    links::Repository,
};

/// The slugs of the endpoints that a webhook feeds, in the order of its rules, and then its own.
pub fn endpoints_of(webhook: &MappedWebhook) -> impl Iterator<Item = &String> {
    let by_rules = webhook.rules.iter().flat_map(|rule| &rule.then.recipients);
    by_rules
        .chain(&webhook.otherwise.recipients)
        .chain([&webhook.endpoint])
}

/// All endpoints in the order in which webhooks feed them, each followed by those that it hands to.
pub fn in_order_of_flow(map: &FleetMap) -> Vec<&MappedEndpoint> {
    let mut unplaced: HashMap<&String, &MappedEndpoint> = map
        .endpoints
        .iter()
        .map(|endpoint| (&endpoint.slug, endpoint))
        .collect();
    let fed = map.webhooks.iter().flat_map(endpoints_of);
    let all = map.endpoints.iter().map(|endpoint| &endpoint.slug);

    let mut ordered = Vec::new();
    for start in fed.chain(all) {
        let mut ahead = vec![start];
        while let Some(slug) = ahead.pop() {
            if let Some(endpoint) = unplaced.remove(slug) {
                ordered.push(endpoint);
                ahead.extend(endpoint.handoff_to.iter().rev());
            }
        }
    }
    ordered
}

/// Splits `endpoints` into islands, and keeps their order.
pub fn split<'a>(map: &FleetMap, endpoints: &[&'a MappedEndpoint]) -> Vec<Vec<&'a MappedEndpoint>> {
    let mut ties: Vec<HashSet<&String>> = Vec::new();
    for webhook in &map.webhooks {
        ties.push(endpoints_of(webhook).collect());
    }
    let mut acting_in: BTreeMap<&Repository, HashSet<&String>> = BTreeMap::new();
    for endpoint in endpoints {
        ties.push(endpoint.handoff_to.iter().chain([&endpoint.slug]).collect());
        for repository in &endpoint.repositories {
            let slugs = acting_in.entry(repository).or_default();
            slugs.insert(&endpoint.slug);
        }
    }
    ties.extend(acting_in.into_values());

    let places: HashMap<&String, usize> = endpoints
        .iter()
        .enumerate()
        .map(|(place, endpoint)| (&endpoint.slug, place))
        .collect();
    let ties = ties.into_iter().map(|slugs| {
        let drawn = slugs.into_iter().filter_map(|slug| places.get(slug));
        drawn.copied().collect()
    });

    let mut islands: BTreeMap<usize, Vec<&MappedEndpoint>> = BTreeMap::new();
    for (first, endpoint) in firsts(endpoints.len(), ties).into_iter().zip(endpoints) {
        islands.entry(first).or_default().push(*endpoint);
    }
    islands.into_values().collect()
}

/// For each of `count` places, the first place that a chain of `ties` joins it to.
fn firsts(count: usize, ties: impl Iterator<Item = Vec<usize>>) -> Vec<usize> {
    let mut firsts: Vec<usize> = (0..count).collect();
    for tie in ties {
        let joined: Vec<usize> = tie.iter().map(|place| firsts[*place]).collect();
        let Some(earliest) = joined.iter().min() else {
            continue;
        };
        for first in &mut firsts {
            if joined.contains(first) {
                *first = *earliest;
            }
        }
    }
    firsts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_tie_joins_two_islands_whole() {
        let ties = [vec![1, 4], vec![], vec![3, 5], vec![2], vec![5, 4]];
        assert_eq!(firsts(6, ties.into_iter()), [0, 1, 2, 1, 1, 1]);
    }
}
