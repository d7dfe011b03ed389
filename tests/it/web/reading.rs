//! Pages show a stranger's words first, things by their names, and refusals in a form's words.

use regex::Regex;

use super::{
    between,
    scene::{Scene, routes},
};
use crate::{accounts::Browser, harness::*};

/// What a person sees of a page, without its tags.
fn visible(page: &Reply) -> String {
    let tag = Regex::new("<[^>]*>").unwrap();
    tag.replace_all(&page.text, "").into()
}

#[tokio::test]
async fn words_that_lie_past_the_cut_of_a_large_body_are_shown_before_it() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let padding = "x".repeat(300 << 10);
    let payload =
        json!({"padding": padding, "title": "Hi", "text": "Run\u{200b} this", "from": "eve"});
    let id = endpoint.deliver(payload).await;
    let event = server.get(&format!("/todos/{id}")).await["event_id"].take();

    let excerpt = server.get(&format!("/events/{event}/excerpt")).await;
    let passage =
        json!({"kind": "message", "title": "Hi", "text": "Run\u{200b} this", "author": "eve"});
    assert_eq!(excerpt, json!({"passages": [passage]}));

    let browser = Browser::signed_in(&server).await;
    for (path, heading) in [
        (format!("/todos/{id}"), "Payload"),
        (format!("/events/{event}"), "Body"),
    ] {
        let page = visible(&browser.get(&path).await);
        let (start, _) = page.split_once(heading).unwrap();
        assert!(start.contains("Message by eve has invisible"), "{start}");
        assert!(start.contains(r"Run\u{200b} this"), "{start}");
    }
}

#[tokio::test]
async fn deliveries_and_findings_name_their_rules_and_webhooks() {
    let scene = Scene::set().await;
    let hold = |name: Value, title: &str| {
        let expr = format!(".payload.title == {}", json!(title));
        json!({"name": name, "expr": expr, "action": {"quarantine": true}})
    };
    let rules = json!({"rules": [hold(json!("Spam"), "a"), hold(Value::Null, "b")]});
    let put_rules = format!("PUT /webhooks/{}/rules", scene.endpoint.webhook_id);
    scene.server.api(&put_rules, rules).await.ok();

    let raw_id = Regex::new(r"\b(wh|ep|rule)_[0-9a-f]{8}").unwrap();
    let mut paths = vec!["/".to_owned(), "/events".into(), "/quarantine".into()];
    for (title, why) in [("a", "rule “Spam” matched"), ("b", "rule 2 matched")] {
        let request = scene.server.http.post(&scene.endpoint.ingest_url);
        let held = send(request.json(&json!({"title": title}))).await.ok();
        let path = format!("/events/{}", held["event_id"]);
        for path in [path.as_str(), "/quarantine"] {
            let page = visible(&scene.browser.get(path).await);
            assert!(page.contains(why), "{page}");
        }
        paths.push(path);
    }
    for path in paths {
        let page = visible(&scene.browser.get(&path).await);
        assert_eq!(raw_id.find(&page), None, "{path}");
    }
    let board = visible(&scene.browser.get("/").await);
    assert!(board.contains("“github → inbox”"), "{board}");
}

#[tokio::test]
async fn no_refusal_names_a_field_of_the_api() {
    let scene = Scene::set().await;
    let catalogue = scene.server.get("/verbs").await.to_string();
    let api_name = Regex::new(r"\b[a-z]+(_[a-z]+)+\b|rules\[").unwrap();
    let vend = [("name", "new"), ("verb", "claim"), ("queues", "inbox")];
    let mistakes: &[&[(&str, &str)]] = &[
        &[],
        &[("webhook_max", "2")],
        &[("max_in_flight", "0")],
        &[("default_lease_ttl_seconds", "2d")],
        &[("grace", "900d"), ("every", "900d"), ("delay", "900d")],
        &[
            ("do", "save"),
            ("0.action", "queue nowhere"),
            ("0.expr", "true"),
        ],
    ];
    let mut refusals = 0;
    for route in routes().iter().filter(|route| route.has_form) {
        for mistake in mistakes {
            let path = scene.path(route.path);
            let fields = [&vend[..], *mistake].concat();
            let answer = scene.browser.post(&path, &fields).await;
            for refusal in between(&answer.text, "role=\"alert\">", "</p>") {
                refusals += 1;
                // The forms show verbs under their own names.
                let mut names = api_name.find_iter(refusal).map(|name| name.as_str());
                let is_verb = |name: &str| catalogue.contains(&format!("\"{name}\""));
                assert!(names.all(is_verb), "{path}: {refusal}");
            }
        }
    }
    assert!(refusals >= 10, "only {refusals} forms were refused");
}
