//! `/metrics`, and the timing of requests. A label is never an id, or a word that a stranger chose.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex},
    time::Instant,
};

use axum::{
    Extension, Router,
    extract::{MatchedPath, Request, State},
    http::{HeaderMap, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::get,
};
use prometheus_client::{
    encoding::prometheus_text,
    metrics::{counter::Counter, family::Family, gauge::Gauge, histogram::Histogram},
    registry::Registry,
};
use subtle::ConstantTimeEq;

use super::http::{self, ClientIp};
use crate::{
    base::{Code, Error, Result, Time},
    node::{Node, Stat},
    todos::queues,
};

/// Operators name queues, so there is no end to them. Later ones share a label that no queue can have.
const QUEUE_LABELS: usize = 200;
const OTHER_QUEUES: &str = "(other)";
const SECONDS: [f64; 13] = [
    0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0,
];

/// What is counted, the metric's name, its label and its help.
const COUNTERS: [(Stat, &str, &str, &str); 10] = [
    (Stat::Created, "todos_created", "queue", "Todos made"),
    (Stat::Claimed, "todos_claimed", "queue", "Attempts begun"),
    (
        Stat::Completed,
        "todos_completed",
        "queue",
        "Todos completed",
    ),
    (Stat::Lapsed, "todos_lapsed", "queue", "Leases that ran out"),
    (
        Stat::Delivered,
        "deliveries",
        "verdict",
        "Deliveries accepted",
    ),
    (
        Stat::Rejected,
        "deliveries_rejected",
        "reason",
        "Deliveries to a known webhook that were refused",
    ),
    (
        Stat::Faulted,
        "rule_faults",
        "cause",
        "Rules that failed on a delivery",
    ),
    (Stat::Called, "verbs_called", "verb", "Calls within a grant"),
    (
        Stat::Refused,
        "verbs_refused",
        "verb",
        "Calls outside a grant",
    ),
    (
        Stat::Notified,
        "hook_attempts",
        "outcome",
        "Calls to notify hooks",
    ),
];

type Labels<const N: usize> = [(&'static str, String); N];

struct Metrics {
    requests: Family<Labels<3>, Histogram>,
    /// A name keeps its label once it has one, so no counter ever goes down.
    queues: Mutex<BTreeSet<String>>,
}

pub fn attach(node: Node, mut routes: Router<Node>) -> Router<Node> {
    let requests: Family<_, _> = Family::new_with_constructor(|| Histogram::new(SECONDS));
    let metrics = Arc::new(Metrics {
        requests,
        queues: Mutex::default(),
    });
    let token = node
        .settings
        .metrics_token
        .as_ref()
        .map(|token| token.expose().trim())
        .filter(|token| !token.is_empty());
    if let Some(wanted) = token.map(crate::base::sha256) {
        let metrics = metrics.clone();
        let scrape = async move |Extension(client): Extension<ClientIp>, headers: HeaderMap| {
            if !http::bearer(&headers).is_ok_and(|sent| sent.hash().ct_eq(&wanted).into()) {
                let refusal =
                    Code::Unauthorized.because("send SWITCHBOARD_METRICS_TOKEN as a bearer token");
                return (
                    [(header::WWW_AUTHENTICATE, "Bearer")],
                    client.failed(node, refusal),
                )
                    .into_response();
            }
            let text = metrics.render(node).await;
            text.map(|text| {
                (
                    [(header::CONTENT_TYPE, prometheus_text::CONTENT_TYPE)],
                    text,
                )
            })
            .into_response()
        };
        routes = routes.route("/metrics", get(scrape));
    } else if !tracing::enabled!(tracing::Level::DEBUG) {
        return routes;
    }
    routes.layer(middleware::from_fn_with_state(metrics, time))
}

/// Goes by the route's pattern, since a path may hold an ingest token.
async fn time(State(metrics): State<Arc<Metrics>>, request: Request, next: Next) -> Response {
    let route = request
        .extensions()
        .get::<MatchedPath>()
        .map_or("(unmatched)", MatchedPath::as_str)
        .to_owned();
    let usual = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];
    let method = usual
        .into_iter()
        .find(|usual| request.method() == *usual)
        .unwrap_or("(other)");
    let began = Instant::now();
    let response = next.run(request).await;
    let (seconds, status) = (began.elapsed().as_secs_f64(), response.status().as_u16());
    tracing::debug!(method, route, status, seconds, "answered");
    let labels = [
        ("route", route),
        ("method", method.into()),
        ("status", format!("{}xx", status / 100)),
    ];
    metrics.requests.get_or_create(&labels).observe(seconds);
    response
}

impl Metrics {
    async fn render(&self, node: Node) -> Result<String> {
        let mut registry = Registry::with_prefix("switchboard");
        // The rest is most wanted when the database is away.
        let up = Gauge::<i64>::default();
        up.set(self.add_depths(node, &mut registry).await.is_ok().into());
        registry.register(
            "database_up",
            "Whether the database answered this scrape",
            up,
        );
        self.add_counters(node, &mut registry);
        registry.register(
            "http_request_duration_seconds",
            "Time to the start of an answer",
            self.requests.clone(),
        );
        let mut text = String::new();
        prometheus_text::encode(&mut text, &registry).map_err(Error::internal)?;
        Ok(text)
    }

    fn queue_label(&self, queue: &str) -> String {
        let mut known = self.queues.lock().unwrap();
        if known.len() < QUEUE_LABELS {
            known.insert(queue.into());
        }
        known.get(queue).map_or(OTHER_QUEUES, String::as_str).into()
    }

    async fn add_depths(&self, node: Node, registry: &mut Registry) -> Result<()> {
        let (now, (endpoints, survey)) =
            (node.db.now().await?, queues::Survey::for_all(node).await?);
        let (todos, ages) = (
            Family::<Labels<2>, Gauge>::default(),
            Family::<Labels<1>, Gauge>::default(),
        );
        let mut oldest = BTreeMap::<String, Time>::new();
        for depth in survey.all_depths() {
            let queue = self.queue_label(&depth.queue);
            let states = [
                ("pending", depth.pending),
                ("claimed", depth.claimed),
                ("retrying", depth.retrying),
                ("dead", depth.dead),
            ];
            for (state, count) in states {
                todos
                    .get_or_create(&[("queue", queue.clone()), ("state", state.into())])
                    .inc_by(count);
            }
            let since = oldest.entry(queue).or_insert(now);
            *since = depth.oldest_ready_at.unwrap_or(now).min(*since);
        }
        for (queue, since) in oldest {
            ages.get_or_create(&[("queue", queue)])
                .set(now.since(since).0);
        }
        let stalled = Family::<Labels<1>, Gauge>::default();
        for row in endpoints
            .iter()
            .flat_map(|endpoint| survey.queues(endpoint))
        {
            stalled
                .get_or_create(&[("queue", self.queue_label(&row.queue))])
                .inc_by(row.stall.is_some().into());
        }
        registry.register(
            "queue_stalled",
            "Endpoints on which the queue is stalled",
            stalled,
        );
        registry.register("queue_todos", "Unfinished todos, over all endpoints", todos);
        registry.register(
            "queue_oldest_pending_seconds",
            "How long the oldest pending todo has waited",
            ages,
        );
        Ok(())
    }

    fn add_counters(&self, node: Node, registry: &mut Registry) {
        let totals = node.counters.totals();
        for (wanted, name, label, help) in COUNTERS {
            let family = Family::<Labels<1>, Counter>::default();
            for ((_, value), count) in totals.iter().filter(|((stat, _), _)| *stat == wanted) {
                let value = if label == "queue" {
                    self.queue_label(value)
                } else {
                    value.clone()
                };
                family
                    .get_or_create(&[(label, value)])
                    .inc_by(*count as u64);
            }
            registry.register(name, help, family);
        }
    }
}
