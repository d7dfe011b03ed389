//! An action as the operator sees it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    access::{Endpoint, Permit},
    actions::content::Content,
    base::{ActionId, Error, Result, Time, TodoId, text::quoted},
    connections::ShownOrigin,
    db::Reader,
    node::Node,
    todos::{
        actions::{Action, ActionRow, ApprovalReason, store::rows},
        find_todo,
    },
};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ActionRef {
    pub id: ActionId,
}

impl ActionRef {
    pub(super) fn trimmed(&self) -> ActionId {
        self.id.trim().to_owned().into()
    }
}

pub(super) fn not_found(id: &ActionId) -> Error {
    Error::not_found(format!("no action {}", quoted(id)))
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ListedAction {
    #[serde(flatten)]
    pub row: ActionRow,
    pub todo_id: TodoId,
    /// The slug of the endpoint that staged it.
    pub endpoint: String,
    /// Its todo's.
    pub subject: Option<String>,
    pub origin: ShownOrigin,
    /// The web address of the forge that the origin is on.
    pub forge_url: String,
    /// Why it waits for a person.
    pub approval_reason: Option<ApprovalReason>,
    /// The credential that last approved, rejected or retried it, as history has it.
    pub actor: Option<String>,
    /// The person or the token that did.
    pub actor_name: Option<String>,
    pub created_at: Time,
    /// When it entered its state.
    pub changed_at: Time,
}

impl ListedAction {
    /// `endpoint` is the one that staged it.
    pub fn of(action: Action, endpoint: &Endpoint) -> Self {
        Self {
            todo_id: action.todo_id.clone(),
            endpoint: endpoint.slug.clone(),
            subject: action.subject.clone(),
            origin: action.origin.clone().into(),
            forge_url: action.origin.forge_url.clone(),
            approval_reason: action.approval_reason,
            actor: action.actor.clone(),
            actor_name: action.actor_name.clone(),
            created_at: action.created_at,
            changed_at: action.changed_at,
            row: action.into(),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ActionDetail {
    #[serde(flatten)]
    pub action: ListedAction,
    pub todo_title: String,
    /// Exactly what is sent, but for a hidden marker at the end of each text.
    pub content: Content,
}

pub async fn show(node: Node, permit: Permit, args: ActionRef) -> Result<ActionDetail> {
    let (action, content) = load(node, &args).await?;
    let find = async |reader: &Reader| find_todo(reader, &action.todo_id).await;
    let todo = node.db.read_by_key(find).await?;
    Ok(ActionDetail {
        todo_title: todo.head.title,
        action: ListedAction::of(action, permit.endpoint()),
        content,
    })
}

pub(super) async fn load(node: Node, which: &ActionRef) -> Result<(Action, Content)> {
    let id = which.trimmed();
    let find = async |reader: &Reader| rows::find(reader, &id).await;
    let found = node.db.read_by_key(find).await?;
    let action = found.ok_or_else(|| not_found(&id))?;
    Ok((action, Content::load(node, &id).await?))
}
