//! Random work on subjects against the real server, beside a model that knows each todo's state.
//!
//! The model has no stored turn. A todo has it exactly when no live todo of its subject is ahead. So
//! agreeing with it shows that a subject never has two leases, that its order holds, and that no
//! todo is left waiting behind nothing.

use proptest::{prelude::*, sample::select, strategy::ValueTree, test_runner::TestRunner};

use crate::harness::*;

const MAX_ATTEMPTS: i64 = 2;
const DELAY_SECONDS: i64 = 500;
/// Longer than any lease, retry or delay, so the real time that a run takes decides nothing.
const WAIT_SECONDS: i64 = 1000;
const PRIORITIES: [&str; 3] = ["high", "normal", "low"];

#[derive(Debug, Clone)]
enum Step {
    Push {
        endpoint: usize,
        subject: &'static str,
        priority: usize,
        is_delayed: bool,
    },
    /// A delivery to the rule with this id.
    Deliver {
        subject: &'static str,
        rule: &'static str,
    },
    Claim {
        endpoint: usize,
    },
    /// Ends one of the open leases, counted round and round.
    Close {
        lease: usize,
        how: Closing,
    },
    Operator {
        todo: usize,
        action: &'static str,
    },
    Move {
        from: usize,
    },
    Wait,
}

#[derive(Debug, Clone, Copy)]
enum Closing {
    Complete,
    Fail,
    FailForGood,
    Release,
    ReleaseWithDelay,
}

fn step() -> impl Strategy<Value = Step> {
    use Closing::*;
    let endpoint = || 0..2usize;
    let subject = || select(vec!["a", "b"]);
    let push = (endpoint(), subject(), 0..3usize, prop::bool::weighted(0.3));
    let rule = select(vec!["waiting", "running", "running", "cancel"]);
    let closing = select(vec![
        Complete,
        Complete,
        Fail,
        FailForGood,
        Release,
        ReleaseWithDelay,
    ]);
    let action = select(vec!["retry", "cancel", "release"]);
    prop_oneof![
        4 => push.prop_map(|(endpoint, subject, priority, is_delayed)| {
            Step::Push { endpoint, subject, priority, is_delayed }
        }),
        3 => (subject(), rule).prop_map(|(subject, rule)| Step::Deliver { subject, rule }),
        7 => endpoint().prop_map(|endpoint| Step::Claim { endpoint }),
        5 => (0..4usize, closing).prop_map(|(lease, how)| Step::Close { lease, how }),
        3 => (0..100usize, action).prop_map(|(todo, action)| Step::Operator { todo, action }),
        1 => endpoint().prop_map(|from| Step::Move { from }),
        2 => Just(Step::Wait),
    ]
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Phase {
    Ready,
    Delayed,
    Leased,
    Retrying,
    Dead,
    Completed,
    Canceled,
}

#[derive(Debug)]
struct Todo {
    id: String,
    endpoint: usize,
    subject: &'static str,
    priority: usize,
    rule: Option<&'static str>,
    phase: Phase,
    attempts_spent: i64,
}

impl Todo {
    fn is_live(&self) -> bool {
        !matches!(self.phase, Phase::Dead | Phase::Completed | Phase::Canceled)
    }

    fn spend_attempt(&mut self, otherwise: Phase) {
        self.attempts_spent += 1;
        self.phase = if self.attempts_spent < MAX_ATTEMPTS {
            otherwise
        } else {
            Phase::Dead
        };
    }
}

struct Model<'a> {
    server: &'a Server,
    endpoints: [Endpoint; 2],
    /// The endpoint that has the first one's webhook now.
    webhook_home: usize,
    /// In line order.
    todos: Vec<Todo>,
}

