//! Asks GitHub to repeat the deliveries that failed, on the hooks that the server installed.
//!
//! GitHub's own log of deliveries says what is missing, so nothing is stored here. A repeat has the
//! first try's id, and intake takes a second copy for a duplicate.

use std::{collections::HashMap, time::Duration};

use futures_util::{StreamExt, stream};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::time::timeout;

use super::{
    calls::{Calls, KeptAnswers, Pages},
    setback::{self, SetbackKind, parse},
};
use crate::{
    access::Permit,
    base::{Code, Error, Fix, Result, Span, Time, WebhookId},
    connections::Connection,
    db::Reader,
    forge::{Kind, Permission, Repo},
    links::{self, store::InstalledHook},
    node::{Node, Stat},
    sources::Source,
    webhooks::{self, Webhook, WebhookRef},
};

const TICK: Duration = Duration::from_secs(2);
const INTERVAL: Span = Span::minutes(3);
const RETRY_PAUSE: Span = Span(20);
const MOST_HOOKS_AT_ONCE: usize = 8;

/// GitHub repeats no older delivery.
const REDELIVERY_WINDOW: Span = Span::days(3);
/// A try may appear in GitHub's log this long after its time.
const LOG_LAG: Span = Span::minutes(10);

const HOOKS: &[Permission] = &[Permission::WRITE_HOOKS];

/// One try of one delivery, in GitHub's log.
#[derive(Debug, Deserialize)]
struct Try {
    id: i64,
    /// The same for all tries of a delivery.
    guid: String,
    delivered_at: Time,
    status_code: Option<u16>,
    event: String,
}

impl Try {
    /// A 409 says that the webhook was polling then, and so has the event by another id.
    fn needs_no_repeat(&self) -> bool {
        matches!(self.status_code, Some(200..300 | 409)) || self.event == "ping"
    }
}

/// A delivery all of whose tries have failed.
#[derive(Debug, PartialEq)]
struct Failed {
    id: i64,
    first_tried_at: Time,
    last_tried_at: Time,
}

impl Failed {
    /// Each wait is as long as all before it, so a hook that stays broken costs few calls.
    fn has_waited_enough(&self, now: Time) -> bool {
        now.since(self.last_tried_at) >= self.last_tried_at.since(self.first_tried_at)
    }
}

/// The deliveries that are still missing, oldest first.
fn failed(mut tries: Vec<Try>) -> Vec<Failed> {
    tries.sort_by_key(|each| (each.delivered_at, each.id));
    let mut by_guid: HashMap<&str, Vec<&Try>> = HashMap::new();
    for each in &tries {
        by_guid.entry(&each.guid).or_default().push(each);
    }
    let mut failed = Vec::new();
    for tries in by_guid.values() {
        if !tries.iter().any(|each| each.needs_no_repeat()) {
            failed.push(Failed {
                id: tries[0].id,
                first_tried_at: tries[0].delivered_at,
                last_tried_at: tries[tries.len() - 1].delivered_at,
            });
        }
    }
    failed.sort_by_key(|failed| (failed.first_tried_at, failed.id));
    failed
}

struct Hook {
    webhook_id: WebhookId,
    connection: Connection,
    installed: InstalledHook,
}

struct Progress {
    redelivered: i64,
    /// No delivery that was first tried before this is missing, by GitHub's clock.
    settled_until: Time,
}

impl Hook {
    /// Returns none unless the webhook's link installs hooks on GitHub.
    async fn all_of(reader: &Reader, webhook: &Webhook) -> Result<Vec<Self>> {
        let Some(link) = webhook.link.as_ref().filter(|link| link.install) else {
            return Ok(Vec::new());
        };
        let connection = Connection::named(reader, &webhook.owner_id, &link.connection).await?;
        let mut hooks = Vec::new();
        for installed in links::store::installed_hooks(reader, &webhook.id, &connection.id).await? {
            if connection.kind == Kind::Github && link.covers(&installed.repo) {
                hooks.push(Self {
                    webhook_id: webhook.id.clone(),
                    connection: connection.clone(),
                    installed,
                });
            }
        }
        Ok(hooks)
    }

    fn key(&self) -> (WebhookId, i64) {
        (self.webhook_id.clone(), self.installed.hook_id)
    }

