//! Random calls and clock moves against the real server, beside a model that knows what each must answer.

use proptest::{prelude::*, strategy::ValueTree, test_runner::TestRunner};

use crate::harness::*;

const TODOS: usize = 3;
/// Leases and retries are multiples of 30 s and the clock moves by multiples of 1,000 s, so the
/// real time that a run takes decides nothing.
const LEASES: [i64; 2] = [600, 1500];

#[derive(Debug, Clone)]
enum Step {
    Claim {
        todo: usize,
        lease: i64,
    },
    /// With the token of the attempt `back` before the latest.
    Call {
        todo: usize,
        verb: &'static str,
        back: usize,
    },
    Wait,
}

fn step() -> impl Strategy<Value = Step> {
    let verb = prop::sample::select(vec![
        "complete",
        "fail",
        "fail",
        "fail",
        "release",
        "release",
        "heartbeat",
        "heartbeat",
    ]);
    prop_oneof![
        4 => (0..TODOS, prop::sample::select(&LEASES[..])).prop_map(|(todo, lease)| Step::Claim { todo, lease }),
        4 => (0..TODOS, verb, prop::sample::select(vec![0, 0, 0, 1, 2])).prop_map(|(todo, verb, back)| Step::Call { todo, verb, back }),
        3 => Just(Step::Wait),
    ]
}

#[derive(Debug, Default)]
struct Model {
    id: String,
    tokens: Vec<Value>,
    /// The open lease: its end and its length.
    lease: Option<(i64, i64)>,
    /// How the latest attempt ended.
    ended: &'static str,
    retrying: bool,
    spent: i64,
}

impl Model {
    fn state(&self) -> &'static str {
        match self.ended {
            _ if self.lease.is_some() => "claimed",
            "complete" => "done",
            _ if self.retrying || self.spent == 5 => "failed",
            _ => "pending",
        }
    }

    fn wait_until(&mut self, now: i64) {
        self.retrying = false;
        if self.lease.take_if(|(end, _)| *end <= now).is_some() {
            (self.ended, self.spent) = ("lapse", self.spent + 1);
        }
    }

    /// Whether a call by the latest holder is accepted.
    fn call(&mut self, verb: &'static str, now: i64) -> bool {
        match (self.lease, verb) {
            (Some((_, length)), "heartbeat") => self.lease = Some((now + length, length)),
            (Some(_), _) => {
                (self.lease, self.ended) = (None, verb);
                self.spent += i64::from(verb == "fail");
                self.retrying = verb == "fail" && self.spent < 5;
            }
            (None, "complete") if self.ended == "lapse" => self.ended = verb,
            (None, _) => return self.ended == verb,
        }
        true
    }
}

#[tokio::test]
async fn a_todo_has_one_lease_one_completion_and_is_never_stranded() {
    let server = Server::start().await;
    let mut runner = TestRunner::deterministic();
    for _ in 0..12 {
        let steps = prop::collection::vec(step(), 70)
            .new_tree(&mut runner)
            .unwrap()
            .current();
        let endpoint = server.vend(json!({})).await;
        let mut now = 0;
        let mut models = Vec::new();
        for _ in 0..TODOS {
            models.push(Model {
                id: endpoint.deliver(json!({})).await,
                ..Model::default()
            });
        }
        for step in steps {
            match step {
                Step::Wait => {
                    server.advance(1000).await;
                    now += 1000;
                    models.iter_mut().for_each(|model| model.wait_until(now));
                }
                Step::Claim { todo, lease } => {
                    let model = &mut models[todo];
                    let answer = endpoint
                        .call("claim", json!({"id": model.id, "lease_ttl_seconds": lease}))
                        .await;
                    assert_eq!(
                        answer.is_ok(),
                        model.state() == "pending",
                        "{model:?} {answer:?}"
                    );
                    if let Ok(claimed) = answer {
                        model.tokens.push(claimed["lease_token"].clone());
                        model.lease = Some((now + lease, lease));
                    }
                }
                Step::Call { todo, verb, back } => {
                    let model = &mut models[todo];
                    let Some(token) = model.tokens.iter().rev().nth(back).cloned() else {
                        continue;
                    };
                    let look = json!({"id": model.id});
                    let before = endpoint.ok("get_todo", look.clone()).await;
                    let answer = endpoint
                        .call(verb, json!({"id": model.id, "lease_token": token}))
                        .await;
                    assert_eq!(
                        answer.is_ok(),
                        back == 0 && model.call(verb, now),
                        "{verb} {back} {model:?} {answer:?}"
                    );
                    let after = endpoint.ok("get_todo", look).await;
                    assert_eq!(after["state"], model.state(), "{model:?}");
                    assert!(
                        answer.is_ok() || after == before,
                        "a refused {verb} changed the todo"
                    );
                }
            }
        }
        server.advance(2000).await;
        while let Some(id) = endpoint.ok("claim_next", json!({})).await["todo"].get("id") {
            endpoint.ok("complete", json!({"id": id})).await;
        }
        for mut model in models {
            model.wait_until(now + 2000);
            let todo = endpoint
                .ok("get_todo", json!({"id": model.id, "attempts_limit": 50}))
                .await;
            let completions = texts(&todo["attempts"], "outcome")
                .iter()
                .filter(|outcome| *outcome == "completed")
                .count();
            let dead = model.state() == "failed";
            assert_eq!(completions, usize::from(!dead), "{model:?}");
            assert_eq!(todo["dead_letter"], json!(dead), "{model:?}");
        }
    }
}
