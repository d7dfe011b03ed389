//! The seven verbs with which an agent reads and writes on a forge, with no token of the forge's.
//!
//! | Part | Job |
//! |---|---|
//! | `read` | The two verbs that read, and the pinned commit |
//! | `stage` | The five verbs that write: they check, and stage an action |
//! | `text` | Making an agent's text harmless |
//! | [`content`] | What an action sends |
//! | `send` | Sending it exactly once |
//! | `manage` | What the operator sees and decides |
//!
//! An action's record and states are in [`crate::todos::actions`], since `complete` queues it.

pub mod content;
mod manage;
mod read;
mod send;
mod stage;
mod text;

pub use manage::{
    ActionDetail, ActionPage, ActionRef, DecideAction, FileDiff, GetDiff, ListActions,
    ListedAction, ProposalDiff, approve, count_awaiting_approval, diff, list, reject, retry, show,
};
pub use read::{
    Checkout, Extra, GetCheckout, GetThread, ShownComment, ThreadPage, fetch, get_checkout,
    get_thread, refuse_all_but_fetching,
};
pub use send::send_actions;
pub use stage::{
    AddComment, AddReview, LeaseRef, MOST_PROPOSED_BYTES, MOST_PROPOSED_FILES, ProposeChange,
    SetLabels, SetStatus, Staged, add_comment, add_review, propose_change, set_labels, set_status,
};
