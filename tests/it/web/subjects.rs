//! Subjects, waiting and canceled todos on the pages, and their options in the rule editor.

use super::{between, scene::Scene};
use crate::harness::*;

/// The fields that a browser would send for the editor's form as it stands.
fn form_fields(page: &str) -> Vec<(String, String)> {
    let attribute = |tag: &str, name: &str| {
        let values = between(tag, &format!(" {name}=\""), "\"");
        values.first().map(|value| value.to_string())
    };
    let mut fields = Vec::new();
    for input in between(page, "<input", ">") {
        let is_unticked = input.contains("checkbox") && !input.contains(" checked");
        if let Some(name) = attribute(input, "name")
            && name != "csrf"
            && !is_unticked
        {
            fields.push((name, attribute(input, "value").unwrap_or("on".into())));
        }
    }
    for area in between(page, "<textarea", "</textarea>") {
        let (_, text) = area.split_once('>').unwrap();
        fields.push((attribute(area, "name").unwrap(), text.trim_start().into()));
    }
    for select in between(page, "<select", "</select>") {
        let options = between(select, "<option", ">");
        let chosen = options.iter().find(|option| option.contains(" selected"));
        let value = attribute(chosen.unwrap_or(&options[0]), "value").unwrap();
        fields.push((attribute(select, "name").unwrap(), value));
    }
    fields
}

#[tokio::test]
async fn saving_the_rule_editor_untouched_keeps_every_option() {
    let scene = Scene::set().await;
    let path = scene.path("/webhooks/{id}/rules");
    let actions = [
        json!({"cancel": true, "subject": ".forge.repo", "queues": ["inbox"]}),
        json!({
            "queue": "inbox",
            "subject": ".forge.title",
            "delay": "2m",
            "supersede": "running",
            "priority": "high",
        }),
        json!({"queue": "inbox", "once": "subject", "priority": "normal"}),
        json!({"queue": "inbox", "once": true}),
    ];
    let rules = actions
        .clone()
        .map(|action| json!({"expr": "false", "action": action}));
    let default_action = json!({"queue": "inbox", "supersede": "waiting", "priority": "low"});
    let file = json!({"rules": rules, "default_action": default_action, "params": {}});
    scene.server.api(&format!("PUT {path}"), file).await.ok();

    let fields = form_fields(&scene.browser.get(&path).await.text);
    let mut form = vec![("do", "save")];
    form.extend(
        fields
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str())),
    );
    let saved = scene.browser.post(&path, &form).await;
    assert_eq!(saved.status, 303, "{}", saved.text);

    let listed = scene.server.get(&path).await;
    for (index, action) in actions.iter().enumerate() {
        assert_eq!(&listed["rules"][index]["action"], action);
    }
    assert_eq!(listed["default_action"], default_action);
}

#[tokio::test]
async fn pages_show_why_a_todo_waits_and_never_call_a_canceled_one_done() {
    let scene = Scene::set().await;
    let server = &scene.server;
    let endpoint = server.vend(json!({"one_per_subject": true})).await;
    let push = async |todo: Value| {
        let line = format!("POST /endpoints/{}/todos", endpoint.slug);
        text(&server.api(&line, todo).await.ok()["id"])
    };
    let first = push(json!({"title": "First", "subject": "a/b#1", "priority": "high"})).await;
    let second = push(json!({"title": "Second", "subject": "a/b#1"})).await;
    let later = push(json!({"title": "Later", "delay_seconds": 600})).await;
    let page = async |path: &str| scene.browser.get(path).await.text;

    let shown = page(&format!("/todos/{first}")).await;
    assert!(shown.contains("/subjects?subject=a%2Fb%231") && shown.contains("<dd>high</dd>"));
    assert!(
        page(&format!("/todos/{second}"))
            .await
            .contains("Earlier todos of its subject")
    );
    assert!(
        page(&format!("/todos/{later}"))
            .await
            .contains("Not before")
    );
    let board = page("/").await;
    assert!(board.contains("1 behind their subjects") && board.contains("1 delayed"));

    server
        .api(&format!("POST /todos/{first}/cancel"), json!({}))
        .await
        .ok();
    let list = page("/todos?subject=a%2Fb%231").await;
    assert!(list.contains(&second) && !list.contains(&later));
    assert!(list.contains(">canceled<") && !list.contains(">done<"));
}

#[tokio::test]
async fn pages_round_no_long_number() {
    let scene = Scene::set().await;
    let long_number = "123456789012345678901234567890";
    let object = format!(r#"{{"n": {long_number}}}"#);
    let delivery = scene
        .server
        .http
        .post(&scene.endpoint.ingest_url)
        .body(object.clone());
    let id = text(&send(delivery).await.ok()["id"]);
    let page = scene.browser.get(&format!("/todos/{id}")).await;
    assert!(page.text.contains(long_number));

    let path = scene.path("/webhooks/{id}/rules");
    let form = [("do", "save"), ("params", &object)];
    scene
        .browser
        .post(&path, &form)
        .await
        .refused(400, "send it as a string");
}
