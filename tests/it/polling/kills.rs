//! The whole path, from the forge and back to it, through `kill -9` at any moment.
//!
//! A maintainer writes on a few issues, polling makes a todo of each post, and workers reply to it.
//! Meanwhile a sender delivers, and repeats what was not acknowledged. Each life of the server ends
//! after a random number of steps, where a step is a call to the forge or an answer to a client.

use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap},
    time::Duration,
};

use futures_util::future::join_all;
use proptest::test_runner::TestRunner;
use tokio::{
    sync::watch,
    time::{sleep, timeout},
};

use super::scene::Scene;
use crate::harness::{crash::*, forge::*, *};

const WORKERS: usize = 3;
const POSTS_PER_LIFE: usize = 2;
/// The maintainer waits while this many posts have no reply, so that a round of polling stays short.
const MOST_UNANSWERED_POSTS: usize = 6;
/// Polling reads again each issue that has changed lately, so many issues would make its rounds long.
const POSTS_PER_ISSUE: usize = 6;
const MOST_STEPS_PER_LIFE: usize = 30;
/// A server that has run out of work takes no more steps, and is killed after this long a pause.
const LONGEST_PAUSE: Duration = Duration::from_millis(600);
/// The time that passes between two lives. It outlasts every lease: a todo's, an action's and a poll's.
const OUTAGE_SECONDS: i64 = 60;

/// What was done on the forge, and what the clients were told had happened.
#[derive(Default)]
struct Ledger {
    /// The maintainer's posts on each issue, in their order.
    posts: BTreeMap<i64, Vec<String>>,
    /// The todo of each delivery, by the delivery's number.
    delivered: Vec<String>,
    /// Todo id to the attempt that completed it.
    completed: HashMap<String, Value>,
}

struct Run {
    scene: Scene,
    ledger: RefCell<Ledger>,
    steps: watch::Sender<usize>,
}

fn take_step(steps: &watch::Sender<usize>) {
    steps.send_modify(|count| *count += 1);
}

fn reply_to(post: &str) -> String {
    format!("Reply to {post}")
}

impl Run {
    async fn start() -> Self {
        let scene = Scene::start(Kind::GitHub).await;
        let edit = format!("PATCH /endpoints/{}", scene.endpoint.slug);
        let terms = json!({"one_per_subject": true, "max_attempts": 1000});
        scene.server.api(&edit, terms).await.ok();
        scene.start_polling().await;

        let steps = watch::Sender::new(0);
        let forges_steps = steps.clone();
        let mut faults = TestRunner::deterministic();
        scene.proxy.script(move |line| {
            take_step(&forges_steps);
            let is_lost = line.starts_with("POST") && draw(0..10, &mut faults) == 0;
            is_lost.then_some(Fault::DropAnswer)
        });
        Self {
            scene,
            ledger: RefCell::default(),
            steps,
        }
    }

    fn post_count(&self) -> usize {
        self.ledger.borrow().posts.values().map(Vec::len).sum()
    }

    async fn count(&self, from: &str) -> usize {
        self.scene.server.db.count(from).await as usize
    }

    async fn unanswered_posts(&self) -> usize {
        let answered = self.count("actions WHERE state = 'sent'").await;
        self.post_count().saturating_sub(answered)
    }

    /// Comments on the newest issue, or opens another once that has its share of posts.
    async fn post(&self) {
        let forge = &self.scene.forge;
        let earlier = self.post_count();
        let body = format!("post {earlier}");
        let newest = self.ledger.borrow().posts.keys().next_back().copied();
        let issue = match newest {
            Some(issue) if !earlier.is_multiple_of(POSTS_PER_ISSUE) => {
                forge.comment(ADA, issue, &body).await;
                issue
            }
            _ => forge.open_issue(ADA, "A question", &body).await,
        };
        let mut ledger = self.ledger.borrow_mut();
        ledger.posts.entry(issue).or_default().push(body);
    }

    /// Sends the first delivery that has not been acknowledged, which may have arrived before.
    async fn deliver(&self) -> Option<()> {
        let endpoint = &self.scene.endpoint;
        let number = self.ledger.borrow().delivered.len();
        let request = endpoint.http.post(&endpoint.ingest_url);
        let request = request
            .header("x-delivery-id", number)
            .json(&json!({"n": number}));
        let id = text(&acknowledged(request).await?["id"]);
        self.ledger.borrow_mut().delivered.push(id);
        take_step(&self.steps);
        Some(())
    }

