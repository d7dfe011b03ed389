use futures_util::future::join_all;

use super::*;

async fn entries(server: &Server, query: &str) -> Vec<Value> {
    server.get(&format!("/history?limit=200&{query}")).await["entries"]
        .as_array()
        .unwrap()
        .clone()
}

#[tokio::test]
async fn ten_thousand_refused_calls_make_a_few_rows() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let flood = async |verb| {
        for _ in 0..1000 {
            endpoint.refused(verb, json!({}), "forbidden").await;
        }
    };
    join_all(
        ["create_webhook", "list_webhooks"]
            .repeat(5)
            .into_iter()
            .map(flood),
    )
    .await;

    let rows = entries(&server, "action=refused").await;
    assert_eq!(
        rows.iter()
            .map(|row| row["count"].as_i64().unwrap())
            .sum::<i64>(),
        10_000
    );
    // One for each verb, or two if the hour turned.
    assert!((2..=4).contains(&rows.len()), "{rows:?}");
    assert_eq!(
        use_of(&server, &endpoint, "list_webhooks").await["refused"],
        5000
    );
}

#[tokio::test]
async fn a_refusal_names_the_todo_and_fresh_tokens_make_no_fresh_rows() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let id = endpoint.deliver(json!({})).await;
    for _ in 0..5 {
        let claim = endpoint
            .ok("claim", json!({"id": id, "delegate": true}))
            .await;
        endpoint
            .with_token(&text(&claim["todo_token"]))
            .refused("list_todos", json!({}), "forbidden")
            .await;
        endpoint
            .ok(
                "release",
                json!({"id": id, "lease_token": claim["lease_token"]}),
            )
            .await;
    }
    let rows = entries(&server, "action=refused:list_todos").await;
    assert!(
        (1..=2).contains(&rows.len()) && rows.iter().all(|row| row["todo_id"] == id),
        "{rows:?}"
    );
    assert_says(
        &server.cli("endpoint history").await.ok(),
        &["refused:list_todos", "by todo_token:", &id],
    );
}

#[tokio::test]
async fn history_shows_who_changed_what_and_holds_no_secret() {
    let server = Server::start().await;
    let endpoint = server
        .vend(json!({"name": "bot", "verbs": ["all"], "source_types": ["github"]}))
        .await;
    let made = endpoint
        .ok(
            "create_webhook",
            json!({"source_type": "github", "target_queue": "inbox"}),
        )
        .await;
    let webhook = json!({"webhook_id": made["webhook_id"]});
    let rotated = endpoint.ok("rotate_webhook", webhook).await;
    let rule = json!({"webhook_id": made["webhook_id"], "id": "mute", "expr": "true", "action": {"drop": true}});
    endpoint.ok("add_webhook_rule", rule).await;
    let (child, _) = delegate(&endpoint, 600).await;
    child.refused("list_webhooks", json!({}), "forbidden").await;
    edit(
        &server,
        &endpoint,
        json!({"drop_verbs": ["delete_webhook"], "default_lease_ttl_seconds": 600}),
    )
    .await
    .ok();
    let new = rotate(&server, &endpoint, 0).await;
    post(&server, &endpoint, "revoke", Value::Null).await.ok();

    let shown = server.cli("endpoint history bot").await.ok();
    let by_endpoint = format!("add_webhook_rule on {} by key:", endpoint.slug);
    assert_says(
        &shown,
        &[
            "-delete_webhook",
            "5m (default) → 10m",
            &by_endpoint,
            "mute",
            "by operator:",
        ],
    );
    let mut stored = entries(&server, "").await;
    stored.retain(|entry| !text(&entry["action"]).starts_with("refused"));
    let actions = [
        "revoke",
        "rotate",
        "edit",
        "add_webhook_rule",
        "rotate_webhook",
        "create_webhook",
        "vend",
    ];
    assert_eq!(texts(&stored.into(), "action"), actions);

    let everything = server.get("/history").await.to_string() + &shown + &server.log();
    let minted = [&made, &rotated]
        .into_iter()
        .flat_map(|shown| [text(&shown["signing_secret"]), text(&shown["ingest_url"])]);
    for secret in minted.chain([
        endpoint.token,
        endpoint.ingest_url,
        new.token,
        child.token,
        server.token.clone(),
    ]) {
        assert!(
            !everything.contains(&secret[secret.len() - 20..]),
            "{secret} is in:\n{everything}"
        );
    }
    assert_eq!(
        server.another_owner().await.get("/history").await,
        json!({"entries": []})
    );
}

#[tokio::test]
async fn pages_of_history_miss_and_repeat_nothing() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({"name": "bot"})).await;
    server.vend(json!({})).await;
    for n in 1..=4 {
        edit(&server, &endpoint, json!({"max_attempts": n}))
            .await
            .ok();
    }
    let mut pages = Vec::new();
    let mut flag = Some(String::new());
    while let Some(cursor) = flag {
        let page = server
            .cli(&format!("endpoint history bot --limit 2 {cursor}"))
            .await
            .ok();
        flag = page.find("--cursor").map(|at| page[at..].trim().to_owned());
        pages.push(page);
    }
    let entry_count = |page: &String| page.matches(" by operator:").count();
    assert_eq!(Vec::from_iter(pages.iter().map(entry_count)), [2, 2, 1]);
    assert_says(&pages[0], &["3 → 4", "2 → 3"]);
    assert_says(&pages[2], &["vend", "the default grant"]);
    server
        .cli("endpoint history --cursor nonsense")
        .await
        .fails(1, "next_cursor");
}
