//! A form acts once, on what its page showed, and says what it did.

use reqwest::Method;

use super::{
    between,
    scene::{Scene, deliver_issue_event},
};
use crate::{accounts::Browser, harness::*};

/// A form as a page has it, to be sent then or later.
struct Form {
    path: String,
    fields: Vec<(String, String)>,
}

impl Form {
    /// The first form of `page` that holds `words`, with its hidden fields and its first button.
    #[track_caller]
    fn of(page: &Reply, words: &str) -> Self {
        let forms = between(&page.text, "<form", "</form>");
        let Some(form) = forms.into_iter().find(|form| form.contains(words)) else {
            panic!("no form has {words}: {}", page.text);
        };
        let mut tags = between(form, "<input type=\"hidden\"", ">");
        tags.push(between(form, "<button", ">")[0]);
        let mut fields = Vec::new();
        for tag in tags {
            if let Some(name) = between(tag, "name=\"", "\"").pop() {
                let value = between(tag, "value=\"", "\"")[0];
                fields.push((name.into(), value.replace("&#38;", "&")));
            }
        }
        let path = between(form, " action=\"", "\"")[0].into();
        Self { path, fields }
    }

    async fn at(browser: &Browser, path: &str, words: &str) -> Self {
        Self::of(&browser.get(path).await, words)
    }

    fn with(mut self, name: &str, value: &str) -> Self {
        self.fields.push((name.into(), value.into()));
        self
    }

    async fn send(&self, browser: &Browser) -> Reply {
        let request = browser.request(Method::POST, &self.path);
        let request = request.header("sec-fetch-site", "same-origin");
        send(request.form(&self.fields)).await
    }

    /// Sends the form, and returns the question that it leads to.
    async fn ask(&self, browser: &Browser) -> Question {
        let page = self.send(browser).await;
        Question {
            yes: Self::of(&page, "name=\"once\""),
            text: page.text,
        }
    }
}

struct Question {
    text: String,
    yes: Form,
}

/// What the page to which a form led says that it did.
async fn done(browser: &Browser, answer: &Reply) -> String {
    assert_eq!(answer.status, 303, "{}", answer.text);
    let page = browser.get(answer.header("location")).await;
    between(&page.text, "<p id=\"done\"", "</p>")[0].into()
}

#[track_caller]
fn assert_has(text: &str, words: &str) {
    assert!(text.contains(words), "wanted {words} in {text}");
}

