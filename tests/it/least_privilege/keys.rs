use std::{
    fs,
    os::unix::{fs::PermissionsExt, net::UnixListener},
};

use super::*;

#[tokio::test]
async fn rotation_and_revocation_close_streams_end_leases_and_leave_a_waiting_claim_nothing() {
    let server = Server::start().await;
    let other = server.another_node().await;
    for (action, outcome) in [("rotate", "released"), ("revoke", "revoked")] {
        let endpoint = server.vend(json!({})).await.via(&other);
        let (child, todo) = delegate(&endpoint, 600).await;
        let mut stream = endpoint.listen().await;
        let waiting = waiting_claim(&other, &endpoint).await;

        // This frees the leased todo in the same commit, so the waiter has something that it must
        // not take.
        let answer = post(&server, &endpoint, action, Value::Null).await.ok();
        endpoint.refused("list_todos", json!({}), "401").await;
        child.refused("complete", todo.clone(), "401").await;
        assert_eq!(stream.next().await, None);
        assert_says(
            &waiting.await.unwrap().unwrap_err(),
            &["rotated or revoked"],
        );
        let left = server.get(&format!("/todos/{}", text(&todo["id"]))).await;
        assert_eq!(
            json!([left["state"], left["attempt"]]),
            json!(["pending", 0])
        );
        assert_eq!(texts(&left["attempts"], "outcome"), [outcome]);

        if let Some(key) = answer["token"].as_str() {
            assert_eq!(
                endpoint.with_token(key).ok("claim_next", json!({})).await["todo"]["id"],
                todo["id"]
            );
            endpoint.deliver(json!({})).await;
        } else {
            post(&server, &endpoint, "revoke", Value::Null)
                .await
                .refused(409, "already revoked");
            post(&server, &endpoint, "rotate", Value::Null)
                .await
                .refused(409, "revoked");
        }
    }
}

#[tokio::test]
async fn an_old_key_works_through_its_grace_and_then_hears_and_takes_nothing() {
    let server = Server::start().await;
    let old = server.vend(json!({})).await;
    let (child, todo) = delegate(&old, 600).await;
    post(
        &server,
        &old,
        "rotate",
        json!({"grace_seconds": 7 * 86_400 + 1}),
    )
    .await
    .refused(400, "7d");
    let new = rotate(&server, &old, 3600).await;
    child.ok("complete", todo).await;
    let mut stream = old.listen().await;
    let stale = waiting_claim(&server, &old).await;
    let fresh = waiting_claim(&server, &new).await;

    // A later, longer grace is no reprieve for the first key.
    rotate(&server, &new, 86_400).await;
    server.advance(3600).await;
    old.refused("list_todos", json!({}), "401").await;
    let id = new.deliver(json!({})).await;
    assert_eq!(fresh.await.unwrap().unwrap()["todo"]["id"], id);
    // The old key's waiters may be behind in line; a change of terms wakes them all.
    edit(&server, &new, json!({"max_attempts": 3})).await.ok();
    assert!(stale.await.unwrap().is_err());
    assert_eq!(stream.next().await, None);
}

#[tokio::test]
async fn a_stream_closes_by_itself_when_the_grace_ends() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let mut stream = endpoint.listen().await;
    rotate(&server, &endpoint, 1).await;
    assert_eq!(stream.next().await, None);
}

#[tokio::test]
async fn rotating_into_an_env_file_keeps_its_other_lines_and_prints_no_key() {
    let server = Server::start().await;
    server
        .cli("endpoint vend bot --env-file bot.env")
        .await
        .ok();
    let path = server.home().join("bot.env");
    let first = fs::read_to_string(&path).unwrap();
    let edited = format!(
        "\u{feff}# mine\r\nMODEL=small\r\n{}",
        first.replace("SWITCH", "export SWITCH")
    );
    fs::write(&path, edited).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o644)).unwrap();
    std::os::unix::fs::symlink(&path, server.home().join("link.env")).unwrap();

    for flags in ["--env-file link.env", "--env-file bot.env --json"] {
        let before = fs::read_to_string(&path).unwrap();
        let output = server
            .cli(&format!("endpoint rotate bot -y {flags}"))
            .await
            .ok();
        let after = fs::read_to_string(&path).unwrap();
        assert!(!output.contains("sbk_") && after != before, "{output}");
        assert!(after.starts_with("# mine\nMODEL=small\n") && after.matches("sbk_").count() == 1);
        assert_eq!(
            fs::metadata(&path).unwrap().permissions().mode() & 0o777,
            0o600
        );
        server.cli("todo list --env-file bot.env").await.ok();
    }
}

#[tokio::test]
async fn a_rotation_that_cannot_go_well_rotates_nothing() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({"name": "bot"})).await;
    server
        .cli("endpoint vend other --env-file other.env")
        .await
        .ok();
    server.cli("endpoint rotate bot").await.fails(2, "-y");
    server.cli("endpoint revoke bot").await.fails(2, "-y");
    server
        .cli("endpoint rotate bot -y --env-file missing/bot.env")
        .await
        .fails(1, "cannot write");
    server
        .cli("endpoint rotate bot -y --env-file other.env")
        .await
        .fails(1, "holds the key of other-");
    let _socket = UnixListener::bind(server.home().join("socket")).unwrap();
    server
        .cli("endpoint rotate bot -y --env-file socket")
        .await
        .fails(1, "name a file");
    endpoint.ok("list_todos", json!({})).await;
    server.cli("todo list --env-file other.env").await.ok();
}

/// Runs the CLI from a shell, after the commands in `setup`.
async fn from_shell(server: &Server, setup: &str, arguments: &str) -> Ran {
    let mut shell = tokio::process::Command::new("/bin/sh");
    let script = format!("{setup} \"$0\" {arguments}");
    shell
        .args(["-c", &script, env!("CARGO_BIN_EXE_switchboard")])
        .env_clear()
        .env("HOME", server.home())
        .env("SWITCHBOARD_DATA_DIR", server.home().join("data"))
        .current_dir(server.home());
    run(&mut shell, b"").await
}

#[tokio::test]
async fn a_key_that_could_not_be_printed_fails_the_command_and_says_how_to_get_another() {
    let server = Server::start().await;
    for command in ["vend bot", "vend other --json", "rotate bot -y"] {
        from_shell(&server, "", &format!("endpoint {command} > /dev/full"))
            .await
            .fails(1, "endpoint rotate");
    }
}

#[tokio::test]
async fn no_key_is_made_for_an_env_file_that_has_no_room() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({"name": "bot"})).await;
    // With this limit a file can be made but not written, as on a full disk.
    let no_room = "trap '' XFSZ; ulimit -f 0;";
    for command in ["vend other", "rotate bot -y"] {
        from_shell(
            &server,
            no_room,
            &format!("endpoint {command} --env-file key.env"),
        )
        .await
        .fails(1, "cannot write key.env");
    }
    assert_eq!(server.db.count("endpoints").await, 1);
    endpoint.ok("list_todos", json!({})).await;
}
