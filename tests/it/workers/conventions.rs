//! What holds for every command: lost output, empty variables, and long numbers.

use std::io;

use super::*;

/// Runs a command line with this standard output.
async fn run_into(server: &Server, line: &str, stdout: impl Into<Stdio>) -> Ran {
    let mut command = server.command(&[]);
    command.args(line.split_whitespace());
    command.stdout(stdout).stderr(Stdio::piped());
    let output = command.spawn().unwrap().wait_with_output().await.unwrap();
    Ran {
        code: output.status.code().unwrap(),
        stdout: String::new(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

#[cfg(target_os = "linux")]
fn full_disk() -> File {
    File::options().write(true).open("/dev/full").unwrap()
}

fn closed_pipe() -> io::PipeWriter {
    let (_reader, writer) = io::pipe().unwrap();
    writer
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_command_whose_output_is_lost_fails() {
    let fixture = Fixture::new().await;
    fixture.add_todo().await;
    for line in [
        "endpoint list",
        "endpoint list --json",
        "version",
        "--help",
        "completions bash",
        "work --once --env-file endpoint.env -- echo done",
        "endpoint vend saved --env-file saved.env",
    ] {
        let ran = run_into(&fixture.server, line, full_disk()).await;
        ran.fails(1, "cannot write to standard output: No space left");
        assert!(!ran.stderr.contains("not shown"), "{line}: {ran:?}");
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_secret_that_was_not_shown_comes_with_the_command_that_replaces_it() {
    let server = Server::with(&[("OUTBOUND_ALLOW_CIDRS", "127.0.0.0/8")]).await;
    let receiver = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let hook_url = format!("http://{}/", receiver.local_addr().unwrap());
    let slug = server.vend(json!({})).await.slug;
    for (line, remedy) in [
        ("endpoint vend lost".to_owned(), "endpoint rotate lost-"),
        (
            "endpoint vend gone --json".to_owned(),
            "endpoint rotate gone-",
        ),
        (format!("endpoint rotate {slug} -y"), "endpoint rotate "),
        (
            format!("webhook create {slug} --source github --trust-all"),
            "webhook rotate wh_",
        ),
        (format!("hook create {slug} {hook_url}"), "hook rotate "),
        ("token create deploy".to_owned(), "token revoke cr_"),
    ] {
        let ran = run_into(&server, &line, full_disk()).await;
        ran.fails(1, "was not shown");
        ran.fails(1, &format!("replace it with `switchboard {remedy}"));
    }
}

#[tokio::test]
async fn a_closed_pipe_is_quiet_unless_a_secret_is_lost_in_it() {
    let server = Server::start().await;
    let listed = run_into(&server, "endpoint list", closed_pipe()).await;
    assert_eq!(listed.stderr, "");
    listed.ok();
    let vended = run_into(&server, "endpoint vend lost", closed_pipe()).await;
    vended.fails(1, "the new key was not shown");
}

#[tokio::test]
async fn an_empty_variable_counts_as_unset() {
    let home = tempfile::tempdir().unwrap();
    let help = run(binary(home.path()).args(["serve", "--help"]), b"")
        .await
        .ok();
    let pattern = regex::Regex::new(r"env:\s+SWITCHBOARD_(\w+)").unwrap();
    let mut empty = Vec::new();
    for found in pattern.captures_iter(&help) {
        let name = found.get(1).unwrap().as_str();
        // The harness needs its own values of these.
        if !["ADDR", "DATA_DIR"].contains(&name) {
            empty.push((name, ""));
        }
    }
    assert!(empty.len() > 15, "{help}");

    let server = Server::on(None, &empty).await;
    let mut status = server.configured(&["status"]);
    status
        .env("SWITCHBOARD_URL", "")
        .env("SWITCHBOARD_OPERATOR_TOKEN", " ");
    assert!(run(&mut status, b"").await.ok().contains("The login works"));
    run(&mut server.configured(&["db", "backup", "copy.db"]), b"")
        .await
        .ok();
}

#[tokio::test]
async fn a_pushed_payload_keeps_every_digit_on_its_way_to_the_worker() {
    let fixture = Fixture::new().await;
    let slug = &fixture.endpoint.slug;
    let push = format!("todo push {slug} Count --payload '{{\"n\": {LONG_NUMBER}}}' --json");
    let id = text(&fixture.server.cli(&push).await.json()["id"]);
    for line in [
        format!("todo get {id} --endpoint {slug} --json"),
        format!("todo get {id} --endpoint {slug}"),
        format!("todo get {id} --env-file endpoint.env --json"),
        "work --once --env-file endpoint.env -- cat".to_owned(),
    ] {
        let shown = fixture.server.cli(&line).await.ok();
        assert!(shown.contains(LONG_NUMBER), "{line}: {shown}");
    }
}

#[tokio::test]
async fn a_number_that_would_be_rounded_is_refused() {
    let fixture = Fixture::new().await;
    let server = &fixture.server;
    let id = fixture.add_todo().await;
    fixture.endpoint.ok("claim", json!({"id": id})).await;
    let complete = format!("todo complete {id} --env-file endpoint.env --result [{LONG_NUMBER}]");
    let ran = server.cli(&complete).await;
    assert!(ran.stderr.contains("send it as a string"), "{ran:?}");
    assert_eq!(fixture.todo(&id).await["state"], "claimed");

    let url = format!(
        "{}/api/v1/webhooks/{}/rules",
        server.url, fixture.endpoint.webhook_id
    );
    let body = format!(r#"{{"rules": [], "params": {{"id": {LONG_NUMBER}}}}}"#);
    let reply = send(server.http.put(url).bearer_auth(&server.token).body(body)).await;
    assert_eq!(reply.status, 400);
    assert!(
        reply.text.contains("params: the number 1234"),
        "{}",
        reply.text
    );
}

#[tokio::test]
async fn a_secret_file_loses_the_invisible_characters_around_its_secret() {
    let fixture = Fixture::new().await;
    let create = format!(
        "webhook create {} --source gitlab --trust-all --secret-file secret --json",
        fixture.endpoint.slug
    );
    fixture.write("secret", "a-long-enough\u{200b}-secret\n");
    fixture.server.cli(&create).await.fails(1, "U+200B");

    fixture.write("secret", "\u{2060}a-long-enough-secret\u{200b}\r\n");
    let webhook = fixture.server.cli(&create).await.json();
    let delivery = fixture
        .server
        .http
        .post(text(&webhook["ingest_url"]))
        .header("x-gitlab-event", "Push Hook")
        .header("x-gitlab-token", "a-long-enough-secret")
        .json(&json!({"object_kind": "push"}));
    send(delivery).await.ok();
}

#[tokio::test]
async fn status_names_a_disk_that_is_low() {
    let server = Server::on(None, &[("DISK_RESERVE_MIB", "1000000000")]).await;
    let status = server.cli("status").await.ok();
    assert!(status.contains("disk"), "{status}");
    let status = server.cli("status --json").await.json();
    assert_eq!(status["disk"]["kind"], "disk_low");

    let healthy = Server::on(None, &[("DISK_RESERVE_MIB", "0")]).await;
    assert!(!healthy.cli("status").await.ok().contains("disk"));
}
