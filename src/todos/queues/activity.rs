//! Arrivals and completions by the hour.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{
    access::OwnerPermit,
    audit,
    base::{Error, Result, Span, Time},
    db::Reader,
    node::Node,
};

const DEFAULT_HOURS: i64 = 24;
const MOST_HOURS: i64 = 168;

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ReadActivity {
    /// Only this endpoint's
    pub endpoint: Option<String>,
    /// Default 24, at most 168
    pub hours: Option<i64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Hour {
    pub start: Time,
    pub created: i64,
    pub completed: i64,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Activity {
    /// Oldest first, with no gaps. The last is still running.
    pub hours: Vec<Hour>,
}

pub async fn activity(node: Node, operator: OwnerPermit, args: ReadActivity) -> Result<Activity> {
    let hour_count = args.hours.unwrap_or(DEFAULT_HOURS);
    if !(1..=MOST_HOURS).contains(&hour_count) {
        let cause = format!("must be from 1 to {MOST_HOURS}, not {hour_count}");
        return Err(Error::invalid(cause).in_field("hours"));
    }
    let mut endpoint_id = None;
    if let Some(reference) = &args.endpoint {
        let permit = operator.for_endpoint(node, reference).await?;
        endpoint_id = Some(permit.endpoint().id.clone());
    }
    audit::flush_for_report(node).await;

    let first = node.db.now().await?.start_of_hour() - Span::hours(hour_count - 1);
    let read = async move |reader: &Reader| {
        audit::hourly_activity(reader, operator.owner(), endpoint_id.as_ref(), first).await
    };
    let active_hours = node.db.read(read).await?;

    let mut hours = Vec::new();
    for offset in 0..hour_count {
        let start = first + Span::hours(offset);
        let counts = active_hours.iter().find(|hour| hour.start == start);
        hours.push(Hour {
            start,
            created: counts.map_or(0, |counts| counts.created),
            completed: counts.map_or(0, |counts| counts.completed),
        });
    }
    Ok(Activity { hours })
}
