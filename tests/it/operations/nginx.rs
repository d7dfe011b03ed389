//! The configuration in docs/operations.md, on real nginx.

use std::{fs, time::Duration};

use tokio::{process::Command, time::timeout};

use super::*;

#[tokio::test]
#[ignore = "needs nginx"]
async fn behind_nginx_a_stream_survives_45_s_of_quiet_and_rings_at_once() {
    let nginx = outside::program("nginx");
    let port = free_port().await;
    let public = format!("http://127.0.0.1:{port}");
    let server = Server::with(&[("BASE_URL", &public), ("TRUSTED_PROXIES", "127.0.0.1")]).await;

    let page = doc("operations.md");
    let (_, rest) = page.split_once("```nginx").unwrap();
    let (documented, _) = rest.split_once("```").unwrap();
    let site: Vec<_> = documented
        .lines()
        .filter(|line| !line.contains("ssl_certificate"))
        .collect();
    let site = site
        .join("\n")
        .replace("443 ssl", &format!("127.0.0.1:{port}"))
        .replace("127.0.0.1:8080", server.url.trim_start_matches("http://"));
    let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path {kind};"));
    // Half the default timeout: only the server's keep-alives carry the stream past it.
    let settings = format!(
        "daemon off; master_process off; pid nginx.pid; error_log errors; events {{}}
        http {{ access_log access; proxy_read_timeout 30s; {} {site} }}",
        folders.join(" ")
    );
    fs::write(server.home().join("nginx.conf"), settings).unwrap();
    let mut nginx = Command::new(nginx);
    let _nginx = nginx
        .args(["-e", "errors", "-c", "nginx.conf", "-p"])
        .arg(server.home())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    wait_for_port(port).await;

    let endpoint = server.vend(json!({})).await.in_session().await;
    assert!(endpoint.url.starts_with(&public) && endpoint.ingest_url.starts_with(&public));
    let mut stream = endpoint.listen().await;
    assert!(
        timeout(Duration::from_secs(45), stream.next())
            .await
            .is_err(),
        "the stream ended"
    );
    // Over nginx's default limit on bodies.
    let id = endpoint
        .deliver(json!({"padding": "x".repeat(2 << 20)}))
        .await;
    assert_eq!(
        timeout(Duration::from_secs(1), stream.ring())
            .await
            .unwrap(),
        id
    );

    let logged = fs::read_to_string(server.home().join("access")).unwrap();
    assert!(
        logged.contains("/mcp/") && !logged.contains("/webhooks/"),
        "{logged}"
    );
}
