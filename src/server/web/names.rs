//! Showing a webhook by its name, where an operation's answer has only its id.

use std::{collections::HashMap, sync::LazyLock};

use regex::{Captures, Regex};

use crate::{
    api::routes,
    base::{Error, Result},
    node::Node,
    server::signin::Session,
    webhooks,
};

static WEBHOOK_ID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\bwh_[0-9a-f]+\b").expect("a valid pattern"));

/// Returns `None` for a webhook that has been deleted, or that is not this owner's.
pub async fn of_webhook(node: Node, session: &Session, id: &str) -> Result<Option<String>> {
    Ok(load(node, session, ids_in(id)).await?.remove(id))
}

/// Replaces each webhook's id in these sentences with its name.
pub async fn put_in(node: Node, session: &Session, sentences: Vec<&mut String>) -> Result<()> {
    let ids = sentences.iter().flat_map(|text| ids_in(text)).collect();
    let names = load(node, session, ids).await?;
    let name = |id: &Captures| match names.get(&id[0]) {
        Some(name) => format!("“{name}”"),
        None => id[0].to_owned(),
    };
    for sentence in sentences {
        *sentence = WEBHOOK_ID.replace_all(sentence, &name).into_owned();
    }
    Ok(())
}

/// Has a page call each webhook in the cause of a refusal by its name.
pub async fn put_in_error(node: Node, session: &Session, error: Error) -> Error {
    let mut cause = match &error.page_cause {
        Some(cause) => cause.to_string(),
        None => error.cause.clone(),
    };
    if !WEBHOOK_ID.is_match(&cause) {
        return error;
    }
    match put_in(node, session, vec![&mut cause]).await {
        Ok(()) => error.on_page(cause),
        // The refusal matters more than the names.
        Err(_) => error,
    }
}

fn ids_in(text: &str) -> Vec<String> {
    let found = WEBHOOK_ID.find_iter(text);
    found.map(|id| id.as_str().to_owned()).collect()
}

async fn load(node: Node, session: &Session, ids: Vec<String>) -> Result<HashMap<String, String>> {
    if ids.is_empty() {
        return Ok(HashMap::new());
    }
    // This is a part of what that route would answer, at a fraction of its cost.
    let operator = session.authorize(routes::LIST_WEBHOOKS.privilege)?;
    webhooks::webhook_titles(node, operator, ids).await
}
