//! Signing in at an OpenID Connect issuer: the code flow, with PKCE and a nonce.
//!
//! The issuer's metadata and keys are fetched for each sign-in. The server therefore starts while the
//! issuer is down, and follows a change of keys at once.

use std::{pin::Pin, time::Duration};

use openidconnect::{
    AsyncHttpClient, AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken,
    EndpointMaybeSet, EndpointNotSet, EndpointSet, HttpRequest, HttpResponse, IssuerUrl, Nonce,
    OAuth2TokenResponse, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, RequestTokenError,
    Scope,
    core::{
        CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreProviderMetadata,
        CoreUserInfoClaims,
    },
};
use url::Url;

use super::{
    address::is_loopback,
    people::{self, Identity},
};
use crate::{
    base::{Code, Error, Result, Secret, Span, sha256, text::one_line},
    db::Tx,
    node::{Node, Settings},
};

const TIME_AT_ISSUER: Span = Span::minutes(30);

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

pub(super) fn issuer(settings: &Settings) -> Result<Option<IssuerUrl>> {
    let parse = |text: &String| {
        let issuer = IssuerUrl::new(text.trim().into()).ok();
        issuer
            .filter(|issuer| {
                issuer.url().scheme() == "https"
                    || issuer.url().scheme() == "http" && is_loopback(issuer.url())
            })
            .ok_or_else(|| {
                Error::invalid("write an https URL such as https://accounts.example.com")
                    .in_field("SWITCHBOARD_OIDC_ISSUER")
            })
    };
    settings.oidc_issuer.as_ref().map(parse).transpose()
}

/// One trip to the issuer. It takes both the `state` in the URL and the browser's cookie to finish it.
pub struct Trip {
    pub state: String,
    pub browser: Secret,
}

impl Trip {
    fn key(&self) -> Vec<u8> {
        [sha256(&self.state), self.browser.hash()].concat()
    }

    /// Derived, so that there is no secret to store.
    fn secret(&self, node: Node, purpose: &str) -> String {
        hex::encode(node.vault.mac(purpose, &self.key()))
    }

    fn nonce(&self, node: Node) -> Nonce {
        Nonce::new(self.secret(node, "oidc nonce"))
    }

    fn verifier(&self, node: Node) -> PkceCodeVerifier {
        PkceCodeVerifier::new(self.secret(node, "oidc verifier"))
    }

    /// Where to send the browser.
    pub async fn begin(self, node: Node, return_to: String) -> Result<Url> {
        let (client, _) = discover(node).await?;
        let (state, nonce) = (CsrfToken::new(self.state.clone()), self.nonce(node));
        let (url, ..) = client
            .authorize_url(
                CoreAuthenticationFlow::AuthorizationCode,
                || state,
                || nonce,
            )
            .add_scope(Scope::new("email".into()))
            .set_pkce_challenge(PkceCodeChallenge::from_code_verifier_sha256(
                &self.verifier(node),
            ))
            .url();
        let store = async move |tx: &Tx| {
            let forget = "DELETE FROM sign_ins WHERE hash IN
                (SELECT hash FROM sign_ins WHERE expires_at <= now_ms() FOR UPDATE SKIP LOCKED)";
            tx.execute(forget, &[]).await?;
            let expires_at = tx.now().await? + TIME_AT_ISSUER;
            let insert = "INSERT INTO sign_ins (hash, return_to, expires_at) VALUES ($1, $2, $3)";
            tx.execute(insert, &[&self.key(), &return_to, &expires_at])
                .await
        };
        node.db.legacy_write(store).await.map(|_| url)
    }

    /// Gives the session's cookie, and the `return_to` that the trip began with.
    pub async fn finish(self, node: Node, code: String) -> Result<(Secret, String)> {
        let key = self.key();
        let spend =
            "DELETE FROM sign_ins WHERE hash = $1 AND expires_at > now_ms() RETURNING return_to";
        let return_to = node.db.legacy_write(async move |tx| tx.optional(spend, &[&key]).await).await?.ok_or_else(|| {
            Error::invalid("this sign-in is over, or began in another browser; open the board to start again")
        })?;
        let identity = self.identify(node, code).await?;
        Ok((people::sign_in(node, identity).await?, return_to))
    }

