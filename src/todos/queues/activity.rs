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
    let hours = args.hours.unwrap_or(24);
    if !(1..=MOST_HOURS).contains(&hours) {
        return Err(Error::invalid(format!(
            "hours must be from 1 to {MOST_HOURS}, not {hours}"
        )));
    }
    let only = match &args.endpoint {
        Some(reference) => Some(
            operator
                .for_endpoint(node, reference)
                .await?
                .endpoint()
                .id
                .clone(),
        ),
        None => None,
    };
    audit::flush(node).await?;
    let read = async move |tx: &Reader| {
        let now = tx.now().await?;
        let first = Time(now.0 - now.0 % 3_600_000) - Span::hours(hours - 1);
        let sums = "SELECT period, CAST(sum(CASE WHEN stat = 'created' THEN count ELSE 0 END) AS BIGINT),
                CAST(sum(CASE WHEN stat = 'completed' THEN count ELSE 0 END) AS BIGINT)
            FROM counters WHERE stat IN ('created', 'completed') AND period >= $1
            AND subject || '' IN (SELECT id FROM endpoints WHERE owner_id = $2 AND (CAST($3 AS TEXT) IS NULL OR id = $3))
            GROUP BY period";
        let sums: Vec<(Time, i64, i64)> = tx.all(sums, &[&first, operator.owner(), &only]).await?;
        let hour = |n| {
            let start = first + Span::hours(n);
            let (_, created, completed) = *sums
                .iter()
                .find(|(at, ..)| *at == start)
                .unwrap_or(&(start, 0, 0));
            Hour {
                start,
                created,
                completed,
            }
        };
        Ok(Activity {
            hours: (0..hours).map(hour).collect(),
        })
    };
    node.db.read(read).await
}
