use super::{asked, between, confirm, scene::Scene};
use crate::{accounts::Browser, harness::*};

#[tokio::test]
async fn the_board_says_what_to_do_first_and_when_a_queue_is_stuck() {
    let server = Server::start().await;
    let browser = Browser::signed_in(&server).await;
    assert!(
        browser
            .get("/")
            .await
            .text
            .contains("There is no active endpoint yet")
    );
    let endpoint = server.vend(json!({})).await;
    endpoint.deliver(json!({})).await;
    assert!(browser.get("/").await.text.contains("Nothing is stuck"));

    server.advance(180).await;
    let board = browser.get("/").await.text;
    assert!(
        board.contains("1 queue is stuck") && board.contains("1 arrived"),
        "{board}"
    );
    let dismiss = format!("/endpoints/{}/dismiss", endpoint.slug);
    endpoint
        .refused("list_webhooks", json!({}), "forbidden")
        .await;
    assert!(browser.get("/").await.text.contains("Refused verb"));
    let dismissed = browser
        .post(&dismiss, &[("kind", "refused_verbs"), ("home", "board")])
        .await;
    assert!(
        !browser
            .get(dismissed.header("location"))
            .await
            .text
            .contains("Refused verb")
    );

    let paused = browser
        .post(
            &format!("/endpoints/{}/pause", endpoint.slug),
            &[("queue", "inbox"), ("home", "board")],
        )
        .await;
    assert!(
        browser
            .get(paused.header("location"))
            .await
            .text
            .contains("Nothing is stuck")
    );
    assert_eq!(
        endpoint.ok("claim_next", json!({})).await["reason"],
        "paused"
    );
}

#[tokio::test]
async fn long_lists_come_in_pages_with_dangerous_endpoints_first() {
    let server = Server::start().await;
    let browser = Browser::signed_in(&server).await;
    futures_util::future::join_all((0..51).map(|_| server.vend(json!({})))).await;
    let admin = server
        .vend(json!({"name": "zealous", "verbs": ["all"]}))
        .await;
    admin.ok("list_webhooks", json!({})).await;
    for (path, row) in [
        ("/", "<tr id=\"queue:"),
        ("/endpoints", "<tr id=\"ep_"),
        ("/webhooks", "<tr id=\"wh_"),
    ] {
        let first = browser.get(path).await.text;
        assert!(first.contains("href=\"?cursor=50\""), "{path}");
        let second = browser.get(&format!("{path}?cursor=50")).await.text;
        assert_eq!(
            [first.matches(row).count(), second.matches(row).count()],
            [50, 2],
            "{path}"
        );
        assert_eq!(
            browser
                .get(&format!("{path}?q=ZEAL"))
                .await
                .text
                .matches(row)
                .count(),
            1,
            "{path}"
        );
    }
    let endpoints = browser.get("/endpoints").await.text;
    assert_eq!(between(&endpoints, "<tr id=\"", "\"")[0], admin.id);
    for words in [
        "1 of 52 endpoints holds",
        ">1 of 19<",
        "list_webhooks: used",
        "delete_webhook: unused",
    ] {
        assert!(endpoints.contains(words), "{words}");
    }
}

#[tokio::test]
async fn a_todo_is_found_retried_released_and_canceled_from_its_page() {
    let Scene {
        browser,
        endpoint,
        todo,
        server: _server,
        ..
    } = Scene::set().await;
    for (query, found) in [
        ("state=retrying&q=IMG", true),
        ("state=dead", false),
        ("q=elsewhere", false),
    ] {
        assert_eq!(
            browser
                .get(&format!("/todos?{query}"))
                .await
                .text
                .contains(&todo),
            found,
            "{query}"
        );
    }
    let state = async || text(&endpoint.ok("get_todo", json!({"id": todo})).await["state"]);
    let path = |action| format!("/todos/{todo}/{action}");
    browser.post(&path("retry"), &[]).await;
    endpoint.ok("claim", json!({"id": todo})).await;
    browser
        .post(&path("retry"), &[])
        .await
        .refused(409, "Nothing was changed");
    asked(&browser, &path("cancel"), &[]).await;
    assert_eq!(state().await, "claimed");
    confirm(&browser, &path("release"), &[]).await;
    assert_eq!(state().await, "pending");
    confirm(&browser, &path("cancel"), &[]).await;
    assert_eq!(state().await, "done");
}

