//! Tries new rules on recent deliveries, so that a rule which fails is refused before it meets new
//! ones.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::rule_once::{Judged, drop_repeats};
use crate::{
    access::Endpoint,
    base::{Code, Error, EventId, Result},
    db::Reader,
    events::{self, Event, store::routing::Filter},
    node::Node,
    webhooks::{
        routing::{
            facts::Facts, judge::judge, rule_set::RuleSet, ruling::TracedDecision, trace::Trace,
            webhook::Webhook,
        },
        store,
    },
};

const MOST_TRIED: usize = 50;
const MOST_STRANGERS_TRIED: usize = 20;
/// How many of the webhook's newest events are searched for deliveries to try.
const MOST_SEARCHED: i64 = 1000;

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct DryRun {
    pub checked: usize,
    /// How many of those the new rules send elsewhere than the old ones.
    pub changed: usize,
    /// Names the rules that matched none of them.
    pub warning: Option<String>,
    /// The places of those rules.
    #[serde(skip)]
    pub unmatched: Vec<usize>,
}

impl DryRun {
    /// A match on a stranger's delivery counts too: a rule that drops a bot matches no other.
    pub(super) fn of(
        rules: &RuleSet,
        trusted: &[TriedDelivery],
        from_strangers: &[TriedDelivery],
    ) -> Self {
        let mut report = Self {
            checked: trusted.len(),
            changed: trusted.iter().filter(|tried| tried.changed).count(),
            ..Self::default()
        };
        if trusted.is_empty() {
            return report;
        }
        let mut ids = Vec::new();
        for (index, rule) in rules.rules.iter().enumerate() {
            let mut all = trusted.iter().chain(from_strangers);
            if !all.any(|tried| tried.is_matched_by(index)) {
                report.unmatched.push(index);
                ids.push(rule.id.as_str());
            }
        }
        if !ids.is_empty() {
            let ids = ids.join(", ");
            report.warning = Some(format!("These rules matched no recent delivery: {ids}."));
        }
        report
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct TriedDelivery {
    pub event_id: EventId,
    pub title: String,
    /// By the saved rules.
    pub before: TracedDecision,
    /// By the new rules.
    pub after: TracedDecision,
    /// The new rules send it elsewhere.
    pub changed: bool,
}

impl TriedDelivery {
    fn is_matched_by(&self, rule_index: usize) -> bool {
        self.after.trace.rule_index == Some(rule_index) && self.after.decision.fault.is_none()
    }
}

pub async fn try_rules(node: Node, saved: &Webhook, rules: &RuleSet) -> Result<DryRun> {
    let trial = Trial::prepare(node, saved, rules).await?;
    let trusted = trial.on_trusted().await?;
    let report = DryRun::of(rules, &trusted, &[]);
    // All that strangers' deliveries can change in the report is its warning.
    if report.warning.is_none() {
        return Ok(report);
    }
    Ok(DryRun::of(rules, &trusted, &trial.on_strangers().await?))
}

/// A webhook with and without the new rules, and the deliveries to try on both, newest first.
pub(super) struct Trial<'a> {
    node: Node,
    saved: &'a Webhook,
    edited: Webhook,
    targets: Vec<Endpoint>,
    trusted: Vec<Event>,
    from_strangers: Vec<Event>,
}

impl<'a> Trial<'a> {
    pub async fn prepare(node: Node, saved: &'a Webhook, rules: &RuleSet) -> Result<Self> {
        let find_targets = async |reader: &Reader| store::routes::targets(reader, &saved.id).await;
        let targets = node.db.read_by_key(find_targets).await?;

        let mut filter = Filter::newest(saved.owner_id.clone(), MOST_TRIED as i64);
        filter.webhook = Some(saved.id.to_string());
        if saved.trust.is_some() {
            filter.limit = MOST_SEARCHED;
        }
        let list = async move |reader: &Reader| events::store::routing::list(reader, &filter).await;
        let newest = node.db.read(list).await?;
        let (mut from_strangers, mut trusted): (Vec<_>, Vec<_>) =
            newest.into_iter().partition(is_from_stranger);
        trusted.truncate(MOST_TRIED);
        from_strangers.truncate(MOST_STRANGERS_TRIED);

        let edited = Webhook {
            rules: rules.clone(),
            ..saved.clone()
        };
        Ok(Self {
            node,
            saved,
            edited,
            targets,
            trusted,
            from_strangers,
        })
    }

    /// Refuses the new rules if one of them fails.
    pub async fn on_trusted(&self) -> Result<Vec<TriedDelivery>> {
        let tried = self.run(&self.trusted).await?;
        if let Some(last) = tried.last()
            && let Some(fault) = &last.after.decision.fault
        {
            let cause = format!(
                "fails on event {} ({fault}); nothing was saved. Guard what may be missing with ? \
                 or //",
                last.event_id
            );
            let field = self.edited.rules.field_of(fault.rule_index);
            return Err(Error::invalid(cause).in_field(field));
        }
        Ok(tried)
    }

    /// A fault here refuses nothing, or anyone could block a save with an odd payload.
    pub async fn on_strangers(&self) -> Result<Vec<TriedDelivery>> {
        self.run(&self.from_strangers).await
    }

    /// Stops after the first fault of the new rules, since a fault may be a timeout.
    async fn run(&self, events: &[Event]) -> Result<Vec<TriedDelivery>> {
        let mut titles = Vec::new();
        let mut by_saved = Vec::new();
        let mut by_edited = Vec::new();
        for event in events {
            let facts = match Facts::of_event(self.node, self.saved, event).await {
                Ok(facts) if facts.is_ping => continue,
                Ok(facts) => facts,
                // Retention has just removed the event.
                Err(error) if error.code == Code::NotFound => continue,
                Err(error) => return Err(error),
            };
            let new = self.judge(&self.edited, event, &facts).await?;
            if self.edited.rules == self.saved.rules {
                by_saved.push(new.clone());
            } else {
                by_saved.push(self.judge(self.saved, event, &facts).await?);
            }
            let is_fault = new.decided.decision.faulted;
            by_edited.push(new);
            titles.push(event.title.clone());
            if is_fault {
                break;
            }
        }

        let compare = async move |reader: &Reader| {
            drop_repeats(reader, &mut by_saved).await?;
            drop_repeats(reader, &mut by_edited).await?;
            let mut tried = Vec::new();
            for (title, (old, new)) in titles.into_iter().zip(by_saved.into_iter().zip(by_edited)) {
                tried.push(TriedDelivery {
                    event_id: new.event_id,
                    title,
                    changed: old.decided.decision != new.decided.decision,
                    before: old.decided,
                    after: new.decided,
                });
            }
            Ok(tried)
        };
        self.node.db.read(compare).await
    }

    /// What the rules alone decide, whatever the trust gate says.
    async fn judge(&self, webhook: &Webhook, event: &Event, facts: &Facts) -> Result<Judged> {
        let ruling = judge(self.node, webhook, facts, None).await;
        ruling.require_rules_ran()?;
        let ruling = ruling.of_rules().clone();
        Ok(Judged {
            event_id: event.id,
            decided: ruling.decide(&self.targets),
            ruling,
        })
    }
}

fn is_from_stranger(event: &Event) -> bool {
    let Some(routing) = &event.routing else {
        return false;
    };
    Trace::deserialize(routing).is_ok_and(|trace| trace.is_from_stranger())
}