impl<'a> Model<'a> {
    async fn start(server: &'a Server) -> Self {
        let terms = json!({"one_per_subject": true, "max_attempts": MAX_ATTEMPTS});
        let endpoints = [server.vend(terms.clone()).await, server.vend(terms).await];
        let rule = |id: &str, mut action: Value| {
            action["subject"] = json!(".payload.subject");
            json!({"id": id, "expr": format!(".payload.rule == \"{id}\""), "action": action})
        };
        let delay = format!("{DELAY_SECONDS}s");
        let rules = json!({"rules": [
            rule("waiting", json!({"queue": "inbox", "supersede": "waiting", "delay": delay})),
            rule("running", json!({"queue": "inbox", "supersede": "running"})),
            rule("cancel", json!({"cancel": true})),
        ]});
        let route = format!("PUT /webhooks/{}/rules", endpoints[0].webhook_id);
        server.api(&route, rules).await.ok();
        Self {
            server,
            endpoints,
            webhook_home: 0,
            todos: Vec::new(),
        }
    }

    fn is_waiting(&self, index: usize) -> bool {
        let todo = &self.todos[index];
        let is_ahead = |other: &Todo| {
            other.is_live() && other.endpoint == todo.endpoint && other.subject == todo.subject
        };
        todo.is_live() && self.todos[..index].iter().any(is_ahead)
    }

    async fn take(&mut self, step: Step) {
        match step {
            Step::Push {
                endpoint,
                subject,
                priority,
                is_delayed,
            } => {
                self.push(endpoint, subject, priority, is_delayed).await;
            }
            Step::Deliver { subject, rule } => self.deliver(subject, rule).await,
            Step::Claim { endpoint } => self.claim(endpoint).await,
            Step::Close { lease, how } => self.close(lease, how).await,
            Step::Operator { todo, action } => self.act(todo, action).await,
            Step::Move { from } => self.move_all(from).await,
            Step::Wait => self.wait().await,
        }
        // The rest of a retry's wait becomes a delay when its todo has to wait in line.
        for index in 0..self.todos.len() {
            if self.is_waiting(index) && self.todos[index].phase == Phase::Retrying {
                self.todos[index].phase = Phase::Delayed;
            }
        }
    }

    async fn push(
        &mut self,
        endpoint: usize,
        subject: &'static str,
        priority: usize,
        is_delayed: bool,
    ) {
        let mut todo = json!({"title": "t", "subject": subject, "priority": PRIORITIES[priority]});
        let mut phase = Phase::Ready;
        if is_delayed {
            todo["delay_seconds"] = json!(DELAY_SECONDS);
            phase = Phase::Delayed;
        }
        let route = format!("POST /endpoints/{}/todos", self.endpoints[endpoint].slug);
        let id = text(&self.server.api(&route, todo).await.ok()["id"]);
        self.todos.push(Todo {
            id,
            endpoint,
            subject,
            priority,
            rule: None,
            phase,
            attempts_spent: 0,
        });
    }

    async fn deliver(&mut self, subject: &'static str, rule: &'static str) {
        let home = self.webhook_home;
        for todo in &mut self.todos {
            let is_superseded = todo.rule == Some(rule)
                && todo.endpoint == home
                && (rule == "running" || todo.phase != Phase::Leased);
            let is_canceled = rule == "cancel" && todo.rule.is_some();
            if todo.is_live() && todo.subject == subject && (is_superseded || is_canceled) {
                todo.phase = Phase::Canceled;
            }
        }
        let first = &self.endpoints[0];
        let payload = json!({"subject": subject, "rule": rule, "n": unique()});
        let answer = send(first.http.post(&first.ingest_url).json(&payload))
            .await
            .ok();
        if rule != "cancel" {
            self.todos.push(Todo {
                id: text(&answer["id"]),
                endpoint: home,
                subject,
                priority: 1,
                rule: Some(rule),
                phase: if rule == "waiting" {
                    Phase::Delayed
                } else {
                    Phase::Ready
                },
                attempts_spent: 0,
            });
        }
    }

