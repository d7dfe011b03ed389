//! Payloads that GitHub published, and rule sets written for gojq.

use std::fs;

use super::*;

#[tokio::test]
#[ignore = "needs samples"]
async fn githubs_own_payloads_are_accepted_and_titled_with_their_repository() {
    let folder = outside::sample("github");
    let server = Server::start().await;
    let open = json!({"source_type": "github", "trusted_actors": {"allow_all": true}});
    let webhook = Webhook::create(&server, &server.vend(json!({})).await, open).await;
    let example: Value =
        serde_json::from_str(include_str!("../../../examples/github-rules.json")).unwrap();
    server
        .vend(json!({"queues": ["triage", "build", "review"]}))
        .await;

    let mut sent = 0;
    for file in fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let name = file.file_name().unwrap().to_str().unwrap();
        let Some((kind, _)) = name.split_once('.') else {
            continue;
        };
        let body = fs::read_to_string(&file).unwrap();
        let answer = webhook.signed(name, kind, &body).await.ok();
        assert_eq!(
            (&answer["verified"], &answer["created"]),
            (&json!(true), &json!(i64::from(kind != "ping"))),
            "{name}"
        );
        let title = text(&webhook.event(&answer).await["title"]);
        let payload: Value = serde_json::from_str(&body).unwrap();
        assert!(
            title.contains(
                payload["repository"]["full_name"]
                    .as_str()
                    .unwrap_or_default()
            ),
            "{name}: {title}"
        );
        sent += 1;
    }
    let tried = webhook.api("PUT /rules", example).await.ok()["dry_run"]["checked"].take();
    assert!(
        sent > 1 && tried == sent - 1,
        "the guide's rules run on all but the ping: {tried} of {sent}"
    );
}

#[tokio::test]
#[ignore = "needs samples"]
async fn rule_cases_give_their_expected_results() {
    let file = outside::sample("rule-cases.json");
    let cases: Vec<Value> = serde_json::from_str(&fs::read_to_string(file).unwrap()).unwrap();
    let server = Server::start().await;
    let named = cases
        .iter()
        .flat_map(|case| case["rules"].as_array().unwrap())
        .filter_map(|rule| rule["action"]["queue"].as_str());
    let endpoint = admin(
        &server,
        &["inbox"].into_iter().chain(named).collect::<Vec<_>>(),
    )
    .await;

    for case in &cases {
        let name = &case["name"];
        let expected = &case["expect"];
        let gated = ["github", "gitea", "gitlab", "cairn"]
            .iter()
            .any(|source| case["source"] == *source);
        let trust = gated.then(|| json!({"allow_all": true}));
        let webhook = Webhook::create(
            &server,
            &endpoint,
            json!({"source_type": case["source"], "trusted_actors": trust}),
        )
        .await;
        let saved = webhook
            .api(
                "PUT /rules",
                json!({"rules": case["rules"], "params": case["params"]}),
            )
            .await;
        assert_eq!(
            saved.json["code"], expected["save_error"],
            "{name}: {}",
            saved.text
        );
        if saved.status != 200 {
            continue;
        }
        let sample =
            json!({"webhook_id": webhook.id, "payload": case["body"], "headers": case["headers"]});
        let tested = endpoint.ok("test_webhook_rules", sample).await;
        for (field, wanted) in expected.as_object().unwrap() {
            let found = match field.as_str() {
                "work_order_subject_type" => &tested["work_order"]["subject"]["type"],
                "disposition" | "queue" | "quarantine_reason" => &tested["decision"][field],
                _ => &tested["trace"][field],
            };
            assert_eq!(found, wanted, "{name}: {field} in {}", tested["trace"]);
        }
    }
}