    async fn identify(&self, node: Node, code: String) -> Result<Identity> {
        let (client, http) = discover(node).await?;
        let exchange = client
            .exchange_code(AuthorizationCode::new(code))
            .map_err(|e| trouble(&e))?;
        let tokens = exchange
            .set_pkce_verifier(self.verifier(node))
            .request_async(&http)
            .await
            .map_err(|e| match e {
                // These two would quote the answer, which may hold tokens.
                RequestTokenError::ServerResponse(answer) => {
                    failed(&format!("it answered {}", answer.error()))
                }
                RequestTokenError::Parse(..) => {
                    failed("its answer to the code is not a token response")
                }
                e => trouble(&e),
            })?;
        let id_token = tokens
            .extra_fields()
            .id_token()
            .ok_or_else(|| failed("it gave no ID token"))?;
        let claims = id_token
            .claims(&client.id_token_verifier(), &self.nonce(node))
            .map_err(|e| trouble(&e))?;
        let (mut email, mut verified) = (claims.email().cloned(), claims.email_verified());
        // By the standard, the email is at the user info endpoint. Many issuers put it in the ID token too.
        if (email.is_none() || verified.is_none())
            && let Ok(request) = client.user_info(
                tokens.access_token().clone(),
                Some(claims.subject().clone()),
            )
        {
            let info: CoreUserInfoClaims = request
                .request_async(&http)
                .await
                .map_err(|e| trouble(&e))?;
            (email, verified) = (info.email().cloned(), info.email_verified());
        }
        Ok(Identity {
            issuer: claims.issuer().as_str().into(),
            subject: claims.subject().as_str().into(),
            email: email
                .filter(|_| verified == Some(true))
                .map(|email| email.as_str().into()),
        })
    }
}

async fn discover(node: Node) -> Result<(Client, Http)> {
    let settings = &node.settings;
    let issuer = issuer(settings)?
        .ok_or_else(|| Error::not_found("this server has no OpenID Connect issuer"))?;
    let http = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .timeout(Duration::from_secs(10));
    let http = if is_loopback(issuer.url()) {
        http.no_proxy()
    } else {
        http
    };
    let http = Http(http.build().map_err(|e| trouble(&e))?);
    let metadata = CoreProviderMetadata::discover_async(issuer, &http)
        .await
        .map_err(|e| trouble(&e))?;
    let methods = metadata.token_endpoint_auth_methods_supported();
    let basic =
        methods.is_none_or(|methods| methods.contains(&CoreClientAuthMethod::ClientSecretBasic));
    let id = ClientId::new(
        settings
            .oidc_client_id
            .as_deref()
            .unwrap_or_default()
            .trim()
            .into(),
    );
    let secret = settings
        .oidc_client_secret
        .as_ref()
        .map(|secret| ClientSecret::new(secret.expose().trim().into()));
    let client = CoreClient::from_provider_metadata(metadata, id, secret)
        .set_auth_type(if basic {
            AuthType::BasicAuth
        } else {
            AuthType::RequestBody
        })
        .set_redirect_uri(
            RedirectUrl::new(format!("{}/auth/callback", node.base_url()))
                .map_err(Error::internal)?,
        );
    Ok((client, http))
}

fn trouble(error: &(dyn std::error::Error + 'static)) -> Error {
    let causes: Vec<_> = std::iter::successors(Some(error), |e| e.source())
        .map(ToString::to_string)
        .collect();
    failed(&causes.join(": "))
}

fn failed(cause: &str) -> Error {
    tracing::warn!(
        "sign-in at the OpenID Connect issuer failed: {}",
        one_line(cause, 400)
    );
    Code::Unavailable.because(
        "signing in at the issuer failed; try again, or have the operator read the server's log",
    )
}

struct Http(reqwest::Client);

impl<'c> AsyncHttpClient<'c> for Http {
    type Error = reqwest::Error;
    type Future = Pin<Box<dyn Future<Output = reqwest::Result<HttpResponse>> + Send + 'c>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        Box::pin(async move {
            let answer = self.0.execute(request.try_into()?).await?;
            let mut response = HttpResponse::default();
            (*response.status_mut(), *response.headers_mut()) =
                (answer.status(), answer.headers().clone());
            *response.body_mut() = answer.bytes().await?.into();
            Ok(response)
        })
    }
}
