//! Listing an owner's actions.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use strum::VariantArray;

use super::view::ListedAction;
use crate::{
    access::{Endpoint, OwnerPermit},
    base::{Result, page},
    db::Reader,
    node::Node,
    todos::actions::{ActionState, store::lists},
};

/// Sorts after every id.
const FIRST_CURSOR: &str = "~";

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListActions {
    pub state: Option<ActionState>,
    /// Only this endpoint's, by slug, id or name
    pub endpoint: Option<String>,
    /// Default 50, at most 200
    pub limit: Option<i64>,
    /// The next_cursor of an earlier page
    pub cursor: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ActionPage {
    /// Newest first.
    pub actions: Vec<ListedAction>,
    pub next_cursor: Option<String>,
}

pub async fn list(node: Node, operator: OwnerPermit, args: ListActions) -> Result<ActionPage> {
    let limit = page::limit(args.limit);
    let before = match args.cursor {
        Some(cursor) if cursor.starts_with("ac_") => cursor,
        Some(cursor) if !cursor.is_empty() => return Err(page::bad_cursor()),
        _ => FIRST_CURSOR.to_owned(),
    };
    let states = match args.state {
        Some(state) => vec![state],
        None => ActionState::VARIANTS.to_vec(),
    };
    let only = match &args.endpoint {
        Some(reference) => Some(operator.for_endpoint(node, reference).await?),
        None => None,
    };

    let list = async move |reader: &Reader| {
        // The indexes are by state, so a page is merged from the newest of each.
        let mut found = Vec::new();
        for state in states {
            found.extend(match &only {
                Some(permit) => {
                    lists::of_endpoint(reader, &permit.endpoint().id, state, &before, limit + 1)
                        .await?
                }
                None => {
                    lists::of_owner(reader, operator.owner(), state, &before, limit + 1).await?
                }
            });
        }
        found.sort_by(|left, right| right.id.cmp(&left.id));
        // An action that changed its state meanwhile was read twice.
        found.dedup_by(|left, right| left.id == right.id);
        let next_cursor = page::cut(&mut found, limit, |action| action.id.to_string());

        let mut endpoints = HashMap::new();
        let mut actions = Vec::new();
        for action in found {
            let id = action.endpoint_id.clone();
            if !endpoints.contains_key(&id) {
                endpoints.insert(id.clone(), Endpoint::load(reader, &id).await?);
            }
            actions.push(ListedAction::of(action, &endpoints[&id]));
        }
        Ok(ActionPage {
            actions,
            next_cursor,
        })
    };
    node.db.read(list).await
}

pub async fn count_awaiting_approval(node: Node, operator: OwnerPermit) -> Result<i64> {
    let count = async move |reader: &Reader| {
        lists::count(reader, operator.owner(), ActionState::AwaitingApproval).await
    };
    node.db.read(count).await
}