    /// With no `settled_until` from an earlier time, this repeats all that is missing at once.
    async fn catch_up(&self, node: Node, settled_until: Option<Time>) -> setback::Result<Progress> {
        let repo = Repo::parse(&self.installed.repo)?;
        let client = self.connection.client(node)?;
        let log_path = format!("hooks/{}/deliveries", self.installed.hook_id);
        let mut calls = Calls::new(client.api(), &repo, KeptAnswers::default());
        let (tries, read_at) = read_log(&mut calls, &log_path, settled_until).await?;

        let missing = failed(tries);
        let mut progress = Progress {
            redelivered: 0,
            settled_until: read_at - LOG_LAG,
        };
        let now = node.db.now().await?;
        for delivery in missing {
            progress.settled_until = progress.settled_until.min(delivery.first_tried_at);
            if settled_until.is_some() && !delivery.has_waited_enough(read_at) {
                continue;
            }
            let path = format!("{log_path}/{}/attempts", delivery.id);
            calls.post(HOOKS, &path).await?;
            node.counters
                .add(Stat::Redelivered, &self.webhook_id, "github", now);
            progress.redelivered += 1;
        }
        Ok(progress)
    }
}

/// Returns the tries since `settled_until`, and GitHub's clock.
async fn read_log(
    calls: &mut Calls<'_>,
    path: &str,
    settled_until: Option<Time>,
) -> setback::Result<(Vec<Try>, Time)> {
    let mut pages = Pages::starting_at(&format!("{path}?per_page=100"));
    let mut tries = Vec::new();
    let mut read_at = Time::from(jiff::Timestamp::now());
    while let Some(mut answer) = pages.next(calls, HOOKS).await? {
        if tries.is_empty() {
            read_at = answer.date.unwrap_or(read_at);
        }
        let oldest_wanted = settled_until
            .unwrap_or(Time(0))
            .max(read_at - REDELIVERY_WINDOW);
        for item in answer.take_list("")? {
            let each: Try = parse(&item)?;
            // The log has the newest first.
            if each.delivered_at < oldest_wanted {
                return Ok((tries, read_at));
            }
            tries.push(each);
        }
    }
    Ok((tries, read_at))
}

/// What a node remembers of one hook between its looks.
#[derive(Clone, Copy)]
struct Watch {
    due_at: Time,
    settled_until: Option<Time>,
}

type Watches = HashMap<(WebhookId, i64), Watch>;

/// Catches up on every hook at once and then every few minutes, until the node stops.
pub async fn keep_catching_up(node: Node) {
    let mut watches = Watches::new();
    let mut due_at = Time(0);
    loop {
        // A job that fails has logged why, and the next tick tries again.
        if let Ok(now) = node.db.now().await
            && now >= due_at
            && let Ok(hooks) = node.db.read(async |reader| all_hooks(reader).await).await
        {
            watches = watch_all(node, hooks, &watches, now).await;
            let due_times = watches.values().map(|watch| watch.due_at);
            due_at = due_times.fold(now + INTERVAL, Time::min);
        }
        if timeout(TICK, node.stopping()).await.is_ok() {
            return;
        }
    }
}

async fn all_hooks(reader: &Reader) -> Result<Vec<Hook>> {
    let mut hooks = Vec::new();
    for webhook in webhooks::store::links::all(reader).await? {
        hooks.extend(Hook::all_of(reader, &webhook).await?);
    }
    Ok(hooks)
}

async fn watch_all(node: Node, hooks: Vec<Hook>, earlier: &Watches, now: Time) -> Watches {
    let mut looks = Vec::new();
    for hook in hooks {
        let last = earlier.get(&hook.key()).copied();
        looks.push(async move { (hook.key(), watch(node, &hook, last, now).await) });
    }
    stream::iter(looks)
        .buffer_unordered(MOST_HOOKS_AT_ONCE)
        .collect()
        .await
}