    async fn claim(&mut self, endpoint: usize) {
        let mut ready = Vec::new();
        for (index, todo) in self.todos.iter().enumerate() {
            if todo.endpoint == endpoint && todo.phase == Phase::Ready && !self.is_waiting(index) {
                ready.push(index);
            }
        }
        let highest = ready.iter().map(|&index| self.todos[index].priority).min();
        let next = self.endpoints[endpoint].ok("claim_next", json!({})).await;
        let claimed = ready
            .into_iter()
            .find(|&index| next["todo"]["id"] == self.todos[index].id);
        assert_eq!(next["empty"], claimed.is_none(), "{next}");
        assert_eq!(
            claimed.map(|index| self.todos[index].priority),
            highest,
            "{next}"
        );
        if let Some(index) = claimed {
            self.todos[index].phase = Phase::Leased;
        }
    }

    async fn close(&mut self, lease: usize, how: Closing) {
        let is_leased = |todo: &&mut Todo| todo.phase == Phase::Leased;
        let mut leased: Vec<_> = self.todos.iter_mut().filter(is_leased).collect();
        if leased.is_empty() {
            return;
        }
        let todo = leased.swap_remove(lease % leased.len());
        let mut arguments = json!({"id": todo.id});
        let verb = match how {
            Closing::Complete => {
                todo.phase = Phase::Completed;
                "complete"
            }
            Closing::Fail => {
                todo.spend_attempt(Phase::Retrying);
                "fail"
            }
            Closing::FailForGood => {
                arguments["retry"] = json!(false);
                todo.phase = Phase::Dead;
                "fail"
            }
            Closing::Release => {
                todo.phase = Phase::Ready;
                "release"
            }
            Closing::ReleaseWithDelay => {
                arguments["delay_seconds"] = json!(DELAY_SECONDS);
                todo.phase = Phase::Delayed;
                "release"
            }
        };
        self.endpoints[todo.endpoint].ok(verb, arguments).await;
    }

    async fn act(&mut self, todo: usize, action: &str) {
        let Some(index) = todo.checked_rem(self.todos.len()) else {
            return;
        };
        let todo = &mut self.todos[index];
        let route = format!("POST /todos/{}/{action}", todo.id);
        let status = self.server.api(&route, Value::Null).await.status;
        let is_allowed = match action {
            "retry" => !todo.is_live() || todo.phase == Phase::Retrying,
            "cancel" => todo.is_live() || todo.phase == Phase::Dead,
            _ => todo.phase == Phase::Leased,
        };
        assert_eq!(
            status,
            if is_allowed { 200 } else { 409 },
            "{action} {todo:?}"
        );
        if !is_allowed {
            return;
        }
        todo.phase = if action == "cancel" {
            Phase::Canceled
        } else {
            Phase::Ready
        };
        if action == "retry" {
            todo.attempts_spent = 0;
            self.todos[index..].rotate_left(1);
        }
    }

    async fn move_all(&mut self, from: usize) {
        let to = 1 - from;
        let route = format!("POST /endpoints/{}/move", self.endpoints[from].slug);
        self.server
            .api(&route, json!({"to": self.endpoints[to].slug}))
            .await
            .ok();
        self.webhook_home = to;
        let is_moved = |todo: &mut Todo| {
            todo.endpoint == from && (todo.is_live() || todo.phase == Phase::Dead)
        };
        let moved: Vec<_> = self.todos.extract_if(.., is_moved).collect();
        for mut todo in moved {
            todo.endpoint = to;
            if todo.phase == Phase::Leased {
                todo.phase = Phase::Ready;
            }
            self.todos.push(todo);
        }
    }

    async fn wait(&mut self) {
        self.server.advance(WAIT_SECONDS).await;
        for todo in &mut self.todos {
            match todo.phase {
                Phase::Leased => todo.spend_attempt(Phase::Ready),
                Phase::Delayed | Phase::Retrying => todo.phase = Phase::Ready,
                _ => {}
            }
        }
    }

