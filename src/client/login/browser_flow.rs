//! Logging in through a browser on this machine: the code flow, answered on a loopback port
//! (RFC 8252).

use axum::{Router, extract::Query, http::StatusCode, routing::get};
use serde::Deserialize;
use tokio::{net::TcpListener, sync::mpsc, time::timeout};
use url::Url;

use super::{
    issuer::{Issuer, describe},
    stored::StoredLogin,
};
use crate::{
    accounts::oauth::challenge_of,
    base::{Span, random_hex},
    client::{ClientError, ClientResult},
};

const TIME_TO_APPROVE: Span = Span::minutes(15);

/// A login that waits for a person to open [`BrowserFlow::url`].
pub struct BrowserFlow<'a> {
    pub url: Url,
    issuer: &'a Issuer,
    listener: TcpListener,
    client_id: String,
    redirect_uri: String,
    state: String,
    verifier: String,
}

/// The query that the browser comes back with.
#[derive(Deserialize)]
struct Callback {
    state: Option<String>,
    iss: Option<String>,
    code: Option<String>,
    error_description: Option<String>,
}

impl<'a> BrowserFlow<'a> {
    pub async fn start(issuer: &'a Issuer) -> ClientResult<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")
            .await
            .map_err(ClientError::refused)?;
        let address = listener.local_addr().map_err(ClientError::refused)?;
        let redirect_uri = format!("http://{address}/callback");
        let client_id = issuer.register().await?;
        let state = random_hex::<16>();
        let verifier = random_hex::<32>();
        let query = [
            ("response_type", "code"),
            ("client_id", &client_id),
            ("redirect_uri", &redirect_uri),
            ("resource", &issuer.resource()),
            ("state", &state),
            ("code_challenge_method", "S256"),
            ("code_challenge", &challenge_of(&verifier)),
        ];
        let url = Url::parse_with_params(&issuer.route("authorize"), query)
            .map_err(ClientError::refused)?;
        Ok(Self {
            url,
            issuer,
            listener,
            client_id,
            redirect_uri,
            state,
            verifier,
        })
    }

    /// Waits for the person's decision, and exchanges an approval for tokens.
    pub async fn finish(self) -> ClientResult<StoredLogin> {
        let waiting = receive_callback(self.listener, self.state, self.issuer.base_url.clone());
        let Ok(Some(callback)) = timeout(TIME_TO_APPROVE.duration(), waiting).await else {
            let cause = format!("nobody approved the login within {TIME_TO_APPROVE}");
            return Err(ClientError::refused(cause));
        };
        let Some(code) = callback.code else {
            let description = callback.error_description;
            let cause = description.as_deref().unwrap_or("the login was refused");
            return Err(ClientError::refused(describe(cause)));
        };
        let form = [
            ("grant_type", "authorization_code"),
            ("client_id", &self.client_id),
            ("code", &code),
            ("code_verifier", &self.verifier),
            ("redirect_uri", &self.redirect_uri),
            ("resource", &self.issuer.resource()),
        ];
        let tokens = self.issuer.post("token", &form).await??;
        Ok(StoredLogin::new(self.issuer, &self.client_id, tokens))
    }
}

/// Any page in the browser can call this port, so only a callback with our state and our issuer counts.
async fn receive_callback(
    listener: TcpListener,
    state: String,
    issuer: String,
) -> Option<Callback> {
    let (sender, mut callbacks) = mpsc::unbounded_channel();
    let page = async move |Query(callback): Query<Callback>| {
        if callback.state.as_ref() != Some(&state) || callback.iss.as_ref() != Some(&issuer) {
            let text = "This is not the login that the terminal is waiting for.";
            return (StatusCode::BAD_REQUEST, text);
        }
        // Only the first callback is awaited.
        let _ = sender.send(callback);
        let text = "You can close this tab and go back to the terminal.";
        (StatusCode::OK, text)
    };
    let router = Router::new().route("/callback", get(page));
    tokio::spawn(axum::serve(listener, router).into_future());
    let callback = callbacks.recv().await;
    // A denial ends the process at once, so the page is given its turn to go out first.
    tokio::task::yield_now().await;
    callback
}
