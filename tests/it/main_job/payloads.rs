//! What an agent is shown of a payload.

use crate::harness::*;

#[tokio::test]
async fn a_large_payload_is_left_out_until_it_is_asked_for() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let payload = json!({"log": "x".repeat(300_000), "steps": [{"id": 1, "out": "a"}]});
    let id = endpoint.deliver(payload.clone()).await;
    let get = async |mut options: Value| {
        options["id"] = json!(id);
        let todo = endpoint.ok("get_todo", options).await;
        ["payload", "payload_omitted", "payload_keys"].map(|field| todo[field].clone())
    };
    let keys = json!(["log", "steps"]);
    assert_eq!(
        get(json!({})).await,
        [Value::Null, json!(true), keys.clone()]
    );
    assert_eq!(
        get(json!({"payload_view": "full"})).await,
        [payload, Value::Null, Value::Null]
    );
    assert_eq!(
        get(json!({"payload_view": "none"})).await,
        [Value::Null, Value::Null, Value::Null]
    );
    assert_eq!(
        get(json!({"payload_fields": ["nothing"]})).await,
        [json!({}), Value::Null, keys]
    );
    let listed = endpoint
        .ok("list_todos", json!({"payload_fields": ["steps[].id"]}))
        .await;
    assert_eq!(listed["todos"][0]["payload"], json!({"steps": [{"id": 1}]}));
}

#[tokio::test]
async fn a_claim_shows_a_body_of_any_size_and_gives_its_lease_even_if_the_body_cannot_be_read() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    // A small body comes with the todo's row, and a larger one after the commit.
    for size in [10, 100_000] {
        let payload = json!({"log": "x".repeat(size)});
        endpoint.deliver(payload.clone()).await;
        let todo = endpoint.ok("claim_next", json!({})).await["todo"].take();
        assert_eq!(
            (&todo["payload"], &todo["routing"]["stage"]),
            (&payload, &json!("default"))
        );
    }
    let id = endpoint.deliver(json!({})).await;
    server.db.execute("DELETE FROM bodies").await;
    let claim = endpoint
        .ok("claim_next", json!({"require_fence": true}))
        .await;
    assert_eq!(claim["todo"]["payload_omitted"], true);
    endpoint
        .ok(
            "release",
            json!({"id": id, "lease_token": claim["lease_token"]}),
        )
        .await;
}

#[tokio::test]
async fn brief_shortens_a_forges_payload_and_no_other() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({"payload_view": "brief"})).await;
    let user = json!({"login": "octo", "id": 1, "avatar_url": "https://forge.example/a.png"});
    let issue = json!({"number": 7, "node_id": "I_1", "url": "https://forge.example/api/v1/i/7", "body": null, "user": user});
    endpoint
        .deliver(json!({"action": "opened", "issue": issue, "sender": user}))
        .await;
    let brief = json!({"action": "opened", "issue": {"number": 7, "user": {"login": "octo"}}, "sender": {"login": "octo"}});
    assert_eq!(
        endpoint.ok("claim_next", json!({})).await["todo"]["payload"],
        brief
    );
    endpoint.deliver(issue.clone()).await;
    assert_eq!(
        endpoint.ok("claim_next", json!({})).await["todo"]["payload"],
        issue
    );
}

#[tokio::test]
async fn invisible_text_goes_from_titles_and_brief_and_is_flagged_in_full() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let emoji = "👩\u{200d}💻";
    let payload = json!({"title": "Fix\u{e0072}\u{e006d} it", "no\u{200b}te": 1, "emoji": emoji});
    let id = endpoint.deliver(payload.clone()).await;
    let get = async |mut options: Value| {
        options["id"] = json!(id);
        endpoint.ok("get_todo", options).await
    };

    let full = get(json!({})).await;
    assert_eq!(full["title"], "Fix it");
    assert_eq!(full["payload"], payload);
    assert_eq!(full["hidden_text"], true);

    let brief = get(json!({"payload_view": "brief"})).await;
    assert_eq!(
        brief["payload"],
        json!({"title": "Fix it", "note": 1, "emoji": emoji})
    );
    assert_eq!(brief.get("hidden_text"), None);

    let picked = get(json!({"payload_view": "brief", "payload_fields": ["title"]})).await;
    assert_eq!(picked["payload"], json!({"title": "Fix it"}));
    assert_eq!(
        get(json!({"payload_fields": ["title"]})).await["hidden_text"],
        true
    );
    assert_eq!(
        get(json!({"payload_fields": ["emoji"]}))
            .await
            .get("hidden_text"),
        None
    );
}

