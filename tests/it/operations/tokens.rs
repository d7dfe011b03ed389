//! Operator tokens, for scripts.

use super::*;

#[tokio::test]
async fn a_scripts_token_works_until_it_is_revoked_and_history_tells_of_both() {
    let server = Server::start().await;
    let other = server.another_node().await;
    let made = server.cli("token create 'nightly job' --json").await.json();
    let id = text(&made["id"]);
    let token = text(&made["token"]);
    let mut script = binary(&server.home());
    script
        .env("SWITCHBOARD_URL", &other.url)
        .env("SWITCHBOARD_OPERATOR_TOKEN", &token)
        .args(["token", "list"]);
    let list = run(&mut script, b"").await.ok();
    assert!(
        list.contains(&id)
            && list.contains("nightly job")
            && list.contains("local login")
            && !list.contains(&token)
    );

    let refused = server.cli(&format!("token revoke {token}")).await;
    assert!(refused.code == 1 && !refused.stderr.contains(&token));
    server.cli(&format!("token revoke {id}")).await.ok();
    run(&mut script, b"").await.fails(1, "unauthorized");
    server
        .cli(&format!("token revoke {id} -y"))
        .await
        .fails(1, "no live token");

    let history = server.get("/history").await;
    assert_eq!(
        texts(&history["entries"], "action"),
        ["revoke_token", "create_token"]
    );
    assert_eq!(history["entries"][1]["after"]["name"], "nightly job");
    assert!(!history.to_string().contains(&token));
}

#[tokio::test]
async fn a_token_ends_with_its_ttl() {
    let server = Server::start().await;
    let made = server
        .api("POST /tokens", json!({"name": "short", "ttl": "1h"}))
        .await;
    assert_eq!(made.status, 201);
    let script = Operator {
        token: text(&made.json["token"]),
        ..(*server).clone()
    };
    assert_eq!(
        texts(&script.get("/tokens").await, "kind"),
        ["local", "operator"]
    );
    server.advance(3600).await;
    script
        .api("GET /tokens", Value::Null)
        .await
        .refused(401, "unauthorized");
    assert_eq!(texts(&server.get("/tokens").await, "kind"), ["local"]);
}

#[tokio::test]
async fn token_routes_reach_only_the_owners_operator_tokens() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let stranger = server.another_owner().await;
    let ours = texts(&server.get("/tokens").await, "id");
    assert_eq!(ours.len(), 1);
    assert!(!texts(&stranger.get("/tokens").await, "id").contains(&ours[0]));
    stranger
        .api(&format!("DELETE /tokens/{}", ours[0]), Value::Null)
        .await
        .refused(404, "no live token");
    let agent = Operator {
        token: endpoint.token,
        ..(*server).clone()
    };
    agent
        .api("POST /tokens", json!({"name": "mine"}))
        .await
        .refused(401, "unauthorized");
    for (body, why) in [
        (json!({"name": " "}), "name"),
        (json!({"name": "a\nb"}), "name"),
        (json!({"name": "a", "ttl": "0"}), "ttl"),
    ] {
        server.api("POST /tokens", body).await.refused(400, why);
    }
}
