//! What the operator sees of actions, and decides about them.

mod decide;
mod diff;
mod list;
mod patch;
mod view;

pub use decide::{DecideAction, approve, reject, retry};
pub use diff::{FileDiff, GetDiff, ProposalDiff, diff};
pub use list::{ActionPage, ListActions, count_awaiting_approval, list};
pub use view::{ActionDetail, ActionRef, ListedAction, show};