    async fn assert_agrees(&self, after: &Step) {
        let mut listed = Vec::new();
        for endpoint in &self.endpoints {
            let mut page = endpoint.ok("list_todos", json!({"limit": 200})).await;
            listed.push(page["todos"].take());
        }
        for (index, todo) in self.todos.iter().enumerate() {
            let mut rows = listed[todo.endpoint].as_array().unwrap().iter();
            let row = rows
                .find(|row| row["id"] == todo.id)
                .expect("it is on its endpoint");
            let (state, waiting_for) = match todo.phase {
                _ if self.is_waiting(index) => ("pending", json!("subject")),
                Phase::Delayed => ("pending", json!("time")),
                Phase::Ready => ("pending", Value::Null),
                Phase::Leased => ("claimed", Value::Null),
                Phase::Retrying | Phase::Dead => ("failed", Value::Null),
                Phase::Completed | Phase::Canceled => ("done", Value::Null),
            };
            let context = format!("after {after:?}: {todo:?} is {row}");
            assert_eq!(row["state"], state, "{context}");
            assert_eq!(row["waiting_for"], waiting_for, "{context}");
            assert_eq!(row["dead_letter"], todo.phase == Phase::Dead, "{context}");
            assert_eq!(
                row["canceled"] == true,
                todo.phase == Phase::Canceled,
                "{context}"
            );
        }
    }
}

/// `MODEL_RUNS=100` makes this the long run.
#[tokio::test]
async fn a_subject_has_one_lease_keeps_its_order_and_is_never_stranded() {
    let runs = std::env::var("MODEL_RUNS").map_or(5, |runs| runs.parse().unwrap());
    let server = Server::start().await;
    let mut runner = TestRunner::deterministic();
    for _ in 0..runs {
        let steps = prop::collection::vec(step(), 70)
            .new_tree(&mut runner)
            .unwrap();
        let mut model = Model::start(&server).await;
        for step in steps.current() {
            model.take(step.clone()).await;
            model.assert_agrees(&step).await;
        }
    }
}

#[tokio::test]
async fn deliveries_that_supersede_and_cancel_race_workers_on_two_nodes_and_strand_nothing() {
    let server = Server::start().await;
    let nodes = [server.clone(), server.another_node().await];
    let model = Model::start(&server).await;
    let endpoint = &model.endpoints[0];
    let deliver = async |node: &Server, rule: &str| {
        let endpoint = endpoint.via(node);
        let payload = json!({"subject": "s", "rule": rule, "n": unique()});
        let request = endpoint.http.post(&endpoint.ingest_url).json(&payload);
        send(request).await.ok();
    };
    let sender = async |number: usize| {
        for rule in ["running", "waiting", "running", "cancel"].repeat(5) {
            deliver(&nodes[number % 2], rule).await;
        }
    };
    let worker = async |number: usize| {
        let endpoint = endpoint.via(&nodes[number % 2]);
        for verb in ["complete", "fail", "release"].repeat(10) {
            let next = endpoint.ok("claim_next", json!({})).await;
            let Some(id) = next["todo"].get("id") else {
                continue;
            };
            let report = json!({"id": id, "lease_token": next["lease_token"]});
            if let Err(refusal) = endpoint.call(verb, report).await {
                assert!(refusal.contains("canceled"), "{refusal}");
            }
        }
    };
    let senders = futures_util::future::join_all((0..4).map(sender));
    let workers = futures_util::future::join_all((0..4).map(worker));
    tokio::join!(senders, workers);

    for rule in ["running", "waiting"] {
        deliver(&server, rule).await;
    }
    let live = "todos WHERE ended_at IS NULL";
    assert_eq!(server.db.count(live).await, 2);
    let with_turn = format!("{live} AND state <> 'waiting'");
    assert_eq!(server.db.count(&with_turn).await, 1);
}
