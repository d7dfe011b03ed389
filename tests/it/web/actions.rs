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
        .post(&dismiss, &[("kind", "refused_verbs"), ("came_from", "/")])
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
            &[("queue", "inbox"), ("came_from", "/")],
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
        assert!(
            first.contains(&format!("href=\"{path}?cursor=50\"")),
            "{path}"
        );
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
    let again = browser
        .post(&scene.path("/webhooks/{id}/route"), &[("target", "second")])
        .await;
    assert!(again.header("location").contains("already"));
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
    let replayed = replay().await;
    let page = scene.browser.get(replayed.header("location")).await;
    assert!(page.text.contains("answered 20"));
    assert_eq!(
        inbox.ok("claim_next", json!({})).await["todo"]["payload"]["sender"]["login"],
        "stranger"
    );

    scene.server.stop().await;
    scene.server.set("OUTBOUND_ALLOW_CIDRS", "");
    scene.server.resume().await;
    let refusal = replay().await;
    refusal.refused(400, "SWITCHBOARD_OUTBOUND_ALLOW_CIDRS");

    confirm(&scene.browser, &scene.path("/quarantine/{id}/discard"), &[]).await;
    assert_eq!(scene.server.get("/quarantine").await["items"], json!([]));
}

#[tokio::test]
async fn the_rule_editor_keeps_a_bad_draft_and_does_not_overwrite_a_newer_save() {
    let scene = Scene::set().await;
    let path = scene.path("/webhooks/{id}/rules");
    let version_in =
        |page: &Reply| between(&page.text, "name=\"version\" value=\"", "\"")[0].to_owned();
    let save = async |version: &str, expr| {
        let options = [
            ("0.once", "on"),
            ("0.payload_fields", "issue.title, action"),
            ("otherwise.action", "drop"),
        ];
        let form = [
            ("do", "save"),
            ("version", version),
            ("0.expr", expr),
            ("0.action", "queue inbox"),
            ("0.id", "mine"),
        ];
        scene
            .browser
            .post(&path, &[&form[..], &options].concat())
            .await
    };
    let began = version_in(&scene.browser.get(&path).await);
    save(&began, ".kind == (")
        .await
        .refused(400, ".kind == (</textarea>");
    save(&began, ".kind | tonumber")
        .await
        .refused(400, "Rule 1: ");

    scene
        .server
        .api(&format!("PUT {path}"), json!({"rules": []}))
        .await
        .ok();
    let overtaken = save(&began, "true\r\nand true").await;
    overtaken.refused(409, "changed since you began");
    assert_eq!(scene.server.get(&path).await["rules"], json!([]));

    assert_eq!(
        save(&version_in(&overtaken), "true\r\nand true")
            .await
            .status,
        303
    );
    let saved = scene.server.get(&path).await;
    let action =
        json!({"queue": "inbox", "once": true, "payload_fields": ["issue.title", "action"]});
    assert_eq!(saved["rules"][0]["expr"], json!("true\nand true"));
    assert_eq!(saved["rules"][0]["action"], action);
    assert_eq!(saved["default_action"], json!({"drop": true}));
    assert_eq!(saved["params"], json!({}));
}

#[tokio::test]
async fn a_trust_form_that_is_out_of_date_changes_nothing() {
    let scene = Scene::set().await;
    let webhook = scene.path("/webhooks/{id}");
    let page = scene.browser.get(&webhook).await;
    let version = between(&page.text, "name=\"version\" value=\"", "\"")[0];
    let newer = json!({"logins": ["ines"]});
    let put = format!("PUT {webhook}/trusted-actors");
    scene.server.api(&put, newer).await.ok();

    let form = [("whom", "listed"), ("names", "mara"), ("version", version)];
    let refusal = scene.browser.post(&format!("{webhook}/trust"), &form).await;
    refusal.refused(409, "changed since you looked");
    assert!(refusal.text.contains(">mara</textarea>"));
    assert!(refusal.text.contains("It now trusts ines"));
    let notice = between(&refusal.text, "role=\"alert\">", "</p>")[0];
    assert!(!notice.contains("wh_"), "{notice}");
    let trusted = &scene.server.get(&webhook).await["trusted_actors"];
    assert_eq!(trusted["logins"], json!(["ines"]));
}

#[tokio::test]
async fn the_trust_form_of_a_gitlab_webhook_keeps_and_clears_allow_unnamed() {
    let server = Server::start().await;
    let browser = Browser::signed_in(&server).await;
    let endpoint = server.vend(json!({})).await;
    let create = format!("POST /endpoints/{}/webhooks", endpoint.slug);
    let made = server
        .api(&create, json!({"source_type": "gitlab"}))
        .await
        .ok();
    let webhook = format!("/webhooks/{}", text(&made["webhook_id"]));
    let trust = format!("{webhook}/trust");
    let ticked = "name=\"allow_unnamed\" checked";

    browser
        .post(&trust, &[("names", "mara"), ("allow_unnamed", "on")])
        .await;
    assert!(browser.get(&webhook).await.text.contains(ticked));
    let trusted = &server.get(&webhook).await["trusted_actors"];
    assert_eq!(trusted["allow_unnamed"], true);
    browser.post(&trust, &[("names", "mara")]).await;
    assert!(!browser.get(&webhook).await.text.contains(ticked));
}

#[tokio::test]
async fn pages_show_a_hooks_format_a_webhooks_signature_and_hidden_text() {
    let server = Server::with(&[("OUTBOUND_ALLOW_CIDRS", "127.0.0.1")]).await;
    let browser = Browser::signed_in(&server).await;
    let endpoint = server.vend(json!({})).await;
    let path = format!("/endpoints/{}", endpoint.slug);

    let hiding = endpoint.deliver(json!({"note": "a\u{e0041}"})).await;
    let honest = endpoint.deliver(json!({"note": "a"})).await;
    for (todo, is_flagged) in [(hiding, true), (honest, false)] {
        let page = browser.get(&format!("/todos/{todo}")).await;
        assert_eq!(page.text.contains("Hidden text"), is_flagged);
    }

    let settings = json!({"header": "X-Shop-Signature", "encoding": "base64"});
    let signed = json!({"source_type": "hmac", "hmac": settings});
    let made = server
        .api(&format!("POST {path}/webhooks"), signed)
        .await
        .ok();
    let page = browser
        .get(&format!("/webhooks/{}", text(&made["webhook_id"])))
        .await;
    assert!(page.text.to_lowercase().contains("x-shop-signature"));
    assert!(page.text.contains("base64"));

    let unanswering = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", unanswering.local_addr().unwrap());
    let hook = json!({"url": url, "format": "google_chat"});
    server.api(&format!("POST {path}/hooks"), hook).await.ok();
    assert!(browser.get(&path).await.text.contains("google chat format"));
}
