//! Rules that set a subject, delay, supersede and cancel.

use super::*;

struct Scene {
    server: Server,
    endpoint: Endpoint,
    webhook: Webhook,
}

impl Scene {
    /// A GitHub webhook on which closing an issue does `on_close`, and anything else `otherwise`.
    async fn new(on_close: Value, otherwise: Value) -> Self {
        let server = Server::start().await;
        let endpoint = admin(&server, &["inbox", "review"]).await;
        let webhook = Webhook::github(&server, &endpoint).await;
        let closed = rule("closed", r#".forge.event == "issue.closed""#, on_close);
        let rest = rule("rest", "true", otherwise);
        webhook.set_rules(json!([closed, rest])).await;
        Self {
            server,
            endpoint,
            webhook,
        }
    }

    async fn deliver(&self, action: &str, number: i64) -> Value {
        self.deliver_by("ada", "ada", action, number).await
    }

    async fn deliver_by(&self, sender: &str, opener: &str, action: &str, number: i64) -> Value {
        let mut payload = issue(action, number, opener, &[]);
        payload["sender"]["login"] = sender.into();
        self.webhook.deliver("issues", payload).await
    }

    async fn todo(&self, delivered: &Value) -> Value {
        let id = text(&delivered["id"]);
        self.server.get(&format!("/todos/{id}")).await
    }
}

fn cancel() -> Value {
    json!({"cancel": true})
}

#[tokio::test]
async fn a_todo_and_its_event_get_the_subject_delay_and_priority() {
    let action = json!({"queue": "inbox", "delay": "2m", "priority": "high"});
    let scene = Scene::new(cancel(), action).await;
    let delivered = scene.deliver("opened", 1).await;
    scene.deliver("opened", 12).await;

    let todo = scene.todo(&delivered).await;
    assert_eq!(todo["subject"], "acme/app#1");
    assert_eq!(todo["priority"], "high");
    assert_eq!(todo["waiting_for"], "time");

    let listed = scene.server.cli("event list --subject 'acme/app#1' --json");
    let events = listed.await.json()["events"].take();
    assert_eq!(texts(&events, "subject"), ["acme/app#1"]);
    assert_eq!(events[0]["id"], delivered["event_id"]);
}

#[tokio::test]
async fn a_subject_expression_gives_a_string_a_number_or_nothing() {
    let server = Server::start().await;
    let webhook = Webhook::vended(&server, &server.vend(json!({})).await);
    let action = json!({"queue": "inbox", "subject": ".payload.about"});
    let file = json!({"rules": [], "default_action": action});
    webhook.api("PUT /rules", file).await.ok();
    let event_about = async |about: Value| {
        let answer = webhook.post(&[], json!({"about": about}).to_string()).await;
        webhook.event(&answer.ok()).await
    };

    assert_eq!(event_about(json!("order 7")).await["subject"], "order 7");
    assert_eq!(event_about(json!(7)).await["subject"], "7");
    let without = event_about(Value::Null).await;
    assert_eq!(without["subject"], Value::Null);
    assert_eq!(without["disposition"], "routed");
    for unfit in [json!([7]), json!("x".repeat(201))] {
        assert_eq!(event_about(unfit).await["held"], "rule_fault");
    }
}

#[tokio::test]
async fn a_newer_delivery_supersedes_and_an_older_one_is_a_repeat() {
    let scene = Scene::new(cancel(), json!({"queue": "inbox", "supersede": "waiting"})).await;
    let edited_at = async |minute: u32| {
        let mut payload = issue("edited", 1, "ada", &[]);
        payload["issue"]["updated_at"] = format!("2026-01-01T09:{minute}:00Z").into();
        scene.webhook.deliver("issues", payload).await
    };
    let first = edited_at(10).await;
    let third = edited_at(30).await;
    assert_eq!(edited_at(20).await["repeat"], true);

    let superseded = scene.todo(&first).await;
    assert_eq!(superseded["result"]["superseded_by"], third["id"]);
    let newest = scene.todo(&third).await;
    assert_eq!(newest["state"], "pending");
    assert_eq!(newest["supersedes"], json!([first["id"]]));
}

#[tokio::test]
async fn closing_cancels_the_subjects_todos_and_frees_its_once() {
    let scene = Scene::new(cancel(), json!({"queue": "inbox", "once": "subject"})).await;
    let first = scene.deliver("opened", 1).await;
    let other_subject = scene.deliver("opened", 2).await;
    assert_eq!(scene.deliver("edited", 1).await["repeat"], true);

    let closed = scene.deliver("closed", 1).await;
    assert_eq!(closed["canceled"], json!([first["id"]]));
    let trace = scene.webhook.event(&closed).await["routing"].take();
    assert_eq!(trace["canceled"], closed["canceled"]);
    assert_eq!(scene.todo(&first).await["canceled"], true);
    assert_eq!(scene.todo(&other_subject).await["state"], "pending");

    // The operator's cancel frees nothing, and neither does a rule's that finds nothing to cancel.
    let second = scene.deliver("reopened", 1).await;
    let line = format!("POST /todos/{}/cancel", text(&second["id"]));
    scene.server.api(&line, json!({})).await.ok();
    assert_eq!(scene.deliver("closed", 1).await["canceled"], json!([]));
    assert_eq!(scene.deliver("reopened", 1).await["repeat"], true);
}

#[tokio::test]
async fn a_cancel_keeps_to_its_queues_and_to_its_webhook() {
    let on_close = json!({"cancel": true, "queues": ["review"]});
    let scene = Scene::new(on_close, json!({"queue": "review"})).await;
    let in_review = scene.deliver("opened", 1).await;
    let to_inbox =
        json!({"webhook_id": scene.webhook.id, "rule_id": "rest", "action": {"queue": "inbox"}});
    scene.endpoint.ok("update_webhook_rule", to_inbox).await;
    scene.deliver("edited", 1).await;

    let other = Webhook::github(&scene.server, &scene.endpoint).await;
    let to_review = rule("r", "true", json!({"queue": "review"}));
    other.set_rules(json!([to_review])).await;
    other
        .deliver("issues", issue("opened", 1, "ada", &[]))
        .await;

    let closed = scene.deliver("closed", 1).await;
    assert_eq!(closed["canceled"], json!([in_review["id"]]));
}

#[tokio::test]
async fn a_stranger_cancels_only_by_closing_what_they_opened() {
    let scene = Scene::new(cancel(), json!({"queue": "inbox"})).await;
    let labeled = scene.deliver_by("ada", "eve", "labeled", 1).await;

    let by_another = scene.deliver_by("mallory", "eve", "closed", 1).await;
    assert_eq!(by_another["dropped"], true);
    assert_eq!(by_another["canceled"], Value::Null);
    assert_eq!(scene.todo(&labeled).await["state"], "pending");

    let by_opener = scene.deliver_by("eve", "eve", "closed", 1).await;
    assert_eq!(by_opener["canceled"], json!([labeled["id"]]));
}

#[tokio::test]
async fn an_opener_cannot_steer_a_cancel_to_another_subject() {
    let on_close = json!({"cancel": true, "subject": r#""acme/app#1""#});
    let scene = Scene::new(on_close, json!({"queue": "inbox"})).await;
    let trusted = scene.deliver("opened", 1).await;
    scene.deliver_by("eve", "eve", "closed", 2).await;
    assert_eq!(scene.todo(&trusted).await["state"], "pending");

    let closed = scene.deliver("closed", 2).await;
    assert_eq!(closed["canceled"], json!([trusted["id"]]));
}

#[tokio::test]
async fn only_the_operator_adds_or_changes_a_rule_that_cancels_or_supersedes() {
    let scene = Scene::new(cancel(), json!({"queue": "inbox"})).await;
    let supersede = json!({"queue": "inbox", "supersede": "waiting"});
    let attempts = [
        (
            "add_webhook_rule",
            json!({"expr": "true", "action": cancel()}),
        ),
        (
            "update_webhook_rule",
            json!({"rule_id": "rest", "action": supersede}),
        ),
        (
            "update_webhook_rule",
            json!({"rule_id": "closed", "expr": "true"}),
        ),
        (
            "set_webhook_rules",
            json!({"rules": [], "default_action": cancel()}),
        ),
    ];
    for (verb, mut arguments) in attempts {
        arguments["webhook_id"] = scene.webhook.id.clone().into();
        let refusal = scene.endpoint.refused(verb, arguments, "forbidden").await;
        assert!(refusal.contains("only the operator"), "{refusal}");
    }

    let action = json!({"queue": "inbox", "delay": "1m", "once": "subject", "priority": "low"});
    let harmless = json!({"webhook_id": scene.webhook.id, "expr": "true", "action": action});
    let saved = scene.endpoint.ok("add_webhook_rule", harmless).await;
    assert_eq!(saved["rules"][2]["action"], action);
}

#[tokio::test]
async fn a_bad_option_is_refused_when_it_is_saved() {
    let scene = Scene::new(cancel(), json!({"queue": "inbox"})).await;
    let cases = [
        (json!({"queue": "inbox", "delay": "soon"}), 400, ".delay"),
        (json!({"queue": "inbox", "delay": "31d"}), 400, ".delay"),
        (
            json!({"queue": "inbox", "subject": ".a |"}),
            400,
            ".subject",
        ),
        (
            json!({"queue": "inbox", "once": "issue"}),
            400,
            "once is true, false or",
        ),
        (json!({"queue": "inbox", "priority": "top"}), 400, "high"),
        (
            json!({"queue": "inbox", "queues": ["inbox"]}),
            400,
            "only with cancel",
        ),
        (
            json!({"queue": "inbox", "cancel": true}),
            400,
            "exactly one",
        ),
        (
            json!({"drop": true, "subject": ".subject"}),
            400,
            "queue or cancel",
        ),
        (
            json!({"cancel": true, "delay": "1m"}),
            400,
            "only with queue",
        ),
        (json!({"cancel": true, "queues": []}), 400, "leave it out"),
        (
            json!({"cancel": true, "queues": ["reveiw"]}),
            403,
            "nearest is review",
        ),
    ];
    for (action, status, words) in cases {
        let file = json!({"rules": [rule("r", "true", action)]});
        scene
            .webhook
            .api("PUT /rules", file)
            .await
            .refused(status, words);
    }
}
