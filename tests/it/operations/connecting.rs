//! TLS to PostgreSQL, and PgBouncer.

use std::{fs, os::unix::fs::PermissionsExt, process::Stdio};

use tokio::process::{Child, Command};

use super::*;

/// Whether a server with these URL parameters ends up on TLS, and works.
async fn is_encrypted(db: &Arc<Database>, url: &str) -> bool {
    let name = unique();
    let server = Server::on(
        Some(db.clone()),
        &[("DATABASE_URL", &format!("{url}&application_name={name}"))],
    )
    .await;
    server.get("/endpoints").await;
    let ours =
        format!("pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = '{name}'");
    assert!(db.count(&ours).await > 0);
    db.count(&format!("{ours} AND NOT ssl")).await == 0
}

#[tokio::test]
#[ignore = "needs PostgreSQL, TEST_DATABASE_CA"]
async fn each_sslmode_encrypts_as_it_does_in_libpq_on_postgres() {
    let db = new_postgres().await;
    let ca = std::env::var("TEST_DATABASE_CA").unwrap();
    for (parameters, encrypted) in [
        ("connect_timeout=9".into(), true),
        ("sslmode=disable".into(), false),
        ("sslmode=allow".into(), false),
        ("sslmode=prefer".into(), true),
        ("sslmode=require".into(), true),
        (format!("sslmode=verify-ca&sslrootcert={ca}"), true),
        (
            format!("sslrootcert={}&sslmode=verify-full", ca.replace('/', "%2F")),
            true,
        ),
    ] {
        assert_eq!(
            is_encrypted(&db, &format!("{}?{parameters}", db.url())).await,
            encrypted,
            "{parameters}"
        );
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL, TEST_DATABASE_CA"]
async fn a_certificate_is_checked_as_far_as_the_sslmode_says_on_postgres() {
    let db = new_postgres().await;
    let ca = std::env::var("TEST_DATABASE_CA").unwrap();
    let url = db.url();
    let misnamed = format!(
        "{}?hostaddr=127.0.0.1&sslrootcert={ca}",
        url.replace("@localhost", "@other.invalid")
    );
    assert!(is_encrypted(&db, &format!("{misnamed}&sslmode=verify-ca")).await);
    try_to_serve(&format!("{misnamed}&sslmode=verify-full"))
        .await
        .fails(1, "not valid for name");

    // The server's own certificate vouches for nothing.
    let wrong_ca = ca.replace("ca.crt", "server.crt");
    assert!(!is_encrypted(&db, &format!("{url}?sslmode=prefer&sslrootcert={wrong_ca}")).await);
    for (parameters, why) in [
        (
            format!("sslmode=verify-ca&sslrootcert={wrong_ca}"),
            "UnknownIssuer",
        ),
        (
            format!("sslmode=require&sslrootcert={wrong_ca}"),
            "UnknownIssuer",
        ),
        ("sslrootcert=system".into(), "certificate"),
        (
            "sslmode=require&sslrootcert=system".into(),
            "needs sslmode=verify-full",
        ),
        ("sslmode=verify-full".into(), "add sslrootcert"),
        (
            "sslmode=verify-full&sslrootcert=missing.crt".into(),
            "cannot read missing.crt",
        ),
        ("sslmode=on".into(), "sslmode is disable, allow"),
    ] {
        try_to_serve(&format!("{url}?{parameters}"))
            .await
            .fails(1, why);
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL, TEST_DATABASE_CA"]
async fn a_wrong_password_is_named_and_not_shown_on_postgres() {
    let db = new_postgres().await;
    let mut url = url::Url::parse(&db.url()).unwrap();
    url.set_password(Some("not-the-one")).unwrap();
    let refused = try_to_serve(url.as_str()).await;
    refused.fails(1, "password authentication failed");
    assert!(!refused.stderr.contains("not-the-one"));
}

/// PgBouncer before this database, and the URL that goes through it.
async fn pooler(db: &Database, mode: &str) -> (Child, String, tempfile::TempDir) {
    let mut pgbouncer = Command::new(fs::canonicalize(outside::program("pgbouncer")).unwrap());
    let folder = tempfile::tempdir().unwrap();
    let port = free_port().await;
    let url = url::Url::parse(&db.url()).unwrap();
    let password = url
        .password()
        .map(|password| format!("password={password}"))
        .unwrap_or_default();
    let settings = format!(
        "[databases]\n* = host={} port={} user={} {password}\n\
         [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\npool_mode = {mode}\n",
        url.host_str().unwrap().replace("localhost", "127.0.0.1"),
        url.port().unwrap_or(5432),
        url.username(),
    );
    let file = folder.path().join("pgbouncer.ini");
    fs::write(&file, settings).unwrap();
    fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o700)).unwrap();
    // It refuses to run as root.
    if rustix::process::geteuid().is_root() {
        const NOBODY: u32 = 65534;
        [folder.path(), &file]
            .iter()
            .for_each(|path| std::os::unix::fs::chown(path, Some(NOBODY), None).unwrap());
        pgbouncer.uid(NOBODY);
    }
    let child = pgbouncer
        .arg(file)
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    wait_for_port(port).await;
    (child, through(db, port), folder)
}

#[tokio::test]
#[ignore = "needs PostgreSQL, pgbouncer"]
async fn pgbouncer_in_transaction_mode_is_refused_with_the_reason_before_anything_is_made_on_postgres()
 {
    let db = new_postgres().await;
    let (_pgbouncer, url, _folder) = pooler(&db, "transaction").await;
    try_to_serve(&url)
        .await
        .fails(1, "PgBouncer in transaction mode");
    assert_eq!(db.count("pg_tables WHERE schemaname = 'public'").await, 0);
}

#[tokio::test]
#[ignore = "needs PostgreSQL, pgbouncer"]
async fn pgbouncer_in_session_mode_works_on_postgres() {
    let db = new_postgres().await;
    let (_pgbouncer, url, _folder) = pooler(&db, "session").await;
    let server = Server::on(Some(db), &[("DATABASE_URL", &url)]).await;
    let endpoint = server.vend(json!({})).await;
    finish(&endpoint, &endpoint.deliver(json!({})).await, "complete").await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_url_that_was_written_for_another_tool_works_on_postgres() {
    let db = new_postgres().await;
    let url = db.url().replacen("postgres:", "postgresql+psycopg:", 1);
    let url = format!("{url}?target_session_attrs=primary&schema=public&connection_limit=5");
    let server = Server::on(Some(db), &[("DATABASE_URL", &url)]).await;
    let endpoint = server.vend(json!({})).await;
    finish(&endpoint, &endpoint.deliver(json!({})).await, "complete").await;
}

#[tokio::test]
async fn a_sqlite_url_with_parameters_makes_no_file_that_is_named_after_them() {
    let url = "sqlite://~/queue.db?mode=rwc";
    let server = Server::on(None, &[("DATABASE_URL", url)]).await;
    assert!(server.home().join("queue.db").exists());
    try_to_serve("sqlite::memory:").await.fails(1, "in memory");
}
