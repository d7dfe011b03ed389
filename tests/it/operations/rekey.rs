//! `db rekey`.

use std::{fs, os::unix::fs::PermissionsExt, path::PathBuf};

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use super::*;

const LOOPBACK: (&str, &str) = ("OUTBOUND_ALLOW_CIDRS", "127.0.0.1");
const KEY_SETTING: &str = "SECRET_ENCRYPTION_KEY";
const OLD_KEY: &str = "0101010101010101010101010101010101010101010101010101010101010101";
const NEW_KEY: &str = "0202020202020202020202020202020202020202020202020202020202020202";
const THIRD_KEY: &str = "0303030303030303030303030303030303030303030303030303030303030303";

/// A value in every sealed column.
struct Secrets {
    endpoint: Endpoint,
    signed_webhook: Value,
    hooks_path: String,
    hook_url: String,
    _hook_receiver: TcpListener,
}

impl Secrets {
    /// Three ingest tokens, a signing secret, and a hook's URL, secret and previous secret.
    const COUNT: usize = 7;

    async fn store(server: &Server) -> Self {
        let endpoint = server.vend(json!({})).await;
        let create = format!("POST /endpoints/{}/webhooks", endpoint.slug);
        let github = json!({"source_type": "github", "trusted_actors": {"logins": ["ada"]}});
        let signed_webhook = server.api(&create, github).await.ok();

        // This endpoint gets no delivery, so its hook is never called.
        let idle = server.vend(json!({})).await;
        let receiver = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let hook_url = format!("http://{}/private", receiver.local_addr().unwrap());
        let hooks_path = format!("/endpoints/{}/hooks", idle.slug);
        let create = format!("POST {hooks_path}");
        let hook = server.api(&create, json!({"url": hook_url})).await.ok();
        let rotate = format!("POST /hooks/{}/rotate", text(&hook["hook_id"]));
        server.api(&rotate, Value::Null).await.ok();
        Self {
            endpoint,
            signed_webhook,
            hooks_path,
            hook_url,
            _hook_receiver: receiver,
        }
    }

    /// Starts the server, uses the secrets, and stops it again.
    async fn assert_usable(&self, server: &Server) {
        server.resume().await;
        let hooks = server.get(&self.hooks_path).await;
        assert_eq!(hooks["hooks"][0]["url"], self.hook_url);
        let webhook = format!("/webhooks/{}", self.endpoint.webhook_id);
        let webhook = server.get(&webhook).await;
        assert_eq!(webhook["ingest_url"], self.endpoint.ingest_url);

        let body = json!({"sender": {"login": "ada"}, "unique": unique()}).to_string();
        let secret = text(&self.signed_webhook["signing_secret"]);
        let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).unwrap();
        let signature = hex::encode(mac.chain_update(&body).finalize().into_bytes());
        let delivery = client()
            .post(text(&self.signed_webhook["ingest_url"]))
            .header("x-github-event", "star")
            .header("x-github-delivery", unique())
            .header("x-hub-signature-256", format!("sha256={signature}"));
        send(delivery.body(body)).await.ok();
        server.stop().await;
    }
}

async fn rekey(server: &Server, new_key: Option<&str>) -> Ran {
    let mut command = server.configured(&["db", "rekey", "--json"]);
    if let Some(key) = new_key {
        command.env("SWITCHBOARD_NEW_ENCRYPTION_KEY", key);
    }
    run(&mut command, b"").await
}

async fn serve(server: &Server) -> Ran {
    run(&mut server.configured(&["serve"]), b"").await
}

fn key_file(server: &Server) -> PathBuf {
    server.home().join("data/secret.key")
}

fn key_in_file(server: &Server) -> String {
    fs::read_to_string(key_file(server)).unwrap().trim().into()
}

#[tokio::test]
async fn a_key_in_the_setting_is_replaced_while_no_server_runs() {
    let server = Server::with(&[LOOPBACK, (KEY_SETTING, OLD_KEY)]).await;
    let secrets = Secrets::store(&server).await;
    rekey(&server, Some(NEW_KEY)).await.fails(1, "stop");
    server.stop().await;
    rekey(&server, None).await.fails(1, "openssl rand");
    rekey(&server, Some("short")).await.fails(1, "32 bytes");
    rekey(&server, Some(OLD_KEY)).await.fails(1, "the same");

    let ran = rekey(&server, Some(NEW_KEY)).await;
    assert!(ran.stderr.contains("webhook rotate") && ran.stderr.contains("hook rotate"));
    let said = format!("{ran:?}");
    assert!(!said.contains(OLD_KEY) && !said.contains(NEW_KEY));
    let rekeyed = ran.json();
    assert_eq!(rekeyed["secrets"], Secrets::COUNT);
    assert_eq!(texts(&rekeyed["webhooks"], "").len(), 3);
    assert_eq!(texts(&rekeyed["hooks"], "").len(), 1);

    let repeated = rekey(&server, Some(NEW_KEY)).await.json();
    assert_eq!(repeated["changed"], false);
    let with_old_key = rekey(&server, Some(THIRD_KEY)).await;
    with_old_key.fails(1, "does not match");
    serve(&server).await.fails(1, "does not match");

    // A second rekey must open every value that the first one wrote.
    server.set(KEY_SETTING, NEW_KEY);
    let again = rekey(&server, Some(THIRD_KEY)).await.json();
    assert_eq!(again["secrets"], Secrets::COUNT);
    server.set(KEY_SETTING, THIRD_KEY);
    secrets.assert_usable(&server).await;
}

