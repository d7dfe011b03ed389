use super::scene::{SETTINGS, Scene, receiver};
use crate::{
    accounts::{Browser, oauth_token},
    harness::*,
};

/// Every byte that the database has stored.
async fn stored_bytes(server: &Server) -> Vec<u8> {
    match &*server.db {
        Database::Sqlite(path) => ["", "-wal"]
            .map(|end| std::fs::read(format!("{}{end}", path.display())).unwrap())
            .concat(),
        Database::Postgres { url, .. } => {
            let (client, connection) = tokio_postgres::connect(url, tokio_postgres::NoTls)
                .await
                .unwrap();
            tokio::spawn(connection);
            let mut bytes = Vec::new();
            for table in client
                .query(
                    "SELECT CAST(tablename AS TEXT) FROM pg_tables WHERE schemaname = 'public'",
                    &[],
                )
                .await
                .unwrap()
            {
                let rows = client
                    .query(
                        &format!("SELECT record_send(t) FROM {} t", table.get::<_, &str>(0)),
                        &[],
                    )
                    .await
                    .unwrap();
                bytes.extend(rows.iter().flat_map(|row| row.get::<_, Vec<u8>>(0)));
            }
            bytes
        }
    }
}

#[tokio::test]
async fn no_secret_reaches_a_log_a_metric_history_an_error_or_the_database() {
    let server = Server::with(&[&SETTINGS[..], &[("LOG_LEVEL", "trace")]].concat()).await;
    let verbs = texts(&server.get("/verbs").await["verbs"], "name");
    let receiver = receiver().await;
    let tools = server
        .vend(json!({"verbs": verbs}))
        .await
        .rpc("tools/list", json!({}))
        .await
        .ok()["result"]["tools"]
        .take();
    let mut secrets = vec![server.token.clone(), "metrics-secret".into()];
    let mut payloads = Vec::new();
    let mut told = String::new();
    for tool in tools.as_array().unwrap() {
        let verb = text(&tool["name"]);
        let scene = Scene::new(&server, receiver, &verbs, &verb).await;
        let arguments = scene.arguments(&tool["inputSchema"]);
        let revealed = scene
            .endpoint
            .ok(&verb, arguments.clone())
            .await
            .to_string();
        secrets.extend(super::captures(
            r#"(?:whsec_|/webhooks/w/|lt_)([^"]{32,})"#,
            &revealed,
        ));
        // The same call from those who may not make it, and with each secret where it does not belong.
        for endpoint in [
            &scene.sibling,
            &scene.endpoint.with_token(&scene.todo_token),
            &scene.endpoint.with_token(&scene.owner.token),
        ] {
            told += &endpoint
                .call(&verb, arguments.clone())
                .await
                .err()
                .unwrap_or_default();
        }
        told += &send(
            server
                .http
                .post(format!("{}x", scene.endpoint.ingest_url))
                .bearer_auth(&scene.endpoint.token),
        )
        .await
        .text;
        told += &Operator {
            token: scene.endpoint.token.clone(),
            ..scene.owner.clone()
        }
        .api("GET /endpoints", Value::Null)
        .await
        .text;
        if verb == "list_todos" {
            secrets.push(Browser::signed_in(&scene.owner).await.cookie("sb_session"));
            secrets.push(oauth_token(&scene.owner, &scene.endpoint, &["claim"]).await);
            secrets.push(text(
                &scene
                    .owner
                    .api(
                        &format!("POST /endpoints/{}/rotate", scene.endpoint.slug),
                        Value::Null,
                    )
                    .await
                    .ok()["token"],
            ));
        }
        told += &scene.owner.get("/history").await.to_string();
        secrets.extend(scene.secrets);
        payloads.push(scene.payload_text);
    }
    told += &send(
        server
            .http
            .get(format!("{}/metrics", server.url))
            .bearer_auth("metrics-secret"),
    )
    .await
    .text;
    told += &server.log();
    assert!(
        told.contains("switchboard_queue_todos")
            && told.contains("DEBUG")
            && told.contains("rotate_webhook")
    );

    let stored = String::from_utf8_lossy(&stored_bytes(&server).await).into_owned();
    for payload in payloads {
        assert!(stored.contains(&payload) && !told.contains(&payload));
    }
    let any = regex::Regex::new(
        &secrets
            .iter()
            .map(|secret| regex::escape(secret))
            .collect::<Vec<_>>()
            .join("|"),
    )
    .unwrap();
    assert_eq!((any.find(&told), any.find(&stored)), (None, None));
}
