//! The two ways to have a person approve the CLI.

use std::collections::HashMap;

use axum::{Router, extract::Query, http::StatusCode, routing::get};
use tokio::{
    net::TcpListener,
    sync::mpsc,
    time::{Instant, sleep, timeout},
};
use url::Url;

use super::{issuer::Issuer, start_browser, store::Stored};
use crate::{
    accounts::oauth::{DEVICE_GRANT, Reason, challenge_of, device::Started},
    base::{Span, random_hex},
    cli::{Failure, Outcome, out},
};

const PATIENCE: Span = Span::minutes(15);

/// The code flow, answered on a loopback port (RFC 8252).
pub async fn browser(issuer: &Issuer, start: bool) -> Outcome<Stored> {
    let listener = TcpListener::bind("127.0.0.1:0")
        .await
        .map_err(Failure::refused)?;
    let redirect_uri = format!(
        "http://{}/callback",
        listener.local_addr().map_err(Failure::refused)?
    );
    let (client_id, state, verifier) = (
        issuer.register().await?,
        random_hex::<16>(),
        random_hex::<32>(),
    );
    let request = [
        ("response_type", "code"),
        ("client_id", &client_id),
        ("redirect_uri", &redirect_uri),
        ("resource", &issuer.resource()),
        ("state", &state),
        ("code_challenge_method", "S256"),
        ("code_challenge", &challenge_of(&verifier)),
    ];
    let url =
        Url::parse_with_params(&issuer.route("authorize"), request).map_err(Failure::refused)?;
    out::warn(&format!(
        "Approve the login in a browser on this machine (with none, use --device):\n{url}"
    ));
    if start {
        start_browser(url.as_str());
    }
    let answer = timeout(
        PATIENCE.duration(),
        callback(listener, state, issuer.base_url.clone()),
    )
    .await
    .ok()
    .flatten();
    let answer = answer
        .ok_or_else(|| Failure::refused(format!("nobody approved the login within {PATIENCE}")))?;
    let code = answer.get("code").ok_or_else(|| {
        Failure::refused(
            answer
                .get("error_description")
                .map_or("the login was refused".into(), |why| out::line(why)),
        )
    })?;
    let form = [
        ("grant_type", "authorization_code"),
        ("client_id", &client_id),
        ("code", code),
        ("code_verifier", &verifier),
        ("redirect_uri", &redirect_uri),
        ("resource", &issuer.resource()),
    ];
    let tokens = issuer.post("token", &form).await??;
    Ok(Stored::of(issuer, client_id, tokens))
}

/// Any page in the browser can call this port, so it waits for the one answer that is to this request.
async fn callback(
    listener: TcpListener,
    state: String,
    issuer: String,
) -> Option<HashMap<String, String>> {
    let (sender, mut answers) = mpsc::unbounded_channel();
    let page = async move |Query(answer): Query<HashMap<String, String>>| {
        if answer.get("state") != Some(&state) || answer.get("iss") != Some(&issuer) {
            return (
                StatusCode::BAD_REQUEST,
                "This is not the login that the terminal is waiting for.",
            );
        }
        let _ = sender.send(answer);
        (
            StatusCode::OK,
            "You can close this tab and go back to the terminal.",
        )
    };
    tokio::spawn(axum::serve(listener, Router::new().route("/callback", get(page))).into_future());
    let answer = answers.recv().await;
    // Lets the page go out, as a denial ends the process at once.
    tokio::task::yield_now().await;
    answer
}

pub async fn device(issuer: &Issuer) -> Outcome<Stored> {
    let client_id = issuer.register().await?;
    let request = [("client_id", &*client_id), ("resource", &issuer.resource())];
    let started: Started = issuer.post("device_authorization", &request).await??;
    let (page, code) = (
        out::line(&started.verification_uri),
        out::line(&started.user_code),
    );
    out::warn(&format!(
        "In a browser on any machine, open {page} and enter the code {code}"
    ));
    let form = [
        ("grant_type", DEVICE_GRANT),
        ("client_id", &client_id),
        ("device_code", started.device_code.expose()),
    ];
    let mut interval = Span(started.interval.clamp(1, 60));
    let expiry = Instant::now() + Span(started.expires_in).clamp(Span(0), PATIENCE).duration();
    loop {
        sleep(interval.duration()).await;
        match issuer.post("token", &form).await {
            // The code outlasts a restart of the server.
            Err(failure) if Instant::now() < expiry => {
                interval.0 = (interval.0 * 2).min(60);
                out::warn(&format!("Trying again in {interval}: {failure}"));
            }
            Err(failure) => return Err(failure),
            Ok(Ok(tokens)) => return Ok(Stored::of(issuer, client_id.clone(), tokens)),
            Ok(Err(refusal)) => match refusal.error {
                Reason::AuthorizationPending | Reason::TemporarilyUnavailable => {}
                Reason::SlowDown => interval.0 += 5,
                _ => return Err(refusal.into()),
            },
        }
    }
}