#[tokio::test]
async fn a_latin_1_byte_and_a_multipart_form_still_give_an_object() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let form = b"--b\r\nContent-Disposition: form-data; name=\"title\"\r\n\r\nRen\xe9\r\n--b--\r\n";
    for (content_type, body) in [
        ("application/json", &b"{\"title\":\"Ren\xe9\"}"[..]),
        ("multipart/form-data; boundary=b", form),
    ] {
        let request = endpoint.http.post(&endpoint.ingest_url);
        send(request.header("content-type", content_type).body(body))
            .await
            .ok();
        let todo = endpoint.ok("claim_next", json!({})).await["todo"].take();
        assert_eq!(todo["title"], "Ren\u{fffd}");
        assert_eq!(todo["payload"], json!({"title": "Ren\u{fffd}"}));
    }
}

#[tokio::test]
async fn fifty_listed_todos_fit_in_22_kb() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    for number in 0..51 {
        let pull = json!({"number": number, "title": "Stop the importer from skipping the last row of a file"});
        let body = json!({"action": "opened", "pull_request": pull, "repository": {"full_name": "acme/ledger"}});
        send(
            endpoint
                .http
                .post(&endpoint.ingest_url)
                .header("x-github-event", "pull_request")
                .json(&body),
        )
        .await
        .ok();
    }
    let page = endpoint.ok("list_todos", json!({})).await;
    assert_eq!(texts(&page["todos"], "title").len(), 50);
    let size = page.to_string().len();
    assert!(size <= 22_000, "{size} bytes");
}

/// Every scalar with its JSON pointer.
fn leaves(value: &Value, at: String, found: &mut Vec<(String, Value)>) {
    match value {
        Value::Object(members) => {
            for (key, member) in members {
                leaves(member, format!("{at}/{key}"), found);
            }
        }
        Value::Array(elements) => {
            for (index, element) in elements.iter().enumerate() {
                leaves(element, format!("{at}/{index}"), found);
            }
        }
        scalar => found.push((at, scalar.clone())),
    }
}

#[tokio::test]
#[ignore = "needs samples"]
async fn brief_is_85_percent_smaller_over_real_payloads_and_keeps_what_a_person_reads() {
    let folder = outside::sample("github");
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let mut full_bytes = 0;
    let mut brief_bytes = 0;
    for file in folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some())
    {
        let id = send(
            endpoint
                .http
                .post(&endpoint.ingest_url)
                .body(std::fs::read(&file).unwrap()),
        )
        .await
        .ok()["id"]
            .clone();
        let view = async |view| {
            endpoint
                .ok("get_todo", json!({"id": id, "payload_view": view}))
                .await["payload"]
                .clone()
        };
        let full = view("full").await;
        let brief = view("brief").await;
        let mut all = Vec::new();
        let mut kept = Vec::new();
        leaves(&full, String::new(), &mut all);
        leaves(&brief, String::new(), &mut kept);
        for (at, value) in &kept {
            assert!(
                full.pointer(at) == Some(value)
                    && !value.is_null()
                    && !value.to_string().contains("//api.github.com"),
                "{at}"
            );
        }
        for (at, value) in all.iter().filter(|(_, value)| !value.is_null()) {
            let (parent, key) = at.rsplit_once('/').unwrap();
            let holder = full.pointer(parent).unwrap();
            let in_bulk = ["/owner", "/license", "/app", "/organization"]
                .iter()
                .any(|bulk| parent.ends_with(bulk));
            let is_nested = holder.get("login").is_some()
                || holder.get("full_name").is_some() && parent != "/repository";
            let is_read = [
                "action",
                "number",
                "title",
                "body",
                "state",
                "conclusion",
                "ref",
                "sha",
                "path",
                "line",
                "message",
            ]
            .contains(&key)
                || key == "login" && !in_bulk
                || key == "html_url" && !in_bulk && !is_nested
                || key == "name" && parent.contains("/label")
                || key == "id" && parent.contains("commit") && !is_nested;
            assert!(
                !is_read || brief.pointer(at) == Some(value),
                "{file:?} lost {at}"
            );
        }
        full_bytes += full.to_string().len();
        brief_bytes += brief.to_string().len();
    }
    assert!(brief_bytes > 0);
    assert!(
        brief_bytes * 100 <= full_bytes * 15,
        "{brief_bytes} of {full_bytes}"
    );
}