#[tokio::test]
async fn a_key_file_is_replaced_and_the_old_key_is_kept_for_backups() {
    let server = Server::on(None, &[LOOPBACK]).await;
    let secrets = Secrets::store(&server).await;
    server.stop().await;
    let old_key = key_in_file(&server);

    let ran = rekey(&server, None).await;
    let new_key = key_in_file(&server);
    assert_ne!(new_key, old_key);
    let said = format!("{ran:?}");
    assert!(!said.contains(&old_key) && !said.contains(&new_key));
    let retired = PathBuf::from(text(&ran.json()["retired_key_file"]));
    assert_eq!(fs::read_to_string(&retired).unwrap().trim(), old_key);
    for file in [retired, key_file(&server)] {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
    secrets.assert_usable(&server).await;

    rekey(&server, Some(NEW_KEY)).await.ok();
    assert_eq!(key_in_file(&server), NEW_KEY);
    let repeated = rekey(&server, Some(NEW_KEY)).await.json();
    assert_eq!(repeated["changed"], false);
}

#[tokio::test]
async fn a_rekey_that_stopped_at_any_step_leaves_a_server_that_starts() {
    let server = Server::on(None, &[LOOPBACK]).await;
    let secrets = Secrets::store(&server).await;
    server.stop().await;
    let staged = server.home().join("data/secret.key.new");
    let stop_after_commit = async || {
        let old_key = key_in_file(&server);
        rekey(&server, None).await.ok();
        fs::rename(key_file(&server), &staged).unwrap();
        fs::write(key_file(&server), old_key).unwrap();
    };

    // Before the commit, there is a staged key that the database does not have.
    fs::write(&staged, NEW_KEY).unwrap();
    secrets.assert_usable(&server).await;

    stop_after_commit().await;
    secrets.assert_usable(&server).await;
    assert!(!staged.exists());

    stop_after_commit().await;
    let mended = rekey(&server, None).await.json();
    assert_eq!(mended["secrets"], Secrets::COUNT);
    secrets.assert_usable(&server).await;
}

#[tokio::test]
async fn a_damaged_value_is_named_and_nothing_changes() {
    let server = Server::with(&[LOOPBACK, (KEY_SETTING, OLD_KEY)]).await;
    let secrets = Secrets::store(&server).await;
    server.stop().await;
    // Ingest tokens are resealed last, so every other value has to be rolled back.
    let id = text(&secrets.signed_webhook["webhook_id"]);
    let junk = server.db.blob(b"junk");
    let damage = format!("UPDATE ingest_keys SET sealed_token = {junk} WHERE webhook_id = '{id}'");
    server.db.execute(&damage).await;

    rekey(&server, Some(NEW_KEY)).await.fails(1, &id);
    secrets.assert_usable(&server).await;
}

#[tokio::test]
async fn a_database_that_does_not_exist_is_not_made() {
    let home = tempfile::tempdir().unwrap();
    let mut command = binary(home.path());
    command.args(["db", "rekey", "--data-dir", "."]);
    run(&mut command, b"").await.fails(1, "no database");
    assert_eq!(fs::read_dir(home.path()).unwrap().count(), 0);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_node_that_missed_a_rekey_seals_nothing_and_stops_on_postgres() {
    let server = Server::on(Some(new_postgres().await), &[]).await;
    let holder = session(&server.db).await;
    // A vend refers to its owner before it seals its ingest token, so it waits for this row.
    let hold = "BEGIN; SELECT 1 FROM owners FOR UPDATE";
    holder.batch_execute(hold).await.unwrap();
    let change_key = async {
        let waiting = "pg_stat_activity
            WHERE datname = current_database() AND wait_event = 'transactionid'";
        let is_waiting = async || (server.db.count(waiting).await > 0).then_some(());
        eventually("the vend waiting", is_waiting).await;
        let change = "UPDATE installation SET key_check = 'another'; COMMIT";
        holder.batch_execute(change).await.unwrap();
    };

    let vend = server.api("POST /endpoints", json!({"name": "late"}));
    let (vended, ()) = tokio::join!(vend, change_key);
    vended.refused(503, "encryption key was changed");
    assert_eq!(server.db.count("ingest_keys").await, 0);
    let has_stopped = async || {
        let answer = client().get(format!("{}/healthz", server.url)).send().await;
        answer.err()
    };
    eventually("the node stopping", has_stopped).await;
    assert!(server.log().contains("encryption key was changed"));
}

/// `Vault::seal` does not check that the key is still the database's.
#[test]
fn only_the_encryption_module_seals() {
    let mut folders = vec![outside::checkout().join("src")];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            if path.is_file() {
                let source = fs::read_to_string(&path).unwrap();
                assert!(!source.contains(".seal("), "{}", path.display());
            } else if !path.ends_with("encryption") {
                folders.push(path);
            }
        }
    }
}
