//! What earlier releases stored.

use std::{fs, sync::Arc};

use super::scene::{SETTINGS, Scene, receiver};
use crate::{
    accounts::oauth_token,
    harness::{outside::checkout, *},
};

/// Each file of `tests/data` is a SQLite dump, whose first line gives the secrets that open it.
#[tokio::test]
async fn the_data_of_every_released_format_opens_whole() {
    let dumps = super::files(&checkout().join("tests/data"), "sql");
    assert!(!dumps.is_empty());
    for (_, dump) in dumps {
        let known: Value =
            serde_json::from_str(dump.lines().next().unwrap().trim_start_matches("-- ")).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let key = text(&known["key"]);
        let mut db = Database::Sqlite(folder.path().join("old.db"));
        db.execute(&dump).await;
        // Back to the moment of the dump, so that nothing in it has aged.
        let shift = known["at"].as_i64().unwrap() - jiff::Timestamp::now().as_millisecond();
        db.execute(&format!("UPDATE installation SET clock_shift = {shift}"))
            .await;
        if let Some(postgres) = Database::postgres().await {
            let mut copy = binary(folder.path());
            run(
                copy.env("SWITCHBOARD_DATABASE_URL", db.url()).args([
                    "db",
                    "copy",
                    "--to",
                    &postgres.url(),
                ]),
                b"",
            )
            .await
            .ok();
            db = postgres;
        }
        let format_before = db.number("SELECT format FROM installation").await;
        let server = Server::on(Some(Arc::new(db)), &[("SECRET_ENCRYPTION_KEY", &key)]).await;
        let format_after = server.db.number("SELECT format FROM installation").await;
        let announcement = format!("upgrading the database from format {format_before}");
        let was_announced = server.log().contains(&announcement);
        assert_eq!(was_announced, format_before < format_after);

        let operator = Operator {
            token: text(&known["operator_token"]),
            ..(*server).clone()
        };
        for (path, stored) in known["answers"].as_object().unwrap() {
            assert_holds(&operator.get(path).await, stored, path);
        }
        let endpoint = Endpoint::of(&known["lane"], server.http.clone()).via(&server);
        endpoint
            .with_token(&text(&known["oauth_token"]))
            .ok("complete", known["lease"].clone())
            .await;
        assert_eq!(
            endpoint
                .ok(
                    "claim",
                    json!({"id": endpoint.deliver(json!({"new": true})).await})
                )
                .await["payload"],
            json!({"new": true})
        );
    }
}

/// A later release may add fields, and nothing else.
fn assert_holds(now: &Value, stored: &Value, at: &str) {
    match stored {
        Value::Object(members) => members
            .iter()
            .for_each(|(key, member)| assert_holds(&now[key], member, &format!("{at}.{key}"))),
        Value::Array(elements) => {
            assert_eq!(now.as_array().map(Vec::len), Some(elements.len()), "{at}");
            elements
                .iter()
                .enumerate()
                .for_each(|(n, element)| assert_holds(&now[n], element, &format!("{at}[{n}]")));
        }
        scalar => assert_eq!(now, scalar, "{at}"),
    }
}

#[tokio::test]
#[ignore = "adds the present format to tests/data"]
async fn record_this_format() {
    let key = "5a".repeat(32);
    let server = Server::on(
        None,
        &[&SETTINGS[..], &[("SECRET_ENCRYPTION_KEY", &key)]].concat(),
    )
    .await;
    let scene = Scene::new(
        &server,
        receiver().await,
        &texts(&server.get("/verbs").await["verbs"], "name"),
        "",
    )
    .await;
    let owner = &scene.owner;
    let endpoint = &scene.endpoint;
    let fields = &scene.fields;
    let failed = scene
        .sibling
        .ok(
            "claim",
            json!({"id": scene.sibling.deliver(json!({"n": u64::MAX})).await}),
        )
        .await;
    scene
        .sibling
        .ok("fail", json!({"id": failed["id"], "summary": "No", "result": [1], "artifact": "mcp://notes/1"}))
        .await;
    let flow = json!({"ttl": "7d", "max_in_flight": 3, "claim_budget": {"claims": 9, "window_seconds": 60}, "handoff_to": [endpoint.slug]});
    owner
        .api(&format!("PATCH /endpoints/{}", scene.sibling.slug), flow)
        .await
        .ok();
    owner
        .api(
            &scene.path("POST /webhooks/{webhook_id}/routes"),
            json!({"target_endpoint_id": scene.sibling.id}),
        )
        .await
        .ok();
    let mut known = json!({
        "key": key, "operator_token": owner.token, "oauth_token": oauth_token(owner, endpoint, &["complete"]).await,
        "lease": {"id": fields["id"], "lease_token": fields["lease_token"]},
        "lane": {"token": endpoint.token, "mcp_url": endpoint.url, "webhook": {"ingest_url": endpoint.ingest_url}},
    });
    let paths = "/endpoints /history /todos/{id} /webhooks /webhooks/{webhook_id}/rules /events/{event_id} /quarantine /hooks /tokens";
    for path in paths
        .split(' ')
        .map(|path| scene.path(path))
        .chain([format!("/todos/{}", text(&failed["id"]))])
    {
        known["answers"][&path] = owner.get(&path).await;
    }
    // One of the tokens reads these answers again, which is a use of it.
    for token in known["answers"]["/tokens"].as_array_mut().unwrap() {
        token.as_object_mut().unwrap().remove("last_used_at");
    }
    known["at"] = jiff::Timestamp::now().as_millisecond().into();
    server.stop().await;

    let database = rusqlite::Connection::open(server.home().join("data/switchboard.db")).unwrap();
    let column = |sql: &str| -> Vec<String> {
        database
            .prepare(sql)
            .unwrap()
            .query_map([], |row| row.get(0))
            .unwrap()
            .map(Result::unwrap)
            .collect()
    };
    let mut dump = vec![format!("-- {known}\nPRAGMA foreign_keys = OFF")];
    dump.extend(column(
        "SELECT sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite%'",
    ));
    for table in
        column("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
    {
        let values = column(&format!(
            "SELECT 'quote(' || name || ')' FROM pragma_table_info('{table}')"
        ))
        .join(" || ', ' || ");
        dump.extend(column(&format!(
            "SELECT 'INSERT INTO {table} VALUES (' || {values} || ')' FROM {table}"
        )));
    }
    let format = server.db.number("SELECT format FROM installation").await;
    fs::write(
        checkout().join(format!("tests/data/format-{format}.sql")),
        dump.join(";\n") + ";\n",
    )
    .unwrap();
}