#[tokio::test]
async fn a_form_sent_to_two_nodes_at_once_acts_once_and_both_get_its_answer() {
    let scene = Scene::set().await;
    let second = scene.server.another_node().await;
    let here = &scene.browser;
    let mut there = here.clone();
    there.url = second.url.clone();

    let release = Form::at(here, "/quarantine", "/release").await;
    let (first, repeat) = tokio::join!(release.send(here), release.send(&there));
    assert_has(&done(here, &first).await, "Released event");
    assert_eq!(first.header("location"), repeat.header("location"));
    let event = scene.server.get(&scene.path("/events/{id}")).await;
    assert_eq!(event["todos"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn a_repeat_does_not_undo_a_later_change_and_a_refused_form_may_be_sent_again() {
    let server = Server::start().await;
    let browser = Browser::signed_in(&server).await;
    let endpoint = server.vend(json!({})).await;
    let is_paused = async || endpoint.ok("claim_next", json!({})).await["reason"] == "paused";
    let pause_for = async |reason: &str| {
        let pause = json!({"reason": reason});
        server.api("POST /queues/inbox/pause", pause).await.ok();
    };

    let pause = Form::at(&browser, "/?q=inbox", "/pause").await;
    let paused = pause.send(&browser).await;
    assert!(paused.header("location").starts_with("/?q=inbox&done="));
    server
        .api("POST /queues/inbox/resume", json!({}))
        .await
        .ok();
    assert_eq!(pause.send(&browser).await.status, 303);
    assert!(!is_paused().await);

    pause_for("lunch").await;
    let resume = Form::at(&browser, "/?q=inbox", "/resume").await;
    pause_for("a leak").await;
    let refusal = resume.send(&browser).await;
    refusal.refused(409, "paused for another reason");
    assert_has(&refusal.text, "name=\"q\" value=\"inbox\"");
    assert!(is_paused().await);

    pause_for("lunch").await;
    assert_has(
        &done(&browser, &resume.send(&browser).await).await,
        "Resumed",
    );
    assert!(!is_paused().await);
}

#[tokio::test]
async fn releasing_or_canceling_a_todo_leaves_a_newer_worker_its_lease() {
    let server = Server::start().await;
    let browser = Browser::signed_in(&server).await;
    let endpoint = server.vend(json!({})).await;
    let todo = endpoint.deliver(json!({})).await;
    let page = format!("/todos/{todo}");
    let claim_as = async |name: &str| {
        let claim = json!({"id": todo, "claimant": name});
        let claimed = endpoint.ok("claim", claim).await;
        json!({"id": todo, "lease_token": claimed["lease_token"]})
    };

    let mut lease = claim_as("worker-0").await;
    for (round, action) in ["/release", "/cancel"].into_iter().enumerate() {
        let button = Form::at(&browser, &page, action).await;
        let question = button.ask(&browser).await;
        assert_has(&question.text, &format!("worker-{round}"));
        endpoint.ok("release", lease).await;
        lease = claim_as(&format!("worker-{}", round + 1)).await;

        let refusal = question.yes.send(&browser).await;
        refusal.refused(409, "claimed since you looked");
        endpoint.ok("heartbeat", lease.clone()).await;
    }
}

#[tokio::test]
async fn dismissing_a_finding_hides_neither_its_sibling_nor_a_later_cause() {
    let scene = Scene::set().await;
    let Scene {
        server,
        browser,
        endpoint,
        ..
    } = &scene;
    let rules = format!("PUT /webhooks/{}/rules", endpoint.webhook_id);
    let faulty = json!({"expr": ".payload.n | tonumber", "action": {"queue": "inbox"}});
    server.api(&rules, json!({"rules": [faulty]})).await.ok();
    let cause_fault = async || {
        let delivery = server.http.post(&endpoint.ingest_url);
        send(delivery.json(&json!({"n": format!("x{}", unique())})))
            .await
            .ok();
    };
    let is_shown = async |reason: &str| {
        let board = browser.get("/").await;
        board.text.contains(&format!("as {reason}"))
    };
    cause_fault().await;

    let untrusted = Form::at(browser, "/", ":untrusted_actor").await;
    done(browser, &untrusted.send(browser).await).await;
    assert!(!is_shown("untrusted_actor").await);
    assert!(is_shown("rule_fault").await);

    let fault = Form::at(browser, "/", ":rule_fault").await;
    server.advance(1).await;
    cause_fault().await;
    done(browser, &fault.send(browser).await).await;
    assert!(is_shown("rule_fault").await);
}

#[tokio::test]
async fn trusting_names_whom_it_trusts_and_trusts_nobody_else() {
    let scene = Scene::set().await;
    let browser = &scene.browser;
    let trusted = async || {
        let mut webhook = scene.server.get(&scene.path("/webhooks/{id}")).await;
        webhook["trusted_actors"]["logins"].take()
    };
    let button = Form::at(browser, "/quarantine", "/trust").await;
    let question = button.ask(browser).await;
    assert_has(&question.text, "<h1>Trust stranger?</h1>");
    assert_eq!(trusted().await, json!(["mara"]));

    let route = format!("POST {}", scene.path("/quarantine/{id}/trust"));
    let refusal = scene.server.api(&route, json!({"only": ["ines"]})).await;
    refusal.refused(409, "would also trust");

    let answer = question.yes.send(browser).await;
    assert_has(&done(browser, &answer).await, "Trusted stranger. Released");
    assert_eq!(trusted().await, json!(["mara", "stranger"]));
}

#[tokio::test]
async fn trusting_a_sender_goes_through_when_the_author_is_trusted_already() {
    let server = Server::start().await;
    let browser = Browser::signed_in(&server).await;
    let endpoint = server.vend(json!({})).await;
    let trusted = json!({"logins": ["mara"], "match": "both"});
    let forge = json!({"source_type": "github", "trusted_actors": trusted});
    let create = format!("POST /endpoints/{}/webhooks", endpoint.slug);
    let webhook = server.api(&create, forge).await.ok();
    let issue = json!({"number": 7, "title": "A bug", "user": {"login": "mara"}});
    let edit = json!({"action": "edited", "issue": issue, "sender": {"login": "ines"}});
    deliver_issue_event(&server, &webhook, &edit).await;

    let button = Form::at(&browser, "/quarantine", "/trust").await;
    let answer = button.ask(&browser).await.yes.send(&browser).await;
    assert_has(&done(&browser, &answer).await, "Trusted ines. Released");
}

#[tokio::test]
async fn changing_a_role_does_not_let_a_removed_member_back_in() {
    let scene = Scene::set().await;
    let change = Form::at(&scene.browser, "/members", "if_role").await;
    let remove = "DELETE /members/grace@example.com";
    scene.server.api(remove, Value::Null).await.ok();
    let refusal = change.with("role", "admin").send(&scene.browser).await;
    refusal.refused(409, "has been removed since you looked");
    assert_eq!(scene.server.get("/members").await["members"], json!([]));
}

#[tokio::test]
async fn revoking_says_what_breaks_and_the_pages_then_promise_nothing() {
    let server = Server::start().await;
    let browser = Browser::signed_in(&server).await;
    let endpoint = server.vend(json!({})).await;
    let slug = &endpoint.slug;
    let feeder = server.vend(json!({"handoff_to": [slug]})).await;
    let todo = endpoint.deliver(json!({})).await;
    let cancel = format!("POST /todos/{todo}/cancel");
    server.api(&cancel, json!({})).await.ok();

    let page = format!("/endpoints/{slug}");
    let button = Form::at(&browser, &page, "/revoke").await;
    let question = button.ask(&browser).await;
    assert_has(&question.text, &format!("<h1>Revoke {slug}?</h1>"));
    assert_has(&question.text, "whose senders are refused");
    assert_has(
        &question.text,
        &format!("{} still hands its work", feeder.slug),
    );
    // A change to the endpoint, which a thief could make too, does not put the revocation off.
    server.api("POST /queues/inbox/pause", json!({})).await.ok();
    assert_has(
        &done(&browser, &question.yes.send(&browser).await).await,
        "Revoked",
    );

    let edit = format!("{page}/edit");
    assert!(!browser.get(&page).await.text.contains(&edit));
    let retry = Form::at(&browser, &format!("/todos/{todo}"), "/retry").await;
    let said = done(&browser, &retry.send(&browser).await).await;
    assert_has(&said, "is revoked, so nobody can claim this todo");
}

#[tokio::test]
async fn an_expired_endpoint_is_advised_a_new_lifetime() {
    let server = Server::start().await;
    let browser = Browser::signed_in(&server).await;
    let endpoint = server.vend(json!({"ttl": "1h"})).await;
    endpoint.deliver(json!({})).await;
    server.advance(7200).await;

    assert_has(&browser.get("/").await.text, "give it a new lifetime");
    let pause = format!("/endpoints/{}/pause", endpoint.slug);
    let refusal = browser.post(&pause, &[("queue", "inbox")]).await;
    refusal.refused(409, "is expired; give it a new lifetime");
}

#[tokio::test]
async fn a_verb_is_no_longer_marked_as_refused_once_it_is_granted() {
    let server = Server::start().await;
    let browser = Browser::signed_in(&server).await;
    let endpoint = server.vend(json!({})).await;
    let page = format!("/endpoints/{}", endpoint.slug);
    let marks = async || {
        let own = browser.get(&page).await.text;
        let list = browser.get("/endpoints").await.text;
        [own.contains("mark refused"), list.contains("1 refused")]
    };
    endpoint
        .refused("list_webhooks", json!({}), "forbidden")
        .await;
    assert_eq!(marks().await, [true, true]);

    let grant = json!({"add_verbs": ["list_webhooks"]});
    server.api(&format!("PATCH {page}"), grant).await.ok();
    assert_eq!(marks().await, [false, false]);
}

#[tokio::test]
async fn disconnecting_names_the_client_and_its_endpoint() {
    let server = Server::start().await;
    let browser = Browser::signed_in(&server).await;
    let endpoint = server.vend(json!({})).await;
    crate::accounts::oauth_token(&server, &endpoint, &["claim"]).await;
    let page = format!("/endpoints/{}", endpoint.slug);
    let button = Form::at(&browser, &page, "/disconnect").await;
    let question = button.ask(&browser).await;
    let heading = between(&question.text, "<h1>", "</h1>")[0];
    assert_has(heading, "Test client");
    assert_has(heading, &endpoint.slug);
}

#[tokio::test]
async fn a_form_without_a_session_is_handed_back_and_gains_no_token() {
    let scene = Scene::set().await;
    let signed_out = Browser::new(&scene.server.url);
    let mut release = Form::at(&scene.browser, "/quarantine", "/release").await;
    let held = async || scene.server.get("/quarantine").await["items"] != json!([]);

    release = release.with("secret_token", "hunter2");
    let kept = release.send(&signed_out).await;
    kept.refused(401, "Enter the secret again");
    assert!(!kept.text.contains("hunter2"));
    assert!(held().await);

    release.fields.retain(|(name, _)| name != "csrf");
    let forged = Form::of(&release.send(&signed_out).await, "Send it again");
    forged.send(&scene.browser).await.refused(403, "CSRF");
    assert!(held().await);

    let again = Form::of(&kept, "Send it again").send(&scene.browser).await;
    assert_has(&done(&scene.browser, &again).await, "Released event");
}