#[tokio::test]
async fn trust_routes_and_revocation_are_changed_from_their_pages() {
    let scene = Scene::set().await;
    let Scene {
        server,
        browser,
        endpoint,
        ..
    } = &scene;
    let trusted = async || server.get(&scene.path("/webhooks/{id}")).await["trusted_actors"].take();
    let trust = scene.path("/webhooks/{id}/trust");
    browser
        .post(
            &trust,
            &[
                ("whom", "listed"),
                ("names", " ines,\r\ntomasz\r\n"),
                ("match", "both"),
            ],
        )
        .await;
    asked(browser, &trust, &[("whom", "everyone")]).await;
    confirm(browser, &scene.path("/quarantine/{id}/trust"), &[]).await;
    assert_eq!(
        trusted().await,
        json!({"logins": ["ines", "tomasz", "stranger"], "match": "both"})
    );

    let second = server.vend(json!({"name": "second"})).await;
    let routes = async || {
        texts(
            &server.get(&scene.path("/webhooks/{id}/routes")).await["routes"],
            "target_endpoint_id",
        )
    };
    browser
        .post(&scene.path("/webhooks/{id}/route"), &[("target", "second")])
        .await;
    assert_eq!(routes().await, [&*second.id]);
    confirm(
        browser,
        &scene.path("/webhooks/{id}/unroute"),
        &[("target", &second.slug)],
    )
    .await;
    assert!(routes().await.is_empty());

    crate::accounts::oauth_token(server, endpoint, &["claim"]).await;
    let page = browser.get(&scene.path("/endpoints/{slug}")).await.text;
    let client = between(&page, "name=\"client\" value=\"", "\"")[0];
    let gone = confirm(
        browser,
        &scene.path("/endpoints/{slug}/disconnect"),
        &[("client", client)],
    )
    .await;
    assert!(
        !browser
            .get(gone.header("location"))
            .await
            .text
            .contains("name=\"client\"")
    );

    let revoked = confirm(browser, &scene.path("/endpoints/{slug}/revoke"), &[]).await;
    assert!(
        browser
            .get(revoked.header("location"))
            .await
            .text
            .contains(">revoked<")
    );
    endpoint.refused("list_todos", json!({}), "401").await;
}

#[tokio::test]
async fn a_held_delivery_is_replayed_to_a_listener_and_discarded() {
    let scene = Scene::set().await;
    let receiver = Server::start().await;
    let inbox = receiver.vend(json!({})).await;
    let replay = async || {
        scene
            .browser
            .post(
                &scene.path("/events/{id}/replay"),
                &[("target_url", &inbox.ingest_url)],
            )
            .await
    };
    replay()
        .await
        .refused(400, "SWITCHBOARD_OUTBOUND_ALLOW_CIDRS");
    scene.server.stop().await;
    scene.server.set("OUTBOUND_ALLOW_CIDRS", "127.0.0.1/32");
    scene.server.resume().await;
    assert!(replay().await.text.contains("answered 20"));
    assert_eq!(
        inbox.ok("claim_next", json!({})).await["todo"]["payload"]["sender"]["login"],
        "stranger"
    );

    confirm(&scene.browser, &scene.path("/quarantine/{id}/discard"), &[]).await;
    assert_eq!(scene.server.get("/quarantine").await["items"], json!([]));
}

#[tokio::test]
async fn the_rule_editor_keeps_a_bad_draft_and_does_not_overwrite_a_newer_save() {
    let scene = Scene::set().await;
    let path = scene.path("/webhooks/{id}/rules");
    let base = |page: &Reply| between(&page.text, "name=\"base\" value=\"", "\"")[0].to_owned();
    let save = async |base: &str, expr| {
        let options = [
            ("0.once", "on"),
            ("0.payload_fields", "issue.title, action"),
            ("otherwise.action", "drop"),
        ];
        let form = [
            ("do", "save"),
            ("base", base),
            ("0.expr", expr),
            ("0.action", "queue inbox"),
            ("0.id", "mine"),
        ];
        scene
            .browser
            .post(&path, &[&form[..], &options].concat())
            .await
    };
    let began = base(&scene.browser.get(&path).await);
    save(&began, ".kind == (")
        .await
        .refused(400, ".kind == (</textarea>");
    save(&began, ".kind | tonumber")
        .await
        .refused(400, "Rule 1 fails on event");

    scene
        .server
        .api(&format!("PUT {path}"), json!({"rules": []}))
        .await
        .ok();
    let overtaken = save(&began, "true\r\nand true").await;
    overtaken.refused(409, "changed since you began");
    assert_eq!(scene.server.get(&path).await["rules"], json!([]));

    assert_eq!(
        save(&base(&overtaken), "true\r\nand true").await.status,
        200
    );
    let saved = scene.server.get(&path).await;
    let action =
        json!({"queue": "inbox", "once": true, "payload_fields": ["issue.title", "action"]});
    assert_eq!(
        (&saved["rules"][0]["expr"], &saved["rules"][0]["action"]),
        (&json!("true\nand true"), &action)
    );
    assert_eq!(
        (&saved["default_action"], &saved["params"]),
        (&json!({"drop": true}), &json!({}))
    );
}
