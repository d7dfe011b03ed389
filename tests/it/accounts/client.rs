//! An OAuth client, step by step.

use super::browser::{Browser, parameter};
use crate::harness::*;

pub const REDIRECT: &str = "http://127.0.0.1:1/callback";
// The example of RFC 7636, appendix B.
pub const VERIFIER: &str = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk";
const CHALLENGE: &str = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM";

/// An access token for an endpoint, approved by its owner with these verbs ticked.
pub async fn oauth_token(owner: &Operator, endpoint: &Endpoint, verbs: &[&str]) -> String {
    let client = Client::register(&owner.url).await;
    let browser = Browser::signed_in(owner).await;
    text(&client.connect(&browser, &endpoint.url, verbs).await["access_token"])
}

#[derive(Clone)]
pub struct Client {
    pub url: String,
    pub id: String,
    pub http: reqwest::Client,
}

pub async fn register(url: &str, metadata: Value) -> Reply {
    send(
        client()
            .post(format!("{url}/oauth/register"))
            .json(&metadata),
    )
    .await
}

impl Client {
    pub async fn register(url: &str) -> Self {
        Self::described(
            url,
            json!({"client_name": "Test client", "redirect_uris": [REDIRECT]}),
        )
        .await
    }

    pub async fn described(url: &str, metadata: Value) -> Self {
        Self {
            url: url.into(),
            id: text(&register(url, metadata).await.ok()["client_id"]),
            http: client(),
        }
    }

    /// The path of the consent screen.
    pub fn authorize(&self, resource: &str) -> String {
        self.authorize_with(&[("resource", resource)])
    }

    /// The same, with these parameters added or replaced.
    pub fn authorize_with(&self, changes: &[(&str, &str)]) -> String {
        let usual = [
            ("response_type", "code"),
            ("client_id", &*self.id),
            ("redirect_uri", REDIRECT),
            ("state", "a b&c"),
            ("code_challenge_method", "S256"),
            ("code_challenge", CHALLENGE),
        ];
        let query: std::collections::BTreeMap<_, _> =
            usual.iter().chain(changes).copied().collect();
        format!(
            "/oauth/authorize?{}",
            url::form_urlencoded::Serializer::new(String::new())
                .extend_pairs(query)
                .finish()
        )
    }

    pub async fn code(&self, browser: &Browser, resource: &str, verbs: &[&str]) -> String {
        parameter(
            &browser.approve(&self.authorize(resource), verbs).await,
            "code",
        )
    }

    pub async fn post(&self, route: &str, fields: &[(&str, &str)]) -> Reply {
        let form = [&[("client_id", &*self.id)], fields].concat();
        send(
            self.http
                .post(format!("{}/oauth/{route}", self.url))
                .form(&form),
        )
        .await
    }

    pub async fn redeem(&self, code: &str) -> Reply {
        self.post(
            "token",
            &[
                ("grant_type", "authorization_code"),
                ("code", code),
                ("code_verifier", VERIFIER),
            ],
        )
        .await
    }

    /// The token response at the end of the whole flow.
    pub async fn connect(&self, browser: &Browser, resource: &str, verbs: &[&str]) -> Value {
        self.redeem(&self.code(browser, resource, verbs).await)
            .await
            .ok()
    }

    pub async fn refresh(&self, tokens: &Value) -> Reply {
        self.post(
            "token",
            &[
                ("grant_type", "refresh_token"),
                ("refresh_token", &text(&tokens["refresh_token"])),
            ],
        )
        .await
    }
}

/// The endpoint as the holder of a token response sees it.
pub fn holding(endpoint: &Endpoint, tokens: &Value) -> Endpoint {
    endpoint.with_token(&text(&tokens["access_token"]))
}

pub async fn works(endpoint: &Endpoint, tokens: &Value) -> bool {
    match holding(endpoint, tokens)
        .rpc("tools/list", json!({}))
        .await
        .status
    {
        200 => true,
        401 => false,
        other => panic!("status {other}"),
    }
}

/// A server with an endpoint, its owner's browser and a registered client.
pub struct Stage {
    pub server: Server,
    pub endpoint: Endpoint,
    pub browser: Browser,
    pub client: Client,
}

impl Stage {
    pub async fn new() -> Self {
        let server = Server::start().await;
        Self {
            endpoint: server.vend(json!({})).await,
            browser: Browser::signed_in(&server).await,
            client: Client::register(&server.url).await,
            server,
        }
    }
}

/// The operator API as the holder of this token sees it.
pub fn operator_with(server: &Server, token: &Value) -> Operator {
    Operator {
        token: text(token),
        ..(**server).clone()
    }
}
