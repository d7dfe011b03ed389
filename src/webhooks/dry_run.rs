//! The check on save: new rules meet recent deliveries before they meet new ones.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{
    decide::{Decided, judge},
    facts::Facts,
    record::Webhook,
    routes,
    rule_set::RuleSet,
};
use crate::{
    base::{Code, Error, Result},
    db::{Reader, sql},
    events::Event,
    node::Node,
};

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct DryRun {
    pub checked: usize,
    /// How many of those the new rules send elsewhere than the old ones.
    pub changed: usize,
    /// Names the rules that matched none of them.
    pub warning: Option<String>,
}

pub async fn run(node: Node, old: &Webhook, rules: &RuleSet) -> Result<DryRun> {
    // A stranger's delivery is left out, or anyone could block a save with an odd payload.
    let newest_trusted = sql!(
        r#"SELECT {} FROM events WHERE webhook_id = $1 AND routing NOT LIKE '%"trusted":false%' ORDER BY id DESC LIMIT 50"#,
        Event::COLUMNS
    );
    let id = old.id.clone();
    let recent = async move |tx: &Reader| {
        Ok((
            tx.all::<Event>(newest_trusted, &[&id]).await?,
            routes::targets(tx, &id).await?,
        ))
    };
    let (events, targets) = node.db.read(recent).await?;

    let new = Webhook {
        rules: rules.clone(),
        ..old.clone()
    };
    let (mut tried, mut idle) = (
        DryRun::default(),
        Vec::from_iter(rules.rules.iter().map(|rule| rule.id.as_str())),
    );
    for event in events {
        let facts = match Facts::stored(node, old.source, &event).await {
            Err(pruned) if pruned.code == Code::NotFound => continue,
            Ok(facts) if facts.is_ping => continue,
            facts => facts?,
        };
        let Decided { decision, trace } = judge(node, &new, &facts, None)
            .await
            .past_gate()
            .decide(&targets);
        if let Some(fault) = &decision.fault {
            return Err(Error::invalid(format!(
                "{} fails on event {} ({fault}); nothing was saved. Guard what may be missing with ? or //",
                rules.label(fault.rule_index),
                event.id
            )));
        }
        idle.retain(|id| trace.rule_id.as_deref() != Some(id));
        tried.checked += 1;
        if old.rules != new.rules
            && judge(node, old, &facts, None)
                .await
                .past_gate()
                .decide(&targets)
                .decision
                != decision
        {
            tried.changed += 1;
        }
    }
    tried.warning = (tried.checked > 0 && !idle.is_empty()).then(|| {
        format!(
            "These rules matched no recent delivery: {}.",
            idle.join(", ")
        )
    });
    Ok(tried)
}