async fn watch(node: Node, hook: &Hook, last: Option<Watch>, now: Time) -> Watch {
    if let Some(last) = last.filter(|last| last.due_at > now) {
        return last;
    }
    let settled_until = last.and_then(|last| last.settled_until);
    match hook.catch_up(node, settled_until).await {
        Ok(progress) => Watch {
            due_at: now + INTERVAL,
            settled_until: Some(progress.settled_until),
        },
        Err(setback) => {
            let repo = &hook.installed.repo;
            tracing::warn!(webhook = %hook.webhook_id, repo, "cannot catch up: {}", setback.reason);
            let wait = match setback.kind {
                SetbackKind::Wait(pause) => pause,
                SetbackKind::Outage => RETRY_PAUSE,
                SetbackKind::NotFound | SetbackKind::Refused => INTERVAL,
            };
            Watch {
                due_at: now + wait,
                settled_until,
            }
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CaughtUp {
    pub webhook_id: WebhookId,
    /// How many deliveries GitHub has agreed to repeat.
    pub redelivered: i64,
}

impl CaughtUp {
    pub fn sentence(&self) -> String {
        match self.redelivered {
            0 => "No delivery is missing.".into(),
            1 => "Asked GitHub to repeat 1 delivery.".into(),
            many => format!("Asked GitHub to repeat {many} deliveries."),
        }
    }
}

pub async fn catch_up(node: Node, permit: Permit, args: WebhookRef) -> Result<CaughtUp> {
    let webhook = webhooks::find_webhook(node, &permit, &args.webhook_id).await?;
    let hooks = node
        .db
        .read_by_key(async |reader| Hook::all_of(reader, &webhook).await)
        .await?;
    if hooks.is_empty() {
        return Err(cannot_catch_up(&webhook));
    }
    permit.require_still_valid(node).await?;

    let mut redelivered = 0;
    let mut first_error = None;
    for hook in hooks {
        match hook.catch_up(node, None).await {
            Ok(progress) => redelivered += progress.redelivered,
            Err(setback) => {
                let code = match setback.kind {
                    SetbackKind::Wait(_) => Code::RateLimited,
                    SetbackKind::Outage => Code::Unavailable,
                    SetbackKind::NotFound | SetbackKind::Refused => Code::InvalidArgument,
                };
                let cause = format!(
                    "cannot catch up on {}: {}",
                    hook.installed.repo, setback.reason
                );
                first_error.get_or_insert(code.because(cause));
            }
        }
    }
    match first_error {
        Some(error) => Err(error),
        None => Ok(CaughtUp {
            webhook_id: webhook.id,
            redelivered,
        }),
    }
}

fn cannot_catch_up(webhook: &Webhook) -> Error {
    let link = format!(
        "webhook link {} --connection NAME --repos OWNER/NAME",
        webhook.id
    );
    let page = format!("/webhooks/{}/link", webhook.id);
    if webhook.is_polled() {
        return Error::invalid("this webhook polls, and so catches up by itself");
    }
    match webhook.source {
        Source::Github => Error::invalid(
            "GitHub is asked to repeat deliveries only on a hook that the server installed",
        )
        .with_fix(
            Fix::new("install one")
                .command(format!("{link} --install"))
                .page(page),
        ),
        Source::Gitea => Error::invalid("Gitea has no API that repeats a delivery").with_fix(
            Fix::new("to lose none, poll")
                .command(format!("{link} --poll 30s"))
                .page(page),
        ),
        source => Error::invalid(format!(
            "only GitHub can be asked to repeat deliveries, and this is a {source} webhook"
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tried(id: i64, guid: &str, status_code: u16) -> Try {
        Try {
            id,
            guid: guid.to_owned(),
            delivered_at: Time(id * 1000),
            status_code: Some(status_code),
            event: "issues".to_owned(),
        }
    }

    #[test]
    fn a_delivery_is_missing_until_one_of_its_tries_is_taken() {
        let log = vec![
            tried(6, "twice", 503),
            tried(5, "mended", 202),
            tried(4, "polled", 409),
            tried(3, "once", 0),
            tried(2, "twice", 502),
            tried(1, "mended", 502),
        ];
        let ids: Vec<i64> = failed(log).iter().map(|failed| failed.id).collect();
        assert_eq!(ids, [2, 3]);
    }

    #[test]
    fn the_wait_between_tries_doubles() {
        let [delivery] = &failed(vec![tried(100, "a", 502), tried(400, "a", 502)])[..] else {
            panic!("one delivery is missing");
        };
        assert!(!delivery.has_waited_enough(Time(699_000)));
        assert!(delivery.has_waited_enough(Time(700_000)));
    }
}
