//! How the pages speak of an action, and where it is on its forge.

use url::Url;

use super::format::Label;
use crate::{access::Verb, actions::ListedAction, todos::actions::ActionState};

pub fn noun(action: &ListedAction) -> &'static str {
    match action.row.verb {
        Verb::AddComment => "Comment",
        Verb::SetLabels => "Labels",
        Verb::AddReview => "Review",
        Verb::SetStatus => "Status",
        Verb::ProposeChange => "Proposal",
        _ => "Action",
    }
}

/// Such as `acme/app#12`.
pub fn place(action: &ListedAction) -> String {
    let repo = &action.origin.repo;
    match action.origin.number {
        Some(number) => format!("{repo}#{number}"),
        None => repo.clone(),
    }
}

/// Such as "Comment on acme/app#12".
pub fn title(action: &ListedAction) -> String {
    let preposition = match action.row.verb {
        Verb::ProposeChange => "for",
        _ => "on",
    };
    format!("{} {preposition} {}", noun(action), place(action))
}

pub fn state(action: &ListedAction) -> Label {
    match action.row.state {
        ActionState::Staged => Label::new("staged", "calm"),
        ActionState::AwaitingApproval => Label::new("awaits approval", "warn"),
        ActionState::Queued => Label::new("queued", "busy"),
        ActionState::Sent => Label::new("sent", "ok"),
        ActionState::Failed => Label::new("failed", "bad"),
        ActionState::Rejected => Label::new("rejected", "calm"),
        ActionState::Discarded => Label::new("discarded", "calm"),
    }
}

/// Says why the action is in its state.
pub fn standing(action: &ListedAction) -> String {
    let operator = action.actor_name.as_ref().or(action.actor.as_ref());
    let error = action.row.error.as_deref();
    let error = error.map(|error| error.trim_end_matches('.'));
    match (action.row.state, error, operator) {
        (ActionState::Staged, ..) => "It goes no further until its attempt is completed.".into(),
        (ActionState::AwaitingApproval, ..) => match action.approval_reason {
            Some(reason) => format!("It waits because {}.", reason.wording()),
            None => "It waits for a person.".into(),
        },
        (ActionState::Queued, Some(error), _) => format!("It will be tried again: {error}."),
        (ActionState::Queued, None, _) => {
            "It will be sent once its todo’s earlier actions have been.".into()
        }
        (ActionState::Sent, _, Some(operator)) => format!("It was sent, as {operator} decided."),
        (ActionState::Sent, _, None) => "It was sent.".into(),
        (ActionState::Failed, Some(error), _) => format!("It failed: {error}."),
        (ActionState::Failed, None, _) => "It failed.".into(),
        (ActionState::Rejected, Some(error), _) => format!("It was rejected: {error}."),
        (ActionState::Rejected, None, Some(operator)) => format!("It was rejected by {operator}."),
        (ActionState::Rejected, None, None) => "It was rejected.".into(),
        (ActionState::Discarded, ..) => {
            "It was never sent: its attempt was not completed, or staged another in its place."
                .into()
        }
    }
}

/// Where the forge shows what was sent, or else the thread or the repository that it is for.
pub fn forge_link(action: &ListedAction) -> String {
    if let Some(url) = &action.row.url
        && is_web_address(url)
    {
        return url.clone();
    }
    let repo = format!("{}/{}", action.forge_url, action.origin.repo);
    match action.origin.number {
        // Both forges lead from there to a pull request of that number.
        Some(number) => format!("{repo}/issues/{number}"),
        None => repo,
    }
}

/// The forge's answer gave the address, so it could have any scheme.
fn is_web_address(text: &str) -> bool {
    Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
}