    /// Claims a todo if one comes in time, replies if it is a post, and completes it.
    async fn work(&self, wait_seconds: i64) -> Option<()> {
        let endpoint = &self.scene.endpoint;
        let options = json!({"wait_seconds": wait_seconds, "lease_ttl_seconds": OUTAGE_SECONDS});
        let next = tool(endpoint, "claim_next", options).await?;
        let Some(id) = next["todo"].get("id") else {
            return Some(());
        };
        take_step(&self.steps);

        let lease = json!({"id": id, "lease_token": next["lease_token"]});
        let payload = &next["todo"]["payload"];
        if let Some(post) = payload.get("comment").or(payload.get("issue")) {
            let mut comment = lease.clone();
            comment["body"] = reply_to(&text(&post["body"])).into();
            tool(endpoint, "add_comment", comment).await?;
            take_step(&self.steps);
        }

        assert_eq!(tool(endpoint, "complete", lease).await?["state"], "done");
        let attempt = next["attempt_seq"].clone();
        let earlier = self.ledger.borrow_mut().completed.insert(text(id), attempt);
        assert_eq!(earlier, None, "{id} was done twice");
        take_step(&self.steps);
        Some(())
    }

    /// Waits until so many steps have been taken in all, or until none comes any more.
    async fn reach_step(&self, goal: usize) {
        let mut steps = self.steps.subscribe();
        while *steps.borrow_and_update() < goal {
            if timeout(LONGEST_PAUSE, steps.changed()).await.is_err() {
                return;
            }
        }
    }

    async fn work_until_killed(&self, moments: &mut TestRunner) {
        let now = *self.steps.borrow();
        let lifetime = draw(1..MOST_STEPS_PER_LIFE, moments);
        let delay = Duration::from_micros(draw(0..10_000, moments) as u64);
        let kill = async {
            self.reach_step(now + lifetime).await;
            sleep(delay).await;
            self.scene.server.kill().await;
        };
        // One delivery comes at the start, and one races the kill.
        let sender = async {
            self.deliver().await?;
            self.reach_step(now + lifetime).await;
            self.deliver().await
        };
        let worker = async |_| while self.work(5).await.is_some() {};
        tokio::join!(kill, sender, join_all((0..WORKERS).map(worker)));
    }

    /// The maintainer writes on while the server is down.
    async fn restart(&self) {
        if self.unanswered_posts().await < MOST_UNANSWERED_POSTS {
            for _ in 0..POSTS_PER_LIFE {
                self.post().await;
            }
        }
        // A long run would spend the hour's calls, and polling would then wait.
        self.scene.forge.github().set_rate_limit(5000, 3600).await;
        self.scene.server.advance(OUTAGE_SECONDS).await;
        self.scene.server.resume().await;
    }

    /// Lets the server finish in peace, and then poll once more for the echoes of the last replies.
    async fn finish(&self) {
        self.scene.proxy.clear();
        self.deliver().await.unwrap();
        self.scene.poll().await;
        eventually("the end of all work", async || {
            self.work(0).await.unwrap();
            let left = self.count("todos WHERE state <> 'done'").await + self.count("outbox").await;
            (left == 0).then_some(())
        })
        .await;
        self.scene.poll().await;
    }

    async fn assert_nothing_is_lost_or_doubled(&self, ledger: &Ledger) {
        let Scene {
            endpoint, forge, ..
        } = &self.scene;
        for (number, id) in ledger.delivered.iter().enumerate() {
            let todo = endpoint.ok("get_todo", json!({"id": id})).await;
            assert_eq!(todo["payload"]["n"], number);
        }
        for (id, attempt) in &ledger.completed {
            let todo = endpoint.ok("get_todo", json!({"id": id})).await;
            assert_eq!(todo["attempts_total"], *attempt, "{todo}");
        }

        // An issue is a subject, so its replies come in the order of its posts.
        for (issue, posts) in &ledger.posts {
            let mut replies = Vec::new();
            for comment in forge.comments(*issue).await {
                if comment["user"]["login"] == BOT {
                    replies.extend(text(&comment["body"]).lines().next().map(str::to_owned));
                }
            }
            let expected: Vec<_> = posts.iter().map(|post| reply_to(post)).collect();
            assert_eq!(replies, expected, "on issue {issue}");
        }
    }
}

#[tokio::test]
#[ignore = "needs node"]
async fn each_polled_post_gets_one_reply_in_its_turn_through_kill_9() {
    let kills = kills(8);
    let run = Run::start().await;
    let mut moments = TestRunner::deterministic();
    run.post().await;
    for _ in 0..kills {
        run.work_until_killed(&mut moments).await;
        run.restart().await;
    }
    run.finish().await;

    let posts = run.post_count();
    let ledger = run.ledger.take();
    let deliveries = ledger.delivered.len();
    run.assert_nothing_is_lost_or_doubled(&ledger).await;
    assert_eq!(run.count("todos").await, posts + deliveries);
    assert_eq!(run.count("actions WHERE state = 'sent'").await, posts);
    println!(
        "{kills} kills: {posts} posts polled and answered once each, {deliveries} deliveries and {} \
         completions acknowledged, {} todos attempted again, {} staged replies discarded",
        ledger.completed.len(),
        run.count("todos WHERE attempts_total > 1").await,
        run.count("actions WHERE state = 'discarded'").await,
    );
}
