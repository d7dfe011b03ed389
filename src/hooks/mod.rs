//! Managing notify hooks. `outbound` writes and sends their notices.

mod create;
mod list;
mod manage;

pub use create::{CreateHook, CreatedHook, create_notify_hook};
pub use list::{AllHooks, HookRow, list_all, list_notify_hooks};
pub use manage::{DeletedHook, RotatedHook, delete_notify_hook, rotate_notify_hook};
use serde_json::{Value, json};

use crate::{base::HookId, outbound::Topic};

const MOST_HOOKS: usize = 5;

/// A hook as history shows it.
fn described(id: &HookId, origin: &str, queues: &[String], types: &[Topic]) -> Value {
    json!({"hook_id": id, "origin": origin, "queues": queues, "types": types})
}
